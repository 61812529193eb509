//! Sessions recorded from the real clients, and the whole note that each gives.

use crate::world::{World, fixture, section};

fn check(world: &World, name: &str, path: &str) {
    let (note, problems) = world.finish(&mut world.command(&["export", path, "-o", "-", "--debug"]), 0);
    assert_eq!(problems, "", "{name}");
    insta::assert_snapshot!(
        name.replace(['/', '.'], "_"),
        note.lines().filter(|line| !line.starts_with("> `handoff show")).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn claude_code() {
    let world = World::new();
    let files: Vec<_> = handoff_core::files::entries(fixture("claude").as_ref()).filter(|entry| entry.path().is_file()).collect();
    assert_eq!(files.len(), 16);
    for file in files {
        check(&world, &format!("claude/{}", &file.file_name().to_str().unwrap()[..8]), file.path().to_str().unwrap());
    }
}

#[test]
fn codex_gemini_and_copilot() {
    let world = World::new();
    let names = [
        "codex/0.20.0.jsonl",
        "codex/0.46.0.jsonl",
        "codex/0.140.0.jsonl",
        "codex/0.177.4-direct-tools.jsonl",
        "gemini/0.36.0.json",
        "gemini/0.56.0.jsonl",
        "gemini/0.72.0-tui.jsonl",
        "gemini/0.72.0-headless.jsonl",
        "gemini/saved-chat.json",
        "copilot/rejected.jsonl",
    ];
    names.iter().for_each(|name| check(&world, name, &fixture(name)));
}

#[test]
fn a_codex_rewind_leads_back_through_its_base_and_drops_the_abandoned_turn() {
    let rewound = "codex/sessions/2027/01/02/rollout-2027-01-02T16-31-54-01a2d73d-916a-74f2-966b-f9571425b0ce_01a2d73e-4d79-7761-aa05-a2589ee6fce4.jsonl";
    check(&World::new(), "codex/rewound", &fixture(rewound));
}

#[test]
fn a_packed_rollout_reads_as_the_plain_one_whatever_its_name() {
    let (world, plain) = (World::new(), fixture("codex/0.177.4-direct-tools.jsonl"));
    let packed = world.write("anything", zstd::encode_all(std::fs::File::open(&plain).unwrap(), 1).unwrap());
    assert_eq!(
        world.json(&["export", &packed, "--json", "-o", "-"])["facts"],
        world.json(&["export", &plain, "--json", "-o", "-"])["facts"]
    );
}

#[test]
fn copilot_has_its_todos_beside_the_transcript() {
    let world = World::new();
    let events = world.write("session/events.jsonl", std::fs::read(fixture("copilot/shop.jsonl")).unwrap());
    world.database("session/session.db", &std::fs::read_to_string(fixture("copilot/todos.sql")).unwrap());
    check(&world, "copilot/shop", &events);
}

#[test]
fn opencode() {
    let world = World::new();
    for name in ["v1.19.5-shop", "v2.2.5-shop", "v1-then-v2-mixed"] {
        world.database(name, &std::fs::read_to_string(fixture(&format!("opencode/{name}.sql"))).unwrap());
    }
    check(&world, "opencode/1", "../v1.19.5-shop");
    check(&world, "opencode/2", "../v2.2.5-shop");
    assert_eq!(world.json(&["list", "../v1-then-v2-mixed", "--json"]).as_array().unwrap().len(), 2);
}

#[test]
fn subagents_and_tool_calls_are_shown_on_request() {
    let world = World::new();
    let note = world.ok(&[
        "export",
        &fixture("claude/55fa79dd-fa08-4f99-9509-3693bab7c0d5.jsonl"),
        "-o",
        "-",
        "--include-sidechains",
        "--include-tools",
    ]);
    assert!(section(&note, "Subagents").contains("List every caller of total()."), "{note}");
    assert!(section(&note, "Tool calls").contains("- Bash → seq 1 20000 [55fa79:"), "{note}");
}
