//! The data exports of claude.ai and ChatGPT: a JSON array, shards of it, or the zip around them.

mod chatgpt;
mod claude;

use std::cell::Cell;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use rustc_hash::FxHashSet;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Options;
use super::shared::json;
use super::shared::lines::{self, Capped, UNPACKED_LIMIT};
use crate::error::{At, Error, Result, refuse};
use crate::session::Session;

type Take<'a> = &'a mut dyn FnMut(Result<Session>);

/// Only these are opened: the other files hold the account's details.
fn holds_conversations(name: &str) -> bool {
    let name = crate::text::file_name(name).to_lowercase();
    name.starts_with("conversations") && name.ends_with(".json")
}

pub fn read_folder(folder: &Path, options: &Options, take: Take) -> Result<()> {
    let files: Vec<_> = crate::files::entries(folder)
        .map(|entry| entry.path())
        .filter(|path| holds_conversations(&path.to_string_lossy()))
        .collect();
    if files.is_empty() {
        refuse!("this folder holds no conversations.json; name a transcript or an export");
    }
    files.iter().try_for_each(|path| read_json(lines::open(path, None)?, options, take).at(path))
}

pub fn read_zip(file: impl Read + Seek, options: &Options, take: Take, may_nest: bool) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file)?;
    let (mut found, mut room) = (false, UNPACKED_LIMIT);
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let is_part = may_nest && name.ends_with(".zip");
        if !is_part && !holds_conversations(&name) {
            continue;
        }
        let size = entry.size();
        let Some(left) = room.checked_sub(size) else { refuse!("it unpacks to over the limit of {} GB", UNPACKED_LIMIT >> 30) };
        room = left;
        if is_part {
            // A zip cannot be read as a stream. The copy has no name and vanishes when closed.
            let mut part = tempfile::tempfile()?;
            std::io::copy(&mut Capped(entry, size), &mut part)?;
            found |= read_zip(part, options, take, false).is_ok();
        } else {
            let mut decoder = encoding_rs_io::DecodeReaderBytes::new(Capped(entry, size));
            read_json(&mut decoder, options, take).at(Path::new(&name))?;
            found = true;
        }
    }
    if !found {
        refuse!("this zip holds no conversations.json");
    }
    Ok(())
}

/// Reads an array of conversations, one at a time.
pub fn read_json(input: impl Read, options: &Options, take: Take) -> Result<()> {
    let held = Cell::new(0);
    let input = BufReader::with_capacity(1 << 16, Counted(input, &held));
    let (known, total) =
        serde_json::Deserializer::from_reader(input).deserialize_seq(Conversations { options, take, held: &held })?;
    match (known, total) {
        (_, 0) => Err(Error::Empty),
        (0, _) => refuse!("no record was understood: this JSON is not a claude.ai or ChatGPT export"),
        _ => Ok(()),
    }
}

/// Reads one conversation that was saved by itself.
pub fn read_one(text: &str, options: &Options, take: Take) -> Result<()> {
    read_json(format!("[{text}]").as_bytes(), options, take)
}

struct Conversations<'a> {
    options: &'a Options,
    take: Take<'a>,
    /// How many bytes of the conversation in hand have been read.
    held: &'a Cell<usize>,
}

/// A reader that fails before one conversation can fill the memory.
struct Counted<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.1.get() > lines::LINE_LIMIT {
            return Err(std::io::Error::other(format!("a conversation is over the limit of {} MB", lines::LINE_LIMIT >> 20)));
        }
        self.0.read(buffer).inspect(|count| self.1.update(|held| held + count))
    }
}

impl<'de> Visitor<'de> for Conversations<'_> {
    /// How many elements were conversations, and how many there were.
    type Value = (usize, usize);

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an array of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let (mut known, mut total) = (0, 0);
        while let Some(raw) = items.next_element::<Box<RawValue>>()? {
            total += 1;
            self.held.set(0);
            let conversation = json::value(raw.get());
            let read = match () {
                () if conversation["mapping"].is_object() => chatgpt::read,
                () if conversation["chat_messages"].is_array() => claude::read,
                () => continue,
            };
            known += 1;
            (self.take)(read(&conversation, &self.options.redactor));
        }
        Ok((known, total))
    }
}

/// The path from the root to `leaf`, safe against cycles.
fn thread<'a>(leaf: Option<&'a Value>, parent: impl Fn(&'a Value) -> Option<&'a Value>) -> Vec<&'a Value> {
    let mut seen = FxHashSet::default();
    let mut path: Vec<_> =
        std::iter::successors(leaf, |node| parent(node)).take_while(|node| seen.insert(std::ptr::from_ref(*node))).collect();
    path.reverse();
    path
}
