//! A tool's files become neutral events. This is the only code that knows a format.

pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod copilot;
mod cursor;
mod detect;
mod find;
pub(crate) mod gemini;
mod opencode;
mod paste;
pub(crate) mod shared;
mod web;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use detect::{read_all, read_text};
use find::Search;
pub use find::{Finding, Found, Owners, find, is_in_store, stores};

use crate::error::{At, Result};
use crate::redact::Redactor;
use crate::session::{Session, Tool};

#[derive(Clone, Default)]
pub struct Options {
    pub redactor: Redactor,
    /// Whether to read subagents' own transcripts too.
    pub subagents: bool,
}

/// Where one session is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Locator {
    pub tool: Tool,
    pub path: PathBuf,
    /// The session's id, if the file is a database of many.
    pub key: String,
}

impl Locator {
    fn file(tool: Tool, path: &Path) -> Self {
        Self { tool, path: path.to_owned(), key: String::new() }
    }

    pub fn read(&self, options: &Options) -> Result<Session> {
        let Self { tool, path, key } = self;
        match tool {
            Tool::ClaudeCode => claude::read(path, options),
            Tool::Codex => codex::read(path, options),
            Tool::Gemini => gemini::read(path, options),
            Tool::Cursor => cursor::read(path, key, options),
            Tool::Opencode => opencode::read(path, key, options),
            Tool::Copilot => copilot::read(path, options),
            Tool::ClaudeAi | Tool::Chatgpt | Tool::Paste => unreachable!("exports and pastes are read whole, never located"),
        }
        .at(path)
    }
}
