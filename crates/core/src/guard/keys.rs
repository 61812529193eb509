//! What makes two commands, edits or files the same, as numbers. A word's key is its term.

use std::hash::{BuildHasher, Hash};

use crate::session::{Action, Call, Change};
use crate::shell;
use crate::text::file_name;

pub fn key(value: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(value) | 1 << 63
}

/// A script is the same whatever path or shell it is run by, and wherever its flags stand.
fn command(line: &str) -> Option<u64> {
    let essence = shell::essence(line);
    // What is fed to a program, or written to a file, is what the call does. A commit's message is not.
    let is_fed = line.contains("<<") && !line.contains("$(cat");
    if is_fed || (essence.is_empty() && line.contains(" > ")) {
        return Some(key(("text", line.split_whitespace().collect::<Vec<_>>())));
    }
    of_essence(&essence)
}

fn of_essence(essence: &str) -> Option<u64> {
    let script =
        ["bash ", "sh ", "zsh "].iter().find_map(|shell| essence.strip_prefix(shell).filter(|rest| !rest.starts_with('-')));
    let words = script.unwrap_or(essence);
    let (program, arguments) = words.split_once(' ').unwrap_or((words, ""));
    let (mut flags, others): (Vec<&str>, Vec<&str>) = arguments.split_whitespace().partition(|word| word.starts_with('-'));
    flags.sort_unstable();
    (!program.is_empty()).then(|| key(("command", file_name(program), others, flags)))
}

/// The folder that a leading `cd` names within the project, such as `envs/prod`.
fn folder(line: &str) -> Option<&str> {
    let target = shell::stages(line)
        .first()
        .and_then(|first| first.strip_prefix("cd ").or(first.strip_prefix("pushd ")))?
        .trim_matches(['"', '\'', ' ']);
    Some(target.trim_start_matches("./").trim_end_matches('/'))
        .filter(|target| !target.starts_with(['/', '~', '$', '.']) && !target.contains(':'))
}

/// The variables that a command line sets, such as `DATABASE_URL=…`.
fn settings(line: &str) -> Vec<&str> {
    let is_name = |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    let first = shell::stages(line).into_iter().find(|stage| !crate::text::starts_with_any(stage, &["cd ", "export "]));
    let before = &line[..first.map_or(0, |stage| crate::text::offset(line, stage))];
    before.split_whitespace().filter(|word| word.split_once('=').is_some_and(|(name, _)| is_name(name))).collect()
}

/// A command that was run in a folder is repeated there or with no `cd`, but not in another folder.
/// One that was run with variables is repeated only with the same.
pub fn trap(line: &str) -> Vec<u64> {
    let Some(command) = command(line) else { return Vec::new() };
    match (settings(line), folder(line)) {
        (settings, _) if !settings.is_empty() => vec![key((command, settings))],
        (_, Some(folder)) => vec![key((command, Some(folder))), key((command, None::<&str>))],
        (_, None) => vec![command],
    }
}

/// By the file's name alone, so that it holds in every worktree; the lines tell the rest.
pub fn edit(change: &Change) -> Option<u64> {
    (change.removed != change.added).then(|| key(("edit", file_name(&change.path), change.removed, change.added)))
}

pub fn of_call(call: &Call) -> Vec<u64> {
    if call.action == Action::Shell { trap(&call.subject) } else { call.changes.iter().filter_map(edit).collect() }
}

/// The key under which a command is found again with flags added.
pub fn with_flags(own: u64) -> u64 {
    key(("with flags", own))
}

/// A command with some of its flags left out, in every way, unless a flag makes it harmless.
fn shortened(stage: &str) -> Vec<u64> {
    let essence = if stage.contains(" -") { shell::essence(stage) } else { String::new() };
    let words: Vec<&str> = essence.split(' ').collect();
    let harmless = ["-h", "--help", "-help", "--version", "-n", "--dry-run", "--dryrun", "--check", "--diff", "--list"];
    if words.len() > 16 || words.iter().any(|word| harmless.contains(&word.split('=').next().unwrap_or(word))) {
        return Vec::new();
    }
    // A flag with a value may well point the command elsewhere.
    let flags: Vec<usize> =
        (0..words.len()).filter(|at| words[*at].starts_with('-') && !words[*at].contains('=')).take(4).collect();
    let without = |chosen: u32| {
        let is_kept = |at: &usize| flags.iter().position(|flag| flag == at).is_none_or(|bit| chosen & 1 << bit == 0);
        of_essence(&(0..words.len()).filter(is_kept).map(|at| words[at]).collect::<Vec<_>>().join(" "))
    };
    (1..1 << flags.len()).filter_map(without).collect()
}

/// All that a call may repeat, which for a compound command is any of its parts.
pub fn repeated_by(call: &Call) -> Vec<u64> {
    let Some(line) = call.command() else { return of_call(call) };
    let (stages, folder) = (shell::stages(line), folder(line));
    let commands = [line].into_iter().chain(stages.iter().copied()).filter_map(command);
    let settings = Some(settings(line)).filter(|settings| !settings.is_empty());
    let placed =
        |command| [command, key((command, folder))].into_iter().chain(settings.as_ref().map(|settings| key((command, settings))));
    let flagged = stages.iter().copied().flat_map(shortened).flat_map(placed).map(with_flags);
    commands.flat_map(placed).chain(flagged).collect()
}

/// A logged attempt is a command, or quotes some. A test that its prose mentions is not the attempt.
pub fn commands_in(text: &str) -> Vec<u64> {
    let quoted = text
        .split('`')
        .skip(1)
        .step_by(2)
        .filter(|span| span.contains(' ') && (shell::check(span).is_none() || span.len() + 2 == text.len()));
    quoted.chain((!text.contains('`')).then_some(text)).flat_map(trap).collect()
}

/// A file by its folder and its name: many files are called `mod.rs`.
pub fn file(path: &str) -> u64 {
    key(("file", path.rsplit(['/', '\\']).take(2).collect::<Vec<_>>()))
}

pub fn of_path(path: &str) -> [u64; 2] {
    [file(path), file(file_name(path))]
}

pub fn files_in(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|c: char| c.is_whitespace() || "`'\"(),:;".contains(c)).map(|word| word.trim_end_matches('.'));
    words.filter(|word| file_name(word).contains('.')).map(file)
}

pub fn terms(text: &str) -> impl Iterator<Item = u64> + use<> {
    crate::distill::words::analyse(text).1.into_iter().map(u64::from)
}
