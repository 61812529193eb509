//! Whether a command passed or failed, however it is written and whatever it printed.

use crate::world::{Chat, World, section};

fn note(runs: &[(&str, &str)]) -> String {
    let chat = Chat::default().user("Fix the build.");
    World::new()
        .note(&runs.iter().fold(chat, |chat, (command, output)| chat.run(command).result(output, false)).agent("That is all."))
}

#[test]
fn a_failure_behind_a_pipe_is_seen() {
    for run in [
        ("make | tail", "make: *** [Makefile:4: all] Error 2"),
        ("go build ./... | head", "./main.go:5:2: undefined: total"),
        ("eslint . | tail", "✖ 3 problems (3 errors, 0 warnings)"),
        ("mvn verify | tail", "[ERROR] Failed to execute goal"),
        ("pytest | tail", "bash: pytest: command not found"),
        ("cat > a.py <<'EOF'\nit's | here\nEOF\npytest | tail", "FAILED test_a.py"),
        ("# Let's run the tests\npytest | tail", "FAILED test_a.py"),
        ("for p in a b; do pytest $p | tail; done", "FAILED test_a.py"),
    ] {
        let note = note(&[run]);
        assert!(section(&note, "Summary").contains("- Failing: "), "{note}");
    }
}

#[test]
fn an_error_that_a_passing_run_logs_is_no_failure() {
    for run in [
        ("npm test", "Error: expected by the retry test\n42 passed"),
        ("git commit -m 'Fix 3 failing tests' && git status", "[main 1234567] Fix 3 failing tests"),
    ] {
        let note = note(&[run]);
        assert!(!note.contains("Failing") && section(&note, "How to resume").contains("Last "), "{note}");
    }
}

#[test]
fn only_a_run_of_tests_clears_a_failed_one() {
    for other in ["pip install pytest-mock", "python -m mypy ."] {
        assert!(note(&[("python -m pytest | tail", "FAILED test_a.py"), (other, "ok")]).contains("- Failing: "), "{other}");
    }
}

#[test]
fn a_failed_test_is_cleared_by_its_own_run_or_the_whole_suite() {
    let is_failing =
        |pass| note(&[("pytest | tail", "FAILED tests/test_a.py::test_total"), (pass, "1 passed")]).contains("- Failing: ");
    assert_eq!(["pytest tests/test_b.py", "pytest tests/test_a.py", "make test"].map(is_failing), [true, false, false]);
}
