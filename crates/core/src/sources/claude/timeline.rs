//! Rows, in file order, become one session.

use super::branch::Tree;
use super::record::{About, Row, Step};
use crate::error::Result;
use crate::redact::{Clean, Redactor};
use crate::session::{Body, Driver, Session, Status, Todo, Tool, Usage};
use crate::sources::shared::draft::{Draft, Key, key};

pub struct Timeline<'a> {
    draft: Draft<'a>,
    tree: Tree,
    /// For each event, the node that it belongs to; `None` drops it.
    owners: Vec<Option<u32>>,
    /// Prompts seen so far only in the queue, which is all that older clients record of them.
    queued: Vec<usize>,
    /// Each change to the task list, by the event that will hold the list.
    tasks: Vec<(usize, Key, Option<Clean>, Option<Status>)>,
    title_rank: u8,
    last_reply: (Key, Usage),
    /// Whether the file is a subagent's, which its first message tells.
    is_sidechain: Option<bool>,
    has_typed_prompt: bool,
}

impl<'a> Timeline<'a> {
    pub fn new(redactor: &'a Redactor) -> Self {
        Self {
            draft: Draft::new(Tool::ClaudeCode, redactor),
            tree: Tree::default(),
            owners: Vec::new(),
            queued: Vec::new(),
            tasks: Vec::new(),
            title_rank: 0,
            last_reply: Default::default(),
            is_sidechain: None,
            has_typed_prompt: false,
        }
    }

    pub fn add(&mut self, line: u32, row: Option<Row>) {
        let Some(row) = self.draft.record(line, row) else { return };
        match &row.unknown {
            Some(kind) => self.draft.unknown(kind),
            None => self.draft.understood = true,
        }
        // Old clients wrote subagents' records into the parent's file.
        if row.is_message && row.is_sidechain != *self.is_sidechain.get_or_insert(row.is_sidechain) {
            return;
        }
        if let Some(id) = row.id {
            if self.tree.contains(id) {
                return;
            }
            let is_prompt = row.is_message && row.steps.iter().any(|step| matches!(step, Step::Say(Body::Prompt(_))));
            self.tree.add(id, &row, is_prompt);
        }
        self.draft.at = row.at;
        row.about.into_iter().for_each(|about| self.describe(*about));
        row.reply.into_iter().for_each(|reply| self.count(reply));
        row.steps.into_iter().for_each(|step| self.apply(step));
        self.owners.resize(self.draft.session.events.len(), Some(self.tree.last().unwrap_or(0)));
    }

    fn describe(&mut self, about: About) {
        let (meta, redactor) = (&mut self.draft.session.meta, self.draft.redactor);
        // The directory follows the shell's `cd`, so the first one counts; of the rest, the last.
        let cwd = meta.cwd.is_empty().then_some((&mut meta.cwd, about.cwd));
        for (field, value) in [(&mut meta.id, about.id), (&mut meta.branch, about.branch), (&mut meta.version, about.version)]
            .into_iter()
            .chain(cwd)
        {
            if !value.is_empty() && **field != *value {
                *field = redactor.clean(&value);
            }
        }
        self.has_typed_prompt |= !about.is_scripted;
    }

    fn count(&mut self, (id, model, usage): (Key, String, Usage)) {
        if model != "<synthetic>" {
            self.draft.model(&model);
        }
        let counted = if self.last_reply.0 == id { self.last_reply.1 } else { Usage::default() };
        let total = &mut self.draft.session.meta.usage;
        for (sum, new, old) in [
            (&mut total.input, usage.input, counted.input),
            (&mut total.cached, usage.cached, counted.cached),
            (&mut total.output, usage.output, counted.output),
        ] {
            *sum = sum.saturating_sub(old).saturating_add(new);
        }
        self.last_reply = (id, usage);
    }

    fn apply(&mut self, step: Step) {
        let next = self.draft.session.events.len();
        match step {
            Step::Say(body) => {
                if let Body::Prompt(text) = &body {
                    self.dequeue(text);
                }
                // The client repeats a pull request's link after every turn.
                let is_repeat = matches!(body, Body::Notice(_))
                    && self.draft.session.events.iter().rev().take(200).any(|event| event.body == body);
                if !is_repeat {
                    self.draft.push(body);
                }
            }
            Step::Call(id, call) => self.draft.start(id, call),
            Step::Finish(id, finish) => {
                self.draft.started(id).into_iter().zip([finish]).for_each(|(call, finish)| finish.apply(call))
            }
            Step::ShellOutput(finish) => self.apply(Step::Finish(key("!"), finish)),
            Step::Title(rank, title) if rank >= self.title_rank && !title.is_empty() => {
                (self.title_rank, self.draft.session.meta.title) = (rank, title.one_line().clip(120))
            }
            Step::Title(..) => {}
            Step::Enqueue(text) => {
                self.queued.push(next);
                self.draft.push(Body::Prompt(text));
            }
            Step::Withdraw(text) => self.dequeue(&text),
            Step::Task { id, subject, status } => {
                self.tasks.push((next, id, subject, status));
                self.draft.push(Body::Todos(Vec::new()));
            }
        }
    }

    /// Drops the queue's copies of a prompt. Several may have been sent as one.
    fn dequeue(&mut self, sent: &str) {
        let recent = self.queued.split_off(self.queued.len().saturating_sub(16));
        for index in recent {
            let is_copy = self.draft.session.events[index]
                .body
                .text()
                .is_some_and(|text| sent == &**text || (sent.contains('\n') && sent.contains(&**text)));
            if is_copy { self.owners[index] = None } else { self.queued.push(index) }
        }
    }

    pub fn finish(mut self) -> Result<Session> {
        let abandoned = self.tree.abandoned();
        let is_live =
            |index: usize| self.owners[index].is_some_and(|node| !abandoned.get(node as usize).is_some_and(|gone| *gone));
        // Tasks come as changes. The whole list is written once, at the last of them.
        let (mut list, mut last): (Vec<(Key, Todo)>, _) = (Vec::new(), None);
        for (index, id, subject, status) in self.tasks.into_iter().filter(|(index, ..)| is_live(*index)) {
            last = Some(index);
            match (list.iter_mut().rfind(|(known, _)| *known == id), subject) {
                (Some((_, todo)), subject) => {
                    *todo = Todo { text: subject.unwrap_or(todo.text.clone()), status: status.unwrap_or(Status::Open) }
                }
                (None, Some(text)) => list.push((id, Todo { text, status: status.unwrap_or(Status::Open) })),
                (None, None) => {}
            }
        }
        let session = &mut self.draft.session;
        if let Some(index) = last {
            session.events[index].body = Body::Todos(list.into_iter().map(|(_, todo)| todo).collect());
        }
        let mut index = 0;
        session.events.retain(|event| {
            index += 1;
            is_live(index - 1) && !matches!(&event.body, Body::Todos(list) if list.is_empty())
        });
        session.meta.driver = match (self.is_sidechain, self.has_typed_prompt) {
            (Some(true), _) => Driver::Agent,
            (_, true) => Driver::Person,
            (_, false) => Driver::Script,
        };
        self.draft.finish()
    }
}
