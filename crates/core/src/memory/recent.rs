//! Which recent sessions a note is about, and what each gives to it.

use super::digest::Lasting;
use super::recall::Reader;
use super::{Entry, Library, Past};
use crate::fact::{Fact, Kind, Voice};
use crate::redact::Clean;
use crate::session::{Ending, Outline, Standing};

/// What a session is to the note.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Lead,
    /// It ran at the same time as the lead.
    Parallel,
    /// The lead carries on its task, perhaps through others.
    Origin,
    /// It is over, and only lends what was said in it.
    Past,
}

/// The sessions whose state may matter, newest first.
fn latest<'a>(library: &'a Library, reader: Reader) -> Vec<(&'a Entry, &'a Outline)> {
    if let Reader::Compacted(id) = reader
        && let Some(own) = library.session(id)
    {
        return vec![own];
    }
    let is_other = |outline: &Outline| !matches!(reader, Reader::Resumed(id) | Reader::Newcomer(id) if *outline.meta.id == *id);
    let here = || library.sessions().filter(|(entry, outline)| entry.worktree == library.project.worktree && is_other(outline));
    // A lone prompt that met a limit is no stub: it is what the person wants next.
    let real: Vec<_> = here().filter(|(_, outline)| outline.is_real() || outline.ending == Ending::RateLimit).take(12).collect();
    if !real.is_empty() {
        return real;
    }
    let best = here().map(|(_, outline)| outline.standing).max();
    here().filter(|(_, outline)| Some(outline.standing) == best).take(12).collect()
}

pub fn add(past: &mut Past, library: &Library, reader: Reader) {
    let sessions = latest(library, reader);
    let Some((_, lead)) = sessions.first() else { return };
    let is_request = |fact: &Fact| fact.kind == Kind::Summary && fact.quotes[0].voice == Voice::User;
    let is_task = |fact: &Fact| fact.kind == Kind::Summary && crate::distill::names_task(&fact.quotes[0].lead);
    // The oldest session of the lead's line of work so far, and whether it set a task of its own.
    let mut line: Option<(&Outline, bool)> = None;
    for (rank, (entry, outline)) in sessions.iter().enumerate() {
        // A session that began with "go on", or soon after a limit, carries on the one before.
        let carries_on = |(later, has_task): (&Outline, bool)| {
            let gap = later.meta.started.zip(outline.meta.ended).map(|(started, ended)| started.as_second() - ended.as_second());
            !has_task || (outline.ending == Ending::RateLimit && gap.is_some_and(|gap| gap < 86_400))
        };
        let role = match rank {
            0 => Role::Lead,
            1..=3 if outline.meta.ended > lead.meta.started => Role::Parallel,
            _ if line.is_some_and(carries_on) => Role::Origin,
            1 => Role::Past,
            _ => break,
        };
        let (mut facts, digest) = library.distilled(entry);
        line = match role {
            Role::Lead | Role::Origin => Some((outline, outline.standing > Standing::Stub && facts.iter().any(is_task))),
            Role::Parallel => line,
            Role::Past => None,
        };
        for fact in &mut facts {
            match role {
                Role::Lead => {}
                Role::Parallel if matches!(fact.kind, Kind::Summary | Kind::NextStep) => {
                    fact.note("a parallel session");
                    fact.value = if is_request(fact) { fact.value } else { fact.value.min(0.2) };
                }
                Role::Origin
                    if is_task(fact)
                        || (is_request(fact) && outline.ending != Ending::Finished)
                        || (rank == 1 && lead.standing == Standing::Stub) =>
                {
                    fact.note("an earlier session");
                    let lead = crate::distill::taken_up(&fact.quotes[0].lead).filter(|_| lead.standing > Standing::Stub);
                    lead.into_iter().for_each(|lead| fact.quotes[0].lead = Clean::fixed(lead));
                }
                _ => {
                    // Its rules, dead ends and decisions come through the standing memory, if they still hold.
                    let was_said = matches!(fact.quotes[0].voice, Voice::User | Voice::Agent);
                    fact.retire();
                    fact.value *= 0.3 * f32::from(fact.kind == Kind::Conversation && was_said && rank <= 3);
                }
            }
        }
        let with_files = |fact: Fact| match fact.kind {
            Kind::DeadEnd | Kind::Decision | Kind::NextStep => Lasting::new(fact, &digest),
            _ => Lasting { fact, files: Vec::new() },
        };
        past.recent.extend(facts.into_iter().filter(|fact| fact.value > 0.0).map(with_files));
        past.sessions.insert(0, (*outline).clone());
    }
}
