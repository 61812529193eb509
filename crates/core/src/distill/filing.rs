//! Deciding each passage's heading. A wrong label is worse than none, so a heading needs both a
//! cue and a good score, and what a later passage overturns loses it.

use super::features::{Context, Setting};
use super::model::Scores;
use super::passages::{Passage, Source, sentences, weight};
use super::words::{self, Cue, Term, shared};
use crate::fact::{Fact, Kind, Quote, Voice};
use crate::session::Body;

/// How far back a retraction or a reversal is looked for, in passages.
const REACH: usize = 400;

pub struct Candidate {
    pub fact: Fact,
    pub terms: Vec<Term>,
}

/// The facts of a session while they are being worked out.
pub struct Board<'a> {
    pub context: &'a Context<'a>,
    pub scores: &'a [Scores],
    /// Each passage's heading; `None` once it is dropped or used in a larger fact.
    pub kinds: Vec<Option<Kind>>,
    built: Vec<Candidate>,
}

impl<'a> Board<'a> {
    pub fn new(context: &'a Context<'a>, scores: &'a [Scores]) -> Self {
        let kinds = context.passages.iter().zip(scores).map(|(passage, scores)| Some(kind(context, passage, scores))).collect();
        let mut board = Self { context, scores, kinds, built: Vec::new() };
        board.let_later_statements_win();
        board
    }

    pub fn line(&self, passage: usize) -> u32 {
        self.context.events[self.context.passages[passage].event as usize].line
    }

    /// The passages of one event.
    pub fn passages_of(&self, event: usize) -> std::ops::Range<usize> {
        let all = self.context.passages;
        all.partition_point(|passage| (passage.event as usize) < event)
            ..all.partition_point(|passage| passage.event as usize <= event)
    }

    /// A passage as part of a larger fact; it is not shown again by itself.
    pub fn take(&mut self, lead: &'static str, passage: usize) -> Quote {
        self.kinds[passage] = None;
        let Passage { source, text, .. } = &self.context.passages[passage];
        Quote::new(lead, if *source == Source::User { Voice::User } else { Voice::Agent }, text, self.line(passage))
    }

    pub fn add(&mut self, kind: Kind, value: f32, quotes: Vec<Quote>) {
        let (_, terms) = words::analyse(&quotes.iter().map(|quote| &*quote.text).collect::<Vec<_>>().join("\n"));
        self.built.push(Candidate { fact: Fact::new(kind, value, quotes), terms });
    }

    fn let_later_statements_win(&mut self) {
        let passages = self.context.passages;
        for (index, later) in passages.iter().enumerate() {
            let by_user = later.source == Source::User;
            let earlier = || (index.saturating_sub(REACH)..index).filter(|earlier| passages[*earlier].event < later.event);
            let likeness = |earlier: usize| {
                let terms = &passages[earlier].terms;
                let mass = |terms: &mut dyn Iterator<Item = Term>| terms.map(|term| self.context.rarity(term)).sum::<f32>();
                mass(&mut shared(terms, &later.terms))
                    / mass(&mut terms.iter().copied()).min(mass(&mut later.terms.iter().copied())).max(1.0)
            };
            let likest = |candidates: &mut dyn Iterator<Item = usize>, least: f32| {
                candidates
                    .map(|earlier| (earlier, likeness(earlier)))
                    .filter(|(_, like)| *like >= least)
                    .max_by(|a, b| a.1.total_cmp(&b.1))
                    .map(|(earlier, _)| earlier)
            };
            let kinds = &self.kinds;
            let mut overturned = Vec::new();
            if by_user && later.cues.has(Cue::Lifted) {
                overturned.push((likest(&mut earlier().filter(|earlier| kinds[*earlier] == Some(Kind::Rule)), 0.08), None));
            }
            if matches!(later.source, Source::Report | Source::Aside) && later.cues.has(Cue::Retract) {
                let is_claim = |claim: &Passage| {
                    matches!(claim.source, Source::Report | Source::Aside)
                        && claim.cues.any(&[Cue::Cause, Cue::Broken])
                        && !claim.cues.has(Cue::Retract)
                };
                // The claim just before needs little in common; one further back, a good deal.
                let mut claims = earlier().rev().take(40).filter(|earlier| is_claim(&passages[*earlier]));
                let nearest = likest(&mut earlier().rev().take(3).filter(|earlier| is_claim(&passages[*earlier])), 0.06);
                overturned.push((nearest.or_else(|| likest(&mut claims, 0.3)), None));
            }
            if later.cues.any(&[Cue::Undone, Cue::Failed])
                || (later.cues.any(&[Cue::Choice, Cue::Pushback]) && (by_user || kinds[index] == Some(Kind::Decision)))
            {
                let decision = likest(&mut earlier().filter(|earlier| kinds[*earlier] == Some(Kind::Decision)), 0.25);
                overturned.push((decision, Some(Kind::Conversation)));
            }
            if later.cues.any(&[Cue::Done, Cue::Fix]) && !by_user {
                overturned.push((likest(&mut earlier().filter(|earlier| kinds[*earlier] == Some(Kind::NextStep)), 0.3), None));
            }
            overturned
                .into_iter()
                .filter_map(|(earlier, kind)| Some((earlier?, kind)))
                .for_each(|(earlier, kind)| self.kinds[earlier] = kind);
        }
    }

