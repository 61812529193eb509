//! `handoff switch`: the rate-limit command.

use std::io::IsTerminal;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use handoff_core::Env;
use handoff_core::hosts::{self, launch};
use handoff_core::note::Budget;
use handoff_core::project::Project;
use handoff_core::session::Tool;

use super::output::Destination;
use super::prime;
use crate::args::Target;
use crate::select::Scope;
use crate::system::{self, picker, tell};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  handoff switch codex\n  handoff switch chatgpt    Copies the note, to paste into the page")]
pub struct Args {
    /// claude-code, codex, gemini, opencode, copilot, cursor; or, to copy the note, claude-ai, claude-desktop, chatgpt, generic [default: ask]
    tool: Option<Target>,
    /// Do not record the state of the checkout in the notebook
    #[arg(long)]
    no_save: bool,
    /// Only copy the note to the clipboard
    #[arg(long)]
    no_launch: bool,
    /// Go to the project of the newest session on this machine, as a hotkey needs
    #[arg(long)]
    latest: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let mut env = env.clone();
    if args.latest {
        let (session, _) = Scope { any: true, ..Scope::default() }.newest(&env, &Default::default())?;
        env.cwd = session.meta.cwd.to_string().into();
        std::env::set_current_dir(&env.cwd).with_context(|| format!("cannot enter {}", session.meta.cwd))?;
        tell(format_args!("in {}: {}", session.meta.cwd, session.outline().label()));
    }
    let env = &env;
    let mut note = prime::required(env)?;
    let tool = match args.tool {
        Some(Target(tool)) => tool,
        None if args.no_launch => None,
        None => Some(choose(note.sessions.last().map(|last| last.meta.tool), env)?),
    };
    let (project, notebook) = (env.project(), super::notebook::here(env));
    if !args.no_save && notebook.exists() {
        notebook
            .write(env.now)
            .and_then(|writer| writer.save(env))
            .unwrap_or_else(|error| tell(format_args!("did not save: {error}")));
    }
    note.remarks.push("The user has moved this work to you. Carry on from where it stopped.".into());
    let note = note.markdown(Budget::chars(prime::CHARS), env.now)?;
    let Some(tool) = tool.filter(|tool| !args.no_launch && Tool::LOCAL.contains(tool)) else { return copy(&note, &project, env) };
    match (hosts::program(env, tool), hosts::on_path(env, "cursor").filter(|_| tool == Tool::Cursor)) {
        (Some(_), _) => {
            let mut command = launch::command(env, &project, tool, &note)?;
            tell(format_args!("starting {} with the note ({} characters)", tool.name(), note.chars().count()));
            let started = system::become_program(&mut command).with_context(|| format!("cannot start {}", tool.name()));
            launch::take_delivery(env, &project, tool);
            started
        }
        (None, Some(editor)) => {
            let copied = copy(&note, &project, env);
            Command::new(editor).arg(&project.worktree).stdin(Stdio::null()).spawn().context("cannot start Cursor")?;
            tell("opened Cursor");
            copied
        }
        (None, None) => {
            tell(format_args!("{} is not on PATH, so the note is copied instead", tool.name()));
            copy(&note, &project, env).unwrap_or_else(|error| tell(format_args!("{error:#}")));
            bail!("{} was not started", tool.name())
        }
    }
}

fn choose(last: Option<Tool>, env: &Env) -> Result<Tool> {
    let is_there = |tool: &Tool| hosts::program(env, *tool).is_some() || hosts::on_path(env, tool.id()).is_some();
    let mut tools: Vec<Tool> = Tool::LOCAL.into_iter().filter(is_there).collect();
    tools.sort_by_key(|tool| Some(*tool) == last);
    tools.extend([Tool::ClaudeAi, Tool::Chatgpt]);
    if !picker::is_available() {
        bail!("name a tool: {}", tools.iter().map(|tool| tool.id()).collect::<Vec<_>>().join(", "));
    }
    let row = |tool: &Tool| format!("{}{}", tool.name(), if Tool::LOCAL.contains(tool) { "" } else { " (copies the note)" });
    Ok(tools[picker::one("Carry on in", tools.iter().map(row).collect())?])
}

/// The note is kept in a file as well, since a clipboard may be missing or may not confirm.
fn copy(note: &str, project: &Project, env: &Env) -> Result<()> {
    let kept = launch::keep(env, project, note);
    let copied = Destination::Clipboard.send(env, note, None);
    kept.iter().for_each(|path| tell(format_args!("the note is in {}", path.display())));
    if copied.is_err() && !(kept.is_ok() && std::io::stdout().is_terminal()) {
        system::print(note)?;
    }
    copied
}
