//! `handoff hook`. A hook is inert but not mute: whatever happens it exits 0, and says why on stderr.

mod catch_up;
mod chf;
mod guard;
mod safety_net;
mod start;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::{Parser, ValueEnum};
use handoff_core::Env;
use handoff_core::files::{self, Kind};
use handoff_core::hosts::protocol::{Payload, Reply};
use handoff_core::hosts::{self, visit::Visit};
use handoff_core::project::Project;
use handoff_core::redact::Redactor;
use handoff_core::session::Tool;

use crate::system::{self, print, tell};

/// The field by which `doctor` asks a hook only to show that it runs.
pub const PROBE: &str = "handoff_probe";

#[derive(Parser)]
#[command(name = "handoff hook")]
pub struct Args {
    event: Event,
    /// The tool whose dialect to speak [default: told from the payload]
    #[arg(long, value_name = "TOOL")]
    host: Option<Tool>,
    /// Run by the Claude Code plugin, which implies --auto-distill
    #[arg(long)]
    plugin: bool,
    /// At a session's end, write .claude/HANDOFF.md and improve it with the tool's own model
    #[arg(long)]
    auto_distill: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Event {
    SessionStart,
    #[value(alias = "user-prompt-submit")]
    Prompt,
    PreTool,
    #[value(alias = "tool-failure")]
    PostTool,
    SubagentStart,
    PreCompact,
    Stop,
    RateLimit,
    SessionEnd,
    /// The slow work that the other hooks leave to a process of its own
    CatchUp,
    #[value(hide = true)]
    HookStdin,
    #[value(hide = true)]
    BriefHookStdin,
    #[value(hide = true)]
    BriefUpdateStdin,
}

/// One call of a hook.
struct Hook {
    args: Args,
    payload: Payload,
    /// Stands in the session's directory.
    env: Env,
    project: Project,
}

impl Hook {
    /// Changes the session's state; `None` if there is no session or no place to keep it.
    fn visit<T>(&self, change: impl FnOnce(&mut Visit) -> T) -> Option<T> {
        let session = Some(&self.payload.session).filter(|session| !session.is_empty())?;
        Visit::update(&self.env, session, change).inspect_err(|error| tell(error)).ok()
    }
}

pub fn error_log(env: &Env) -> PathBuf {
    env.cache_dir().join("last-hook-error")
}

/// `handoff switch`, with an installed tool other than the one that is stuck.
pub fn switch_command(stuck: Tool, env: &Env) -> String {
    let other = Tool::LOCAL.into_iter().find(|tool| *tool != stuck && hosts::program(env, *tool).is_some());
    format!("handoff switch {}", other.map_or("", Tool::id)).trim_end().into()
}

/// `words` are the arguments from `hook` on.
pub fn main(words: Vec<OsString>) {
    let env = match system::environment() {
        Ok(env) if env.is_off(hosts::OFF_SWITCH) => return,
        Ok(env) => env,
        Err(error) => return tell(error),
    };
    let typed = words.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let outcome = std::panic::catch_unwind(|| match Args::try_parse_from(words) {
        Ok(args) => run(args, &env),
        Err(help) if !help.use_stderr() => print(help),
        Err(error) => Err(anyhow!("{}", error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))),
    });
    if let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("it panicked"))) {
        let line = Redactor::default().clean(&format!("{typed}: {error:#}"));
        tell(&line);
        files::write(&error_log(&env), format!("{line} ({:.0})", env.now).as_bytes(), Kind::Private).ok();
    }
}

fn run(args: Args, env: &Env) -> Result<()> {
    let fields = system::stdin_json()?.unwrap_or_else(|| {
        tell("standard input is empty, so the hook runs for the current directory");
        serde_json::json!({})
    });
    anyhow::ensure!(fields.is_object(), "the payload is not a JSON object");
    if fields[PROBE] == true {
        return print(PROBE);
    }
    let payload = Payload::new(fields, args.host, env);
    let env = Env { cwd: payload.cwd.clone(), ..env.clone() };
    let hook = Hook { project: env.project(), args, payload, env };
    if handoff_core::memory::is_excluded(&hook.env, &hook.project) {
        return Ok(());
    }
    let (name, reply) = match hook.args.event {
        Event::SessionStart => ("SessionStart", start::session(&hook)?),
        Event::SubagentStart => ("SubagentStart", start::subagent(&hook)?),
        Event::Prompt => ("UserPromptSubmit", start::at_prompt(&hook)?.unwrap_or_else(|| guard::prompt(&hook))),
        Event::PreTool => ("PreToolUse", guard::before(&hook)),
        Event::PostTool => ("PostToolUseFailure", guard::after(&hook)),
        Event::RateLimit => ("StopFailure", rate_limit(&hook)?),
        Event::PreCompact => return pre_compact(&hook),
        Event::Stop | Event::SessionEnd => return catch_up::soon(&hook),
        Event::CatchUp => return catch_up::now(&hook),
        Event::HookStdin => return chf::export(&hook),
        Event::BriefHookStdin => return chf::brief(&hook),
        Event::BriefUpdateStdin => return catch_up::detach(&hook, false),
    };
    hook.payload.answer(name, reply).map_or(Ok(()), |answer| print(format_args!("{answer}\n")))
}

fn rate_limit(hook: &Hook) -> Result<Reply> {
    let message =
        format!("rate limit reached. To carry on now, run `{}` in this folder.", switch_command(hook.payload.host, &hook.env));
    tell(&message);
    catch_up::soon(hook)?;
    Ok(Reply { message: Some(format!("handoff: {message}")), ..Reply::default() })
}

/// Claude Code adds what this prints to its summariser's instructions.
fn pre_compact(hook: &Hook) -> Result<()> {
    if hook.payload.host != Tool::ClaudeCode {
        return Ok(());
    }
    print("Keep the user's corrections and rules word for word, and each dead end with the reason that it failed.\n")
}
