//! What is put into each tool's settings, and where.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::env::Env;

use crate::session::Tool;

pub const SKILL: &str = include_str!("assets/handoff.md");
pub const SWITCH_SKILL: &str = include_str!("assets/handoff-switch.md");
const EXPORT_SKILL: &str = include_str!("assets/claude-handoff.md");
const OPENCODE_PLUGIN: &str = include_str!("assets/opencode.js");

/// Our part of one settings file, or a whole file of ours.
#[derive(Clone)]
pub enum Part {
    /// An item of the list `hooks.<event>`, known by the name that `installed::hook_name` gives its command.
    Hook {
        event: &'static str,
        name: &'static str,
        item: Value,
    },
    /// The entry `handoff` of a table of MCP servers.
    Server {
        table: &'static str,
        entry: Value,
    },
    TomlServer {
        program: String,
    },
    StatusLine {
        program: String,
    },
    /// A section of a markdown file.
    Section(&'static str),
    File(String),
}

/// A file, with the parts that it is to have (`true`) and those that it is to lose.
pub struct Wire {
    pub path: PathBuf,
    pub parts: Vec<(Part, bool)>,
}

impl Wire {
    /// "hooks, MCP server".
    pub fn purpose(&self) -> String {
        let name = |(part, _): &(Part, bool)| match part {
            Part::Hook { .. } => "hooks",
            Part::Server { .. } | Part::TomlServer { .. } => "MCP server",
            Part::StatusLine { .. } => "status line",
            Part::File(_) if self.path.ends_with("handoff.js") => "plugin",
            Part::File(_) | Part::Section(_) => "skill",
        };
        let mut names: Vec<_> = self.parts.iter().filter(|(_, is_wanted)| *is_wanted).map(name).collect();
        names.dedup();
        if names.is_empty() { "our entries".into() } else { names.join(", ") }
    }
}

#[derive(Clone, Default)]
pub struct Options {
    /// This program, as the settings are to name it.
    pub program: String,
    /// The checkout to wire up, in place of the user's own settings.
    pub project: Option<PathBuf>,
    pub auto_distill: bool,
    pub no_guard: bool,
    pub no_statusline: bool,
}

/// A host's name for an event, ours, and the matcher.
type Row = (&'static str, &'static str, &'static str);

pub fn events(tool: Tool) -> &'static [Row] {
    match tool {
        Tool::ClaudeCode => &[
            ("SessionStart", "session-start", ""),
            ("UserPromptSubmit", "prompt", ""),
            ("PreToolUse", "pre-tool", "Bash|PowerShell|Edit|MultiEdit|Write"),
            ("PostToolUseFailure", "post-tool", "Bash|PowerShell"),
            // A pipe makes a failure look like a success.
            ("PostToolUse", "post-tool", "Bash|PowerShell"),
            ("SubagentStart", "subagent-start", ""),
            ("PreCompact", "pre-compact", ""),
            ("Stop", "stop", ""),
            ("StopFailure", "rate-limit", "rate_limit"),
            ("SessionEnd", "session-end", ""),
        ],
        Tool::Codex => &[
            ("SessionStart", "session-start", ""),
            ("UserPromptSubmit", "prompt", ""),
            ("PreToolUse", "pre-tool", "Bash|apply_patch"),
            ("PostToolUse", "post-tool", "Bash"),
            ("SubagentStart", "subagent-start", ""),
            ("Stop", "stop", ""),
            ("SessionEnd", "session-end", ""),
        ],
        Tool::Gemini => &[
            ("SessionStart", "session-start", ""),
            ("BeforeAgent", "prompt", ""),
            ("BeforeTool", "pre-tool", "run_shell_command|replace|write_file"),
            ("AfterTool", "post-tool", "run_shell_command|replace|write_file"),
            ("AfterAgent", "stop", ""),
            ("SessionEnd", "session-end", ""),
        ],
        Tool::Cursor => &[
            ("sessionStart", "session-start", ""),
            ("beforeSubmitPrompt", "prompt", ""),
            ("preToolUse", "pre-tool", "Shell|Write"),
            ("postToolUseFailure", "post-tool", "Shell"),
            ("stop", "stop", ""),
        ],
        Tool::Copilot => &[
            ("sessionStart", "session-start", ""),
            ("userPromptSubmitted", "prompt", ""),
            ("preToolUse", "pre-tool", "bash|powershell|edit|create"),
            ("postToolUse", "post-tool", "bash|powershell"),
            ("agentStop", "stop", ""),
        ],
        _ => &[],
    }
}

impl Options {
    /// The program as the first word of a shell command.
    pub fn quoted(&self, is_powershell: bool) -> String {
        match shlex::try_quote(&self.program).unwrap_or_default() {
            plain if plain == self.program => plain.into(),
            _ if is_powershell => format!("& '{}'", self.program.replace('\'', "''")),
            quoted => quoted.into(),
        }
    }

