//! The top of the note: what was wanted, and where things stood when the session ended.

use super::filing::Board;
use super::heading::states_rule;
use super::observe::{calls, subject};
use super::passages::{Source, weight};
use super::rank::{NEEDED, RULE};
use super::words::Cue;
use crate::fact::{Kind, Quote, Voice};
use crate::session::{Action, Body, Call, Ending, Outcome};
use crate::shell;
use crate::text::{QUESTION, file_name};

const GOAL: &str = "Goal: ";
const UNFINISHED: &str = "Goal, not finished: ";
const BEGAN: &str = "Began with: ";
const CURRENT: &str = "Current task: ";
const UNANSWERED: &str = "Asked last, not answered: ";

/// The lead of a request once a later session has taken up the work.
pub fn taken_up(lead: &str) -> Option<&'static str> {
    match lead {
        CURRENT => Some("Then asked: "),
        UNANSWERED => Some("Carried on from: "),
        _ => None,
    }
}

/// Whether a quote with this lead is a task, and not merely the last thing that was said.
pub fn names_task(lead: &str) -> bool {
    [GOAL, UNFINISHED, BEGAN, CURRENT].contains(&lead)
}

pub fn add(board: &mut Board, ending: Ending) {
    requests(board, ending);
    if ending == Ending::Finished || ending == Ending::Unanswered {
        last_report(board);
    }
    failure(board, ending);
    if ending != Ending::Finished {
        in_flight(board);
    }
}

fn requests(board: &mut Board, ending: Ending) {
    let (events, passages) = (board.context.events, board.context.passages);
    let prompts: Vec<usize> =
        (0..events.len()).filter(|index| events[*index].body.is_prompt() && !board.passages_of(*index).is_empty()).collect();
    let led_to_work = |index: &usize| {
        events[*index + 1..]
            .iter()
            .take_while(|event| !event.body.is_prompt())
            .any(|event| event.body.call().is_some_and(|call| !call.changes.is_empty()))
    };
    let sets_task = |index: &usize| {
        let own = board.passages_of(*index);
        let first = &passages[own.start];
        let is_aside = first.cues.any(&[Cue::Approve, Cue::Chore]) && first.terms.len() <= 5 && own.len() == 1;
        let is_objection = matches!(board.kinds[own.start], None | Some(Kind::Correction))
            || (first.cues.has(Cue::Pushback) && Some(index) != prompts.first());
        let is_only_rule =
            Some(index) != prompts.first() && own.clone().all(|own| super::sentences(&passages[own].text).all(states_rule));
        let only_lifts = own.len() == 1 && first.cues.has(Cue::Lifted) && !first.cues.has(Cue::Approve) && !led_to_work(index);
        !is_aside && !is_objection && !is_only_rule && !only_lifts && !first.terms.is_empty()
    };
    // A session that carries on from a plan or a summary has its goal there.
    let opening = passages
        .first()
        .filter(|first| matches!(first.source, Source::Plan | Source::Compaction))
        .map(|first| first.event as usize);
    let first = opening.or(prompts.iter().copied().find(sets_task));
    // A question is a task only if it led to work, and a task long ago is not the current one.
    let is_question = |index: &usize| passages[board.passages_of(*index).end - 1].text.ends_with(QUESTION);
    let current = prompts
        .iter()
        .copied()
        .rev()
        .take(4)
        .find(|index| sets_task(index) && (!is_question(index) || led_to_work(index)))
        .filter(|current| Some(*current) > first);
    let last = prompts.last().copied();
    let is_answered = ending == Ending::Finished;
    let asked_last = if is_answered { "Asked last: " } else { UNANSWERED };
    // Once it is answered, a correction belongs under its own heading, and "thanks, that's all" nowhere.
    let said = last
        .filter(|last| is_answered && Some(*last) != first && Some(*last) != current)
        .map(|last| board.passages_of(last).start);
    if let Some(said) = said.filter(|said| passages[*said].cues.has(Cue::Chore) && passages[*said].terms.len() <= 5) {
        let is_idle = board.context.settings[passages[said].event as usize].calls_after == 0;
        board.kinds[said] = board.kinds[said].filter(|kind| !is_idle || *kind != Kind::Conversation);
    }
    let asks = said.is_none_or(|said| board.kinds[said] == Some(Kind::Conversation));
    let shown = [
        (
            first,
            if current.is_some() || prompts.len() > 6 {
                BEGAN
            } else if first == last && !is_answered {
                UNFINISHED
            } else {
                GOAL
            },
        ),
        (current, if current == last && !is_answered { asked_last } else { CURRENT }),
        (last.filter(|_| asks && last != first && last != current), asked_last),
    ];
    for (rank, (event, lead)) in shown.into_iter().enumerate() {
        let Some(event) = event else { continue };
        let is_rule = board.passages_of(event).all(|passage| board.kinds[passage] == Some(Kind::Rule));
        let mut quotes = request(board, event, lead, is_rule);
        // A bare "yes" needs the question that it answers.
        let own = board.passages_of(event).start;
        if quotes.len() == 1
            && weight(&quotes[0].text) <= 60
            && passages[own].terms.len() <= 5
            && passages[own].source == Source::User
        {
            let asked = own
                .checked_sub(1)
                .filter(|asked| passages[*asked].source == Source::Report && passages[*asked].text.ends_with(QUESTION));
            quotes.extend(asked.map(|asked| board.take(", in reply to: ", asked)));
        }
        if !quotes.is_empty() {
            let value = match rank {
                _ if Some(event) == last && !is_answered => NEEDED + 0.9,
                2 => 0.2,

                _ => NEEDED + 0.7 + rank as f32 * 0.1,
            };
            board.add(Kind::Summary, value, quotes);
        }
    }
}

