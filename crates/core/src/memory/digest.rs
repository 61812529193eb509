//! The little of each session that a project's memory needs, cached in one file.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::merge::{Memo, merge};
use super::{Entry, Library, cache};
use crate::distill::RULE;
use crate::distill::words::Cue;
use crate::fact::{Fact, Kind};
use crate::guard::Marks;
use crate::redact::Clean;
use crate::session::{Outcome, Session};
use crate::sources::Found;
use crate::text::{QUESTION, file_name};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Digest {
    pub found: Found,
    /// The revision of the forgotten list that it obeys.
    revision: u32,
    pub memos: Vec<Memo>,
    /// How often each file was edited.
    pub files: BTreeMap<Clean, u32>,
    /// The tests and builds that passed on their last run, with its line.
    pub checks: BTreeMap<Clean, u32>,
    pub marks: Marks,
}

impl Digest {
    pub fn new(found: &Found, session: &Session, facts: &[Fact]) -> Self {
        let mut by_value: Vec<&Fact> = facts.iter().collect();
        by_value.sort_by(|a, b| b.value.total_cmp(&a.value));
        let is_filed = |fact: &Fact| !matches!(fact.kind, Kind::Conversation | Kind::Summary | Kind::Resume);
        let notable = by_value
            .into_iter()
            .enumerate()
            .filter(|(rank, fact)| *rank < 24 || is_filed(fact) || fact.quotes[0].lead.starts_with("User"));
        let mut memos: Vec<Memo> =
            notable.map(|(_, fact)| Memo::new(fact.clone())).filter(|memo| memo.is_kept() || memo.is_news()).collect();
        memos.sort_by_key(|memo| memo.fact.line());
        // What can only overturn something needs no words of its own.
        memos
            .iter_mut()
            .filter(|memo| !memo.is_kept() && !memo.is_choice())
            .flat_map(|memo| &mut memo.fact.quotes)
            .for_each(|quote| quote.text = Clean::default());
        let mut digest = Self { found: found.clone(), memos, marks: Marks::of(session, facts), ..Self::default() };
        for (line, call) in crate::distill::observe::calls(&session.events) {
            call.files_written().into_iter().for_each(|path| *digest.files.entry(path).or_default() += 1);
            let check = call.command().and_then(crate::shell::bare_check).filter(|check| check.len() <= 100);
            match check.map(|check| call.subject.part(check)) {
                Some(check) if call.outcome == Outcome::Ok => drop(digest.checks.insert(check, line)),
                Some(check) => drop(digest.checks.remove(&check)),
                None => {}
            }
        }
        digest
    }
}

/// A fact that outlives its session.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lasting {
    pub fact: Fact,
    /// The files of its session that it names.
    pub files: Vec<Clean>,
}

impl Library {
    pub(super) fn distill(&self, entry: &Entry, session: &Session) -> (Vec<Fact>, Digest) {
        let mut facts = crate::distill::distill(session);
        facts.retain(|fact| self.forgotten.allows(fact));
        let distilled = (Digest { revision: self.forgotten.revision, ..Digest::new(&entry.found, session, &facts) }, facts);
        cache::save(&self.cache.join("facts").join(&entry.name), &distilled);
        (distilled.1, distilled.0)
    }

    pub(super) fn distilled(&self, entry: &Entry) -> (Vec<Fact>, Digest) {
        let cached = cache::load::<(Digest, Vec<Fact>)>(&self.cache.join("facts").join(&entry.name));
        match cached.filter(|(digest, _)| {
            digest.revision == self.forgotten.revision && (digest.found == entry.found || !entry.is_current)
        }) {
            Some((digest, facts)) => (facts, digest),
            None => self.recorded(entry).map(|session| self.distill(entry, &session)).unwrap_or_default(),
        }
    }

    pub fn facts(&self, entry: &Entry) -> Vec<Fact> {
        self.distilled(entry).0
    }

    /// Each session's digest, oldest first.
    pub(crate) fn digests(&self) -> Vec<(&Entry, Digest)> {
        let path = self.cache.join("digests");
        let mut known: FxHashMap<String, Digest> = cache::load(&path).unwrap_or_default();
        let mut all: Vec<_> = self
            .sessions()
            .map(|(entry, _)| {
                (
                    entry,
                    known
                        .remove(&entry.name)
                        .filter(|digest| digest.found == entry.found && digest.revision == self.forgotten.revision),
                )
            })
            .collect();
        let mut missing: Vec<_> = all.iter_mut().filter(|(_, digest)| digest.is_none()).collect();
        // The few sessions in progress are read from their own files sooner than this one is rewritten.
        let is_changed = missing.len() > 3 || !known.is_empty();
        match &mut missing[..] {
            [] => {}
            [(entry, digest)] => *digest = Some(self.distilled(entry).1),
            several => several.par_iter_mut().for_each(|(entry, digest)| *digest = Some(self.distilled(entry).1)),
        }
        let all: Vec<_> = all.into_iter().rev().map(|(entry, digest)| (entry, digest.unwrap_or_default())).collect();
        if is_changed {
            cache::save(&path, &all.iter().map(|(entry, digest)| (&entry.name, digest)).collect::<FxHashMap<_, _>>());
        }
        all
    }

