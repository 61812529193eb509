//! One message, from a chat log or from a saved history.

use serde_json::Value;

use crate::session::{Action, Body, Outcome};
use crate::sources::shared::calls;
use crate::sources::shared::draft::{Draft, exit_outcome, key, number_after};
use crate::sources::shared::json::{self, Peek};
use crate::text::{between, starts_with_any, tagged, without_spans};

const CLIENT_TEXT: &[&str] = &[
    "<session_context>",
    "This is the Gemini CLI. We are setting up",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "User has manually exited Plan Mode",
    "System: Please continue.",
    "System: Potential loop",
    "Got it. Thanks for the",
    "[The previous response was interrupted",
    "<scratchpad>",
];

pub fn is_summary(entry: &Value) -> bool {
    entry["content"].blocks().contains("<state_snapshot>") && entry["type"] == "user"
}

pub fn add(entry: &Value, draft: &mut Draft) {
    let content = ["displayContent", "content", "parts"]
        .iter()
        .map(|name| &entry[name])
        .find(|content| !content.is_null())
        .unwrap_or(&Value::Null);
    let parts = content.items().iter().filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str());
    let texts = content
        .as_str()
        .into_iter()
        .chain(parts)
        .take_while(|text| !text.trim_start().starts_with("--- Content from referenced files"));
    let text = texts
        .filter(|text| !starts_with_any(text.trim_start(), CLIENT_TEXT) && text.trim() != "Please continue.")
        .collect::<Vec<_>>()
        .join("\n");
    match entry["type"].as_str().unwrap_or(entry["role"].text()) {
        "user" => prompt(without_spans(&text, "<hook_context>", "</hook_context>").trim(), draft),
        "gemini" | "model" => {
            draft.model(entry["model"].text());
            let (usage, count) =
                (&mut draft.session.meta.usage, |name: &str| entry["tokens"][name].as_u64().unwrap_or(0) as u32 as u64);
            (usage.input, usage.cached, usage.output) =
                (usage.input + count("input"), usage.cached + count("cached"), usage.output + count("output"));
            draft.say(Body::Reply, &text);
        }
        "error" => draft.error(text.lines().next().unwrap_or_default().trim_matches(['[', ']']), false),
        "info" if text.starts_with("Request cancelled") => draft.push(Body::Interrupt),
        "info" | "warning" => {}
        kind => draft.unknown(kind),
    }
    for call in entry["toolCalls"].items() {
        draft.call(call["name"].text(), call["name"].text(), &call["args"]);
        if !call["result"].is_null() {
            result(&call["result"][0]["functionResponse"]["response"], call["name"].text(), &call["args"], draft);
        }
    }
    // A saved history has no `toolCalls`; in a log these parts only repeat them.
    for part in entry["parts"].items() {
        if let Some(name) = part["functionCall"]["name"].as_str() {
            draft.call(name, name, &part["functionCall"]["args"]);
        } else if let Some(name) = part["functionResponse"]["name"].as_str() {
            result(&part["functionResponse"]["response"], name, &Value::Null, draft);
        }
    }
}

fn prompt(text: &str, draft: &mut Draft) {
    if let Some(summary) = tagged(text, "state_snapshot") {
        draft.tagged_summary(summary);
    } else if let Some(command) = between(text, "I ran the following shell command:\n```sh\n", "\n```") {
        draft.start(key("!"), Box::new(calls::bare("!", Action::Shell, command, draft.redactor)));
        draft.end(
            "!",
            exit_outcome(number_after(text, "Command exited with code")),
            text.split_once("result:\n").map_or("", |(_, output)| output),
        );
    } else if starts_with_any(text, &["User steering update:", "User hints:"]) {
        draft.say(Body::Prompt, tagged(text, "user_input").unwrap_or_default());
    } else {
        draft.say(Body::Prompt, text);
    }
}

fn result(response: &Value, name: &str, args: &Value, draft: &mut Draft) {
    let (output, error) = (response["output"].text(), response["error"].text());
    let outcome = match () {
        () if error.contains("User denied execution") || error.contains("User did not allow") => Outcome::Refused,
        () if error.starts_with("[Operation Cancelled]") => Outcome::Interrupted,
        () if error.starts_with("Tool execution blocked") || error.contains("denied by policy") => Outcome::Denied,
        () if !error.is_empty() || output.contains("Command was automatically cancelled") => Outcome::Failed,
        () => exit_outcome(number_after(output, "\nExit Code:").filter(|_| calls::action_of(name) == Action::Shell)),
    };
    let report = output
        .split_once("\nResult:\n")
        .filter(|_| calls::action_of(name) == Action::Delegate)
        .map(|(_, report)| (json::value(report), report));
    let shown = match &report {
        Some((parsed, report)) => parsed["response"].as_str().unwrap_or(report),
        None if error.is_empty() => printed(output),
        None => error,
    };
    draft.end(name, outcome, shown);
    if name == "ask_user" {
        for (index, answer) in json::value(output)["answers"].as_object().into_iter().flatten() {
            draft.answer(args["questions"][index.parse().unwrap_or(0)]["question"].text(), answer.text());
        }
    }
}

/// What a command printed, without the client's words before it.
pub fn printed(result: &str) -> &str {
    result.split_once("Output: ").map_or(result, |(_, rest)| rest)
}
