//! `--last` and `--since`: keeping only the end of a session.

use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::Session;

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

    fn drop_before(&mut self, start: usize) {
        self.events.drain(..start);
        let from = self.events.iter().find_map(|event| event.at);
        self.subagents.retain(|agent| agent.events.last().is_some_and(|event| event.at.is_none() || event.at >= from));
    }
}
