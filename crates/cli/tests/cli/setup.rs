//! Wiring tools up, checking it, and undoing it.

use proptest::prelude::*;

use crate::world::{World, seeded};

const SETTINGS: &str = "home/.claude/settings.json";

#[cfg(unix)]
#[test]
fn what_each_tool_is_given() {
    let world = World::new();
    const ALL: [&str; 4] = ["setup", "--yes", "--tool", "claude-code,codex,gemini,cursor,opencode,copilot"];
    let told = world.ok(&ALL);
    let files = [
        ".claude/settings.json",
        ".claude.json",
        ".codex/hooks.json",
        ".codex/config.toml",
        ".gemini/settings.json",
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        ".config/opencode/opencode.json",
        ".copilot/hooks/handoff.json",
        ".copilot/mcp-config.json",
    ];
    let shown = files
        .map(|file| format!("{file}: {}", world.read(&format!("home/{file}")).split_whitespace().collect::<Vec<_>>().join(" ")));
    insta::assert_snapshot!(told + &shown.join("\n\n").replace(env!("CARGO_BIN_EXE_handoff"), "PROGRAM"));
    assert_eq!(world.ok(&ALL).matches("nothing to change").count(), 6);
    assert_eq!(world.ok(&["doctor"]).lines().filter(|line| line.ends_with(" ran")).count(), 6);
    world.ok(&["setup", "--undo", "--yes"]);
    assert!(
        [".claude", ".claude.json", ".codex", ".gemini", ".cursor", ".config", ".copilot"]
            .iter()
            .all(|dir| world.everything_in(&format!("home/{dir}")).is_empty())
    );
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn undoing_restores_the_bytes(
        body in prop::sample::select(vec![
            "", "{}", "{ \"hooks\": {} }", "{\"hooks\":{\"Stop\":[]},\"model\":\"opus\"}",
            "// mine\n{\n\t\"statusLine\": {\"type\": \"command\", \"command\": \"echo \\\"it's\\\" $(date)\"},\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"say done\"}]},],},\n}\n",
        ]),
        toml in prop::sample::select(vec!["", "model = \"x\" # mine", "[mcp_servers.other]\ncommand = \"y\"\n\n[tui]\na.b = 1\n", "mcp_servers = { other = { command = \"y\" } }\n"]),
        mark in prop::sample::select(vec!["", "\u{feff}"]),
        newline in prop::sample::select(vec!["\n", "\r\n"]),
    ) {
        let world = World::new();
        let files = [(SETTINGS, body), ("home/.codex/config.toml", toml)].map(|(file, text)| (file, format!("{mark}{}", text.replace('\n', newline))));
        files.iter().for_each(|(file, text)| drop(world.write(file, text)));
        world.ok(&["setup", "--yes"]);
        prop_assert!(files.iter().all(|(file, _)| world.read(file).contains("handoff") && world.read(file).starts_with(mark)));
        world.ok(&["setup", "--yes", "--undo"]);
        for (file, text) in files {
            prop_assert_eq!(world.read(file), text);
        }
    }
}

#[test]
fn later_changes_survive_an_undo_and_a_broken_file_is_refused() {
    let world = World::new();
    let own = r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"handoff hook stop && say done"}]}]}}"#;
    world.write(SETTINGS, own);
    assert!(world.ok(&["setup", "--dry-run"]).contains("hook session-start") && world.fails(&["setup"]).contains("--yes"));
    assert_eq!(world.read(SETTINGS), own);
    world.ok(&["setup", "--yes"]);
    world.write(SETTINGS, world.read(SETTINGS).replacen('{', "{\"model\":\"opus\",", 1));
    world.ok(&["setup", "--yes", "--undo"]);
    assert_eq!(
        world.read(SETTINGS).parse::<serde_json::Value>().unwrap(),
        own.replacen('{', "{\"model\":\"opus\",", 1).parse::<serde_json::Value>().unwrap()
    );
    world.write(SETTINGS, "{\"a\": 1 \"b\": 2}");
    world.write("home/.claude/skills/handoff/SKILL.md", "My own skill");
    let told = world.fails(&["setup", "--yes"]);
    assert!(
        told.contains("settings.json: not valid JSON") && told.contains("SKILL.md: it was not installed by handoff"),
        "{told}"
    );
    assert_eq!(
        [world.read(SETTINGS), world.read("home/.claude/skills/handoff/SKILL.md")],
        ["{\"a\": 1 \"b\": 2}", "My own skill"]
    );
}

