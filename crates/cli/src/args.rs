//! The command line, as it was typed. Help, completions and man pages come from this one definition.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use handoff_core::session::Tool;

use crate::cmd::notebook::{capture, folder, ingest, log, obsidian, patterns};
use crate::{cmd, hook};

/// Hands one coding agent's context to the next, in any tool.
///
/// With no command, shows this project's note.
#[derive(Parser)]
#[command(
    name = "handoff",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  handoff setup                Wire up every installed tool, once
  handoff                      Show what the next agent will be told
  handoff switch codex         Carry on in Codex, with nothing to paste
  handoff search 'rate limit'  Search every tool's sessions
  handoff show 7f3a9c:212      Open a citation"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
}

/// Turns a coding agent's session into a handoff note. The same as `handoff export`.
#[derive(Parser)]
#[command(name = "claude-handoff", version, max_term_width = 100)]
pub struct Chf {
    #[command(flatten)]
    pub export: cmd::export::Args,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Wire hooks, the MCP server and the skill into the installed tools
    Setup(cmd::setup::Args),
    /// Carry on in another tool, with the note already delivered
    Switch(cmd::switch::Args),
    /// Print the project's note: the latest work, its memory and its notebook
    Prime(cmd::prime::Args),
    /// Write a session's note to a file, the clipboard or standard output
    Export(Box<cmd::export::Args>),
    /// Save a written note, from standard input, as .claude/HANDOFF.md
    Note,
    /// Distil the project's whole history into one cited document
    Brief(Box<cmd::brief::Args>),
    /// Remove a fact, a session or the project from memory, for good
    Forget(cmd::forget::Args),
    /// Copy a fact into the notebook, for the team
    Keep(cmd::keep::Args),
    /// List sessions, newest first
    List(cmd::list::Args),
    /// Open a citation, with the turns around it
    Show(cmd::show::Args),
    /// Search sessions and notebooks
    Search(cmd::search::Args),
    /// Show the rules and failures that keep coming back
    Patterns(patterns::Args),
    /// Open the project's memory as a page in the browser
    View(cmd::view::Args),
    /// Make the .handoff/ notebook
    Init(folder::Init),
    /// Show what the notebook and the memory hold
    Status(Json),
    /// Record the state of the checkout in the notebook
    Save,
    /// Log an approach that failed
    Attempt(log::Attempt),
    /// Log a decision
    Decide(log::Decide),
    /// Log a correction from the user
    Correct(log::Correct),
    /// Add a conversation to the notebook, and file its marked lines
    Capture(capture::Args),
    /// Put a session's note into the notebook
    Ingest(ingest::Args),
    /// Mirror the notebook in an Obsidian vault
    #[command(subcommand)]
    Obsidian(obsidian::Command),
    /// Check the set-up by running each installed hook
    Doctor(Json),
    /// Print how to wire a tool up by hand
    Install(cmd::recipe::Args),
    /// Print how to unwire a tool by hand
    Uninstall(cmd::recipe::Args),
    /// Answer a tool's hook, whose payload is on standard input
    Hook(hook::Args),
    /// Claude Code's status line: warns near a limit
    Statusline(cmd::statusline::Args),
    /// Serve MCP on standard input and output
    Mcp {
        /// Let clients ask for a model's summary
        #[arg(long)]
        allow_llm: bool,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
}

#[derive(clap::Args)]
pub struct Json {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// A tool that runs on this machine, and so has hooks and a store.
pub fn local_tool(typed: &str) -> Result<Tool, String> {
    let tool = typed.parse().ok().filter(|tool| Tool::LOCAL.contains(tool));
    tool.ok_or_else(|| format!("choose from {}", Tool::LOCAL.map(Tool::id).join(", ")))
}

/// A tool that a note can be for: `None` is `generic`.
#[derive(Clone, Copy)]
pub struct Target(pub Option<Tool>);

impl std::str::FromStr for Target {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        match typed.to_lowercase().as_str() {
            "generic" => Ok(Self(None)),
            "claude-desktop" => Ok(Self(Some(Tool::ClaudeAi))),
            name => {
                name.parse().map(|tool| Self(Some(tool))).map_err(|why: String| why.replace("paste", "claude-desktop, generic"))
            }
        }
    }
}

/// Flags that make no sense together, which exits 2 as clap's own errors do.
#[derive(Debug)]
pub struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Usage {}
