//! Codex: `sessions/YYYY/MM/DD/rollout-<time>-<thread id>[_<segment id>].jsonl[.zst]`.

mod record;
mod script;
mod timeline;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::shared::json::{self, Peek};
use super::shared::lines;
use super::{Options, Search};
use crate::env::Env;
use crate::error::{At, Result};
use crate::files::entries;
use crate::session::{Session, Subagent, Tool};

pub fn home(env: &Env) -> PathBuf {
    env.dir("CODEX_HOME", ".codex")
}

pub fn find(home: &Path, search: &mut Search) {
    // After a rewind a thread has several files, and the newest leads back through the others.
    let mut newest: BTreeMap<&str, (&str, &PathBuf)> = BTreeMap::new();
    let files = rollouts(home);
    for file in &files {
        let name = name(file);
        let entry = newest.entry(name.get(28..64).unwrap_or(name)).or_insert((name, file));
        *entry = (*entry).max((name, file));
    }
    for (_, file) in newest.into_values() {
        search.offer_file(Tool::Codex, file.clone(), |path| {
            // The first generation recorded its directory only in the prompt.
            lines::first_string(path, "cwd")
                .or_else(|| Some(crate::text::tagged(&lines::head(path, 64 << 10).ok()?, "cwd")?.replace("\\\\", "\\")))
        });
    }
}

fn rollouts(home: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![home.join("sessions"), home.join("archived_sessions")]);
    while let Some(folder) = folders.pop() {
        for entry in entries(&folder) {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else if name(&path).starts_with("rollout-") {
                files.push(path);
            }
        }
    }
    files
}

/// A rollout's file name without its extensions.
fn name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.trim_end_matches(".zst").strip_suffix(".jsonl").unwrap_or_default()
}

fn header(path: &Path) -> Value {
    let line = lines::open(path, Some(4 << 20)).ok().and_then(|input| BufReader::new(input).lines().next()?.ok());
    json::value(&line.unwrap_or_default())["payload"].take()
}

pub fn read(path: &Path, options: &Options) -> Result<Session> {
    let absolute = std::path::absolute(path)?;
    let home =
        absolute.ancestors().find(|dir| dir.ends_with("sessions") || dir.ends_with("archived_sessions")).and_then(Path::parent);
    let neighbours =
        || home.map_or_else(|| entries(absolute.parent().unwrap_or(path)).map(|entry| entry.path()).collect(), rollouts);

    // A fork or a rewind holds none of the history before it, only where to find it.
    let (mut parts, mut lost_base) = (vec![(path.to_owned(), None)], false);
    while let Some(base) =
        parts.last().map(|(file, _)| header(file)["history_base"].take()).filter(|base| base["thread_id"].is_string())
    {
        let file = neighbours().into_iter().find(|file| name(file).ends_with(base["thread_id"].text()));
        match file.filter(|file| parts.iter().all(|(seen, _)| name(seen) != name(file))) {
            Some(file) => parts.push((file, base["end_byte_offset"].as_u64())),
            None => lost_base = true,
        }
        if lost_base {
            break;
        }
    }
    let mut timeline = timeline::Timeline::new(&options.redactor);
    let mut before = 0;
    for (file, end) in parts.iter().rev() {
        timeline.start_file();
        let parse = |line: &str| record::parse(line, &options.redactor);
        before += lines::each(lines::open(file, *end).at(file)?, parse, |line, row| timeline.add(before + line, row))?;
    }
    let (mut session, children) = timeline.finish(lost_base)?;
    if let Some(title) = home.and_then(|home| title(home, &session.meta.id)) {
        session.meta.title = options.redactor.clean(&title).one_line().clip(120);
    }
    if options.subagents && !children.is_empty() {
        let inner = Options { subagents: false, ..options.clone() };
        let files = neighbours().into_iter().filter(|file| children.iter().any(|id| name(file).ends_with(id)));
        let agents = files.filter_map(|file| read(&file, &inner).ok());
        session.subagents =
            agents.map(|agent| Subagent { id: agent.meta.id, label: agent.meta.title, events: agent.events }).collect();
    }
    Ok(session)
}

fn title(home: &Path, id: &str) -> Option<String> {
    let index = std::fs::read_to_string(home.join("session_index.jsonl")).ok()?;
    json::value(index.lines().rfind(|line| !id.is_empty() && line.contains(id))?)["thread_name"].as_str().map(str::to_owned)
}
