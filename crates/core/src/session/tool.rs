//! The tools whose sessions can be read.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    Opencode,
    Copilot,
    ClaudeAi,
    Chatgpt,
    #[default]
    Paste,
}

/// Each tool with its name on the command line and its name in prose.
const NAMES: [(Tool, &str, &str); 9] = [
    (Tool::ClaudeCode, "claude-code", "Claude Code"),
    (Tool::Codex, "codex", "Codex"),
    (Tool::Gemini, "gemini", "Gemini CLI"),
    (Tool::Cursor, "cursor", "Cursor"),
    (Tool::Opencode, "opencode", "OpenCode"),
    (Tool::Copilot, "copilot", "Copilot CLI"),
    (Tool::ClaudeAi, "claude-ai", "claude.ai"),
    (Tool::Chatgpt, "chatgpt", "ChatGPT"),
    (Tool::Paste, "paste", "pasted text"),
];

impl Tool {
    /// The tools that run on this machine and keep their sessions on it.
    pub const LOCAL: [Self; 6] = [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::Cursor, Self::Opencode, Self::Copilot];

    pub fn id(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].2
    }
}

impl FromStr for Tool {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let typed = typed.to_lowercase().replace([' ', '_', '.'], "-");
        let id = match typed.trim_end_matches("-cli") {
            "claude" => "claude-code",
            "cursor-agent" => "cursor",
            id => id,
        };
        let known = NAMES.iter().find(|(_, name, _)| *name == id).map(|(tool, ..)| *tool);
        known.ok_or_else(|| format!("no such tool; choose from {}", NAMES.map(|(_, id, _)| id).join(", ")))
    }
}
