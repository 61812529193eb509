//! What a project's sessions give to its note. Catching up leaves it ready, so that a start with
//! nothing new need not open the library.

use std::hash::BuildHasher;
use std::path::PathBuf;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::digest::Lasting;
use super::recall::Reader;
use super::{Library, cache, forget, library, recent};
use crate::env::Env;
use crate::project::Project;
use crate::session::Outline;
use crate::sources::Finding;

/// More facts than a hook's note has room for.
const MOST: usize = 250;

#[derive(Default, Serialize, Deserialize)]
pub struct Past {
    /// The latest sessions, oldest first, and their facts.
    pub(super) sessions: Vec<Outline>,
    pub(super) recent: Vec<Lasting>,
    pub(super) standing: Vec<Lasting>,
    /// The reader's own session, if it has been read.
    pub(super) own: Option<Outline>,
}

impl Past {
    pub fn of(library: &Library, reader: Reader) -> Self {
        let own = match reader {
            Reader::Newcomer(id) | Reader::Resumed(id) => library.session(id).map(|(_, own)| own.clone()),
            Reader::Compacted(_) | Reader::Subagent => None,
        };
        let mut past = Self { own, standing: library.standing(), ..Self::default() };
        recent::add(&mut past, library, reader);
        past
    }

    /// Leaves it ready for the next newcomer to this worktree, unless something could not be read.
    pub fn prepare(env: &Env, library: &Library) {
        if library.sessions().next().is_some() && library.errors().next().is_none() && library.unread().next().is_none() {
            let ids: String = library.sessions().map(|(_, outline)| &*outline.meta.id).collect();
            let stamp = stamp(env, &library.project, library.finding);
            let mut past = Self::of(library, Reader::Newcomer(""));
            let mut values: Vec<f32> = past.recent.iter().map(|recent| recent.fact.value).collect();
            values.sort_by(|a, b| b.total_cmp(a));
            past.recent.retain(|recent| values.get(MOST).is_none_or(|least| recent.fact.value >= *least));
            cache::save(&path(env, &library.project), &(stamp, ids, past));
        }
    }

    /// What was left ready, if nothing has changed since and the session is none of those read.
    pub fn prepared(env: &Env, project: &Project, finding: &Finding, session: &str) -> Option<Self> {
        let (made_from, ids, past): (u64, String, Self) = cache::load(&path(env, project))?;
        let is_new = session.is_empty() || !ids.contains(session);
        (is_new && finding.errors.is_empty() && made_from == stamp(env, project, fingerprint(finding))).then_some(past)
    }
}

fn path(env: &Env, project: &Project) -> PathBuf {
    project.cache_dir(env).join(format!("past-{}", crate::text::digest(&project.worktree.to_string_lossy(), 12)))
}

/// Changes with any transcript, whatever the order in which they are found.
pub(super) fn fingerprint(finding: &Finding) -> u64 {
    let hashes = finding
        .sessions
        .iter()
        .map(|found| FxBuildHasher.hash_one((found.locator.path.as_os_str(), &found.locator.key, found.size, found.modified)));
    hashes.fold(0, u64::wrapping_add)
}

/// Changes with the records and the forgotten list too.
fn stamp(env: &Env, project: &Project, transcripts: u64) -> u64 {
    let modified = |name| project.data_dir(env).join(name).metadata().and_then(|file| file.modified()).ok();
    FxBuildHasher.hash_one((transcripts, [library::RECORDS, forget::FILE].map(modified)))
}