    /// A filed passage that points back ("That fails because…") takes the one before it along.
    fn join_antecedents(&mut self) {
        for (index, _) in self.context.passages.iter().enumerate().filter(|(_, passage)| passage.leans && passage.index > 0) {
            if let (Some(kind @ (Kind::DeadEnd | Kind::Decision)), Some(Kind::Conversation | Kind::Summary)) =
                (self.kinds[index], self.kinds[index - 1])
            {
                let quotes = vec![self.take("", index - 1), self.take(" … ", index)];
                self.add(kind, self.scores[index].worth() + self.scores[index - 1].worth(), quotes);
            }
        }
    }

    pub fn finish(mut self) -> Vec<Candidate> {
        self.join_antecedents();
        for (index, passage) in self.context.passages.iter().enumerate() {
            let Some(kind) = self.kinds[index] else { continue };
            let scores = &self.scores[index];
            let lead = match passage.source {
                Source::User if kind == Kind::Conversation => "User: ",
                Source::Report | Source::Aside if kind == Kind::Conversation => "Agent: ",
                Source::Report | Source::Aside if kind == Kind::Summary => "Reported earlier: ",
                Source::User | Source::Report | Source::Aside => "",
                Source::Plan => "Plan: ",
                Source::Compaction => "Earlier summary: ",
                Source::Notice => "Reported: ",
                Source::Commit => "Commit message: ",
            };
            let value = match kind {
                Kind::Rule => super::rank::RULE + scores.key,
                Kind::Conversation | Kind::Summary => scores.worth(),
                _ => scores.worth() + 0.03,
            };
            let quote = self.take(lead, index);
            self.built.push(Candidate { fact: Fact::new(kind, value, vec![quote]), terms: passage.terms.clone() });
        }
        self.built
    }
}

fn kind(context: &Context, passage: &Passage, scores: &Scores) -> Kind {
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
    let gives_reason =
        !cues.has(Cue::Unsure) && (passage.terms.len() >= 2 || cues.any(&[Cue::Pushback, Cue::Prefer, Cue::Choice]));
    match () {
        () if is_own && states_rule(&passage.text) => Kind::Rule,
        () if is_feedback && passage.siblings <= 2 && gives_reason && !passage.text.ends_with(['?', '？']) => Kind::Correction,
        () if objects && is_statement && (scores.correction >= 0.3 || cues.has(Cue::Choice)) => Kind::Correction,
        () if objects && scores.correction >= 0.7 && (is_statement || cues.any(&[Cue::Prefer, Cue::Choice])) => Kind::Correction,
        () if insists && scores.correction >= 0.55 && cues.any(&[Cue::Prefer, Cue::Choice, Cue::Undone, Cue::Contrast]) => {
            Kind::Correction
        }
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
        && ((setting.turns_after == 0 && (names_next || (cues.has(Cue::Offer) && is_question)))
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
    let is_spelled_out =
        ["not work: ", "n't work: ", "not work because", "n't work because"].iter().any(|verdict| passage.text.contains(verdict))
            && !cues.any(&[Cue::Fix, Cue::Maybe, Cue::Cause])
            && setting.turn_edits > 0;
    // A bare entry in a list of changes is work done, not a choice made.
    let is_routine =
        cues.has(Cue::Routine) || (passage.is_listed && !cues.any(&[Cue::Reason, Cue::Decided]) && scores.decision < 0.6);
    let has_grounds = cues.any(&[Cue::Reason, Cue::Choice]);
    let is_chosen = (cues.has(Cue::Decided) && has_grounds && scores.decision >= 0.1)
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
