//! Fitted weights (`weights.txt`) that turn a passage's features into probabilities.

use std::sync::LazyLock;

use super::features::Context;
use super::passages::Source;

/// How likely a passage is to be each thing.
#[derive(Clone, Copy, Default)]
pub struct Scores {
    /// Among the dozen facts that the next agent needs most.
    pub key: f32,
    pub correction: f32,
    pub dead_end: f32,
    pub decision: f32,
    pub next_step: f32,
    /// Carried out, reversed or retracted by the end.
    pub stale: f32,
    /// Says where things stand at the end.
    pub state: f32,
}

impl Scores {
    /// Dead ends and open work cost the next agent most when they are lost, so they count extra.
    pub fn worth(&self) -> f32 {
        self.key + 0.25 * self.dead_end + 0.3 * self.next_step
    }
}

const HEADS: usize = 7;

/// One row for each feature: a weight for each score for the person's words, then one for all others.
pub struct Model(Vec<[[f32; HEADS]; 2]>);

pub static FITTED: LazyLock<Model> = LazyLock::new(|| Model::parse(include_str!("weights.txt")));

impl Model {
    pub fn parse(table: &str) -> Self {
        let row = |line: &str| {
            let mut weights = line.split_whitespace().skip(1).map(|weight| weight.parse().unwrap_or(0.0));
            [(); 2].map(|()| std::array::from_fn(|_| weights.next().unwrap_or(0.0)))
        };
        Self(table.lines().filter(|line| !line.starts_with('#')).map(row).collect())
    }

    pub fn score(&self, context: &Context, passage: usize) -> Scores {
        let speaker = usize::from(context.passages[passage].source != Source::User);
        let (mut sums, mut rows) = ([0.0; HEADS], self.0.iter());
        context.describe(passage, &mut |_, value| {
            let weights = rows.next().map_or([0.0; HEADS], |row| row[speaker]);
            sums = std::array::from_fn(|head| sums[head] + weights[head] * value);
        });
        let [key, correction, dead_end, decision, next_step, stale, state] = sums.map(|sum: f32| 1.0 / (1.0 + (-sum).exp()));
        Scores { key, correction, dead_end, decision, next_step, stale, state }
    }
}
