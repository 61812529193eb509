//! The MCP server, over its standard streams.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::world::{Chat, World, secret};

/// The result of `initialize`, then of each request.
pub fn exchange(world: &World, requests: &[(&str, Value)]) -> Vec<Value> {
    let mut child =
        world.process(env!("CARGO_BIN_EXE_chf")).arg("--mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let hello = (
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } }),
    );
    let ask = |(id, (method, params)): (usize, &(&str, Value))| {
        writeln!(stdin, "{}", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })).unwrap();
        lines.next().unwrap().unwrap().parse::<Value>().unwrap()["result"].take()
    };
    let results = [&hello].into_iter().chain(requests).enumerate().map(ask).collect();
    drop(stdin);
    assert!(child.wait().unwrap().success());
    results
}

pub fn call(name: &str, arguments: Value) -> (&'static str, Value) {
    ("tools/call", json!({ "name": name, "arguments": arguments }))
}

#[test]
fn the_tools_read_and_log_in_this_project_alone() {
    let mut world = World::new();
    world.enter("other");
    world.store("zzz999", 0, &Chat::about("Private login plans."));
    world.ok(&["decide", "Private login notes"]);
    world.enter("shop");
    world.store("abc123", 1, &Chat::about(&format!("Add login with {}", secret())));
    let requests = [
        ("tools/list", json!({})),
        call("list_sessions", json!({})),
        call("log_attempt", json!({ "what": "polling for login", "error": secret() })),
        call("handoff", json!({})),
        call("handoff", json!({ "name": "login", "include_tools": true })),
        call("search", json!({ "query": "login" })),
        call("show", json!({ "citation": "abc123:1" })),
        call("handoff", json!({ "llm": "claude" })),
        call("handoff", json!({ "path": world.write("notes.txt", "Private words") })),
        call("show", json!({ "citation": "../notes.txt:1" })),
    ];
    let results = exchange(&world, &requests);
    assert!(results[0]["protocolVersion"] == "2025-06-18" && results[0]["instructions"].is_string());
    let tools = results[1]["tools"].as_array().unwrap();
    assert!(
        tools.len() == 7
            && tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] != tool["name"].as_str().unwrap().starts_with("log_"))
    );
    let texts: Vec<_> = results[2..]
        .iter()
        .map(|result| format!("error {}: {}", result["isError"], result["content"][0]["text"].as_str().unwrap()))
        .collect();
    let shown = texts.join("\n====\n").replace(world.root.to_str().unwrap(), "$ROOT").replace('\\', "/");
    assert!(!shown.contains("Private") && !shown.contains("ghp_"));
    insta::assert_snapshot!(shown);
}
