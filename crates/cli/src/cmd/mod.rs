//! One file for each command: load, call the core, print.

pub mod export;
pub mod list;
mod output;
pub mod search;
pub mod show;

use anyhow::Result;
use clap::CommandFactory;
use handoff_core::Env;

use crate::args::{Cli, Command};

pub fn run(command: Option<Command>, env: &Env) -> Result<()> {
    match command {
        None => export::show_newest(env),
        Some(Command::Export(args)) => export::run(*args, env),
        Some(Command::List(args)) => list::run(&args, env),
        Some(Command::Show(args)) => show::run(&args, env),
        Some(Command::Search(args)) => search::run(&args, env),
        Some(Command::Completions { shell }) => completions(shell, Cli::command(), &["handoff"]),
    }
}

fn completions(shell: clap_complete::Shell, mut command: clap::Command, names: &[&str]) -> Result<()> {
    let mut script = Vec::new();
    names.iter().for_each(|name| clap_complete::generate(shell, &mut command, *name, &mut script));
    crate::system::print(String::from_utf8_lossy(&script))
}
