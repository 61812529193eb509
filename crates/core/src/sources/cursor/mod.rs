//! Cursor: the IDE's database, the CLI's databases and, as a last resort, plain transcripts.
//! All three share one space of ids.

mod agent;
mod ide;

use std::path::{Path, PathBuf};

use super::shared::lines;
use super::shared::sqlite::Database;
use super::{Options, Search};
use crate::env::Env;
use crate::error::{Result, refuse};
use crate::files::entries;
use crate::session::Session;

/// The fullest records come first, so that a transcript is used only if nothing else has the chat.
pub fn stores(env: &Env) -> Vec<PathBuf> {
    let settings = match std::env::consts::OS {
        "windows" => env.dir("APPDATA", "AppData/Roaming"),
        "macos" => env.home.join("Library/Application Support"),
        _ => env.dir("XDG_CONFIG_HOME", ".config"),
    };
    // Under WSL the IDE runs on the Windows side.
    let windows = env.is_wsl().then(|| {
        entries(Path::new("/mnt/c/Users"))
            .map(|user| user.path().join("AppData/Roaming"))
            .filter(|dir| dir.join("Cursor").is_dir())
    });
    let ides = [settings].into_iter().chain(windows.into_iter().flatten()).map(|dir| dir.join("Cursor/User"));
    ides.chain([env.dir("CURSOR_CONFIG_DIR", ".cursor")]).collect()
}

pub fn find(store: &Path, search: &mut Search) {
    let database = store.join("globalStorage/state.vscdb");
    if database.is_file() {
        search.attempt(&database, |search| ide::find(store, &database, search));
    } else {
        agent::find(store, search);
    }
}

/// The chats in a database.
pub fn ids(database: &Database) -> Result<Vec<String>> {
    match (database.has_table("blobs"), database.has_table("ItemTable") || database.has_table("cursorDiskKV")) {
        (true, _) => Ok(vec![String::new()]),
        (_, true) => ide::ids(database),
        _ => refuse!("no record was understood: this database is neither Cursor's nor OpenCode's"),
    }
}

pub fn read(path: &Path, id: &str, options: &Options) -> Result<Session> {
    if !id.is_empty() {
        ide::read(&Database::open(path)?, id, &options.redactor)
    } else if path.extension().is_some_and(|extension| extension == "db") || lines::head(path, 16)?.starts_with("SQLite") {
        agent::read_store(path, &options.redactor)
    } else {
        agent::read_transcript(path, &options.redactor)
    }
}
