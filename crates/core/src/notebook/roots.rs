//! Other projects' notebooks: finding them under some roots, and searching them.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Notebook;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::files::{entries, resolved};
use crate::memory::search::Query;
use crate::redact::{Clean, Redactor};

const DEPTH: usize = 5;
const USUAL_ROOTS: [&str; 11] =
    ["", "code", "repos", "dev", "projects", "Projects", "src", "work", "workspace", "Documents/GitHub", "SynologyDrive"];
const NOT_PROJECTS: [&str; 8] = ["node_modules", "target", "vendor", "venv", "dist", "Library", "AppData", "__pycache__"];
const SEARCHED: [&str; 6] = ["task.md", "progress.md", "decisions.md", "corrections.md", "attempts.md", "HANDOFF.md"];

/// The roots that the person chose, on the command line or else in `HANDOFF_SEARCH_ROOTS`.
pub fn named(env: &Env, typed: &[PathBuf]) -> Vec<PathBuf> {
    if typed.is_empty() {
        env.var("HANDOFF_SEARCH_ROOTS").into_iter().flat_map(std::env::split_paths).collect()
    } else {
        typed.to_vec()
    }
}

/// The notebooks under the chosen roots; with none, this project's and those in the usual places.
pub fn notebooks(env: &Env, typed: &[PathBuf]) -> Vec<Notebook> {
    let mut roots = named(env, typed);
    let mut tops = Vec::new();
    if roots.is_empty() {
        roots.extend(USUAL_ROOTS.map(|name| env.home.join(name)));
        tops.push(Notebook::at(&env.cwd, &env.project()).top);
    }
    tops.extend(roots.iter().flat_map(|root| walk(&resolved(root), DEPTH)));
    tops.sort();
    tops.dedup();
    tops.into_iter().map(|top| Notebook { top, git_dir: None }).filter(Notebook::exists).collect()
}

fn walk(dir: &Path, depth: usize) -> Vec<PathBuf> {
    let (mut found, mut below) = (Vec::new(), Vec::new());
    for entry in entries(dir).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        match entry.file_name().to_str() {
            Some(".handoff") => found.push(dir.to_owned()),
            Some(name) if depth > 0 && !name.starts_with('.') && !NOT_PROJECTS.contains(&name) => below.push(entry.path()),
            _ => {}
        }
    }
    if !below.is_empty() {
        found.par_extend(below.par_iter().flat_map_iter(|dir| walk(dir, depth - 1)));
    }
    found
}

pub struct Hit {
    pub top: PathBuf,
    pub file: &'static str,
    pub line: u32,
    pub snippet: Clean,
}

/// Matching lines: whole words first, then the notebook updated last, then file and line.
pub fn search(notebooks: &[Notebook], query: &Query, limit: usize, skipped: &mut Vec<Error>) -> Vec<Hit> {
    let mut found = Vec::new();
    for notebook in notebooks {
        let mut scan = || -> Result<()> {
            let updated = notebook.meta()?["updatedAt"].as_str().unwrap_or_default().to_owned();
            for (order, file) in SEARCHED.into_iter().enumerate() {
                // Redacted first, so that searching cannot confirm a secret.
                let text = Redactor::default().clean(&notebook.read(file)?);
                for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.starts_with("<!--") && query.matches(line)) {
                    found.push((
                        (!query.matches_whole_words(line), std::cmp::Reverse(updated.clone()), order, number),
                        &notebook.top,
                        file,
                        text.part(line),
                    ));
                }
            }
            Ok(())
        };
        skipped.extend(scan().err());
    }
    found.sort();
    found
        .into_iter()
        .take(limit)
        .map(|((.., line), top, file, text)| Hit { top: top.clone(), file, line, snippet: query.snippet(&text) })
        .collect()
}
