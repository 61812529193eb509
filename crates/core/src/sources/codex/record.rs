//! One line of a rollout, of any generation, understood on its own.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::script;
use crate::redact::{Clean, Redactor};
use crate::session::{Action, Body, Call, Change, Outcome, Usage};
use crate::sources::shared::calls::{self, Args};
use crate::sources::shared::draft::{Finish, Key, exit_outcome, key, number_after, provider_error, said};
use crate::sources::shared::json::{self, Any, Peek, TextBlock, decode};
use crate::text::{starts_with_any, tagged, without_spans};

const INJECTED: &[&str] = &[
    "# AGENTS.md instructions",
    "<user_instructions>",
    "<environment_context>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<skill>",
    "<hook_prompt",
    "<codex_internal_context",
    "<subagent_notification>",
    "<recommended_plugins>",
    "<image>",
    "<image name=",
    "</image>",
    "Another language model started",
];

const BOOKKEEPING: &[&str] = &[
    "world_state",
    "token_usage_record",
    "inter_agent_communication_metadata",
    "additional_tools",
    "reasoning",
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "task_started",
    "thread_settings_applied",
    "context_compacted",
    "compaction",
    "web_search_call",
    "web_search_end",
    "tool_search_call",
    "tool_search_output",
    "mcp_tool_call_end",
    "exec_command_end",
    "ghost_snapshot",
    "thread_name_updated",
    "entered_review_mode",
    "exited_review_mode",
    "view_image_tool_call",
    "Reasoning",
    "ContextCompaction",
    "CollabAgentToolCall",
    "HookPrompt",
    "WebSearch",
    "ImageView",
];

pub struct Row {
    pub at: Option<Timestamp>,
    pub steps: Vec<Step>,
}

pub enum Step {
    Header(Box<Value>),
    Context {
        model: String,
    },
    Say(Body),
    /// A message as the model saw it, which counts only where the file has no events.
    Raw(Body),
    /// A call as the model made it. `process` names the running command that it goes on with.
    Call {
        id: Key,
        calls: Vec<Call>,
        process: Option<i64>,
    },
    Output {
        id: Key,
        finish: Box<Finish>,
        process: Option<i64>,
        answers: Vec<(String, Clean)>,
    },
    /// A finished call as the client recorded it, which replaces the model's version.
    Done(Box<Call>),
    Patched(Key, Vec<Change>),
    Questions(Vec<(String, Clean)>),
    Child(String),
    Usage(Option<Usage>, bool),
    /// A turn ended with no reply and no error.
    Silence,
    /// The person starts a turn, which is what a rollback counts.
    Turn,
    Rollback(usize),
    Unknown(String),
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    r#type: Any<'a>,
    timestamp: Any<'a>,
    record_type: Any<'a>,
    payload: Any<'a, Payload<'a>>,
}

/// The fields of every kind of payload and item.
#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    r#type: Any<'a>,
    role: Any<'a>,
    content: Option<&'a RawValue>,
    message: Any<'a>,
    text: Any<'a>,
    model: Any<'a>,
    name: Any<'a>,
    call_id: Any<'a>,
    arguments: Option<&'a RawValue>,
    action: Option<&'a RawValue>,
    input: Any<'a>,
    output: Any<'a, TextBlock<'a>>,
    item: Any<'a, Payload<'a>>,
    command: Any<'a>,
    status: Any<'a>,
    source: Any<'a>,
    exit_code: Any<'a>,
    aggregated_output: Any<'a>,
    changes: Option<&'a RawValue>,
    tool: Any<'a>,
    agent_thread_id: Any<'a>,
    num_turns: Any<'a>,
    last_agent_message: Option<&'a RawValue>,
    error: Value,
    goal: Value,
    info: Option<&'a RawValue>,
    rate_limits: Option<&'a RawValue>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Figures {
    total_token_usage: Option<Box<Figures>>,
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
    primary: Option<Box<Figures>>,
    secondary: Option<Box<Figures>>,
    used_percent: f64,
}

pub fn parse(text: &str, redactor: &Redactor) -> Option<Row> {
    let line: Line = serde_json::from_str(text).ok()?;
    let mut steps = Vec::new();
    match (line.r#type.text(), line.payload) {
        ("session_meta", _) => steps.push(Step::Header(Box::new(json::value(text)["payload"].take()))),
        ("turn_context", Any::Object(payload)) => steps.push(Step::Context { model: payload.model.text().into() }),
        ("compacted", Any::Object(payload)) => {
            let message = payload.message.text();
            let summary = message
                .split_once('\n')
                .filter(|_| message.starts_with("Another language model"))
                .map_or(message, |(_, summary)| summary);
            steps.extend(said(summary, redactor).map(|text| Step::Say(Body::Compaction(text))));
        }
        ("response_item", Any::Object(payload)) => response(*payload, &mut steps, redactor),
        ("event_msg", Any::Object(payload)) => event(payload.item.object().unwrap_or(&payload), &mut steps, redactor),
        // The first generation has a header with no type, and items with no wrapper.
        ("", _) if line.record_type.is_set() => {}
        ("", _) if text.contains("\"id\"") => steps.push(Step::Header(Box::new(json::value(text)))),
        (_, Any::Null) => response(serde_json::from_str(text).ok()?, &mut steps, redactor),
        (kind, _) => other(kind, &mut steps),
    }
    Some(Row { at: line.timestamp.text().parse().ok(), steps })
}

