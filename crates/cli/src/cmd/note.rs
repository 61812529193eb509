//! `handoff note`: keeps the note that an agent wrote.

use anyhow::{Result, ensure};
use handoff_core::Env;
use handoff_core::git::Started;
use handoff_core::notebook::written::{self, Author};
use handoff_core::redact::Redactor;

use crate::system::{print, stdin_text};

pub fn run(env: &Env) -> Result<()> {
    let (text, project, redactor) = (stdin_text()?, env.project(), Redactor::default());
    ensure!(!written::facts(written::FILE, &text).is_empty(), "the note on standard input is empty, so nothing was saved");
    let git = Started::at(&project).finish();
    let title = if text.trim_start().starts_with("# ") { String::new() } else { format!("# Handoff: {}\n\n", project.name()) };
    let state = git.map(|git| format!("\n\n## Git state\n{}", handoff_core::note::git_line(&git, None))).unwrap_or_default();
    written::save(&project, &redactor.clean(&format!("{title}{}{state}", text.trim())), Author::Model)?;
    print(format_args!("saved {}\n", project.worktree.join(written::FILE).display()))
}
