//! The `.handoff/` notebook.

use serde_json::json;

use crate::world::{Chat, World, section};

#[test]
fn entries_are_written_as_the_node_program_reads_them() {
    let world = World::new();
    world.ok(&["init", "--from", "codex"]);
    assert_eq!(
        world.ok(&["attempt", "npm test", "--error", "boom\n## not a heading\n---", "--fix", "-x"]),
        "logged attempt at 2027-01-02T18:00:00.000Z\n"
    );
    world.ok(&["decide", "Postgres", "--because", "row locks", "--alt", "SQLite", "files, flat"]);
    world.ok(&["correct", "added lodash", "--user-said", "no new deps <!--", "--lesson", "ask first"]);
    world.piped(&["capture"], "hello\n- task: ship it\n> TODO: write docs\nDecision: keep REST\nCORRECTION: use tabs\n");
    let files = ["attempts.md", "decisions.md", "corrections.md", "transcript.md", "transcript.jsonl", "meta.json"];
    let written = files
        .map(|file| world.read(&format!("shop/.handoff/{file}")))
        .join("\n====\n")
        .replace(&json!(world.cwd).to_string(), "ROOT");
    insta::assert_snapshot!([written, world.ok(&["prime"]), world.ok(&["status"]).replace('\\', "/")].join("\n====\n"));
}

#[test]
fn a_node_folder_opens_whole_however_it_was_saved() {
    let world = World::new();
    world.old_notebook();
    let clean = world.ok(&["prime"]);
    insta::assert_snapshot!(clean);
    for file in handoff_core::files::entries(&world.path("shop/.handoff")) {
        std::fs::write(file.path(), format!("\u{feff}{}", std::fs::read_to_string(file.path()).unwrap().replace('\n', "\r\n")))
            .unwrap();
    }
    assert_eq!(world.ok(&["prime"]), clean);
    let before = world.read("shop/.handoff/attempts.md");
    world.ok(&["attempt", "one more"]);
    assert_eq!(
        world.read("shop/.handoff/attempts.md"),
        before + "\r\n## 2027-01-02T18:00:00.000Z\r\n**tried:** one more\r\n---\r\n"
    );
    for (flags, most) in [(&["--compact"][..], 3000), (&["--subagent"], 3000), (&["--max-chars", "900"], 900)] {
        let short = world.ok(&[&["prime"], flags].concat());
        assert!(short.chars().count() <= most && short.contains("## Corrections") && !short.contains("## Decisions"), "{short}");
    }
}

#[test]
fn prime_needs_no_notebook_and_a_logged_entry_replaces_its_extracted_copy() {
    let world = World::new();
    world.store("abc123", 0, &Chat::about("Add login.").user("Never store tokens in localStorage.").agent("Understood."));
    assert!(section(&world.ok(&["prime"]), "Corrections").contains("localStorage.\" [abc123:5]"));
    assert!(!world.path("shop/.handoff").exists());
    world.ok(&["correct", "cached it", "--user-said", "never store tokens in localStorage"]);
    let note = world.ok(&["prime"]);
    assert_eq!(section(&note, "Corrections").matches("localStorage").count(), 1, "{note}");
    assert!(note.contains("[corrections.md:5]") && world.ok(&["show", "corrections.md:5"]).contains("**agent did:** cached it"));
}

#[test]
fn a_note_logged_at_the_root_is_read_from_deep_inside() {
    for has_git in [false, true] {
        let mut world = World::new();
        has_git.then(|| world.repository());
        world.ok(&["decide", "Postgres"]);
        world.enter("shop/src/deep");
        world.ok(&["decide", "Redis"]);
        assert_eq!(section(&world.ok(&["prime"]), "Decisions").lines().filter(|line| line.starts_with("- ")).count(), 2);
        assert!(!world.path("shop/src/deep/.handoff").exists());
    }
}

