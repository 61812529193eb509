//! Recognising a file's format from its content.

use std::path::Path;

use super::shared::lines;
use super::shared::sqlite::Database;
use super::{Locator, Options, cursor, opencode, paste, web};
use crate::error::{At, Error, Result, refuse};
use crate::session::{Session, Tool};
use crate::text::contains_any;

/// Marks that only one tool's JSON has, tried in order.
const MARKS: [(Tool, &[&str]); 6] = [
    (Tool::Opencode, &["{\"info\":{\"id\":\"ses_"]),
    (
        Tool::Codex,
        &["\"type\":\"session_meta\"", "\"type\":\"response_item\"", "\"record_type\":\"state\"", "\"type\":\"input_text\""],
    ),
    (Tool::Copilot, &["\"type\":\"session.start\"", "\"type\":\"user.message\""]),
    (Tool::Gemini, &["\"projectHash\":", "{\"history\":["]),
    (Tool::Cursor, &["{\"role\":\"user\",\"message\":", "{\"role\":\"assistant\",\"message\":", "\"type\":\"turn_ended\""]),
    (
        Tool::ClaudeCode,
        &[
            "\"parentUuid\":",
            "\"sessionId\":",
            "\"leafUuid\":",
            "\"type\":\"user\"",
            "\"type\":\"assistant\"",
            "\"type\":\"file-history-snapshot\"",
        ],
    ),
];

/// Gives `take` every session in a file: one for a transcript, many for an export or a database.
pub fn read_all(path: &Path, options: &Options, take: &mut dyn FnMut(Result<Session>)) -> Result<()> {
    dispatch(path, options, take).at(path)
}

fn dispatch(path: &Path, options: &Options, take: &mut dyn FnMut(Result<Session>)) -> Result<()> {
    let kind = path.metadata()?.file_type();
    if kind.is_dir() {
        return match path.join("events.jsonl") {
            events if events.is_file() => dispatch(&events, options, take),
            _ => web::read_folder(path, options, take),
        };
    }
    if !kind.is_file() {
        // A pipe can be read only once.
        return read_text(&crate::files::read_text(std::fs::File::open(path)?)?, options, take);
    }
    let head = lines::head(path, 16 << 10)?;
    if head.starts_with("PK\x03\x04") {
        return web::read_zip(std::fs::File::open(path)?, options, take, true);
    }
    if head.starts_with("SQLite format 3") {
        let database = Database::open(path)?;
        let (tool, ids) = match opencode::ids(&database)? {
            ids if ids.is_empty() => (Tool::Cursor, cursor::ids(&database)?),
            ids => (Tool::Opencode, ids),
        };
        ids.into_iter().for_each(|key| take(Locator { tool, path: path.to_owned(), key }.read(options)));
        return Ok(());
    }
    let squeezed: String = head.split_ascii_whitespace().collect();
    if squeezed.is_empty() {
        return Err(Error::Empty);
    }
    if squeezed.starts_with("[{") || squeezed == "[]" {
        return web::read_json(lines::open(path, None)?, options, take);
    }
    if contains_any(&squeezed, &["\"chat_messages\":", "\"mapping\":{"])
        && squeezed.starts_with('{')
        && !contains_any(&squeezed, MARKS[5].1)
    {
        return web::read_one(&crate::files::read_text(lines::open(path, None)?)?, options, take);
    }
    let is_jsonl = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"));
    let is_json = is_jsonl || looks_like_json(&head);
    // The earliest mark wins: a later one may be inside a tool's output.
    let marked = MARKS
        .iter()
        .filter_map(|(tool, marks)| Some((marks.iter().filter_map(|mark| line_of(&head, &squeezed, mark)).min()?, *tool)))
        .min_by_key(|(line, _)| *line);
    match marked.filter(|_| is_json) {
        Some((_, tool)) => take(Locator::file(tool, path).read(options)),
        None if is_json && head.contains("export_url") => {
            refuse!("this is a list of download links, not an export; fetch the conversations zip that it names")
        }
        None if is_json => take(Locator::file(Tool::ClaudeCode, path).read(options)),
        None if head.contains('\0') => refuse!("no record was understood: this is not a transcript, an export or text"),
        None => take(paste::read(&crate::files::read_text(lines::open(path, None)?)?, &options.redactor).at(path)),
    }
    Ok(())
}

/// A document, or records after a stray first line.
fn looks_like_json(text: &str) -> bool {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    ["{\"", "[{"].contains(&&*start) || text.lines().take(3).filter(|line| line.starts_with("{\"")).count() >= 2
}

/// The line on which a mark first stands; in a pretty-printed document, the first.
fn line_of(head: &str, squeezed: &str, mark: &str) -> Option<usize> {
    squeezed.contains(mark).then(|| {
        head.lines()
            .position(|line| line.replace(' ', "").contains(mark))
            .filter(|_| !head.trim_start().starts_with("{\n"))
            .unwrap_or(0)
    })
}

/// The same for text from standard input or the clipboard, which may be a transcript too.
pub fn read_text(text: &str, options: &Options, take: &mut dyn FnMut(Result<Session>)) -> Result<()> {
    if !looks_like_json(text) {
        take(paste::read(text, &options.redactor));
        return Ok(());
    }
    // Readers take paths. The copy is private to this user and is deleted on return.
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("stdin");
    std::fs::write(&path, text)?;
    dispatch(&path, options, take)
}
