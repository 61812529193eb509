//! The one fact type, whoever produced it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::redact::Clean;

/// What a fact is, which decides its heading. In the order of the note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Summary,
    /// A correction that is meant to hold in later sessions too.
    Rule,
    Correction,
    DeadEnd,
    Decision,
    NextStep,
    Resume,
    /// Anything that cannot be filed with confidence.
    Conversation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Extracted,
    Logged,
    Model,
}

/// Whose words a quote is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Voice {
    User,
    Agent,
    /// A command, its output, or an edit.
    Code,
    Path,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    /// Our own words in front of it, such as `Goal: `.
    pub lead: Clean,
    pub voice: Voice,
    /// The source's words on one line, with `…` where some are left out.
    pub text: Clean,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub kind: Kind,
    pub origin: Origin,
    /// What the citation names: a session's short id, or a notebook file.
    pub source: Clean,
    #[serde(with = "jiff::fmt::serde::timestamp::second::optional")]
    pub at: Option<Timestamp>,
    pub quotes: Vec<Quote>,
    /// Higher is dropped later. Prose scores below 1; what a note must have scores above.
    pub value: f32,
    /// Our own words after the citation, such as "said 3 times".
    pub remark: String,
}

impl Quote {
    pub fn new(lead: &'static str, voice: Voice, text: &Clean, line: u32) -> Self {
        let text =
            if voice == Voice::Code { text.derive(|text| text.lines().collect::<Vec<_>>().join(" … ")) } else { text.clone() };
        Self { lead: Clean::fixed(lead), voice, text: text.one_line(), line }
    }
}

impl Fact {
    pub fn new(kind: Kind, value: f32, quotes: Vec<Quote>) -> Self {
        Self { kind, origin: Origin::Extracted, source: Clean::default(), at: None, quotes, value, remark: String::new() }
    }

    /// Makes way for a later session: what was the state of things becomes history.
    pub fn retire(&mut self) {
        if self.kind != Kind::Rule {
            self.value = self.value.min(0.3) * 0.9;
        }
        if let (Kind::Summary | Kind::NextStep | Kind::Resume, Some(first)) = (self.kind, self.quotes.first_mut()) {
            first.lead = match first.voice {
                Voice::User => Clean::fixed("User: "),
                Voice::Agent => Clean::fixed("Agent: "),
                Voice::Code | Voice::Path => Clean::join([&Clean::fixed("At that time."), &first.lead], " "),
            };
            self.kind = Kind::Conversation;
        }
    }

    pub fn note(&mut self, remark: &str) {
        self.remark = if self.remark.is_empty() { remark.into() } else { format!("{}; {remark}", self.remark) };
    }

    pub fn line(&self) -> u32 {
        self.quotes.first().map_or(0, |quote| quote.line)
    }

    /// The quoted words alone.
    pub fn words(&self) -> String {
        self.quotes.iter().map(|quote| &*quote.text).collect::<Vec<_>>().join("\n")
    }

    /// The fact as a sentence, with no markup and no citation.
    pub fn text(&self) -> String {
        self.quotes.iter().flat_map(|quote| [&*quote.lead, &*quote.text]).collect()
    }

    /// Whether some logged words hold a copy of this fact, as `keep` makes.
    pub fn is_copied_in(&self, logged: &str) -> bool {
        let longest = self.quotes.iter().map(|quote| &*quote.text).max_by_key(|text| text.len()).filter(|text| text.len() > 15);
        longest.is_some_and(|text| memchr::memmem::find(logged.as_bytes(), text.as_bytes()).is_some())
    }

    /// A short name made from the quoted words, so it survives a rebuild and a change of heading.
    pub fn id(&self) -> String {
        format!("f{}", crate::text::digest(&crate::text::letters(&self.words()), 7))
    }
}
