//! People's notes in the project: the `.handoff/` folder, and `.claude/HANDOFF.md`.

pub mod capture;
mod entry;
mod facts;
pub mod obsidian;
pub mod patterns;
pub mod roots;
mod sharing;
mod snapshot;
mod templates;
pub mod written;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

pub use entry::{Draft, Entry, Log};
pub(crate) use facts::FIX;
pub use sharing::ignore_locally;
pub use templates::TEMPLATES;

use crate::error::{At, Result, refuse};
use crate::files::{self, Kind};
use crate::project::Project;
use crate::redact::{Clean, Redactor};

const SCHEMA: u64 = 1;
pub const INGESTED: &str = "ingested-context.md";

#[derive(Clone)]
pub struct Notebook {
    /// The folder that holds `.handoff/`.
    pub top: PathBuf,
    git_dir: Option<PathBuf>,
}

/// The right to write, which one process holds at a time.
pub struct Writer<'a> {
    notebook: &'a Notebook,
    now: Timestamp,
    _lock: File,
}

/// A time as the folder's files spell it.
pub fn iso(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// A path under `top`, unless a symlink would lead it elsewhere or into git's own folder.
pub fn inside(top: &Path, relative: &str) -> Result<PathBuf> {
    if !Path::new(relative).components().all(|part| matches!(part, std::path::Component::Normal(_))) || relative.contains("//") {
        refuse!("{relative} is not a plain path inside the project");
    }
    let path = top.join(relative);
    for link in path.ancestors().take_while(|part| *part != top).filter(|part| part.is_symlink()) {
        let target = dunce::canonicalize(link).ok();
        if target.as_ref().and_then(|target| target.strip_prefix(top).ok()).is_none_or(|within| within.starts_with(".git")) {
            refuse!("{} is a symlink that leads out of the project, so it is not followed", link.display());
        }
    }
    Ok(path)
}

impl Notebook {
    /// The nearest notebook of the project, or else where a new one belongs.
    pub fn at(cwd: &Path, project: &Project) -> Self {
        let cwd = files::resolved(cwd);
        let upwards = cwd.ancestors().take_while(|dir| dir.starts_with(&project.worktree));
        let top = upwards
            .chain([project.root.as_path()])
            .find(|dir| dir.join(".handoff").symlink_metadata().is_ok())
            .unwrap_or(&project.worktree);
        Self { top: top.to_owned(), git_dir: project.git_dir.clone() }
    }

    pub fn dir(&self) -> PathBuf {
        self.top.join(".handoff")
    }

    pub fn exists(&self) -> bool {
        self.dir().is_dir()
    }

    pub fn name(&self) -> Clean {
        Redactor::default().clean(&self.top.file_name().unwrap_or_default().to_string_lossy()).one_line()
    }

    fn path(&self, file: &str) -> Result<PathBuf> {
        inside(&self.top, &format!(".handoff/{file}"))
    }

    /// A file's text; one that is missing is empty.
    pub fn read(&self, file: &str) -> Result<String> {
        Ok(files::load_text(&self.path(file)?)?.unwrap_or_default())
    }

    /// `meta.json`, or null if there is none. One that a merge has broken holds nothing worth stopping for.
    pub fn meta(&self) -> Result<Value> {
        let (text, path) = (self.read("meta.json")?, self.dir().join("meta.json"));
        let meta = serde_json::from_str::<serde_json::Map<_, _>>(&text).map(Value::from).unwrap_or_default();
        match meta["schemaVersion"].as_u64().or_else(|| meta["schemaVersion"].as_str()?.parse().ok()) {
            Some(newer) if newer > SCHEMA => {
                refuse!("{} has schema {newer}, and this handoff knows only {SCHEMA}; upgrade handoff", path.display())
            }
            _ => Ok(meta),
        }
    }

    /// Takes the lock and makes whatever is missing, so that logging needs no `init` first.
    pub fn write(&self, now: Timestamp) -> Result<Writer<'_>> {
        self.meta()?;
        let lock = self.path(".lock")?;
        files::make_dir(&self.dir(), Kind::Document).at(&self.dir())?;
        let writer = Writer { notebook: self, now, _lock: files::lock(&lock, Duration::from_secs(30))? };
        for (file, content) in TEMPLATES.iter().chain(&sharing::FILES) {
            if self.dir().join(file).symlink_metadata().is_err() {
                writer.replace(file, content)?;
            }
        }
        if self.meta()?.is_null() {
            let broken = self.read("meta.json")?;
            if !broken.trim().is_empty() {
                writer.replace("backups/meta.json", &broken)?;
            }
            writer.reset_meta(None)?;
        }
        self.git_dir.iter().for_each(|git_dir| sharing::teach_git_to_merge(git_dir, &self.top));
        Ok(writer)
    }
}

impl Writer<'_> {
    fn replace(&self, file: &str, content: &str) -> Result<()> {
        files::write(&self.notebook.path(file)?, content.as_bytes(), Kind::Document)
    }

    /// Adds to a file, leaving the bytes that are there as they are and following its line endings.
    fn append(&self, file: &str, addition: &str) -> Result<()> {
        let path = self.notebook.path(file)?;
        let mut bytes = files::absent_as_none(std::fs::read(&path)).at(&path)?.unwrap_or_default();
        if encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
            bytes = encoding_rs::UTF_8.decode(&bytes).0.into_owned().into_bytes();
        }
        let newline = if bytes.split_inclusive(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r\n")) {
            "\r\n"
        } else {
            "\n"
        };
        if bytes.last().is_some_and(|last| *last != b'\n') {
            bytes.extend(newline.as_bytes());
        }
        bytes.extend(addition.replace('\n', newline).as_bytes());
        files::write(&path, &bytes, Kind::Document)
    }

    pub fn log(&self, draft: &Draft) -> Result<()> {
        self.append(draft.log().file(), &draft.render(self.now))
    }

    /// Starts `meta.json` afresh.
    pub fn reset_meta(&self, source_tool: Option<&Clean>) -> Result<()> {
        let (now, tool) = (iso(self.now), source_tool.map_or("unknown", |tool| tool));
        let meta = json!({ "schemaVersion": SCHEMA, "sourceTool": tool, "sourceVersion": null, "createdAt": now, "updatedAt": now, "projectRoot": self.notebook.top });
        self.replace("meta.json", &format!("{meta:#}\n"))
    }

    /// Puts every template back, after copying the old files to a folder, which is returned.
    pub fn reset(&self) -> Result<PathBuf> {
        let stamp = self.now.strftime("%Y%m%dT%H%M%S").to_string();
        let free = (0..)
            .map(|n| format!("backups/{stamp}{}", if n == 0 { String::new() } else { format!("-{n}") }))
            .find(|name| !self.notebook.dir().join(name).exists());
        let backup = free.unwrap_or_default();
        for file in TEMPLATES.iter().map(|(file, _)| *file).chain(["meta.json"]) {
            let old = self.notebook.path(file)?;
            files::write(&self.notebook.path(&format!("{backup}/{file}"))?, &std::fs::read(&old).at(&old)?, Kind::Document)?;
        }
        TEMPLATES.iter().try_for_each(|(file, content)| self.replace(file, content))?;
        self.notebook.path(&backup)
    }
}