/// The heart of a request. In a long one it is at one end, around whatever was pasted.
fn request(board: &mut Board, event: usize, lead: &'static str, is_rule: bool) -> Vec<Quote> {
    let (own, passages) = (board.passages_of(event), board.context.passages);
    if is_rule {
        return split_rules(board, own.start, lead);
    }
    let mut free: Vec<usize> = own.clone().filter(|passage| !matches!(board.kinds[*passage], Some(Kind::Rule))).collect();
    let is_closing = |passage: usize| passage + 1 == own.end && weight(&passages[passage].text) <= 120;
    let claim =
        |passage: &usize| board.scores[*passage].key + f32::from(*passage == own.start) + 0.5 * f32::from(is_closing(*passage));
    free.sort_by(|a, b| claim(b).total_cmp(&claim(a)));
    let mut length = 0;
    let is_short = |passage: &usize| {
        let before = length;
        length += weight(&passages[*passage].text);
        before == 0 || (before < 120 && length < 360) || (is_closing(*passage) && before < 300)
    };
    let mut chosen: Vec<usize> = free.into_iter().take(3).take_while(is_short).collect();
    chosen.sort_unstable();
    let gaps = std::iter::once(lead)
        .chain(chosen.windows(2).map(|pair| if pair[1] == pair[0] + 1 { " " } else { " … " }))
        .collect::<Vec<_>>();
    chosen.into_iter().zip(gaps).map(|(passage, lead)| board.take(lead, passage)).collect()
}

/// "Fix the test. Never delete tests." is a request and a rule, each under its own heading.
fn split_rules(board: &mut Board, passage: usize, lead: &'static str) -> Vec<Quote> {
    let whole = board.take("", passage);
    let (rules, rest): (Vec<_>, Vec<_>) = super::passages::sentences(&whole.text).partition(|sentence| states_rule(sentence));
    let quote = |lead, sentences: Vec<&str>| {
        let is_run = whole.text.contains(&sentences.join(" ")) || whole.text.contains(&sentences.concat());
        Quote::new(lead, Voice::User, &whole.text.derive(|_| sentences.join(if is_run { " " } else { " … " })), whole.line)
    };
    if rest.is_empty() {
        // One sentence that is both: it stays a rule unless it is all that was asked.
        let is_opening = passage == 0 && !board.context.passages[passage].cues.has(Cue::Lasting);
        board.add(
            if is_opening { Kind::Summary } else { Kind::Rule },
            RULE,
            vec![quote(if is_opening { lead } else { "" }, rules)],
        );
        return Vec::new();
    }
    board.add(Kind::Rule, RULE + 0.5, vec![quote("", rules)]);
    vec![quote(lead, rest)]
}

/// What the agent reported last.
fn last_report(board: &mut Board) {
    let passages = board.context.passages;
    let last = passages.iter().rposition(|passage| passage.source == Source::Report);
    let Some(last) = last.filter(|last| board.context.settings[passages[*last].event as usize].edits_after == 0) else { return };
    let own = board.passages_of(passages[last].event as usize);
    let free: Vec<usize> =
        own.filter(|passage| matches!(board.kinds[*passage], Some(Kind::Conversation | Kind::Summary))).collect();
    let best = free.iter().copied().max_by(|a, b| board.scores[*a].key.total_cmp(&board.scores[*b].key));
    for passage in free {
        let value = board.scores[passage].worth() + if Some(passage) == best { 0.3 } else { 0.0 };
        let quote = board.take("Last report: ", passage);
        board.add(Kind::Summary, value, vec![quote]);
    }
}

