//! `export`'s flags, files and formats.

use crate::world::{Chat, World, fixture, section};

const LONG: &str = "claude/c94d0998-8fe7-4acd-91e0-b0b7b25730de.jsonl";
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn the_readme_shows_what_its_example_prints() {
    let world = World::new();
    let note = world
        .finish(
            world
                .command(&["export", "examples/session.jsonl", "-o", "-"])
                .current_dir(REPOSITORY)
                .env("HANDOFF_NOW", "2027-01-02T09:35:00Z"),
            0,
        )
        .0;
    assert!(std::fs::read_to_string(format!("{REPOSITORY}/README.md")).unwrap().contains(&note), "{note}");
}

#[test]
fn chf_and_claude_handoff_enter_at_export() {
    let world = World::new();
    for program in [env!("CARGO_BIN_EXE_chf"), env!("CARGO_BIN_EXE_claude-handoff")] {
        let output = world.process(program).args([&fixture(LONG), "-o", "-"]).output().unwrap();
        assert_eq!(output.stdout, world.command(&["export", &fixture(LONG), "-o", "-"]).output().unwrap().stdout);
    }
}

#[test]
fn the_default_path_replaces_only_our_own_files() {
    let world = World::new();
    for earlier in [
        "# Conversation handoff\n\n_Exported by claude-handoff_\n".to_owned(),
        world.ok(&["export", &fixture(LONG), "--json", "-o", "-"]),
    ] {
        world.write("shop/handoff.md", earlier);
        world.ok(&["export", &fixture(LONG)]);
    }
    for own in ["# Handoff: my own notes\n".to_owned(), world.read("shop/handoff.md") + "\nMy addition.\n"] {
        world.write("shop/handoff.md", &own);
        assert!(world.fails(&["export", &fixture(LONG)]).contains("was not written by handoff"));
        assert_eq!(world.read("shop/handoff.md"), own);
    }
    world.ok(&["export", &fixture(LONG), "-o", "handoff.md"]);
    assert!(world.read("shop/handoff.md").starts_with("# Handoff: shop"));
}

#[test]
fn a_budget_bounds_the_whole_document_in_every_mode() {
    let world = World::new();
    for mode in [&[][..], &["--full", "--include-tools"], &["--format", "json"]] {
        for limit in [["--max-chars", "1500"], ["--fit", "375"]] {
            let document = world.ok(&[&["export", &fixture(LONG), "-o", "-"], mode, &limit].concat());
            assert!((500..=1500).contains(&document.chars().count()), "{mode:?} {limit:?}: {document}");
        }
    }
    assert!(world.fails(&["export", &fixture(LONG), "--max-chars", "50"]).contains("too small"));
    world.finish(&mut world.command(&["export", "--fit", "1k", "--max-chars", "9"]), 2);
}

#[test]
fn last_and_since_keep_the_end() {
    let world = World::new();
    world.store("abc123", 0, &Chat::about("Fix the cart.").user("Ship the order.").agent("The order has shipped."));
    for slice in [["--last", "1"], ["--since", "1m"], ["--since", "2027-01-02 17:04"], ["--since", "2027-01-02T18:04:00+01:00"]] {
        let note = world.ok(&[&["export", "-o", "-"], &slice[..]].concat());
        assert!(
            note.contains("Ship the order.")
                && !note.contains("Fix the cart.")
                && note.contains("Only the end is covered: 1 user turn."),
            "{slice:?}: {note}"
        );
    }
}

#[test]
fn merging_keeps_old_rules_and_only_the_last_task() {
    let world = World::new();
    let old = world.store("old111", 5, &Chat::about("Fix the cart. Never use floats."));
    let new = world.store("new222", 1, &Chat::about("Ship the order."));
    let note = world.ok(&["export", "--merge", "-o", "-"]);
    assert!(
        section(&note, "Corrections").contains("\"Never use floats.\" [old111:1]")
            && !section(&note, "Summary").contains("old111"),
        "{note}"
    );
    assert_eq!(world.ok(&["export", &new, &old, "-o", "-"]), note);
}

