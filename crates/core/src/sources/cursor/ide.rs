//! The IDE's `state.vscdb`. It also holds credentials, so only named keys are read, by index.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use crate::error::Result;
use crate::files::entries;
use crate::redact::Redactor;
use crate::session::{Body, Driver, Outcome, Session, Tool};
use crate::sources::Search;
use crate::sources::shared::calls::{self, Args};
use crate::sources::shared::draft::{Draft, exit_outcome};
use crate::sources::shared::json::{self, Peek};
use crate::sources::shared::sqlite::Database;

const CHAT: &str = "SELECT value FROM cursorDiskKV WHERE key = ?";
const ITEM: &str = "SELECT value FROM ItemTable WHERE key = ?";
/// Where the oldest versions kept their chats, in each workspace's own database.
const PANEL: &str = "workbench.panel.aichat.view.aichat.chatdata";

pub fn find(user: &Path, path: &Path, search: &mut Search) -> Result<()> {
    let database = Database::open(path)?;
    let workspaces = user.join("workspaceStorage");
    let mut folders: BTreeMap<String, String> = BTreeMap::new();
    for entry in entries(&workspaces) {
        let folder = search.owner(&entry.path().join("workspace.json"), |file| {
            let about = json::value(&std::fs::read_to_string(file).ok()?);
            about["folder"]
                .as_str()
                .map(local_path)
                .or_else(|| Some(Path::new(&local_path(about["workspace"].as_str()?)).parent()?.to_str()?.to_owned()))
        });
        folders.extend(folder.map(|folder| (entry.file_name().to_string_lossy().into_owned(), folder)));
    }
    // Each era has its own list of chats; the newest era's entry wins.
    let mut chats: BTreeMap<String, (String, Option<Timestamp>)> = BTreeMap::new();
    let listed = |header: &Value, folder: &str| {
        (
            header["composerId"].text().to_owned(),
            (folder.to_owned(), header["lastUpdatedAt"].time().or(header["createdAt"].time())),
        )
    };
    for (workspace, folder) in &folders {
        let file = workspaces.join(workspace).join("state.vscdb");
        let Some(local) = search.wants(folder).then(|| Database::open(&file).ok()).flatten() else { continue };
        chats.extend(
            local.json(ITEM, "composer.composerData").unwrap_or_default()["allComposers"]
                .items()
                .iter()
                .map(|header| listed(header, folder)),
        );
        for tab in local.json(ITEM, PANEL).unwrap_or_default()["tabs"].items() {
            search.offer_row(Tool::Cursor, &file, tab["tabId"].text(), folder, tab["lastSendTime"].time());
        }
    }
    let folder_of = |workspace: &Value| folders.get(workspace.text()).cloned();
    if database.has_table("composerHeaders") {
        for [id, workspace, updated] in database.rows("SELECT composerId, workspaceId, coalesce(lastUpdatedAt, createdAt) FROM composerHeaders WHERE NOT coalesce(isSubagent, 0)", [])? {
            let own = || search.owner(&path.join(id.text()), |_| Some(own_folder(&database.json(CHAT, &format!("composerData:{}", id.text())).ok()?).unwrap_or_default()));
            chats.insert(id.text().into(), (folder_of(&workspace).or_else(own).unwrap_or_default(), updated.time()));
        }
    } else if database.has_table("ItemTable") {
        for header in database.json(ITEM, "composer.composerHeaders")?["allComposers"].items() {
            chats.extend(
                own_folder(header)
                    .or_else(|| folder_of(&header["workspaceIdentifier"]["id"]))
                    .map(|folder| listed(header, &folder)),
            );
        }
    }
    // The lists are written late, so the newest chats may be in none of them.
    for id in ids(&database)? {
        if !chats.contains_key(&id) {
            let chat = || database.json(CHAT, &format!("composerData:{id}")).unwrap_or_default();
            let folder = search.owner(&path.join(&id), |_| {
                Some(chat()).filter(|chat| !headers(chat).is_empty()).map(|chat| own_folder(&chat).unwrap_or_default())
            });
            if let Some(folder) = folder.filter(|folder| search.wants(folder)) {
                chats.insert(id.clone(), listed(&chat(), &folder).1);
            }
        }
    }
    chats.iter().for_each(|(id, (folder, updated))| search.offer_row(Tool::Cursor, path, id, folder, *updated));
    Ok(())
}

fn own_folder(chat: &Value) -> Option<String> {
    let uri = &chat["workspaceIdentifier"]["uri"];
    uri["fsPath"].as_str().or(uri["path"].as_str()).map(local_path)
}

/// A folder's URI, or its Windows name for a place in WSL, as a path on this side.
fn local_path(uri: &str) -> String {
    let slashed = uri.replace('\\', "/");
    if let Some((_, inside)) = ["//wsl.localhost/", "//wsl$/"]
        .iter()
        .find_map(|share| slashed.trim_start_matches("file:").strip_prefix(share)?.split_once('/'))
    {
        return local_path(&format!("file:///{inside}"));
    }
    let as_file = uri
        .strip_prefix("vscode-remote://wsl")
        .and_then(|rest| rest.split_once('/'))
        .map_or(uri.to_owned(), |(_, path)| format!("file:///{path}"));
    let path = url::Url::parse(&as_file).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    path.map_or(uri.to_owned(), |path| path.to_string_lossy().into_owned())
}

