//! The `handoff` program: thin fronts on `handoff-core`.

mod args;
mod cmd;
mod config;
mod hook;
mod mcp;
mod select;
mod system;

use std::process::ExitCode;

use clap::Parser;

/// Where a program's name enters the command line.
pub enum Entry {
    Handoff,
    /// `chf` and `claude-handoff`.
    Export,
}

pub fn main(entry: Entry) -> ExitCode {
    // A hook must exit 0 even if its arguments are wrong, so it is told apart before they are parsed.
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let hook = match (&entry, words.first().and_then(|word| word.to_str())) {
        (Entry::Handoff, Some("hook")) => Some(words),
        (Entry::Export, Some(flag @ ("--hook-stdin" | "--brief-hook-stdin" | "--brief-update-stdin"))) => {
            Some(vec!["hook".into(), flag[2..].into()])
        }
        _ => None,
    };
    if let Some(words) = hook {
        hook::main(words);
        return ExitCode::SUCCESS;
    }
    let command = match entry {
        Entry::Handoff => args::Cli::parse().command,
        Entry::Export => Some(args::Command::Export(Box::new(args::Chf::parse().export))),
    };
    match system::environment().and_then(|env| cmd::run(command, &env)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader of a pipe has all that it wants.
        Err(error)
            if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            system::tell(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<args::Usage>() { 2 } else { 1 })
        }
    }
}
