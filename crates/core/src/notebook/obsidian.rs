//! `obsidian sync`. A vault's notes are the person's, so they are only ever added to.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Entry, Log, Notebook};
use crate::error::{At, Result};
use crate::files::{self, Kind};
use crate::redact::Redactor;

fn slug(text: &str) -> String {
    let words: Vec<String> =
        text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect();
    let slug: String = words.join("-").chars().take(50).collect();
    if slug.is_empty() { "project".into() } else { slug.trim_end_matches('-').into() }
}

/// Returns the notes that were made or added to.
pub fn sync(notebook: &Notebook, vault: &Path, now: Timestamp, zone: &TimeZone) -> Result<Vec<PathBuf>> {
    notebook.meta()?;
    let (name, redactor) = (notebook.name(), Redactor::default());
    let (project, local) = (slug(&name), zone.to_datetime(now));
    let mut changed = Vec::new();
    let mut add = |path: PathBuf, opening: &str, heading: &str, body: &str| -> Result<()> {
        let old = files::absent_as_none(std::fs::read(&path)).at(&path)?;
        if !old.as_ref().is_some_and(|old| files::read_text(&old[..]).is_ok_and(|old| old.contains(body))) {
            files::write(
                &path,
                &[&old.unwrap_or(opening.into())[..], format!("\n{heading}{body}\n").as_bytes()].concat(),
                Kind::Document,
            )?;
            changed.push(path);
        }
        Ok(())
    };
    let task = Entry::parse(&notebook.read("task.md")?)
        .iter()
        .flat_map(Entry::items)
        .map(|(_, item)| item)
        .collect::<Vec<_>>()
        .join("\n");
    let mut daily = format!("- **Project**: {name}\n- **Task**: {}\n", redactor.clean(&task).one_line().clip(500));
    let decisions: Vec<PathBuf> = files::entries(&vault.join("Decisions")).map(|entry| entry.path()).collect();
    for log in Log::ALL {
        let text = redactor.clean(&notebook.read(log.file())?);
        let entries = Entry::parse(&text);
        daily += &format!("\n**{}**\n", crate::text::count(entries.len(), log.noun()));
        daily.extend(entries.iter().rev().take(3).map(|entry| format!("- {}\n", entry.gist())));
        for entry in entries.iter().filter(|_| log != Log::Attempts) {
            let (gist, place) = (slug(&entry.gist()), format!("- **Project**: {}\n", notebook.top.display()));
            let body = [entry.title(), &entry.body()].join("\n");
            if log == Log::Corrections {
                add(vault.join(format!("Rules/{project}__{gist}.md")), &format!("# Rule — {name}\n\n{place}"), "", body.trim())?;
                continue;
            }
            // A note is dated by its entry, and is found again whatever date it was given.
            let (date, ending) = (zone.to_datetime(entry.time().unwrap_or(now)).date(), format!("_{project}_{gist}.md"));
            let existing =
                decisions.iter().find(|path| path.file_name().and_then(|name| name.to_str()?.get(10..)) == Some(&ending));
            let path = existing.cloned().unwrap_or(vault.join(format!("Decisions/{date}{ending}")));
            add(path, &format!("# Decision — {name}\n\n{place}- **Date**: {date}\n"), "", body.trim())?;
        }
    }
    let heading = format!("## handoff: {name} — {}\n\n", local.strftime("%H:%M"));
    add(vault.join(format!("Daily/{}.md", local.date())), &format!("# {}\n", local.date()), &heading, daily.trim_end())?;
    Ok(changed)
}
