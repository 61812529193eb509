//! A session as every reader gives it: neutral events, already redacted.

mod call;
mod outline;
mod slice;
mod tool;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use call::{Action, Call, Change, Outcome};
pub use outline::{Ending, Outline, Standing};
pub use slice::Since;
pub use tool::Tool;

use crate::redact::Clean;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Session {
    pub meta: Meta,
    pub events: Vec<Event>,
    /// Filled only on request.
    pub subagents: Vec<Subagent>,
    pub problems: Problems,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    pub tool: Tool,
    pub id: Clean,
    pub title: Clean,
    pub cwd: Clean,
    pub branch: Clean,
    pub version: Clean,
    pub models: Vec<Clean>,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub driver: Driver,
    pub usage: Usage,
}

/// Who gave a session its prompts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    #[default]
    Person,
    /// A headless run, such as `claude -p`.
    Script,
    Agent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What a citation names: the line of a line-based transcript, else the message's position.
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// The person's own words, typed or queued.
    Prompt(Clean),
    /// What the person said on refusing or approving the call before.
    Feedback(Clean),
    Answer {
        question: Clean,
        answer: Clean,
    },
    Reply(Clean),
    Call(Box<Call>),
    /// The whole to-do list as it then stood.
    Todos(Vec<Todo>),
    Plan(Clean),
    /// The summary that replaced the history at a compaction.
    Compaction(Clean),
    /// A report from a subagent, a background task or the client.
    Notice(Clean),
    Interrupt,
    RateLimit(Clean),
    /// Any other failure of the model's provider.
    Error(Clean),
}

impl Body {
    /// The prose of an event that has some.
    pub fn text(&self) -> Option<&Clean> {
        match self {
            Self::Prompt(text)
            | Self::Feedback(text)
            | Self::Answer { answer: text, .. }
            | Self::Reply(text)
            | Self::Plan(text)
            | Self::Compaction(text)
            | Self::Notice(text)
            | Self::RateLimit(text)
            | Self::Error(text) => Some(text),
            Self::Call(_) | Self::Todos(_) | Self::Interrupt => None,
        }
    }

    pub(crate) fn text_mut(&mut self) -> Option<&mut Clean> {
        match self {
            Self::Prompt(text)
            | Self::Feedback(text)
            | Self::Answer { answer: text, .. }
            | Self::Reply(text)
            | Self::Plan(text)
            | Self::Compaction(text)
            | Self::Notice(text) => Some(text),
            _ => None,
        }
    }

    pub fn call(&self) -> Option<&Call> {
        if let Self::Call(call) = self { Some(call) } else { None }
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self, Self::Prompt(_))
    }

    pub fn is_from_user(&self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Feedback(_) | Self::Answer { .. })
    }

    /// Who or what an event comes from, as a heading for it.
    pub fn speaker(&self) -> &'static str {
        match self {
            Self::Prompt(_) | Self::Feedback(_) | Self::Answer { .. } | Self::Interrupt => "User",
            Self::Reply(_) => "Agent",
            Self::Call(_) => "Tool",
            Self::Todos(_) => "To-do",
            Self::Plan(_) => "Plan",
            Self::Compaction(_) => "Compaction summary",
            Self::Notice(_) => "Report",
            Self::RateLimit(_) | Self::Error(_) => "Provider error",
        }
    }

    /// Everything that an event says or did, as text.
    pub fn describe(&self) -> Clean {
        match self {
            Self::Answer { question, answer } => Clean::join([question, answer], " → "),
            Self::Call(call) => call.describe(),
            Self::Todos(todos) => {
                let items: Vec<_> = todos
                    .iter()
                    .map(|todo| {
                        Clean::join([&Clean::fixed(if todo.status == Status::Done { "[x]" } else { "[ ]" }), &todo.text], " ")
                    })
                    .collect();
                Clean::join(&items, "\n")
            }
            Self::Interrupt => Clean::fixed("(interrupted)"),
            other => other.text().cloned().unwrap_or_default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub text: Clean,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    Started,
    Done,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subagent {
    pub id: Clean,
    pub label: Clean,
    pub events: Vec<Event>,
}

/// What a reader could not use, kept so that format drift shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Problems {
    /// Lines that are not a record.
    pub damaged: Vec<u32>,
    /// Kinds of record that the reader does not know, with their counts.
    pub unknown: BTreeMap<Clean, u32>,
}

/// The name of a session in citations.
pub fn short_id(id: &str) -> String {
    let letters: Vec<char> = id.chars().filter(char::is_ascii_alphanumeric).collect();
    // Time-ordered ids (UUIDv7, OpenCode's) differ only towards their end.
    let time_ordered = id.starts_with("ses_") || (letters.len() == 32 && letters[12] == '7');
    letters[if time_ordered { letters.len().saturating_sub(6) } else { 0 }..].iter().take(6).collect()
}

impl Meta {
    pub fn short_id(&self) -> Clean {
        self.id.derive(short_id)
    }

    /// Whether `query` is this session's citation name or the start of its id.
    pub fn answers_to(&self, query: &str) -> bool {
        !query.is_empty()
            && (crate::text::strip_prefix_any_case(&self.id, query).is_some() || self.short_id().eq_ignore_ascii_case(query))
    }
}
