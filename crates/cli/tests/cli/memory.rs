//! What a project remembers across sessions.

use std::fs;

use crate::world::{Chat, World, section};

const RULE: &str = "Never import lodash in this repo.";

fn with_rule(request: &str) -> Chat {
    Chat::about(request).user(RULE).agent("Understood.")
}

fn id_of(world: &World, words: &str) -> String {
    let brief = world.json(&["brief", "--json"]);
    let fact = brief["facts"].as_array().unwrap().iter().find(|fact| fact["text"].as_str().unwrap().contains(words));
    fact.unwrap()["id"].as_str().unwrap().into()
}

#[test]
fn repeats_merge_and_later_sessions_overturn_and_close() {
    let world = World::new();
    let first = with_rule("Add a session cache.").edit("cache.py", "a", "b");
    world.store("aaa111", 3, &first.agent("I chose Redis for the session cache instead of files, because workers share it.\n\nNext step: write the cache eviction tests."));
    let before = world.ok(&["brief"]);
    assert!(section(&before, "Decisions").contains("Redis") && section(&before, "Open threads").contains("eviction"), "{before}");
    let second = with_rule("Switch the session cache to Memcached instead of Redis.").run("npm test").result("ok", false);
    world.store("bbb222", 2, &second.agent("Added the cache eviction tests, and all tests pass."));
    world.write(
        "shop/graphify-out/graph.json",
        r#"{"nodes":[{"id":"a","label":"Cart","source_file":"cart.py"}],"links":[{"source":"a","target":"b"}]}"#,
    );
    let brief = world.ok(&["brief"]);
    assert!(
        !section(&brief, "Decisions").contains("I chose Redis")
            && !brief.contains("Open threads")
            && brief.contains("said 2 times"),
        "{brief}"
    );
    insta::assert_snapshot!(brief.split("\n<!-- handoff sum").next().unwrap().replace('\\', "/"));
}

#[test]
fn a_rule_from_forty_sessions_ago_reaches_todays_note() {
    let world = World::new();
    world.store("old000", 50, &with_rule("Add login."));
    (0..40).for_each(|age| drop(world.store(&format!("s{age:05}"), age, &Chat::about(&format!("Rename table number {age}.")))));
    assert!(section(&world.ok(&[]), "Corrections").contains(RULE));
}

#[test]
fn memory_outlives_transcripts_and_the_cache() {
    let world = World::new();
    let transcript = world.store("abc123", 0, &with_rule("Add login."));
    let commands = [&["brief"][..], &["search", "lodash"], &["show", "abc123:5"], &[]];
    let before = commands.map(|args| world.ok(args));
    fs::remove_file(transcript).unwrap();
    fs::remove_dir_all(world.cache()).unwrap();
    assert_eq!(commands.map(|args| world.ok(args)), before);
}

#[test]
fn what_is_forgotten_stays_gone_after_a_rebuild() {
    let world = World::new();
    let transcript = world.store("aaa111", 2, &with_rule("Add login."));
    world.store("bbb222", 1, &with_rule("Add logout."));
    assert!(world.ok(&["forget", &id_of(&world, "lodash")]).starts_with("forgot 2 mentions"));
    world.ok(&["forget", "bbb222"]);
    let kept = [".local", ".cache", "AppData", ".claude/briefs"].map(|dir| world.everything_in(&format!("home/{dir}"))).concat();
    assert!(!kept.contains("lodash") && !kept.contains("logout") && kept.contains("login"));
    fs::remove_dir_all(world.cache()).unwrap();
    let shown = [&["brief"][..], &["search", "lodash"], &["list"], &[], &["export", &transcript, "-o", "-"]]
        .map(|args| world.ok(args))
        .concat();
    assert!(!shown.contains("lodash") && !shown.contains("logout") && shown.contains("login"), "{shown}");
}

#[test]
fn an_excluded_project_is_not_read_until_that_is_undone() {
    let world = World::new();
    world.store("abc123", 0, &with_rule("Add login."));
    world.ok(&["brief"]);
    world.ok(&["forget", "--project"]);
    assert_eq!([world.ok(&["list", "--any"]), world.start("new", "startup")], ["", ""]);
    assert!(world.fails(&[]).contains("excluded") && !world.everything_in("home/.claude/briefs").contains("lodash"));
    world.ok(&["forget", "--project", "--undo"]);
    assert!(world.ok(&[]).contains(RULE));
}

#[test]
fn keep_copies_a_fact_into_the_notebook_once() {
    let world = World::new();
    world.store("abc123", 0, &with_rule("Add login."));
    assert!(world.ok(&["keep", &id_of(&world, "lodash")]).starts_with("kept in .handoff/corrections.md"));
    assert!(world.ok(&["keep", "abc123:5"]).starts_with("already in"));
    assert_eq!(world.ok(&[]).matches("Never import lodash").count(), 1);
}

