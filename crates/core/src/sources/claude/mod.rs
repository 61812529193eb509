//! Claude Code: `projects/<encoded directory>/<session id>.jsonl`.

mod branch;
mod bulk;
mod prompt;
mod record;
mod timeline;

use std::path::{Path, PathBuf};

use super::shared::json::{self, Peek};
use super::shared::lines;
use super::{Options, Search};
use crate::env::Env;
use crate::error::Result;
use crate::files::entries;
use crate::project::comparable;
use crate::redact::Redactor;
use crate::session::{Session, Subagent, Tool};

/// The client's folder. `CLAUDE_HOME` is claude-handoff's name for it.
pub fn home(env: &Env) -> PathBuf {
    env.dir(if env.var("CLAUDE_CONFIG_DIR").is_some() { "CLAUDE_CONFIG_DIR" } else { "CLAUDE_HOME" }, ".claude")
}

pub fn stores(env: &Env) -> Vec<PathBuf> {
    let mut stores = vec![home(env).join("projects")];
    stores.extend(env.var("CLAUDE_HOME").map(|_| env.dir("CLAUDE_HOME", "").join("projects")));
    stores.dedup();
    stores
}

/// The start of the name under which sessions run in `dir` are filed.
pub fn folder_name(dir: &str) -> String {
    dir.encode_utf16()
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from))
        .take(200)
        .collect()
}

pub fn find(store: &Path, search: &mut Search) {
    let prefixes: Option<Vec<String>> =
        search.worktrees().map(|tops| tops.iter().map(|top| folder_name(&comparable(top))).collect());
    for folder in entries(store) {
        // The name is lossy, so it only narrows the search: the recorded directory decides.
        let name = comparable(Path::new(&folder.file_name()));
        if prefixes.as_ref().is_some_and(|prefixes| !prefixes.iter().any(|prefix| name.starts_with(prefix))) {
            continue;
        }
        for file in entries(&folder.path()) {
            let name = file.file_name();
            if name.to_str().is_some_and(|name| name.ends_with(".jsonl") && !name.starts_with("agent-")) {
                search.offer_entry(Tool::ClaudeCode, &file, |path| lines::first_string(path, "cwd"));
            }
        }
    }
}

pub fn read(path: &Path, options: &Options) -> Result<Session> {
    let mut session = read_file(path, &options.redactor)?;
    if options.subagents {
        let mut files: Vec<_> = entries(&path.with_extension("").join("subagents")).map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
        files.sort();
        session.subagents.extend(files.iter().filter_map(|file| subagent(file, &options.redactor)));
        session.subagents.sort_by_key(|agent| agent.events.first().and_then(|event| event.at));
    }
    Ok(session)
}

fn read_file(path: &Path, redactor: &Redactor) -> Result<Session> {
    let mut timeline = timeline::Timeline::new(redactor);
    lines::each(lines::open(path, None)?, |line| record::parse(line, redactor), |line, row| timeline.add(line, row))?;
    let mut session = timeline.finish()?;
    // A fork's first records carry its parent's id, so the file's name is the better witness.
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    if session.meta.id.is_empty() || (stem.len() == 36 && stem.matches('-').count() == 4) {
        session.meta.id = redactor.clean(&stem);
    }
    Ok(session)
}

fn subagent(file: &Path, redactor: &Redactor) -> Option<Subagent> {
    let about = json::value(&std::fs::read_to_string(file.with_extension("meta.json")).unwrap_or_default());
    let id = file.file_stem()?.to_str()?.trim_start_matches("agent-");
    Some(Subagent {
        id: redactor.clean(id),
        label: redactor.clean(about["description"].text()),
        events: read_file(file, redactor).ok()?.events,
    })
}