#[test]
fn ingest_fills_the_histories_once_and_files_json_is_true() {
    let world = World::new();
    world.write("shop/a.py", "two");
    world.store("abc123", 0, &Chat::about("Add login."));
    world.ok(&["init"]);
    let note = world.ok(&["ingest"]);
    assert_eq!([world.ok(&["ingest", "--session", "abc"]), world.ok(&["ingest", "--all"])], [note.clone(), note.clone()]);
    assert_eq!(world.read("shop/.handoff/ingested-context.md"), note);
    assert_eq!(
        ["transcript", "tool-history"].map(|name| world.read(&format!("shop/.handoff/{name}.jsonl")).lines().count()),
        [2, 1]
    );
    let listed: serde_json::Value = world.read("shop/.handoff/files.json").parse().unwrap();
    assert_eq!((&listed["files"][0]["path"], &listed["files"][0]["size"]), (&json!("a.py"), &json!(3)));
    assert!(world.ok(&["ingest", "--list"]).starts_with("abc123"));
    assert!(world.piped(&["ingest", "--from", "paste", "--stdin"], "User: port billing\nAssistant: ok").contains("port billing"));
    assert!(world.read("shop/.handoff/transcript.md").contains("User: port billing"));
}

#[test]
fn two_clones_merge_with_no_conflict_and_share_nothing_private() {
    let mut world = World::new();
    world.repository();
    let log = |world: &World, what: &str| {
        world.ok(&["attempt", what, "--error", "timeout", "--fix", &format!("fix of {what}")]);
        world.ok(&["save"]);
        world.git(&["add", "-A"]);
        world.git(&["commit", "-qm", what]);
    };
    world.piped(&["capture"], "a raw transcript");
    log(&world, "base");
    world.git(&["clone", "-q", ".", "../clone"]);
    log(&world, "ours");
    world.enter("clone");
    log(&world, "theirs");
    world.git(&["pull", "-q", "--no-rebase", "--no-edit"]);
    let note = world.ok(&["prime"]);
    assert!(
        ["ours", "theirs"]
            .iter()
            .all(|what| note.contains(&format!("- {what} — error: `timeout` — what worked: fix of {what} ["))),
        "{note}"
    );
    let tracked = world.git(&["ls-files"]);
    assert!(!["transcript", "identity", "environment", "ingested"].iter().any(|name| tracked.contains(name)), "{tracked}");
}

