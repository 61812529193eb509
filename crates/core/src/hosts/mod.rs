//! The tools that run us: where they are, how they are started, wired up and answered.

pub mod edit;
pub mod installed;
mod json;
pub mod launch;
pub mod protocol;
pub mod quota;
mod toml;
pub mod trust;
pub mod visit;
pub mod wiring;

use std::path::PathBuf;

pub use json::settings;

use crate::env::Env;
use crate::session::Tool;
use crate::sources;

/// Set to `off`, this variable makes every hook do nothing.
pub const OFF_SWITCH: &str = "HANDOFF_HOOKS";

/// The folder of a tool's user settings.
pub fn home(env: &Env, tool: Tool) -> PathBuf {
    match tool {
        Tool::ClaudeCode => sources::claude::home(env),
        Tool::Codex => sources::codex::home(env),
        Tool::Gemini => sources::gemini::home(env),
        Tool::Copilot => sources::copilot::home(env),
        Tool::Opencode => env.dir("XDG_CONFIG_HOME", ".config").join("opencode"),
        _ => env.dir("CURSOR_CONFIG_DIR", ".cursor"),
    }
}

/// Codex's settings; empty if they cannot be read.
pub(crate) fn codex_config(env: &Env) -> toml_edit::DocumentMut {
    let text = crate::files::load_text(&home(env, Tool::Codex).join("config.toml")).ok().flatten();
    text.and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// A program on PATH, which on Windows may be a `.cmd` shim.
pub fn on_path(env: &Env, name: &str) -> Option<PathBuf> {
    which::which_in(name, env.var("PATH"), &env.cwd).ok()
}

/// A tool's terminal program, if it is installed.
pub fn program(env: &Env, tool: Tool) -> Option<PathBuf> {
    let name = match tool {
        Tool::ClaudeCode => "claude",
        Tool::Cursor => "cursor-agent",
        other => Tool::LOCAL.contains(&other).then(|| other.id())?,
    };
    on_path(env, name)
}

pub fn installed(env: &Env) -> Vec<Tool> {
    Tool::LOCAL.into_iter().filter(|tool| home(env, *tool).is_dir() || program(env, *tool).is_some()).collect()
}
