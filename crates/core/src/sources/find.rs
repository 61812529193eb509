//! Finding sessions in every tool's store, without reading them.

use std::fs::{DirEntry, Metadata};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Locator, Options, claude, codex, copilot, cursor, gemini, opencode};
use crate::env::Env;
use crate::error::{At, Error, Result};
use crate::files::resolved;
use crate::project::Project;
use crate::session::{Session, Tool};

/// A session that is there to be read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub locator: Locator,
    pub cwd: String,
    /// With `modified`, tells whether the session has changed.
    pub size: u64,
    #[serde(with = "jiff::fmt::serde::timestamp::microsecond::required")]
    pub modified: Timestamp,
}

impl Found {
    pub fn read(&self, options: &Options) -> Result<Session> {
        let mut session = self.locator.read(options)?;
        if session.meta.cwd.is_empty() {
            session.meta.cwd = options.redactor.clean(&self.cwd);
        }
        session.meta.ended.get_or_insert(self.modified);
        Ok(session)
    }
}

/// The directory that each transcript ran in. It never changes, so it is worth remembering.
#[derive(Default, Serialize, Deserialize)]
pub struct Owners {
    dirs: Vec<String>,
    files: FxHashMap<u64, u32>,
    #[serde(skip)]
    pub changed: bool,
}

#[derive(Default)]
pub struct Finding {
    pub sessions: Vec<Found>,
    /// Stores that could not be read.
    pub errors: Vec<Error>,
}

/// The places where a tool keeps its sessions.
pub fn stores(env: &Env, tool: Tool) -> Vec<PathBuf> {
    match tool {
        Tool::ClaudeCode => claude::stores(env),
        Tool::Codex => vec![codex::home(env)],
        Tool::Gemini => gemini::stores(env),
        Tool::Cursor => cursor::stores(env),
        Tool::Opencode => opencode::stores(env),
        Tool::Copilot => vec![copilot::home(env).join("session-state")],
        Tool::ClaudeAi | Tool::Chatgpt | Tool::Paste => Vec::new(),
    }
}

/// Whether a file can be found again by its session's id.
pub fn is_in_store(env: &Env, tool: Tool, path: &Path) -> bool {
    let path = resolved(path);
    stores(env, tool).iter().any(|store| path.starts_with(resolved(store)))
}

/// The sessions of one project, or of all.
pub fn find(env: &Env, project: Option<&Project>, owners: &mut Owners) -> Finding {
    let scope = project.map(|project| (project, project.worktrees()));
    let mut search = Search { scope, owners, verdicts: FxHashMap::default(), finding: Finding::default() };
    for tool in Tool::LOCAL {
        for store in stores(env, tool) {
            match tool {
                Tool::ClaudeCode => claude::find(&store, &mut search),
                Tool::Codex => codex::find(&store, &mut search),
                Tool::Gemini => gemini::find(&store, &mut search),
                Tool::Cursor => cursor::find(&store, &mut search),
                Tool::Opencode => opencode::find(&store, &mut search),
                _ => copilot::find(&store, &mut search),
            }
        }
    }
    search.finding
}

/// A search in progress, to which each reader offers what it finds.
pub struct Search<'a> {
    scope: Option<(&'a Project, Vec<PathBuf>)>,
    owners: &'a mut Owners,
    verdicts: FxHashMap<String, bool>,
    finding: Finding,
}

