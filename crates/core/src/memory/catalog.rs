//! The list of a project's sessions as the last run left it, matched against what is on disk now.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{cache, record};
use crate::error::At;
use crate::files;
use crate::session::Outline;
use crate::sources::Found;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    /// The name of its record.
    pub(super) name: String,
    pub found: Found,
    pub worktree: PathBuf,
    /// `None` if it is unread, holds no conversation, or could not be read.
    pub(super) outline: Option<Outline>,
    pub(super) error: Option<String>,
    /// The length of its record, by which damage to that is noticed.
    pub(super) length: usize,
    /// Whether the outline and the record are those of the transcript as it now stands.
    pub(super) is_current: bool,
    /// Whether only its record is left, which holds until its transcript is found.
    #[serde(skip, default = "not_yet_found")]
    pub is_gone: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Catalog<Entries = Vec<Entry>> {
    /// The revision of the forgotten list that the records obey.
    pub scrubbed: u32,
    /// When the folder of records last changed, if the entries account for all that is in it.
    stamp: Option<SystemTime>,
    entries: Entries,
}

fn not_yet_found() -> bool {
    true
}

fn stamp(records: &Path) -> Option<SystemTime> {
    records.metadata().and_then(|folder| folder.modified()).ok()
}

fn place(found: &Found) -> u64 {
    FxBuildHasher.hash_one((found.locator.path.as_os_str(), &found.locator.key))
}

pub fn save(path: &Path, records: &Path, scrubbed: u32, entries: &[Entry], is_all_saved: bool) {
    let is_whole = is_all_saved && entries.iter().all(|entry| entry.outline.is_some() || (entry.is_current && !entry.is_gone));
    cache::save(path, &Catalog { scrubbed, stamp: stamp(records).filter(|_| is_whole), entries });
}

impl Catalog {
    /// An entry for each transcript and for each record whose transcript is gone, newest first, and
    /// whether the catalog was out of step with the records.
    pub fn entries(self, transcripts: Vec<Found>, records: &Path) -> (Vec<Entry>, bool) {
        let now = stamp(records);
        // Listing the records would be a tenth of a session's start.
        let mut unclaimed: Option<FxHashSet<String>> = (now.is_none() || now != self.stamp).then(|| {
            files::entries(records).filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".jsonl")?.into())).collect()
        });
        let is_behind = unclaimed.as_ref().is_some_and(|names| !names.is_empty());
        let mut entries = self.entries;
        let places: FxHashMap<u64, usize> =
            entries.iter().enumerate().map(|(index, entry)| (place(&entry.found), index)).collect();
        for found in transcripts {
            let index = places.get(&place(&found)).copied().unwrap_or_else(|| {
                entries.push(Entry { name: record::name(&found), ..Entry::default() });
                entries.len() - 1
            });
            let entry = &mut entries[index];
            if unclaimed.as_mut().is_some_and(|names| !names.remove(&entry.name)) && entry.outline.is_some() {
                *entry = Entry { name: record::name(&found), ..Entry::default() };
            }
            (entry.is_current, entry.is_gone) = (entry.is_current && entry.found == found, false);
            entry.found = found;
        }
        entries.retain_mut(|entry| {
            entry.is_current |= entry.is_gone;
            !entry.is_gone || (entry.outline.is_some() && unclaimed.as_mut().is_none_or(|names| names.remove(&entry.name)))
        });
        entries.extend(unclaimed.into_iter().flatten().map(|name| adopt(records, name)));
        entries.sort_by(|a, b| (b.found.modified, &b.name).cmp(&(a.found.modified, &a.name)));
        (entries, is_behind)
    }
}

/// The entry of a record that the catalog has lost.
fn adopt(records: &Path, name: String) -> Entry {
    let (path, gone) = (record::path(records, &name), Entry { name, is_gone: true, is_current: true, ..Entry::default() });
    match record::header(&path).at(&path) {
        Ok(header) => Entry { found: header.source, worktree: header.worktree, outline: Some(header.outline), ..gone },
        Err(error) => Entry { error: Some(error.to_string()), ..gone },
    }
}
