//! Rows become one session. Codex records most things twice, and the better copy is kept.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::record::{Row, Step};
use crate::error::Result;
use crate::redact::{Clean, Redactor};
use crate::session::{Action, Body, Call, Driver, Outcome, Session, Tool};
use crate::sources::shared::draft::{Draft, Finish, Key};
use crate::sources::shared::json::Peek;

pub struct Timeline<'a> {
    draft: Draft<'a>,
    /// Events that are messages as the model saw them.
    raw: Vec<usize>,
    has_events: bool,
    /// The first event of each turn.
    turns: Vec<usize>,
    /// The events made from each of the model's calls.
    calls: FxHashMap<Key, Range<usize>>,
    processes: FxHashMap<i64, Range<usize>>,
    /// Calls that the client's own record replaced.
    replaced: Vec<usize>,
    questions: Vec<(String, Clean)>,
    children: Vec<String>,
    wants_header: bool,
    is_over_quota: bool,
}

impl<'a> Timeline<'a> {
    pub fn new(redactor: &'a Redactor) -> Self {
        Self {
            draft: Draft::new(Tool::Codex, redactor),
            raw: Vec::new(),
            has_events: false,
            turns: Vec::new(),
            calls: FxHashMap::default(),
            processes: FxHashMap::default(),
            replaced: Vec::new(),
            questions: Vec::new(),
            children: Vec::new(),
            wants_header: true,
            is_over_quota: false,
        }
    }

    /// Only a file's first header is its own: an old fork copies its parent's.
    pub fn start_file(&mut self) {
        self.wants_header = true;
    }

    pub fn add(&mut self, line: u32, row: Option<Row>) {
        let Some(row) = self.draft.record(line, row) else { return };
        self.draft.at = row.at;
        self.draft.understood |= !matches!(row.steps[..], [Step::Unknown(_)]);
        row.steps.into_iter().for_each(|step| self.apply(step));
    }

    fn apply(&mut self, step: Step) {
        let next = self.draft.session.events.len();
        match step {
            Step::Header(header) if std::mem::take(&mut self.wants_header) => self.describe(&header),
            Step::Header(_) => {}
            Step::Context { model } => self.draft.model(&model),
            Step::Say(body) => {
                self.has_events |= matches!(body, Body::Prompt(_) | Body::Reply(_));
                // A local summary is first recorded as a reply.
                if let Body::Compaction(summary) = &body {
                    let recent = self.draft.session.events.iter().enumerate().rev().take(2);
                    self.replaced.extend(recent.filter(|(_, event)| event.body.text() == Some(summary)).map(|(index, _)| index));
                }
                self.draft.push(body);
            }
            Step::Raw(body) => {
                self.raw.push(next);
                self.draft.push(body);
            }
            Step::Call { id, calls, process } => {
                let waited = process.filter(|_| calls.is_empty()).and_then(|process| self.processes.get(&process).cloned());
                self.calls.insert(id, waited.unwrap_or(next..next + calls.len()));
                calls.into_iter().for_each(|call| self.draft.push(Body::Call(Box::new(call))));
            }
            Step::Output { id, finish, process, answers } => {
                let range = self.calls.remove(&id).unwrap_or_default();
                self.processes.extend(process.map(|process| (process, range.clone())));
                self.end(range, *finish);
                for (id, answer) in answers {
                    let question = self
                        .questions
                        .iter()
                        .find(|(asked, _)| *asked == id)
                        .map(|(_, question)| question.clone())
                        .unwrap_or_default();
                    self.draft.push(Body::Answer { question, answer });
                }
            }
            Step::Done(call) => self.replace(*call),
            Step::Patched(id, changes) => {
                let name = Clean::fixed("apply_patch");
                let subject = changes.first().map(|change| change.path.clone()).unwrap_or_default();
                self.calls.remove(&id);
                self.replace(Call {
                    name,
                    action: Action::Edit,
                    subject,
                    outcome: Outcome::Ok,
                    output: Clean::default(),
                    changes,
                });
            }
            Step::Questions(questions) => self.questions = questions,
            Step::Child(id) => self.children.push(id),
            Step::Usage(usage, is_over_quota) => {
                self.draft.session.meta.usage = usage.unwrap_or(self.draft.session.meta.usage);
                self.is_over_quota = is_over_quota;
            }
            Step::Silence if self.is_over_quota => self.draft.push(Body::RateLimit(Clean::default())),
            Step::Silence => {}
            Step::Turn => self.turns.push(next),
            Step::Rollback(turns) => self.roll_back(turns),
            Step::Unknown(kind) => self.draft.unknown(&kind),
        }
    }

