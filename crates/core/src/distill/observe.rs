//! Facts that structure gives: what was refused, answered, approved, left open and run.

use super::filing::Board;
use super::heading::states_rule;
use super::passages::{Passage, Source, weight};
use super::rank::{NEEDED, RULE};
use super::words::{Cue, analyse, overlap};
use crate::fact::{Kind, Quote, Voice};
use crate::redact::Clean;
use crate::session::{Action, Body, Call, Event, Outcome, Status};
use crate::shell;
use crate::text::QUESTION;

pub(super) fn add(board: &mut Board) {
    let events = board.context.events;
    for (index, event) in events.iter().enumerate() {
        match &event.body {
            Body::Call(call) if call.outcome == Outcome::Refused => refusal(board, index, call),
            Body::Answer { question, answer } => choice(board, index, question, answer),
            Body::Prompt(_) => approval(board, index),
            _ => {}
        }
    }
    todos(board);
    checks(board);
    shipped(board);
    edits(board);
}

/// Each call with its line.
pub fn calls(events: &[Event]) -> impl DoubleEndedIterator<Item = (u32, &Call)> {
    events.iter().filter_map(|event| Some((event.line, event.body.call()?)))
}

/// What a call acted on, in short.
pub fn subject(lead: &'static str, call: &Call, line: u32) -> Quote {
    match call.action {
        Action::Edit | Action::Read => Quote::new(lead, Voice::Path, &call.subject, line),
        Action::Shell => {
            let stage = shell::check(&call.subject)
                .filter(|_| call.subject.len() > 100)
                .or(shell::work(&call.subject).pop().filter(|_| call.subject.len() > 160));
            Quote::new(
                lead,
                Voice::Code,
                &stage.map_or(call.subject.clone(), |stage| call.subject.part(stage.trim_end_matches(" \"$(cat"))).clip(160),
                line,
            )
        }
        _ => Quote::new(lead, Voice::Code, &call.headline(), line),
    }
}

/// A call that the person refused, with the reason that they gave then or straight after.
fn refusal(board: &mut Board, index: usize, call: &Call) {
    let events = board.context.events;
    let said = (index + 1..events.len().min(index + 8))
        .find(|next| events[*next].body.is_from_user() || matches!(events[*next].body, Body::Reply(_)));
    let is_own = |said: &std::ops::Range<usize>| {
        said.len() == 1 || (!said.is_empty() && said.clone().all(|passage| board.kinds[passage] == Some(Kind::Rule)))
    };
    let reason = said.map(|said| board.passages_of(said)).filter(is_own).map(|passages| passages.start);
    let reason = reason.filter(|reason| matches!(board.kinds[*reason], Some(Kind::Rule | Kind::Correction)));
    let is_repeated =
        calls(&events[index + 1..]).take(200).any(|(_, later)| later.subject == call.subject && later.outcome == Outcome::Ok);
    let lead = match call.action {
        Action::Shell => ", refusing ",
        Action::Edit => ", refusing an edit of ",
        // A plan approved with a cleared context is recorded just like a refused one.
        _ => return,
    };
    // What the agent announced just before did not happen.
    let announced = index
        .checked_sub(1)
        .filter(|before| !is_repeated && matches!(events[*before].body, Body::Reply(_)))
        .map(|before| board.passages_of(before));
    announced.filter(|passages| passages.len() == 1).into_iter().flatten().for_each(|passage| board.kinds[passage] = None);
    match reason {
        Some(reason) => {
            let kind = board.kinds[reason].unwrap_or(Kind::Correction);
            let quotes = vec![board.take("", reason), subject(lead, call, events[index].line)];
            board.add(kind, if kind == Kind::Rule { RULE + 0.9 } else { 0.8 }, quotes);
        }
        None if !is_repeated => board.add(Kind::Conversation, 0.1, vec![subject("The user refused: ", call, events[index].line)]),
        None => {}
    }
}

/// What the person picked when asked. It is a decision for as long as nothing overturns it.
fn choice(board: &mut Board, index: usize, question: &Clean, answer: &Clean) {
    let line = board.context.events[index].line;
    let answer = answer.part(answer.trim_end_matches("(Recommended)").trim_end());
    let is_go_ahead = analyse(question).0.any(&[Cue::Chore, Cue::Next, Cue::Shipped]) || question.ends_with("next?");
    let (cues, terms) = analyse(&answer);
    let overturns = |later: &Passage| {
        later.cues.any(&[Cue::Undone, Cue::Failed, Cue::Retract]) && terms.len() >= 2 && overlap(&terms, &later.terms) > 0.6
    };
    // Free text in place of a choice is often a question back.
    let is_choice = !is_go_ahead && weight(&answer) <= 120 && !answer.contains(QUESTION) && !cues.has(Cue::Concede);
    let stands = is_choice && !board.context.passages[board.passages_of(index).end..].iter().take(400).any(overturns);
    let quotes = vec![
        Quote::new("Asked: ", Voice::Agent, &question.clip(200), line),
        Quote::new(" The user answered: ", Voice::User, &answer.clip(300), line),
    ];
    board.add(if stands { Kind::Decision } else { Kind::Conversation }, if stands { 0.3 } else { 0.15 }, quotes);
}

