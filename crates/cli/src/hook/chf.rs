//! The hook commands that claude-handoff put in people's settings.

use anyhow::{Context, Result};
use handoff_core::files::{self, Kind};

use handoff_core::memory::brief;
use handoff_core::note::{Budget, Note};
use handoff_core::redact::Redactor;
use handoff_core::session::Standing;
use handoff_core::sources::{self, Options};

use super::Hook;

/// `--hook-stdin`: keeps a note of the session in `handoffs/`.
pub fn export(hook: &Hook) -> Result<()> {
    let (path, mut found) = (hook.payload.transcript().context("the payload has no transcript_path")?, None);
    sources::read_all(&path, &Options::default(), &mut |session| found = Some(session))?;
    let Some(mut session) = found.transpose()?.filter(|session| session.outline().standing > Standing::Stub) else {
        return Ok(());
    };
    handoff_core::memory::scrub(&hook.env, &mut session)?;
    let path = brief::session_note_path(&hook.env, &session.meta.id);
    Ok(files::write(&path, Note::of(&[session]).markdown(Budget::chars(80_000), hook.env.now)?.as_bytes(), Kind::Private)?)
}

/// `--brief-hook-stdin`: prints the stored brief, within the host's cap.
pub fn brief(hook: &Hook) -> Result<()> {
    let Some(stored) = files::load_text(&brief::stored_path(&hook.env, &hook.project.root))? else { return Ok(()) };
    let (budget, mut out) =
        (hook.payload.budget(), "<project-memory source=\"claude-handoff\" refresh=\"chf --brief\">\n".to_owned());
    let stored = Redactor::default().clean(&stored).replace("</", "&lt;/");
    // A model's text was paid for, and is the last section, so it goes first.
    let (facts, distilled) = stored.split_at(stored.find("\n## Distilled memory").unwrap_or(stored.len()));
    let (title, facts) = facts.split_at(facts.find("\n## ").unwrap_or(facts.len()));
    let mut room = budget.limit - 200;
    for line in [title, distilled, facts].into_iter().flat_map(str::lines).filter(|line| !line.starts_with("<!--")) {
        let Some(left) = room.checked_sub(budget.size(line) + 1) else {
            out += "(`handoff brief` has the rest.)\n";
            break;
        };
        room = left;
        out.extend([line, "\n"]);
    }
    crate::system::print(out + "</project-memory>\n")?;
    super::catch_up::detach(hook, false)
}
