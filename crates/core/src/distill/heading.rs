//! The heading that one passage earns. A wrong label is worse than none, so it takes words that
//! leave no doubt, or weaker ones and a good score.

use super::features::{Context, Setting};
use super::model::Scores;
use super::passages::{Passage, Source, sentences, weight};
use super::words::{self, Cue, Cues, Term, shared};
use crate::fact::Kind;
use crate::session::Body;
use crate::text::QUESTION;

pub(super) fn kind(context: &Context, passage: &Passage, scores: &Scores) -> Kind {
    match passage.source {
        Source::User if passage.heading.has(Cue::Rules) && passage.siblings <= 10 => Kind::Rule,
        // There is nothing to correct before the agent has done anything.
        Source::User if passage.event == context.passages[0].event && !states_rule(&passage.text) => Kind::Conversation,
        Source::User => users_kind(passage, scores, matches!(context.events[passage.event as usize].body, Body::Feedback(_))),
        Source::Report | Source::Aside | Source::Commit => {
            agents_kind(passage, scores, &context.settings[passage.event as usize])
        }
        Source::Plan | Source::Compaction | Source::Notice => Kind::Conversation,
    }
}

fn users_kind(passage: &Passage, scores: &Scores, is_feedback: bool) -> Kind {
    let (cues, length) = (passage.cues, weight(&passage.text));
    // People type few symbols and names, while review comments and logs are full of them.
    let is_name = |word: &&str| {
        word.contains(['/', '_', '(', '='])
            || word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let has_few_names = passage.text.split(' ').filter(is_name).count() <= 2;
    // A long message is mostly pasted, and its imperatives are someone else's.
    let is_own = (passage.siblings <= 4 || (passage.siblings <= 8 && length <= 80)) && (length <= 240 || has_few_names);
    let is_typed = is_own && has_few_names && passage.terms.len() >= 2;
    let is_statement = !passage.text.contains(QUESTION);
    // "No pandas, stdlib only" is too short to score well.
    let is_terse = passage.siblings == 1 && (3..12).contains(&passage.terms.len()) && !cues.any(&[Cue::Chore, Cue::Broken]);
    let objects = is_typed
        && cues.has(Cue::Pushback)
        && !cues.has(Cue::Unsure)
        && match is_statement {
            true => is_terse || scores.correction >= 0.3 || cues.has(Cue::Choice),
            false => scores.correction >= 0.7 && length <= 240 && cues.any(&[Cue::Prefer, Cue::Choice]),
        };
    // "Yes, and …" adds to the task, unless a "but" follows.
    let insists = is_typed
        && is_statement
        && !cues.has(Cue::Unsure)
        && passage.siblings == 1
        && scores.correction >= 0.55
        && length <= 240
        && (cues.any(&[Cue::Choice, Cue::Undone]) || (cues.has(Cue::Prefer) && cues.has(Cue::Contrast)))
        && !cues.any(&[Cue::Maybe, Cue::Chore])
        && (cues.has(Cue::Contrast) || !cues.has(Cue::Approve));
    let says_why = is_feedback
        && is_own
        && passage.siblings <= 2
        && !passage.text.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '?').ends_with(QUESTION)
        && !cues.has(Cue::Unsure)
        && (cues.any(&[Cue::Pushback, Cue::Prefer, Cue::Choice]) || (passage.terms.len() >= 2 && !cues.has(Cue::Chore)));
    match () {
        () if is_own && states_rule(&passage.text) => Kind::Rule,
        () if cues.has(Cue::Lifted) && !cues.any(&[Cue::Choice, Cue::Prefer]) => Kind::Conversation,
        () if says_why || objects || insists => Kind::Correction,
        () if is_typed && is_statement && is_terse && cues.has(Cue::Decided) && cues.any(&[Cue::Prefer, Cue::Approve]) => {
            Kind::Decision
        }
        () => Kind::Conversation,
    }
}

fn agents_kind(passage: &Passage, scores: &Scores, setting: &Setting) -> Kind {
    let cues = passage.cues;
    // What is only weighed or offered has been neither chosen nor ruled out.
    let is_settled = !passage.text.ends_with(QUESTION)
        && !passage.is_row
        && passage.terms.len() >= 3
        && !cues.has(Cue::Offer)
        && !passage.heading.has(Cue::Maybe);
    let is_state = scores.state >= 0.1
        && !cues.has(Cue::Next)
        && setting.turns_after <= 4
        && (setting.edits_after == 0 || cues.has(Cue::Shipped));
    match () {
        () if is_next_step(passage, scores, setting) => Kind::NextStep,
        () if !is_settled => Kind::Conversation,
        () if passage.source != Source::Commit && is_dead_end(passage, scores, setting) => Kind::DeadEnd,
        () if is_decision(passage, scores) => Kind::Decision,
        () if passage.source != Source::Commit && is_state => Kind::Summary,
        () => Kind::Conversation,
    }
}

fn is_next_step(passage: &Passage, scores: &Scores, setting: &Setting) -> bool {
    let cues = passage.cues;
    let names_next = cues.has(Cue::Next) || passage.text.starts_with("TODO") || passage.heading.has(Cue::Next);
    let is_put_off = names_next || (cues.has(Cue::Deferred) && !passage.is_listed) || passage.heading.has(Cue::Deferred);
    // "Want me to do that?" does not say what.
    let offers = cues.has(Cue::Offer)
        && passage.text.ends_with(QUESTION)
        && (passage.terms.len() >= 5 || cues.any(&[Cue::Chore, Cue::Shipped]));
    setting.edits_after == 0
        && passage.source == Source::Report
        && !passage.is_row
        && !cues.any(&[Cue::Done, Cue::Failed])
        && !passage.terms.is_empty()
        && ((setting.turns_after == 0 && (offers || names_next))
            || (names_next && setting.calls_after == 0)
            || (is_put_off && scores.next_step >= 0.3))
}

