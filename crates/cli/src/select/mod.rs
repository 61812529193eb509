//! Which sessions a command is about.

mod named;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use handoff_core::memory::{Entry, Library, search};
use handoff_core::project::Project;
use handoff_core::redact::Clean;
use handoff_core::session::{Outline, Session, Tool};
use handoff_core::sources::{self, Options};
use handoff_core::{Env, Error};

pub use named::{fact, session};

use crate::system::{self, tell};

/// This project's sessions, brought up to date.
pub fn library(env: &Env) -> Library {
    Scope::default().read(env).remove(0)
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Which sessions")]
pub struct Scope {
    /// Only this tool's sessions: claude-code, codex, gemini, cursor, opencode or copilot
    #[arg(long, value_name = "TOOL")]
    pub from: Option<Tool>,
    /// Another project: its folder, or part of its path (repeatable)
    #[arg(long, value_name = "NAME")]
    pub project: Vec<String>,
    /// Every project, not just this one
    #[arg(long)]
    pub any: bool,
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Which sessions")]
pub struct Filter {
    /// Only sessions whose title, first prompt or id contains this
    #[arg(long, value_name = "TEXT")]
    pub name: Option<String>,
    /// Only sessions in which this was said (repeatable: all must be)
    #[arg(long, value_name = "TEXT")]
    pub grep: Vec<String>,
}

/// A session that passed a filter.
pub struct Listed<'a> {
    pub library: &'a Library,
    pub entry: &'a Entry,
    pub outline: &'a Outline,
    pub matched: Option<Clean>,
}

impl Scope {
    /// The projects in scope, with no transcript read yet.
    pub fn open(&self, env: &Env) -> Vec<Library> {
        if !self.any && self.project.is_empty() {
            return vec![Library::open(env, env.project())];
        }
        let is_path = |name: &&String| name.contains(['/', '\\', '.']) && Path::new(name).is_dir();
        let mut libraries: Vec<_> =
            self.project.iter().filter(is_path).map(|dir| Library::open(env, Project::at(Path::new(dir), &env.home))).collect();
        // claude-handoff matches its store's folder names, in which every other sign is a dash.
        let dashed = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-");
        let names: Vec<String> = self.project.iter().filter(|name| !is_path(name)).map(|name| dashed(name)).collect();
        if !names.is_empty() || libraries.is_empty() {
            let is_named = |library: &Library| {
                names.is_empty() || names.iter().any(|name| dashed(&library.project.root.to_string_lossy()).contains(name))
            };
            libraries.extend(Library::open_all(env).into_iter().filter(is_named));
        }
        libraries
    }

    /// The projects in scope, brought up to date. What cannot be read is named and skipped.
    pub fn read(&self, env: &Env) -> Vec<Library> {
        let mut libraries = self.open(env);
        Library::refresh_all(&mut libraries);
        libraries.iter().flat_map(Library::errors).for_each(|error| tell(format_args!("skipped {error}")));
        libraries
    }

    pub fn allows(&self, tool: Tool) -> bool {
        self.from.is_none_or(|from| from == tool)
    }

    /// Says where we looked and what to try.
    pub fn nothing_found(&self, env: &Env) -> anyhow::Error {
        if !self.any && self.project.is_empty() && handoff_core::memory::is_excluded(env, &env.project()) {
            return anyhow!("this project is excluded; `handoff forget --project --undo` reads it again");
        }
        if let Some(tool) = self.from.filter(|tool| !Tool::LOCAL.contains(tool)) {
            return anyhow!("{} has no store on this machine; name its file, as in `handoff export FILE`", tool.name());
        }
        let tools = Tool::LOCAL.into_iter().filter(|tool| self.allows(*tool));
        let places: String = tools
            .flat_map(|tool| {
                sources::stores(env, tool).into_iter().map(move |store| format!("\n  {:12} {}", tool.name(), store.display()))
            })
            .collect();
        let (whose, hint) = match () {
            () if !self.project.is_empty() => {
                (format!("a project like {}", self.project.join(" or ")), "`handoff list --any` lists every project's sessions")
            }
            () if self.any => ("any project".into(), "start a session in one of these tools"),
            () => (env.project().root.display().to_string(), "`handoff list --any` lists other projects' sessions"),
        };
        anyhow!(
            "no session found for {whose}. Looked in:{places}\nTry: {hint}, or name a transcript, export or paste with `handoff export FILE`."
        )
    }

    /// The newest real session, reading no more than it takes to find it.
    pub fn newest(&self, env: &Env, options: &Options) -> Result<(Session, PathBuf)> {
        let (libraries, mut skipped) = (self.open(env), Vec::new());
        libraries.iter().flat_map(Library::store_errors).for_each(|error| tell(format_args!("skipped {error}")));
        let mut order: Vec<&Library> = libraries.iter().collect();
        order.sort_by_key(|library| std::cmp::Reverse(library.modified()));
        let mut best: Option<(_, Session, PathBuf)> = None;
        for library in order {
            if best.as_ref().is_some_and(|((is_real, modified), ..)| *is_real && Some(*modified) >= library.modified()) {
                break;
            }
            let Some((entry, session)) = library.newest(options, |found| self.allows(found.locator.tool), &mut skipped) else {
                continue;
            };
            let rank = (session.outline().is_real(), entry.found.modified);
            if best.as_ref().is_none_or(|(top, ..)| rank > *top) {
                best = Some((rank, session, entry.found.locator.path.clone()));
            }
        }
        skipped.iter().for_each(|error| tell(format_args!("skipped {error}")));
        best.map(|(_, session, path)| (session, path)).ok_or_else(|| self.nothing_found(env))
    }
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.grep.is_empty()
    }

    pub fn is_named(&self, outline: &Outline) -> bool {
        let texts = [&outline.meta.title, &outline.first_prompt, &outline.meta.id];
        self.name.as_ref().is_none_or(|name| {
            outline.meta.answers_to(name) || texts.iter().any(|text| text.to_lowercase().contains(&name.to_lowercase()))
        })
    }

    /// Whether a session that is not in a library passes.
    pub fn passes(&self, session: &Session) -> bool {
        let says = |needle: &String| {
            session
                .events
                .iter()
                .filter_map(|event| event.body.text())
                .any(|text| text.one_line().to_lowercase().contains(&needle.to_lowercase()))
        };
        self.is_named(&session.outline()) && self.grep.iter().all(says)
    }

    /// The sessions that pass, newest first.
    pub fn apply<'a>(&self, libraries: &'a [Library], scope: &Scope) -> Vec<Listed<'a>> {
        let all = libraries.iter().flat_map(|library| {
            library.sessions().map(move |(entry, outline)| Listed { library, entry, outline, matched: None })
        });
        let mut listed: Vec<Listed> =
            all.filter(|listed| scope.allows(listed.outline.meta.tool) && self.is_named(listed.outline)).collect();
        if !self.grep.is_empty() {
            listed.iter_mut().for_each(|listed| listed.matched = search::grep(listed.library, listed.entry, &self.grep));
            listed.retain(|listed| listed.matched.is_some());
        }
        listed.sort_by_key(|listed| std::cmp::Reverse(listed.entry.found.modified));
        let mut seen = HashSet::new();
        listed.retain(|listed| seen.insert((listed.outline.meta.tool, &listed.outline.meta.id)));
        listed
    }
}

