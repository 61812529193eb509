//! An agent's own command line as a summariser: no tools, no hooks, no saved session, no `@path`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::env::Env;
use crate::error::{Result, refuse};
use crate::files::{self, Kind};
use crate::session::Tool;
use crate::{hosts, process};

const TIMEOUT: Duration = Duration::from_secs(600);

const SYSTEM: &str = "You summarise transcripts as JSON.";

pub fn ask(env: &Env, tool: Tool, model: Option<&str>, prompt: &str) -> Result<String> {
    let Some(program) = hosts::program(env, tool) else { refuse!("{} is not on PATH", tool.name()) };
    // An empty folder has no instructions, settings or files for the client to pick up.
    let folder = tempfile::Builder::new().prefix("handoff-summariser").tempdir()?;
    // The clients' own system prompts are long, and about tools.
    let system = folder.path().join("system.md");
    files::write(&system, SYSTEM.as_bytes(), Kind::Private)?;
    let client = || {
        let mut command = Command::new(&program);
        command.current_dir(folder.path()).env(hosts::OFF_SWITCH, "off").env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        command.stderr(std::process::Stdio::piped());
        command
    };
    let mut command = client();
    match tool {
        Tool::ClaudeCode => claude(&mut command),
        Tool::Codex => codex(&mut command, &system, env),
        _ => gemini(command.env("GEMINI_SYSTEM_MD", &system), folder.path())?,
    }
    command.args(model.into_iter().flat_map(|model| ["--model", model]));
    // This provider is for a subscription, which a key in the environment would displace.
    let keys = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"].into_iter().filter_map(|name| Some((name, env.var(name)?)));
    let keys: Vec<_> = keys.filter(|_| tool == Tool::ClaudeCode && env.var("ANTHROPIC_BASE_URL").is_none()).collect();
    keys.iter().fold(&mut command, |command, (name, _)| command.env_remove(name));
    let mut output = process::run(&mut command, prompt.as_bytes(), TIMEOUT)?;
    if !keys.is_empty() && String::from_utf8_lossy(&output.stdout).contains("Not logged in") && !output.status.success() {
        output = process::run(command.envs(keys), prompt.as_bytes(), TIMEOUT)?;
    }
    let stdout = String::from_utf8_lossy(&output.stdout);
    let reply: Value = serde_json::from_str(&stdout).unwrap_or_default();
    if let Some(id) = reply["session_id"].as_str().filter(|_| tool == Tool::Gemini) {
        // Gemini cannot be told not to save.
        process::run(client().args(["--delete-session", id]), b"", Duration::from_secs(30)).ok();
    }
    let said =
        [&reply["result"], &reply["response"], &reply["error"]["message"]].into_iter().find_map(Value::as_str).unwrap_or(&stdout);
    if !output.status.success() || reply["is_error"] == true {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let last = stderr.lines().rfind(|line| line.chars().any(char::is_alphabetic)).unwrap_or_default();
        refuse!("{} ({})", if said.trim().is_empty() { last } else { said.trim() }, output.status);
    }
    Ok(said.to_owned())
}

fn claude(command: &mut Command) {
    command.args(["-p", "--safe-mode", "--no-session-persistence", "--tools", "", "--output-format", "json"]);
    command.args(["--system-prompt", SYSTEM]).env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    // The session that started us is not the summariser's.
    let parents = ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR", "CLAUDE_PID"];
    parents.iter().fold(command, Command::env_remove);
}

fn codex(command: &mut Command, system: &Path, env: &Env) {
    command.args([
        "exec",
        "--ephemeral",
        "--skip-git-repo-check",
        "-s",
        "read-only",
        "-c",
        &format!("model_instructions_file={}", system.display()),
    ]);
    let features = ["hooks", "shell_tool", "unified_exec", "multi_agent", "apps", "plugins", "goals"];
    let settings =
        ["web_search=disabled", "project_doc_max_bytes=0", "skills.include_instructions=false", "agents.enabled=false"];
    // MCP servers can be turned off only by name.
    let config = hosts::codex_config(env);
    let servers =
        config.get("mcp_servers").and_then(toml_edit::Item::as_table_like).into_iter().flat_map(|servers| servers.iter());
    let off = features
        .map(|name| format!("features.{name}=false"))
        .into_iter()
        .chain(servers.map(|(name, _)| format!("mcp_servers.{name}.enabled=false")));
    command.args(off.chain(settings.map(String::from)).flat_map(|setting| ["-c".into(), setting]));
}

fn gemini(command: &mut Command, folder: &Path) -> Result<()> {
    command.args(["--allowed-mcp-server-names", "none", "-e", "none", "-o", "json", "-p", "Reply now."]);
    files::write(
        &folder.join(".gemini/settings.json"),
        br#"{"hooksConfig":{"enabled":false},"tools":{"core":[]}}"#,
        Kind::Private,
    )
}
