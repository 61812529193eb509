//! After a turn or a session: bringing the memory, and all that is made from it, up to date. None of
//! it is needed for the next note to be right; it only makes that note quick.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use handoff_core::guard;
use handoff_core::hosts::visit::Visit;
use handoff_core::memory::{Library, Past, brief};

use super::safety_net::{improve, write_note};
use super::{Event, Hook};
use crate::cmd::notebook;

/// How many bytes of transcript a hook reads itself.
const QUICK: u64 = 1 << 20;

pub fn soon(hook: &Hook) -> Result<()> {
    let distills = hook.args.event == Event::SessionEnd && (hook.args.plugin || hook.args.auto_distill);
    let written = if distills { write_at_once(hook) } else { Ok(()) };
    detach(hook, distills).and(written)
}

/// The note must be there even if the machine is shut down with the session.
fn write_at_once(hook: &Hook) -> Result<()> {
    let mut library = Library::open(&hook.env, hook.project.clone());
    if library.unread().map(|found| found.size).sum::<u64>() <= QUICK {
        library.refresh(None);
        write_note(hook, &library)?;
    }
    Ok(())
}

/// Starts `hook catch-up`, which outlives this hook and its host.
pub fn detach(hook: &Hook, distills: bool) -> Result<()> {
    let mut command = Command::new(crate::system::sibling("handoff")?);
    command.args(["hook", "catch-up", "--host", hook.payload.host.id()]).args(distills.then_some("--auto-distill"));
    command.env_remove("CLAUDE_PROJECT_DIR").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let payload = serde_json::json!({ "session_id": hook.payload.session, "cwd": hook.env.cwd });
    let stdin =
        crate::system::spawn_detached(&mut command).context("cannot start `handoff` for the background work")?.stdin.take();
    Ok(stdin.map_or(Ok(()), |mut stdin| stdin.write_all(payload.to_string().as_bytes()))?)
}

pub fn now(hook: &Hook) -> Result<()> {
    let env = &hook.env;
    let lock = Library::lock(env, &hook.project)?;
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
        guard::rebuild(env, &library);
        brief::refresh(env, &library, true, |_| ())?;
        Visit::prune(env);
    }
    Past::prepare(env, &library);
    notebook::here(env).refresh_environment(env)?;
    drop(lock);
    note?.map_or(Ok(()), |note| improve(hook, &library, note))
}
