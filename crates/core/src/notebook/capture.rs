//! Bringing a conversation into the notebook: `capture` and `ingest`.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::entry::escaped;
use super::{Writer, iso};
use crate::error::Result;
use crate::fact::{Fact, Kind, Voice};
use crate::redact::{Clean, Redactor};
use crate::session::Session;
use crate::text::strip_prefix_any_case;

/// Each marker that `capture` files, with its page and the name of its block.
pub const MARKERS: [(&str, &str, &str); 4] = [
    ("TASK:", "task.md", "tasks"),
    ("TODO:", "progress.md", "todos"),
    ("DECISION:", "decisions.md", "decisions"),
    ("CORRECTION:", "corrections.md", "corrections"),
];

/// What follows a marker on each line that starts with it.
pub fn marked(text: &Clean, marker: &str) -> Vec<Clean> {
    let after = |line| strip_prefix_any_case(str::trim_start_matches(line, ['-', '*', '+', '>', ' ', '\t']), marker);
    text.lines()
        .filter_map(after)
        .map(|item| text.part(item.trim_start_matches('*').trim()))
        .filter(|item| !item.is_empty())
        .collect()
}

impl Writer<'_> {
    /// Appends a sitting to `transcript.md` and `transcript.jsonl`.
    pub fn capture(&self, text: &Clean) -> Result<()> {
        let title = if self.notebook.read("transcript.md")?.is_empty() { "# Session transcript\n" } else { "" };
        self.append("transcript.md", &format!("{title}\n---\n## Session {}\n\n{}\n", iso(self.now), text.trim_end()))?;
        self.append("transcript.jsonl", &format!("{}\n", json!({ "ts": iso(self.now), "role": "capture", "text": text })))
    }

    /// Adds a block of items to a page, leaving out those that it already has. Returns how many.
    pub fn file_items(&self, file: &str, block: &str, items: &[Clean]) -> Result<usize> {
        let old = self.notebook.read(file)?;
        let mut known: FxHashSet<String> = old.lines().map(str::to_owned).collect();
        let lines: Vec<String> = items
            .iter()
            .map(|item| format!("- {}", escaped(&item.one_line())))
            .filter(|line| known.insert(line.clone()))
            .collect();
        if !lines.is_empty() {
            self.append(file, &format!("\n## {} — captured {block}\n\n{}\n\n---\n", iso(self.now), lines.join("\n")))?;
        }
        Ok(lines.len())
    }

    /// Copies a remembered fact to its page. Returns the page, and whether it was new there.
    pub fn keep(&self, fact: &Fact) -> Result<(&'static str, bool)> {
        let (page, block) = match fact.kind {
            Kind::Rule | Kind::Correction => ("corrections.md", "corrections"),
            Kind::DeadEnd => ("attempts.md", "attempts"),
            Kind::Decision => ("decisions.md", "decisions"),
            Kind::NextStep => ("progress.md", "todos"),
            _ => ("references.md", "notes"),
        };
        let sentence = crate::note::sentence(fact, &self.notebook.top.to_string_lossy());
        // "Current task" was true of that session, and is not of the page.
        let label = if fact.kind == Kind::Summary && fact.quotes[0].voice != Voice::Code { &*fact.quotes[0].lead } else { "" };
        Ok((page, self.file_items(page, block, &[Redactor::default().clean(&sentence[label.len()..])])? > 0))
    }

    /// Keeps a note as the ingested context, and appends what is new of its sessions to the two histories.
    pub fn ingest(&self, note: &str, sessions: &[Session]) -> Result<()> {
        self.replace(super::INGESTED, note)?;
        for (file, wants_calls) in [("transcript.jsonl", false), ("tool-history.jsonl", true)] {
            let old = std::fs::read_to_string(self.notebook.path(file)?).unwrap_or_default();
            let known: FxHashSet<&str> = old.lines().collect();
            let records = sessions
                .iter()
                .flat_map(|session| session.events.iter().map(move |event| (&session.meta, event)))
                .filter(|(_, event)| event.body.call().is_some() == wants_calls);
            let lines = records.map(|(meta, event)| {
                let mut record = json!({ "ts": event.at.map(iso), "tool": meta.tool, "session": meta.id, "line": event.line });
                let fields = match event.body.call() {
                    Some(call) => {
                        [("name", json!(call.name)), ("subject", json!(call.subject)), ("outcome", json!(call.outcome))].to_vec()
                    }
                    None => {
                        [("role", json!(event.body.speaker().to_lowercase())), ("text", json!(event.body.describe()))].to_vec()
                    }
                };
                fields.into_iter().for_each(|(name, value): (&str, Value)| record[name] = value);
                record.to_string()
            });
            self.append(file, &lines.filter(|line| !known.contains(line.as_str())).map(|line| line + "\n").collect::<String>())?;
        }
        let calls = sessions.iter().flat_map(|session| &session.events).filter_map(|event| event.body.call());
        self.list_files(calls.flat_map(|call| call.files_written()))
    }

    /// Keeps a paste as it came. An earlier transcript is not thrown away, so it is appended.
    pub fn keep_paste(&self, text: &Clean) -> Result<()> {
        match self.notebook.read("transcript.md")? {
            old if old.contains(text.trim()) => Ok(()),
            old if old.is_empty() => self.replace("transcript.md", text),
            _ => self.append("transcript.md", &format!("\n---\n## Session {}\n\n{}\n", iso(self.now), text.trim_end())),
        }
    }
}