#[test]
fn an_old_brief_keeps_its_options_and_text_and_a_persons_file_is_left() {
    let world = World::new();
    ["aaa111", "bbb222", "ccc333"]
        .iter()
        .zip([3, 2, 1])
        .for_each(|(id, age)| drop(world.store(id, age, &Chat::about(&format!("Task of {id}.")))));
    let old = "<!-- claude-handoff-brief v=1 built=1 sessions=3 newest_mtime=1 distilled=5 distilled_sessions=3 provider=ollama exclude=ccc keep=last:1 -->\n# Project brief: x\n\n## Distilled memory\n\n### What this is\n- A shop [aaa111]\n";
    let stored =
        format!("home/.claude/briefs/{}.md", world.cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    world.write(&stored, old);
    world.write("shop/raw/project-memory.md", old);
    world.write("shop/BRIEF.md", "Our own brief\n");
    assert_eq!(world.ok(&["export", "--brief"]), "");
    let brief = world.read(&stored);
    assert!(brief.contains("provider=ollama exclude=ccc keep=last:1") && brief.contains("- A shop [aaa111]"), "{brief}");
    assert!(brief.contains("Task of bbb222") && !brief.contains("Task of aaa111") && !brief.contains("Task of ccc333"));
    assert!(world.read("shop/raw/project-memory.md").ends_with(&brief) && world.read("shop/BRIEF.md") == "Our own brief\n");
    assert!(!world.ok(&["brief", "--grep", "aaa111"]).contains("bbb222") && world.read(&stored) == brief);
    assert!(world.ok(&["brief", "--keep", "all", "--exclude", "none"]).contains("3 sessions"));
    assert!(world.fails(&["brief", "--keep", "soon"]).contains("\"soon\""));
}

#[test]
fn worktrees_share_rules_but_not_tasks_and_a_deleted_one_loses_nothing() {
    let mut world = World::new();
    world.repository();
    world.store("aaa111", 2, &Chat::about("Add login."));
    world.git(&["worktree", "add", "-q", "../side"]);
    world.enter("side");
    world.store("bbb222", 1, &with_rule("Translate the checkout."));
    assert!(!world.ok(&[]).contains("Add login"));
    world.enter("shop");
    world.git(&["worktree", "remove", "../side"]);
    let note = world.ok(&[]);
    assert!(note.contains("Add login") && note.contains(RULE) && !note.contains("checkout"), "{note}");
    assert!(world.ok(&["search", "checkout"]).contains("[bbb222:1]"));
}

#[test]
fn the_note_is_checked_against_git() {
    let world = World::new();
    world.repository();
    let chat = Chat::about("Add a cache.")
        .edit("cache.py", "a", "b")
        .agent("I chose a dictionary in cache.py instead of Redis, because one worker is enough.");
    world.store("abc123", 24 * 365 * 5, &chat);
    let note = world.ok(&[]);
    assert!(
        ["1824 days ago", "1 commit since", "its files are gone"]
            .iter()
            .all(|words| note.replace("1825", "1824").contains(words)),
        "{note}"
    );
    world.write("shop/cache.py", "b");
    assert!(!world.ok(&[]).contains("gone"));
}

#[test]
fn a_forgotten_rule_stays_out_when_its_transcript_is_named() {
    let world = World::new();
    let transcript = world.store("aaa111", 5, &with_rule("Add login."));
    world.ok(&["forget", "aaa111:5"]);
    for args in [&["ingest", "--file", &transcript][..], &["export", &transcript, "-o", "-"]] {
        let note = world.ok(args);
        assert!(note.contains("Add login.") && !note.contains(RULE), "{note}");
    }
}

#[test]
fn a_forgotten_rule_counts_again_when_the_person_repeats_it() {
    let world = World::new();
    world.store("aaa111", 5, &with_rule("Add login."));
    world.ok(&["init"]);
    world.ok(&["ingest"]);
    world.finish(world.command(&["forget", "aaa111:5"]).env("HANDOFF_NOW", "2027-01-02T14:00:00Z"), 0);
    assert!(!world.ok(&[]).contains(RULE));
    world.store("bbb222", 1, &with_rule("Add logout."));
    assert!(world.ok(&[]).contains(&format!("{RULE}\" [bbb222:5]\n")));
}

#[test]
fn projects_stay_apart_under_a_notebook_at_home_and_when_their_names_collide() {
    let mut world = World::new();
    world.enter("home");
    world.ok(&["init"]);
    for (dir, id) in [("home/a-b", "aaa111"), ("home/a/b", "bbb222")] {
        world.enter(dir);
        world.store(id, 1, &Chat::about(&format!("Task of {id}.")));
        assert_eq!(world.ok(&["brief"]).matches("- Goal").count(), 1);
        assert_eq!(world.ok(&["list"]).lines().count(), 1);
    }
    assert_eq!(world.everything_in("home/.claude/briefs").matches("# Project brief").count(), 2);
}

#[test]
fn a_deleted_nested_repository_does_not_pass_to_its_parent() {
    let mut world = World::new();
    world.repository();
    world.enter("shop/client");
    world.repository();
    world.store("aaa111", 1, &with_rule("A private task."));
    world.ok(&["list"]);
    world.enter("shop");
    fs::rename(world.path("shop/client"), world.path("moved")).unwrap();
    assert_eq!(world.ok(&["list"]), "");
}

#[test]
fn the_goal_survives_several_sessions_that_only_go_on() {
    let world = World::new();
    world.store("old000", 9, &Chat::about("Translate the checkout."));
    world.store("aaa111", 7, &Chat::about("Build an invoice generator."));
    (1..4).for_each(|age| drop(world.store(&format!("goon0{age}"), 2 * age - 1, &Chat::about("go on"))));
    let note = world.ok(&[]);
    assert!(
        section(&note, "Summary").contains("invoice generator.\" [aaa111:1] (an earlier session)") && !note.contains("checkout"),
        "{note}"
    );
}

#[test]
fn forget_never_guesses() {
    let world = World::new();
    world.store("abc123", 0, &Chat::about(&format!("Add login. {RULE}")));
    assert!(world.fails(&["forget", "abc123:1"]).contains("cites several facts"));
    world.finish(&mut world.command(&["forget", "--undo", "abc123"]), 2);
    assert!(world.ok(&[]).contains(RULE));
}

#[test]
fn a_record_of_format_1_opens_whole() {
    let world = World::new();
    let project = handoff_core::project::Project::at(&world.cwd, &world.path("home"));
    let folder = world.data().join("projects").join(project.key()).join("sessions");
    fs::create_dir_all(&folder).unwrap();
    fs::copy(crate::world::fixture("record-1.jsonl"), folder.join("claude-code-0.jsonl")).unwrap();
    let example = format!("{}/../../examples/session.jsonl", env!("CARGO_MANIFEST_DIR"));
    assert_eq!(world.ok(&["show", "7f3a9c:20", "-C", "99"]), world.ok(&["show", &format!("{example}:20"), "-C", "99"]));
}

#[test]
fn a_rule_lifted_in_a_later_session_is_neither_a_rule_nor_the_goal() {
    let world = World::new();
    world.store("aaa111", 5, &Chat::about("Add login.").user("Never push to main directly.").agent("Noted."));
    let lifted = "Actually pushing to main is fine now, we removed branch protection. Forget that rule.";
    world.store("bbb222", 1, &Chat::default().user(lifted).agent("Noted.").user("Add logout.").agent("Logout is added."));
    let note = world.ok(&[]);
    assert!(!note.contains("Never push") && note.contains("- Goal: \"Add logout.\""), "{note}");
}

#[test]
fn a_request_that_a_later_session_took_up_is_no_longer_unanswered() {
    let world = World::new();
    world.store("aaa111", 5, &Chat::about("Add login.").user("Now write the date parser."));
    world.store("bbb222", 1, &Chat::about("go on").user("continue").agent("The parser reads ISO dates."));
    let note = world.ok(&[]);
    assert!(note.contains("Carried on from: \"Now write the date parser.\"") && !note.contains("not answered"), "{note}");
}

#[test]
fn one_mistyped_id_forgets_nothing() {
    let world = World::new();
    world.store("abc123", 0, &with_rule("Add login."));
    assert!(world.fails(&["forget", "abc123", "5"]).contains("SESSION:LINE"));
    assert!(world.ok(&[]).contains(RULE));
}

#[test]
fn a_kept_rule_is_still_the_users_own_and_its_id_opens_it() {
    let world = World::new();
    world.store("abc123", 0, &with_rule("Add login."));
    world.ok(&["keep", "abc123:5", "abc123:1"]);
    let note = world.ok(&[]);
    assert!(note.contains(&format!("{RULE}\" [abc123:5]")) && note.matches(RULE).count() == 1, "{note}");
    assert!(world.read("shop/.handoff/references.md").contains("- \"Add login.\""));
    let brief = world.ok(&["brief"]);
    let id = &brief.split_once("[abc123:1] (").unwrap().1[..8];
    assert_eq!(world.ok(&["show", id]), world.ok(&["show", "abc123:1"]));
}

#[test]
fn a_scripted_run_that_only_goes_on_keeps_the_task_of_the_one_before() {
    let world = World::new();
    for (id, age, request) in [("aaa111", 3, "Find out why the checkout hangs."), ("bbb222", 1, "go on")] {
        let path = world.store(id, age, &Chat::about(request));
        let scripted = fs::read_to_string(&path).unwrap().replace("\"uuid\"", "\"entrypoint\":\"sdk-cli\",\"uuid\"");
        fs::write(&path, scripted).unwrap();
    }
    let note = world.ok(&[]);
    assert!(note.contains("- Goal: \"Find out why the checkout hangs.\""), "{note}");
}

#[test]
fn what_is_forgotten_stays_out_however_it_is_read() {
    let world = World::new();
    let rule = format!("Never mail zebra@corp.example the token {}.", crate::world::secret());
    let chat = Chat::about("Add login.").user(&rule).agent("Noted.");
    let commit = "git commit -m 'Use the quokka store, because it is already deployed'";
    let transcript = world.store("aaa111", 5, &chat.run(commit).result("[main 1234567] ok", false).agent("Committed."));
    world.ok(&["forget", "aaa111:5"]);
    let facts = world.json(&["export", "--json", "-o", "-"])["facts"].take();
    let message = facts.as_array().unwrap().iter().find(|fact| fact["text"].as_str().unwrap().contains("quokka")).unwrap();
    world.ok(&["forget", message["id"].as_str().unwrap()]);
    for (source, flag) in
        ["aaa111", &transcript].into_iter().flat_map(|source| ["--anonymize", "--no-redact"].map(|flag| (source, flag)))
    {
        let note = world.ok(&["export", source, flag, "--full", "--include-tools", "-o", "-"]);
        assert!(note.contains("Add login.") && !note.contains("Never mail") && !note.contains("quokka"), "{note}");
    }
    world.ok(&["forget", "aaa111"]);
    assert!(world.fails(&["export", &transcript, "-o", "-"]).contains("has been forgotten"));
}

#[test]
fn a_damaged_list_or_record_costs_no_other_record() {
    let world = World::new();
    let transcripts =
        [("aaa111", with_rule("Add login.")), ("bbb222", Chat::about("Add logout.")), ("ccc333", Chat::about("Add search."))]
            .map(|(id, chat)| world.store(id, 1, &chat));
    world.ok(&["list"]);
    transcripts.iter().for_each(|path| fs::remove_file(path).unwrap());
    let stored = |text: &str| {
        crate::world::files_in(&world.data()).into_iter().find(|path| fs::read_to_string(path).unwrap().contains(text))
    };
    fs::write(stored("Add search.").unwrap(), "").unwrap();
    world.ok(&["forget", "aaa111:5"]);
    assert_eq!(stored(RULE), None);
    let list = stored("\"revision\"").unwrap();
    let whole = fs::read(&list).unwrap();
    fs::write(&list, &whole[..9]).unwrap();
    assert_eq!(world.ok(&["list"]), "");
    fs::write(&list, whole).unwrap();
    assert!(world.ok(&["list"]).contains("Add logout."));
}

#[test]
fn the_config_file_anonymizes_a_brief_too() {
    let world = World::new();
    world.store("abc123", 0, &Chat::about("Mail the report to bob@corp.example."));
    world.write("home/.config/claude-handoff/config.json", r#"{"anonymize": true}"#);
    assert!(world.ok(&["export", "--brief"]).contains("report to [EMAIL]"));
}

#[test]
fn lifting_takes_one_rule_and_only_in_its_own_words() {
    let world = World::new();
    let rules = "Fix the parser. Don't add new dependencies. Never log passwords. Never commit .env files.";
    world.store(
        "aaa111",
        5,
        &Chat::about(rules).user("Add a flag. Rules:\n- no unwrap outside tests\n- keep the old flags").agent("Noted."),
    );
    let leave = Chat::about("Add logout.").user("You can add new dependencies now.").agent("Noted.");
    world.store("bbb222", 1, &leave.user("You can commit the files now.").agent("Noted."));
    let note = world.ok(&[]);
    let held = ["new dependencies", "Never log", "Never commit", "no unwrap", "old flags"]
        .map(|rule| section(&note, "Corrections").contains(rule));
    assert_eq!(held, [false, true, true, true, true], "{note}");
}

#[test]
fn the_steps_of_a_list_close_one_by_one() {
    let world = World::new();
    let steps = "Next steps:\n- Add CSV export for invoices\n- Add PDF printing of receipts\n- Add retry on SMTP failure";
    world.store("aaa111", 5, &Chat::about("Plan the billing.").user("What is left?").agent(steps));
    let later = Chat::about("Start on it.").agent("CSV export for invoices is done.").user("And the rest?");
    world.store("bbb222", 1, &later.agent("The header is done. I have not added the retry on SMTP failure yet."));
    let brief = world.ok(&["brief"]);
    assert_eq!(["CSV", "PDF", "SMTP"].map(|step| section(&brief, "Open threads").contains(step)), [false, true, true], "{brief}");
}
