//! What makes two commands, edits, files or errors the same, as numbers. A word's key is its term.

use std::hash::{BuildHasher, Hash};

use crate::session::{Action, Call, Change};
use crate::shell;

fn key(value: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(value) | 1 << 63
}

fn name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn command(line: &str) -> Option<u64> {
    Some(shell::essence(line)).filter(|essence| !essence.is_empty()).map(|essence| key(("command", essence)))
}

/// By the file's name, so that it holds in every worktree.
pub fn edit(change: &Change) -> Option<u64> {
    (change.removed != change.added).then(|| key(("edit", name(&change.path), change.removed, change.added)))
}

pub fn of_call(call: &Call) -> Vec<u64> {
    if call.action == Action::Shell {
        command(&call.subject).into_iter().collect()
    } else {
        call.changes.iter().filter_map(edit).collect()
    }
}

/// The parts of a compound command, any of which may be the repeat.
pub fn stages(call: &Call) -> impl Iterator<Item = u64> {
    shell::stages(if call.action == Action::Shell { &call.subject } else { "" }).into_iter().filter_map(command)
}

/// A logged attempt is a command, or quotes some. A test that its prose mentions is not the attempt.
pub fn commands_in(text: &str) -> Vec<u64> {
    let quoted = text
        .split('`')
        .skip(1)
        .step_by(2)
        .filter(|span| span.contains(' ') && (shell::check(span).is_none() || span.len() + 2 == text.len()));
    quoted.chain((!text.contains('`')).then_some(text)).filter_map(command).collect()
}

/// A file by its folder and its name: many files are called `mod.rs`.
pub fn file(path: &str) -> u64 {
    key(("file", path.rsplit(['/', '\\']).take(2).collect::<Vec<_>>()))
}

pub fn of_path(path: &str) -> [u64; 2] {
    [file(path), file(name(path))]
}

pub fn files_in(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|c: char| c.is_whitespace() || "`'\"(),:;".contains(c)).map(|word| word.trim_end_matches('.'));
    words.filter(|word| name(word).contains('.')).map(file)
}

pub fn terms(text: &str) -> impl Iterator<Item = u64> + use<> {
    crate::distill::words::analyse(text).1.into_iter().map(u64::from)
}

/// An error by its letters, so that line numbers and timings do not matter. A short one says too little.
pub fn error(text: &str) -> Option<u64> {
    let letters: String = text.chars().filter(|c| c.is_alphabetic()).collect();
    (letters.len() >= 12).then(|| key(("error", letters)))
}

pub fn failure(lines: &str) -> Option<u64> {
    error(lines).map(|error| key(("failure", error)))
}

/// The whole failure, then each line with and without the prefixes that programs put before a message.
pub fn of_failure(failure: &str) -> impl Iterator<Item = u64> {
    let ends = failure.lines().flat_map(|line| [line].into_iter().chain(line.match_indices(": ").map(|(at, _)| &line[at..])));
    self::failure(failure).into_iter().chain(ends.filter_map(error))
}
