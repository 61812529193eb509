//! Crowds, kills, damage and secrets: nothing that a person wrote is lost, and the next run works.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::world::{Chat, World, secret};

fn world() -> World {
    let world = World::new();
    world.store("abc123", 0, &Chat::about("Add login.").user("Never import lodash.").agent("Understood."));
    world
}

#[test]
fn fifty_writers_and_fifty_hooks_at_once_lose_nothing() {
    let world = &world();
    let notes: Vec<String> = std::thread::scope(|scope| {
        let one =
            |n| scope.spawn(move || (world.ok(&["attempt", &format!("way {n}")]), world.start(&format!("s{n}"), "startup")).1);
        (0..50).map(one).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let log = world.read("shop/.handoff/attempts.md");
    assert!((0..50).all(|n| log.matches(&format!("**tried:** way {n}\n---\n")).count() == 1));
    assert!(notes.iter().all(|note| note.contains("lodash")));
}

#[test]
fn a_writer_that_is_killed_leaves_the_old_content_or_the_new() {
    let (world, mut finished) = (world(), Vec::new());
    let started = std::time::Instant::now();
    world.ok(&["attempt", "first"]);
    let lifetime = started.elapsed();
    for n in 0..if cfg!(unix) { 1000 } else { 50 } {
        let what = format!("way {n}");
        let args = if n % 4 == 0 { vec!["brief"] } else { vec!["attempt", &what] };
        let mut child =
            world.process(env!("CARGO_BIN_EXE_handoff")).args(&args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(lifetime.min(Duration::from_millis(12)) * (n * 37 % 100) / 80);
        child.kill().unwrap();
        finished.extend((child.wait().unwrap().success() && args.len() == 2).then_some(n));
    }
    world.ok(&["attempt", "last"]);
    let log = world.read("shop/.handoff/attempts.md");
    assert!(finished.iter().all(|n| log.contains(&format!("way {n}\n"))) && log.contains("first"));
    assert_eq!(log.matches("\n## ").count(), log.matches("\n---\n").count());
    assert!(world.ok(&["brief"]).contains("lodash"));
}

#[test]
fn damaged_caches_and_records_are_rebuilt() {
    let world = world();
    let commands = [&[][..], &["search", "lodash"], &["show", "abc123:5"], &["list"]];
    let before = commands.map(|args| world.ok(args));
    for (folder, keeps_half) in [(world.cache(), true), (world.cache(), false), (world.data(), true), (world.data(), false)] {
        world.hook("catch-up", json!({}));
        for path in crate::world::files_in(&folder) {
            let bytes = std::fs::read(&path).unwrap();
            std::fs::write(&path, if keeps_half { &bytes[..bytes.len() / 2] } else { b"\xff\0garbage" }).unwrap();
        }
        assert_eq!(commands.map(|args| world.ok(args)), before);
        assert_eq!(
            world.hook("pre-tool", json!({ "session_id": "1", "tool_name": "Bash", "tool_input": { "command": "ls" } })),
            json!(null)
        );
    }
}

#[test]
fn a_home_that_cannot_be_written_stops_nothing() {
    let world = world();
    // Even root cannot make a folder under a file.
    let blocked = world.write("a-file", "");
    let run = |args: &[&str], input: &str| {
        world.finish(world.command(args).env("XDG_DATA_HOME", &blocked).env("XDG_CACHE_HOME", &blocked).write_stdin(input), 0).0
    };
    run(&["attempt", "make it"], "");
    run(&["note"], "Halfway.");
    for args in [&["prime"][..], &["search", "lodash"], &["show", "abc123:5"], &["hook", "session-start"]] {
        assert!(run(args, r#"{"session_id":"1"}"#).contains("lodash"), "{args:?}");
    }
    // A denial that cannot be recorded would never let its retry through.
    assert_eq!(run(&["hook", "pre-tool"], r#"{"session_id":"1","tool_name":"Bash","tool_input":{"command":"make it"}}"#), "");
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let world = world();
    world.ok(&["attempt", &"long ".repeat(400)]);
    let before = world.read("shop/.handoff/attempts.md");
    let script = format!("trap '' XFSZ; ulimit -f 1; '{}' attempt more", env!("CARGO_BIN_EXE_handoff"));
    assert!(world.finish(assert_cmd::Command::from_std(world.process("sh")).args(["-c", &script]), 1).1.contains("attempts.md"));
    assert_eq!(world.read("shop/.handoff/attempts.md"), before);
}

#[test]
fn a_secret_in_any_input_reaches_no_output_and_no_file() {
    let (world, secret) = (World::new(), secret());
    let chat = Chat::about(&format!("Never use {secret} here."))
        .run(&format!("deploy {secret}"))
        .refused(&format!("no, not with {secret}"));
    world.store("abc123", 0, &chat);
    world.repository();
    world.git(&["commit", "-q", "--allow-empty", "-m", &secret]);
    world.write("vault/.keep", "");
    let payload = json!({ "session_id": "abc123", "prompt": secret, "error": secret, "tool_name": "Bash", "tool_input": { "command": format!("deploy {secret}") } });
    let runs = [
        ("init --from S", ""),
        ("attempt S --error S --fix S --summary S", ""),
        ("decide S --because S --alt S", ""),
        ("correct S --user-said S --lesson S", ""),
        ("capture", "TASK: S"),
        ("ingest --from paste --stdin", "User: S"),
        ("ingest", ""),
        ("note", "## Summary\nS"),
        ("save", ""),
        ("status", ""),
        ("prime", ""),
        ("brief --json", ""),
        ("keep abc123:1", ""),
        ("search S", ""),
        ("search deploy", ""),
        ("patterns", ""),
        ("view --no-open", ""),
        ("obsidian sync --vault ../vault", ""),
        ("hook session-start", "P"),
        ("hook prompt", "P"),
        ("hook pre-tool", "P"),
        ("hook post-tool", "P"),
        ("hook catch-up", "P"),
        ("hook S", "S"),
        ("statusline", "P"),
        ("doctor", ""),
    ];
    let fill = |text: &str| {
        if text == "P" {
            payload.to_string()
        } else {
            text.replace("\nS", &format!("\n{secret}"))
                .split(' ')
                .map(|word| if word == "S" { &secret } else { word })
                .collect::<Vec<_>>()
                .join(" ")
        }
    };
    let shown = runs
        .map(|(args, input)| {
            format!("{:?}", world.finish(world.command(&fill(args).split(' ').collect::<Vec<_>>()).write_stdin(fill(input)), 0))
        })
        .concat();
    assert!(shown.contains("[REDACTED]") && !shown.contains("ghp_"), "{shown}");
    let files = [
        world.path("shop/.handoff"),
        world.path("shop/.claude"),
        world.path("vault"),
        world.path("home/.claude/briefs"),
        world.cache(),
        world.data(),
    ];
    for path in files.iter().flat_map(|dir| crate::world::files_in(dir)) {
        assert!(!String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).contains("ghp_"), "{}", path.display());
    }
}
