//! Changing our entries in a JSON settings file, and not one other byte.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::installed::{NAME_TAKEN, command_of, hook_name, is_own_program, own_arguments};
use super::wiring::Part;
use crate::error::{At, Error, Result};

fn parse(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| Error::Refused(format!("not valid JSON: {error}")))
}

/// A settings file's value, with comments and trailing commas allowed. An empty file has none.
pub fn settings(path: &std::path::Path) -> Result<Value> {
    Ok(parse(&crate::files::load_text(path)?.unwrap_or_default()).at(path)?.to_serde_value().unwrap_or_default())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect()),
    }
}

fn set(object: &CstObject, name: &str, value: &Value) {
    match object.get(name) {
        Some(field) if field.value().and_then(|old| old.to_serde_value()).as_ref() == Some(value) => {}
        Some(field) => field.set_value(input(value)),
        None => drop(object.append(name, input(value))),
    }
}

/// Removes a field that taking our entry out has left empty.
fn prune(object: &CstObject, name: &str) {
    let is_empty =
        |value: CstNode| value.children().iter().all(|child| child.is_token() || (child.is_trivia() && !child.is_comment()));
    object.get(name).filter(|field| field.value().is_some_and(is_empty)).into_iter().for_each(|field| field.remove());
}

pub fn change(text: &str, part: &Part, is_wanted: bool) -> Result<String> {
    let root = parse(text)?;
    if !is_wanted && root.value().is_none() {
        return Ok(text.into());
    }
    if let Part::Server { table, .. } = part {
        let servers = root.to_serde_value().unwrap_or_default()[table].take();
        let old = [&servers["handoff"], &servers["servers"]["handoff"]].into_iter().find(|old| !old.is_null());
        if old.is_some_and(|old| !old["command"].as_str().or(old["command"][0].as_str()).is_some_and(is_own_program)) {
            return if is_wanted { Err(Error::Refused(NAME_TAKEN.into())) } else { Ok(text.into()) };
        }
    }
    let changed = root.object_value_or_create().and_then(|settings| match part {
        Part::Hook { event, name, item } => hook(&settings, event, name, is_wanted.then_some(item)),
        Part::Server { table, entry } => server(&settings, table, is_wanted.then_some(entry)),
        Part::StatusLine { program } => status_line(&settings, is_wanted.then_some(program)),
        _ => None,
    });
    changed.map(|()| root.to_string()).ok_or(Error::Refused("a setting has another type than its tool documents".into()))
}

fn hook(settings: &CstObject, event: &str, name: &str, wanted: Option<&Value>) -> Option<()> {
    let is_ours = |handler: &CstObject| {
        handler.to_serde_value().is_some_and(|handler| command_of(&handler).and_then(hook_name).as_deref() == Some(name))
    };
    let items =
        settings.object_value("hooks").and_then(|hooks| hooks.array_value(event)).map(|list| list.elements()).unwrap_or_default();
    let mut wanted = wanted;
    for item in items.iter().filter_map(CstNode::as_object) {
        let handlers: Vec<CstObject> = item
            .array_value("hooks")
            .map_or(vec![item.clone()], |list| list.elements().iter().filter_map(CstNode::as_object).collect());
        let ours: Vec<&CstObject> = handlers.iter().filter(|handler| is_ours(handler)).collect();
        match wanted.take_if(|_| !ours.is_empty()) {
            // Changed where it stands: Codex ties its trust to a hook's position.
            Some(new) => {
                new["hooks"].get(0).unwrap_or(new).as_object()?.iter().for_each(|(name, value)| set(ours[0], name, value))
            }
            None if ours.is_empty() => {}
            None if ours.len() < handlers.len() => ours.into_iter().for_each(|handler| handler.clone().remove()),
            None => {
                item.remove();
                prune(&settings.object_value("hooks")?, event);
                prune(settings, "hooks");
            }
        }
    }
    if let Some(item) = wanted {
        // The dialects with plain handlers need a version.
        if item["hooks"].is_null() && settings.get("version").is_none() {
            set(settings, "version", &json!(1));
        }
        settings.object_value_or_create("hooks")?.array_value_or_create(event)?.append(input(item));
    }
    Some(())
}

fn server(settings: &CstObject, table: &str, wanted: Option<&Value>) -> Option<()> {
    // OpenCode 2 nests its servers one level deeper.
    let nested = settings
        .object_value(table)
        .and_then(|servers| servers.object_value("servers"))
        .filter(|nested| nested.get("handoff").is_some());
    let old = nested.or(settings.object_value(table)).and_then(|servers| servers.get("handoff"));
    match (old, wanted) {
        // What a person added to our entry, such as `env`, stays.
        (Some(old), Some(entry)) => {
            let old = old.object_value()?;
            entry.as_object()?.iter().for_each(|(name, value)| set(&old, name, value));
        }
        (None, Some(entry)) => set(&settings.object_value_or_create(table)?, "handoff", entry),
        (Some(old), None) => {
            old.remove();
            prune(settings, table);
        }
        (None, None) => {}
    }
    Some(())
}

/// The person's own status line becomes an argument of ours, from which it is put back.
fn status_line(settings: &CstObject, program: Option<&String>) -> Option<()> {
    let old = settings.object_value("statusLine").and_then(|line| Some(line.to_serde_value()?["command"].as_str()?.to_owned()));
    let ours = old.as_deref().and_then(own_arguments).filter(|words| match &words[..] {
        [command] => command == "statusline",
        [command, flag, _] => command == "statusline" && flag == "--wrap",
        _ => false,
    });
    let theirs = ours.as_ref().map_or(old.clone(), |words| words.get(2).cloned());
    let command = match (program, theirs) {
        (Some(program), Some(theirs)) => format!("{program} statusline --wrap {}", shlex::try_quote(&theirs).ok()?),
        (Some(program), None) => format!("{program} statusline"),
        (None, _) if ours.is_none() => return Some(()),
        (None, Some(theirs)) => theirs,
        (None, None) => return settings.get("statusLine").map(|line| line.remove()),
    };
    let line = settings.object_value_or_create("statusLine")?;
    [("type", "command".into()), ("command", command.into())].iter().for_each(|(name, value)| set(&line, name, value));
    Some(())
}
