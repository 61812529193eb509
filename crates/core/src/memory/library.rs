//! One project's sessions: those in the tools' stores, and those of which only our record is left.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::{self, Catalog, Entry};
use super::forget::Forgotten;
use super::{cache, record};
use crate::env::Env;
use crate::error::{At, Error, Result, refuse};
use crate::files::{self, Kind};
use crate::project::Project;
use crate::redact::Redactor;
use crate::session::{Outline, Session};
use crate::sources::{self, Finding, Found, Options, Owners};

/// A transcript of this many bytes would by itself overrun a hook's deadline.
const TOO_LONG_TO_WAIT: u64 = 128 << 20;

/// The folder of records, in a project's data folder.
pub(super) const RECORDS: &str = "sessions";

pub struct Library {
    pub project: Project,
    pub(super) data: PathBuf,
    pub(super) cache: PathBuf,
    /// The fingerprint of the transcripts as they were found.
    pub(super) finding: u64,
    /// Newest first.
    pub(super) entries: Vec<Entry>,
    /// Records that could not be written, as when the home folder is read-only.
    unsaved: FxHashMap<String, Vec<u8>>,
    store_errors: Vec<Error>,
    pub(super) forgotten: Forgotten,
    changed: bool,
    /// False if the records may have been written by a run that began before the last `forget`.
    is_scrubbed: bool,
}

struct Stored {
    outline: Outline,
    bytes: Vec<u8>,
    is_saved: bool,
}

fn find(env: &Env, project: Option<&Project>) -> Finding {
    let path = env.cache_dir().join("owners");
    let mut owners: Owners = cache::load(&path).unwrap_or_default();
    let finding = sources::find(env, project, &mut owners);
    if owners.changed {
        cache::save(&path, &owners);
    }
    finding
}

impl Library {
    /// Keeps catching up and forgetting apart. Other runs take no lock, so what they write is marked with the
    /// revision of the forgotten list that they saw.
    pub fn lock(env: &Env, project: &Project) -> Result<std::fs::File> {
        files::make_dir(&env.cache_dir(), Kind::Private).at(&env.cache_dir())?;
        files::lock(&env.cache_dir().join(format!("{}.lock", project.key())), std::time::Duration::from_secs(60))
    }

    /// The project's transcripts as they stand.
    pub fn find(env: &Env, project: &Project) -> Finding {
        find(env, Some(project))
    }

    /// Looks at what is on disk, and reads no transcript.
    pub fn open(env: &Env, project: Project) -> Self {
        let finding = Self::find(env, &project);
        Self::with(env, project, finding)
    }

    /// Every project that has sessions or records.
    pub fn open_all(env: &Env) -> Vec<Self> {
        let Finding { sessions, mut errors } = find(env, None);
        let mut by_cwd: BTreeMap<String, Vec<Found>> = BTreeMap::new();
        sessions.into_iter().for_each(|found| by_cwd.entry(found.cwd.clone()).or_default().push(found));
        for folder in files::entries(&env.data_dir().join("projects")) {
            if let Ok(root) = std::fs::read_to_string(folder.path().join("root")) {
                by_cwd.entry(root).or_default();
            }
        }
        let mut projects: BTreeMap<String, (Project, Vec<Found>)> = BTreeMap::new();
        for (cwd, sessions) in by_cwd {
            let path = Path::new(&cwd);
            // A path from another system, or none, must not be looked up from where we stand.
            let project = if path.is_absolute() { Project::at(path, &env.home) } else { Project::plain(path, &env.home) };
            projects.entry(project.key()).or_insert((project, Vec::new())).1.extend(sessions);
        }
        projects
            .into_values()
            .map(|(project, sessions)| Self::with(env, project, Finding { sessions, errors: std::mem::take(&mut errors) }))
            .collect()
    }

    /// The same as [`Self::open`], for transcripts that have been found.
    pub fn with(env: &Env, project: Project, mut finding: Finding) -> Self {
        let (data, cache) = (project.data_dir(env), project.cache_dir(env));
        let catalog: Catalog = cache::load(&cache.join("catalog")).unwrap_or_default();
        let forgotten = Forgotten::load(&data);
        // A list that cannot be read hides everything, and must delete nothing.
        let is_scrubbed = forgotten.as_ref().map_or(true, |list| list.revision == catalog.scrubbed);
        let forgotten = forgotten.unwrap_or_else(|error| {
            finding.errors.push(error);
            Forgotten::everything()
        });
        let mut library = Self {
            project,
            data,
            cache,
            finding: super::past::fingerprint(&finding),
            entries: Vec::new(),
            unsaved: FxHashMap::default(),
            store_errors: finding.errors,
            is_scrubbed,
            forgotten,
            changed: false,
        };
        if library.forgotten.is_excluded {
            return library;
        }
        // Once a nested repository is deleted, only our own folder for it tells that it was one.
        let mut verdicts: FxHashMap<String, bool> = FxHashMap::default();
        let was_another = |cwd: &str| {
            let mut gone = Path::new(cwd).ancestors().take_while(|dir| *dir != library.project.root && !dir.exists());
            gone.any(|dir| Project::plain(dir, &env.home).data_dir(env).join("repository").exists())
        };
        finding.sessions.retain(|found| !*verdicts.entry(found.cwd.clone()).or_insert_with(|| was_another(&found.cwd)));
        (library.entries, library.changed) = catalog.entries(finding.sessions, &library.records());
        library
    }

