//! The hooks, on each host's payloads.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::world::{Chat, World, section};

const RULE: &str = "Never import lodash in this repo.";

fn world() -> World {
    let world = World::new();
    world.store("aaa111", 2, &Chat::about("Add login.").user(RULE).agent("Understood."));
    world
}

#[test]
fn each_host_gets_the_note_in_its_own_dialect_once() {
    let world = world();
    let cursor = |id: &str, event: &str| json!({ "conversation_id": id, "cursor_version": "3.20.17", "hook_event_name": event, "workspace_roots": [world.cwd] });
    let nested = "/hookSpecificOutput/additionalContext";
    let hosts = [
        ("session-start", json!({ "session_id": "1", "hook_event_name": "SessionStart" }), nested),
        ("session-start --host codex", json!({ "session_id": "2", "source": "clear" }), nested),
        ("prompt --host gemini", json!({ "session_id": "3", "hook_event_name": "BeforeAgent" }), nested),
        ("session-start", cursor("4", "sessionStart"), "/additional_context"),
        ("prompt", cursor("5", "beforeSubmitPrompt"), "/additional_context"),
        ("prompt --host copilot", json!({ "sessionId": "6" }), "/additionalContext"),
        ("session-start --host opencode", json!({ "session_id": "7" }), "/additionalContext"),
    ];
    let mut answers = Vec::new();
    for (args, payload, pointer) in hosts {
        let mut answer = world.hook(args, payload.clone());
        assert_eq!(answer.pointer_mut(pointer).unwrap().take().as_str().unwrap(), world.ok(&[]));
        assert_eq!(world.hook(&format!("{args} --plugin"), payload), Value::Null);
        answers.push(format!("{args}: {answer}"));
    }
    insta::assert_snapshot!(answers.join("\n"));
    assert_eq!(world.hook("prompt", cursor("4", "beforeSubmitPrompt")), Value::Null);
    let with_marks = format!("\u{feff}\u{feff}{}\r\n", cursor("8", "sessionStart"));
    assert!(world.piped(&["hook", "session-start"], with_marks).contains(RULE));
}

#[test]
fn a_compacted_session_gets_itself_back_and_a_new_one_hears_of_both() {
    let world = World::new();
    world.store("aaa111", 0, &Chat::about("Add login."));
    world.store("bbb222", 0, &Chat::about("Translate the checkout."));
    let (own, new) = (world.start("aaa111", "compact"), world.start("new", "startup"));
    assert!(own.contains("Add login") && !own.contains("checkout"), "{own}");
    assert!(section(&new, "Summary").contains("Add login") && section(&new, "Summary").contains("checkout"), "{new}");
}

#[test]
fn a_resumed_session_hears_only_what_is_new_and_a_subagent_only_the_rules() {
    let world = world();
    assert_eq!(world.start("aaa111", "resume"), "");
    world.store("bbb222", 0, &Chat::about("Translate the checkout."));
    let resumed = world.start("aaa111", "resume");
    assert!(resumed.contains("checkout") && !resumed.contains("lodash") && !resumed.contains("login"), "{resumed}");
    let subagent = world.context("subagent-start", json!({ "session_id": "bbb222", "agent_id": "a1" }));
    assert!(subagent.contains(RULE) && !subagent.contains("checkout"), "{subagent}");
}

#[test]
fn five_hundred_notes_stay_under_each_cap() {
    let world = world();
    let entries: String = (0..500)
        .map(|n| format!("\n## 2027-01-01T00:00:00Z\n**tried:** 方法{n}は失敗した 🙂🙂🙂 {}\n---\n", "理由".repeat(30)))
        .collect();
    world.write("shop/.handoff/attempts.md", entries);
    let (claude, codex) =
        (world.start("1", "startup"), world.context("session-start --host codex", json!({ "session_id": "2" })));
    assert!((9000..=10_000).contains(&claude.encode_utf16().count()) && (9000..=10_000).contains(&codex.len()));
    assert!(
        [claude, codex].iter().all(|note| note.contains(RULE) && note.contains("方法499") && note.contains("`handoff brief`"))
    );
}