    fn hook(&self, tool: Tool, (event, name, matcher): Row) -> (Part, bool) {
        // Cursor also runs Claude Code's hooks, and drops a duplicate only if it is spelled the same.
        let host = if matches!(tool, Tool::ClaudeCode | Tool::Cursor) { String::new() } else { format!(" --host {}", tool.id()) };
        let is_distilling = self.auto_distill && name == "session-end";
        let command = |is_powershell| {
            format!("{} hook {name}{host}{}", self.quoted(is_powershell), if is_distilling { " --auto-distill" } else { "" })
        };
        let mut native = command(cfg!(windows) && tool != Tool::ClaudeCode);
        // Copilot denies a call whose hook cannot run, and runs a project's Claude Code hooks too.
        if tool == Tool::ClaudeCode && self.project.is_some() && name == "pre-tool" {
            native += " || true";
        }
        let seconds = if tool == Tool::Codex && name == "session-end" { 3 } else { 10 };
        let mut item = match tool {
            Tool::Cursor => json!({ "command": native, "timeout": seconds }),
            Tool::Copilot => {
                json!({ "type": "command", "bash": command(false) + " || true", "powershell": format!("try {{ {} }} catch {{}}; exit 0", command(true)), "timeoutSec": seconds })
            }
            Tool::Gemini => {
                json!({ "hooks": [{ "type": "command", "name": format!("handoff-{name}"), "command": native, "timeout": seconds * 1000 }] })
            }
            _ => json!({ "hooks": [{ "type": "command", "command": native, "timeout": seconds }] }),
        };
        if !matcher.is_empty() {
            item["matcher"] = matcher.into();
        }

        (Part::Hook { event, name, item }, !(self.no_guard && name.ends_with("-tool")))
    }

