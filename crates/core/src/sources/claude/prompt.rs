//! Telling the person's words from the other text that is filed as theirs.

use std::borrow::Cow;

use super::record::Step;
use crate::redact::{Clean, Redactor};
use crate::session::{Action, Body, Outcome};
use crate::sources::shared::calls;
use crate::sources::shared::draft::{Finish, key, said};
use crate::sources::shared::output::shows_failure;
use crate::text::{between, starts_with_any, tagged, without_spans};

/// Built-in commands whose argument is a request rather than a setting.
const REQUESTS: &[&str] = &["/plan", "/goal", "/review", "/loop", "/btw"];

const CLIENT_TEXT: &[&str] = &[
    "<local-command-",
    "<user-prompt-submit-hook>",
    "<project-memory",
    "Caveat: The messages below",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "Unknown slash command",
    "Unknown skill:",
    "{\"task_id\"",
    "Base directory for this skill:",
];

pub fn steps(text: &str, origin: &str, kind: fn(Clean) -> Body, steps: &mut Vec<Step>, redactor: &Redactor) {
    let text = without_reminders(text);
    let text = text.trim();
    let mut say = |kind: fn(Clean) -> Body, text: &str| steps.extend(said(text, redactor).map(|text| Step::Say(kind(text))));
    if text.starts_with("[Request interrupted by user") {
        steps.push(Step::Say(Body::Interrupt));
    } else if text.starts_with("<task-notification>") {
        let summary = tagged(text, "summary").unwrap_or_default();
        say(Body::Notice, tagged(text, "result").unwrap_or(summary));
        let outcome = match tagged(text, "status") {
            Some("failed") => Outcome::Failed,
            Some("killed" | "stopped") => Outcome::Interrupted,
            _ => Outcome::Ok,
        };
        steps.extend(
            tagged(text, "tool-use-id").map(|id| Step::Finish(key(id), Box::new(Finish::new(outcome, summary, redactor)))),
        );
    } else if text.starts_with("<teammate-message") {
        let bodies = text.split("<teammate-message").filter_map(|message| between(message, ">", "</teammate-message>"));
        bodies.filter(|body| !body.trim_start().starts_with('{')).for_each(|body| say(Body::Notice, body));
    } else if starts_with_any(text, &["<command-name>", "<command-message>"]) {
        let [name, args] = ["command-name", "command-args"].map(|tag| tagged(text, tag).unwrap_or_default());
        if text.starts_with("<command-message>") || (REQUESTS.contains(&name) && !args.is_empty()) {
            say(kind, &format!("{name} {args}"));
        }
    } else if text.starts_with("<bash-input>") {
        let command = tagged(text, "bash-input").unwrap_or_default();
        steps.push(Step::Call(key("!"), Box::new(calls::bare("!", Action::Shell, command, redactor))));
    } else if starts_with_any(text, &["<bash-stdout>", "<bash-stderr>"]) {
        let output = ["bash-stdout", "bash-stderr"].map(|tag| tagged(text, tag).unwrap_or_default()).join("\n");
        let outcome = if shows_failure(tagged(text, "bash-stderr").unwrap_or_default()) { Outcome::Failed } else { Outcome::Ok };
        steps.push(Step::ShellOutput(Box::new(Finish::new(outcome, &output, redactor))));
    } else if let Some(plan) = text.strip_prefix("Implement the following plan:") {
        say(Body::Plan, before_pointer(plan));
    } else if text.starts_with("This session is being continued from a previous conversation") {
        steps.extend(compaction(text, redactor));
    } else if let Some(event) = app_event(text).filter(|_| !starts_with_any(text, CLIENT_TEXT)) {
        say(Body::Notice, event);
    } else if matches!(origin, "" | "human") && !starts_with_any(text, CLIENT_TEXT) {
        say(kind, &with_pastes_fenced(text));
    }
}

/// What an app around the client sent as the person, in a tag such as `<ci-monitor-event>`.
fn app_event(text: &str) -> Option<&str> {
    let name = text.strip_prefix('<')?.split_once('>')?.0;
    let is_event = ["-event", "-notification", "-message", "-task"].iter().any(|ending| name.ends_with(ending));
    tagged(text, name).filter(|_| is_event && text.ends_with(&format!("</{name}>")))
}

/// Text in the queue, if it is a prompt.
pub fn queued(text: &str, redactor: &Redactor) -> Option<Clean> {
    let text = text.trim();
    let is_command = text.strip_prefix('/').is_some_and(|rest| !rest.split(' ').next().unwrap_or(rest).contains('/'));
    (!text.starts_with(['<', '!']) && !is_command && !starts_with_any(text, CLIENT_TEXT))
        .then(|| said(&with_pastes_fenced(text), redactor))
        .flatten()
}

pub fn compaction(text: &str, redactor: &Redactor) -> Option<Step> {
    let body = text.split_once("Summary:\n").or(text.split_once('\n')).map_or(text, |(_, body)| body);
    said(before_pointer(body), redactor).map(|text| Step::Say(Body::Compaction(text)))
}

fn before_pointer(text: &str) -> &str {
    let ends = [
        "If you need specific details from before",
        "Please continue the conversation from where",
        "Continue the conversation from where",
    ];
    &text[..ends.iter().filter_map(|end| text.find(end)).min().unwrap_or(text.len())]
}

pub fn without_reminders(text: &str) -> Cow<'_, str> {
    let tags =
        ["system-reminder", "system_instruction", "system-instruction", "ide_opened_file", "ide_selection", "ide_diagnostics"];
    let present = tags.iter().filter(|tag| text.contains('<') && text.contains(**tag));
    present.fold(text.into(), |text, tag| without_spans(&text, &format!("<{tag}>"), &format!("</{tag}>")).into())
}

/// Pasted text is not the person's own wording; a code fence says so in a neutral way.
fn with_pastes_fenced(text: &str) -> Cow<'_, str> {
    if !text.contains("pasted_content id=\"") {
        return text.into();
    }
    let mut pieces = text.split("pasted_content id=\"");
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        out.truncate(out.trim_end_matches(['<', '/']).trim_end().len());
        out.push_str("\n````");
        out.push_str(piece.split_once('>').map_or(piece, |(_, rest)| rest));
    }
    out.into()
}
