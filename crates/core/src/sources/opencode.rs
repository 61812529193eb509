//! OpenCode: one database, `opencode.db`, in which 1.x and 2.x have different tables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::shared::draft::{Draft, exit_outcome};
use super::shared::json::{self, Peek};
use super::shared::sqlite::Database;
use super::{Options, Search};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::files::entries;
use crate::session::{Body, Driver, Outcome, Session, Subagent, Tool};
use crate::text::{between, tagged, without_spans};

const QUIET_KINDS: &[&str] = &[
    "reasoning",
    "patch",
    "file",
    "compaction",
    "step-start",
    "step-finish",
    "snapshot",
    "agent",
    "retry",
    "subtask",
    "idle",
    "system",
    "agent-switched",
    "synthetic",
    "skill",
    "shell",
    "model-switched",
    "location-switched",
];

pub fn stores(env: &Env) -> Vec<PathBuf> {
    let data = env.dir("XDG_DATA_HOME", ".local/share").join("opencode");
    match env.var("OPENCODE_DB") {
        Some(file) => vec![data.join(file)],
        None => [data].into_iter().chain(env.var("LOCALAPPDATA").map(|dir| Path::new(dir).join("opencode"))).collect(),
    }
}

pub fn find(store: &Path, search: &mut Search) {
    let is_database = |path: &PathBuf| {
        path.file_name().and_then(|name| name.to_str()).is_some_and(|name| name.starts_with("opencode") && name.ends_with(".db"))
    };
    let files: Vec<_> = if store.is_file() {
        vec![store.to_owned()]
    } else {
        entries(store).map(|entry| entry.path()).filter(is_database).collect()
    };
    for path in files {
        search.attempt(&path, |search| {
            for (id, row) in sessions(&Database::open(&path)?, None)?.iter().filter(|(_, row)| row.parent.is_null()) {
                search.offer_row(Tool::Opencode, &path, id, row.directory.text(), row.updated.time());
            }
            Ok(())
        });
    }
}

struct Row {
    table: &'static str,
    directory: Value,
    parent: Value,
    updated: Value,
}

/// Sessions by id. 2.x copies those of 1.x and leaves the old rows, so the newer row wins.
fn sessions(database: &Database, id: Option<&str>) -> Result<BTreeMap<String, Row>> {
    let mut sessions: BTreeMap<String, Row> = BTreeMap::new();
    for table in ["session", "session_v2"].into_iter().filter(|table| database.has_table(table)) {
        let sql = format!(
            "SELECT id, directory, parent_id, time_updated FROM {table}{}",
            if id.is_some() { " WHERE id = ?" } else { "" }
        );
        for [id, directory, parent, updated] in database.rows(&sql, rusqlite::params_from_iter(id))? {
            if sessions.get(id.text()).is_none_or(|old| old.updated.as_i64() <= updated.as_i64()) {
                sessions.insert(id.text().into(), Row { table, directory, parent, updated });
            }
        }
    }
    Ok(sessions)
}

pub fn ids(database: &Database) -> Result<Vec<String>> {
    Ok(sessions(database, None)?.into_iter().filter(|(_, row)| row.parent.is_null()).map(|(id, _)| id).collect())
}

pub fn read(path: &Path, id: &str, options: &Options) -> Result<Session> {
    if id.is_empty() {
        return read_export(&json::value(&crate::files::read_text(std::fs::File::open(path)?)?), options);
    }
    let database = Database::open(path)?;
    let mut session = read_row(&database, id, options)?;
    if options.subagents {
        let children = sessions(&database, None)?
            .into_iter()
            .filter(|(_, row)| row.parent == id)
            .filter_map(|(child, _)| read_row(&database, &child, options).ok());
        session.subagents =
            children.map(|child| Subagent { id: child.meta.id, label: child.meta.title, events: child.events }).collect();
    }
    Ok(session)
}

fn read_row(database: &Database, id: &str, options: &Options) -> Result<Session> {
    let row = sessions(database, Some(id))?.remove(id).ok_or(Error::Empty)?;
    let [title, version, revert] =
        database.rows(&format!("SELECT title, version, revert FROM {} WHERE id = ?", row.table), [id])?.pop().unwrap_or_default();
    let mut draft = describe(
        &serde_json::json!({ "id": id, "directory": row.directory, "title": title, "version": version, "parentID": row.parent }),
        options,
    );
    // Undone messages stay in the table until the next prompt.
    let undone = json::value(revert.text())["messageID"].take();
    if row.table == "session" {
        let messages: Vec<[Value; 3]> =
            database.rows("SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id", [id])?;
        for [id, created, data] in messages.iter().take_while(|[id, ..]| *id != undone) {
            let parts: Vec<_> = database
                .rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", [id.text()])?
                .iter()
                .map(|[part]| json::value(part.text()))
                .collect();
            let data = json::value(data.text());
            message(data["role"].text(), created, &data, &parts, &mut draft);
        }
    } else {
        let messages: Vec<[Value; 4]> =
            database.rows("SELECT id, type, time_created, data FROM session_message WHERE session_id = ? ORDER BY seq", [id])?;
        for [_, kind, created, data] in messages.iter().take_while(|[id, ..]| *id != undone) {
            let data = json::value(data.text());
            message(kind.text(), created, &data, data["content"].items(), &mut draft);
        }
    }
    draft.finish()
}

