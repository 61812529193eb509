//! Each host's hook dialect: what it sends, and how it is answered.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::env::Env;
use crate::note::{Budget, Unit};
use crate::redact::{Clean, Redactor};
use crate::session::{Call, Tool};
use crate::sources::gemini;
use crate::sources::shared::{calls, draft, output};

/// One hook call.
pub struct Payload {
    pub host: Tool,
    pub session: String,
    pub cwd: PathBuf,
    fields: Value,
}

/// What a hook has to say. It can refuse a call, and has no way to approve one.
#[derive(Default)]
pub struct Reply {
    pub context: Option<String>,
    /// One line for the person.
    pub message: Option<String>,
    pub denial: Option<String>,
}

/// The first JSON value of a stream. Cursor on Windows puts one or two byte order marks before it.
pub fn read(mut input: impl std::io::BufRead) -> crate::Result<Option<Value>> {
    let mut bytes = Vec::new();
    loop {
        let more = input.fill_buf()?.to_vec();
        input.consume(more.len());
        bytes.extend(&more);
        // A whole object ends in a brace, so a long one is not parsed again after every read.
        if more.is_empty() || more.trim_ascii_end().ends_with(b"}") || bytes.len() as u64 > crate::files::TEXT_LIMIT {
            let text = crate::files::read_text(&bytes[..])?;
            let text = crate::sources::shared::json::mend(text.trim_start_matches('\u{feff}'));
            match serde_json::Deserializer::from_str(&text).into_iter().next().transpose() {
                Err(error) if error.is_eof() && !more.is_empty() => {}
                other => return other.map_err(|error| crate::Error::Refused(format!("the payload is not JSON: {error}"))),
            }
        }
    }
}

impl Payload {
    /// Cursor and Copilot also run Claude Code's hooks, so the payload outranks the `named` host.
    pub fn new(fields: Value, named: Option<Tool>, env: &Env) -> Self {
        let host = match named {
            _ if fields["cursor_version"].is_string() => Tool::Cursor,
            Some(named) => named,
            None if fields["sessionId"].is_string() => Tool::Copilot,
            None if fields["timestamp"].is_null()
                && fields["transcript_path"].as_str().is_some_and(|path| path.contains("rollout-")) =>
            {
                Tool::Codex
            }
            None if fields["timestamp"].is_null() => Tool::ClaudeCode,
            None if env.var("COPILOT_PROJECT_DIR").is_some() => Tool::Copilot,
            None => Tool::Gemini,
        };
        let mut payload = Self { host, session: String::new(), cwd: env.cwd.clone(), fields };
        payload.session = payload.text(&["/conversation_id", "/session_id", "/sessionId"]).into();
        // Claude Code's `cwd` follows the agent's `cd`, while the session stays with its project.
        let launched = env
            .var("CLAUDE_PROJECT_DIR")
            .filter(|_| host == Tool::ClaudeCode && !["startup", "resume", "fork"].contains(&payload.text(&["/source"])));
        let dir = launched.unwrap_or(payload.text(&["/workspace_roots/0", "/cwd"]));
        // Cursor on Windows sends `/c:/path`.
        payload.cwd = env.cwd.join(dir.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(dir));
        payload
    }

