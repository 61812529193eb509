//! A session under construction: pairs calls with their results and keeps the counts.

use std::hash::BuildHasher;

use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use serde_json::Value;

use super::calls::{self, Args};
use super::output;
use crate::error::{Error, Result, refuse};
use crate::redact::{Clean, Redactor};
use crate::session::{Action, Body, Call, Change, Event, Outcome, Session, Tool};

/// The most that is kept of one message: its start and its end, where the request is.
const MESSAGE_LIMIT: usize = 48 << 10;

/// An id, reduced to what is needed to compare it.
pub type Key = u64;

pub fn key(id: &str) -> Key {
    FxBuildHasher.hash_one(id)
}

/// What a person or an agent wrote, without notes of ours that were handed to them.
pub fn said(text: &str, redactor: &Redactor) -> Option<Clean> {
    let kept = redactor.excerpt(text, |text| {
        let text = crate::note::without_notes(text);
        let text = text.trim();
        if text.len() <= MESSAGE_LIMIT {
            return text.to_owned();
        }
        format!(
            "{}\n…\n{}",
            &text[..text.floor_char_boundary(MESSAGE_LIMIT * 3 / 4)],
            &text[text.ceil_char_boundary(text.len() - MESSAGE_LIMIT / 4)..]
        )
    });
    (!kept.is_empty()).then_some(kept)
}

/// A provider's error, which is a rate limit if its status or its wording says so.
pub fn provider_error(text: &str, is_limit: bool, redactor: &Redactor) -> Body {
    let words = ["429", "rate limit", "rate_limit", "usage limit", "hit your", "limit reached", "quota", "too many requests"];
    let is_limit = is_limit || crate::text::contains_any(&text.to_lowercase(), &words);
    let text = redactor.clean(text.trim()).clip(300);
    if is_limit { Body::RateLimit(text) } else { Body::Error(text) }
}

/// How a call ended.
pub struct Finish {
    pub outcome: Outcome,
    pub output: Clean,
    /// Whether the output shows a failure that the outcome does not.
    looks_failed: bool,
    pub changes: Vec<Change>,
}

impl Finish {
    pub fn new(outcome: Outcome, output: &str, redactor: &Redactor) -> Self {
        let looks_failed = outcome == Outcome::Ok && output::shows_failure(output);
        let output = match outcome {
            _ if looks_failed => output::failure(output, redactor),
            Outcome::Failed | Outcome::Denied => output::failure(output, redactor),
            _ => output::receipt(output, redactor),
        };
        Self { outcome, output, looks_failed, changes: Vec::new() }
    }

    pub fn apply(self, call: &mut Call) {
        // Not every client records an exit code.
        let tests_failed = || output::reports_failed_test(&self.output) && crate::shell::check(&call.subject).is_some();
        let is_hidden =
            self.looks_failed && call.action == Action::Shell && (crate::shell::hides_failure(&call.subject) || tests_failed());
        call.outcome = if is_hidden { Outcome::Failed } else { self.outcome };
        let is_receipt = !self.looks_failed && crate::text::contains_any(&call.subject, &["git commit", "gh pr create"]);
        // The log of a run elsewhere, as from `gh run view --log-failed`.
        let is_log = self.looks_failed && call.subject.contains(" --log");
        call.output = if call.outcome != Outcome::Ok || is_receipt || is_log { self.output } else { Clean::default() };
        if !self.changes.is_empty() {
            call.changes = self.changes;
        }
    }
}

pub fn exit_outcome(code: Option<i64>) -> Outcome {
    if code.is_some_and(|code| code != 0) { Outcome::Failed } else { Outcome::Ok }
}

/// The number that follows the last `label` in a text.
pub fn number_after(text: &str, label: &str) -> Option<i64> {
    text.rsplit_once(label)?.1.trim_start().split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}

pub struct Draft<'a> {
    pub session: Session,
    pub redactor: &'a Redactor,
    /// Where and when the record in hand was written.
    pub line: u32,
    pub at: Option<Timestamp>,
    /// Whether any record was of a kind that the reader knows.
    pub understood: bool,
    calls: FxHashMap<Key, usize>,
}

impl<'a> Draft<'a> {
    pub fn new(tool: Tool, redactor: &'a Redactor) -> Self {
        let mut session = Session::default();
        session.meta.tool = tool;
        Self { session, redactor, line: 0, at: None, understood: false, calls: FxHashMap::default() }
    }