fn other(kind: &str, steps: &mut Vec<Step>) {
    if !BOOKKEEPING.contains(&kind) {
        steps.push(Step::Unknown(kind.into()));
    }
}

fn user(text: &str, redactor: &Redactor) -> Vec<Body> {
    if let Some(replies) = tagged(text, "send_user_message_question_reply") {
        let answer = |reply: &Value| Body::Answer {
            question: redactor.clean(reply["question"].text()),
            answer: redactor.clean(reply["answer"].text()),
        };
        return json::value(replies).items().iter().map(answer).collect();
    }
    // The IDE puts the open files in front of the request.
    let text = text.split_once("## My request for Codex:").map_or(text, |(_, request)| request).trim();
    let body = match text.strip_prefix("PLEASE IMPLEMENT THIS PLAN:") {
        Some(plan) => said(plan, redactor).map(Body::Plan),
        None if text == "Implement the plan." || starts_with_any(text, INJECTED) => None,
        None => said(text, redactor).map(Body::Prompt),
    };
    body.into_iter().collect()
}

fn reply(text: &str, redactor: &Redactor) -> Option<Body> {
    said(
        &without_spans(&without_spans(text, "<proposed_plan>", "</proposed_plan>"), "<oai-mem-citation>", "</oai-mem-citation>"),
        redactor,
    )
    .map(Body::Reply)
}

fn event(payload: &Payload, steps: &mut Vec<Step>, redactor: &Redactor) {
    let text =
        || if payload.message.is_set() { payload.message.text().into() } else { json::block_text(decode(payload.content)) };
    match payload.r#type.text() {
        "user_message" | "UserMessage" => {
            steps.extend([Step::Turn].into_iter().chain(user(&text(), redactor).into_iter().map(Step::Say)))
        }
        "agent_message" | "AgentMessage" => steps.extend(reply(&text(), redactor).map(Step::Say)),
        "Plan" => steps.extend(said(payload.text.text(), redactor).map(|plan| Step::Say(Body::Plan(plan)))),
        "thread_goal_updated" if payload.goal["status"] == "active" && payload.goal["tokensUsed"] == 0 => {
            steps.extend(said(payload.goal["objective"].text(), redactor).map(|goal| Step::Say(Body::Prompt(goal))));
        }
        "thread_goal_updated" => {}
        "CommandExecution" => {
            let name = if payload.source.text() == "user_shell" { "!" } else { "shell" };
            done(
                calls::bare(name, Action::Shell, payload.command.list().last().map_or("", Any::text), redactor),
                payload,
                steps,
                redactor,
            );
        }
        "FileChange" => {
            let changes = changes(payload, redactor);
            let subject = changes.first().map(|change| change.path.clone()).unwrap_or_default();
            done(Call { subject, changes, ..calls::bare("apply_patch", Action::Edit, "", redactor) }, payload, steps, redactor);
        }
        "McpToolCall" => done(calls::bare(payload.tool.text(), Action::Other, "", redactor), payload, steps, redactor),
        "patch_apply_end" if payload.status.text() != "failed" => {
            steps.push(Step::Patched(key(payload.call_id.text()), changes(payload, redactor)))
        }
        "patch_apply_end" => {}
        "SubAgentActivity" => steps.push(Step::Child(payload.agent_thread_id.text().into())),
        "turn_aborted" => steps.push(Step::Say(Body::Interrupt)),
        "thread_rolled_back" => steps.push(Step::Rollback(payload.num_turns.number().unwrap_or(0).max(0) as usize)),
        "error" => steps.push(Step::Say(provider_error(payload.message.text(), false, redactor))),
        "task_complete" if payload.error.is_object() => {
            let is_limit = crate::text::contains_any(&payload.error["codex_error_info"].to_string(), &["usage_limit", "429"]);
            steps.push(Step::Say(provider_error(payload.error["message"].text(), is_limit, redactor)));
        }
        "task_complete" => steps.extend(payload.last_agent_message.is_none().then_some(Step::Silence)),
        "token_count" => {
            let total = decode::<Figures>(payload.info).total_token_usage;
            let usage = total.map(|total| Usage {
                input: total.input_tokens.saturating_sub(total.cached_input_tokens),
                cached: total.cached_input_tokens,
                output: total.output_tokens,
            });
            let limits: Figures = decode(payload.rate_limits);
            steps.push(Step::Usage(
                usage,
                [limits.primary, limits.secondary].iter().flatten().any(|limit| limit.used_percent >= 100.0),
            ));
        }
        kind => other(kind, steps),
    }
}

