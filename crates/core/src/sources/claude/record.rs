//! One line of a transcript, understood on its own so that lines can be parsed in parallel.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{bulk, prompt};
use crate::redact::{Clean, Redactor};
use crate::session::{Body, Call, Outcome, Status, Usage};
use crate::sources::shared::calls::{self, Args};
use crate::sources::shared::draft::{Finish, Key, key, provider_error, said};
use crate::sources::shared::json::{Any, Peek, block_text, decode};
use crate::text::starts_with_any;

const BOOKKEEPING: &[&str] = &[
    "progress",
    "last-prompt",
    "call-started",
    "declined-call",
    "tools-used",
    "file-history-snapshot",
    "file-history-delta",
    "cost-state",
    "mode",
    "permission-mode",
    "atis-latch",
    "agent-name",
    "agent-color",
    "agent-setting",
    "bridge-session",
    "worktree-state",
    "tag",
];

/// What a line contributes.
#[derive(Default)]
pub struct Row {
    pub id: Option<Key>,
    pub parent: Option<Key>,
    /// Whether it says that it has no parent.
    pub is_root: bool,
    pub is_message: bool,
    pub is_sidechain: bool,
    pub at: Option<Timestamp>,
    pub steps: Vec<Step>,
    pub about: Option<Box<About>>,
    /// A reply's id, model and usage, which each of its blocks repeats.
    pub reply: Option<(Key, String, Usage)>,
    pub unknown: Option<String>,
}

/// The fields that describe the whole session.
pub struct About {
    pub id: String,
    pub cwd: String,
    pub branch: String,
    pub version: String,
    pub is_scripted: bool,
}

pub enum Step {
    Say(Body),
    Call(Key, Box<Call>),
    Finish(Key, Box<Finish>),
    /// The result of the person's own `!` command.
    ShellOutput(Box<Finish>),
    /// A title, and how much it counts: the person's outranks a generated one.
    Title(u8, Clean),
    Enqueue(Clean),
    /// The person took queued text back to edit it.
    Withdraw(Clean),
    Task {
        id: Key,
        subject: Option<Clean>,
        status: Option<Status>,
    },
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: Any<'a>,
    subtype: Any<'a>,
    uuid: Any<'a>,
    #[serde(default = "absent")]
    parent_uuid: Any<'a>,
    logical_parent_uuid: Any<'a>,
    is_sidechain: Any<'a>,
    is_meta: Any<'a>,
    is_compact_summary: Any<'a>,
    is_api_error_message: Any<'a>,
    timestamp: Any<'a>,
    session_id: Any<'a>,
    cwd: Any<'a>,
    git_branch: Any<'a>,
    version: Any<'a>,
    entrypoint: Any<'a>,
    message: Any<'a, Message<'a>>,
    tool_use_result: Any<'a, ToolResult<'a>>,
    tool_denial_kind: Any<'a>,
    tool_call_ended: Any<'a>,
    permission_decision: Any<'a, Small<'a>>,
    attachment: Any<'a, Small<'a>>,
    origin: Any<'a, Small<'a>>,
    plan_feedback: Any<'a>,
    error: Any<'a>,
    operation: Any<'a>,
    content: Any<'a>,
    custom_title: Any<'a>,
    ai_title: Any<'a>,
    summary: Any<'a>,
    pr_url: Any<'a>,
}

/// Tells a field that is missing from one that is null.
fn absent<'a>() -> Any<'a> {
    Any::Flag(false)
}

