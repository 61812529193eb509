//! Code mode: the calls inside a model's JavaScript, as far as its string literals show them.

use crate::redact::Redactor;
use crate::session::{Action, Body, Call, Todo};
use crate::sources::shared::calls;

/// The commands and patches in a script, and the to-do list if it sets one.
pub fn calls(script: &str, redactor: &Redactor) -> (Vec<Call>, Option<Body>) {
    let commands = values(script, "cmd").filter_map(literal);
    let mut found: Vec<Call> = commands.map(|command| calls::bare("shell", Action::Shell, &command, redactor)).collect();
    let patch = script
        .find("*** Begin Patch")
        .filter(|_| script.contains("apply_patch("))
        .and_then(|at| literal(script.get(at.checked_sub(1)?..)?));
    if let Some(changes) = patch.map(|patch| calls::patch_changes(&patch, redactor)).filter(|changes| !changes.is_empty()) {
        found.push(Call { subject: changes[0].path.clone(), changes, ..calls::bare("apply_patch", Action::Edit, "", redactor) });
    }
    let todos = script.split_once("tools.update_plan(").map(|(_, plan)| {
        let steps = values(plan, "step").filter_map(literal).zip(values(plan, "status").filter_map(literal));
        Body::Todos(steps.map(|(step, status)| Todo { text: redactor.clean(&step), status: calls::status_of(&status) }).collect())
    });
    (found, todos)
}

/// The running command that a call waits for.
pub fn process(arguments: &str) -> Option<i64> {
    values(arguments, "session_id").next()?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// What follows each use of `name` as a key.
fn values<'a>(script: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    script
        .match_indices(name)
        .filter_map(|(at, name)| Some(script[at + name.len()..].trim_start_matches('"').strip_prefix(':')?.trim_start()))
}

/// The string literal at the start of `code`.
fn literal(code: &str) -> Option<String> {
    match code.chars().next()? {
        '"' => serde_json::Deserializer::from_str(code).into_iter().next()?.ok(),
        quote @ ('\'' | '`') => {
            let (end, _) = code[1..].match_indices(quote).find(|(at, _)| !code[..=*at].ends_with('\\'))?;
            Some(code[1..=end].replace("\\n", "\n").replace(&format!("\\{quote}"), &quote.to_string()))
        }
        _ => None,
    }
}