    /// The files of a tool's hooks, its MCP servers and its skills.
    pub(super) fn places(&self, env: &Env, tool: Tool) -> [PathBuf; 3] {
        let folder = ["claude", "codex", "gemini", "cursor", "opencode", "github"][tool as usize];
        let dir = self.project.as_ref().map_or_else(|| super::home(env, tool), |top| top.join(format!(".{folder}")));
        let (hooks, servers) = match tool {
            Tool::ClaudeCode | Tool::Gemini => ("settings.json", "settings.json"),
            Tool::Codex => ("hooks.json", "config.toml"),
            Tool::Cursor => ("hooks.json", "mcp.json"),
            Tool::Opencode if dir.join("opencode.jsonc").exists() => ("plugins/handoff.js", "opencode.jsonc"),
            Tool::Opencode => ("plugins/handoff.js", "opencode.json"),
            _ => ("hooks/handoff.json", "mcp-config.json"),
        };
        let servers = match (tool, &self.project) {
            (Tool::ClaudeCode, Some(top)) => top.join(".mcp.json"),
            (Tool::Copilot, Some(_)) => dir.join("mcp.json"),
            (Tool::ClaudeCode, None) => env.dir("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
            _ => dir.join(servers),
        };
        [dir.join(hooks), servers, dir.join("skills")]
    }

    /// Everything that `setup` gives one tool.
    pub fn wires(&self, env: &Env, tool: Tool) -> Vec<Wire> {
        let [hooks, servers, skills] = self.places(env, tool);
        let program = self.program.clone();
        let server = match tool {
            Tool::Codex => Part::TomlServer { program },
            Tool::Opencode => Part::Server { table: "mcp", entry: json!({ "type": "local", "command": [program, "mcp"] }) },
            Tool::Copilot => Part::Server {
                table: "mcpServers",
                entry: json!({ "type": "local", "command": program, "args": ["mcp"], "tools": ["*"] }),
            },
            _ => Part::Server { table: "mcpServers", entry: json!({ "command": program, "args": ["mcp"] }) },
        };
        let mut parts: Vec<_> = events(tool).iter().map(|row| self.hook(tool, *row)).collect();
        match tool {
            Tool::Opencode => {
                let plugin = OPENCODE_PLUGIN.replace("PROGRAM = \"handoff\"", &format!("PROGRAM = {}", json!(self.program)));
                parts.push((Part::File(plugin.replace("GUARD = true", &format!("GUARD = {}", !self.no_guard))), true));
            }
            // A project's status line would hide the person's own.
            Tool::ClaudeCode if self.project.is_none() => {
                parts.push((Part::StatusLine { program: self.quoted(false) }, !self.no_statusline))
            }
            _ => {}
        }
        let mut wires = vec![Wire { path: hooks, parts }];
        match wires[0].path == servers {
            true => wires[0].parts.push((server, true)),
            false => wires.push(Wire { path: servers, parts: vec![(server, true)] }),
        }
        let is_named = super::on_path(env, "handoff").is_some();
        let skill = |path, text: &str| {
            let text = if is_named { text.into() } else { text.replace("\nhandoff ", &format!("\n{} ", self.quoted(false))) };
            Wire { path, parts: vec![(Part::File(text), true)] }
        };
        wires.push(skill(skills.join("handoff/SKILL.md"), SKILL));
        match tool {
            Tool::ClaudeCode => wires.push(skill(skills.join("handoff-switch/SKILL.md"), SWITCH_SKILL)),
            Tool::Cursor => wires.push(skill(skills.with_file_name("commands").join("handoff-switch.md"), SWITCH_SKILL)),
            _ => {}
        }
        wires
    }

    /// What claude-handoff's `--install-hook`, `--install-brief-hook` and `--install-skill` give Claude Code.
    pub fn chf_wires(&self, env: &Env, [hook, brief, skill]: [bool; 3]) -> Vec<Wire> {
        let rows = [
            (hook, "SessionEnd", "--hook-stdin"),
            (hook, "PreCompact", "--hook-stdin"),
            (brief, "SessionStart", "--brief-hook-stdin"),
            (brief, "SessionEnd", "--brief-update-stdin"),
            (brief, "PreCompact", "--brief-update-stdin"),
        ];
        let part = |(_, event, name): (bool, _, _)| {
            let item = json!({ "hooks": [{ "type": "command", "command": format!("{} {name}", self.quoted(false)) }] });
            (Part::Hook { event, name, item }, true)
        };
        let home = super::home(env, Tool::ClaudeCode);
        let mut wires =
            vec![Wire { path: home.join("settings.json"), parts: rows.into_iter().filter(|row| row.0).map(part).collect() }];
        wires.retain(|wire| !wire.parts.is_empty());
        if skill {
            let section = "# claude-handoff\nWhen the user types `/claude-handoff`, use the claude-handoff skill.\n";
            wires.push(Wire {
                path: home.join("skills/claude-handoff/SKILL.md"),
                parts: vec![(Part::File(EXPORT_SKILL.into()), true)],
            });
            wires.push(Wire { path: home.join("CLAUDE.md"), parts: vec![(Part::Section(section), true)] });
        }
        wires
    }
}