/// What `opencode export` writes.
fn read_export(export: &Value, options: &Options) -> Result<Session> {
    let mut draft = describe(&export["info"], options);
    let undone = &export["info"]["revert"]["messageID"];
    let is_undone = |entry: &Value| undone.is_string() && [&entry["info"]["id"], &entry["id"]].contains(&undone);
    for entry in export["messages"].items().iter().take_while(|entry| !is_undone(entry)) {
        match &entry["info"] {
            Value::Null => message(entry["type"].text(), &entry["time"]["created"], entry, entry["content"].items(), &mut draft),
            info => message(info["role"].text(), &info["time"]["created"], info, entry["parts"].items(), &mut draft),
        }
    }
    draft.finish()
}

fn describe<'a>(info: &Value, options: &'a Options) -> Draft<'a> {
    let mut draft = Draft::new(Tool::Opencode, &options.redactor);
    let directory = if info["directory"].is_string() { &info["directory"] } else { &info["location"]["directory"] };
    let title = Some(&info["title"]).filter(|title| !title.text().starts_with("New session - ")).unwrap_or(&Value::Null);
    let meta = &mut draft.session.meta;
    [meta.id, meta.cwd, meta.title, meta.version] =
        [&info["id"], directory, title, &info["version"]].map(|field| options.redactor.clean(field.text()));
    meta.driver = if info["parentID"].is_string() { Driver::Agent } else { Driver::Person };
    draft
}

fn message(kind: &str, created: &Value, data: &Value, parts: &[Value], draft: &mut Draft) {
    draft.advance(created.time());
    let typed = parts.iter().filter(|part| part["type"] == "text" && part["synthetic"] != true).map(|part| part["text"].text());
    match kind {
        "user" => prompt(&typed.chain(data["text"].as_str()).collect::<Vec<_>>().join("\n"), draft),
        "compaction" => draft.say(Body::Compaction, data["summary"].text()),
        "assistant" if data["summary"] == true => draft.say(Body::Compaction, &typed.collect::<Vec<_>>().join("\n")),
        "assistant" => {
            draft.model(data["modelID"].as_str().unwrap_or(data["model"]["id"].text()));
            parts.iter().for_each(|part| self::part(part, draft));
            let error = &data["error"];
            let details = if error["data"].is_object() { &error["data"] } else { error };
            if error["name"] == "MessageAbortedError" || error["type"] == "aborted" {
                draft.push(Body::Interrupt);
            } else if error.is_object() {
                draft.error(details["message"].text(), details["statusCode"] == 429 || details["status"] == 429);
            }
        }
        kind if QUIET_KINDS.contains(&kind) => {}
        kind => draft.unknown(kind),
    }
}

fn prompt(text: &str, draft: &mut Draft) {
    let text = without_spans(text, "<file name=\"", "</file>");
    // `opencode run` stores its argument in quotes.
    match text
        .trim()
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.replace("\\\"", "").contains('"'))
    {
        Some(inner) => {
            if draft.session.events.is_empty() && draft.session.meta.driver == Driver::Person {
                draft.session.meta.driver = Driver::Script;
            }
            draft.say(Body::Prompt, &inner.replace("\\\"", "\""));
        }
        None => draft.say(Body::Prompt, &text),
    }
}

fn part(part: &Value, draft: &mut Draft) {
    match part["type"].text() {
        "text" => draft.say(Body::Reply, part["text"].text()),
        "tool" => tool(part["tool"].as_str().unwrap_or(part["name"].text()), &part["state"], draft),
        kind if QUIET_KINDS.contains(&kind) => {}
        kind => draft.unknown(kind),
    }
}

fn tool(name: &str, state: &Value, draft: &mut Draft) {
    draft.call("", name, &state["input"]);
    let error = state["error"].as_str().unwrap_or(state["error"]["message"].text());
    let is_rule = error.starts_with("The user has specified a rule") || error.starts_with("Permission denied: ");
    let feedback = error.split_once("with the following feedback: ").map(|(_, words)| words);
    match state["status"].text() {
        "completed" => {
            let output = if state["output"].is_string() { state["output"].blocks() } else { state["content"].blocks() };
            let report = tagged(&output, "task_result").or(between(&output, "\">", "</subagent>"));
            let outcome = if name == "invalid" || !state["metadata"]["timeout"].is_null() {
                Outcome::Failed
            } else {
                exit_outcome(state["metadata"]["exit"].as_i64())
            };
            draft.end("", outcome, report.unwrap_or(&output));
            for (asked, chosen) in state["input"]["questions"].items().iter().zip(state["metadata"]["answers"].items()) {
                draft.answer(asked["question"].text(), &chosen.items().iter().map(Value::text).collect::<Vec<_>>().join(", "));
            }
        }
        "error" if is_rule => draft.end("", Outcome::Denied, error.split(" Here are").next().unwrap_or(error)),
        "error" if error.starts_with("The user rejected permission") || state["error"]["type"] == "permission.rejected" => {
            // With nobody to ask, `opencode run` rejects by itself and records it as the user's doing.
            let by_person = feedback.is_some() || draft.session.meta.driver == Driver::Person;
            draft.end("", if by_person { Outcome::Refused } else { Outcome::Denied }, "");
            draft.say(Body::Feedback, feedback.unwrap_or_default());
        }
        "error" => draft.end("", if error.contains("aborted") { Outcome::Interrupted } else { Outcome::Failed }, error),
        _ => {}
    }
}
