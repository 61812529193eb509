//! Our MCP server in Codex's `config.toml`.

use toml_edit::{DocumentMut, Item};

use super::installed::{NAME_TAKEN, is_own_program};
use crate::error::{Error, Result, refuse};

/// The text with the server set to run `program`, or with none, without the server.
pub fn change(text: &str, program: Option<&String>) -> Result<String> {
    let mut config: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| Error::Refused(format!("not valid TOML: {}", error.message())))?;
    let old = config.get("mcp_servers").and_then(|servers| servers.get("handoff"));
    let command = old.and_then(|old| old.get("command")?.as_str());
    match (old.is_some() && !command.is_some_and(is_own_program), program) {
        (true, Some(_)) => refuse!("{NAME_TAKEN}"),
        (true, None) => return Ok(text.into()),
        _ if command == program.map(String::as_str) => return Ok(text.into()),
        (_, Some(program)) => add(&mut config, program)?,
        (_, None) => remove(&mut config),
    }
    Ok(config.to_string())
}

fn add(config: &mut DocumentMut, program: &str) -> Result<()> {
    let comments = comments_in(config.trailing().as_str());
    let mut implicit = toml_edit::Table::new();
    implicit.set_implicit(true);
    let Some(servers) = config.entry("mcp_servers").or_insert(implicit.into()).as_table_like_mut() else {
        refuse!("mcp_servers is not a table")
    };
    let is_new = !servers.contains_key("handoff");
    let Some(server) = servers.entry("handoff").or_insert(toml_edit::table()).as_table_like_mut() else {
        refuse!("mcp_servers.handoff is not a table")
    };
    server.insert("command", toml_edit::value(program));
    server.insert("args", toml_edit::value(toml_edit::Array::from_iter(["mcp"])));
    // Comments at the end of the file are about what is above them, so they stay above our table.
    if let Some((ours, comments)) = config["mcp_servers"]["handoff"].as_table_mut().filter(|_| is_new).zip(comments) {
        ours.decor_mut().set_prefix(format!("{comments}\n\n"));
        config.set_trailing("");
    }
    Ok(())
}

fn remove(config: &mut DocumentMut) {
    let ours = config.get_mut("mcp_servers").and_then(Item::as_table_like_mut).and_then(|servers| servers.remove("handoff"));
    if let Some(comments) = ours.as_ref().and_then(|ours| comments_in(ours.as_table()?.decor().prefix()?.as_str())) {
        config.set_trailing(format!("{comments}\n{}", config.trailing().as_str().unwrap_or_default()));
    }
}

fn comments_in(space: Option<&str>) -> Option<String> {
    space.filter(|text| text.contains('#')).map(|text| text.trim_end().to_owned())
}
