//! `export`'s flags, which are claude-handoff's.

use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;
use handoff_core::session::Since;

use crate::cmd::brief::Window;
use crate::cmd::model::Model;
use crate::config::amount;
use crate::select::{Filter, Scope};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "markdown")]
    Md,
    Json,
}

#[derive(clap::Args, Default)]
#[command(after_help = "\
Examples:
  handoff export                          This project's newest session, to handoff.md
  handoff export --from codex -o -        Codex's newest, to standard output
  handoff export chat.zip --name pricing  One conversation of a web export
  handoff export --last 3 --fit 2k -o clipboard")]
pub struct Args {
    /// Transcripts, exports or pastes (`-` is standard input, `clipboard` the clipboard), or words
    /// that act as --name. Several are merged. Default: this project's newest real session
    #[arg(value_name = "SESSION")]
    pub sessions: Vec<String>,
    /// A file, `-`, `clipboard` or `graphify` [default: handoff.md]
    #[arg(short, long, value_name = "DEST")]
    pub output: Option<String>,
    /// Markdown, or JSON as in docs/handoff.schema.json
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Show whole turns under Conversation
    #[arg(long)]
    pub full: bool,
    /// Add a line for each tool call
    #[arg(long)]
    pub include_tools: bool,
    /// Add what subagents said
    #[arg(long)]
    pub include_sidechains: bool,
    /// Only the last N user turns
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub last: Option<usize>,
    /// Only turns after an ISO time, or within 45m, 2h or 1d of the session's end
    #[arg(long, value_name = "WHEN")]
    pub since: Option<Since>,
    /// The most characters in the whole document [default: 80000 for markdown]
    #[arg(long, value_name = "N", value_parser = amount)]
    pub max_chars: Option<usize>,
    /// The most tokens in the whole document, estimated: 8000, 32k, 1m
    #[arg(long, value_name = "TOKENS", value_parser = amount, conflicts_with = "max_chars")]
    pub fit: Option<usize>,
    /// Replace home folders, user names, e-mail and IP addresses
    #[arg(long)]
    pub anonymize: bool,
    /// Keep secrets in the output
    #[arg(long)]
    pub no_redact: bool,
    /// Report damaged lines and unknown kinds of record
    #[arg(long)]
    pub debug: bool,
    /// List the sessions of all projects, or the conversations of an export
    #[arg(long)]
    pub list: bool,
    /// Print a completion script for chf and claude-handoff
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub filter: Filter,
    /// Pick sessions from a list; several are merged
    #[arg(short, long)]
    pub interactive: bool,
    /// The newest 25 sessions as one document
    #[arg(long)]
    pub merge: bool,
    #[command(flatten)]
    pub model: Model,
    #[command(flatten)]
    pub window: Window,
    #[command(flatten)]
    pub modes: Modes,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Other modes")]
pub struct Modes {
    /// The same as `handoff brief`
    #[arg(long)]
    pub brief: bool,
    /// The same as `handoff mcp`
    #[arg(long)]
    pub mcp: bool,
    /// With --mcp, let clients ask for a model's summary
    #[arg(long, requires = "mcp")]
    pub allow_llm: bool,
    /// Keep a note of each Claude Code session in ~/.claude/handoffs
    #[arg(long)]
    pub install_hook: bool,
    /// Give each Claude Code session the stored brief, and keep that up to date
    #[arg(long)]
    pub install_brief_hook: bool,
    /// Add /claude-handoff to Claude Code
    #[arg(long)]
    pub install_skill: bool,
    /// Undo --install-hook
    #[arg(long)]
    pub uninstall_hook: bool,
    /// Undo --install-brief-hook
    #[arg(long)]
    pub uninstall_brief_hook: bool,
    /// Undo --install-skill
    #[arg(long)]
    pub uninstall_skill: bool,
}