#[test]
fn force_keeps_a_backup_and_a_newer_schema_is_refused() {
    let world = World::new();
    world.ok(&["decide", "Postgres"]);
    assert!(world.ok(&["init"]).contains("already there") && world.ok(&["prime"]).contains("Postgres"));
    world.ok(&["init", "--force"]);
    assert!(!world.ok(&["prime"]).contains("Postgres") && world.everything_in("shop/.handoff/backups").contains("Postgres"));
    world.write("shop/.handoff/meta.json", r#"{"schemaVersion": 2}"#);
    let before = world.everything_in("shop");
    for args in [&["decide", "x"][..], &["prime"], &["save"], &["init", "--force"]] {
        assert!(world.fails(args).contains("schema 2"));
    }
    assert_eq!(world.everything_in("shop"), before);
}

#[cfg(unix)]
#[test]
fn no_symlink_or_path_leads_out_of_the_project() {
    let world = World::new();
    world.ok(&["init"]);
    let outside = world.write("private.txt", "- private words");
    std::fs::remove_file(world.path("shop/.handoff/attempts.md")).unwrap();
    std::os::unix::fs::symlink(&outside, world.path("shop/.handoff/attempts.md")).unwrap();
    assert!(world.fails(&["attempt", "x"]).contains("symlink") && !world.ok(&["prime"]).contains("private words"));
    world.finish(world.command(&["capture", "--task", "../../private.txt"]).write_stdin("TASK: x"), 1);
    assert_eq!(world.read("private.txt"), "- private words");
}

#[test]
fn syncing_obsidian_again_makes_no_copies_and_keeps_additions() {
    let world = World::new();
    world.ok(&["decide", "Use Postgres"]);
    world.ok(&["correct", "added lodash", "--user-said", "no new deps"]);
    world.write("vault/.keep", "");
    world.ok(&["obsidian", "sync", "--vault", "../vault"]);
    let note = "vault/Decisions/2027-01-02_shop_use-postgres.md";
    let edited = world.read(note) + "\nMy own thought.\n";
    world.write(note, &edited);
    let later = world
        .finish(
            world
                .command(&["obsidian", "sync"])
                .env("HANDOFF_OBSIDIAN_VAULT", "../vault")
                .env("HANDOFF_NOW", "2027-01-03T09:00:00Z"),
            0,
        )
        .0;
    assert!(later.starts_with("synced 1 note") && later.contains("2027-01-03.md"), "{later}");
    assert_eq!(world.read(note), edited);
}

#[test]
fn search_and_patterns_reach_across_projects() {
    let mut world = World::new();
    world.store("abc123", 0, &Chat::about("Add login.").user("Never add lodash dependencies.").agent("Understood."));
    world.enter("home/code/blog");
    world.ok(&["correct", "added it", "--user-said", "never add lodash dependencies"]);
    world.ok(&["decide", "drop lodashlike helpers"]);
    world.enter("shop");
    let hits = world.json(&["search", "lodash", "--json"]);
    assert_eq!(
        [0, 1, 2].map(|index| hits[index]["citation"].as_str().unwrap()),
        ["corrections.md:8", "decisions.md:6", "abc123:5"]
    );
    assert_eq!(world.json(&["search", "lodash", "--json", "--root", "."]), json!([]));
    assert!(section(&world.ok(&["patterns"]), "Rules").contains("- never add lodash dependencies <!-- 2 times -->"));
}

#[test]
fn a_page_in_another_encoding_is_not_rewritten() {
    let world = World::new();
    let path = world.write("shop/.handoff/environment.md", b"## Auto\n\n## Human notes\ncaf\xe9\n");
    assert!(world.fails(&["save"]).contains("not UTF-8") && std::fs::read(path).unwrap().ends_with(b"caf\xe9\n"));
}

#[test]
fn ordinary_markdown_keeps_its_meaning() {
    let world = World::new();
    let done: String = (0..200).map(|n| format!("- step {n}\n")).collect();
    for (file, text) in [
        ("corrections.md", "**Never**: push to main\n\n## don't re-explain the auth flow\nIt is in the wiki.\n".into()),
        ("open-loops.md", "- [x] Backend\n  - [ ] rotate keys\n\n#412 crashes on start\n".into()),
        ("task.md", "## Goal\n<!-- hint --> ship the cart\n".into()),
        ("progress.md", format!("## Done\n{done}## Blocked\n- the vendor's sandbox\n")),
        ("meta.json", "<<<<<<< HEAD\n{}\n".into()),
    ] {
        world.write(&format!("shop/.handoff/{file}"), text);
    }
    world.ok(&["decide", "Postgres"]);
    let note = world.ok(&[]);
    for expected in
        ["**Never**: push to main", "the auth flow", "[ ] rotate keys", "412 crashes", "ship the cart", "vendor's sandbox"]
    {
        assert!(note.contains(expected), "{expected} is not in {note}");
    }
    assert!(world.read("shop/.handoff/backups/meta.json").contains("HEAD"));
}

#[test]
fn what_a_person_wrote_outlasts_save_brief_and_a_force_from_below() {
    let mut world = World::new();
    let rules: String = (0..50).map(|n| format!("- Never touch table{n}\n\n---\n")).collect();
    world.write("shop/.handoff/corrections.md", rules);
    world.write("shop/.handoff/environment.md", "## Auto\n- old\n\n# My setup\nfish\n");
    world.write("shop/BRIEF.md", "<!-- claude-handoff-brief v=1 built=1 -->\n## My notes\n");
    world.ok(&["save"]);
    assert!(world.read("shop/.handoff/environment.md").contains("# My setup\nfish"));
    assert!(world.ok(&["brief", "--json"]).contains("table0") && world.everything_in("home/.claude/briefs").contains("My notes"));
    world.enter("shop/api");
    assert!(world.fails(&["init", "--force"]).contains("run --force in its folder"));
}
