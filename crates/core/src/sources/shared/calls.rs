//! Tool calls. Clients name the same few tools and arguments in different ways.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::Deserialize;

use super::draft::{Key, key};
use super::json::Any;
use crate::redact::{Clean, Redactor};
use crate::session::{Action, Body, Call, Change, Outcome, Status, Todo};

/// The longest command kept: room for a commit message, not for a file written by heredoc.
const COMMAND_LIMIT: usize = 3000;

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Args<'a> {
    #[serde(alias = "cmd")]
    command: Any<'a>,
    #[serde(alias = "filePath", alias = "notebook_path", alias = "absolute_path", alias = "target_file", alias = "targetFile")]
    file_path: Any<'a>,
    #[serde(alias = "relativeWorkspacePath")]
    path: Any<'a>,
    #[serde(alias = "oldString", alias = "old_str")]
    old_string: Any<'a>,
    #[serde(alias = "newString", alias = "new_str")]
    new_string: Any<'a>,
    edits: Any<'a, Args<'a>>,
    #[serde(alias = "patchText", alias = "input")]
    patch: Any<'a>,
    #[serde(alias = "finalTodos")]
    todos: Any<'a, TodoItem<'a>>,
    plan: Any<'a, TodoItem<'a>>,
    pub description: Any<'a>,
    #[serde(alias = "task_name")]
    prompt: Any<'a>,
    #[serde(alias = "search_term")]
    query: Any<'a>,
    pattern: Any<'a>,
    url: Any<'a>,
    skill: Any<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct TodoItem<'a> {
    #[serde(alias = "step")]
    content: Any<'a>,
    description: Any<'a>,
    status: Any<'a>,
}

pub fn action_of(name: &str) -> Action {
    match name.to_ascii_lowercase().replace('_', "").as_str() {
        "!"
        | "bash"
        | "shell"
        | "powershell"
        | "execcommand"
        | "shellcommand"
        | "localshell"
        | "runshellcommand"
        | "runterminalcmd"
        | "runterminalcommandv2" => Action::Shell,
        "edit" | "multiedit" | "write" | "notebookedit" | "replace" | "writefile" | "create" | "applypatch" | "patch"
        | "editfile" | "editfilev2" | "searchreplace" | "strreplace" | "deletefile" | "delete" => Action::Edit,
        "read" | "readfile" | "readfilev2" | "view" => Action::Read,
        "task" | "agent" | "subagent" | "invokeagent" | "spawnagent" => Action::Delegate,
        "exitplanmode" | "createplan" => Action::Plan,
        _ => Action::Other,
    }
}

pub fn status_of(status: &str) -> Status {
    match status {
        "in_progress" => Status::Started,
        "completed" | "done" | "cancelled" | "deleted" => Status::Done,
        _ => Status::Open,
    }
}

/// The to-do list or plan that a call carries.
pub fn content(name: &str, args: &Args, redactor: &Redactor) -> Option<Body> {
    if !args.plan.text().trim().is_empty() && name.to_ascii_lowercase().contains("plan") {
        return Some(Body::Plan(redactor.clean(args.plan.text().trim())));
    }
    let list = [&args.todos, &args.plan].into_iter().find(|list| matches!(list, Any::List(_)))?;
    let todo = |item: &TodoItem| Todo {
        text: redactor.clean(first([&item.content, &item.description])),
        status: status_of(item.status.text()),
    };
    Some(Body::Todos(list.objects().map(todo).collect()))
}

