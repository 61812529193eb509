//! Facts across sessions: repeats merge and gain weight, and the later statement wins.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::distill::words::{self, Cue, Cues, Term};
use crate::fact::{Fact, Kind, Voice};

/// A fact with what is needed to compare it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Memo {
    pub fact: Fact,
    pub terms: Vec<Term>,
    pub cues: Cues,
}

pub struct Merged {
    /// Its latest wording.
    pub fact: Fact,
    pub cues: Cues,
    pub times: u32,
}

impl Memo {
    pub fn new(fact: Fact) -> Self {
        let is_said = |voice: Voice| matches!(fact.kind, Kind::Rule | Kind::Correction) && voice == fact.quotes[0].voice;
        let own: Vec<&str> = fact.quotes.iter().filter(|quote| is_said(quote.voice)).map(|quote| &*quote.text).collect();
        let (cues, terms) = words::analyse(&if own.is_empty() { fact.words() } else { own.join("\n") });
        Self { fact, terms, cues }
    }

    /// Whether it can be part of a project's memory.
    pub fn is_kept(&self) -> bool {
        matches!(self.fact.kind, Kind::Rule | Kind::Correction | Kind::DeadEnd | Kind::Decision | Kind::NextStep)
    }

    fn is_users(&self) -> bool {
        self.fact.quotes.iter().any(|quote| quote.voice == Voice::User)
    }

    pub fn is_choice(&self) -> bool {
        let words = self.fact.words();
        self.is_users() && self.cues.has(Cue::Choice) && !words.contains('?') && (1..240).contains(&words.len())
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        let (own, other) = (&self.fact, &other.fact);
        (own.source != other.source || own.origin == crate::fact::Origin::Logged) && (own.at != other.at || own.at.is_none())
    }

    fn lasting(&self) -> Fact {
        let mut fact = self.fact.clone();
        if !self.is_kept() {
            (fact.kind, fact.quotes[0].lead) = (Kind::Decision, crate::redact::Clean::fixed("The user chose: "));
        }
        fact
    }

    /// Whether it can close or overturn something earlier.
    pub fn is_news(&self) -> bool {
        if self.is_users() {
            self.cues.any(&[Cue::Lifted, Cue::Allows, Cue::Choice, Cue::Undone])
        } else {
            self.cues.any(&[Cue::Done, Cue::Fix, Cue::Choice]) || self.fact.quotes[0].lead.contains("ommit")
        }
    }

    /// Whether two facts say the same, given how many terms they share.
    pub fn repeats(&self, other: &Self, shared: usize) -> bool {
        let family = |kind| if kind == Kind::Correction { Kind::Rule } else { kind };
        family(self.fact.kind) == family(other.fact.kind) && shared * 10 >= (self.terms.len() + other.terms.len() - shared) * 6
    }

    /// Whether the person here takes back what they said in a rule or a refusal.
    pub fn lifts(&self, rule: &Fact) -> bool {
        self.is_users() && crate::distill::lifts(self.cues, &self.terms, &rule.quotes[0].text)
    }

    /// Whether the person here gives leave for a call that they refused, though their rule may stand.
    pub fn allows(&self, refusal: &Fact) -> bool {
        let shared = || words::shared(&self.terms, &words::analyse(&refusal.words()).1).count();
        self.is_users() && self.cues.gives_leave() && shared() >= 2.max(self.terms.len() / 2)
    }

    fn ends(&self, earlier: &Self, shared: usize) -> bool {
        let share = shared as f32 / earlier.terms.len() as f32;
        let of_shorter = shared as f32 / earlier.terms.len().min(self.terms.len()) as f32;
        let is_reversal = self.cues.any(&[Cue::Choice, Cue::Undone])
            && (self.is_users() || matches!(self.fact.kind, Kind::Decision | Kind::DeadEnd));
        match if earlier.is_kept() { earlier.fact.kind } else { Kind::Decision } {
            Kind::Rule | Kind::Correction => {
                (self.cues.has(Cue::Lifted) || shared * 2 >= self.terms.len()) && self.lifts(&earlier.fact)
            }
            Kind::Decision => is_reversal && shared >= 2 && of_shorter >= 0.34,
            Kind::NextStep => {
                !self.is_users()
                    && self.fact.kind != Kind::NextStep
                    && self.is_news()
                    && !self.cues.has(Cue::Deferred)
                    && share >= 0.6
            }
            _ => false,
        }
    }
}

/// What still holds of memos given oldest first.
pub fn merge<'a>(memos: impl Iterator<Item = &'a Memo>) -> Vec<Merged> {
    let mut held: Vec<Option<(&Memo, u32)>> = Vec::new();
    let mut holders: FxHashMap<Term, Vec<u32>> = FxHashMap::default();
    let mut shared: FxHashMap<u32, usize> = FxHashMap::default();
    for memo in memos {
        shared.clear();
        // Only a term's latest uses are followed, which keeps the work in step with the history.
        memo.terms
            .iter()
            .filter_map(|term| holders.get(term))
            .flat_map(|slots| slots.iter().rev().take(24))
            .for_each(|slot| *shared.entry(*slot).or_default() += 1);
        let (mut times, mut reverses) = (1, false);
        for (slot, count) in shared.iter().filter(|(_, count)| **count >= 2 || memo.terms.len() <= 6) {
            let Some((earlier, said)) = held[*slot as usize] else { continue };
            if memo.repeats(earlier, *count) {
                // A second draft in one session is no repeat, and nor is a fork's copy, which has the same time.
                times = times.max(said + u32::from(earlier.is_apart_from(memo)));
                held[*slot as usize] = None;
            } else if earlier.fact.source != memo.fact.source && memo.ends(earlier, *count) {
                reverses |= earlier.fact.kind == Kind::Decision && memo.is_choice();
                held[*slot as usize] = None;
            }
        }
        // The person's own choice takes the place of the decision that it reverses.
        if memo.is_kept() || reverses {
            memo.terms.iter().for_each(|term| holders.entry(*term).or_default().push(held.len() as u32));
            held.push(Some((memo, times)));
        }
    }
    held.into_iter().flatten().map(|(memo, times)| Merged { fact: memo.lasting(), cues: memo.cues, times }).collect()
}
