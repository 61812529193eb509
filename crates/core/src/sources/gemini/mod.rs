//! Gemini CLI: `tmp/<project>/chats/session-*.json[l]`, saved chats and checkpoints.

mod journal;
mod message;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

pub use message::printed;

use super::shared::draft::Draft;
use super::shared::json::{self, Peek};
use super::shared::lines;
use super::{Options, Search};
use crate::env::Env;
use crate::error::Result;
use crate::files::entries;
use crate::session::{Driver, Session, Subagent, Tool};

pub fn home(env: &Env) -> PathBuf {
    env.dir("GEMINI_CLI_HOME", "").join(".gemini")
}

pub fn stores(env: &Env) -> Vec<PathBuf> {
    // Inside the macOS sandbox the client writes to the cache folder.
    [home(env)].into_iter().chain(cfg!(target_os = "macos").then(|| env.home.join(".cache/.gemini"))).collect()
}

pub fn find(home: &Path, search: &mut Search) {
    for folder in entries(&home.join("tmp")).map(|entry| entry.path()) {
        // The oldest clients name the folder by a hash, which can only be checked, not read.
        let hashed = || {
            search
                .worktrees()?
                .iter()
                .map(|top| top.to_string_lossy().into_owned())
                .find(|top| folder.ends_with(hex::encode(Sha256::digest(top))))
        };
        let cwd = project_of(&folder).or_else(hashed).unwrap_or_default();
        if !search.wants(&cwd) {
            continue;
        }
        for path in entries(&folder.join("chats")).map(|entry| entry.path()) {
            // Resuming a `.json` chat writes a `.jsonl` beside it.
            let extension = path.extension().unwrap_or_default();
            if extension == "jsonl" || (extension == "json" && !path.with_extension("jsonl").exists()) {
                search.offer_in(Tool::Gemini, path, cwd.clone());
            }
        }
    }
}

fn project_of(folder: &Path) -> Option<String> {
    let listed = || {
        let projects = json::value(&std::fs::read_to_string(folder.parent()?.with_file_name("projects.json")).ok()?);
        projects["projects"].as_object()?.iter().find(|(_, slug)| folder.ends_with(slug.text())).map(|(path, _)| path.clone())
    };
    std::fs::read_to_string(folder.join(".project_root")).ok().map(|root| root.trim().to_owned()).or_else(listed)
}

pub fn read(path: &Path, options: &Options) -> Result<Session> {
    let mut draft = Draft::new(Tool::Gemini, &options.redactor);
    let head = lines::head(path, 64 << 10)?;
    let first = json::value(head.lines().find(|line| !line.trim().is_empty()).unwrap_or_default());
    let is_log = path.extension().is_some_and(|extension| extension == "jsonl")
        || (first["projectHash"].is_string() && first["messages"].is_null());
    let header = if is_log { journal::read(path, &mut draft)? } else { read_document(path, &mut draft)? };

    let absolute = std::path::absolute(path)?;
    let folder = absolute.ancestors().skip(1).take(3).find(|dir| dir.parent().is_some_and(|parent| parent.ends_with("tmp")));
    let id = header["sessionId"].as_str().map_or_else(|| crate::text::digest(&head, 16), str::to_owned);
    // Only the interactive client logs what is typed.
    let typed = folder
        .filter(|_| header["sessionId"].is_string())
        .map(|folder| std::fs::read_to_string(folder.join("logs.json")).unwrap_or_default());
    let meta = &mut draft.session.meta;
    [meta.id, meta.title, meta.cwd] = [&id, header["summary"].text(), &folder.and_then(project_of).unwrap_or_default()]
        .map(|field| options.redactor.clean(field));
    meta.driver = match typed {
        _ if header["kind"] == "subagent" => Driver::Agent,
        Some(typed) if !typed.contains(&id) => Driver::Script,
        _ => Driver::Person,
    };
    if options.subagents && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-') {
        let inner = Options { subagents: false, ..options.clone() };
        let agents = entries(&path.with_file_name(&id)).filter_map(|entry| read(&entry.path(), &inner).ok());
        draft.session.subagents =
            agents.map(|agent| Subagent { id: agent.meta.id, label: agent.meta.title, events: agent.events }).collect();
    }
    draft.finish()
}

/// A chat that is one JSON document. Returns its header.
fn read_document(path: &Path, draft: &mut Draft) -> Result<Value> {
    let mut bytes = Vec::new();
    lines::open(path, None)?.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let mut document: Value = serde_json::from_str(&json::mend(&text))?;
    let list = ["messages", "clientHistory", "history"].into_iter().find(|name| document[name].is_array());
    for entry in list.map(|name| document[name].take()).unwrap_or_default().items() {
        draft.advance(entry["timestamp"].time());
        message::add(entry, draft);
    }
    Ok(document)
}