/// Calling the fix that worked a dead end is the worst error.
fn is_dead_end(passage: &Passage, scores: &Scores, setting: &Setting) -> bool {
    // What was wrong before something was tried is the problem, and says nothing of the try.
    let has_try = |sentence: &&str| passage.cues.has(Cue::Tried) && words::analyse(sentence).0.has(Cue::Tried);
    let from_try =
        sentences(&passage.text).find(has_try).map(|sentence| &passage.text[crate::text::offset(&passage.text, sentence)..]);
    let (cues, is_prose) = (from_try.map_or(passage.cues, |text| words::analyse(text).0), !passage.is_listed);
    // "X does not work: Y" names an approach and its reason.
    let is_explained = || passage.text.split_once(": ").is_some_and(|(head, _)| words::analyse(head).0.has(Cue::Failed));
    let has_verdict = cues.has(Cue::Verdict) || (cues.has(Cue::Failed) && setting.turn_edits > 0 && is_explained());
    let is_beyond_doubt = (has_verdict && is_prose && !cues.any(&[Cue::Fix, Cue::Maybe]))
        || (cues.has(Cue::Tried)
            && cues.has(Cue::Contrast)
            && cues.any(&[Cue::Undone, Cue::Failed])
            && !cues.any(&[Cue::Fix, Cue::Done]))
        || (cues.has(Cue::Rejected) && cues.any(&[Cue::Reason, Cue::Contrast]) && is_prose && passage.terms.len() >= 5);
    let is_setback = (cues.has(Cue::Failed) && cues.any(&[Cue::Tried, Cue::Undone, Cue::Retract]))
        || (cues.has(Cue::Tried)
            && cues.any(&[Cue::Undone, Cue::Obstacle, Cue::Retract])
            && !cues.has(Cue::Done)
            && (cues.has(Cue::Contrast) || !cues.has(Cue::Fix))
            && (!cues.has(Cue::Narration) || cues.any(&[Cue::Reason, Cue::Obstacle, Cue::Choice])));
    let rules_out = cues.has(Cue::Failed)
        && !cues.any(&[Cue::Fix, Cue::Done, Cue::Maybe])
        && is_prose
        && passage.terms.len() >= 6
        && !setting.is_at_outset();
    is_beyond_doubt || (is_setback && scores.dead_end >= 0.08) || (rules_out && scores.dead_end >= 0.15)
}

/// "Replaced X with Y" is work done. A choice is called one, or comes with its reason.
fn is_decision(passage: &Passage, scores: &Scores) -> bool {
    let cues = passage.cues;
    let is_named =
        cues.has(Cue::Decided) && cues.any(&[Cue::Reason, Cue::Choice]) && (scores.decision >= 0.1 || passage.siblings == 1);
    let is_reasoned = cues.has(Cue::Choice) && cues.has(Cue::Reason) && scores.decision >= 0.3;
    (is_named || (is_reasoned && !cues.has(Cue::Routine)))
        && !cues.any(&[Cue::Maybe, Cue::Narration, Cue::Cause, Cue::Failed, Cue::Broken])
        && scores.stale <= 0.2
}

/// Whether one of a text's sentences is an order meant to last.
pub fn states_rule(text: &str) -> bool {
    sentences(text).any(|sentence| {
        let mut terms = Vec::new();
        let cues = words::read(sentence, &mut terms);
        // "Defined but never called" describes, where "but never call it" orders.
        let is_inflected =
            |verb: &str| (verb.ends_with("ed") && !verb.ends_with("eed") && verb != "embed") || verb.ends_with("es");
        let describes = sentence.split(" never ").skip(1).any(|rest| rest.split(' ').next().is_some_and(is_inflected));
        cues.has(Cue::Rule)
            && !describes
            && !cues.any(&[Cue::Unsure, Cue::Lifted])
            && !sentence.ends_with(QUESTION)
            && (terms.len() >= 2 - usize::from(weight(sentence) < 24)
                || (cues.has(Cue::Lasting) && sentence.split(' ').count() > 2))
    })
}

/// Whether what the person said, which has these cues and terms, takes back a rule. A rule that is
/// dropped by mistake costs more than one that lingers, so the words must be the rule's own.
pub fn lifts(cues: Cues, said: &[Term], rule: &str) -> bool {
    if !cues.has(Cue::Lifted) && !cues.gives_leave() {
        return false;
    }
    // The rule without its reason.
    let order = sentences(rule).find(|sentence| states_rule(sentence)).unwrap_or(rule);
    let mut clauses = order.split([',', ';', '—', '，', '、']).flat_map(|clause| clause.split(" because "));
    let Some(core) = clauses.find_map(|clause| Some(words::analyse(clause).1).filter(|terms| !terms.is_empty())) else {
        return false;
    };
    let common = shared(said, &core).count();
    match cues.has(Cue::Lifted) {
        true => common * 4 >= core.len() * 3,
        false => common == core.len() && common == said.len(),
    }
}