    pub fn clean(&self, text: &str) -> Clean {
        self.redactor.clean(text)
    }

    /// Moves on to the next message of a format that has no lines.
    pub fn advance(&mut self, at: Option<Timestamp>) {
        (self.line, self.at, self.understood) = (self.line + 1, at, true);
    }

    pub fn push(&mut self, body: Body) {
        self.session.events.push(Event { line: self.line, at: self.at, body });
    }

    /// Adds prose, as in `say(Body::Reply, text)`.
    pub fn say(&mut self, kind: fn(Clean) -> Body, text: &str) {
        if let Some(text) = said(text, self.redactor) {
            self.push(kind(text));
        }
    }

    /// Adds a summary whose sections are XML tags.
    pub fn tagged_summary(&mut self, summary: &str) {
        let summary = self.clean(summary);
        let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
        let is_section = |name: &str| is_name(name) && (name.contains('_') || ["overview", "history"].contains(&name));
        let mut pieces = summary.split('<');
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('>').filter(|(name, _)| is_section(name.strip_prefix('/').unwrap_or(name))) {
                Some((_, after)) => plain.extend(["\n", after]),
                None => plain.extend(["<", piece]),
            }
        }
        self.say(Body::Compaction, &plain);
    }

    pub fn answer(&mut self, question: &str, answer: &str) {
        self.push(Body::Answer { question: self.clean(question), answer: self.clean(answer) });
    }

    pub fn error(&mut self, text: &str, is_limit: bool) {
        self.push(provider_error(text, is_limit, self.redactor));
    }

    pub fn start(&mut self, id: Key, call: Box<Call>) {
        self.calls.insert(id, self.session.events.len());
        self.push(Body::Call(call));
    }

    /// Starts a call from its name and arguments.
    pub fn call(&mut self, id: &str, name: &str, args: &Value) {
        let args = Args::deserialize(args).unwrap_or_default();
        if let Some(content) = calls::content(name, &args, self.redactor) {
            self.push(content);
        }
        self.start(key(id), Box::new(calls::call(name, &args, self.redactor)));
    }

    pub fn started(&mut self, id: Key) -> Option<&mut Call> {
        match &mut self.session.events.get_mut(*self.calls.get(&id)?)?.body {
            Body::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Ends a call with its output. What a subagent returns is kept as its report.
    pub fn end(&mut self, id: &str, outcome: Outcome, output: &str) {
        let redactor = self.redactor;
        let Some(call) = self.started(key(id)) else { return };
        let is_report = call.action == Action::Delegate && outcome == Outcome::Ok;
        Finish::new(outcome, if call.action == Action::Shell || outcome != Outcome::Ok { output } else { "" }, redactor)
            .apply(call);
        if is_report {
            self.say(Body::Notice, output);
        }
    }

    pub fn model(&mut self, name: &str) {
        if !name.is_empty() && !self.session.meta.models.iter().any(|known| **known == *name) {
            self.session.meta.models.push(self.clean(name));
        }
    }

    pub fn unknown(&mut self, kind: &str) {
        *self.session.problems.unknown.entry(self.redactor.clean(kind).clip(60)).or_default() += 1;
    }

    /// Notes the line that a record came from; returns the record unless the line was damaged.
    pub fn record<T>(&mut self, line: u32, record: Option<T>) -> Option<T> {
        self.line = line;
        if record.is_none() {
            self.session.problems.damaged.push(line);
        }
        record
    }

    pub fn finish(mut self) -> Result<Session> {
        let Session { meta, events, problems, .. } = &mut self.session;
        if events.is_empty() {
            let unknown: Vec<String> = problems.unknown.iter().take(5).map(|(kind, count)| format!("{kind} ({count})")).collect();
            match (self.understood, problems.damaged.len(), unknown.is_empty()) {
                (false, damaged @ 1.., true) => refuse!(
                    "no record was understood: {} not valid",
                    crate::text::count(damaged, "line") + if damaged == 1 { " is" } else { " are" }
                ),
                (false, _, false) => refuse!("no record was understood; the kinds found were {}", unknown.join(", ")),
                _ => return Err(Error::Empty),
            }
        }
        meta.started = events.iter().filter_map(|event| event.at).min().or(meta.started);
        meta.ended = events.iter().filter_map(|event| event.at).max().or(meta.ended);
        events.shrink_to_fit();
        Ok(self.session)
    }
}