pub fn ids(database: &Database) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    if database.has_table("cursorDiskKV") {
        // A range uses the index; LIKE would scan gigabytes.
        let keys = database.rows("SELECT key FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'", [])?;
        ids.extend(keys.iter().map(|[key]| key.text()["composerData:".len()..].to_owned()));
    }
    if ids.is_empty() && database.has_table("ItemTable") {
        ids.extend(database.json(ITEM, PANEL)?["tabs"].items().iter().map(|tab| tab["tabId"].text().to_owned()));
    }
    Ok(ids)
}

fn headers(chat: &Value) -> &[Value] {
    ["fullConversationHeadersOnly", "conversation", "bubbles"]
        .iter()
        .map(|name| chat[name].items())
        .find(|list| !list.is_empty())
        .unwrap_or_default()
}

pub fn read(database: &Database, id: &str, redactor: &Redactor) -> Result<Session> {
    let mut chat =
        if database.has_table("cursorDiskKV") { database.json(CHAT, &format!("composerData:{id}"))? } else { Value::Null };
    if chat.is_null() && database.has_table("ItemTable") {
        chat = database.json(ITEM, PANEL)?["tabs"].items().iter().find(|tab| tab["tabId"] == id).cloned().unwrap_or_default();
    }
    let mut draft = Draft::new(Tool::Cursor, redactor);
    let meta = &mut draft.session.meta;
    [meta.id, meta.title, meta.cwd] =
        [id, chat["name"].as_str().unwrap_or(chat["chatTitle"].text()), &own_folder(&chat).unwrap_or_default()]
            .map(|field| redactor.clean(field));
    (meta.started, meta.ended) = (chat["createdAt"].time(), chat["lastUpdatedAt"].time());
    meta.driver = if chat["subagentInfo"].is_object() { Driver::Agent } else { Driver::Person };
    // Only this list gives the order, and leaves out messages that were edited or retried.
    let is_inline = chat["fullConversationHeadersOnly"].items().is_empty();
    for header in headers(&chat) {
        let stored = if is_inline {
            header.clone()
        } else {
            database.json(CHAT, &format!("bubbleId:{id}:{}", header["bubbleId"].text()))?
        };
        draft.advance(stored["createdAt"].time());
        bubble(&stored, &mut draft);
    }
    if !chat["todos"].items().is_empty() {
        todos(&serde_json::json!({ "todos": chat["todos"] }), &mut draft);
    }
    draft.finish()
}

fn todos(holder: &Value, draft: &mut Draft) {
    let args: Args = serde::Deserialize::deserialize(holder).unwrap_or_default();
    calls::content("", &args, draft.redactor).into_iter().for_each(|list| draft.push(list));
}

fn bubble(bubble: &Value, draft: &mut Draft) {
    let text = bubble["text"].as_str().unwrap_or(bubble["rawText"].text());
    match (bubble["type"].as_i64(), bubble["type"].text()) {
        _ if bubble.is_null() => draft.session.problems.damaged.push(draft.line),
        (Some(1), _) if bubble["isSimulatedMsg"] == true => {}
        (Some(1), _) | (_, "user") => draft.say(Body::Prompt, text),
        (Some(2), _) | (_, "ai") => draft.say(Body::Reply, text),
        _ => draft.unknown(&format!("bubble type {}", bubble["type"])),
    }
    if bubble["toolFormerData"]["name"].is_string() {
        tool(&bubble["toolFormerData"], draft);
    }
    if bubble["errorDetails"].is_object() {
        draft.error(bubble["errorDetails"]["message"].text(), false);
    }
}

fn tool(call: &Value, draft: &mut Draft) {
    let [params, raw, result, error] =
        ["params", "rawArgs", "result", "error"].map(|name| call[name].as_str().map_or(call[name].clone(), json::value));
    // The model's own arguments say more, and the client's have the path when those do not.
    let mut args = if raw.is_object() { raw } else { params.clone() };
    if args.is_object() && ["path", "file_path", "target_file", "relativeWorkspacePath"].iter().all(|name| args[name].is_null()) {
        args["path"] = params["relativeWorkspacePath"].clone();
    }
    // The arguments of a to-do call may hold only what changed.
    let is_todo = result["finalTodos"].is_array();
    draft.call("", call["name"].text(), if is_todo { &result } else { &args });
    let outcome = match call["status"].text() {
        _ if call["userDecision"] == "rejected" || result["rejected"] == true => Outcome::Refused,
        "error" => Outcome::Failed,
        "cancelled" => Outcome::Interrupted,
        "loading" | "pending" => Outcome::Pending,
        _ => exit_outcome(result["exitCodeV2"].as_i64().or(result["exitCode"].as_i64())),
    };
    draft.end("", outcome, error["modelVisibleErrorMessage"].as_str().unwrap_or(result["output"].text()));
}
