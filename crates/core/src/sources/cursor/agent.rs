//! The CLI's `store.db` and the transcripts under `projects/`, whose messages have one shape.

use std::path::Path;

use md5::{Digest, Md5};
use serde_json::Value;

use crate::error::Result;
use crate::files::entries;
use crate::redact::Redactor;
use crate::session::{Body, Outcome, Session, Tool};
use crate::sources::Search;
use crate::sources::shared::draft::{Draft, exit_outcome, number_after};
use crate::sources::shared::json::{self, Peek};
use crate::sources::shared::lines;
use crate::sources::shared::sqlite::Database;
use crate::text::{starts_with_any, tagged};

fn json_file(path: &Path) -> Value {
    json::value(&std::fs::read_to_string(path).unwrap_or_default())
}

pub fn find(home: &Path, search: &mut Search) {
    let tops: Vec<String> = search.worktrees().unwrap_or_default().iter().map(|top| top.to_string_lossy().into_owned()).collect();
    for group in entries(&home.join("chats")).map(|entry| entry.path()).chain([home.join("acp-sessions")]) {
        let hashed = tops.iter().find(|top| group.ends_with(hex::encode(Md5::digest(top))));
        for chat in entries(&group).map(|entry| entry.path()) {
            let recorded = search.owner(&chat.join("meta.json"), |file| json_file(file)["cwd"].as_str().map(str::to_owned));
            search.offer_in(Tool::Cursor, chat.join("store.db"), recorded.or(hashed.cloned()).unwrap_or_default());
        }
    }
    let mut offered = search.offered(Tool::Cursor);
    for folder in entries(&home.join("projects")).map(|entry| entry.path()) {
        // The folder's name is lossy, so it is computed from the project and never decoded.
        let slug = |top: &str| {
            top.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
        };
        let recorded =
            search.owner(&folder.join(".workspace-trusted"), |file| json_file(file)["workspacePath"].as_str().map(str::to_owned));
        let cwd = recorded.or_else(|| tops.iter().find(|top| folder.ends_with(slug(top))).cloned()).unwrap_or_default();
        for path in
            entries(&folder.join("agent-transcripts")).map(|entry| entry.path()).filter(|_| !cwd.is_empty() || tops.is_empty())
        {
            let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if search.wants(&cwd) && offered.insert(id.clone()) {
                search.offer_in(Tool::Cursor, if path.is_dir() { path.join(format!("{id}.jsonl")) } else { path }, cwd.clone());
            }
        }
    }
}

pub fn read_store(path: &Path, redactor: &Redactor) -> Result<Session> {
    let database = Database::open(path)?;
    let stored = database.bytes("SELECT value FROM meta WHERE key = ?", "0")?.unwrap_or_default();
    let about = json::value(&String::from_utf8_lossy(&hex::decode(&stored).unwrap_or(stored)));
    let beside = json_file(&path.with_file_name("meta.json"));
    let mut draft = Draft::new(Tool::Cursor, redactor);
    let meta = &mut draft.session.meta;
    [meta.id, meta.title, meta.cwd] =
        [&about["agentId"], &about["name"], &beside["cwd"]].map(|field| redactor.clean(field.text()));
    (meta.started, meta.ended) = (about["createdAt"].time(), beside["updatedAtMs"].time());
    let blob = |id: &str| database.bytes("SELECT data FROM blobs WHERE id = ?", id).map(Option::unwrap_or_default);
    // The root lists the live messages in order; the table also has abandoned ones.
    for id in fields(&blob(about["latestRootBlobId"].text())?, 1).filter(|id| id.len() == 32) {
        let bytes = blob(&hex::encode(id))?;
        let body = if bytes.starts_with(b"{") { &bytes } else { fields(&bytes, 4).next().unwrap_or_default() };
        let entry = json::value(&String::from_utf8_lossy(body));
        draft.advance(None);
        message(&entry, &entry["content"], &mut draft);
    }
    draft.finish()
}

