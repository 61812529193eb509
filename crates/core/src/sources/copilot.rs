//! GitHub Copilot CLI: `session-state/<id>/events.jsonl`, with its to-do list in `session.db`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::shared::calls::status_of;
use super::shared::draft::{Draft, exit_outcome, key, number_after};
use super::shared::json::Peek;
use super::shared::lines;
use super::shared::sqlite::Database;
use super::{Options, Search};
use crate::env::Env;
use crate::error::Result;
use crate::files::entries;
use crate::session::{Body, Change, Driver, Outcome, Session, Subagent, Todo, Tool};
use crate::text::starts_with_any;

/// The client has over 80 kinds of event, in these families.
const FAMILIES: &[&str] =
    &["session.", "assistant.", "system.", "model.", "hook.", "permission.", "subagent.", "tool.", "skill.", "user.", "mcp."];

pub fn home(env: &Env) -> PathBuf {
    env.dir("COPILOT_HOME", ".copilot")
}

pub fn find(store: &Path, search: &mut Search) {
    for entry in entries(store).filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        let is_flat = path.extension().is_some_and(|extension| extension == "jsonl");
        search.offer_file(Tool::Copilot, if is_flat { path } else { path.join("events.jsonl") }, |path| {
            lines::first_string(path, "cwd")
        });
    }
}

pub fn read(path: &Path, options: &Options) -> Result<Session> {
    let redactor = &options.redactor;
    let mut draft = Draft::new(Tool::Copilot, redactor);
    let mut agents: BTreeMap<String, Draft> = BTreeMap::new();
    let mut is_interactive = false;
    lines::each(
        lines::open(path, None)?,
        |line| serde_json::from_str::<Value>(line).ok(),
        |line, record| {
            let Some(record) = draft.record(line, record) else { return };
            let draft = match record["agentId"].as_str() {
                Some(id) => agents.entry(id.into()).or_insert_with(|| Draft::new(Tool::Copilot, redactor)),
                None => &mut draft,
            };
            (draft.line, draft.at) = (line, record["timestamp"].time());
            is_interactive |= record["data"]["decisionSource"] == "human_response" || record["data"]["source"] == "startup";
            event(record["type"].text(), &record["data"], record["agentId"].is_string(), draft);
        },
    )?;
    if let Some(todos) = todos(&path.with_file_name("session.db"), &draft) {
        draft.push(Body::Todos(todos));
    }
    let workspace = std::fs::read_to_string(path.with_file_name("workspace.yaml")).unwrap_or_default();
    let name = workspace.lines().find_map(|line| line.strip_prefix("name: ")).filter(|name| !name.starts_with(['|', '>']));
    draft.session.meta.title = draft.clean(name.unwrap_or_default().trim_matches(['"', '\''])).clip(120);
    // Only the interactive client records its start-up or an answer to a permission prompt.
    draft.session.meta.driver = if is_interactive { Driver::Person } else { Driver::Script };
    let agents = agents.into_iter().filter(|_| options.subagents);
    draft.session.subagents = agents
        .map(|(id, agent)| Subagent { id: redactor.clean(&id), label: agent.session.meta.title, events: agent.session.events })
        .collect();
    draft.finish()
}

fn event(kind: &str, data: &Value, is_agent: bool, draft: &mut Draft) {
    let id = data["toolCallId"].text();
    match kind {
        "session.start" => {
            let fields = [&data["sessionId"], &data["context"]["cwd"], &data["context"]["branch"], &data["copilotVersion"]]
                .map(|field| draft.clean(field.text()));
            let meta = &mut draft.session.meta;
            [meta.id, meta.cwd, meta.branch, meta.version] = fields;
            draft.model(data["selectedModel"].text());
        }
        "subagent.started" => draft.session.meta.title = draft.clean(data["agentDisplayName"].text()),
        "user.message"
            if is_agent
                || !(starts_with_any(data["source"].text(), &["agent-", "skill-"])
                    || data["isAutopilotContinuation"] == true) =>
        {
            draft.say(Body::Prompt, data["content"].text());
        }
        "assistant.message" => draft.say(Body::Reply, data["content"].text()),
        "session.task_complete" => draft.say(Body::Reply, data["summary"].text()),
        "tool.execution_start" => draft.call(id, data["toolName"].text(), &data["arguments"]),
        "permission.completed" if data["result"]["kind"] == "denied-interactively-by-user" => {
            draft.end(id, Outcome::Refused, "");
            draft.say(Body::Feedback, data["result"]["feedback"].text());
        }
        "tool.execution_complete" => complete(id, data, draft),
        "session.compaction_complete" => draft.tagged_summary(data["summaryContent"].text()),
        "session.error" => draft.error(data["message"].text(), data["statusCode"] == 429 || data["errorType"] == "rate_limit"),
        "abort" => draft.push(Body::Interrupt),
        _ if starts_with_any(kind, FAMILIES) => {}
        _ => return draft.unknown(kind),
    }
    draft.understood = true;
}

fn complete(id: &str, data: &Value, draft: &mut Draft) {
    let edited: Vec<_> = data["fileEdits"]
        .items()
        .iter()
        .map(|edit| Change { path: draft.clean(edit["path"].text()), ..Change::default() })
        .collect();
    let Some(call) = draft.started(key(id)).filter(|call| call.outcome != Outcome::Refused) else { return };
    if call.changes.is_empty() {
        call.changes = edited;
    }
    let output = data["result"]["content"].text();
    match (data["success"] == true, data["error"]["code"].text()) {
        (true, _) => draft.end(
            id,
            exit_outcome(data["shellExecution"]["exitCode"].as_i64().or(number_after(output, "completed with exit code"))),
            output,
        ),
        (_, "denied") => draft.end(id, Outcome::Denied, data["error"]["message"].text()),
        _ => draft.end(id, Outcome::Failed, data["error"]["message"].text()),
    }
}

fn todos(path: &Path, draft: &Draft) -> Option<Vec<Todo>> {
    let rows =
        Database::open(path.is_file().then_some(path)?).ok()?.rows("SELECT title, status FROM todos ORDER BY rowid", []).ok()?;
    let todos: Vec<_> =
        rows.iter().map(|[title, status]| Todo { text: draft.clean(title.text()), status: status_of(status.text()) }).collect();
    (!todos.is_empty()).then_some(todos)
}
