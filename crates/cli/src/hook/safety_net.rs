//! The note that is written when a session ends without one.

use anyhow::{Result, bail};
use handoff_core::llm::{Allowance, Provider, Summariser};
use handoff_core::memory::Library;
use handoff_core::memory::recall::Reader;
use handoff_core::note::{Budget, Note};
use handoff_core::notebook::written::{self, Author};
use handoff_core::redact::{Clean, Redactor};
use handoff_core::session::Tool;

use super::Hook;
use crate::cmd::prime;

const BUDGET: Budget = Budget::chars(prime::CHARS);

/// Writes the session's model-free note, unless it is trivial or has a fresh note already.
pub fn write_note(hook: &Hook, library: &Library) -> Result<Option<Note>> {
    let Some((_, own)) = library.session(&hook.payload.session).filter(|(_, own)| own.is_real()) else {
        return Ok(None);
    };
    let old = written::load(&hook.project.worktree)?;
    if old.is_some_and(|old| old.author == Author::Other || (old.author == Author::Model && Some(old.at) >= own.meta.started)) {
        return Ok(None);
    }
    let mut note = prime::note(
        library,
        &hook.env,
        Reader::Compacted(&hook.payload.session),
        BUDGET.limit,
        handoff_core::git::Started::at(&hook.project),
    );
    note.facts.retain(|fact| *fact.source != *written::FILE);
    written::save(&hook.project, &Redactor::default().clean(&note.markdown(BUDGET, hook.env.now)?), Author::Distiller)?;
    Ok(Some(note))
}

/// One bounded call to the model of the tool that the session ran in.
pub fn improve(hook: &Hook, library: &Library, mut note: Note) -> Result<()> {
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
    // A note that was written in the meantime is newer, and one that was deleted may have been forgotten.
    if before.is_some() && written::load(top)?.map(|old| old.text) == before {
        written::save(&hook.project, &Redactor::default().clean(&note.markdown(BUDGET, env.now)?), Author::Summariser)?;
    }
    Ok(())
}