/// Whether an argument names a file, or standard input or the clipboard, rather than a session.
pub fn is_source(word: &str) -> bool {
    let extension = Path::new(word).extension().and_then(|extension| extension.to_str()).unwrap_or_default().to_lowercase();
    let is_file_name = ["jsonl", "json", "zip", "zst", "txt", "md", "db", "vscdb"].contains(&extension.as_str())
        || Path::new(word).is_absolute();
    ["-", "clipboard"].contains(&word)
        || is_file_name
        || Path::new(word).is_file()
        || (word.contains(['/', '\\']) && Path::new(word).exists())
}

/// Gives `take` each session of a source. It is an error if the source has none.
pub fn each_in(env: &Env, source: &str, options: &Options, mut take: impl FnMut(Session)) -> Result<()> {
    let (mut count, mut errors) = (0, Vec::new());
    let mut sort = |session: handoff_core::Result<Session>| match session
        .and_then(|mut session| handoff_core::memory::scrub(env, &mut session).map(|()| session))
    {
        Ok(session) => {
            count += 1;
            take(session);
        }
        Err(error) => errors.push(error),
    };
    match source {
        "-" => sources::read_text(&system::stdin_text()?, options, &mut sort)?,
        "clipboard" => sources::read_text(&system::clipboard::paste(env)?, options, &mut sort)?,
        path => sources::read_all(Path::new(path), options, &mut sort)?,
    }
    errors.sort_by_key(Error::is_empty_session);
    match (count, errors.first()) {
        (0, Some(error)) => bail!("{error}"),
        (0, None) => bail!("{source}: {}", Error::Empty),
        _ => errors.iter().filter(|error| !error.is_empty_session()).for_each(|error| tell(format_args!("skipped {error}"))),
    }
    Ok(())
}

/// Refuses a file that is only text, so that a tool for transcripts cannot be made to read any file.
pub fn require_transcript(path: &str) -> Result<()> {
    let mut is_text = false;
    anyhow::ensure!(!["-", "clipboard"].contains(&path), "{path} is not a file");
    sources::read_all(Path::new(path), &Options::default(), &mut |session| {
        is_text |= session.is_ok_and(|session| session.meta.tool == Tool::Paste)
    })?;
    anyhow::ensure!(!is_text, "{path} is not a transcript or an export");
    Ok(())
}
