//! A tool call, in terms that every tool shares.

use serde::{Deserialize, Serialize};

use crate::redact::Clean;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The client's own name for the tool.
    pub name: Clean,
    pub action: Action,
    /// The command, path or task that it acted on.
    pub subject: Clean,
    pub outcome: Outcome,
    /// The few lines of its output that matter: what went wrong, or what it committed or opened.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub output: Clean,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Shell,
    Edit,
    Read,
    Delegate,
    Plan,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// No result was recorded.
    Pending,
    /// Left running in the background.
    Running,
    Ok,
    Failed,
    /// The person said no.
    Refused,
    /// A rule, a hook or a sandbox said no.
    Denied,
    Interrupted,
}

impl Outcome {
    /// Whether the call was let through.
    pub fn ran(self) -> bool {
        !matches!(self, Self::Refused | Self::Denied)
    }

    /// What to say after a call that did not simply succeed.
    pub fn remark(self) -> Option<&'static str> {
        match self {
            Self::Ok => None,
            Self::Pending => Some("(no result)"),
            Self::Running => Some("(left running)"),
            Self::Failed => Some("(failed)"),
            Self::Refused => Some("(refused by the user)"),
            Self::Denied => Some("(denied)"),
            Self::Interrupted => Some("(interrupted)"),
        }
    }
}

/// One edit of one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: Clean,
    /// Fingerprints of the lines taken out and put in; a revert has them the other way round.
    pub removed: u32,
    pub added: u32,
    /// A bit for each line that stayed, which tells a line taken out here from one put in elsewhere.
    #[serde(default)]
    pub context: u32,
    /// The first lines put in, code before comments.
    pub excerpt: Clean,
}

impl Change {
    pub fn undoes(&self, earlier: &Self) -> bool {
        let is_same_place = self.context == 0 || earlier.context == 0 || self.context & earlier.context != 0;
        self.path == earlier.path
            && is_same_place
            && self.removed != self.added
            && (self.removed, self.added) == (earlier.added, earlier.removed)
    }
}

impl Call {
    /// What a shell was given to run.
    pub fn command(&self) -> Option<&str> {
        (self.action == Action::Shell).then_some(&self.subject)
    }

    /// The changes that reached the disk.
    pub fn changes_made(&self) -> &[Change] {
        if self.outcome == Outcome::Ok { &self.changes } else { &[] }
    }

    /// The files that it changed, by an edit or through the shell.
    pub fn files_written(&self) -> Vec<Clean> {
        if self.action == Action::Shell && self.outcome == Outcome::Ok && self.changes.is_empty() {
            return crate::shell::written_files(&self.subject).into_iter().map(|path| self.subject.derive(|_| path)).collect();
        }
        self.changes_made().iter().map(|change| change.path.clone()).filter(|path| !path.is_empty()).collect()
    }

    /// The tool and its subject, on one short line.
    pub fn headline(&self) -> Clean {
        if self.subject.is_empty() {
            self.name.clone()
        } else {
            Clean::join([&self.name, &self.subject.clip(400).one_line().clip(160)], " → ")
        }
    }

    pub(super) fn describe(&self) -> Clean {
        let outcome = Clean::fixed(self.outcome.remark().unwrap_or_default());
        let head = Clean::join([&self.name, &self.subject, &outcome].into_iter().filter(|part| !part.is_empty()), " ");
        let excerpts = self.changes.iter().map(|change| &change.excerpt);
        Clean::join([&head].into_iter().chain(excerpts).chain([&self.output]).filter(|part| !part.is_empty()), "\n")
    }
}
