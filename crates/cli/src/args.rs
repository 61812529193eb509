//! The command line, as it was typed. Help and completions come from this one definition.

use clap::{Parser, Subcommand};

use crate::cmd;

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
  handoff                      Show this project's note
  handoff export -o clipboard  Copy the newest session's note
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
pub enum Command {
    /// Write a session's note to a file, the clipboard or standard output
    Export(Box<cmd::export::Args>),
    /// List sessions, newest first
    List(cmd::list::Args),
    /// Open a citation, with the turns around it
    Show(cmd::show::Args),
    /// Search what was said and done
    Search(cmd::search::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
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
