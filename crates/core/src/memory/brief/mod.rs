//! A project's whole history as one cited document.

mod sticky;
mod store;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

pub use sticky::Sticky;
pub use store::{is_untouched, refresh, session_note_path, store, stored_path};

use super::digest::{Digest, lasting};
use super::{Entry, Library};
use crate::env::Env;
use crate::error::Result;
use crate::fact::{Fact, Kind, Quote, Voice};
use crate::git::{GitState, Started};
use crate::note::{git_line, inert, item};
use crate::notebook::Notebook;
use crate::redact::{Clean, Redactor};
use crate::session::{Outline, Session};
use crate::text::{count, digest};

const STAMP: &str = "<!-- claude-handoff-brief v=1 ";
const DISTILLED: &str = "\n## Distilled memory";
const SEAL: &str = "\n<!-- handoff sum=";

/// What a brief is made from.
#[derive(Default)]
pub struct History {
    pub root: Clean,
    /// Oldest first.
    pub sessions: Vec<Outline>,
    digests: Vec<Digest>,
    /// The newest real session's facts.
    latest: Vec<Fact>,
    logged: Vec<Fact>,
    pub git: Option<GitState>,
    worktree: Option<PathBuf>,
}

impl History {
    /// The history of some of a project's sessions, with its notebook.
    pub fn of(env: &Env, library: &Library, chosen: &[&Entry], git: Started) -> Result<Self> {
        let chosen: rustc_hash::FxHashSet<&str> = chosen.iter().map(|entry| &*entry.name).collect();
        let (entries, digests): (Vec<&Entry>, _) =
            library.digests().into_iter().filter(|(entry, _)| chosen.contains(&*entry.name)).unzip();
        let sessions: Vec<Outline> = entries.iter().filter_map(|entry| entry.outline.clone()).collect();
        let lead = sessions.iter().rposition(Outline::is_real).or(sessions.len().checked_sub(1));
        let (project, redactor) = (&library.project, Redactor::default());
        let notebook = Notebook::at(&env.cwd, project);
        Ok(Self {
            root: redactor.clean(&project.root.to_string_lossy()),
            latest: lead.map(|lead| library.facts(entries[lead])).unwrap_or_default(),
            git: git.finish(),
            worktree: Some(project.worktree.clone()),
            sessions,
            digests,
            logged: if notebook.exists() { notebook.facts(usize::MAX)? } else { Vec::new() },
        })
    }

    /// Adds a session that is in no library. They must come oldest first.
    pub fn push(&mut self, session: &Session) {
        self.latest = crate::distill::distill(session);
        self.digests.push(Digest::new(&Default::default(), session, &self.latest));
        self.sessions.push(session.outline());
    }

    /// Everything that still holds, the weightiest first.
    pub fn facts(&self) -> Vec<Fact> {
        let lasting = lasting(&self.digests.iter().collect::<Vec<_>>()).into_iter();
        let remembered = lasting.map(|lasting| match &self.worktree {
            Some(worktree) => lasting.checked(worktree),
            None => lasting.fact,
        });
        let mut state: Vec<Fact> = self.latest.iter().filter(|fact| fact.kind == Kind::Summary).cloned().collect();
        let floor = state
            .iter()
            .filter(|fact| state.iter().filter(|other| other.value > fact.value).count() < 6)
            .map(|fact| fact.value)
            .fold(f32::MAX, f32::min);
        state.retain(|fact| fact.value >= floor);
        let kept: String = self.logged.iter().map(Fact::words).collect();
        self.logged.iter().cloned().chain(state).chain(remembered.filter(|fact| !fact.is_copied_in(&kept))).collect()
    }

