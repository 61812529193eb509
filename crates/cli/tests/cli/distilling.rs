//! What goes under which heading, and that nothing is invented.

use proptest::prelude::*;

use crate::world::{Chat, World, section, seeded};

fn note(chat: Chat) -> String {
    World::new().note(&chat)
}

#[test]
fn a_finished_task_is_not_offered_as_open() {
    let note = note(
        Chat::about("Add a coupon field to the cart.").user("Translate the checkout page.").agent("I have found the strings."),
    );
    assert!(
        note.contains("- Began with: \"Add a coupon field to the cart.\"")
            && note.contains("- Current task: \"Translate the checkout page.\""),
        "{note}"
    );
    assert_eq!(section(&note, "Next steps"), "");
}

#[test]
fn a_retracted_claim_is_dropped() {
    let chat = Chat::default()
        .user("Why are orders missing?")
        .agent("The orders endpoint is broken and returns bad JSON.")
        .run("curl localhost/orders")
        .result("[]", false);
    let note = note(chat.agent("I was wrong: the endpoint is fine, and the fault was in my own parser."));
    assert!(!note.contains("endpoint is broken") && note.contains("my own parser"), "{note}");
}

#[test]
fn a_rejected_edit_is_not_listed_as_made_and_its_feedback_is_a_correction() {
    let note = note(
        Chat::about("Fix the total.")
            .propose("schema.sql", "int", "float")
            .refused("Prices are integer cents.")
            .agent("Understood."),
    );
    assert!(
        section(&note, "Corrections").contains("\"Prices are integer cents.\" [abc123:6], refusing an edit of schema.sql"),
        "{note}"
    );
    assert!(!section(&note, "How to resume").contains("schema.sql"), "{note}");
}

#[test]
fn the_fix_that_worked_is_no_dead_end() {
    let chat = Chat::default()
        .user("Fix the slow import.")
        .edit("db.py", "insert(row)", "insert_all(rows)")
        .agent("One transaction did not work: it starves the pool. Reverting.");
    let note = note(
        chat.edit("db.py", "insert_all(rows)", "insert(row)")
            .edit("db.py", "insert(row)", "insert_batch(500)")
            .agent("Fixed with batches of 500, and the tests pass."),
    );
    let dead_ends = section(&note, "Dead ends");
    assert!(
        dead_ends.contains("insert_all(rows)") && dead_ends.contains("starves the pool") && !dead_ends.contains("batch"),
        "{note}"
    );
}

#[test]
fn a_lifted_rule_is_not_shown_as_current() {
    let chat = Chat::about("Fix the total.").user("Never add dependencies to this project.").agent("Noted.");
    assert!(section(&note(chat.clone()), "Corrections").contains("Never add dependencies"));
    assert!(!note(chat.user("You can now add dependencies, we have approval.").agent("Noted.")).contains("Never add"));
}

#[test]
fn rules_are_found_in_eight_languages_and_outlast_everything_else() {
    let rules = [
        "Please never embed keys.",
        "Never use jq in this repo.",
        "不要修改测试文件。",
        "テストは絶対に消さないで。",
        "절대 테스트를 삭제하지 마세요.",
        "Nunca uses floats.",
        "Não use floats aqui.",
        "Niemals Tests löschen.",
        "Ne touche pas aux migrations.",
    ];
    let chatter =
        |chat: Chat, n: usize| chat.agent(&format!("The module{n} parser was rewritten because table{n} was too slow."));
    let chat = rules.iter().fold(Chat::about("Fix the total."), |chat, rule| (0..5).fold(chat.user(rule), chatter));
    let world = World::new();
    let path = world.write("chat.jsonl", chat.jsonl("abc123", "/x".as_ref()));
    let note = world.finish(world.command(&["export", "-", "-o", "-", "--max-chars", "560"]).pipe_stdin(path).unwrap(), 0).0;
    assert!(rules.iter().all(|rule| section(&note, "Corrections").contains(rule)) && !note.contains("module"), "{note}");
}

#[test]
fn an_approval_comes_with_its_proposal_and_narration_is_left_out() {
    let chat = Chat::default()
        .user("Speed up the import.")
        .agent("Let me check the loader.")
        .run("ls")
        .result("", false)
        .agent("Want me to batch the inserts?");
    let note = note(
        chat.user("yes, do that")
            .edit("a.py", "a", "b")
            .agent("The import takes 2 s now.")
            .user("Document the loader.")
            .agent("The loader is documented."),
    );
    assert!(
        note.contains("Want me to batch the inserts? [abc123:5] User: \"yes, do that\"") && !note.contains("Let me"),
        "{note}"
    );
}

