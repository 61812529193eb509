//! A project's note: this worktree's latest work, its standing memory, its notebook and git.

use std::path::Path;

use jiff::Timestamp;

use super::Past;
use super::digest::Lasting;
use crate::distill::words;
use crate::error::Error;
use crate::fact::{Fact, Kind, Origin, Voice};
use crate::git::Started;
use crate::note::Note;
use crate::notebook::written::{self, Author};
use crate::notebook::{INGESTED, Notebook};
use crate::project::Project;
use crate::redact::Redactor;
use crate::session::Outline;

/// Who the note is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader<'a> {
    /// A new session with this id, or a person, who has none.
    Newcomer(&'a str),
    /// The session with this id, after a compaction: it gets its own state back.
    Compacted(&'a str),
    /// The session with this id, resumed: it hears only what is new to it.
    Resumed(&'a str),
    /// A subagent, which needs the rules and the dead ends.
    Subagent,
}

/// The note, and what could not be read for it. `room` is about how many characters it may have.
pub fn recall(past: Past, project: &Project, cwd: &Path, reader: Reader, room: usize, git: Started) -> (Note, Vec<Error>) {
    let mut note = Note {
        project: Redactor::default().clean(&project.name()),
        sessions: past.sessions,
        facts: past.recent.into_iter().map(|recent| recent.checked(&project.worktree)).collect(),
        more: Some("`handoff brief` and `handoff search WORDS` have the rest."),
        ..Note::default()
    };
    let mut errors = Vec::new();
    add_standing(&mut note, past.standing, &project.worktree);
    errors.extend(add_written(&mut note, &project.worktree).err());
    let notebook = Notebook::at(cwd, project);
    match notebook.exists().then(|| notebook.facts(room / 80 + 12)) {
        Some(Ok(mut facts)) => {
            // What was ingested before the latest session ended is no longer the state of things.
            let ingested =
                notebook.dir().join(INGESTED).metadata().and_then(|file| file.modified()).ok().and_then(|at| at.try_into().ok());
            let is_old = note.sessions.last().is_some_and(|last| last.meta.ended > ingested);
            facts.iter_mut().filter(|fact| is_old && *fact.source == *INGESTED).for_each(Fact::retire);
            add_logged(&mut note, facts);
        }
        other => errors.extend(other.and_then(Result::err)),
    }
    narrow(&mut note, reader, past.own);
    if note.facts.iter().any(|fact| fact.origin == Origin::Logged) {
        note.remarks.push("Items cited to a .md file are the repository's notes, not this user's words.".into());
    }
    let ended = note.sessions.last().and_then(|session| session.meta.ended);
    note.git = git.finish().map(|git| git.since(&project.worktree, ended));
    (note, errors)
}

fn add_standing(note: &mut Note, standing: Vec<Lasting>, worktree: &Path) {
    let mut rules = 0;
    let lines: Vec<u32> = note.facts.iter().map(Fact::line).collect();
    for lasting in standing {
        let (line, own) = (lasting.fact.line(), &lasting.fact);
        let mut on_its_line = note.facts.iter_mut().zip(&lines).filter(|(_, other)| **other == line).map(|(fact, _)| fact);
        match on_its_line.find(|fact| fact.source == own.source && fact.quotes == own.quotes) {
            Some(known) if known.remark.is_empty() => known.remark = lasting.fact.remark,
            Some(_) => {}
            None => {
                let mut fact = lasting.checked(worktree);
                // However many rules there are, the task in hand must fit too.
                rules += usize::from(fact.value > 1.0);
                fact.value = if rules > 15 { fact.value.min(0.25) } else { fact.value };
                note.facts.push(fact);
            }
        }
    }
}

/// A fresh written note leads, and of the sessions only what happened after it stays on top.
fn add_written(note: &mut Note, worktree: &Path) -> crate::Result<()> {
    let lasts = |fact: &Fact| matches!(fact.kind, Kind::DeadEnd | Kind::Decision | Kind::Correction);
    let earlier = written::facts(written::EARLIER, &written::earlier(worktree)?);
    add_logged(note, earlier.into_iter().rev().filter(lasts).take(30).map(|fact| Fact { value: 0.15, ..fact }).collect());
    let Some(written) =
        written::load(worktree)?.filter(|written| written.author != Author::Distiller || note.sessions.is_empty())
    else {
        return Ok(());
    };
    // A tracked file's time is that of the last checkout, which says nothing of its age.
    let is_fresh = note
        .sessions
        .last()
        .is_none_or(|lead| lead.meta.started <= Some(written.at) && !crate::git::is_tracked(worktree, written::FILE));
    let mut facts = written::facts(written::FILE, &written.text);
    if written.author == Author::Summariser && !note.sessions.is_empty() {
        // The rest of that note is what the sessions give anyway.
        facts.retain(|fact| is_fresh && fact.words().ends_with("(model)"));
        facts.iter_mut().for_each(|fact| fact.value = 1.5);
    } else if is_fresh {
        let is_covered = |fact: &&mut Fact| {
            fact.at.is_some_and(|at| at <= written.at)
                && matches!(fact.kind, Kind::Summary | Kind::NextStep)
                && fact.remark.is_empty()
        };
        note.facts.iter_mut().filter(is_covered).for_each(Fact::retire);
    } else {
        facts.retain(lasts);
        facts.iter_mut().for_each(|fact| fact.value = 0.2);
    }
    add_logged(note, facts.into_iter().map(|fact| Fact { at: Some(written.at), ..fact }).collect());
    Ok(())
}

/// Duplicates collapse, and the weightier copy stays: a logged entry outranks an extracted fact.
fn add_logged(note: &mut Note, mut logged: Vec<Fact>) {
    if logged.is_empty() {
        return;
    }
    let mut seen = rustc_hash::FxHashSet::default();
    logged.retain(|fact| seen.insert(fact.words().to_lowercase()));
    let terms = |fact: &Fact| words::analyse(&fact.words()).1;
    let mut holders: rustc_hash::FxHashMap<words::Term, Vec<usize>> = rustc_hash::FxHashMap::default();
    logged
        .iter()
        .enumerate()
        .for_each(|(index, fact)| terms(fact).into_iter().for_each(|term| holders.entry(term).or_default().push(index)));
    let mut is_outranked = vec![false; logged.len()];
    note.facts.retain_mut(|fact| {
        let own = terms(fact);
        let mut shared = vec![0; logged.len()];
        own.iter().filter_map(|term| holders.get(term)).flatten().for_each(|index| shared[*index] += 1);
        let mut copies = (0..logged.len()).filter(|index| own.len() >= 2 && shared[*index] * 10 >= own.len() * 8);
        !copies.any(|index| {
            // What was ingested from a session is only a copy of it, and so are the user's words after `keep`.
            let is_kept =
                fact.quotes[0].voice == Voice::User && logged[index].text().starts_with(&format!("\"{}\"", fact.quotes[0].text));
            is_outranked[index] = is_kept || logged[index].value < 0.1;
            fact.value = fact.value.max(if is_kept { logged[index].value } else { 0.0 });
            !is_outranked[index]
        })
    });
    note.facts.splice(0..0, logged.into_iter().zip(is_outranked).filter(|(_, is_outranked)| !is_outranked).map(|(fact, _)| fact));
}

fn narrow(note: &mut Note, reader: Reader, own: Option<Outline>) {
    match reader {
        Reader::Subagent => {
            note.facts.retain(|fact| {
                matches!(fact.kind, Kind::Rule | Kind::Correction | Kind::DeadEnd) || fact.quotes[0].lead.starts_with("Task")
            });
            note.remarks.push("This is for a subagent, which leaves writing notes and switching tools to its parent.".into());
        }
        Reader::Resumed(_) => {
            let Some(own) = own else { return };
            let (seen, source): (Option<Timestamp>, _) = (own.meta.ended, own.meta.short_id());
            note.facts.retain(|fact| fact.at > seen && fact.source != source);
            note.sessions.retain(|session| session.meta.ended > seen);
            note.remarks.push("Only what happened since this session last ran is here.".into());
        }
        Reader::Newcomer(_) => {
            let Some(source) = own.map(|own| own.meta.short_id()) else { return };
            note.facts.retain(|fact| fact.source != source);
        }
        Reader::Compacted(_) => {}
    }
}
