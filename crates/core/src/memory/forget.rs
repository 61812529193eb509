//! Forgetting for good. The transcripts are other tools' files and stay, so a list of what to leave
//! out of them is kept beside the records. It holds hashes and ids, never the words.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Library;
use super::merge::Memo;
use crate::distill::{sentences, words};
use crate::error::{At, Result, refuse};
use crate::fact::{Fact, Voice};
use crate::files::{self, Kind};
use crate::redact::{Anonymizer, Clean, Redactor};
use crate::session::{Body, Session};
use crate::text::{digest, letters};

pub(super) const FILE: &str = "forgotten.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Forgotten {
    format: u32,
    /// How often the list has changed.
    pub revision: u32,
    /// Nothing of the project is read.
    pub is_excluded: bool,
    pub sessions: BTreeSet<String>,
    /// Each with when it was forgotten: what the person says again after that counts.
    facts: BTreeMap<String, Timestamp>,
    sentences: BTreeMap<String, Timestamp>,
    /// Calls, as `session:line`.
    calls: BTreeSet<String>,
    /// The citations of the forgotten facts.
    cited: BTreeSet<String>,
}

fn sentence_key(sentence: &str) -> String {
    digest(&letters(sentence), 16)
}

impl Forgotten {
    pub fn load(data: &Path) -> Result<Self> {
        let path = data.join(FILE);
        let list: Self = files::load_text(&path)?.map_or(Ok(Self::default()), |text| serde_json::from_str(&text)).at(&path)?;
        if list.format > 1 {
            refuse!("{} is from a newer handoff; upgrade to read it", path.display());
        }
        Ok(list)
    }

    /// What stands in for a list that cannot be read: better no memory than a forgotten one.
    pub fn everything() -> Self {
        Self { is_excluded: true, ..Self::default() }
    }

    pub fn allows(&self, fact: &Fact) -> bool {
        self.facts.is_empty()
            || self.facts.get(&fact.id()).is_none_or(|when| fact.at > Some(*when) && fact.quotes[0].voice == Voice::User)
    }

    /// Takes the forgotten sentences and calls out of a session. A forgotten session is left empty.
    pub fn scrub(&self, session: &mut Session) {
        if self.sessions.contains(&*session.meta.id) {
            session.events.clear();
        }
        if self.sentences.is_empty() && self.calls.is_empty() {
            return;
        }
        self.scrub_text(&mut session.meta.title, None);
        let id = session.meta.short_id();
        session.events.retain(|event| event.body.call().is_none() || !self.calls.contains(&format!("{id}:{}", event.line)));
        for events in session.subagents.iter_mut().map(|agent| &mut agent.events).chain([&mut session.events]) {
            events.retain_mut(|event| {
                let said = event.at.filter(|_| event.body.is_from_user());
                match &mut event.body {
                    Body::Todos(todos) => todos.retain(|todo| !sentences(&todo.text).any(|sentence| self.has(sentence, None))),
                    Body::Answer { question, answer } => {
                        [question, answer].into_iter().for_each(|text| self.scrub_text(text, said))
                    }
                    body => body.text_mut().into_iter().for_each(|text| self.scrub_text(text, said)),
                }
                event.body.text().is_none_or(|text| !text.is_empty()) || matches!(event.body, Body::RateLimit(_))
            });
        }
    }

    /// What was forgotten had been redacted, which a text read for `--no-redact` has not.
    fn has(&self, sentence: &str, said: Option<Timestamp>) -> bool {
        self.sentences.get(&sentence_key(&Redactor::default().clean(sentence))).is_some_and(|when| said <= Some(*when))
    }

    fn scrub_text(&self, text: &mut Clean, said: Option<Timestamp>) {
        let gone: Vec<&str> = sentences(text).filter(|sentence| self.has(sentence, said)).collect();
        if !gone.is_empty() {
            *text = text
                .derive(|text| gone.iter().fold(text.to_owned(), |text, sentence| text.replace(sentence, "")).trim().to_owned());
        }
    }