/// The last failure that no later run put right.
fn failure(board: &mut Board, ending: Ending) {
    let events = board.context.events;
    let (mut passed, mut edited): (Vec<&str>, _) = (Vec::new(), false);
    for (age, (line, call)) in calls(events).rev().take(80).enumerate() {
        // Long before a run of tests that passed, a failure is history.
        if age > 12 && passed.iter().any(|check| shell::runs_tests(check)) {
            return;
        }
        edited |= !call.changes_made().is_empty();
        if call.action != Action::Shell {
            continue;
        }
        let check = shell::check(&call.subject);
        let Some(stage) = check.or_else(|| shell::work(&call.subject).pop()) else { continue };
        // Anything but a test or a build counts only if the session stopped right at it.
        let matters = check.is_some() || (age < 3 && ending != Ending::Finished);
        match call.outcome {
            Outcome::Ok => passed.extend(check),
            Outcome::Failed if matters && !passed.iter().any(|pass| puts_right(pass, stage, call, ending)) => {
                let mut quotes =
                    vec![subject(if edited { "Failed, and not rerun since the last edit: " } else { "Failing: " }, call, line)];
                quotes.extend((!call.output.is_empty()).then(|| Quote::new(": ", Voice::Code, &call.output, line)));
                return board.add(Kind::Summary, if ending == Ending::Finished && age > 10 { 0.2 } else { NEEDED + 0.6 }, quotes);
            }
            _ => {}
        }
    }
}

/// Whether a check that passed answers one that failed. A lint does not answer a test, nor one test another.
fn puts_right(pass: &str, stage: &str, failed: &Call, ending: Ending) -> bool {
    let is_alike = shell::family(pass) == shell::family(stage);
    if !shell::runs_tests(stage) {
        return is_alike || ending == Ending::Finished;
    }
    let words = pass.split(' ').skip(1).filter(|word| !word.starts_with('-') && !word.contains('>'));
    let mut targets =
        words.filter(|word| word.contains(['/', '.', '_'])).map(|word| word.trim_matches(['.', '/', '"', '\''])).peekable();
    let covers =
        targets.peek().is_none() || targets.any(|target| stage.contains(target) || failed.output.contains(file_name(target)));
    shell::runs_tests(pass) && covers
}

fn in_flight(board: &mut Board) {
    let (events, passages) = (board.context.events, board.context.passages);
    let start = events.iter().rposition(|event| event.body.is_prompt()).map_or(0, |prompt| prompt + 1);
    let turn = &events[start..];
    let said: Vec<usize> = (board.passages_of(start).start..passages.len())
        .rev()
        .filter(|passage| matches!(passages[*passage].source, Source::Aside | Source::Report))
        .collect();
    let free: Vec<usize> = said
        .into_iter()
        .take(3)
        .filter(|passage| matches!(board.kinds[*passage], Some(Kind::Conversation | Kind::Summary)))
        .collect();
    for (rank, passage) in free.into_iter().enumerate().rev() {
        let value = if rank == 0 { NEEDED + 0.4 } else { board.scores[passage].worth() + 0.1 };
        let quote = board.take("In flight: ", passage);
        board.add(Kind::Summary, value, vec![quote]);
    }
    let is_open = |call: &Call| {
        matches!(call.outcome, Outcome::Pending | Outcome::Interrupted)
            && matches!(call.action, Action::Shell | Action::Delegate | Action::Other)
    };
    for (line, call) in calls(turn).rev().take(4).filter(|(_, call)| is_open(call)).take(2) {
        board.add(
            Kind::Summary,
            NEEDED + 0.3,
            vec![subject(if call.outcome == Outcome::Pending { "Never returned: " } else { "Interrupted: " }, call, line)],
        );
    }
    let last = calls(turn).rev().take(4).find(|(_, call)| call.action == Action::Shell && call.outcome == Outcome::Ok);
    if let Some((line, call)) = last.filter(|(_, call)| shell::check(&call.subject).is_none()) {
        let mut quotes = vec![subject("Last command: ", call, line)];
        quotes.extend((!call.output.is_empty()).then(|| Quote::new(", which showed ", Voice::Code, &call.output, line)));
        board.add(Kind::Summary, if call.output.is_empty() { 0.2 } else { 0.6 }, quotes);
    }
    let is_edit = |call: &Call| {
        matches!(call.outcome, Outcome::Ok | Outcome::Pending)
            && call.changes.last().is_some_and(|change| !change.excerpt.is_empty())
    };
    if let Some((line, call)) = calls(turn).rev().take(8).find(|(_, call)| is_edit(call)) {
        let lead = if call.outcome == Outcome::Ok { "Last edit, in " } else { "An edit that may not have been applied, in " };
        let change = &call.changes[call.changes.len() - 1];
        board.add(
            Kind::Summary,
            0.4,
            vec![Quote::new(lead, Voice::Path, &change.path, line), Quote::new(": ", Voice::Code, &change.excerpt, line)],
        );
    }
    if let Some((line, Body::RateLimit(text) | Body::Error(text))) =
        turn.last().map(|event| (event.line, &event.body)).filter(|(_, body)| body.text().is_some_and(|text| !text.is_empty()))
    {
        board.add(Kind::Summary, 0.25, vec![Quote::new("Stopped by: ", Voice::Code, &text.clip(160), line)]);
    }
}