/// A call that has no result yet.
pub fn call(name: &str, args: &Args, redactor: &Redactor) -> Call {
    let argv: Vec<&str> = args.command.list().iter().map(Any::text).collect();
    let command = match argv.as_slice() {
        [] => args.command.text().to_owned(),
        [_, "-lc" | "-c" | "-Command", script] => (*script).to_owned(),
        words => words.join(" "),
    };
    let path = first([&args.file_path, &args.path]);
    let patch =
        if crate::text::starts_with_any(&command, &["apply_patch", "*** Begin Patch"]) { &command } else { args.patch.text() };
    let action = if patch.contains("*** Begin Patch") { Action::Edit } else { action_of(name) };
    let mut call = bare(name, action, "", redactor);
    match action {
        Action::Shell => call.subject = redactor.clean(command.trim()).clip(COMMAND_LIMIT),
        Action::Edit => {
            let edits = args.edits.objects().chain(args.edits.list().is_empty().then_some(args));
            call.changes = patch_changes(patch, redactor);
            if call.changes.is_empty() {
                call.changes =
                    edits.map(|edit| replacement(path, edit.old_string.text(), edit.new_string.text(), redactor)).collect();
            }
            call.subject = call.changes.first().map(|change| change.path.clone()).unwrap_or_default();
        }
        Action::Read => call.subject = redactor.clean(path),
        _ => {
            call.subject = redactor
                .clean(first([
                    &args.description,
                    &args.prompt,
                    &args.skill,
                    &args.pattern,
                    &args.query,
                    &args.url,
                    &args.file_path,
                ]))
                .clip(200)
        }
    }
    call
}

pub fn bare(name: &str, action: Action, subject: &str, redactor: &Redactor) -> Call {
    let subject = redactor.clean(subject.trim()).clip(COMMAND_LIMIT);
    Call { name: redactor.clean(name), action, subject, outcome: Outcome::Pending, output: Clean::default(), changes: Vec::new() }
}

fn first<'a, const N: usize>(fields: [&'a Any; N]) -> &'a str {
    fields.into_iter().map(Any::text).find(|text| !text.is_empty()).unwrap_or_default()
}

/// The changes in a `*** Begin Patch` text.
pub fn patch_changes(patch: &str, redactor: &Redactor) -> Vec<Change> {
    let files = patch
        .split("\n*** ")
        .filter_map(|section| section.split_once(" File: "))
        .filter(|(verb, _)| ["Add", "Update", "Delete"].contains(verb));
    files
        .map(|(_, rest)| rest.split_once('\n').unwrap_or((rest, "")))
        .map(|(path, diff)| from_diff(path.trim(), diff.lines(), redactor))
        .collect()
}

/// A change given as lines that start with `+` and `-`.
pub fn from_diff<'a>(path: &str, lines: impl Iterator<Item = &'a str> + Clone, redactor: &Redactor) -> Change {
    let side = |other: char| {
        lines
            .clone()
            .filter(|line| line.starts_with([' ', '+', '-']) && !line.starts_with(other))
            .map(|line| &line[1..])
            .collect::<Vec<_>>()
            .join("\n")
    };
    replacement(path, &side('+'), &side('-'), redactor)
}

fn replacement(path: &str, old: &str, new: &str, redactor: &Redactor) -> Change {
    let hashes = |text: &str| lines(text).map(key).collect::<Vec<_>>();
    let (before, after) = (hashes(old), hashes(new));
    let (was, is): (FxHashSet<_>, FxHashSet<_>) = (before.iter().collect(), after.iter().collect());
    let fingerprint = |lines: &[Key], other: &FxHashSet<&Key>| {
        FxBuildHasher.hash_one(lines.iter().filter(|line| !other.contains(line)).collect::<Vec<_>>()) as u32
    };
    let excerpt = redactor.excerpt(new, |new| {
        let added = || lines(new).filter(|line| line.len() > 3 && !was.contains(&key(line)));
        let is_code = |line: &&str| !crate::text::starts_with_any(line, &["//", "/*", "* ", "# "]);
        let has_code = added().any(|line| is_code(&line));
        added().filter(|line| !has_code || is_code(line)).take(3).collect::<Vec<_>>().join("\n")
    });
    Change {
        path: redactor.clean(path),
        removed: fingerprint(&before, &is),
        added: fingerprint(&after, &was),
        context: was.intersection(&is).fold(0, |bits, line| bits | 1 << (**line >> 59)),
        excerpt: excerpt.clip(160),
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    crate::text::lines(text).map(str::trim_ascii).filter(|line| !line.is_empty())
}