#[test]
fn after_a_cut_off_the_top_has_the_request_the_hidden_failure_and_the_open_call() {
    let output = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:31: want 2, got 3\nFAIL";
    let chat = Chat::about("Fix the total.").user("Cover discounts as well.").run("go test ./... | tail").result(output, false);
    let note = note(chat.run("grep -r FAIL logs | head").result("--- FAIL: TestOld", false).run("go build ./..."));
    insta::assert_snapshot!(section(&note, "Summary"));
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_quoted_span_is_in_the_transcript_at_its_citation(
        steps in prop::collection::vec((0..5u8, r"((Never use|That did not work|I chose|because|Let me check|Next:|yes|Want me to|Reverting|[a-z]{3,9}|密码不对|`[a-z]{4}`|\*\*[a-z]{5}\*\*)( |\. |\? |:\n|\n- |\n\n## |\n```\n)){1,30}"), 2..14),
        budget in 400..3000usize,
    ) {
        let chat = steps.iter().fold(Chat::about("Start."), |chat, (kind, text)| match kind {
            0 => chat.user(text),
            1 => chat.run("make test").result(text, true),
            2 => chat.propose("a.py", "x", text).refused(text),
            _ => chat.agent(text),
        });
        let (world, transcript) = (World::new(), chat.jsonl("abc123", "/x".as_ref()));
        let path = world.write("chat.jsonl", &transcript);
        let lines: Vec<String> = transcript.lines().map(|line| letters(&line.replace("\\n", " "))).collect();
        for fact in world.json(&["export", &path, "--json", "-o", "-"])["facts"].as_array().unwrap() {
            for quote in fact["quotes"].as_array().unwrap() {
                // A call's citation covers its result, which is the next line.
                let line = quote["line"].as_u64().unwrap() as usize;
                let cited = lines[line - 1..(line + usize::from(quote["voice"] == "code")).min(lines.len())].concat();
                for span in quote["text"].as_str().unwrap().split('…') {
                    prop_assert!(cited.contains(&letters(span)), "{span:?} is not at line {line}");
                }
            }
        }
        let note = world.finish(world.command(&["export", "chat.jsonl", "-o", "-", "--max-chars", &budget.to_string()]).current_dir(&world.root), 0).0;
        prop_assert!(note.chars().count() <= budget);
        prop_assert!(note.lines().filter(|line| line.starts_with("- ")).all(|line| line.ends_with(']') && line.contains("[abc123:")), "{note}");
    }
}

#[test]
fn what_failed_and_what_was_chosen_get_their_own_headings() {
    let said =
        "Joining the fields by hand does not work: addresses hold commas. I chose csv.writer instead, because it quotes them.";
    let note = World::new().note(&Chat::default().user("Export the orders.").edit("a.py", "one", "two").agent(said));
    assert!(section(&note, "Dead ends").contains("by hand") && !section(&note, "Dead ends").contains("csv.writer"), "{note}");
}

#[test]
fn a_decision_that_the_user_turns_down_gives_way_to_their_words() {
    let chat = Chat::default()
        .user("Fix the CSV importer.")
        .agent("I will go with pandas for parsing because it handles encodings.")
        .user("no pandas, stdlib only")
        .agent("Understood.")
        .user("How do we store amounts?")
        .agent("I decided to store amounts as floats because it is simplest.");
    assert!(section(&note(chat.clone()), "Decisions made").contains("as floats"));
    let note = note(chat.user("scratch that. Use integer cents, floats gave us rounding bugs").agent("Amounts are in cents."));
    let corrections = section(&note, "Corrections");
    assert!(corrections.contains("stdlib only") && corrections.contains("integer cents"), "{note}");
    assert_eq!(section(&note, "Decisions made"), "");
}

#[test]
fn leave_lifts_a_rule_only_in_the_rules_own_words() {
    let chat = Chat::about("Fix the total.").user("Never push to main directly.").agent("Noted.");
    let holds = |said: &str| section(&note(chat.clone().user(said).agent("Noted.")), "Corrections").contains("Never push");
    assert!(!holds("You can push to main now."));
    let others =
        ["Feel free to refactor the main loop.", "You can push to the main fork.", "You can push the branch, but not to main."];
    assert_eq!(others.map(holds), [true; 3]);
}