#[test]
fn flags_win_over_the_config_file_and_a_bad_key_only_warns() {
    let world = World::new();
    let config = world
        .write("config.json", "\u{feff}{\r\n\"output\": \"-\", \"Include_Tools\": true, \"fit\": \"200\", \"colour\": 1}\r\n");
    let run = |flags: &[&str]| {
        world.finish(world.command(&[&["export", &fixture(LONG)], flags].concat()).env("CLAUDE_HANDOFF_CONFIG", &config), 0)
    };
    let (note, warning) = run(&[]);
    assert!(note.len() <= 800 && warning.contains("ignoring \"colour\""), "{note}{warning}");
    assert!(section(&run(&["--max-chars", "9000"]).0, "Tool calls").contains("pip install py-moneyed (refused by the user)"));
}

#[test]
fn json_has_claude_handoffs_keys_and_follows_the_schema() {
    let world = World::new();
    let schema =
        serde_json::from_str(&std::fs::read_to_string(format!("{REPOSITORY}/docs/handoff.schema.json")).unwrap()).unwrap();
    let document = world.json(&[
        "export",
        &fixture("claude/55fa79dd-fa08-4f99-9509-3693bab7c0d5.jsonl"),
        &fixture(LONG),
        "--format",
        "json",
        "-o",
        "-",
    ]);
    jsonschema::validate(&schema, &document).unwrap();
    assert_eq!(document["activity"]["files_written"]["/home/dev/shop/cart.py"], 3);
    assert_eq!(document["sidechains"][0]["prompt"], "List every caller of total().");
    assert_eq!(document["turns"].as_array().unwrap().iter().filter(|turn| turn["role"] == "session-break").count(), 1);
}

#[test]
fn the_note_has_the_git_state() {
    let world = World::new();
    world.repository();
    world.write("shop/new file.txt", "");
    world.store("abc123", 24 * 3650, &Chat::about("Fix the cart."));
    let head = world.git(&["rev-parse", "--short=7", "HEAD"]);
    assert_eq!(
        section(&world.ok(&[]), "Git state"),
        format!("Git state\n- `main` at {}, 1 commit since. Uncommitted: new file.txt\n", head.trim())
    );
}

#[cfg(unix)]
#[test]
fn the_clipboard_is_filled_or_the_run_fails() {
    let world = World::new();
    let copy = || {
        let mut command = world.command(&["export", &fixture(LONG), "-o", "clipboard"]);
        command.env("PATH", world.path("bin"));
        command
    };
    assert!(world.finish(&mut copy(), 1).1.contains("no clipboard"));
    world.program("wl-copy", "/bin/cat > \"$HOME/copied\"");
    assert!(world.finish(&mut copy(), 0).1.contains("copied to the clipboard"));
    assert!(world.read("home/copied").starts_with("# Handoff: shop"));
}

/// `UPDATE_DOCS=1 cargo test` rewrites the page.
#[cfg(unix)]
#[test]
fn the_command_reference_is_the_programs_own_help() {
    let (world, path) = (World::new(), format!("{REPOSITORY}/docs/commands.md"));
    let top = world.ok(&["--help"]);
    let listed =
        handoff_core::text::between(&top, "Commands:\n", "\n  help").unwrap().lines().filter_map(|line| line.split(' ').nth(2));
    let mut page =
        format!("# Commands\n\nThe output of `--help`. `chf` and `claude-handoff` are `handoff export`.\n\n```text\n{top}```\n");
    for name in listed.filter(|name| !name.is_empty()).map(|name| name.replace("obsidian", "obsidian sync")) {
        page += &format!("\n## {name}\n\n```text\n{}```\n", world.ok(&name.split(' ').chain(["-h"]).collect::<Vec<_>>()));
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), page);
}
