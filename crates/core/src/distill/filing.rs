//! Putting passages under their headings, where the later statement wins.

use super::features::Context;
use super::heading::{kind, lifts};
use super::model::Scores;
use super::passages::{Passage, Source};
use super::words::{self, Cue, Term, shared};
use crate::fact::{Fact, Kind, Quote, Voice};

/// How far back a retraction or a reversal is looked for, in passages.
const REACH: usize = 400;

/// What having a heading adds to a fact's worth.
const FILED: f32 = 0.03;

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
            if by_user && later.cues.any(&[Cue::Lifted, Cue::Allows]) {
                let is_lifted = |rule: &usize| lifts(later.cues, &later.terms, &passages[*rule].text);
                let mut rules = earlier().filter(|earlier| kinds[*earlier] == Some(Kind::Rule)).filter(is_lifted);
                overturned.push((likest(&mut rules, 0.08), None));
            }
            // An objection is to what was just said, so one telling word in common is enough.
            let objects = later.cues.any(&[Cue::Pushback, Cue::Undone]) && kinds[index] != Some(Kind::Conversation);
            if by_user && (objects || later.cues.has(Cue::Retract)) {
                let turn = earlier().rev().take_while(|earlier| passages[*earlier].source != Source::User);
                let decision = likest(&mut turn.filter(|earlier| kinds[*earlier] == Some(Kind::Decision)), 0.05);
                overturned.push((decision, Some(Kind::Conversation)));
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
            if later.cues.any(&[Cue::Done, Cue::Fix]) && !later.cues.has(Cue::Deferred) && !by_user {
                overturned.push((likest(&mut earlier().filter(|earlier| kinds[*earlier] == Some(Kind::NextStep)), 0.3), None));
            }
            overturned
                .into_iter()
                .filter_map(|(earlier, kind)| Some((earlier?, kind)))
                .for_each(|(earlier, kind)| self.kinds[earlier] = kind);
        }
    }

    /// A filed passage that points back ("That fails because…") takes along what it points to.
    fn join_antecedents(&mut self) {
        for (index, passage) in self.context.passages.iter().enumerate().filter(|(_, passage)| passage.leans) {
            let (before, worth) = (index.saturating_sub(1), self.scores[index].worth());
            match (self.kinds[index], self.kinds[before]) {
                (Some(kind @ (Kind::DeadEnd | Kind::Decision)), Some(Kind::Conversation | Kind::Summary))
                    if passage.index > 0 =>
                {
                    let quotes = vec![self.take("", before), self.take(" … ", index)];
                    self.add(kind, worth + self.scores[before].worth(), quotes);
                }
                (Some(Kind::DeadEnd), _) if passage.index == 0 => {
                    match super::setbacks::last_try(&self.context.events[..passage.event as usize]) {
                        Some(mut quotes) => {
                            quotes.push(self.take(". ", index));
                            self.add(Kind::DeadEnd, worth + FILED, quotes);
                        }
                        None => self.kinds[index] = Some(Kind::Conversation),
                    }
                }
                _ => {}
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
                _ => scores.worth() + FILED,
            };
            let quote = self.take(lead, index);
            self.built.push(Candidate { fact: Fact::new(kind, value, vec![quote]), terms: passage.terms.clone() });
        }
        self.built
    }
}
