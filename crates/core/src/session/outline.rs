//! What a list shows of a session, and whether the session is a person's real work.

use serde::{Deserialize, Serialize};

use super::{Body, Driver, Meta, Outcome, Problems, Session};
use crate::redact::Clean;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub meta: Meta,
    pub first_prompt: Clean,
    pub ending: Ending,
    pub standing: Standing,
    pub compactions: u32,
    pub problems: Problems,
}

/// How much claim a session has to be "the" session, weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    #[default]
    Subagent,
    Stub,
    OneShot,
    Real,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Finished,
    RateLimit,
    Error,
    Interrupted,
    /// The last prompt got no reply at all.
    Unanswered,
    MidTask,
}

impl Ending {
    pub fn label(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::RateLimit => "rate limit",
            Self::Error => "provider error",
            Self::Interrupted => "interrupted",
            Self::Unanswered => "unanswered",
            Self::MidTask => "mid-task",
        }
    }
}

impl Outline {
    /// The title, or else the first prompt.
    pub fn label(&self) -> &Clean {
        if self.meta.title.is_empty() { &self.first_prompt } else { &self.meta.title }
    }

    pub fn is_real(&self) -> bool {
        self.standing == Standing::Real
    }

    pub fn is_subagent(&self) -> bool {
        self.standing == Standing::Subagent
    }
}

impl Session {
    pub fn outline(&self) -> Outline {
        let opening = self.events.iter().find(|event| matches!(event.body, Body::Prompt(_) | Body::Plan(_)));
        // A session that `switch` started may have no prompt but our note, and be named after that.
        let opening = opening.or_else(|| self.events.iter().find(|event| matches!(event.body, Body::Reply(_))));
        let is_named_for_note = self.meta.title.trim_start_matches("# ").starts_with("Handoff: ");
        Outline {
            meta: Meta { title: if is_named_for_note { Clean::default() } else { self.meta.title.clone() }, ..self.meta.clone() },
            first_prompt: opening
                .and_then(|event| event.body.text())
                // A plan has a title of its own.
                .map(|text| {
                    text.strip_prefix("# ")
                        .and_then(|plan| plan.lines().next())
                        .map_or(text.clip(400), |title| text.part(title))
                        .one_line()
                        .clip(120)
                })
                .unwrap_or_default(),
            ending: self.ending(),
            standing: self.standing(),
            compactions: self.events.iter().filter(|event| matches!(event.body, Body::Compaction(_))).count() as u32,
            problems: self.problems.clone(),
        }
    }

    pub fn ending(&self) -> Ending {
        let telling = self.events.iter().rev().find_map(|event| match &event.body {
            Body::RateLimit(_) => Some(Ending::RateLimit),
            Body::Error(_) => Some(Ending::Error),
            Body::Interrupt => Some(Ending::Interrupted),
            Body::Prompt(_) => Some(Ending::Unanswered),
            Body::Reply(text) if text.ends_with(':') => Some(Ending::MidTask),
            Body::Reply(_) | Body::Plan(_) => Some(Ending::Finished),
            // The person's own shell command says nothing about the agent's turn.
            Body::Call(call) if &*call.name == "!" => None,
            Body::Call(call) if matches!(call.outcome, Outcome::Refused | Outcome::Interrupted) => Some(Ending::Interrupted),
            Body::Call(_) | Body::Feedback(_) | Body::Answer { .. } => Some(Ending::MidTask),
            Body::Todos(_) | Body::Compaction(_) | Body::Notice(_) => None,
        });
        telling.unwrap_or_default()
    }

    fn standing(&self) -> Standing {
        let prompts = self.events.iter().filter(|event| event.body.is_prompt()).count();
        let said: usize = self.events.iter().filter_map(|event| event.body.text()).map(|text| text.len()).sum();
        let worked = self.events.iter().any(|event| event.body.call().is_some());
        let is_summariser =
            self.events.first().and_then(|event| event.body.text()).is_some_and(|text| text.starts_with(crate::llm::OPENING));
        match self.meta.driver {
            _ if is_summariser => Standing::Subagent,
            Driver::Agent => Standing::Subagent,
            _ if prompts <= 1 && said < 600 && !worked => Standing::Stub,
            Driver::Script if prompts <= 1 => Standing::OneShot,
            _ => Standing::Real,
        }
    }
}
