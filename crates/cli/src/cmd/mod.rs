//! One file for each command: load, call the core, print.

pub mod brief;
mod doctor;
pub mod export;
pub mod forget;
pub mod keep;
pub mod list;
pub mod model;
mod note;
pub mod notebook;
mod output;
pub mod prime;
pub mod recipe;
pub mod search;
pub mod setup;
pub mod show;
pub mod statusline;
pub mod switch;
pub mod view;

use anyhow::Result;
use clap::CommandFactory;
use handoff_core::Env;

use crate::args::{Cli, Command};
use notebook::{capture, folder, ingest, log, obsidian, patterns};

pub fn run(command: Option<Command>, env: &Env) -> Result<()> {
    let Some(command) = command else { return prime::show(env) };
    match command {
        Command::Setup(args) => setup::run(&args, env),
        Command::Switch(args) => switch::run(&args, env),
        Command::Prime(args) => prime::run(&args, env),
        Command::Export(args) => export::run(*args, env),
        Command::Note => note::run(env),
        Command::Brief(args) => brief::run(*args, env),
        Command::Forget(args) => forget::run(&args, env),
        Command::Keep(args) => keep::run(&args, env),
        Command::List(args) => list::run(&args, env),
        Command::Show(args) => show::run(&args, env),
        Command::Search(args) => search::run(&args, env),
        Command::Patterns(args) => patterns::run(&args, env),
        Command::View(args) => view::run(&args, env),
        Command::Init(args) => folder::init(&args, env),
        Command::Status(args) => folder::status(args.json, env),
        Command::Save => folder::save(env),
        Command::Attempt(args) => log::run(args.into(), env),
        Command::Decide(args) => log::run(args.into(), env),
        Command::Correct(args) => log::run(args.into(), env),
        Command::Capture(args) => capture::run(&args, env),
        Command::Ingest(args) => ingest::run(&args, env),
        Command::Obsidian(command) => obsidian::run(&command, env),
        Command::Doctor(args) => doctor::run(args.json, env),
        Command::Install(args) => recipe::run(&args, false, env),
        Command::Uninstall(args) => recipe::run(&args, true, env),
        Command::Hook(_) => unreachable!("hooks are entered before the command line is parsed"),
        Command::Statusline(args) => statusline::run(&args, env),
        Command::Mcp { allow_llm } => crate::mcp::serve(allow_llm),
        Command::Completions { shell } => completions(shell, Cli::command(), &["handoff"]),
        Command::Man { folder } => {
            Ok(std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))?)
        }
    }
}

fn completions(shell: clap_complete::Shell, mut command: clap::Command, names: &[&str]) -> Result<()> {
    let mut script = Vec::new();
    names.iter().for_each(|name| clap_complete::generate(shell, &mut command, *name, &mut script));
    crate::system::print(String::from_utf8_lossy(&script))
}
