//! How near a session is to a limit: from Claude Code's status line, or from Codex's transcript.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

/// From this percentage up, a limit is near.
const NEAR: f64 = 90.0;

pub struct Limit {
    pub name: &'static str,
    pub used: f64,
    pub resets: Option<Timestamp>,
}

fn nearest<const N: usize>(windows: [(&'static str, &Value); N], used: &str, now: Timestamp) -> Option<Limit> {
    let limit = |(name, window): (&'static str, &Value)| {
        let resets = window["resets_at"].as_i64().and_then(|second| Timestamp::from_second(second).ok());
        Some(Limit { name, used: window[used].as_f64()?, resets })
    };
    let near = windows
        .into_iter()
        .filter_map(limit)
        .filter(|limit| limit.used >= NEAR && limit.resets.is_none_or(|resets| resets > now));
    near.max_by(|a, b| a.used.total_cmp(&b.used))
}

impl Limit {
    pub fn of_status(status: &Value, now: Timestamp) -> Option<Self> {
        let limits = &status["rate_limits"];
        nearest([("5-hour limit", &limits["five_hour"]), ("weekly limit", &limits["seven_day"])], "used_percentage", now)
    }

    pub fn of_context(status: &Value, now: Timestamp) -> Option<Self> {
        nearest([("context", &status["context_window"])], "used_percentage", now)
    }

    /// Codex records its quota after every response, so the end of the file is enough.
    pub fn of_codex(transcript: &Path, now: Timestamp) -> Option<Self> {
        let (mut file, mut tail) = (std::fs::File::open(transcript).ok()?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(128 << 10)))
            .and_then(|_| file.read_to_end(&mut tail))
            .ok()?;
        let limits = memchr::memmem::rfind_iter(&tail, b"\"rate_limits\":{").find_map(|at| {
            serde_json::Deserializer::from_slice(&tail[at + 14..])
                .into_iter::<Value>()
                .next()?
                .ok()
                .filter(|limits| limits["primary"].is_object())
        })?;
        nearest([("usage limit", &limits["primary"]), ("weekly limit", &limits["secondary"])], "used_percent", now)
    }

    /// "5-hour limit at 93%, resets 17:29".
    pub fn describe(&self, now: Timestamp) -> String {
        let resets = self.resets.map(|resets| {
            let format = if resets.as_second() - now.as_second() < 20 * 3600 { "%H:%M" } else { "%a %H:%M" };
            format!(", resets {}", jiff::tz::TimeZone::system().to_datetime(resets).strftime(format))
        });
        format!("{} at {:.0}%{}", self.name, self.used, resets.unwrap_or_default())
    }
}