#[cfg(unix)]
#[test]
fn a_symlink_and_a_mode_are_kept_and_a_path_with_a_space_runs() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let world = World::new();
    let real = world.write("dotfiles/settings.json", r#"{"statusLine":{"type":"command","command":"echo 'my own'"}}"#);
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    std::fs::create_dir(world.path("home/.claude")).unwrap();
    symlink(&real, world.path(SETTINGS)).unwrap();
    let program = world.write("my programs/handoff", "");
    assert!(world.process("install").args([env!("CARGO_BIN_EXE_handoff"), &program]).status().unwrap().success());
    assert!(world.process(&program).args(["setup", "--yes"]).output().unwrap().status.success());
    assert!(world.path(SETTINGS).is_symlink() && std::fs::metadata(&real).unwrap().permissions().mode() & 0o777 == 0o600);
    assert!(world.ok(&["doctor"]).contains("Claude Code: 10 hooks ran"));
    let settings: serde_json::Value = world.read(SETTINGS).parse().unwrap();
    assert_eq!(
        world.process("sh").args(["-c", settings["statusLine"]["command"].as_str().unwrap()]).output().unwrap().stdout,
        b"my own\n"
    );
    std::fs::remove_file(program).unwrap();
    assert!(world.finish(&mut world.command(&["doctor"]), 1).0.contains("fix: handoff setup --tool claude-code"));
}

#[test]
fn the_install_flags_of_claude_handoff_undo_themselves() {
    let world = World::new();
    let files = [(SETTINGS, "{\n  \"model\": \"opus\"\n}\n"), ("home/.claude/CLAUDE.md", "# Mine\nBe brief.\n")];
    files.iter().for_each(|(file, text)| drop(world.write(file, text)));
    let flags = |verb: &str| ["hook", "brief-hook", "skill"].map(|what| world.ok(&["export", &format!("--{verb}-{what}")]));
    flags("install");
    flags("install");
    assert_eq!(
        (world.read(SETTINGS).matches("-stdin").count(), world.read(files[1].0).matches("# claude-handoff").count()),
        (5, 1)
    );
    flags("uninstall");
    assert!(files.iter().all(|(file, text)| world.read(file) == *text) && !world.path("home/.claude/skills").exists());
}

#[test]
fn recipes_only_print_and_a_project_is_wired_in_its_own_files() {
    let world = World::new();
    assert!(
        world.ok(&["install", "--tool", "cursor"]).contains("\"sessionStart\"")
            && world.ok(&["uninstall", "--tool", "claude-desktop"]).contains("mcpServers")
    );
    world.ok(&["setup", "--yes", "--project", "--no-guard", "--tool", "claude-code"]);
    let settings = world.read("shop/.claude/settings.json");
    assert!(settings.contains("session-start") && !settings.contains("pre-tool") && world.everything_in("home").is_empty());
}

#[test]
fn the_plugin_holds_what_setup_installs() {
    use handoff_core::hosts::wiring;
    let read = |file: &str| std::fs::read_to_string(format!("{}/../../plugin/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert_eq!([read("skills/handoff/SKILL.md"), read("skills/handoff-switch/SKILL.md")], [wiring::SKILL, wiring::SWITCH_SKILL]);
    assert!(read(".claude-plugin/plugin.json").contains(env!("CARGO_PKG_VERSION")));
    let hooks: serde_json::Value = read("hooks/hooks.json").parse().unwrap();
    for (event, name, matcher) in wiring::events(handoff_core::session::Tool::ClaudeCode) {
        let item = &hooks["hooks"][event][0];
        assert!(
            item["matcher"].as_str().unwrap_or_default() == *matcher
                && item.to_string().contains(&format!("hook {name} --plugin"))
        );
    }
}

#[test]
fn running_setup_again_keeps_the_earlier_choices() {
    let world = World::new();
    world.ok(&["setup", "--yes", "--tool", "claude-code", "--auto-distill", "--no-guard", "--no-statusline"]);
    assert!(world.ok(&["setup", "--yes"]).contains("Claude Code: nothing to change"));
}

#[test]
fn another_server_of_our_name_and_a_status_line_built_on_ours_are_left() {
    let world = World::new();
    let files = [
        ("home/.claude.json", r#"{"mcpServers":{"handoff":{"command":"npx","args":["other"]}}}"#),
        ("home/.codex/config.toml", "[mcp_servers.handoff]\nurl = \"http://localhost:1\"\n"),
        (SETTINGS, r#"{"statusLine":{"type":"command","command":"handoff statusline | head -1"}}"#),
    ];
    files.iter().for_each(|(file, text)| drop(world.write(file, text)));
    assert_eq!(world.fails(&["setup", "--yes", "--tool", "claude-code,codex"]).matches("already called handoff").count(), 2);
    world.ok(&["setup", "--undo", "--yes"]);
    assert_eq!(files.map(|(file, _)| world.read(file)), files.map(|(_, text)| text));
}

#[test]
fn a_last_comment_in_codexs_settings_stays_out_of_our_table() {
    let (world, file) = (World::new(), "home/.codex/config.toml");
    world.write(file, "model = \"a\"\n# approval_policy = \"never\"\n");
    world.ok(&["setup", "--yes", "--tool", "codex"]);
    assert!(world.read(file).starts_with("model = \"a\"\n# approval_policy = \"never\"\n\n[mcp_servers.handoff]"));
    world.write(file, world.read(file).replace("\"a\"", "\"b\""));
    world.ok(&["setup", "--undo", "--yes"]);
    assert_eq!(world.read(file), "model = \"b\"\n# approval_policy = \"never\"\n");
}
