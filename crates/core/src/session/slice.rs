//! Parts of a session: its end, for `--last` and `--since`, and the turns around a citation.

use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::{Event, Session};
use crate::error::{Result, refuse};

/// A point in time, given outright or as a span before some end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Since {
    Before(SignedDuration),
    At(Timestamp),
}

impl Since {
    pub fn resolve(self, end: Timestamp) -> Timestamp {
        match self {
            Self::Before(span) => end.checked_sub(span).unwrap_or(Timestamp::MIN),
            Self::At(time) => time,
        }
    }
}

impl FromStr for Since {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let typed = typed.trim();
        let span = || typed.to_lowercase().parse::<Span>()?.to_duration(SpanRelativeTo::days_are_24_hours());
        // Transcripts are in UTC, so a time with no zone is too.
        let time = || {
            typed
                .parse()
                .or_else(|_| typed.replace('/', "-").parse::<DateTime>().and_then(|civil| TimeZone::UTC.to_timestamp(civil)))
        };
        (span().map(|span| Self::Before(span.abs())))
            .or_else(|_| time().map(Self::At))
            .map_err(|_| "expected a span such as 45m, 2h or 1d, or a time such as 2026-03-01T14:00".to_owned())
    }
}

impl Session {
    /// Keeps the last `turns` prompts and what followed them.
    pub fn keep_last(&mut self, turns: usize) {
        let prompts = self.events.iter().enumerate().filter(|(_, event)| event.body.is_prompt());
        if let Some((start, _)) = prompts.rev().nth(turns.saturating_sub(1)) {
            self.drop_before(start);
        }
    }

    /// Keeps what happened from a point on. Returns false if the session records no times.
    pub fn keep_since(&mut self, since: Since) -> bool {
        let Some(end) = self.events.iter().filter_map(|event| event.at).max() else { return false };
        let from = since.resolve(end);
        self.drop_before(self.events.iter().position(|event| event.at >= Some(from)).unwrap_or(self.events.len()));
        true
    }

    /// The cited events, `context` messages on each side, and the calls nearest to it.
    pub fn around(&self, line: Option<u32>, context: usize) -> Result<Vec<&Event>> {
        let events = &self.events;
        let is_message = |index: &usize| events[*index].body.call().is_none();
        let Some(line) = line else { return Ok(events.iter().filter(|event| event.body.call().is_none()).collect()) };
        let last = events.last().map_or(0, |event| event.line);
        if line > last {
            refuse!("the session ends at {last}, so it has no {line}");
        }
        let (from, to) = (events.partition_point(|event| event.line < line), events.partition_point(|event| event.line <= line));
        let start = (0..from).rev().filter(is_message).take(context).last().unwrap_or(from);
        let end = (to..events.len()).filter(is_message).take(context).last().map_or(to, |last| last + 1);
        let near = from.saturating_sub(context).saturating_sub(1)..to.saturating_add(context).saturating_add(1);
        Ok((start.min(near.start)..end.max(near.end).min(events.len()))
            .filter(|index| if is_message(index) { (start..end).contains(index) } else { near.contains(index) })
            .map(|index| &events[index])
            .collect())
    }

    fn drop_before(&mut self, start: usize) {
        self.events.drain(..start);
        let from = self.events.iter().find_map(|event| event.at);
        self.subagents.retain(|agent| agent.events.last().is_some_and(|event| event.at.is_none() || event.at >= from));
    }
}
