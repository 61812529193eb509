//! `install` and `uninstall`, which only print.

use anyhow::Result;
use handoff_core::Env;
use handoff_core::hosts::wiring::Options;
use handoff_core::session::Tool;

use super::setup;
use crate::args::{Target, Usage};
use crate::system::print;

#[derive(clap::Args)]
pub struct Args {
    /// claude-code, claude-desktop, codex, gemini, cursor, opencode or copilot
    #[arg(long)]
    tool: Option<Target>,
}

pub fn run(args: &Args, is_undo: bool, env: &Env) -> Result<()> {
    let Some(Target(tool)) = args.tool else {
        let undo = if is_undo { " --undo" } else { "" };
        return Err(
            Usage(format!("this prints the steps for one --tool; `handoff setup{undo}` takes them for every tool")).into()
        );
    };
    let options = Options { program: setup::program(env, "handoff", false)?, ..Options::default() };
    let Some(tool) = tool.filter(|tool| Tool::LOCAL.contains(tool)) else {
        let entry = serde_json::json!({ "mcpServers": { "handoff": { "command": options.program, "args": ["mcp"] } } });
        return print(match is_undo {
            true => "Remove the entry \"handoff\" from \"mcpServers\" in the app's settings (claude_desktop_config.json for Claude Desktop).\n".into(),
            false => format!(
                "This app has no hooks. `handoff switch claude-desktop` copies the note for pasting, and `handoff capture` files what comes back.\n\
                 For its MCP settings (claude_desktop_config.json for Claude Desktop), where each tool then takes a `project`:\n\n{entry:#}\n"
            ),
        });
    };
    print(format_args!(
        "`handoff setup --tool {}{}` does this for you. By hand:\n",
        tool.id(),
        if is_undo { " --undo" } else { "" }
    ))?;
    options.wires(env, tool).iter().try_for_each(|wire| match is_undo {
        true => print(format_args!("  remove handoff's {} from {}\n", wire.purpose(), wire.path.display())),
        false => print(format_args!("\n# Merge into {}\n{}\n", wire.path.display(), wire.alone()?.trim_end())),
    })
}
