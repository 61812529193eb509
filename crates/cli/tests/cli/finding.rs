//! Which session, `list`, `show` and `search`.

use std::fs;

use crate::world::{Chat, World, fixture};

#[test]
fn another_projects_session_is_never_taken() {
    let mut world = World::new();
    for (age, dir) in ["app", "app-secret", "app/vendor/lib"].into_iter().enumerate().rev() {
        world.enter(dir);
        world.repository();
        world.store(&format!("id000{age}"), 5 - age as u64, &Chat::about(&format!("Work on {dir} now.")));
    }
    world.enter("app/src/deep");
    assert!(world.ok(&[]).contains("Work on app now."));
    assert_eq!(world.ok(&["list"]).lines().count(), 1);
    assert_eq!(world.ok(&["export", "--list"]).lines().count(), 3);
    assert!(world.ok(&["export", "--project", "app-secret", "-o", "-"]).contains("Work on app-secret now."));
    assert!(world.ok(&["export", "--any", "-o", "-"]).contains("Work on app/vendor/lib now."));
    world.enter("fresh");
    world.repository();
    let error = world.fails(&["export"]);
    assert!(
        error.contains("no session found for $ROOT") && error.contains(".codex") && error.contains("handoff list --any"),
        "{error}"
    );
    world.enter("");
    world.fails(&["export"]);
}

#[test]
fn a_worktree_gets_its_own_task() {
    let mut world = World::new();
    world.repository();
    world.git(&["worktree", "add", "-q", "../other", "-b", "other"]);
    world.store("main01", 2, &Chat::about("Fix the cart."));
    world.enter("other");
    world.store("other2", 1, &Chat::about("Ship the order."));
    assert_eq!(world.ok(&["list"]).lines().count(), 2);
    world.enter("shop");
    assert!(world.ok(&["export", "-o", "-"]).contains("Goal: \"Fix the cart.\""));
}

#[test]
fn stubs_and_one_shot_runs_do_not_displace_a_persons_session() {
    let world = World::new();
    world.store("real01", 3, &Chat::about("Fix the cart."));
    world.store("stub02", 2, &Chat::default().user("hi").agent("Hello."));
    let scripted = world.store("shot03", 1, &Chat::about("Lint everything."));
    fs::write(&scripted, fs::read_to_string(&scripted).unwrap().replace("\"uuid\"", "\"entrypoint\":\"sdk-cli\",\"uuid\""))
        .unwrap();
    for _ in ["unseen", "seen"] {
        assert!(world.ok(&["export", "-o", "-"]).contains("Fix the cart."));
        assert_eq!(world.ok(&["list"]).lines().count(), 3);
    }
}

#[test]
fn every_tools_store_is_found_through_its_own_variable() {
    let world = World::new();
    let cwd = serde_json::to_string(&world.cwd).unwrap();
    let moved = |name: &str| fs::read_to_string(fixture(name)).unwrap().replace("/home/dev/shop", cwd.trim_matches('"'));
    world.write(
        &format!("a/projects/{}/s.jsonl", world.cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-")),
        moved("claude/170c88f2-1fea-4acf-8815-570db7100417.jsonl"),
    );
    world.write("b/archived_sessions/rollout-1.jsonl", moved("codex/0.140.0.jsonl"));
    world.write("c/.gemini/tmp/shop/.project_root", world.cwd.to_str().unwrap());
    world.write("c/.gemini/tmp/shop/chats/session-1.jsonl", moved("gemini/0.56.0.jsonl"));
    world.database("d/moved.db", &moved("opencode/v2.2.5-shop.sql"));
    world.write("e/session-state/1/events.jsonl", moved("copilot/shop.jsonl"));
    let variables = [
        ("CLAUDE_CONFIG_DIR", "a"),
        ("CODEX_HOME", "b"),
        ("GEMINI_CLI_HOME", "c"),
        ("OPENCODE_DB", "d/moved.db"),
        ("COPILOT_HOME", "e"),
    ];
    let run = |args: &[&str]| world.finish(world.command(args).envs(variables.map(|(name, path)| (name, world.path(path)))), 0).0;
    let mut rows: Vec<String> = run(&["list"]).lines().map(str::to_owned).collect();
    rows.sort();
    insta::assert_snapshot!(rows.join("\n"));
    assert!(run(&["export", "--from", "codex", "-o", "-"]).contains("(Codex,"));
}

#[test]
fn name_and_grep_choose_the_newest_match() {
    let world = World::new();
    world.store("aaaa01", 3, &Chat::about("Fix the cart.").agent("The Rounding was off by one cent."));
    world.store("bbbb02", 2, &Chat::about("Ship the cart."));
    for (flags, id) in [
        (&["CART"][..], "bbbb02"),
        (&["--name", "fix"], "aaaa01"),
        (&["aaaa"], "aaaa01"),
        (&["--grep", "rounding", "--grep", "cart"], "aaaa01"),
    ] {
        assert!(world.ok(&[&["export", "-o", "-"], flags].concat()).contains(id), "{flags:?}");
    }
    assert_eq!(
        world.json(&["export", "--list", "--grep", "rounding", "--format", "json"])[0]["match"],
        "The Rounding was off by one cent."
    );
    assert!(world.fails(&["export", "nonesuch"]).contains("no session here matches"));
    assert!(world.fails(&["export", "-i"]).contains("needs a terminal"));
}

#[test]
fn search_ranks_and_cites_and_picks_up_new_bytes() {
    let world = World::new();
    let chat = Chat::about("Why is the token refresh slow?")
        .run("grep -r refresh_token src")
        .result("", false)
        .agent("A refresh rotates the token. 缓存已经失效。Die GRÜNE Übersicht.");
    world.store("abc123", 1, &chat);
    let citations = |query: &str| {
        world
            .json(&["search", query, "--json"])
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["citation"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(citations("token refresh"), "abc123:1 abc123:7 abc123:5");
    assert_eq!(citations("\"TOKEN  refresh\""), "abc123:1");
    assert_eq!(
        [citations("refresh_token"), citations("缓存"), citations("grüne übersicht"), citations("outcome")],
        ["abc123:5", "abc123:7", "abc123:7", ""]
    );
    world.store("abc123", 0, &chat.user("And the outcome?"));
    assert_eq!(citations("outcome"), "abc123:8");
    insta::assert_snapshot!(world.ok(&["show", "[abc123:5]", "-C", "1"]));
    assert!(world.fails(&["show", "abc123:99"]).contains("ends at 8"));
}