#[test]
fn an_undone_edit_has_its_reason_wherever_that_stands() {
    let tried = Chat::default().user("Fix the upload.").edit("api.js", "return fetch(url);", "return retry(url);");
    let undone = |chat: Chat| chat.edit("api.js", "return retry(url);", "return fetch(url);");
    let said_after = note(undone(tried.clone()).agent("Retrying didn't help, so I backed it out."));
    assert!(section(&said_after, "Dead ends").contains("`return retry(url);` [abc123:2]. Retrying didn't help"), "{said_after}");
    let unsaid = note(undone(tried.clone().run("npm test").result("FAIL upload.test.js", true)));
    assert!(section(&unsaid, "Dead ends").contains("after a failure of `npm test`: `FAIL upload.test.js`"), "{unsaid}");
    assert_eq!(section(&note(undone(tried)), "Dead ends"), "");
    let probe = Chat::default().user("Fix the upload.").edit("api.js", "send();", "console.log(body);\nsend();");
    let probe =
        probe.run("npm test").result("FAIL upload.test.js", true).edit("api.js", "console.log(body);\nsend();", "send();");
    assert_eq!(section(&note(probe), "Dead ends"), "");
}

#[test]
fn a_plain_verdict_is_a_dead_end_and_names_what_it_is_about() {
    let tried = Chat::default().user("Fix the importer.").edit("read.py", "open(path)", "open(path, encoding='ascii')");
    for (said, expected) in [
        ("Der Ansatz mit dem Zeichensatz hat nicht funktioniert.", "Der Ansatz"),
        ("I tried the ascii codec but it silently drops rows, so I backed it out.", "ascii codec"),
        ("That didn't work, it drops umlauts from the names.", "Tried in read.py: `open(path, encoding='ascii')`"),
    ] {
        let note = note(tried.clone().agent(said));
        assert!(section(&note, "Dead ends").contains(expected), "{note}");
    }
}

#[test]
fn open_work_outlasts_a_goodbye() {
    let chat = Chat::default()
        .user("Fix the importer.")
        .agent("The header is parsed. Still to do: the date parser, and a README section.");
    let note = note(chat.user("thanks, that's all for today").agent("Bye."));
    assert!(section(&note, "Next steps").contains("the date parser") && !section(&note, "Summary").contains("thanks"), "{note}");
}

#[test]
fn a_request_is_taken_from_around_its_paste_and_an_apps_event_is_none() {
    let log: String = (0..20).map(|n| format!("[{n}/20] sync /var/tmp/job-{n}.txt: Command failed.\n")).collect();
    let chat =
        Chat::about("Fix the sync.").user("<ci-monitor-event>Fix the failing lint check.</ci-monitor-event>").agent("Fixed.");
    let note = note(chat.user(&format!("I removed the key from my shell.\n\n{log}\nwhy is it still the same?")));
    let summary = section(&note, "Summary");
    assert!(summary.contains("removed the key") && summary.contains("still the same?") && !summary.contains("lint"), "{note}");
}

#[test]
fn a_line_that_is_moved_is_not_an_edit_undone() {
    let (world, start) = (World::new(), Chat::default().user("Tidy the imports."));
    let moves = [("import os", "import os\nimport json"), ("def load():\n    import json", "def load():")];
    let edits = moves.map(|(old, new)| serde_json::json!({ "old_string": old, "new_string": new }));
    let at_once =
        start.clone().start("MultiEdit", serde_json::json!({ "file_path": "a.py", "edits": edits })).result("ok", false);
    let in_turn = moves.iter().fold(start, |chat, (old, new)| chat.edit("a.py", old, new).run("pytest").result("FAILED a", true));
    for chat in [at_once, in_turn] {
        assert_eq!(section(&world.note(&chat), "Dead ends"), "");
    }
}

#[test]
fn a_passing_lint_does_not_hide_a_failing_test() {
    let red =
        Chat::default().user("Fix the cart.").edit("a.js", "one", "two").run("npm run test").result("FAIL cart.test.js", true);
    let linted = red.run("npm run lint").result("ok", false);
    for chat in [linted.clone(), linted.clone().agent("The lint is clean.")] {
        assert!(note(chat).contains("- Failing: `npm run test`"));
    }
    assert!(!note(linted.run("make check").result("ok", false).agent("All is well.")).contains("Failing"));
}

#[test]
fn a_diagnosis_and_the_try_that_worked_are_no_dead_end() {
    for said in [
        "The list view doesn't work well with many rows because of repeated queries. I tried select_related and the count dropped to 2.",
        "Ohne den Zeichensatz hat es nicht funktioniert, jetzt laufen alle Tests.",
    ] {
        assert_eq!(section(&note(Chat::default().user("Fix the list.").edit("a.py", "one", "two").agent(said)), "Dead ends"), "");
    }
}
