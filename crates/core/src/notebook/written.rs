//! A note that a model or a person wrote under the usual headings: `.claude/HANDOFF.md`.

use std::path::Path;

use jiff::Timestamp;

use super::facts::{logged, quote, still_open};
use super::{Entry, ignore_locally, inside};
use crate::distill::{NEEDED, RULE};
use crate::error::{Result, refuse};
use crate::fact::{Fact, Kind};
use crate::files;
use crate::project::Project;
use crate::redact::Clean;
use crate::text::{contains_any, digest};

pub const FILE: &str = ".claude/HANDOFF.md";
/// The notes that were replaced and cannot be made again.
pub const EARLIER: &str = ".claude/HANDOFF.md.earlier.md";

/// Who wrote the note that is there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    /// The distiller, from a session that can be distilled again.
    Distiller,
    /// The same, with what a model added in the background.
    Summariser,
    /// The agent itself, through `handoff note`.
    Model,
    /// A person or another tool, or one of the above with changes since.
    Other,
}

impl Author {
    /// The last line of a note, which holds only as long as the rest is unchanged.
    fn seal(self, body: &str) -> String {
        let word = match self {
            Self::Distiller => "distilled",
            Self::Summariser => "summarised",
            Self::Model => "written",
            Self::Other => "edited",
        };
        format!("<!-- handoff {word} {} -->", digest(body.trim(), 12))
    }
}

pub struct Written {
    pub text: String,
    pub author: Author,
    pub at: Timestamp,
}

pub fn load(top: &Path) -> Result<Option<Written>> {
    let path = inside(top, FILE)?;
    let Some(text) = files::load_text(&path)? else { return Ok(None) };
    let (body, seal) = text.trim_end().rsplit_once('\n').unwrap_or_default();
    let ours = [Author::Distiller, Author::Summariser, Author::Model];
    let author = ours.into_iter().find(|author| author.seal(body) == seal).unwrap_or(Author::Other);
    let at = path.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.try_into().ok()).unwrap_or_default();
    Ok(Some(Written { text, author, at }))
}

pub fn earlier(top: &Path) -> Result<String> {
    Ok(files::load_text(&inside(top, EARLIER)?)?.unwrap_or_default())
}

/// Writes the note, out of git's sight.
pub fn save(project: &Project, note: &Clean, author: Author) -> Result<()> {
    let top = &project.worktree;
    let old = load(top)?;
    if old.is_some() && crate::git::is_tracked(top, FILE) {
        refuse!("{FILE} is tracked by git, so it is left as it is; `git rm --cached {FILE}` lets handoff write it");
    }
    if let Some(old) = old.filter(|old| matches!(old.author, Author::Other | Author::Model)) {
        let all = format!("{}{}\n\n---\n\n", earlier(top)?, old.text.trim_end());
        files::write(&inside(top, EARLIER)?, all.as_bytes(), files::Kind::Document)?;
    }
    if project.git_dir.as_ref().is_some_and(|git_dir| !ignore_locally(git_dir, "**/.claude/HANDOFF.md*"))
        && !top.join(".claude/.gitignore").exists()
    {
        // In a sandbox `.git` is read-only.
        files::write(&inside(top, ".claude/.gitignore")?, b"/.gitignore\n/HANDOFF.md*\n", files::Kind::Document)?;
    }
    let seal = author.seal(note);
    files::write(&inside(top, FILE)?, format!("{}\n\n{seal}\n", note.trim()).as_bytes(), files::Kind::Document)
}

/// Deletes the notes that were made from the memory, and can be made again.
pub fn discard_made(top: &Path) -> Result<()> {
    let ingested = inside(top, &format!(".handoff/{}", super::INGESTED))?;
    if files::load_text(&ingested)?.is_some_and(|text| crate::note::is_ours(&text)) {
        std::fs::remove_file(ingested)?;
    }
    let is_made = load(top)?.is_some_and(|old| matches!(old.author, Author::Distiller | Author::Summariser));
    if is_made {
        std::fs::remove_file(top.join(FILE))?;
    }
    Ok(())
}

/// The items of such a note, filed by their headings. Its git state is left out: git knows better.
pub fn facts(file: &'static str, text: &str) -> Vec<Fact> {
    let mut facts = Vec::new();
    for section in Entry::parse(text) {
        let heading = section.heading.to_lowercase();
        let (kind, value) = match () {
            () if contains_any(&heading, &["git state", "tool activity"]) => continue,
            () if heading.contains("dead end") => (Kind::DeadEnd, NEEDED + 1.2),
            () if heading.contains("decision") => (Kind::Decision, NEEDED + 1.0),
            () if heading.contains("correction") => (Kind::Correction, RULE - 0.1),
            () if heading.contains("next") => (Kind::NextStep, NEEDED + 1.1),
            () if heading.contains("resume") => (Kind::Resume, NEEDED),
            () if heading.is_empty() || contains_any(&heading, &["summary", "goal"]) => (Kind::Summary, NEEDED + 1.3),
            () => (Kind::Conversation, 0.3),
        };
        for (rank, (line, item)) in section.items().iter().filter(|(_, item)| !item.starts_with('>')).enumerate() {
            let value = if rank < 8 { value } else { value.min(1.0) };
            facts.extend(still_open(item).map(|item| logged(file, kind, value, vec![quote("", without_citation(item), *line)])));
        }
    }
    facts
}

fn without_citation(item: &str) -> &str {
    let cited = item.strip_suffix(']').and_then(|item| item.rsplit_once(" ["));
    cited
        .filter(|(_, citation)| citation.split_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok()))
        .map_or(item, |(text, _)| text)
}