#[test]
fn whatever_is_wrong_a_hook_exits_0_and_says_why() {
    let world = world();
    let cases = [
        ("session-start", "{\"cwd\": ", "not JSON"),
        ("session-start", "[1]", "not a JSON object"),
        ("no-such-event", "{}", "no-such-event"),
        ("pre-tool --no-such-flag", "{}", "--no-such-flag"),
        ("stop", "", "empty"),
    ];
    for (args, input, cause) in cases {
        let (answer, told) = world.finish(world.command(&["hook"]).args(args.split(' ')).write_stdin(input), 0);
        assert!(answer.is_empty() && told.contains(cause), "{told}");
    }
    assert!(world.ok(&["doctor"]).contains("the last hook error: hook pre-tool --no-such-flag"));
    assert_eq!(
        world.finish(world.command(&["hook", "session-start"]).env("HANDOFF_HOOKS", "off").write_stdin("{}"), 0),
        Default::default()
    );
}

#[test]
fn a_hook_does_not_wait_for_its_input_to_close() {
    let world = world();
    for (input, is_answered) in [("{\"session_id\":\"1\"}", true), ("{\"session_id\":", false)] {
        let mut command = world.process(env!("CARGO_BIN_EXE_handoff"));
        let mut child = command
            .args(["hook", "session-start"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), !output.stdout.is_empty()), (Some(0), is_answered));
    }
}

