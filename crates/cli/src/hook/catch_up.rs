//! After a turn or a session: bringing the memory, and all that is made from it, up to date. None of
//! it is needed for the next note to be right; it only makes that note quick.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail};
use handoff_core::hosts::visit::Visit;
use handoff_core::llm::{Allowance, Provider, Summariser};
use handoff_core::memory::recall::Reader;
use handoff_core::memory::{Library, brief};
use handoff_core::note::{Budget, Note};
use handoff_core::notebook::written::{self, Author};
use handoff_core::redact::{Clean, Redactor};
use handoff_core::session::Tool;
use handoff_core::{files, guard};

use super::{Event, Hook};
use crate::cmd::{notebook, prime};

/// How many bytes of transcript a hook reads itself.
const QUICK: u64 = 1 << 20;
const BUDGET: Budget = Budget::chars(prime::CHARS);

pub fn soon(hook: &Hook) -> Result<()> {
    let distills = hook.args.event == Event::SessionEnd && (hook.args.plugin || hook.args.auto_distill);
    let mut library = Library::open(&hook.env, hook.project.clone());
    let is_quick = library.unread().map(|found| found.size).sum::<u64>() <= QUICK;
    if is_quick {
        library.refresh(None);
    }
    let written = if distills && is_quick { write_note(hook, &library).map(drop) } else { Ok(()) };
    detach(hook, distills).and(written)
}

/// Starts `hook catch-up`, which outlives this hook and its host.
pub fn detach(hook: &Hook, distills: bool) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name(format!("handoff{}", std::env::consts::EXE_SUFFIX)));
    command.args(["hook", "catch-up", "--host", hook.payload.host.id()]).args(distills.then_some("--auto-distill"));
    command.env_remove("CLAUDE_PROJECT_DIR").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let payload = serde_json::json!({ "session_id": hook.payload.session, "cwd": hook.env.cwd });
    let stdin = crate::system::spawn_detached(&mut command)?.stdin.take();
    Ok(stdin.map_or(Ok(()), |mut stdin| stdin.write_all(payload.to_string().as_bytes()))?)
}

pub fn now(hook: &Hook) -> Result<()> {
    let (env, cache) = (&hook.env, hook.env.cache_dir());
    files::make_dir(&cache, files::Kind::Private)?;
    let lock = files::lock(&cache.join(format!("{}.lock", hook.project.key())), Duration::from_secs(60))?;
    let mut library = Library::open(env, hook.project.clone());
    library.refresh(None);
    let note = if hook.args.auto_distill { write_note(hook, &library) } else { Ok(None) };
    if let Some((_, own)) = library.session(&hook.payload.session).filter(|_| !hook.payload.announces_compactions()) {
        hook.visit(|visit| {
            visit.pending = (own.compactions > std::mem::replace(&mut visit.compactions, own.compactions))
                .then(|| "compact".into())
                .or(visit.pending.take())
        });
    }
    if !guard::is_current(env, &library) {
        library.standing();
        guard::rebuild(env, &library);
        brief::refresh(env, &library, |_| ())?;
        Visit::prune(env);
    }
    notebook::here(env).refresh_environment(env)?;
    drop(lock);
    note?.map_or(Ok(()), |note| improve(hook, &library, note))
}

/// Writes the session's model-free note, unless it is trivial or has a fresh note already.
fn write_note(hook: &Hook, library: &Library) -> Result<Option<Note>> {
    let Some((_, own)) = library.session(&hook.payload.session).filter(|(_, own)| own.is_real() && !library.is_excluded()) else {
        return Ok(None);
    };
    let old = written::load(&hook.project.worktree)?;
    if old.is_some_and(|old| old.author == Author::Other || (old.author == Author::Model && Some(old.at) >= own.meta.started)) {
        return Ok(None);
    }
    let mut note = prime::note(library, &hook.env, Reader::Compacted(&hook.payload.session), BUDGET.limit);
    note.facts.retain(|fact| *fact.source != *written::FILE);
    written::save(&hook.project, &Redactor::default().clean(&note.markdown(BUDGET, hook.env.now)?), Author::Distiller)?;
    Ok(Some(note))
}

/// One bounded call to the model of the tool that the session ran in.
fn improve(hook: &Hook, library: &Library, mut note: Note) -> Result<()> {
    let (env, top, host) = (&hook.env, &hook.project.worktree, hook.payload.host);
    let (Some(provider), Some((entry, _))) = (Provider::of(host), library.session(&hook.payload.session)) else { return Ok(()) };
    if env.is_off("CLAUDE_HANDOFF_AUTO") || !Allowance::claim(env, &hook.payload.session)? {
        return Ok(());
    }
    let model = (host == Tool::ClaudeCode).then(|| env.var("CLAUDE_HANDOFF_MODEL").unwrap_or("claude-haiku-4-5-20251001").into());
    let before = written::load(top)?.map(|old| old.text);
    let summary =
        Summariser { env, provider, model, focus: Clean::default(), is_cached: false }.summarise_once(&library.recorded(entry)?);
    Allowance::settle(env, summary.as_ref().err())?;
    match summary {
        Ok(summary) => note.add_model(summary.facts),
        Err(error) => bail!("the background summary failed, and the model-free note stands: {error}"),
    }
    // A note that was written in the meantime is newer than this one.
    if written::load(top)?.map(|old| old.text) == before {
        written::save(&hook.project, &Redactor::default().clean(&note.markdown(BUDGET, env.now)?), Author::Summariser)?;
    }
    Ok(())
}