impl Search<'_> {
    /// The checkouts searched for, unless every project is wanted.
    pub fn worktrees(&self) -> Option<&[PathBuf]> {
        self.scope.as_ref().map(|(_, worktrees)| worktrees.as_slice())
    }

    pub fn wants(&mut self, cwd: &str) -> bool {
        let Some((project, worktrees)) = &self.scope else { return true };
        if let Some(verdict) = self.verdicts.get(cwd) {
            return *verdict;
        }
        let verdict = !cwd.is_empty() && project.worktree_of(Path::new(cwd), worktrees).is_some();
        self.verdicts.insert(cwd.to_owned(), verdict);
        verdict
    }

    /// The directory of the session that `name` stands for; `probe` is called at most once for it.
    pub fn owner(&mut self, name: &Path, probe: impl FnOnce(&Path) -> Option<String>) -> Option<String> {
        let Owners { dirs, files, changed } = &mut *self.owners;
        let key = FxBuildHasher.hash_one(name.as_os_str());
        if let Some(index) = files.get(&key) {
            return dirs.get(*index as usize).cloned();
        }
        let cwd = probe(name)?;
        let index = dirs.iter().rposition(|dir| *dir == cwd).unwrap_or_else(|| {
            dirs.push(cwd.clone());
            dirs.len() - 1
        });
        files.insert(key, index as u32);
        *changed = true;
        Some(cwd)
    }

    /// The same as [`Self::offer_file`], but a folder's entry knows its size sooner than a path does.
    pub fn offer_entry(&mut self, tool: Tool, entry: &DirEntry, probe: impl FnOnce(&Path) -> Option<String>) {
        let path = entry.path();
        let cwd = self.owner(&path, probe).unwrap_or_default();
        self.offer(tool, path, cwd, |path| {
            entry.metadata().and_then(|own| if own.is_symlink() { path.metadata() } else { Ok(own) })
        });
    }

    pub fn offer_file(&mut self, tool: Tool, path: PathBuf, probe: impl FnOnce(&Path) -> Option<String>) {
        let cwd = self.owner(&path, probe).unwrap_or_default();
        self.offer_in(tool, path, cwd);
    }

    /// Offers a file whose directory is already known.
    pub fn offer_in(&mut self, tool: Tool, path: PathBuf, cwd: String) {
        self.offer(tool, path, cwd, Path::metadata);
    }

    fn offer(&mut self, tool: Tool, path: PathBuf, cwd: String, metadata: impl FnOnce(&Path) -> std::io::Result<Metadata>) {
        if !self.wants(&cwd) {
            return;
        }
        // A database's newest rows are in its log.
        let log =
            path.extension().filter(|extension| *extension == "db").and_then(|_| path.with_extension("db-wal").metadata().ok());
        let Ok(file) = metadata(&path) else { return };
        let size = file.len() + log.as_ref().map_or(0, |log| log.len());
        let modified =
            [Some(file), log.filter(|log| log.len() > 0)].into_iter().flatten().filter_map(|file| file.modified().ok()).max();
        let modified = modified
            .and_then(|time| Timestamp::from_microsecond(Timestamp::try_from(time).ok()?.as_microsecond()).ok())
            .unwrap_or_default();
        self.finding.sessions.push(Found { locator: Locator { tool, path, key: String::new() }, cwd, size, modified });
    }

    /// Offers a session that is a row of a database.
    pub fn offer_row(&mut self, tool: Tool, path: &Path, key: &str, cwd: &str, modified: Option<Timestamp>) {
        if self.wants(cwd) {
            let locator = Locator { tool, path: path.to_owned(), key: key.into() };
            self.finding.sessions.push(Found { locator, cwd: cwd.into(), size: 0, modified: modified.unwrap_or_default() });
        }
    }

    /// The ids of a tool's sessions that have been offered, as rows or as folders.
    pub fn offered(&self, tool: Tool) -> FxHashSet<String> {
        let locators = self.finding.sessions.iter().map(|found| &found.locator).filter(|locator| locator.tool == tool);
        let folder = |locator: &Locator| Some(locator.path.parent()?.file_name()?.to_str()?.to_owned());
        locators.flat_map(|locator| [Some(locator.key.clone()), folder(locator)]).flatten().collect()
    }

    /// Searches one store; if it cannot be read, the others still are.
    pub fn attempt(&mut self, store: &Path, search: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = search(self).at(store) {
            self.finding.errors.push(error);
        }
    }
}
