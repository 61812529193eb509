//! Stopping a repeat once, hinting once, and otherwise keeping silent.

use serde_json::{Value, json};

use crate::world::{Chat, World};

fn shell(session: &str, command: &str) -> Value {
    json!({ "session_id": session, "tool_name": "Bash", "tool_input": { "command": command } })
}

fn edit(session: &str, file: &str, old: &str, new: &str) -> Value {
    json!({ "session_id": session, "tool_name": "Edit", "tool_input": { "file_path": file, "old_string": old, "new_string": new } })
}

fn denial(world: &World, payload: Value) -> String {
    world.hook("pre-tool", payload)["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or_default().into()
}

#[test]
fn a_logged_command_is_stopped_once_however_it_is_spelled() {
    let world = World::new();
    world.ok(&["attempt", "npm run migrate --force", "--error", "drops the users table"]);
    for (session, command) in [
        "npm run migrate --force",
        "cd api &&  npm  run migrate --force 2>&1 | tail -5",
        "# Let's go\n(cd . && timeout 60s npm run migrate --force)",
        "npm ci; npm run migrate --force > log",
    ]
    .iter()
    .enumerate()
    {
        let reason = denial(&world, shell(&session.to_string(), command));
        assert!(reason.contains("drops the users table` [attempts.md:5]"), "{command}: {reason}");
        assert_eq!(world.hook("pre-tool", shell(&session.to_string(), "npm run migrate --force")), Value::Null);
    }
    assert_eq!(world.hook("pre-tool", shell("other", "npm run migrate")), Value::Null);
    assert_eq!(
        world
            .finish(
                world
                    .command(&["hook", "pre-tool"])
                    .env("HANDOFF_GUARD", "off")
                    .write_stdin(shell("off", "npm run migrate --force").to_string()),
                0
            )
            .0,
        ""
    );
    let hosts = [
        ("gemini", "/decision"),
        ("cursor", "/permission"),
        ("copilot", "/permissionDecision"),
        ("codex", "/hookSpecificOutput/permissionDecision"),
    ];
    for (host, pointer) in hosts {
        assert_eq!(
            world.hook(&format!("pre-tool --host {host}"), shell(host, "npm run migrate --force")).pointer(pointer),
            Some(&json!("deny"))
        );
    }
}

#[test]
fn a_refusal_and_an_undone_edit_are_stopped_until_a_later_session_lets_them_through() {
    let world = World::new();
    let refused = Chat::about("Fix the cart.").run("npm install lodash").refused("no new dependencies, write the helper");
    let undone = refused
        .edit("cart.py", "return total", "return round(total)")
        .agent("Rounding here didn't work because the tax is added later.");
    world.store(
        "aaa111",
        2,
        &undone.edit("cart.py", "return round(total)", "return total").run("npm test").result("FAIL cart", true),
    );
    assert!(denial(&world, shell("1", "npm install lodash")).contains("\"no new dependencies, write the helper\" [aaa111:6]"));
    assert!(
        denial(&world, edit("1", "/other/tree/cart.py", "def f():\n  return total", "def f():\n  return round(total)"))
            .contains("tax is added later")
    );
    assert_eq!(world.hook("pre-tool", shell("1", "npm test")), Value::Null);
    world.store("bbb222", 1, &Chat::about("Go ahead and add it.").run("npm install lodash").result("added 1 package", false));
    world.hook("catch-up", json!({}));
    assert_eq!(denial(&world, shell("2", "npm install lodash")), "");
}

#[test]
fn a_hint_comes_once_and_not_if_the_note_had_it() {
    let world = World::new();
    world.ok(&["decide", "Keep prices as integer cents in cart.py", "--because", "floats drift when rounding discounts"]);
    let prompt = |session: &str, text: &str| world.context("prompt", json!({ "session_id": session, "prompt": text }));
    assert_eq!(prompt("1", "Please translate the checkout page into German"), "");
    assert!(prompt("1", "Store the prices as floats instead of cents").contains("integer cents"));
    assert_eq!(world.context("pre-tool", edit("1", "src/cart.py", "a", "b")), "");
    assert!(world.context("pre-tool", edit("2", "src/cart.py", "a", "b")).contains("[decisions.md:5]"));
    assert!(
        world.start("3", "startup").contains("integer cents")
            && prompt("3", "Store the prices as floats instead of cents").is_empty()
    );
}

#[test]
fn an_error_seen_before_brings_what_fixed_it() {
    let world = World::new();
    let error = |port: u32| format!("Exit code 1\nError: listen EADDRINUSE: address already in use :::{port}");
    let chat =
        Chat::about("Start the server.").run("npm start").result(&error(3000), true).run("docker stop web").result("web", false);
    world.store("aaa111", 1, &chat.run("npm start").result("ready", false));
    let failed = |error: String| {
        world.context(
            "post-tool",
            json!({ "session_id": "1", "tool_name": "Bash", "tool_input": { "command": "npm start" }, "error": error }),
        )
    };
    assert_eq!(failed("Exit code 1\nError: something else went wrong".into()), "");
    assert!(failed(error(3001)).contains("`docker stop web` [aaa111:7]") && failed(error(3001)).is_empty());
}

#[test]
fn neither_a_mentioned_test_nor_the_logged_fix_is_a_repeat() {
    let world = World::new();
    world.ok(&["attempt", "ran `npm test` with the new cache"]);
    world.ok(&["attempt", "npm run migrate", "--fix", "npm run db:reset && npm run migrate"]);
    assert_eq!(["npm test", "npm run db:reset && npm run migrate"].map(|command| denial(&world, shell("1", command))), ["", ""]);
    assert_ne!(denial(&world, shell("1", "npm run migrate")), "");
}

#[test]
fn a_script_is_the_same_by_any_path_or_shell() {
    let world = World::new();
    world.ok(&["attempt", "./migrate.sh --force", "--error", "drops the users table"]);
    for command in ["bash ./migrate.sh --force", "sh migrate.sh --force", "\"/srv/shop/migrate.sh\" --force"] {
        assert_ne!(denial(&world, shell(command, command)), "", "{command}");
    }
    assert_eq!(denial(&world, shell("1", "bash -n migrate.sh --force")), "");
}

#[test]
fn another_way_to_run_it_is_told_unless_the_error_tells_it_or_it_only_tests_less() {
    let failures = [
        ("go build -tags e2e ./e2e/...", "e2e/env.go:24:2: undefined: testBinary", "go vet -tags e2e ./e2e/..."),
        ("python seed.py", "ModuleNotFoundError: No module named 'faker'", "uv run seed.py"),
        ("gh pr diff 88 --stat", "unknown flag: --stat", "gh pr diff 88 --name-only"),
        ("go test -race -v ./...", "--- FAIL: TestCartTotal", "go test -race -v ./api"),
    ];
    let (world, chat) = (World::new(), Chat::about("Review it."));
    let tried = |chat: Chat, (failed, error, worked): &(&str, &str, &str)| {
        chat.run(failed).result(error, true).run(worked).result("ok", false)
    };
    world.store("aaa111", 1, &failures.iter().fold(chat, tried));
    let is_told = failures.map(|(failed, error, worked)| {
        let mut payload = shell(failed, failed);
        payload["error"] = error.replace("24", "31").into();
        world.context("post-tool", payload).contains(&format!("this worked instead: `{worked}`"))
    });
    assert_eq!(is_told, [true, true, false, false]);
}

#[test]
fn what_a_refused_command_was_fed_is_part_of_it() {
    let world = World::new();
    let (script, write) = ("python3 - <<EOF\ndrop_all()\nEOF", "echo DEBUG=1 > .env");
    let chat =
        Chat::about("Fix the cart.").run(script).refused("no, that wipes the data").run(write).refused("never touch that file");
    world.store("aaa111", 2, &chat);
    let is_stopped =
        [script, write, "python3 - <<EOF\nprint(1)\nEOF"].map(|command| !denial(&world, shell("1", command)).is_empty());
    assert_eq!(is_stopped, [true, true, false]);
}

#[test]
fn a_refusal_holds_for_its_folder_and_not_once_it_is_met_or_lifted() {
    let world = World::new();
    let chat = Chat::about("Roll it out.")
        .run("cd envs/prod && terraform apply")
        .refused("Never apply in prod. Always ask the on-call first.");
    let chat = chat.run("cd envs/staging && terraform apply").result("ok", false);
    let chat = chat.run("python manage.py migrate").refused("Not yet, wait until I have taken a backup.");
    world.store("aaa111", 2, &chat.run("npm install dayjs").refused("No new dependencies."));
    world.store("bbb222", 1, &Chat::about("Add dates.").user("You can now add new dependencies.").agent("Noted."));
    let commands =
        ["cd envs/prod && terraform apply", "cd envs/dev && terraform apply", "python manage.py migrate", "npm install dayjs"];
    assert_eq!(commands.map(|command| !denial(&world, shell(command, command)).is_empty()), [true, false, false, false]);
}

#[test]
fn a_refusal_holds_with_flags_added_unless_they_make_it_harmless() {
    let world = World::new();
    let chat = Chat::about("Roll it out.").run("kubectl apply -f prod.yaml").refused("Never apply from a laptop.");
    world.store("aaa111", 1, &chat.run("npm ci").refused("Never install without --ignore-scripts."));
    world.ok(&["attempt", "npm install", "--error", "peer conflict"]);
    for (command, is_stopped) in [
        ("kubectl apply --force -f prod.yaml --wait", true),
        ("kubectl apply -f prod.yaml --dry-run=client", false),
        ("npm ci --ignore-scripts", false),
        ("npm install --legacy-peer-deps", false),
    ] {
        assert_eq!(!denial(&world, shell(command, command)).is_empty(), is_stopped, "{command}");
    }
}

/// What Claude Code sends after a command whose pipe hid its failure.
fn after_pipe(world: &World, command: &str, output: &str) -> String {
    let mut payload = shell(&format!("after {output}"), command);
    payload["tool_response"] = json!({ "stdout": output, "stderr": "" });
    world.context("post-tool", payload)
}

#[test]
fn a_lint_finding_brings_the_exception_that_the_project_makes_for_it() {
    let linters = [
        (
            "golangci-lint run",
            "PLACE.go:9:2: error is not nil (line 7) but it returns nil (nilerr)\n1 issues:",
            "//nolint:nilerr",
        ),
        ("ruff check", "PLACE.py:9:2: S603 `subprocess` call: check for untrusted input\nFound 1 error.", "# noqa: S603"),
        ("ruff check", "T201 `print` found\n --> PLACE.py:1:1\n  |\nFound 1 error.\nNo fixes available.", "# noqa: T201"),
        ("mypy .", "PLACE.py:9: error: Skipping analyzing \"yaml\"  [import-untyped]", "# type: ignore[import-untyped]"),
        (
            "eslint .",
            "PLACE.js\n  9:2  error  Unexpected console statement  no-console\n✖ 1 problem (1 error)",
            "// eslint-disable-line no-console",
        ),
    ];
    for (lint, finding, exception) in linters {
        let (world, piped) = (World::new(), format!("{lint} 2>&1 | tail"));
        let answered = |answer: &str| {
            let chat = Chat::about("Tidy up.").run(&piped).result(&finding.replace("PLACE", "cart"), false);
            chat.edit("notes.md", "a", "b").edit("cart", "save()", answer).run(lint).result("", false)
        };
        let hint_after = |session: &str, age: u64, answer: &str| {
            world.store(session, age, &answered(answer));
            world.hook("catch-up", json!({}));
            after_pipe(&world, &piped, &finding.replace("PLACE", session))
        };
        let excepted = format!("save() {exception}");
        assert_eq!(hint_after("aaa111", 3, &excepted), "");
        let hint = hint_after("bbb222", 2, &excepted);
        assert!(hint.contains(&format!("an exception, as in cart: `{excepted}` [bbb222:9] (2 times of 2)")), "{lint}: {hint}");
        assert_eq!(hint_after("ccc333", 1, "save_checked()"), "");
    }
}

#[test]
fn a_wrong_address_is_answered_only_for_addresses_like_it() {
    let (world, error) = (World::new(), "gh: Not Found (HTTP 404)");
    let chat = Chat::about("Answer the review.")
        .run("cd /srv/shop && gh api repos/a/shop/pulls/comments/71/replies -f body=Done")
        .result(error, true);
    world.store("aaa111", 1, &chat.run("gh api repos/a/shop/pulls/3/comments/71/replies -f body=Done").result("{}", false));
    assert_eq!(after_pipe(&world, "cd /srv/shop && gh api repos/a/shop/releases/9 -f body=Yes | jq .", error), "");
    assert!(
        after_pipe(&world, "gh api repos/a/shop/pulls/comments/95/replies -f body=Yes | jq .", error)
            .contains("pulls/3/comments/71")
    );
}

#[test]
fn a_mended_finding_is_no_exception() {
    for (finding, file, added) in [
        ("cart.py:9: error: Missing return statement  [return]", "cart.py", "return None"),
        ("cart.py:1: error: Cannot find module named \"sqlalchemy\"  [import-not-found]", "pyproject.toml", "\"sqlalchemy\","),
    ] {
        let (world, chat) = (World::new(), Chat::about("Tidy up.").run("mypy .").result(finding, true).edit(file, "", added));
        for (session, age) in [("aaa111", 2), ("bbb222", 1)] {
            world.store(session, age, &chat.clone().run("mypy .").result("", false));
        }
        assert_eq!(after_pipe(&world, "mypy . | tail", &finding.replace("cart", "tax")), "");
    }
}

#[test]
fn an_error_that_is_only_shown_or_was_fixed_at_once_is_no_failure() {
    let (world, error) = (World::new(), "Error: the port is already in use");
    world.ok(&["attempt", "starting it", "--error", error, "--fix", "stop the old worker"]);
    assert_eq!(after_pipe(&world, "cat troubleshooting.md | head", error), "");
    assert!(after_pipe(&world, "npm start | head", error).contains("stop the old worker"));
    let fixed = Chat::about("Tidy up.").run("ruff check --fix | tail").result("Found 2 errors (2 fixed, 0 remaining).", false);
    assert!(world.note(&fixed).contains("Last ran without a failure: `ruff check --fix`"));
}

#[test]
fn a_refusal_stops_what_its_reason_is_about() {
    for (refused, reason, next, is_stopped) in [
        ("ruff check --fix .", "Do not autofix, it removes our re-exports.", "ruff check . --fix", true),
        ("git add -A && git push", "Never push from here.", "git push", true),
        ("git add -A && git push", "Never push from here.", "git add -A", false),
        ("git push", "Do not push, I push myself.", "git push", true),
        ("git push", "Wait, let me look at the diff", "git push", false),
        ("docker compose up", "No, run it detached or it blocks the terminal.", "docker compose up -d", false),
        ("DB=prod alembic upgrade head", "Never migrate production.", "DB=prod alembic upgrade head", true),
        ("DB=prod alembic upgrade head", "Never migrate production.", "DB=dev alembic upgrade head", false),
        ("kubectl apply -k .", "Never apply to the default context.", "kubectl apply -k . --context=staging", false),
    ] {
        let world = World::new();
        world.store("aaa111", 1, &Chat::about("Ship it.").run(refused).refused(reason));
        assert_eq!(!denial(&world, shell("1", next)).is_empty(), is_stopped, "{reason} {next}");
    }
}

#[test]
fn leave_for_a_refused_call_lifts_its_stop() {
    for leave in ["You can install lodash now.", "Go ahead and run npm install lodash.", "You may add new dependencies now."] {
        let world = World::new();
        world.store("aaa111", 2, &Chat::about("Add dates.").run("npm install lodash").refused("No new dependencies."));
        world.store("bbb222", 1, &Chat::about("Add times.").user(leave).agent("Noted."));
        assert_eq!(denial(&world, shell("1", "npm install lodash")), "", "{leave}");
    }
}

#[test]
fn a_fix_may_be_a_copied_file_and_is_never_prose() {
    let (world, error) = (World::new(), "FileNotFoundError: No such file or directory: 'settings.toml'");
    let chat =
        Chat::about("Start it.").run("python app.py").result(error, true).run("cp example.toml settings.toml").result("", false);
    world.store("aaa111", 1, &chat.edit("README.md", "Shpo", "The shop").run("python app.py").result("ready", false));
    assert!(
        after_pipe(&world, "python app.py | tail", error)
            .ends_with("- It passed after `cp example.toml settings.toml` [aaa111:7]")
    );
}
