//! Giving a session its note, once.

use std::time::{Duration, Instant};

use anyhow::Result;
use handoff_core::fact::{Fact, Kind};
use handoff_core::git::Started;
use handoff_core::hosts::launch;
use handoff_core::hosts::protocol::Reply;
use handoff_core::hosts::visit::{Delivery, Visit};
use handoff_core::memory::recall::Reader;
use handoff_core::memory::{Library, Past};
use handoff_core::note::Note;
use handoff_core::session::Tool;
use handoff_core::text::{ago, count};

use super::{Hook, catch_up};
use crate::cmd::prime;
use crate::system::tell;

/// How long a start reads new transcripts before it leaves the rest for later.
const READING: Duration = Duration::from_millis(100);

pub fn session(hook: &Hook) -> Result<Reply> {
    let source = Some(hook.payload.text(&["/source"])).filter(|source| !["", "new"].contains(source)).unwrap_or("startup");
    if !hook.payload.waits_for_prompt(source) {
        return deliver(hook, source);
    }
    if source != "startup" {
        hook.visit(|visit| visit.pending = Some(source.into()));
    }
    Ok(Reply::default())
}

/// The note that a start could not give, if one is owed.
pub fn at_prompt(hook: &Hook) -> Result<Option<Reply>> {
    if hook.payload.announces_compactions() {
        return Ok(None);
    }
    let visit = Visit::load(&hook.env, &hook.payload.session);
    visit.pending.or((!visit.is_primed).then(|| "startup".into())).map(|source| deliver(hook, &source)).transpose()
}

pub fn subagent(hook: &Hook) -> Result<Reply> {
    let note = note(hook, Reader::Subagent);
    let agent = format!("agent {}", hook.payload.text(&["/agent_id"]));
    let is_first = agent == "agent " || hook.visit(|visit| visit.told.insert(agent)) != Some(false);
    let budget = handoff_core::note::Budget { limit: 4000, ..hook.payload.budget() };
    let context = (is_first && !note.facts.is_empty()).then(|| note.markdown(budget, hook.env.now)).transpose()?;
    Ok(Reply { context, ..Reply::default() })
}

fn note(hook: &Hook, reader: Reader) -> Note {
    let git = if reader == Reader::Subagent { Started::default() } else { Started::at(&hook.project) };
    let deadline = Instant::now() + READING;
    let finding = Library::find(&hook.env, &hook.project);
    if let Reader::Newcomer(id) = reader
        && let Some(past) = Past::prepared(&hook.env, &hook.project, &finding, id)
    {
        return prime::composed(past, &hook.project, &hook.env, reader, hook.payload.budget().limit, git);
    }
    let mut library = Library::with(&hook.env, hook.project.clone(), finding);
    library.refresh(Some(deadline));
    library.errors().for_each(|error| tell(format_args!("skipped {error}")));
    let mut note = prime::note(&library, &hook.env, reader, hook.payload.budget().limit, git);
    let unread = library.unread().count();
    if unread > 0 {
        note.remarks.push(format!("{} had not been read yet; `handoff` will have them in a moment.", count(unread, "session")));
    }
    if unread > 0 || (library.sessions().next().is_some() && !handoff_core::guard::is_current(&hook.env, &library)) {
        catch_up::detach(hook, false).unwrap_or_else(tell);
    }
    // The process is about to end, and freeing this would only delay it.
    std::mem::forget(library);
    note
}

fn deliver(hook: &Hook, source: &str) -> Result<Reply> {
    let (Hook { payload, env, .. }, id) = (hook, hook.payload.session.as_str());
    let note = note(
        hook,
        match source {
            "compact" => Reader::Compacted(id),
            "resume" => Reader::Resumed(id),
            _ => Reader::Newcomer(id),
        },
    );
    let (text, shown) = note.fit(payload.budget(), env.now)?;
    let route = format!("{} {:?}", hook.args.plugin, hook.args.host);
    let delivery = Delivery {
        at: env.now.as_millisecond(),
        source: source.into(),
        route,
        facts: shown.iter().map(|fact| fact.id()).collect(),
    };
    let is_first = hook.visit(|visit| {
        // Cursor's start and its first prompt both ask, and may be far apart.
        let is_repeat = payload.host == Tool::Cursor && source == "startup" && visit.is_primed;
        !is_repeat && visit.deliver(delivery)
    });
    let was_switched = is_first != Some(false) && source == "startup" && launch::take_delivery(env, &hook.project, payload.host);
    if is_first == Some(false) || was_switched || shown.is_empty() {
        return Ok(Reply::default());
    }
    Ok(Reply { message: Some(restored(&note, &shown, hook)), context: Some(text), denial: None })
}

/// "handoff: restored the work from Codex (12 min ago), 2 corrections, 1 dead end".
fn restored(note: &Note, shown: &[&Fact], hook: &Hook) -> String {
    let what = note.sessions.last().map_or("this project's notes".into(), |last| {
        format!("the work from {} ({})", last.meta.tool.name(), ago(last.meta.ended.unwrap_or(hook.env.now), hook.env.now))
    });
    let kinds = [
        (&[Kind::Rule, Kind::Correction][..], "correction"),
        (&[Kind::DeadEnd], "dead end"),
        (&[Kind::Decision], "decision"),
        (&[Kind::NextStep], "next step"),
    ];
    let counts = kinds.map(|(kinds, noun)| (shown.iter().filter(|fact| kinds.contains(&fact.kind)).count(), noun));
    format!(
        "handoff: restored {what}{}",
        counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| format!(", {}", count(*number, noun)))
            .collect::<String>()
    )
}