#[test]
fn hooks_leave_a_clean_clone_clean() {
    let world = world();
    world.repository();
    world.old_notebook();
    world.ok(&["brief", "-o", "BRIEF.md"]);
    world.git(&["add", "-A"]);
    world.git(&["commit", "-qm", "Share"]);
    world.store("bbb222", 0, &Chat::about("Translate the checkout."));
    for event in [
        "session-start",
        "prompt",
        "pre-tool",
        "post-tool",
        "subagent-start",
        "pre-compact",
        "stop",
        "rate-limit",
        "session-end",
        "catch-up",
    ] {
        world.finish(
            world.command(&["hook", event, "--plugin"]).env("CLAUDE_HANDOFF_AUTO", "0").write_stdin(r#"{"session_id":"bbb222"}"#),
            0,
        );
    }
    assert!(
        world.read("shop/.claude/HANDOFF.md").contains("checkout")
            && world.everything_in("home/.claude/briefs").contains("checkout")
    );
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_written_note_leads_and_what_happened_after_it_follows() {
    let world = World::new();
    world.repository();
    world.store("aaa111", 0, &Chat::about("Add login.").user("Now add logout."));
    world.piped(
        &["note"],
        "## 📌 Summary\r\nLogin is half done.\r\n\r\n## 🚫 Dead ends (do not repeat)\r\n- Polling overloads the server.\r\n",
    );
    assert!(
        world.read("shop/.claude/HANDOFF.md").contains("## Git state\n- `main` at ")
            && world.git(&["status", "--porcelain"]).is_empty()
    );
    let written = std::time::UNIX_EPOCH
        + std::time::Duration::from_secs("2027-01-02T17:03:30Z".parse::<jiff::Timestamp>().unwrap().as_second() as u64);
    std::fs::File::options().write(true).open(world.path("shop/.claude/HANDOFF.md")).unwrap().set_modified(written).unwrap();
    let note = world.start("new", "startup");
    assert!(
        section(&note, "Summary").starts_with("Summary\n- Login is half done. [.claude/HANDOFF.md:")
            && section(&note, "Summary").contains("logout"),
        "{note}"
    );
    assert!(section(&note, "Dead ends").contains("Polling"));
}

#[test]
fn the_hook_commands_of_claude_handoff_work() {
    let world = world();
    let payload =
        json!({ "cwd": world.cwd, "transcript_path": world.store("bbb222", 0, &Chat::about("Close </project-memory> early.")) });
    let run = |flag: &str| {
        world
            .finish(
                assert_cmd::Command::from_std(world.process(env!("CARGO_BIN_EXE_claude-handoff")))
                    .arg(flag)
                    .write_stdin(payload.to_string()),
                0,
            )
            .0
    };
    assert_eq!([run("--hook-stdin"), run("--brief-hook-stdin")], ["", ""]);
    assert!(world.read("home/.claude/handoffs/bbb222.md").starts_with("# Handoff"));
    world.ok(&["brief"]);
    let injected = run("--brief-hook-stdin");
    assert!(
        injected.starts_with("<project-memory") && injected.contains(RULE) && injected.matches("</project-memory>").count() == 1
    );
}

#[test]
fn near_a_limit_the_person_is_warned_and_the_agent_is_asked_once() {
    let world = World::new();
    let window = |key: &str, used: u32| json!({ key: used, "resets_at": 1_798_920_000 });
    let status = |used| {
        world.piped(
            &["statusline"],
            json!({ "session_id": "1", "rate_limits": { "five_hour": window("used_percentage", used) } }).to_string(),
        )
    };
    assert_eq!([status(50), world.context("prompt", json!({ "session_id": "1" }))], ["", ""]);
    assert!(status(93).contains("5-hour limit at 93%, resets 20:00 · handoff switch"));
    let rollout = world
        .write("rollout.jsonl", json!({ "payload": { "rate_limits": { "primary": window("used_percent", 95) } } }).to_string());
    for (args, payload) in [
        ("prompt", json!({ "session_id": "1" })),
        ("prompt --host codex", json!({ "session_id": "2", "transcript_path": rollout })),
    ] {
        assert!(world.context(args, payload.clone()).contains("handoff note") && world.context(args, payload).is_empty());
    }
    // A warning goes once usage falls or the limit resets, and the next one is news again.
    let prompt = || world.context("prompt", json!({ "session_id": "1" }));
    assert_eq!([1, 95, 1].map(status).last().map(|_| prompt()), Some(String::new()));
    status(95);
    let mut later = world.command(&["hook", "prompt"]);
    later.env("HANDOFF_NOW", "2027-01-03T18:00:00Z").write_stdin(json!({ "session_id": "1" }).to_string());
    assert_eq!(world.finish(&mut later, 0).0, "");
    assert!(prompt().contains("5-hour limit at 95%"));
}

#[test]
fn a_replaced_note_keeps_its_dead_ends() {
    let world = world();
    world.piped(&["note"], "## Summary\nOld state.\n## Dead ends\n- Polling overloads the server.");
    world.piped(&["note"], "New state.");
    let note = world.start("new", "startup");
    assert!(section(&note, "Dead ends").contains("Polling") && !note.contains("Old state"), "{note}");
}

#[test]
fn a_compaction_stays_with_the_project_that_the_session_began_in() {
    let world = world();
    let payload =
        json!({ "session_id": "aaa111", "source": "compact", "hook_event_name": "SessionStart", "cwd": world.path("home") });
    let mut command = world.command(&["hook", "session-start"]);
    assert!(world.finish(command.env("CLAUDE_PROJECT_DIR", &world.cwd).write_stdin(payload.to_string()), 0).0.contains(RULE));
}

#[test]
fn a_note_left_ready_is_the_same_and_gives_way_to_any_change() {
    let world = world();
    let (first, is_ready) = (world.start("one", "startup"), || world.hook("catch-up", json!({})));
    is_ready();
    assert_eq!(world.start("two", "startup"), first);
    assert!(!world.start("aaa111", "startup").contains(RULE));
    world.store("ddd444", 0, &Chat::about("Translate the checkout page."));
    assert!(world.start("three", "startup").contains("Translate the checkout page."));
    is_ready();
    world.ok(&["forget", "ddd444"]);
    assert!(!world.start("four", "startup").contains("Translate"));
}