    /// The first of some fields that holds text.
    pub fn text(&self, pointers: &[&str]) -> &str {
        pointers
            .iter()
            .find_map(|pointer| self.fields.pointer(pointer)?.as_str().filter(|text| !text.is_empty()))
            .unwrap_or_default()
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        Some(self.text(&["/transcript_path", "/transcriptPath"])).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    pub fn input(&self) -> &Value {
        if self.fields["toolArgs"].is_null() { &self.fields["tool_input"] } else { &self.fields["toolArgs"] }
    }

    /// The tool call that the event is about.
    pub fn call(&self) -> Call {
        let input = self.input();
        let parsed: Option<Value> = input.as_str().and_then(|text| serde_json::from_str(text).ok());
        let args = calls::Args::deserialize(parsed.as_ref().unwrap_or(input)).unwrap_or_default();
        calls::call(self.text(&["/tool_name", "/toolName"]), &args, &Redactor::default())
    }

    /// What the call printed.
    pub fn output(&self) -> String {
        let whole = self.text(&["/error", "/error_message", "/tool_response", "/toolResult/textResultForLlm"]);
        let [stdout, stderr] = ["/tool_response/stdout", "/tool_response/stderr"].map(|stream| self.text(&[stream]));
        [whole, stdout, stderr, gemini::printed(self.text(&["/tool_response/llmContent"]))].join("\n")
    }

    /// The lines that tell what went wrong, if the call failed.
    pub fn failure(&self, call: &Call) -> Option<Clean> {
        let (error, text) = (self.text(&["/error", "/error_message"]), &self.output());
        let exited =
            ["Exit Code:", "with exit code"].iter().any(|label| draft::number_after(text, label).is_some_and(|code| code != 0));
        // Codex and OpenCode give no exit code, and a pipe hides it. An error in a file that is only shown is no failure.
        let has_no_code = self.host == Tool::Opencode || call.subject.contains(['|', ';']);
        let is_hidden = || self.host == Tool::Codex || (has_no_code && output::shows_failure(text));
        (!error.is_empty() || exited || (is_hidden() && !crate::shell::doings(&call.subject).is_empty()))
            .then(|| output::failure(text, &Redactor::default()))
    }

    /// Hosts with no cap get what Claude Code gets.
    pub fn budget(&self) -> Budget {
        if matches!(self.host, Tool::Codex | Tool::Copilot) { Budget { unit: Unit::Bytes, ..Budget::HOOK } } else { Budget::HOOK }
    }

    /// Whether context can be added before a call as well as after it.
    pub fn hears_before_calls(&self) -> bool {
        !matches!(self.host, Tool::Gemini | Tool::Opencode)
    }

    /// Whether the host starts a session anew after a compaction.
    pub fn announces_compactions(&self) -> bool {
        matches!(self.host, Tool::ClaudeCode | Tool::Codex | Tool::Opencode)
    }

    /// Whether a note given at the start would be lost, and so must wait for the first prompt.
    pub fn waits_for_prompt(&self, source: &str) -> bool {
        self.host == Tool::Gemini || (self.host == Tool::Copilot && source != "resume" && self.fields["sessionId"].is_string())
    }

    /// The JSON to print, if any. `event` is Claude Code's name for it, for a payload that has none.
    pub fn answer(&self, event: &str, reply: Reply) -> Option<Value> {
        let mut answer = json!({});
        let event = self.fields["hook_event_name"].as_str().unwrap_or(event);
        let nested = |name: &str, text: String| json!({ "hookEventName": event, name: text });
        match (self.host, reply.denial, reply.context) {
            (_, None, None) => {}
            (Tool::Gemini, Some(reason), _) => answer = json!({ "decision": "deny", "reason": reason }),
            (Tool::Cursor, Some(reason), _) => {
                answer = json!({ "permission": "deny", "agent_message": reason, "user_message": reason })
            }
            (Tool::Copilot | Tool::Opencode, Some(reason), _) => {
                answer = json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
            }
            (_, Some(reason), _) => {
                answer["hookSpecificOutput"] = nested("permissionDecisionReason", reason);
                answer["hookSpecificOutput"]["permissionDecision"] = "deny".into();
            }
            (Tool::Cursor, _, Some(context)) if event == "beforeSubmitPrompt" => {
                answer = json!({ "continue": true, "additional_context": context })
            }
            (Tool::Cursor, _, Some(context)) => answer["additional_context"] = context.into(),
            (Tool::Copilot | Tool::Opencode, _, Some(context)) => answer["additionalContext"] = context.into(),
            (_, _, Some(context)) => answer["hookSpecificOutput"] = nested("additionalContext", context),
        }
        if let Some(message) = reply.message.filter(|_| !matches!(self.host, Tool::Cursor | Tool::Copilot)) {
            answer["systemMessage"] = message.into();
        }
        (answer != json!({})).then_some(answer)
    }
}
