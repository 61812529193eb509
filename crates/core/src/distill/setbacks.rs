//! Dead ends that structure shows: an edit that was taken back, and a fix that the person says failed.

use rustc_hash::FxHashMap;

use super::filing::Board;
use super::observe::{calls, subject};
use super::passages::{Passage, Source, weight};
use super::words::Cue;
use crate::fact::{Kind, Quote, Voice};
use crate::redact::Clean;
use crate::session::{Action, Call, Change, Event, Outcome};
use crate::shell;

pub(super) fn add(board: &mut Board) {
    let events = board.context.events;
    (0..events.len()).filter(|index| events[*index].body.is_prompt()).for_each(|index| failed_fix(board, index));
    reverts(board);
}

/// A fix that the agent reported, and the person's word that it did not work.
fn failed_fix(board: &mut Board, index: usize) {
    let passages = board.context.passages;
    let own = board.passages_of(index);
    let is_verdict =
        |said: &Passage| said.cues.has(Cue::Failed) && !said.cues.any(&[Cue::Maybe, Cue::Approve]) && weight(&said.text) <= 160;
    let Some(last) = own.start.checked_sub(1).filter(|_| !own.is_empty() && is_verdict(&passages[own.start])) else { return };
    let report = passages[last].event as usize;
    if passages[last].source != Source::Report
        || board.context.settings[report].turn_edits == 0
        || board.context.settings[index].turns_after == 0
    {
        return;
    }
    let fixes = board.passages_of(report).filter(|fix| {
        board.kinds[*fix].is_some() && passages[*fix].cues.any(&[Cue::Fix, Cue::Choice]) && passages[*fix].terms.len() >= 3
    });
    if let Some(fix) = fixes.max_by(|a, b| board.scores[*a].decision.total_cmp(&board.scores[*b].decision)) {
        let quotes = vec![board.take("Tried: ", fix), board.take(" The user then said: ", own.start)];
        board.add(Kind::DeadEnd, 0.45, quotes);
    }
}

/// The edits that a later edit took back, each with the indexes of the two events.
pub fn undone(events: &[Event]) -> Vec<(usize, usize, &Change)> {
    let mut made: FxHashMap<(&Clean, u32, u32), (usize, &Change)> = FxHashMap::default();
    let mut undone: Vec<(usize, usize, &Change)> = Vec::new();
    for (index, event) in events.iter().enumerate() {
        for change in event.body.call().map_or(&[][..], Call::changes_made) {
            match made
                .remove(&(&change.path, change.added, change.removed))
                .filter(|(from, earlier)| *from < index && change.undoes(earlier))
            {
                Some((from, earlier)) => undone.push((from, index, earlier)),
                None => {
                    // Made again, so it was not given up after all.
                    undone.retain(|(.., earlier)| {
                        (&earlier.path, earlier.removed, earlier.added) != (&change.path, change.removed, change.added)
                    });
                    made.insert((&change.path, change.removed, change.added), (index, change));
                }
            }
        }
    }
    // A debug line is meant to go again.
    let probes = ["DEBUG", "dbg!", "debugger", "console.log(", "print(", "println", "Println(", "Printf(", "printf("];
    undone.retain(|(.., change)| !change.excerpt.is_empty() && !crate::text::contains_any(&change.excerpt, &probes));
    undone
}

/// An edit that was taken back, with what was said about it or else the check that it failed.
fn reverts(board: &mut Board) {
    let (events, passages) = (board.context.events, board.context.passages);
    let mut told = Vec::new();
    for (from, to, change) in undone(events) {
        let explains = |index: &usize| {
            let said = &passages[*index];
            // A fix is often taken out for a moment, to see its test fail.
            let takes_back = said.cues.has(Cue::Undone)
                && !said.cues.has(Cue::Fix)
                && (said.source == Source::User
                    || said.cues.any(&[Cue::Reason, Cue::Obstacle, Cue::Choice, Cue::Concede, Cue::Broken, Cue::Tried]));
            board.kinds[*index].is_some() && (said.cues.has(Cue::Failed) || takes_back) && !told.contains(index)
        };
        let between = board.passages_of(from).end..board.passages_of(to).start;
        let next_step = (to + 1..events.len()).find(|next| events[*next].body.is_prompt() || edit_of(&events[*next]).is_some());
        let after = between.end..board.passages_of(next_step.unwrap_or(events.len())).start;
        let said = between.rev().take(3).chain(after.take(2)).filter(explains);
        let mut quotes = edit("Edit undone in ", change, events[from].line);
        match said.max_by(|a, b| board.scores[*a].dead_end.total_cmp(&board.scores[*b].dead_end)) {
            // A correction keeps its own place too.
            Some(reason) if matches!(board.kinds[reason], Some(Kind::Rule | Kind::Correction)) => {
                told.push(reason);
                let words = passages[reason].text.clip(80);
                quotes.push(Quote::new(", after the user said ", Voice::User, &words, board.line(reason)));
            }
            Some(reason) => quotes.push(board.take(". ", reason)),
            // With no reason at all, an undone edit is as likely a slip.
            None => match failed_check(&events[from + 1..to]) {
                Some(failure) => quotes.extend(failure),
                None => continue,
            },
        }
        board.add(Kind::DeadEnd, 0.5, quotes);
    }
}

fn edit_of(event: &Event) -> Option<&Change> {
    event.body.call()?.changes_made().first()
}

fn edit(lead: &'static str, change: &Change, line: u32) -> Vec<Quote> {
    vec![Quote::new(lead, Voice::Path, &change.path, line), Quote::new(": ", Voice::Code, &change.excerpt.clip(100), line)]
}

/// The test that failed while one edit, and no other, was in place.
fn failed_check(between: &[Event]) -> Option<[Quote; 2]> {
    let (line, call) = calls(between)
        .rfind(|(_, call)| call.action == Action::Shell && shell::check(&call.subject).is_some_and(shell::runs_tests))?;
    (call.outcome == Outcome::Failed && !call.output.is_empty() && !between.iter().any(|event| edit_of(event).is_some()))
        .then(|| [subject(", after a failure of ", call, line), Quote::new(": ", Voice::Code, &call.output.clip(160), line)])
}

/// What "that did not work" is about: the last edit or command since anything was said.
pub(super) fn last_try(before: &[Event]) -> Option<Vec<Quote>> {
    let steps = || before.iter().rev().take_while(|event| event.body.text().is_none());
    let edited = steps()
        .find_map(|event| Some(edit("Tried in ", edit_of(event).filter(|change| !change.excerpt.is_empty())?, event.line)));
    edited.or_else(|| {
        let is_try = |call: &&Call| call.action == Action::Shell && shell::check(&call.subject).is_none();
        steps().find_map(|event| Some(vec![subject("Tried ", event.body.call().filter(is_try)?, event.line)]))
    })
}