/// "Yes, do that" means nothing without what was proposed.
fn approval(board: &mut Board, index: usize) {
    let passages = board.context.passages;
    let own = board.passages_of(index);
    let Some(prompt) = passages.get(own.start).filter(|_| own.len() == 1) else { return };
    let is_bare = prompt.terms.len() <= 3 && weight(&prompt.text) <= 40 && !states_rule(&prompt.text);
    if !is_bare || !(prompt.cues.any(&[Cue::Approve, Cue::Chore]) || prompt.terms.is_empty()) {
        return;
    }
    let before = own
        .start
        .checked_sub(1)
        .filter(|before| passages[*before].source == Source::Report)
        .map(|before| board.passages_of(passages[before].event as usize));
    let proposal = before.and_then(|report| {
        report
            .rev()
            .take(2)
            .find(|passage| passages[*passage].cues.has(Cue::Offer) || passages[*passage].text.ends_with(QUESTION))
    });
    let is_last = board.context.settings[index].turns_after == 0;
    match proposal.filter(|proposal| prompt.cues.has(Cue::Approve) && !is_last && board.kinds[*proposal].is_some()) {
        Some(proposal) => {
            let value = board.scores[proposal].key.max(board.scores[own.start].key);
            let quotes = vec![board.take("Agent: ", proposal), board.take(" User: ", own.start)];
            board.add(Kind::Conversation, value, quotes);
        }
        None if !is_last => board.kinds[own.start] = None,
        None => {}
    }
}

/// The open items of the last to-do list, unless the work has plainly moved on.
fn todos(board: &mut Board) {
    let (events, passages) = (board.context.events, board.context.passages);
    let Some((index, list)) = events
        .iter()
        .enumerate()
        .rev()
        .find_map(|(index, event)| if let Body::Todos(list) = &event.body { Some((index, list)) } else { None })
    else {
        return;
    };
    let setting = board.context.settings[index];
    let reports = passages[board.passages_of(index).end..]
        .iter()
        .filter(|passage| passage.source == Source::Report && passage.cues.has(Cue::Done));
    let is_current =
        (setting.turns_after <= 2 && (setting.turns_after == 0 || setting.calls_after <= 60)) || setting.edits_after == 0;
    for (rank, todo) in list.iter().filter(|todo| todo.status != Status::Done && is_current).take(20).enumerate() {
        let (_, terms) = analyse(&todo.text);
        if !reports.clone().any(|report| overlap(&terms, &report.terms) > 0.8) {
            let lead = if todo.status == Status::Started { "In progress: " } else { "" };
            board.add(
                Kind::NextStep,
                if rank < 3 { NEEDED } else { 0.25 },
                vec![Quote::new(lead, Voice::Agent, &todo.text.clip(240), events[index].line)],
            );
        }
    }
}

/// The checks that last passed, and what was left running.
fn checks(board: &mut Board) {
    let events = board.context.events;
    let (mut seen, mut passed): (Vec<String>, Vec<Quote>) = Default::default();
    for (line, call) in calls(events).rev().filter(|(_, call)| call.action == Action::Shell).take(150) {
        let Some(check) = shell::bare_check(&call.subject).filter(|check| check.len() <= 140) else { continue };
        let family = shell::family(check);
        if seen.len() < 3 && !seen.contains(&family) {
            seen.push(family);
            let lead = if passed.is_empty() { "Last ran without a failure: " } else { ", " };
            let check = call.subject.part(check);
            passed.extend((call.outcome == Outcome::Ok).then(|| Quote::new(lead, Voice::Code, &check, line)));
        }
    }
    if !passed.is_empty() {
        board.add(Kind::Resume, 0.3, passed);
    }
    for (line, call) in calls(events).rev().take(60).filter(|(_, call)| call.outcome == Outcome::Running).take(2) {
        board.add(Kind::Resume, 0.15, vec![subject("Started in the background, with no end recorded: ", call, line)]);
    }
}

/// The last commit and the last pull request.
fn shipped(board: &mut Board) {
    for (verb, lead) in [("git commit", "Last commit: "), ("gh pr create", "Opened: ")] {
        let made = calls(board.context.events)
            .rev()
            .find(|(_, call)| call.outcome == Outcome::Ok && !call.output.is_empty() && call.subject.contains(verb));
        made.into_iter()
            .for_each(|(line, call)| board.add(Kind::Resume, 0.3, vec![Quote::new(lead, Voice::Code, &call.output, line)]));
    }
}

fn edits(board: &mut Board) {
    let mut quotes: Vec<Quote> = Vec::new();
    for (line, call) in calls(board.context.events).rev().filter(|(_, call)| call.outcome == Outcome::Ok) {
        for path in call.files_written() {
            if quotes.len() < 3 && !path.contains("/.claude/plans/") && !quotes.iter().any(|quote| quote.text == path) {
                quotes.push(Quote::new(if quotes.is_empty() { "Last edited: " } else { ", " }, Voice::Path, &path, line));
            }
        }
        if quotes.len() == 3 {
            break;
        }
    }
    if !quotes.is_empty() {
        board.add(Kind::Resume, 0.3, quotes);
    }
}
