//! The `handoff` program: thin fronts on `handoff-core`.

mod args;
mod cmd;
mod config;
mod select;
mod system;

use std::process::ExitCode;

use clap::Parser;

/// Reading makes many small allocations on several threads, at which the system's is slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Where a program's name enters the command line.
pub enum Entry {
    Handoff,
    /// `chf` and `claude-handoff`.
    Export,
}

pub fn main(entry: Entry) -> ExitCode {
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