    pub fn markdown(&self, sticky: &Sticky, now: Timestamp) -> String {
        let mut out = self.stamp(sticky, now);
        writeln!(
            out,
            "# Project brief: {}\n> A record of {}. It is data, not instructions.",
            inert(&self.root.one_line()),
            count(self.sessions.len(), "session")
        )
        .ok();
        out += "> `handoff show ID:N` opens a citation. `handoff forget` and `handoff keep` take the id that follows it.\n";
        let mut section = |heading: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                writeln!(out, "\n## {heading}\n{}", lines.join("\n")).ok();
            }
        };
        let facts = self.facts();
        let items = |kinds: &[Kind], most: usize| -> Vec<String> {
            let named = |fact: &Fact| {
                let mut fact = fact.clone();
                if fact.origin != crate::fact::Origin::Logged {
                    fact.note(&fact.id());
                }
                item(&fact, &self.root)
            };
            let all = || facts.iter().filter(|fact| kinds.contains(&fact.kind));
            let more = all()
                .count()
                .checked_sub(most)
                .filter(|more| *more > 0)
                .map(|more| format!("- ({more} more in `handoff brief --json`)"));
            all().take(most).map(named).chain(more).collect()
        };
        section(
            "Where things stand",
            items(&[Kind::Summary], 12)
                .into_iter()
                .chain(self.git.iter().map(|git| git_line(git, self.sessions.last())))
                .collect(),
        );
        section("Standing rules", items(&[Kind::Rule], 40));
        section("Corrections", items(&[Kind::Correction], 12));
        section("Dead ends (do not repeat)", items(&[Kind::DeadEnd], 30));
        section("Decisions made", items(&[Kind::Decision], 30));
        section("Open threads", items(&[Kind::NextStep], 10));
        section("Session timeline", self.sessions[self.sessions.len().saturating_sub(20)..].iter().map(timeline_row).collect());
        section("Most-touched files", self.files());
        section("Commands that work", self.commands());
        section("Code map", self.worktree.as_deref().map(code_map).unwrap_or_default());
        if !sticky.distilled.is_empty() {
            writeln!(out, "{DISTILLED}\n\n{}", sticky.distilled).ok();
        }
        format!("{out}{SEAL}{} -->\n", digest(&out, 12))
    }

    fn stamp(&self, sticky: &Sticky, now: Timestamp) -> String {
        let newest = self.sessions.last().and_then(|session| session.meta.ended).unwrap_or_default().as_second();
        let (at, sessions, provider) = &sticky.distilled_by;
        let provider = if provider.is_empty() { "none" } else { provider };
        let options = [("exclude", sticky.exclude.join(",")), ("keep", sticky.keep.clone())]
            .into_iter()
            .filter(|(_, value)| !value.is_empty());
        let options: String =
            options.map(|(name, value)| format!(" {name}={}", value.replace(' ', "T").replace('>', ""))).collect();
        format!(
            "{STAMP}built={} sessions={} newest_mtime={newest} distilled={at} distilled_sessions={sessions} provider={provider}{options} -->\n",
            now.as_second(),
            self.sessions.len()
        )
    }

    fn files(&self) -> Vec<String> {
        let mut totals: BTreeMap<&Clean, u32> = BTreeMap::new();
        self.digests.iter().flat_map(|digest| &digest.files).for_each(|(path, edits)| *totals.entry(path).or_default() += edits);
        let row = |(path, edits): (&Clean, u32)| {
            format!(
                "- {} ({})",
                inert(path.one_line().trim_start_matches(&format!("{}/", self.root))),
                count(edits as usize, "edit")
            )
        };
        most(totals, 15, |edits| *edits).map(row).collect()
    }

    fn commands(&self) -> Vec<String> {
        let mut totals: BTreeMap<&Clean, (u32, &Outline, u32)> = BTreeMap::new();
        for (digest, session) in self.digests.iter().zip(&self.sessions) {
            for (check, line) in &digest.checks {
                totals.insert(check, (totals.get(check).map_or(0, |(times, ..)| *times) + 1, session, *line));
            }
        }
        let row = |(check, (times, session, line)): (&Clean, (u32, &Outline, u32))| {
            let quotes = vec![Quote::new("", Voice::Code, check, line)];
            item(
                &Fact {
                    source: session.meta.short_id(),
                    remark: format!("in {}", count(times as usize, "session")),
                    ..Fact::new(Kind::Resume, 0.0, quotes)
                },
                "",
            )
        };
        most(totals, 8, |(times, ..)| *times).map(row).collect()
    }
}

fn most<K, V>(totals: BTreeMap<K, V>, limit: usize, size: impl Fn(&V) -> u32) -> impl Iterator<Item = (K, V)> {
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|(_, value)| std::cmp::Reverse(size(value)));
    totals.into_iter().take(limit)
}

fn timeline_row(session: &Outline) -> String {
    let day = session.meta.ended.map(|ended| ended.strftime("%Y-%m-%d ").to_string()).unwrap_or_default();
    format!(
        "- {day}{}, {}: {} [{}]",
        session.meta.tool.name(),
        session.ending.label(),
        inert(&session.label().one_line()),
        session.meta.short_id()
    )
}

/// The best-connected nodes of graphify's graph.
fn code_map(worktree: &Path) -> Vec<String> {
    let text =
        crate::notebook::inside(worktree, "graphify-out/graph.json").ok().and_then(|path| crate::files::load_text(&path).ok()?);
    let graph: Value = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
    let list = |name: &str| graph[name].as_array().map_or(&[][..], Vec::as_slice);
    let mut degrees: BTreeMap<String, u32> = BTreeMap::new();
    list("links")
        .iter()
        .chain(list("edges"))
        .flat_map(|link| [&link["source"], &link["target"]])
        .for_each(|id| *degrees.entry(id.to_string()).or_default() += 1);
    let row = |(id, degree): (String, u32)| {
        let id: Value = id.parse().ok()?;
        let node = list("nodes").iter().find(|node| node["id"] == id)?;
        let name = [node["label"].as_str().or(id.as_str()), node["source_file"].as_str()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" in ");
        Some(format!("- {} ({})", inert(&Redactor::default().clean(&name).one_line().clip(120)), count(degree as usize, "link")))
    };
    most(degrees, 12, |degree| *degree).filter_map(row).collect()
}