/// The few fields needed from several small objects.
#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Small<'a> {
    r#type: Any<'a>,
    kind: Any<'a>,
    source: Any<'a>,
    id: Any<'a>,
    subject: Any<'a>,
    prompt: Option<&'a RawValue>,
    origin: Any<'a, Small<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Any<'a>,
    model: Any<'a>,
    content: Any<'a, Block<'a>>,
    usage: Any<'a, Tokens<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Tokens<'a> {
    input_tokens: Any<'a>,
    cache_creation_input_tokens: Any<'a>,
    cache_read_input_tokens: Any<'a>,
    output_tokens: Any<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Any<'a>,
    text: Any<'a>,
    id: Any<'a>,
    name: Any<'a>,
    input: Option<&'a RawValue>,
    tool_use_id: Any<'a>,
    is_error: Any<'a>,
    content: Option<&'a RawValue>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ToolResult<'a> {
    /// Present only on a shell's result.
    interrupted: Any<'a>,
    background_task_id: Any<'a>,
    agent_id: Any<'a>,
    status: Any<'a>,
    answers: Value,
    task: Any<'a, Small<'a>>,
    bash_edit_diff: Value,
}

pub fn parse(line: &str, redactor: &Redactor) -> Option<Row> {
    if let Some([parent, id]) = bulk::progress(line) {
        return Some(Row { id: Some(key(id)), parent: Some(key(parent)), ..Row::default() });
    }
    let short = bulk::without_file(line).and_then(|short| row(&short, redactor));
    short.filter(|row| row.id.is_some() && row.is_message && row.unknown.is_none()).or_else(|| row(line, redactor))
}

fn row(line: &str, redactor: &Redactor) -> Option<Row> {
    let record: Record = serde_json::from_str(line).ok()?;
    let link = |field: &Any| (!field.text().is_empty()).then(|| key(field.text()));
    let mut row = Row {
        id: link(&record.uuid),
        parent: link(&record.parent_uuid).or(link(&record.logical_parent_uuid)),
        is_root: !record.parent_uuid.is_set() && !record.logical_parent_uuid.is_set(),
        is_sidechain: record.is_sidechain.is_true(),
        ..Row::default()
    };
    let steps = &mut row.steps;
    let say = |kind: fn(Clean) -> Body, text: &str| said(text, redactor).map(|text| Step::Say(kind(text)));
    match record.r#type.text() {
        "user" => user(&record, steps, redactor),
        "assistant" => assistant(&record, steps, redactor),
        "attachment" => {
            for queued in record.attachment.object().filter(|attachment| attachment.r#type.text() == "queued_command").into_iter()
            {
                prompt::steps(&block_text(decode(queued.prompt)), origin(&queued.origin), Body::Prompt, steps, redactor);
            }
        }
        "queue-operation" => match record.operation.text() {
            "enqueue" => steps.extend(prompt::queued(record.content.text(), redactor).map(Step::Enqueue)),
            "popAll" => steps.extend(prompt::queued(record.content.text(), redactor).map(Step::Withdraw)),
            _ => {}
        },
        "system" if record.subtype.text() == "away_summary" => {
            steps.extend(say(Body::Notice, record.content.text().trim_end_matches("(disable recaps in /config)")))
        }
        "pr-link" => steps.extend(say(Body::Notice, record.pr_url.text())),
        "custom-title" => steps.push(Step::Title(3, redactor.clean(record.custom_title.text()))),
        "ai-title" => steps.push(Step::Title(2, redactor.clean(record.ai_title.text()))),
        "summary" => steps.push(Step::Title(1, redactor.clean(record.summary.text()))),
        kind if kind == "system" || kind.starts_with("api-request") || BOOKKEEPING.contains(&kind) => {}
        "" => row.unknown = Some("(no type)".into()),
        kind => row.unknown = Some(kind.into()),
    }
    row.is_message = matches!(record.r#type.text(), "user" | "assistant");
    if row.is_message && !record.message.object().is_some_and(|message| message.content.is_set()) {
        row.unknown = Some(format!("{} without message.content", record.r#type.text()));
    }
    if !row.steps.is_empty() {
        row.at = record.timestamp.text().parse().ok();
    }
    if row.is_message && row.steps.iter().any(|step| matches!(step, Step::Say(_))) {
        let [id, cwd, branch, version] =
            [&record.session_id, &record.cwd, &record.git_branch, &record.version].map(|field| field.text().to_owned());
        row.about = Some(Box::new(About { id, cwd, branch, version, is_scripted: record.entrypoint.text() == "sdk-cli" }));
    }
    row.reply = record
        .message
        .object()
        .filter(|_| record.r#type.text() == "assistant" && !record.is_api_error_message.is_true())
        .map(reply);
    Some(row)
}

fn origin<'a>(origin: &'a Any<Small>) -> &'a str {
    origin.object().map_or("", |origin| origin.kind.text())
}

fn reply(message: &Message) -> (Key, String, Usage) {
    let count = |field: &Any| field.number().unwrap_or(0).max(0) as u64;
    let usage = message.usage.object().map(|tokens| Usage {
        input: count(&tokens.input_tokens).saturating_add(count(&tokens.cache_creation_input_tokens)),
        cached: count(&tokens.cache_read_input_tokens),
        output: count(&tokens.output_tokens),
    });
    (key(message.id.text()), message.model.text().to_owned(), usage.unwrap_or_default())
}

fn texts<'a>(message: &'a Message) -> impl Iterator<Item = &'a str> {
    let blocks = message.content.objects().filter(|block| block.r#type.text() == "text").map(|block| block.text.text());
    std::iter::once(message.content.text()).chain(blocks).filter(|text| !text.is_empty())
}

fn user(record: &Record, steps: &mut Vec<Step>, redactor: &Redactor) {
    let Some(message) = record.message.object() else { return };
    let mut kind: fn(Clean) -> Body = Body::Prompt;
    for block in message.content.objects().filter(|block| block.r#type.text() == "tool_result") {
        tool_result(record, block, steps, redactor);
        // Text beside a result was typed while approving the call.
        kind = Body::Feedback;
    }
    let text = texts(message).collect::<Vec<_>>().join("\n");
    if record.is_compact_summary.is_true() {
        steps.extend(prompt::compaction(&text, redactor));
    } else if !record.is_meta.is_true() && !text.is_empty() {
        prompt::steps(&text, origin(&record.origin), kind, steps, redactor);
        steps.extend(said(record.plan_feedback.text(), redactor).map(|text| Step::Say(Body::Feedback(text))));
    }
}

fn tool_result(record: &Record, block: &Block, steps: &mut Vec<Step>, redactor: &Redactor) {
    let nothing = ToolResult::default();
    let result = record.tool_use_result.object().unwrap_or(&nothing);
    let is_report = result.agent_id.is_set() && result.status.text() == "completed";
    // Most results are file contents, which are never decoded.
    let output = if block.is_error.is_true() || result.interrupted.is_set() || is_report {
        block_text(decode(block.content))
    } else {
        "".into()
    };
    let refused = output.starts_with("The user doesn't want to");
    let by_rule =
        record.permission_decision.object().is_some_and(|decision| ["config", "hook"].contains(&decision.source.text()));
    let outcome = match () {
        () if result.background_task_id.is_set() || result.status.text() == "async_launched" => Outcome::Running,
        () if !block.is_error.is_true() => Outcome::Ok,
        () if record.tool_call_ended.is_set() || output.contains("[Request interrupted by user") => Outcome::Interrupted,
        () if refused && !by_rule => Outcome::Refused,
        () if record.tool_denial_kind.is_set() || starts_with_any(&output, &["Permission to use", "PreToolUse:"]) => {
            Outcome::Denied
        }
        () => Outcome::Failed,
    };
    let shown = match outcome {
        _ if is_report => "",
        Outcome::Ok => &output,
        _ => crate::text::tagged(&output, "tool_use_error").unwrap_or(&output),
    };
    let mut finish = Finish::new(outcome, shown, redactor);
    finish.changes.extend(result.bash_edit_diff["files"].items().iter().map(|file| {
        let lines = file["hunks"].items().iter().flat_map(|hunk| hunk["lines"].items()).map(Value::text);
        calls::from_diff(file["filePath"].text(), lines, redactor)
    }));
    steps.push(Step::Finish(key(block.tool_use_id.text()), Box::new(finish)));

    let feedback = refused
        .then(|| output.split_once("the user said:\n").or(output.split_once("reason for the rejection: ")))
        .flatten()
        .filter(|(_, words)| !words.starts_with("The user wants to clarify"));
    let feedback = feedback
        .map(|(_, words)| prompt::without_reminders(words.split("\n\nNote: The user's next message").next().unwrap_or(words)));
    steps.extend(feedback.and_then(|words| said(&words, redactor)).map(|text| Step::Say(Body::Feedback(text))));
    if is_report {
        steps.extend(
            said(output.split("\nagentId: ").next().unwrap_or_default(), redactor).map(|text| Step::Say(Body::Notice(text))),
        );
    }
    for (question, answer) in result.answers.as_object().into_iter().flatten() {
        steps.push(Step::Say(Body::Answer { question: redactor.clean(question), answer: redactor.clean(answer.text()) }));
    }
    if let Some(task) = result.task.object().filter(|task| task.subject.is_set()) {
        steps.push(Step::Task { id: key(task.id.text()), subject: Some(redactor.clean(task.subject.text())), status: None });
    }
}

fn assistant(record: &Record, steps: &mut Vec<Step>, redactor: &Redactor) {
    let Some(message) = record.message.object() else { return };
    for text in texts(message) {
        if record.is_api_error_message.is_true() {
            steps.push(Step::Say(provider_error(text, record.error.text() == "rate_limit", redactor)));
        } else if message.model.text() != "<synthetic>" && text != "(no content)" {
            steps.extend(said(text, redactor).map(|text| Step::Say(Body::Reply(text))));
        }
    }
    for block in message.content.objects().filter(|block| block.r#type.text() == "tool_use") {
        let args: Args = decode(block.input);
        steps.extend(calls::content(block.name.text(), &args, redactor).map(Step::Say));
        steps.push(Step::Call(key(block.id.text()), Box::new(calls::call(block.name.text(), &args, redactor))));
        if block.name.text() == "TaskUpdate" {
            let update: Value = decode(block.input);
            let subject = update["subject"].as_str().map(|subject| redactor.clean(subject));
            steps.push(Step::Task {
                id: key(update["taskId"].text()),
                subject,
                status: update["status"].as_str().map(calls::status_of),
            });
        }
    }
}
