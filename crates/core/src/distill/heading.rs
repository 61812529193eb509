//! The heading that one passage earns. A wrong label is worse than none, so it takes words that
//! leave no doubt, or weaker ones and a good score.

use super::features::{Context, Setting};
use super::model::Scores;
use super::passages::{Passage, Source, sentences, weight};
use super::words::{self, Cue, Cues, Term, shared};
use crate::fact::Kind;
use crate::session::Body;

pub(super) fn kind(context: &Context, passage: &Passage, scores: &Scores) -> Kind {
    match passage.source {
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
    // A long message is mostly pasted, and its imperatives are someone else's.
    let is_own = passage.siblings <= 4;
    let cues = passage.cues;
    // People type few symbols and names, while review comments and logs are full of them.
    let is_name = |word: &&str| {
        word.contains(['/', '_', '(', '='])
            || word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let is_typed = is_own && passage.text.split(' ').filter(is_name).count() <= 2 && passage.terms.len() >= 2;
    let objects = is_typed && cues.has(Cue::Pushback) && !cues.has(Cue::Unsure);
    let is_statement = !passage.text.contains(['?', '？']);
    // "Yes, and …" adds to the task, unless a "but" follows.
    let insists = is_typed
        && is_statement
        && passage.siblings == 1
        && !cues.has(Cue::Maybe)
        && (cues.has(Cue::Contrast) || !cues.has(Cue::Approve));
    // "No pandas, stdlib only" is too short to score well.
    let is_terse = passage.siblings == 1 && (3..12).contains(&passage.terms.len()) && !cues.any(&[Cue::Chore, Cue::Broken]);
    let gives_reason =
        !cues.has(Cue::Unsure) && (passage.terms.len() >= 2 || cues.any(&[Cue::Pushback, Cue::Prefer, Cue::Choice]));
    match () {
        () if is_own && states_rule(&passage.text) => Kind::Rule,
        () if cues.has(Cue::Lifted) && !cues.any(&[Cue::Choice, Cue::Prefer]) => Kind::Conversation,
        () if is_feedback && passage.siblings <= 2 && gives_reason && !passage.text.ends_with(['?', '？']) => Kind::Correction,
        () if objects && is_statement && (scores.correction >= 0.3 || cues.has(Cue::Choice)) => Kind::Correction,
        () if objects && is_statement && is_terse => Kind::Correction,
        () if objects && scores.correction >= 0.7 && (is_statement || cues.any(&[Cue::Prefer, Cue::Choice])) => Kind::Correction,
        () if insists && scores.correction >= 0.55 && cues.any(&[Cue::Prefer, Cue::Choice, Cue::Undone, Cue::Contrast]) => {
            Kind::Correction
        }
        () if is_typed && is_statement && is_terse && cues.has(Cue::Decided) && !cues.has(Cue::Maybe) => Kind::Decision,
        () => Kind::Conversation,
    }
}

fn agents_kind(passage: &Passage, scores: &Scores, setting: &Setting) -> Kind {
    let cues = passage.cues;
    let is_question = passage.text.ends_with(['?', '？']);
    let is_open = setting.edits_after == 0
        && passage.source == Source::Report
        && !cues.any(&[Cue::Done, Cue::Failed])
        && !passage.terms.is_empty();
    let names_next = cues.has(Cue::Next) || passage.heading.has(Cue::Next);
    let is_put_off = names_next || cues.has(Cue::Deferred) || passage.heading.has(Cue::Deferred);
    if is_open
        && ((setting.turns_after == 0 && cues.has(Cue::Offer) && is_question)
            || (names_next && (setting.turns_after == 0 || setting.calls_after == 0))
            || (is_put_off && scores.next_step >= 0.3))
    {
        return Kind::NextStep;
    }
    // What is only weighed or offered has been neither chosen nor ruled out.
    let is_settled =
        !is_question && !passage.is_row && passage.terms.len() >= 3 && !cues.has(Cue::Offer) && !passage.heading.has(Cue::Maybe);
    let is_setback = cues.has(Cue::Failed) && cues.any(&[Cue::Tried, Cue::Undone, Cue::Retract])
        || cues.has(Cue::Tried)
            && cues.any(&[Cue::Undone, Cue::Obstacle, Cue::Retract])
            && (cues.has(Cue::Contrast) || !cues.any(&[Cue::Fix, Cue::Done]))
            && (!cues.has(Cue::Narration) || cues.any(&[Cue::Reason, Cue::Obstacle, Cue::Choice]));
    let rules_out =
        cues.has(Cue::Failed) && !cues.any(&[Cue::Fix, Cue::Done, Cue::Maybe]) && !passage.is_listed && passage.terms.len() >= 6;
    // "X does not work: Y" names an approach and its reason.
    let is_explained = cues.has(Cue::Failed)
        && setting.turn_edits > 0
        && passage
            .text
            .split(": ")
            .next()
            .is_some_and(|head| head.len() < passage.text.len() && words::analyse(head).0.has(Cue::Failed));
    let is_spelled_out = (cues.has(Cue::Verdict) || is_explained) && !cues.any(&[Cue::Fix, Cue::Maybe]) && !passage.is_listed
        || cues.has(Cue::Tried) && cues.has(Cue::Contrast) && cues.any(&[Cue::Undone, Cue::Failed]) && !cues.has(Cue::Fix)
        || cues.has(Cue::Rejected) && cues.any(&[Cue::Reason, Cue::Contrast]) && !passage.is_listed && passage.terms.len() >= 5;
    // A bare entry in a list of changes is work done, not a choice made.
    let is_routine =
        cues.has(Cue::Routine) || (passage.is_listed && !cues.any(&[Cue::Reason, Cue::Decided]) && scores.decision < 0.6);
    let has_grounds = cues.any(&[Cue::Reason, Cue::Choice]);
    let is_chosen = (cues.has(Cue::Decided) && has_grounds && (scores.decision >= 0.1 || passage.siblings == 1))
        || (cues.has(Cue::Choice) && scores.decision >= if cues.any(&[Cue::Reason, Cue::Fix, Cue::Done]) { 0.4 } else { 0.55 });
    match () {
        () if !is_settled => Kind::Conversation,
        () if passage.source != Source::Commit
            && ((is_setback && scores.dead_end >= 0.08) || (rules_out && scores.dead_end >= 0.15) || is_spelled_out) =>
        {
            Kind::DeadEnd
        }
        () if is_chosen
            && !is_routine
            && !cues.any(&[Cue::Maybe, Cue::Narration, Cue::Cause, Cue::Failed, Cue::Broken])
            && scores.stale <= 0.2 =>
        {
            Kind::Decision
        }
        () if scores.state >= 0.1
            && !cues.has(Cue::Next)
            && setting.turns_after <= 4
            && (setting.edits_after == 0 || cues.has(Cue::Shipped))
            && passage.source != Source::Commit =>
        {
            Kind::Summary
        }

        () => Kind::Conversation,
    }
}

/// Whether one of a text's sentences is an order meant to last.
pub fn states_rule(text: &str) -> bool {
    sentences(text).any(|sentence| {
        let mut terms = Vec::new();
        let cues = words::read(sentence, &mut terms);
        // "Defined but never called" describes, where "but never call it" orders.
        let describes = sentence
            .split(" never ")
            .skip(1)
            .any(|rest| rest.split(' ').next().is_some_and(|verb| verb.ends_with("ed") || verb.ends_with("es")));
        cues.has(Cue::Rule)
            && !describes
            && !cues.any(&[Cue::Unsure, Cue::Lifted])
            && !sentence.ends_with(['?', '？'])
            && terms.len() >= 2 - usize::from(weight(sentence) < 24)
    })
}

/// Whether what the person said, which has these cues and terms, takes back a rule.
pub fn lifts(cues: Cues, said: &[Term], rule: &[Term]) -> bool {
    let common = shared(said, rule).count();
    if cues.has(Cue::Lifted) {
        return common > 0;
    }
    cues.has(Cue::Allows) && !cues.any(&[Cue::Rule, Cue::Contrast, Cue::Maybe]) && common >= 2 && common * 2 >= rule.len()
}