    fn records(&self) -> PathBuf {
        self.data.join(RECORDS)
    }

    fn record_path(&self, name: &str) -> PathBuf {
        record::path(&self.records(), name)
    }

    /// Reads what is new, newest first. What a deadline leaves unread waits for the next time.
    pub fn refresh(&mut self, deadline: Option<Instant>) {
        if !self.is_scrubbed {
            self.rewrite().unwrap_or_else(|error| self.store_errors.push(error));
        }
        let mut entries = std::mem::take(&mut self.entries);
        let mut stale: Vec<&mut Entry> = entries
            .iter_mut()
            .filter(|entry| !entry.is_current && (deadline.is_none() || entry.found.size < TOO_LONG_TO_WAIT))
            .collect();
        self.changed |= !stale.is_empty();
        let (unsaved, worktrees) = (Mutex::new(Vec::new()), if stale.is_empty() { Vec::new() } else { self.project.worktrees() });
        let update = |entry: &mut Entry| {
            entry.worktree =
                self.project.worktree_of(Path::new(&entry.found.cwd), &worktrees).unwrap_or(self.project.root.clone());
            // One session that we cannot cope with must not cost the person all the others.
            let stored = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.store(entry)));
            let fault = || Err(Error::Refused("a fault in handoff; please report it".into())).at(&entry.found.locator.path);
            match stored.unwrap_or_else(|_| fault()) {
                Ok(Stored { outline, bytes, is_saved }) => {
                    (entry.outline, entry.length, entry.error) = (Some(outline), bytes.len(), None);
                    unsaved.lock().expect("pushing cannot panic").extend((!is_saved).then(|| (entry.name.clone(), bytes)));
                }
                Err(error) => entry.error = (!error.is_empty_session()).then(|| error.to_string()),
            }
            // A locked database or a missing permission may be gone by the next run.
            entry.is_current = entry.error.is_none();
        };
        match &mut stale[..] {
            [] => {}
            [only] => update(only),
            _ => stale
                .into_iter()
                .enumerate()
                // However slow the machine, the newest two are read: the session that asks, and the one before it.
                .take_while(|(index, _)| *index < 2 || deadline.is_none_or(|deadline| Instant::now() < deadline))
                .map(|(_, entry)| entry)
                .par_bridge()
                .for_each(update),
        }
        self.unsaved.extend(unsaved.into_inner().expect("pushing cannot panic"));
        self.entries = entries;
        if std::mem::take(&mut self.changed) {
            self.drop_superseded();
            catalog::save(
                &self.cache.join("catalog"),
                &self.records(),
                self.forgotten.revision,
                &self.entries,
                self.unsaved.is_empty(),
            );
            let root = self.data.join("root");
            if self.data.exists() && !root.exists() {
                files::write(&root, self.project.root.to_string_lossy().as_bytes(), Kind::Private).ok();
                self.project.git_dir.iter().for_each(|_| drop(files::write(&self.data.join("repository"), b"", Kind::Private)));
            }
        }
    }

    pub fn refresh_all(libraries: &mut [Self]) {
        match libraries {
            [only] => only.refresh(None),
            several => several.par_iter_mut().for_each(|library| library.refresh(None)),
        }
    }

    /// Reads a transcript and writes its record.
    fn store(&self, entry: &Entry) -> Result<Stored> {
        self.save(entry, &self.reread(entry, &Options::default())?)
    }

    fn save(&self, entry: &Entry, session: &Session) -> Result<Stored> {
        let header = record::Header {
            format: record::FORMAT,
            source: entry.found.clone(),
            worktree: entry.worktree.clone(),
            outline: session.outline(),
        };
        let (bytes, path) = (record::encode(&header, session)?, self.record_path(&entry.name));
        let is_newer = matches!(record::header(&path), Err(Error::Refused(_)));
        let is_saved = !is_newer && files::write(&path, &bytes, Kind::Private).is_ok();
        if is_saved {
            self.distill(entry, session);
        }
        Ok(Stored { outline: header.outline, bytes, is_saved })
    }

    /// A session that moved to another file, by a rewind or by archiving, needs only its new record.
    fn drop_superseded(&mut self) {
        let key = |entry: &Entry| entry.outline.as_ref().map(|outline| (outline.meta.tool, outline.meta.id.clone()));
        let saved =
            self.entries.iter().filter(|entry| !entry.is_gone && entry.is_current && !self.unsaved.contains_key(&entry.name));
        let live: FxHashSet<_> = saved.filter_map(key).collect();
        self.discard(|entry| entry.is_gone && key(entry).is_some_and(|key| live.contains(&key)));
    }

    fn discard(&mut self, is_unwanted: impl Fn(&Entry) -> bool) {
        for entry in self.entries.extract_if(.., |entry| is_unwanted(entry)).collect::<Vec<_>>() {
            std::fs::remove_file(self.record_path(&entry.name)).ok();
            std::fs::remove_file(self.cache.join("facts").join(&entry.name)).ok();
        }
    }

    /// The sessions that have been read, newest first, without subagents.
    pub fn sessions(&self) -> impl Iterator<Item = (&Entry, &Outline)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.outline.as_ref().filter(|outline| !outline.is_subagent())?)))
    }

    pub fn session(&self, id: &str) -> Option<(&Entry, &Outline)> {
        self.sessions().find(|(_, outline)| *outline.meta.id == *id)
    }

    /// The transcripts with news that has not been read.
    pub fn unread(&self) -> impl Iterator<Item = &Found> {
        self.entries.iter().filter(|entry| !entry.is_current && entry.error.is_none()).map(|entry| &entry.found)
    }

    /// When the newest session was last written to.
    pub fn modified(&self) -> Option<jiff::Timestamp> {
        self.entries.first().map(|entry| entry.found.modified)
    }

    pub fn store_errors(&self) -> &[Error] {
        &self.store_errors
    }

    /// What could not be read, each with its file.
    pub fn errors(&self) -> impl Iterator<Item = String> {
        self.store_errors.iter().map(Error::to_string).chain(self.entries.iter().filter_map(|entry| entry.error.clone()))
    }

    /// A record that is damaged is made again, as long as its transcript is there.
    pub(super) fn record(&self, entry: &Entry) -> Result<Cow<'_, [u8]>> {
        let path = self.record_path(&entry.name);
        match self
            .unsaved
            .get(&entry.name)
            .map_or_else(|| std::fs::read(&path).map(Cow::from).at(&path), |bytes| Ok(bytes.into()))
        {
            Ok(bytes) if bytes.len() == entry.length || !entry.is_current => Ok(bytes),
            read if entry.is_gone => read,
            _ => Ok(self.store(entry)?.bytes.into()),
        }
    }

    /// A session as it was recorded.
    pub fn recorded(&self, entry: &Entry) -> Result<Session> {
        let decoded = self.record(entry).and_then(|bytes| record::decode(&bytes)).at(&self.record_path(&entry.name));
        decoded.or_else(|error| if entry.is_gone { Err(error) } else { self.reread(entry, &Options::default()) })
    }

    /// A session as the options ask for it: from its record if that will do, which is quicker.
    pub fn read(&self, entry: &Entry, options: &Options) -> Result<Session> {
        let Options { redactor: Redactor { keep_secrets, anonymizer }, subagents } = options;
        let is_recorded = self.is_scrubbed
            && entry.is_current
            && entry.outline.is_some()
            && !(*keep_secrets || anonymizer.is_some() || *subagents);
        if is_recorded { self.recorded(entry) } else { self.reread(entry, options) }
    }

    /// A session read afresh with other options, or from its record if the transcript is gone.
    fn reread(&self, entry: &Entry, options: &Options) -> Result<Session> {
        let mut session = match entry.is_gone {
            true => record::decode(options.redactor.anonymized_json(&String::from_utf8_lossy(&self.record(entry)?)).as_bytes())?,
            false => entry.found.read(options)?,
        };
        self.forgotten.scrub(&mut session);
        if session.events.is_empty() {
            return Err(Error::Empty);
        }
        Ok(session)
    }

    pub fn is_excluded(&self) -> bool {
        self.forgotten.is_excluded
    }

    /// Brings every record into line with what is forgotten, and drops all that was made from them.
    pub(super) fn rewrite(&mut self) -> Result<()> {
        (self.is_scrubbed, self.changed) = (true, true);
        // A hook may add a file while the folder is being emptied.
        let clear = || files::absent_as_none(std::fs::remove_dir_all(&self.cache));
        clear().or_else(|_| clear()).at(&self.cache)?;
        if self.forgotten.is_excluded {
            let records = self.records();
            self.entries.clear();
            return files::absent_as_none(std::fs::remove_dir_all(&records)).at(&records).map(drop);
        }
        let rewrite = |entry: &mut Entry, library: &Self| {
            entry.outline = None;
            let path = library.record_path(&entry.name);
            let mut session = match library.recorded(entry) {
                Ok(session) => session,
                Err(error) if error.is_empty_session() => Session::default(),
                Err(error) => {
                    entry.error = Some(error.to_string());
                    return Ok(());
                }
            };
            library.forgotten.scrub(&mut session);
            if session.events.is_empty() {
                return files::absent_as_none(std::fs::remove_file(&path)).at(&path).map(drop);
            }
            let stored = library.save(entry, &session)?;
            (entry.outline, entry.length) = (Some(stored.outline), stored.bytes.len());
            if !stored.is_saved {
                refuse!("{} could not be rewritten, so it may still hold what was forgotten", path.display());
            }
            Ok(())
        };
        let mut entries = std::mem::take(&mut self.entries);
        let rewritten: Vec<_> =
            entries.par_iter_mut().filter(|entry| entry.outline.is_some()).map(|entry| rewrite(entry, self)).collect();
        self.entries = entries;
        rewritten.into_iter().collect()
    }
}
