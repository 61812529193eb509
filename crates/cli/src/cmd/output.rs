//! Where a document goes: `-o FILE`, `-o -`, `-o clipboard` or `-o graphify`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use handoff_core::files::{self, Kind};
use handoff_core::{Env, note};

use crate::system::clipboard::{self, Copied};
use crate::system::{print, tell};

pub enum Destination {
    Stdout,
    Clipboard,
    /// The folder `raw/`, which graphify reads.
    Graphify,
    /// A file that the person named on the command line.
    Named(PathBuf),
    /// A file that nobody named this time, and that may be a person's own.
    Default(PathBuf),
}

impl Destination {
    pub fn parse(env: &Env, typed: &str, file: fn(PathBuf) -> Self) -> Self {
        match typed.to_lowercase().as_str() {
            "-" => Self::Stdout,
            "clipboard" | "clip" => Self::Clipboard,
            "graphify" => Self::Graphify,
            _ => file(typed.strip_prefix("~/").map_or(typed.into(), |rest| env.home.join(rest))),
        }
    }

    /// `session` is the id of the session that the document is about, if it is about one.
    pub fn send(&self, env: &Env, document: &str, session: Option<&str>) -> Result<()> {
        let size = document.chars().count();
        let size = format!("{size} characters, about {} tokens", note::Budget::tokens(0).size(document) / 4);
        let write = |path: &Path, text: &str| -> Result<()> {
            files::write(path, text.as_bytes(), Kind::Document)?;
            tell(format_args!("wrote {} ({size})", path.display()));
            Ok(())
        };
        match self {
            Self::Stdout => print(document),
            Self::Clipboard => {
                match clipboard::copy(env, document)? {
                    Copied::Confirmed => tell(format_args!("copied to the clipboard ({size})")),
                    Copied::Offered => {
                        tell(format_args!("sent to your terminal's clipboard, which does not confirm it ({size})"))
                    }
                }
                Ok(())
            }
            Self::Graphify => {
                let id = session.map(handoff_core::text::file_stem);
                let name = id.as_ref().map_or("project-memory.md".into(), |id| format!("session-{:.8}.md", id));
                let path = Path::new("raw").join(name);
                refuse_foreign(&path)?;
                write(&path, &(note::graphify_front_matter(env.now, id.as_deref()) + document))
            }
            Self::Named(path) => write(path, document),
            Self::Default(path) => refuse_foreign(path).and_then(|()| write(path, document)),
        }
    }
}

fn refuse_foreign(path: &Path) -> Result<()> {
    let is_dangling = path.is_symlink() && !path.exists();
    if is_dangling || files::load_text(path)?.is_some_and(|text| !note::is_ours(&text)) {
        bail!(
            "{0} was not written by handoff, so it is left as it is; name another file with -o FILE, or replace it with -o {0}",
            path.display()
        );
    }
    Ok(())
}
