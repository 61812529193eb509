//! What the hooks have told one session so far, so that nothing is said twice.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::quota::Limit;
use crate::env::Env;
use crate::error::Result;
use crate::files::{self, Kind};

/// Hooks that are registered twice run within this many milliseconds of each other.
const TOGETHER: i64 = 5000;
/// What stands in `told` once the agent has been asked for its note.
pub const LIMIT: &str = "limit";
const KEPT: Duration = Duration::from_secs(30 * 86_400);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Visit {
    /// Whether the session has had its first note.
    pub is_primed: bool,
    /// The start, resume or compaction that is still to be answered, at the next prompt.
    pub pending: Option<String>,
    pub compactions: u32,
    /// The facts that are in its context, and the one-time remarks that it has had.
    pub told: BTreeSet<String>,
    /// The calls that were stopped once.
    pub stopped: BTreeSet<u64>,
    /// A limit that is near, as the status line saw it, and when it resets.
    warning: Option<(String, Option<Timestamp>)>,
    last: Delivery,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub at: i64,
    pub source: String,
    /// Which registration of the hook gave it.
    pub route: String,
    pub facts: BTreeSet<String>,
}

impl Visit {
    /// Changes a session's state under a lock. If it cannot be kept, that is an error.
    pub fn update<T>(env: &Env, session: &str, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let path = path(env, session);
        files::make_dir(path.parent().unwrap_or(&path), Kind::Private)?;
        let mut file = files::lock(&path, Duration::from_secs(1))?;
        let old = read(&file);
        let mut visit = old.clone();
        let result = change(&mut visit);
        if visit != old {
            // States are appended, so a writer that is killed leaves the one before it whole.
            file.write_all(format!("\n{}", serde_json::to_string(&visit)?).as_bytes())?;
        }
        Ok(result)
    }

    pub fn load(env: &Env, session: &str) -> Self {
        // On Windows a writer's lock would make the read fail.
        File::open(path(env, session))
            .and_then(|file| if cfg!(windows) { file.lock_shared() } else { Ok(()) }.map(|()| read(&file)))
            .unwrap_or_default()
    }

    /// Records a note as given, unless another registration of the hook has just given it.
    pub fn deliver(&mut self, delivery: Delivery) -> bool {
        let Delivery { at, source, route, facts } = &self.last;
        if (delivery.at - at).abs() < TOGETHER
            && *source == delivery.source
            && (*route != delivery.route || *facts == delivery.facts)
        {
            return false;
        }
        if delivery.source == "compact" {
            self.told.clear();
            self.warning = None;
        }
        self.told.extend(delivery.facts.iter().cloned());
        (self.is_primed, self.pending, self.last) = (true, None, delivery);
        true
    }

    /// Records the limit that is near, or that none is any more, after which the next is news again.
    pub fn warn(&mut self, limit: Option<&Limit>, now: Timestamp) {
        if limit.is_none() || self.warning(now).is_none() {
            self.told.remove(LIMIT);
        }
        self.warning = limit.map(|limit| (limit.describe(now), limit.resets));
    }

    pub fn warning(&self, now: Timestamp) -> Option<String> {
        self.warning.clone().filter(|(_, resets)| resets.is_none_or(|resets| resets > now)).map(|(words, _)| words)
    }

    /// Records that a call is stopped, unless all that it repeats has been stopped before.
    pub fn stop(&mut self, keys: &[u64], fact: &crate::fact::Fact) -> bool {
        self.told.insert(fact.id());
        keys.iter().fold(false, |is_new, key| self.stopped.insert(*key) | is_new)
    }

    /// Deletes the states of sessions that have long been silent.
    pub fn prune(env: &Env) {
        let is_old = |path: &Path| {
            path.metadata().and_then(|file| file.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT))
        };
        files::entries(&env.cache_dir().join("visits"))
            .map(|file| file.path())
            .filter(|path| is_old(path))
            .for_each(|path| drop(std::fs::remove_file(path)));
    }
}

fn path(env: &Env, session: &str) -> std::path::PathBuf {
    env.cache_dir().join("visits").join(crate::text::digest(session, 20))
}

fn read(mut file: &File) -> Visit {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok();
    bytes.rsplit(|byte| *byte == b'\n').find_map(|line| serde_json::from_slice(line).ok()).unwrap_or_default()
}