    /// The rules, corrections and dead ends of every session, unmerged.
    pub fn lessons(&self) -> Vec<Fact> {
        self.digests()
            .into_iter()
            .flat_map(|(_, digest)| digest.memos)
            .map(|memo| memo.fact)
            .filter(|fact| matches!(fact.kind, Kind::Rule | Kind::Correction | Kind::DeadEnd))
            .collect()
    }

    /// A hash of what has been read, which changes when anything made from it must be redone.
    pub(crate) fn state(&self) -> String {
        let mut state = self.forgotten.revision.to_le_bytes().to_vec();
        for (entry, _) in self.sessions() {
            let numbers = [entry.found.size, entry.found.modified.as_microsecond() as u64, entry.is_current.into()];
            state.extend(entry.name.bytes().chain(numbers.into_iter().flat_map(u64::to_le_bytes)));
        }
        blake3::hash(&state).to_string()
    }

    /// The best of what the project remembers, cached so that a start with nothing new is quick.
    pub fn standing(&self) -> Vec<Lasting> {
        let (path, state) = (self.cache.join("standing"), self.state());
        cache::load::<(String, Vec<Lasting>)>(&path)
            .filter(|(made_from, _)| *made_from == state)
            .map(|(_, facts)| facts)
            .unwrap_or_else(|| {
                let mut facts = lasting(&self.digests().iter().map(|(_, digest)| digest).collect::<Vec<_>>());
                facts.retain(|lasting| lasting.fact.kind != Kind::NextStep);
                facts.truncate(80);
                if !facts.is_empty() {
                    cache::save(&path, &(&state, &facts));
                }
                facts
            })
    }
}

/// What still holds after some sessions, the weightiest first.
pub(crate) fn lasting(digests: &[&Digest]) -> Vec<Lasting> {
    let merged = merge(digests.iter().flat_map(|digest| &digest.memos));
    let by_source: FxHashMap<&Clean, (usize, &Digest)> = digests
        .iter()
        .rev()
        .enumerate()
        .filter_map(|(age, digest)| Some((&digest.memos.first()?.fact.source, (age, *digest))))
        .collect();
    let weigh = |merged: super::merge::Merged| {
        let (age, digest) = by_source[&merged.fact.source];
        let (weight, recency) = ((merged.times as f32).sqrt(), 8.0 / (8.0 + age as f32));
        // A "don't" inside a long request or a question is about that request.
        let said = &merged.fact.quotes[0].text;
        let is_plain = said.chars().count() <= 240 && !said.contains(QUESTION);
        let is_standing = (merged.times > 1 && is_plain)
            || (merged.fact.kind == Kind::Rule && merged.cues.has(Cue::Lasting) && !said.contains(QUESTION));
        let (kind, value) = match merged.fact.kind {
            // A rule does not fade; a plain correction was about the work then in hand.
            Kind::Rule | Kind::Correction if is_standing => (Kind::Rule, RULE - 1.0 / (weight + recency + 1.0)),
            Kind::Rule if is_plain => (Kind::Rule, 0.1 + 0.1 * recency),
            Kind::Rule => (Kind::Correction, 0.01 + 0.1 * recency),
            Kind::DeadEnd => (Kind::DeadEnd, weight * (0.04 + 0.1 * recency)),
            kind => (kind, weight * (0.005 + 0.06 * recency)),
        };
        let remark = if merged.times > 1 { format!("said {} times", merged.times) } else { String::new() };
        Lasting::new(Fact { kind, value, remark, ..merged.fact }, digest)
    };
    // An offer that nobody took up within a few sessions is no open thread.
    let has_lapsed =
        |fact: &Fact| fact.kind == Kind::NextStep && by_source[&fact.source].0 > 3 && fact.words().ends_with(QUESTION);
    let mut facts: Vec<Lasting> = merged.into_iter().filter(|merged| !has_lapsed(&merged.fact)).map(weigh).collect();
    facts.sort_by(|a, b| b.fact.value.total_cmp(&a.fact.value));
    facts
}

impl Lasting {
    pub(super) fn new(fact: Fact, digest: &Digest) -> Self {
        let words = fact.words();
        let is_named = |path: &&Clean| file_name(path).contains('.') && words.contains(file_name(path));
        Self { files: digest.files.keys().filter(|_| words.contains('.')).filter(is_named).cloned().collect(), fact }
    }

    /// The fact, marked if every file that it names is gone from the checkout.
    pub fn checked(mut self, worktree: &Path) -> Fact {
        // A file of another worktree counts as there if this one has its counterpart.
        let is_there = |path: &Clean| {
            let path = Path::new(&**path);
            let parts: Vec<_> = path.components().collect();
            let mut counterparts =
                (1..parts.len()).map(|from| worktree.join(parts[from..].iter().collect::<std::path::PathBuf>()));
            worktree.join(path).is_file() || (!path.starts_with(worktree) && counterparts.any(|path| path.is_file()))
        };
        if !self.files.is_empty() && !self.files.iter().any(is_there) {
            self.fact.note("its files are gone");
            self.fact.value *= 0.8;
        }
        self.fact
    }
}
