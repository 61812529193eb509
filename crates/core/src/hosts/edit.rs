//! Applying our parts to another tool's file: planned first, backed up, and undone to the byte.

use std::path::{Path, PathBuf};

use super::wiring::{Part, Wire};
use crate::env::Env;
use crate::error::{At, Result, refuse};
use crate::files::{self, Kind};
use crate::text::digest;

/// What every whole file of ours says, so that no other is replaced.
const SIGNATURE: &str = "Installed by handoff";

/// A file's text before and after; `None` is no file.
pub struct Edit {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Wire {
    /// The edit that would install the parts, or with `is_undo` remove them; `None` if all is as it should be.
    pub fn plan(&self, env: &Env, is_undo: bool) -> Result<Option<Edit>> {
        let before = files::absent_as_none(std::fs::read_to_string(&self.path)).at(&self.path)?;
        let mut after = self.applied(before.clone(), is_undo).at(&self.path)?;
        if is_undo && after != before {
            after = self.original(env, before.as_deref(), after);
        }
        Ok((after != before).then(|| Edit { path: self.path.clone(), before, after }))
    }

    /// The file as it would be with nothing else in it.
    pub fn alone(&self) -> Result<String> {
        Ok(self.applied(None, false)?.unwrap_or_default())
    }

    fn applied(&self, text: Option<String>, is_undo: bool) -> Result<Option<String>> {
        self.parts.iter().try_fold(text, |text, (part, is_wanted)| change(text, part, *is_wanted && !is_undo))
    }

    /// Taking our entries out cannot tell what white space or empty tables were there before. A
    /// backup that comes to the same text by the same steps can.
    fn original(&self, env: &Env, current: Option<&str>, stripped: Option<String>) -> Option<String> {
        let mut backups: Vec<_> = files::entries(&backups(env, &self.path)).map(|file| file.path()).collect();
        backups.sort();
        let mut earlier = backups.iter().rev().filter_map(|path| std::fs::read_to_string(path).ok()).map(Some).chain([None]);
        let comes_to_same = |old: &Option<String>| {
            let is_clean = self.applied(old.clone(), true).is_ok_and(|stripped| stripped == *old);
            is_clean
                && old.as_deref() != current
                && self
                    .applied(old.clone(), false)
                    .and_then(|wired| self.applied(wired, true))
                    .is_ok_and(|again| again == stripped)
        };
        earlier.find(comes_to_same).unwrap_or(stripped)
    }
}

pub fn backups(env: &Env, path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    env.data_dir().join("backups").join(format!("{}-{}", name.trim_start_matches('.'), digest(&path.to_string_lossy(), 8)))
}

impl Edit {
    pub fn apply(&self, env: &Env) -> Result<()> {
        // The tool itself may have written the file while the person read the plan.
        if files::absent_as_none(std::fs::read_to_string(&self.path)).at(&self.path)? != self.before {
            refuse!("{} changed in the meantime; run the command again", self.path.display());
        }
        if let Some(before) = &self.before {
            let folder = backups(env, &self.path);
            let name = format!("{:04}-{}", files::entries(&folder).count(), env.now.strftime("%Y%m%dT%H%M%S"));
            files::write(&folder.join(name), before.as_bytes(), Kind::Private)?;
        }
        let Some(after) = &self.after else {
            std::fs::remove_file(&self.path).at(&self.path)?;
            // Only folders that are now empty can be removed, and a tool's own is left.
            let made = self.path.ancestors().skip(1).take(2).take_while(|dir| {
                ["handoff", "handoff-switch", "claude-handoff", "skills", "commands", "plugins", "hooks"]
                    .iter()
                    .any(|name| dir.ends_with(name))
            });
            made.for_each(|dir| drop(std::fs::remove_dir(dir)));
            return Ok(());
        };
        // The tools go on to keep accounts and keys in these two.
        let holds_keys = self.before.is_none() && [".claude.json", "config.toml"].iter().any(|name| self.path.ends_with(name));
        files::write(&self.path, after.as_bytes(), if holds_keys { Kind::Private } else { Kind::Document })
    }
}

fn change(old: Option<String>, part: &Part, is_wanted: bool) -> Result<Option<String>> {
    if let Part::File(content) = part {
        let is_ours = |old: &String| {
            old.contains(SIGNATURE) || (content.contains("name: claude-handoff") && old.contains("name: claude-handoff"))
        };
        return match old {
            Some(old) if !is_ours(&old) && is_wanted => refuse!("it was not installed by handoff"),
            Some(old) if !is_ours(&old) => Ok(Some(old)),
            _ => Ok(is_wanted.then(|| content.clone())),
        };
    }
    if old.is_none() && !is_wanted {
        return Ok(None);
    }
    let old = old.unwrap_or_default();
    let (mark, text) = old.split_at(old.len() - old.trim_start_matches('\u{feff}').len());
    let by_lines = |change: &dyn Fn(&str) -> Result<String>| {
        let plain = text.replace("\r\n", "\n");
        change(&plain).map(|new| {
            if new == plain {
                text.into()
            } else if plain == text {
                new
            } else {
                new.replace('\n', "\r\n")
            }
        })
    };
    let new = match part {
        Part::TomlServer { program } => by_lines(&|text| super::toml::change(text, is_wanted.then_some(program)))?,
        Part::Section(section) => by_lines(&|text| Ok(with_section(text, section, is_wanted)))?,
        _ => super::json::change(text, part, is_wanted)?,
    };
    Ok(Some(mark.to_owned() + &new))
}

/// A section is known by its heading, and runs as far as its lines name claude-handoff.
fn with_section(text: &str, section: &str, is_wanted: bool) -> String {
    let heading = section.split_inclusive('\n').next().unwrap_or_default();
    match text.match_indices(heading).map(|(at, _)| at).find(|at| *at == 0 || text[..*at].ends_with('\n')) {
        None if is_wanted && text.is_empty() => section.into(),
        None if is_wanted => format!("{text}\n{section}"),
        Some(at) if !is_wanted => {
            let own =
                text[at..].split_inclusive('\n').take_while(|line| line.contains("claude-handoff")).map(str::len).sum::<usize>();
            [text[..at].strip_suffix('\n').filter(|_| at + own == text.len()).unwrap_or(&text[..at]), &text[at + own..]].concat()
        }
        _ => text.into(),
    }
}