/// The length-delimited values of one field of a protobuf message that has no published schema.
fn fields(mut bytes: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    fn varint(bytes: &mut &[u8]) -> Option<u64> {
        let digits = bytes.split_off(..=bytes.iter().take(10).position(|byte| *byte < 0x80)?)?;
        Some(digits.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
    }
    let next = move || {
        let tag = varint(&mut bytes)?;
        let length = match tag & 7 {
            0 => varint(&mut bytes).map(|_| 0)?,
            1 => 8,
            2 => varint(&mut bytes)?,
            5 => 4,
            _ => return None,
        };
        Some((tag, bytes.split_off(..usize::try_from(length).ok()?)?))
    };
    std::iter::from_fn(next).filter(move |(tag, _)| *tag == number << 3 | 2).map(|(_, value)| value)
}

pub fn read_transcript(path: &Path, redactor: &Redactor) -> Result<Session> {
    let id = redactor.clean(&path.file_stem().unwrap_or_default().to_string_lossy());
    if path.extension().is_some_and(|extension| extension == "txt") {
        let text = crate::files::read_text(std::fs::File::open(path)?)?.replace("<user_query>", "").replace("</user_query>", "");
        let mut session = crate::sources::paste::read(&text, redactor)?;
        (session.meta.tool, session.meta.id) = (Tool::Cursor, id);
        return Ok(session);
    }
    let mut draft = Draft::new(Tool::Cursor, redactor);
    draft.session.meta.id = id;
    let parse = |line: &str| serde_json::from_str::<Value>(line).ok();
    lines::each(lines::open(path, None)?, parse, |line, entry| {
        let Some(entry) = draft.record(line, entry) else { return };
        draft.understood |= entry["role"].is_string() || entry["type"] == "turn_ended";
        match (entry["type"].text(), entry["error"].as_str()) {
            ("turn_ended", Some(error)) if error.contains("aborted") => draft.push(Body::Interrupt),
            ("turn_ended", Some(error)) => draft.error(error, false),
            ("turn_ended", None) => {}
            _ => message(&entry, &entry["message"]["content"], &mut draft),
        }
    })?;
    draft.finish()
}

fn message(entry: &Value, content: &Value, draft: &mut Draft) {
    let spoken = content.items().iter().filter(|block| block["type"] == "text").map(|block| block["text"].text());
    let text = content.as_str().into_iter().chain(spoken).collect::<Vec<_>>().join("\n");
    let extras = &entry["providerOptions"]["cursor"];
    match entry["role"].text() {
        _ if extras["isSummary"] == true => draft.say(Body::Compaction, &text),
        "user" => draft.say(
            Body::Prompt,
            tagged(&text, "user_query").unwrap_or(if text.trim_start().starts_with('<') { "" } else { &text }),
        ),
        // Here the mark is Cursor's own, for text that it hid.
        "assistant" => draft.say(Body::Reply, text.trim_end().trim_end_matches("[REDACTED]")),
        "system" | "tool" => {}
        role => draft.unknown(&format!("role {role:?}")),
    }
    for block in content.items() {
        let id = block["toolCallId"].text();
        match block["type"].text() {
            "tool-call" => draft.call(id, block["toolName"].text(), &block["args"]),
            // A transcript has no results, so a call can only be taken to have run.
            "tool_use" => {
                draft.call(id, block["name"].text(), &block["input"]);
                draft.end(id, Outcome::Ok, "");
            }
            "tool-result" => {
                let output = block["result"].blocks();
                let outcome = match output.lines().next().unwrap_or_default() {
                    first if starts_with_any(first, &["Rejected", "User rejected"]) => Outcome::Refused,
                    _ if extras["highLevelToolCallResult"]["isError"] == true => Outcome::Failed,
                    first => exit_outcome(number_after(first, "Exit code:")),
                };
                draft.end(id, outcome, &output);
            }
            _ => {}
        }
    }
}
