//! Finding the few lines of a command's output that matter.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::redact::{Clean, Redactor};
use crate::text::{contains_any, starts_with_any};

const LIMIT: usize = 640;

/// Whether output shows a failure, whatever the exit code said.
pub fn shows_failure(output: &str) -> bool {
    static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let hints = [
            "FAIL",
            "rror",
            "ail",
            "panic",
            "not ok",
            "ERR",
            "Exception",
            "command not found",
            "undefined: ",
            " issues:",
            "(HTTP 4",
        ];
        // Only this kind of match is searched for with SIMD.
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(hints)
            .expect("the list is short")
    });
    let mut from = 0;
    while let Some(at) = HINTS.find(&output[from..]).map(|hint| from + hint.start()) {
        let start = output[..at].rfind('\n').map_or(0, |newline| newline + 1);
        from = output[at..].find('\n').map_or(output.len(), |newline| at + newline);
        let line = crate::redact::printable(&output[start..from]);
        if [names_test, is_error, counts_failures, counts_findings].iter().any(|is_sign| is_sign(untagged(&line))) {
            return true;
        }
    }
    false
}

/// Whether some lines report a failed test, which no passing run prints, unlike an error that it logs.
pub fn reports_failed_test(lines: &str) -> bool {
    lines.lines().any(|line| names_test(line) || counts_failures(line))
}

/// The failing tests and the error lines, or else how the output began and ended.
pub fn failure(output: &str, redactor: &Redactor) -> Clean {
    redactor.excerpt(output, |output| {
        let lines: Vec<&str> =
            output.lines().map(untagged).filter(|line| line.contains(char::is_alphanumeric) && !is_framing(line)).collect();
        type IsKind = fn(&str) -> bool;
        let kinds: [(IsKind, usize); 6] =
            [(names_test, 5), (is_error, 3), (is_coded, 2), (is_located, 2), (compares, 2), (counts_failures, 1)];
        let mut picked: Vec<usize> = Vec::new();
        for (is_kind, most) in kinds {
            let mut room = most;
            for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_kind(line)) {
                if room > 0 && !picked.iter().any(|seen| message(lines[*seen]) == message(line)) {
                    picked.push(index);
                    room -= 1;
                }
            }
        }
        if picked.is_empty() {
            // A wrong flag is named first, before the usage.
            picked.extend((0..lines.len()).filter(|index| *index == 0 || index + 2 >= lines.len()));
        }
        picked.sort_unstable();
        let share = (LIMIT / picked.len().max(1)).clamp(110, 240);
        // A long line starts with where, and ends with what.
        let clip = |line: &str| match line.trim_matches(['=', ' ']).split_whitespace().collect::<Vec<_>>().join(" ") {
            line if line.len() <= share => line,
            line => format!(
                "{}…{}",
                &line[..line.floor_char_boundary(share / 2)],
                &line[line.ceil_char_boundary(line.len() - share / 2)..]
            ),
        };
        picked.iter().map(|index| clip(lines[*index])).collect::<Vec<_>>().join("\n")
    })
}

/// A line without the place that it starts with, since one fault is often reported at many.
fn message(line: &str) -> &str {
    line.split_once(": ").filter(|(place, _)| is_located(place)).map_or(line, |(_, message)| message)
}

/// Git's `[branch hash] subject` line, and the address of a new pull request.
pub fn receipt(output: &str, redactor: &Redactor) -> Clean {
    let is_hash = |word: &str| word.len() >= 7 && word.bytes().all(|b| b.is_ascii_hexdigit());
    let is_commit = |line: &str| {
        line.strip_prefix('[').and_then(|rest| rest.split_once("] ")?.0.rsplit_once(' ')).is_some_and(|(_, hash)| is_hash(hash))
    };
    let is_receipt = |line: &&str| is_commit(line) || (line.starts_with("https://") && line.contains("/pull/"));
    if output.len() > 8000 || !contains_any(output, &["] ", "/pull/"]) || !output.lines().any(|line| is_receipt(&line)) {
        return Clean::default();
    }
    redactor.excerpt(output, |output| output.lines().rev().find(is_receipt).unwrap_or_default().to_owned()).clip(160)
}