    fn add(&mut self, fact: &Fact, session: &Session, when: Timestamp, anonymizer: &Anonymizer) {
        self.facts.insert(fact.id(), when);
        self.cited.insert(format!("{}:{}", fact.source, fact.line()));
        for quote in &fact.quotes {
            // A commit's message is prose, yet part of a call.
            let is_call = session.events.iter().filter(|event| event.line == quote.line).all(|event| event.body.call().is_some());
            if is_call || matches!(quote.voice, Voice::Code | Voice::Path) {
                self.calls.insert(format!("{}:{}", fact.source, quote.line));
                continue;
            }
            let spans: Vec<String> = quote.text.split('…').map(letters).filter(|span| !span.is_empty()).collect();
            for text in session.events.iter().filter(|event| event.line == quote.line).map(|event| event.body.describe()) {
                let candidates = sentences(&text).flat_map(|sentence| sentence.trim_start_matches("[ ] ").split(" → "));
                let is_quoted = |sentence: &&str| {
                    let own = letters(sentence.trim_start_matches(|c: char| !c.is_alphabetic()));
                    own.len() > 3
                        && spans.iter().any(|span| {
                            span.contains(&own)
                                || (span.len() > 20 && own.contains(span))
                                || own.get(..40).is_some_and(|start| span.contains(start))
                        })
                };
                // Readers anonymize as they read, so that form must be known too.
                let forms = candidates
                    .filter(is_quoted)
                    .flat_map(|sentence| [sentence_key(sentence), sentence_key(&anonymizer.apply(sentence))]);
                self.sentences.extend(forms.map(|key| (key, when)));
            }
        }
    }
}

pub fn is_excluded(env: &crate::Env, project: &crate::project::Project) -> bool {
    Forgotten::load(&project.data_dir(env)).is_ok_and(|list| list.is_excluded)
}

/// Takes what its project has forgotten out of a session that was read from a file.
pub fn scrub(env: &crate::Env, session: &mut Session) -> Result<()> {
    let cwd = session.meta.cwd.strip_prefix("~/").map_or(Path::new(&*session.meta.cwd).into(), |rest| env.home.join(rest));
    if cwd.is_absolute() {
        Forgotten::load(&crate::project::Project::at(&cwd, &env.home).data_dir(env))?.scrub(session);
    }
    if session.events.is_empty() {
        refuse!("this session has been forgotten");
    }
    Ok(())
}

impl Library {
    /// Changes the list, then rewrites every record and drops every cache. The caller holds [`Library::lock`].
    fn amend(&mut self, change: impl FnOnce(&mut Forgotten)) -> Result<()> {
        files::make_dir(&self.data, Kind::Private).at(&self.data)?;

        let mut list = Forgotten { format: 1, ..Forgotten::load(&self.data)? };
        change(&mut list);
        list.revision += 1;
        files::write(&self.data.join(FILE), &serde_json::to_vec_pretty(&list)?, Kind::Document)?;
        self.forgotten = list;
        self.rewrite()?;
        self.refresh(None);
        Ok(())
    }

    /// A model's items, without those that cite what is no longer there.
    pub fn without_forgotten(&self, items: &str) -> String {
        let is_gone = |line: &str| {
            let cites = |name: &str| line.contains(&format!("[{name}"));
            self.forgotten.sessions.iter().any(|id| cites(&crate::session::short_id(id)))
                || self.forgotten.cited.iter().any(|place| cites(&format!("{place}]")))
        };
        items.lines().filter(|line| !self.is_excluded() && !is_gone(line)).collect::<Vec<_>>().join("\n")
    }

    /// The facts, in any session, whose id is `id`.
    pub fn facts_named(&self, id: &str) -> Vec<Fact> {
        self.sessions().flat_map(|(entry, _)| self.facts(entry)).filter(|fact| fact.id() == id).collect()
    }

    /// Forgets a fact together with its repeats, and returns how many there were in all.
    pub fn forget_fact(&mut self, fact: &Fact, now: Timestamp, anonymizer: &Anonymizer) -> Result<usize> {
        let (named, id) = (Memo::new(fact.clone()), fact.id());
        let is_repeat = |other: &Fact| {
            let memo = (named.is_kept() && other.kind != crate::fact::Kind::Conversation).then(|| Memo::new(other.clone()));
            other.id() == id
                || memo.is_some_and(|memo| {
                    !memo.terms.is_empty() && named.repeats(&memo, words::shared(&named.terms, &memo.terms).count())
                })
        };
        let mut found = Vec::new();
        for (entry, _) in self.sessions() {
            for fact in self.facts(entry).into_iter().filter(is_repeat) {
                found.push((fact, self.recorded(entry)?));
            }
        }
        let when = found.iter().filter_map(|(_, session)| session.meta.ended).fold(now, Timestamp::max);
        self.amend(|list| found.iter().for_each(|(fact, session)| list.add(fact, session, when, anonymizer)))?;
        Ok(found.len())
    }

    pub fn forget_sessions(&mut self, ids: Vec<String>) -> Result<()> {
        self.amend(|list| list.sessions.extend(ids))
    }

    /// Stops all reading of the project and deletes its records, or lets reading go on again.
    pub fn exclude(&mut self, is_excluded: bool) -> Result<()> {
        self.amend(|list| list.is_excluded = is_excluded)
    }
}
