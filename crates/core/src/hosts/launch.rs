//! Starting a tool with the note as its first prompt, and keeping its hook from adding it again.

use std::path::PathBuf;
use std::process::Command;

use crate::env::Env;
use crate::error::{Result, refuse};
use crate::files::{self, Kind};
use crate::project::Project;
use crate::session::Tool;

/// How long a person may sit at a tool's trust dialog before its first hook runs.
const WAIT_SECONDS: i64 = 600;

/// The command that opens a tool interactively with `note` submitted.
pub fn command(env: &Env, project: &Project, tool: Tool, note: &str) -> Result<Command> {
    let Some(program) = super::program(env, tool) else { refuse!("{} is not on PATH", tool.name()) };
    let mut command = Command::new(&program);
    command.env("PWD", &env.cwd);
    command.args(match tool {
        Tool::Gemini | Tool::Copilot => Some("-i"),
        Tool::Opencode => Some("--prompt"),
        _ => None,
    });
    if program.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cmd") || extension.eq_ignore_ascii_case("bat"))
    {
        // cmd.exe cannot pass a newline in an argument.
        let path = keep(env, project, note)?;
        command.arg(format!("Go on. The record of earlier work is in {}", path.display()));
        return Ok(command);
    }
    // In a prompt `@name` would attach a file.
    command.arg(if matches!(tool, Tool::Codex) { note.into() } else { note.replace('@', "\\@") });
    files::write(
        &marker(env, project, tool),
        format!("{} {}", env.now.as_second(), std::process::id()).as_bytes(),
        Kind::Private,
    )
    .ok();
    Ok(command)
}

/// Puts the note in a private file, for where it cannot be passed whole.
pub fn keep(env: &Env, project: &Project, note: &str) -> Result<PathBuf> {
    let path = project.cache_dir(env).join("note.md");
    files::write(&path, note.as_bytes(), Kind::Private).map(|()| path)
}

fn marker(env: &Env, project: &Project, tool: Tool) -> PathBuf {
    project.cache_dir(env).join(format!("switched-{}", tool.id()))
}

/// Whether the session that is starting got its note from `switch`. Only the first to ask hears so.
pub fn take_delivery(env: &Env, project: &Project, tool: Tool) -> bool {
    let path = marker(env, project, tool);
    let Ok(text) = std::fs::read_to_string(&path) else { return false };
    let is_current = text.split_once(' ').is_some_and(|(at, process)| {
        at.parse().is_ok_and(|at: i64| env.now.as_second() - at < WAIT_SECONDS) && process.parse().is_ok_and(is_running)
    });
    std::fs::remove_file(&path).is_ok() && is_current
}

#[cfg(unix)]
fn is_running(process: i32) -> bool {
    rustix::process::Pid::from_raw(process).is_some_and(|process| rustix::process::test_kill_process(process).is_ok())
}

/// Here `switch` outlives the tool, and takes the marker away itself.
#[cfg(not(unix))]
fn is_running(_: i32) -> bool {
    true
}
