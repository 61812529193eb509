//! The JSONL log, read as a journal rather than replayed.
//!
//! The client's own replay deletes what a handoff needs: everything before a compression, rejected
//! calls, the prompt that hit a limit. So removals are ignored, and only a rewind drops messages.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::message;
use crate::error::Result;
use crate::sources::shared::draft::Draft;
use crate::sources::shared::json::Peek;
use crate::sources::shared::lines;

#[derive(Default)]
struct Journal {
    header: Value,
    /// The last full record of each message, with the line of its first.
    messages: Vec<(u32, Value)>,
    positions: FxHashMap<String, usize>,
    /// A prompt that the client withdrew because its request failed.
    withdrawn: Option<(u32, Value)>,
    /// After a compression the kept messages are written again under new ids.
    is_copying: bool,
}

/// Adds the log's messages to a draft and returns its header.
pub fn read(path: &Path, draft: &mut Draft) -> Result<Value> {
    let mut journal = Journal::default();
    let parse = |line: &str| serde_json::from_str::<Value>(line).ok().map(without_displays);
    lines::each(lines::open(path, None)?, parse, |line, record| {
        if let Some(record) = draft.record(line, record) {
            let is_known = journal.apply(line, record);
            draft.understood |= is_known;
            if !is_known {
                draft.unknown("(no id)");
            }
        }
    })?;
    for (line, entry) in journal.messages.iter().chain(&journal.withdrawn) {
        (draft.line, draft.at) = (*line, entry["timestamp"].time());
        message::add(entry, draft);
    }
    Ok(journal.header)
}

/// Drops the bulkiest field, which holds whole files and terminal cells.
fn without_displays(mut record: Value) -> Value {
    for call in record.get_mut("toolCalls").and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut) {
        call.remove("resultDisplay");
    }
    record
}

impl Journal {
    fn apply(&mut self, line: u32, mut record: Value) -> bool {
        if let Some(id) = record["$rewindTo"].as_str() {
            let from = self.positions.get(id).copied().unwrap_or(usize::MAX).min(self.messages.len());
            let mut dropped = self.messages.split_off(from);
            self.positions.retain(|_, position| *position < from);
            self.withdrawn = dropped.pop().filter(|(_, last)| dropped.is_empty() && last["type"] == "user");
        } else if let Some(update) = record.get_mut("$set").filter(|update| update.is_object()) {
            self.is_copying = false;
            if update["summary"].is_string() {
                self.header["summary"] = update["summary"].take();
            }
            // A replaced history repeats known messages in a poorer form; only a summary is news.
            let is_first = self.messages.is_empty();
            for entry in update["messages"].items().iter().filter(|entry| is_first || message::is_summary(entry)) {
                if !self.positions.contains_key(entry["id"].text()) {
                    self.add(line, entry.clone());
                }
            }
        } else if record["$patch"].is_object() {
            self.is_copying = false;
        } else if record["projectHash"].is_string() {
            if self.header.is_null() {
                self.header = record;
            }
        } else if record["id"].is_string() {
            if self.is_copying {
                // A rewind may name the copy.
                let text = record["content"].blocks();
                let is_original =
                    |(_, known): &(u32, Value)| known["type"] == record["type"] && known["content"].blocks() == text;
                let original = self.messages.iter().rposition(is_original).filter(|_| !text.is_empty());
                self.positions.extend(original.map(|position| (record["id"].text().to_owned(), position)));
            } else {
                self.is_copying = message::is_summary(&record);
                self.add(line, record);
            }
        } else {
            return false;
        }
        true
    }

    fn add(&mut self, line: u32, entry: Value) {
        self.withdrawn = None;
        let position = *self.positions.entry(entry["id"].text().into()).or_insert(self.messages.len());
        match self.messages.get_mut(position) {
            Some(known) => known.1 = entry,
            None => self.messages.push((line, entry)),
        }
    }
}
