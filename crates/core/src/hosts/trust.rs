//! Whether a tool will run the hooks that it was given. Trust is only ever read, never granted.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::installed::Installed;
use crate::env::Env;
use crate::files::load_text;
use crate::session::Tool;

/// What the person must do before a tool runs its hooks, if it asks for anything.
pub fn step(tool: Tool) -> Option<&'static str> {
    match tool {
        Tool::Codex => Some("start `codex` and choose to trust the hooks when it asks; until then it skips them silently"),
        Tool::Gemini => Some("trust each project's folder when `gemini` asks; it runs no hook in an untrusted folder"),
        _ => None,
    }
}

pub fn is_trusted(env: &Env, tool: Tool, hook: &Installed) -> bool {
    match tool {
        Tool::Codex => {
            let event: String =
                hook.event.chars().map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() }).collect();
            let event = event.trim_start_matches('_');
            let handler = json!({ "async": false, "command": hook.command, "timeout": hook.handler["timeout"].as_u64().unwrap_or(600), "type": "command" });
            let mut identity = json!({ "event_name": event, "hooks": [handler] });
            hook.matcher.iter().for_each(|matcher| identity["matcher"] = matcher.as_str().into());
            let config = super::codex_config(env);
            let key = format!("{}:{event}:{}:{}", hook.file.display(), hook.place.0, hook.place.1);
            let stored =
                ["hooks", "state", &key, "trusted_hash"].into_iter().try_fold(config.as_item(), |item, name| item.get(name));
            stored.and_then(toml_edit::Item::as_str)
                == Some(&format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string()))))
        }
        Tool::Gemini => {
            let text = load_text(&super::home(env, tool).join("trustedFolders.json")).ok().flatten().unwrap_or_default();
            let folders: serde_json::Map<String, Value> = serde_json::from_str(&text).unwrap_or_default();
            let covers = |(folder, level): (&String, &Value)| match level.as_str() {
                Some("TRUST_FOLDER") => env.cwd.starts_with(folder),
                Some("TRUST_PARENT") => Path::new(folder).parent().is_some_and(|parent| env.cwd.starts_with(parent)),
                _ => false,
            };
            folders.iter().any(covers) || env.var("GEMINI_CLI_TRUST_WORKSPACE") == Some("true")
        }
        _ => true,
    }
}
