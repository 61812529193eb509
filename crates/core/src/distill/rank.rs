//! Ordering facts by what each adds, for its length, to the better ones before it.

use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::features::Context;
use super::filing::Candidate;
use crate::fact::{Fact, Kind};

/// Facts valued from here up are kept whatever their length.
pub const NEEDED: f32 = 2.0;
/// The person's standing rules, which are the last thing that a budget drops.
pub const RULE: f32 = 4.0;

/// More than the largest note can show.
const MOST: usize = 1200;

pub fn rank(context: &Context, candidates: Vec<Candidate>) -> Vec<Fact> {
    let mut covered = FxHashSet::default();
    let mut filed = FxHashSet::default();
    let mut said: FxHashSet<&[u32]> = FxHashSet::default();
    let worth = |candidate: &Candidate, covered: &FxHashSet<u32>| {
        let (mut all, mut new) = (0.01, 0.01);
        for term in &candidate.terms {
            let rarity = context.rarity(*term);
            all += rarity;
            new += if covered.contains(term) { 0.0 } else { rarity };
        }
        let length: usize = candidate.fact.quotes.iter().map(|quote| quote.lead.len() + quote.text.chars().count()).sum();
        let (novelty, brevity) = (0.02 + new / all, 60.0 / (length as f32 + 60.0));
        let value = candidate.fact.value;
        if value >= NEEDED { value } else { 0.8 * value * (novelty * brevity).powf(0.7) }
    };
    // A positive float orders as its bits do. Worth only falls, so a stale entry is just put back.
    let mut queue: BinaryHeap<(u32, usize)> =
        candidates.iter().enumerate().map(|(index, candidate)| (worth(candidate, &covered).to_bits(), index)).collect();
    let mut values = vec![None; candidates.len()];
    while let Some((before, index)) = queue.pop().filter(|_| said.len() < MOST) {
        let candidate = &candidates[index];
        let now = worth(candidate, &covered);
        if now.to_bits() < before && queue.peek().is_some_and(|(next, _)| now.to_bits() < *next) {
            queue.push((now.to_bits(), index));
        } else if said.insert(&candidate.terms)
            || (candidate.fact.kind != Kind::Conversation && !filed.contains(&candidate.fact.text()))
        {
            filed.extend((candidate.fact.kind != Kind::Conversation).then(|| candidate.fact.text()));
            covered.extend(&candidate.terms);
            values[index] = Some(now);
        }
    }
    candidates.into_iter().zip(values).filter_map(|(candidate, value)| Some(Fact { value: value?, ..candidate.fact })).collect()
}
