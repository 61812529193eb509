//! Recognising what of ours is already in a tool's settings.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::wiring::Options;
use crate::env::Env;
use crate::error::Result;
use crate::session::Tool;

impl Options {
    /// These options, with what an earlier set-up of a tool chose.
    pub fn with_earlier(&self, env: &Env, tool: Tool) -> Self {
        let hooks = self.installed(env, tool).unwrap_or_default();
        let has = |name: &str| hooks.iter().any(|hook| hook.name == name);
        let status = super::settings(&self.places(env, tool)[0]).unwrap_or_default()["statusLine"]["command"]
            .as_str()
            .and_then(own_arguments);
        // Only `setup` installs the prompt hook, so without it nothing was chosen.
        Self {
            auto_distill: self.auto_distill || hooks.iter().any(|hook| hook.command.contains(" --auto-distill")),
            no_guard: self.no_guard || (has("prompt") && !has("pre-tool")),
            no_statusline: self.no_statusline || (has("prompt") && status.is_none()),
            ..self.clone()
        }
    }

    /// The hooks of ours that a tool's settings hold.
    pub fn installed(&self, env: &Env, tool: Tool) -> Result<Vec<Installed>> {
        let [file, ..] = self.places(env, tool);
        let Some(text) = crate::files::load_text(&file)? else { return Ok(Vec::new()) };
        if tool == Tool::Opencode {
            let program = crate::text::between(&text, "PROGRAM = ", ";\n").and_then(|program| serde_json::from_str(program).ok());
            let command = Self { program: program.unwrap_or_default(), ..Self::default() }.quoted(false) + " hook session-start";
            return Ok(vec![Installed {
                file,
                command,
                event: "plugin's".into(),
                name: "session-start".into(),
                ..Installed::default()
            }]);
        }
        let settings = super::settings(&file)?;
        let mut found = Vec::new();
        for (event, items) in settings["hooks"].as_object().into_iter().flatten() {
            for (group, item) in items.as_array().into_iter().flatten().enumerate() {
                for (index, handler) in
                    item["hooks"].as_array().map_or(std::slice::from_ref(item), Vec::as_slice).iter().enumerate()
                {
                    let Some((command, name)) =
                        command_of(handler).and_then(|command| Some((command.into(), hook_name(command)?)))
                    else {
                        continue;
                    };
                    let matcher = item["matcher"].as_str().map(str::to_owned);
                    found.push(Installed {
                        file: file.clone(),
                        event: event.clone(),
                        place: (group, index),
                        matcher,
                        handler: handler.clone(),
                        command,
                        name,
                    });
                }
            }
        }
        Ok(found)
    }
}

#[derive(Default)]
pub struct Installed {
    pub file: PathBuf,
    pub event: String,
    /// Its group's index, and its own in the group.
    pub place: (usize, usize),
    pub matcher: Option<String>,
    pub handler: Value,
    pub command: String,
    pub name: String,
}

pub(super) fn command_of(handler: &Value) -> Option<&str> {
    handler["command"].as_str().or(handler["bash"].as_str())
}

/// The arguments of a command that runs this program, or one that it replaces.
pub(super) fn own_arguments(command: &str) -> Option<Vec<String>> {
    let mut words = shlex::split(command.trim_start_matches("& "))?.into_iter();
    is_own_program(&words.next()?).then(|| words.collect())
}

pub(super) fn is_own_program(path: &str) -> bool {
    Path::new(crate::text::file_name(path))
        .file_stem()
        .is_some_and(|stem| ["handoff", "chf", "claude-handoff"].iter().any(|own| stem == *own))
}

pub(super) const NAME_TAKEN: &str = "another MCP server is already called handoff; rename it first";

/// Which of our hooks a command is. One that a person has built on is theirs.
pub(super) fn hook_name(command: &str) -> Option<String> {
    let is_plain =
        !command.trim_start_matches("& ").trim_end_matches(" || true").rsplit('\'').next()?.contains(['&', '|', ';', '>']);
    match &own_arguments(command).filter(|_| is_plain)?[..] {
        [hook, name, ..] if hook == "hook" => Some(name.clone()),
        [flag] if flag.ends_with("-stdin") => Some(flag.clone()),
        _ => None,
    }
}

/// Whether Claude Code has the plugin, which brings hooks, server and skills of its own.
pub fn has_plugin(env: &Env) -> bool {
    let settings = super::settings(&super::home(env, Tool::ClaudeCode).join("settings.json")).unwrap_or_default();
    settings["enabledPlugins"]
        .as_object()
        .into_iter()
        .flatten()
        .any(|(name, is_on)| name.starts_with("handoff@") && *is_on == true)
}
