//! `handoff setup`, and claude-handoff's `--install-*` flags.

use anyhow::{Context, Result, bail, ensure};
use handoff_core::hosts::edit::Edit;
use handoff_core::hosts::wiring::{Options, Part, Wire};
use handoff_core::hosts::{self, trust};
use handoff_core::redact::Redactor;
use handoff_core::session::Tool;
use handoff_core::{Env, files, text::count};

use crate::system::{self, picker, print, tell};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  handoff setup\n  handoff setup --tool codex --dry-run\n  handoff setup --undo")]
pub struct Args {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Show each change in full, and make none
    #[arg(long)]
    dry_run: bool,
    /// Only this tool, installed or not (repeatable)
    #[arg(long, value_delimiter = ',', value_parser = crate::args::local_tool)]
    tool: Vec<Tool>,
    /// Wire up this project alone, in its own settings files
    #[arg(long)]
    project: bool,
    /// At a session's end, let its own tool's model write .claude/HANDOFF.md in the background
    #[arg(long)]
    auto_distill: bool,
    /// Leave out the hooks that stop repeated dead ends
    #[arg(long)]
    no_guard: bool,
    /// Leave Claude Code's status line alone
    #[arg(long)]
    no_statusline: bool,
    /// Take all of it out again
    #[arg(long)]
    undo: bool,
}

/// One of our programs, by a path that an upgrade leaves in place: its entry on PATH, if that is it.
pub fn program(env: &Env, name: &str, may_be_bare: bool) -> Result<String> {
    let own = crate::system::sibling(name)?;
    let path = match hosts::on_path(env, name).filter(|found| files::resolved(found) == own) {
        Some(_) if may_be_bare => name.into(),
        found => found.unwrap_or(own),
    };
    let path = path.to_str().context("this program's path is not valid Unicode")?;
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.into() };
    let is_passing = handoff_core::text::contains_any(&path, &["/archive-v0/", "/pipx/.cache/", "/.cache/pipx/"]);
    ensure!(!is_passing, "{path} is in a cache that uvx or pipx may empty; use `uv tool install` or `pipx install` first");
    Ok(path)
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let tools = match &args.tool[..] {
        [] if args.undo => Tool::LOCAL.to_vec(),
        [] => hosts::installed(env),
        named => named.to_vec(),
    };
    ensure!(
        !tools.is_empty(),
        "found none of Claude Code, Codex, Gemini CLI, Cursor, OpenCode and Copilot CLI; name one with --tool"
    );
    let mut options = Options {
        program: program(env, "handoff", args.project)?,
        project: args.project.then(|| env.project().worktree),
        auto_distill: args.auto_distill,
        no_guard: args.no_guard,
        no_statusline: args.no_statusline,
    };
    let asks = !args.yes && !args.dry_run;
    let has_status_line =
        tools.contains(&Tool::ClaudeCode) && !args.project && !options.with_earlier(env, Tool::ClaudeCode).no_statusline;
    if asks && picker::is_available() && !args.undo && has_status_line {
        options.no_statusline =
            !picker::confirm("Warn in Claude Code's status line before a limit? A line that you have keeps running.", true)?;
    }
    let (mut edits, mut steps, mut refused) = (Vec::new(), Vec::new(), 0);
    for tool in &tools {
        let mut wires = options.with_earlier(env, *tool).wires(env, *tool);
        if *tool == Tool::ClaudeCode && !args.undo && hosts::installed::has_plugin(env) {
            print("Claude Code has the plugin, which brings the hooks, the server and the skills\n")?;
            wires
                .iter_mut()
                .flat_map(|wire| &mut wire.parts)
                .for_each(|(part, is_wanted)| *is_wanted &= matches!(part, Part::StatusLine { .. }));
        }
        let planned = plan(&wires, args.undo, &mut refused, env);
        if !planned.is_empty() || !args.undo {
            print(format_args!("{}{}\n", tool.name(), if planned.is_empty() { ": nothing to change" } else { "" }))?;
        }
        planned.iter().try_for_each(|(edit, what)| print(describe(edit, what, args.dry_run)))?;
        steps.extend(trust::step(*tool).filter(|_| !planned.is_empty()));
        edits.extend(planned.into_iter().map(|(edit, _)| edit));
    }
    if !args.dry_run && !edits.is_empty() {
        ensure!(!asks || picker::is_available(), "nothing was changed: there is no terminal to ask on; pass --yes");
        ensure!(!asks || picker::confirm("Make these changes?", true)?, "nothing was changed");
        edits.iter().try_for_each(|edit| edit.apply(env))?;
        print(format_args!(
            "\nChanged {}. Backups are in {}\n",
            count(edits.len(), "file"),
            env.data_dir().join("backups").display()
        ))?;
    }
    match (args.undo, args.dry_run) {
        (true, _) if edits.is_empty() => print("nothing to undo\n")?,
        (true, false) => print(format_args!("What handoff remembers is still in {}\n", env.data_dir().display()))?,
        (false, false) => {
            steps.iter().try_for_each(|step| print(format_args!("Left to you: {step}.\n")))?;
            print("New sessions now get the note. `handoff doctor` checks it, and `handoff setup --undo` takes it out.\n")?;
        }
        _ => {}
    }
    ensure!(refused == 0, "{} could not be changed", count(refused, "file"));
    Ok(())
}

/// The edits, each with what it is about. A file that cannot be edited is named and counted.
fn plan(wires: &[Wire], is_undo: bool, refused: &mut usize, env: &Env) -> Vec<(Edit, String)> {
    let planned = wires.iter().filter_map(|wire| {
        let edit = wire.plan(env, is_undo).inspect_err(|error| {
            tell(format_args!("left as it is: {error}"));
            *refused += 1;
        });
        Some((edit.ok()??, wire.purpose()))
    });
    planned.collect()
}

pub fn describe(edit: &Edit, what: &str, is_full: bool) -> String {
    let verb = match (&edit.before, &edit.after) {
        (None, _) => "create",
        (_, None) => "delete",
        _ => "change",
    };
    let mut out = format!("  {verb} {} ({what})\n", edit.path.display());
    if is_full {
        let [before, after] =
            [&edit.before, &edit.after].map(|text| Redactor::default().clean(text.as_deref().unwrap_or_default()));
        let diff = similar::TextDiff::from_lines(&*before, &*after).unified_diff().context_radius(1).to_string();
        out.extend(diff.lines().map(|line| format!("    {line}\n")));
    }
    out
}

/// `which` says which of the hook, the brief hook and the skill are meant.
pub fn chf(which: [bool; 3], is_undo: bool, env: &Env) -> Result<()> {
    let (options, mut refused) = (Options { program: program(env, "claude-handoff", false)?, ..Options::default() }, 0);
    let edits = plan(&options.chf_wires(env, which), is_undo, &mut refused, env);
    if refused > 0 {
        bail!("nothing was changed");
    }
    if edits.is_empty() {
        tell("nothing to change");
    }
    edits.iter().try_for_each(|(edit, what)| edit.apply(env).map(|()| system::tell(describe(edit, what, false).trim())))?;
    Ok(())
}
