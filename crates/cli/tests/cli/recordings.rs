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

/// A recording's first lines, with constructed ones after them.
fn continued(name: &str, lines: usize, more: &[serde_json::Value]) -> String {
    let (world, recording) = (World::new(), std::fs::read_to_string(fixture(name)).unwrap());
    let lines = recording.lines().take(lines).map(str::to_owned).chain(more.iter().map(|record| record.to_string()));
    world.ok(&["show", &world.write("continued.jsonl", lines.collect::<Vec<_>>().join("\n"))])
}

#[test]
fn a_gemini_rewind_to_a_copied_message_drops_only_from_there() {
    let name = "gemini/0.72.0-tui.jsonl";
    let whole = continued(name, 114, &[]);
    let rewound = continued(name, 114, &[serde_json::json!({ "$rewindTo": "7e7e0d99-d98a-4666-a03a-e02987259c62" })]);
    assert!(whole.contains("Explain @cart.py") && !rewound.contains("Explain @cart.py"), "{rewound}");
    assert_eq!(rewound.lines().skip(2).take(6).collect::<Vec<_>>(), whole.lines().skip(2).take(6).collect::<Vec<_>>());
}

#[test]
fn gemini_keeps_typed_words_and_a_summarys_code_but_not_its_secret() {
    let said = |id: &str, text: &str| serde_json::json!({ "id": id, "type": "user", "content": [{ "text": text }] });
    let summary = "<state_snapshot><overall_goal>Use <button>. <password>Xk29fjq0Lm3z</password></overall_goal></state_snapshot>";
    let more = [
        said("a", "Please continue. But leave the migrations."),
        said("b", "Here is the user's editor context: {}"),
        said("c", summary),
    ];
    let shown = continued("gemini/0.56.0.jsonl", usize::MAX, &more);
    assert!(shown.contains("leave the migrations") && shown.contains("Use <button>. <password>[REDACTED]"), "{shown}");
    assert!(!shown.contains("editor context") && !shown.contains("overall_goal"), "{shown}");
}

#[test]
fn a_codex_rollback_counts_a_turn_that_had_no_words_of_the_users() {
    let event = |payload: serde_json::Value| serde_json::json!({ "type": "event_msg", "payload": payload });
    let said = |text: &str| event(serde_json::json!({ "type": "user_message", "message": text }));
    let more = [
        said("Never use floats."),
        said("Implement the plan."),
        event(serde_json::json!({ "type": "thread_rolled_back", "num_turns": 1 })),
    ];
    assert!(continued("codex/0.46.0.jsonl", usize::MAX, &more).contains("Never use floats."));
}

#[test]
fn a_claude_prompt_with_no_parent_replaces_the_first() {
    let prompt =
        serde_json::json!({ "type": "user", "uuid": "again", "parentUuid": null, "message": { "content": "Start afresh." } });
    let shown = continued("claude/170c88f2-1fea-4acf-8815-570db7100417.jsonl", usize::MAX, &[prompt]);
    assert!(shown.contains("Start afresh.") && shown.matches("· User").count() == 1, "{shown}");
}