/// A line without the `[task]` that a task runner puts before it.
fn untagged(line: &str) -> &str {
    let tagged = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    tagged.filter(|(tag, _)| tag.starts_with(char::is_lowercase) && !tag.contains(' ')).map_or(line, |(_, rest)| rest).trim()
}

/// Lines that clients wrap around output.
fn is_framing(line: &str) -> bool {
    let framing = [
        "Exit code",
        "Exit Code",
        "Exited with code",
        "Process exited",
        "Process Group",
        "Chunk ID",
        "Wall time",
        "Original token count",
        "Command: ",
        "Directory: ",
        "Background PIDs",
        "Signal: (none)",
        "Error: (none)",
        "Script ",
        "<shellId",
        "<untrusted_context",
        "</untrusted_context",
        "Shell cwd was reset",
    ];
    line == "Output:" || starts_with_any(line, &framing)
}

fn names_test(line: &str) -> bool {
    starts_with_any(line, &["--- FAIL", "FAIL ", "FAIL: ", "FAILED ", "not ok ", "[FAIL]", "(fail) ", "Failed! "])
        || line.ends_with("... FAILED")
}

fn is_error(line: &str) -> bool {
    let first = line.split([' ', ':']).next().unwrap_or_default();
    let is_exception = (first.ends_with("Error") || first.ends_with("Exception"))
        && line[first.len()..].starts_with(':')
        && line != "Error: (none)";
    is_exception
        || starts_with_any(line, &["error:", "error[", "ERROR:", "fatal:", "panic:", "npm ERR!", "npm error", "E   ", "[ERROR] "])
        || (line.starts_with("make") && line.contains(": *** "))
        || (line.starts_with('✖') && line.contains(" error") && !line.contains("(0 error"))
        || line.ends_with(": command not found")
        || (line.ends_with(')') && line.contains(" (HTTP 4"))
        || (line.contains(": undefined: ") && is_located(line))
        || contains_any(line, &[": error:", ": error TS", ": error CS", ": error MSB", " - error TS", "' panicked at "])
}

/// `F821 Undefined name`, whose place Ruff gives on the next line.
pub fn is_coded(line: &str) -> bool {
    line.split_once(' ').is_some_and(|(code, _)| {
        let number = code.trim_start_matches(|c: char| c.is_ascii_uppercase());
        (1..=5).contains(&(code.len() - number.len())) && (3..=4).contains(&number.len()) && number.parse::<u16>().is_ok()
    })
}

/// `cart_test.go:31: want 2, got 3`, or a stack frame in a test.
fn is_located(line: &str) -> bool {
    if let Some(frame) = line.strip_prefix("File \"") {
        return frame.contains("test") && !frame.contains("-packages");
    }
    let word = line.trim_start_matches(['❯', '-', '>', ' ']).split(' ').next().unwrap_or_default();
    word.split_once(':').is_some_and(|(file, rest)| {
        // ESLint names the file once, above its findings.
        let is_place = file.contains('.') || (file.parse::<u32>().is_ok() && line.contains(" error "));
        is_place && rest.starts_with(|c: char| c.is_ascii_digit()) && !file.contains("node_modules")
    })
}

fn compares(line: &str) -> bool {
    line.contains(':')
        && starts_with_any(line, &["Expected", "expected:", "Received", "Actual", "actual ", "actual:", "left:", "right:"])
}

/// `Tests: 1 failed, 229 passed`.
fn counts_failures(line: &str) -> bool {
    // Git repeats a commit's subject after `[branch hash]`.
    line.len() < 160
        && !line.starts_with('[')
        && line.contains(" fail")
        && line.split_once(" fail").is_some_and(|(before, _)| {
            before.rsplit(' ').next().and_then(|number| number.parse::<u32>().ok()).is_some_and(|failures| failures > 0)
        })
}

/// A linter's total: `3 issues:`, `Found 2 errors.`
fn counts_findings(line: &str) -> bool {
    let counted = line.strip_prefix("Found ").and_then(|rest| rest.split_once(" error")).map(|(number, _)| number);
    let counted = counted.filter(|_| !line.contains(" 0 remaining"));
    counted.or(line.strip_suffix(" issues:")).is_some_and(|number| number.parse::<u32>().is_ok_and(|findings| findings > 0))
}
