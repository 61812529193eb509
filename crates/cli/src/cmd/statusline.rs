//! `handoff statusline`.

use std::time::Duration;

use anyhow::Result;
use handoff_core::hosts::quota::Limit;
use handoff_core::hosts::visit::Visit;
use handoff_core::session::Tool;
use handoff_core::{Env, process};

use crate::system::{self, print, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Your own status line command, which gets the same input and is shown first
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    wrap: Option<String>,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let status = system::stdin_json().inspect_err(|error| tell(error)).ok().flatten().unwrap_or_default();
    let own = args
        .wrap
        .as_ref()
        .map(|line| process::run(&mut process::shell(line), format!("{status}\n").as_bytes(), Duration::from_secs(30)));
    let own = own.and_then(|output| output.inspect_err(|error| tell(error)).ok()).map(|output| output.stdout).unwrap_or_default();
    let mut out = String::from_utf8_lossy(&own).into_owned();
    let usage = Limit::of_status(&status, env.now);
    let advice = usage.as_ref().map(|_| format!(" · {}", crate::hook::switch_command(Tool::ClaudeCode, env))).unwrap_or_default();
    let limit = usage.or(Limit::of_context(&status, env.now));
    // No hook is told of the limits, so the next one finds the warning here.
    let has_news = |session: &&str| limit.is_some() || Visit::load(env, session).warning(env.now).is_some();
    if let Some(session) = status["session_id"].as_str().filter(has_news) {
        Visit::update(env, session, |visit| visit.warn(limit.as_ref(), env.now)).ok();
    }
    if let Some(warning) = limit.map(|limit| limit.describe(env.now)) {
        out = format!("{}{}\x1b[33m{warning}{advice}\x1b[0m\n", out.trim_end(), if out.trim().is_empty() { "" } else { "\n" });
    }
    print(out)
}
