//! What is read back from a stored brief.

use jiff::Timestamp;

use super::{DISTILLED, SEAL, STAMP};
use crate::error::{Result, refuse};
use crate::fact::{Fact, Kind};
use crate::memory::{Entry, Library};
use crate::note::item;
use crate::redact::Redactor;
use crate::session::{Outline, Since};
use crate::text::between;

/// What one brief passes on to the next: its options, and the text that a model wrote.
#[derive(Clone, Default)]
pub struct Sticky {
    pub keep: String,
    pub exclude: Vec<String>,
    pub distilled: String,
    /// When the text was written, from how many sessions, and by which provider.
    pub distilled_by: (i64, usize, String),
}

impl Sticky {
    /// The sessions of a project that the options let through, oldest first.
    pub fn choose<'a>(&self, library: &'a Library, now: Timestamp) -> Result<Vec<&'a Entry>> {
        let (entries, outlines): (Vec<_>, Vec<_>) = library.sessions().collect::<Vec<_>>().into_iter().rev().unzip();
        Ok(entries
            .into_iter()
            .zip(self.select(&outlines, now)?)
            .filter_map(|(entry, is_kept)| is_kept.then_some(entry))
            .collect())
    }

    /// Replaces the model's text.
    pub fn distil(&mut self, facts: &[Fact], by: (i64, usize, String)) {
        let headings = [
            (Kind::Summary, "Where things stand"),
            (Kind::Decision, "Decisions"),
            (Kind::DeadEnd, "Dead ends"),
            (Kind::Resume, "Conventions"),
            (Kind::NextStep, "Open threads"),
        ];
        let section = |(kind, heading): (Kind, &str)| {
            let items: Vec<String> = facts.iter().filter(|fact| fact.kind == kind).map(|fact| item(fact, "")).collect();
            (!items.is_empty()).then(|| format!("### {heading}\n{}", items.join("\n")))
        };
        (self.distilled, self.distilled_by) = (headings.into_iter().filter_map(section).collect::<Vec<_>>().join("\n\n"), by);
    }

    pub fn of(brief: &str) -> Self {
        let stamp = between(brief, STAMP, "-->").unwrap_or_default();
        let field = |name: &str| {
            stamp.split(' ').find_map(|field| field.strip_prefix(name)?.strip_prefix('=')).unwrap_or_default().to_owned()
        };
        let distilled = brief
            .split_once(DISTILLED)
            .and_then(|(_, rest)| rest.split_once('\n'))
            .map_or("", |(_, text)| text.split(SEAL).next().unwrap_or(text));
        Self {
            keep: field("keep"),
            exclude: field("exclude").split(',').filter(|id| !id.is_empty()).map(str::to_owned).collect(),
            distilled: Redactor::default().clean(distilled.trim()).to_string(),
            distilled_by: (
                field("distilled").parse().unwrap_or(0),
                field("distilled_sessions").parse().unwrap_or(0),
                field("provider"),
            ),
        }
    }

    /// Which of some sessions, given oldest first, the options let through.
    pub fn select(&self, sessions: &[&Outline], now: Timestamp) -> Result<Vec<bool>> {
        let allowed: Vec<usize> =
            (0..sessions.len()).filter(|index| !self.exclude.iter().any(|id| sessions[*index].meta.answers_to(id))).collect();
        let mut kept = vec![false; sessions.len()];
        for window in self.keep.split(',').map(str::trim).filter(|window| !window.is_empty() || self.keep.is_empty()) {
            let (word, value) = window.split_once(':').unwrap_or(("last", window));
            let range = match (word.to_lowercase().as_str(), value.parse::<usize>(), value.parse::<Since>()) {
                _ if window.is_empty() => 0..allowed.len(),
                ("last", Ok(last), _) => allowed.len().saturating_sub(last)..allowed.len(),
                ("first", Ok(first), _) => 0..first.min(allowed.len()),
                ("since", _, Ok(since)) => {
                    allowed.partition_point(|index| sessions[*index].meta.ended < Some(since.resolve(now)))..allowed.len()
                }
                _ => refuse!(
                    "--keep does not understand {window:?}; it takes N, last:N, first:N, since:7d or since:DATE, joined by commas, or all"
                ),
            };
            allowed[range].iter().for_each(|index| kept[*index] = true);
        }
        Ok(kept)
    }
}