fn done(mut call: Call, item: &Payload, steps: &mut Vec<Step>, redactor: &Redactor) {
    let outcome = match (item.status.text(), item.exit_code.number()) {
        ("declined", _) => Outcome::Refused,
        (_, Some(-1)) => Outcome::Interrupted,
        ("failed", _) => Outcome::Failed,
        (_, code) => exit_outcome(code),
    };
    Finish::new(outcome, item.aggregated_output.text(), redactor).apply(&mut call);
    steps.push(Step::Done(Box::new(call)));
}

fn changes(payload: &Payload, redactor: &Redactor) -> Vec<Change> {
    let files: serde_json::Map<String, Value> = decode(payload.changes);
    files.iter().map(|(path, change)| calls::from_diff(path, change["unified_diff"].text().lines(), redactor)).collect()
}

fn response(payload: Payload, steps: &mut Vec<Step>, redactor: &Redactor) {
    let (id, name) = (key(payload.call_id.text()), payload.name.text());
    let content = || decode::<Value>(payload.content);
    match (payload.r#type.text(), payload.role.text()) {
        ("message", "user") => {
            steps.extend(content().items().iter().flat_map(|part| user(part["text"].text(), redactor)).map(Step::Raw))
        }
        ("message", "assistant") => steps.extend(reply(&content().blocks(), redactor).map(Step::Raw)),
        ("message", _) => {}
        ("agent_message", _) => steps.extend(
            content()
                .blocks()
                .split_once("Payload:\n")
                .and_then(|(_, report)| said(report, redactor))
                .map(|report| Step::Say(Body::Notice(report))),
        ),
        ("custom_tool_call", _) if name == "exec" => {
            let (calls, todos) = script::calls(payload.input.text(), redactor);
            steps.extend(todos.map(Step::Say));
            steps.push(Step::Call { id, calls, process: script::process(payload.input.text()) });
        }
        ("custom_tool_call", _) => {
            let args = serde_json::json!({ "patch": payload.input.text() });
            steps.push(Step::Call {
                id,
                calls: vec![calls::call(name, &Args::deserialize(&args).unwrap_or_default(), redactor)],
                process: None,
            });
        }
        ("local_shell_call", _) => {
            steps.push(Step::Call { id, calls: vec![calls::call("shell", &decode(payload.action), redactor)], process: None })
        }
        ("function_call", _) => {
            let arguments: String = decode(payload.arguments);
            let args: Args = serde_json::from_str(&arguments).unwrap_or_default();
            steps.extend(calls::content(name, &args, redactor).map(Step::Say));
            if name == "request_user_input" {
                let questions = json::value(&arguments)["questions"].take();
                steps.push(Step::Questions(
                    questions
                        .items()
                        .iter()
                        .map(|asked| (asked["id"].text().into(), redactor.clean(asked["question"].text())))
                        .collect(),
                ));
            }
            let waits = matches!(name, "write_stdin" | "wait");
            let calls = if waits { Vec::new() } else { vec![calls::call(name, &args, redactor)] };
            steps.push(Step::Call { id, calls, process: script::process(&arguments).filter(|_| waits) });
        }
        ("function_call_output" | "custom_tool_call_output", _) => {
            steps.push(output(id, &json::block_text(payload.output), redactor))
        }
        (kind, _) => other(kind, steps),
    }
}

fn output(id: Key, text: &str, redactor: &Redactor) -> Step {
    // Each generation frames output in its own way: as JSON, as header lines, or as both.
    let (head, body) = crate::text::split_once(text, "Output:\n").filter(|(head, _)| head.len() < 4000).unwrap_or(("", text));
    let is_framed = starts_with_any(body.trim_start(), &["{\"output\"", "{\"chunk_id\"", "{\"answers\""]);
    let frame = if is_framed { json::value(body) } else { Value::Null };
    let code = frame["exit_code"]
        .as_i64()
        .or(frame["metadata"]["exit_code"].as_i64())
        .or(number_after(head, "exited with code"))
        .or(number_after(head, "Exit code:"));
    let process = frame["session_id"].as_i64().or(number_after(head, "running with session ID")).filter(|_| code.is_none());
    let outcome = match () {
        () if text.starts_with("aborted by user") => Outcome::Interrupted,
        () if text.len() < 300 && text.contains("rejected by user") && code != Some(0) => Outcome::Refused,
        () if starts_with_any(
            body.trim_start().trim_start_matches("Script error:\n"),
            &["Command blocked by", "failed in sandbox"],
        ) =>
        {
            Outcome::Denied
        }
        () if starts_with_any(
            text,
            &["Script failed", "apply_patch verification failed", "exec_command failed", "failed to parse function arguments"],
        ) =>
        {
            Outcome::Failed
        }
        () if process.is_some() => Outcome::Running,
        () => exit_outcome(code),
    };
    let chosen =
        |answer: &Value| redactor.clean(&answer["answers"].items().iter().map(Value::text).collect::<Vec<_>>().join(", "));
    let answers =
        frame["answers"].as_object().into_iter().flatten().map(|(question, answer)| (question.clone(), chosen(answer))).collect();
    Step::Output {
        id,
        finish: Box::new(Finish::new(outcome, frame["output"].as_str().unwrap_or(body), redactor)),
        process,
        answers,
    }
}