    fn describe(&mut self, header: &Value) {
        let (meta, redactor) = (&mut self.draft.session.meta, self.draft.redactor);
        [meta.id, meta.cwd, meta.branch, meta.version] =
            [&header["id"], &header["cwd"], &header["git"]["branch"], &header["cli_version"]]
                .map(|field| redactor.clean(field.text()));
        meta.started = header["timestamp"].time();
        meta.driver = match () {
            () if header["source"].is_object() || header["thread_source"] == "subagent" => Driver::Agent,
            () if header["source"] == "exec" => Driver::Script,
            () => Driver::Person,
        };
    }

    /// One script's output covers all its calls; a failure goes to the likeliest of them.
    fn end(&mut self, range: Range<usize>, finish: Finish) {
        // If the client recorded some of a script's calls itself, the others did not run or did not end.
        if self.replaced.iter().rev().take(400).any(|index| range.contains(index)) {
            return;
        }
        let events = self.draft.session.events.get_mut(range).unwrap_or_default();
        let mut calls: Vec<_> = events
            .iter_mut()
            .filter_map(|event| if let Body::Call(call) = &mut event.body { Some(call) } else { None })
            .collect();
        calls.sort_by_key(|call| call.action == Action::Edit || crate::shell::check(&call.subject).is_some());
        let Some(last) = calls.pop() else { return };
        // After a failure, nothing says that the others ran.
        calls.into_iter().filter(|_| finish.outcome != Outcome::Failed).for_each(|call| call.outcome = finish.outcome);
        finish.apply(last);
    }

    fn replace(&mut self, call: Call) {
        let recent = self
            .draft
            .session
            .events
            .iter()
            .enumerate()
            .rev()
            .take(400)
            .filter_map(|(index, event)| Some((index, event.body.call()?)));
        let is_same = |made: &Call| made.action == call.action && (call.action == Action::Edit || made.subject == call.subject);
        let mut open = recent.filter(|(_, made)| matches!(made.outcome, Outcome::Pending | Outcome::Running) && is_same(made));
        let taken = &self.replaced[self.replaced.len().saturating_sub(400)..];
        self.replaced.extend(open.find(|(index, _)| !taken.contains(index)).map(|(index, _)| index));
        self.draft.push(Body::Call(Box::new(call)));
    }

    fn roll_back(&mut self, turns: usize) {
        let Some(end) = self.turns.drain(self.turns.len().saturating_sub(turns)..).next() else { return };
        self.draft.session.events.truncate(end);
        self.raw.retain(|index| *index < end);
        self.replaced.retain(|index| *index < end);
        self.calls.clear();
        self.processes.clear();
    }

    /// The session, and the ids of its subagents.
    pub fn finish(mut self, lost_base: bool) -> Result<(Session, Vec<String>)> {
        if lost_base {
            self.draft.unknown("history_base in a missing file");
        }
        let mut keep = vec![true; self.draft.session.events.len()];
        self.replaced.iter().chain(self.raw.iter().filter(|_| self.has_events)).for_each(|index| keep[*index] = false);
        let mut keep = keep.into_iter();
        self.draft.session.events.retain(|_| keep.next().unwrap_or(true));
        Ok((self.draft.finish()?, self.children))
    }
}
