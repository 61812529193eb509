//! Stopping a known dead end as it is about to be repeated, and recalling what bears on the work
//! in hand. Silence matters most.

mod errors;
mod keys;
mod lint;
mod marks;
mod remedy;
mod table;

use rustc_hash::FxHashMap;

pub(crate) use marks::Marks;

use crate::distill::words::{self, Cue};
use crate::env::Env;
use crate::error::Result;
use crate::fact::{Fact, Kind, Origin, Voice};
use crate::memory::Library;
use crate::notebook::{Entry, FIX, Log, Notebook};
use crate::project::Project;
use crate::redact::Clean;
use crate::session::Call;
use table::{Builder, Table};

/// A longer prompt is mostly pasted, and shares words with everything.
const PROMPT_TERMS: usize = 60;

/// A refusal that states no rule was about the work then in hand, and holds for this many sessions.
const PASSING: usize = 20;

pub struct Guard {
    /// The notebook's table, which outranks that of the sessions.
    tables: Vec<Table>,
}

/// Whether the table of a project's sessions is that of the library as it stands.
pub fn is_current(env: &Env, library: &Library) -> bool {
    Table::open(&library.project.cache_dir(env).join("guard")).is_some_and(|table| table.stamp == library.state())
}

pub fn rebuild(env: &Env, library: &Library) {
    let (digests, mut table) = (library.digests(), Builder::default());
    let mut traps: FxHashMap<u64, &Fact> = FxHashMap::default();
    let mut remedies: FxHashMap<u64, Vec<&Fact>> = FxHashMap::default();
    let mut findings: FxHashMap<u64, Vec<Option<&Fact>>> = FxHashMap::default();
    for (index, (_, digest)) in digests.iter().enumerate() {
        for key in &digest.marks.cleared {
            traps.remove(key);
        }
        for memo in digest.memos.iter().filter(|memo| memo.cues.any(&[Cue::Lifted, Cue::Allows])) {
            traps.retain(|_, fact| !memo.lifts(fact) && !memo.allows(fact));
        }
        let holds = |fact: &Fact| fact.kind != Kind::Correction || digests.len() - index <= PASSING;
        traps.extend(digest.marks.traps.iter().filter(|(_, fact)| holds(fact)).map(|(key, fact)| (*key, fact)));
        let said = digest.memos.iter().filter(|memo| !memo.is_kept());
        said.for_each(|memo| table.count(memo.terms.iter().map(|term| u64::from(*term))));
        digest.marks.remedies.iter().for_each(|(key, fact)| remedies.entry(*key).or_default().push(fact));
        digest.marks.findings.iter().for_each(|(key, fact)| findings.entry(*key).or_default().push(fact.as_ref()));
    }
    // An error that a different edit fixed each time, such as "lint failed", tells nothing.
    let is_edit = |fact: &&Fact| fact.quotes.iter().any(|quote| quote.voice == Voice::Path);
    remedies.retain(|_, facts| facts.iter().copied().filter(is_edit).count() < 2);
    let remedies = remedies.into_iter().filter_map(|(key, mut facts)| Some((key, facts.pop()?)));
    let lasting = crate::memory::lasting(&digests.iter().map(|(_, digest)| digest).collect::<Vec<_>>());
    let orders = lasting.iter().filter(|lasting| matches!(lasting.fact.kind, Kind::Rule | Kind::Correction));
    let orders: String = orders.map(|order| order.fact.words()).collect();
    let habits = findings.into_iter().filter_map(|(key, answers)| Some((key, lint::habit(&answers, &orders)?)));
    habits.for_each(|(key, fact)| table.add(fact, [key]));
    traps.into_iter().chain(remedies).for_each(|(key, fact)| table.add(fact.clone(), [key]));
    for lasting in lasting {
        // A decision without its reason gives an agent nothing to weigh.
        let has_reason = || words::analyse(&lasting.fact.words()).0.any(&[Cue::Reason, Cue::Choice]);
        if matches!(lasting.fact.kind, Kind::Rule | Kind::DeadEnd) || (lasting.fact.kind == Kind::Decision && has_reason()) {
            let keys: Vec<u64> =
                lasting.files.iter().map(|path| keys::file(path)).chain(keys::terms(&lasting.fact.words())).collect();
            table.add(lasting.fact, keys);
        }
    }
    table.finish(&library.project.cache_dir(env).join("guard"), library.state());
}

fn notebook_table(notebook: &Notebook, path: &std::path::Path) -> Result<Option<Table>> {
    let files =
        Log::ALL.map(|log| notebook.dir().join(log.file()).metadata().ok().map(|file| (file.len(), file.modified().ok())));
    let stamp = crate::text::digest(&format!("{:?}{files:?}", notebook.top), 32);
    if let Some(table) = Table::open(path).filter(|table| table.stamp == stamp) {
        return Ok(Some(table));
    }
    notebook.meta()?;
    let mut table = Builder::default();
    for log in Log::ALL {
        for entry in Entry::parse(&notebook.read(log.file())?).iter().rev() {
            let fields = entry.fields();
            let field = |name: &str| fields.iter().find(|(label, _)| label == name).map(|(_, value)| value.as_str());
            for fact in entry.facts(log, 0) {
                let words = fact.words();
                let commands = field("tried").into_iter().flat_map(keys::commands_in);
                let failures = field("fix").and(field("error")).into_iter().flat_map(str::lines).filter_map(errors::line);
                table.add(fact, commands.chain(failures).chain(keys::files_in(&words)).chain(keys::terms(&words)));
            }
        }
    }
    Ok(table.finish(path, stamp))
}

impl Guard {
    /// Reads no transcript unless the project has never been looked at.
    pub fn open(env: &Env, project: &Project) -> Self {
        let (cache, notebook) = (project.cache_dir(env), Notebook::at(&env.cwd, project));
        // A notebook that does not open is reported at the session's start, not at every call.
        let logged = notebook.exists().then(|| notebook_table(&notebook, &cache.join("guard-notebook")).ok()?).flatten();
        let sessions = Table::open(&cache.join("guard")).or_else(|| {
            let mut library = Library::open(env, project.clone());
            library.refresh(Some(std::time::Instant::now() + std::time::Duration::from_millis(100)));
            rebuild(env, &library);
            Table::open(&cache.join("guard"))
        });
        Self { tables: logged.into_iter().chain(sessions).collect() }
    }

    fn facts(&self, key: u64) -> impl Iterator<Item = Fact> {
        self.tables.iter().flat_map(move |table| table.postings(key).into_iter().filter_map(|posting| table.fact(posting.fact)))
    }

    /// The dead end that a call would repeat, and the keys of all that it repeats.
    pub fn dead_end(&self, call: &Call) -> Option<(Vec<u64>, Fact)> {
        let own = keys::repeated_by(call);
        let repeats = own.iter().filter_map(|key| Some((*key, self.facts(*key).next()?)));
        // A call that includes the logged fix is the way out, not the dead end.
        let has_fix = |fact: &Fact| {
            fact.quotes
                .iter()
                .filter(|quote| quote.lead.ends_with(FIX))
                .flat_map(|quote| keys::commands_in(&quote.text))
                .any(|fix| own.contains(&fix))
        };
        let (keys, facts): (_, Vec<_>) = repeats.filter(|(_, fact)| !has_fix(fact)).unzip();
        Some((keys, facts.into_iter().next()?))
    }

    /// The weightiest fact about a file which a call edits. `text` is all that the call holds.
    pub fn about_edit(&self, call: &Call, text: &str) -> Option<Fact> {
        let bears = |fact: &Fact| {
            let words = fact.words();
            // A fact that names code is about that code, and not about all of its file.
            let spans = words
                .split('`')
                .skip(1)
                .step_by(2)
                .chain(fact.quotes.iter().filter(|quote| quote.voice == Voice::Code).map(|quote| &*quote.text));
            let names: Vec<&str> = spans
                .filter(|span| keys::files_in(span).next().is_none() || span.contains('('))
                .map(|span| span.split(['(', '…']).next().unwrap_or(span).trim())
                .filter(|name| name.len() > 5)
                .collect();
            let has_reason = fact.kind != Kind::Decision || words::analyse(&words).0.any(&[Cue::Reason, Cue::Decided]);
            fact.origin == Origin::Logged || (has_reason && (names.is_empty() || names.iter().any(|name| text.contains(name))))
        };
        call.changes.iter().flat_map(|change| keys::of_path(&change.path)).find_map(|key| self.facts(key).take(8).find(bears))
    }

    /// What put an error right before, the likeliest first. `failure` is the telling lines of `output`.
    pub fn remedies(&self, call: &Call, failure: &Clean, output: &str) -> Vec<Fact> {
        let whole = errors::all(call, failure).into_iter().find_map(|key| self.facts(key).next());
        let exceptions = lint::findings(output).take(20).filter_map(|finding| self.facts(finding.key).next());
        exceptions.chain(whole.filter(|fact| !remedy::is_spelled_out(fact, output))).collect()
    }

    /// The fact whose rarer words a prompt shares most of.
    pub fn about_prompt(&self, prompt: &str) -> Option<Fact> {
        let (cues, terms) = words::analyse(&prompt[..prompt.floor_char_boundary(2000)]);
        if terms.len() > PROMPT_TERMS || prompt.starts_with('<') || cues.has(Cue::Lifted) {
            return None;
        }
        let best = |table: &Table| {
            let mut shared: FxHashMap<u32, (f32, f32, u32)> = FxHashMap::default();
            for posting in terms.iter().flat_map(|term| table.postings(u64::from(*term))) {
                let (of_fact, rarity, count) = shared.entry(posting.fact).or_default();
                (*of_fact, *rarity, *count) = (*of_fact + posting.share, *rarity + posting.rarity, *count + 1);
            }
            let bears = |(of_fact, rarity, count): &(f32, f32, u32)| {
                let of_prompt = *count as f32 / terms.len() as f32;
                *count >= 2 && *rarity >= 9.0 && of_fact * of_prompt >= 0.15
            };
            let (fact, _) = shared
                .into_iter()
                .filter(|(_, share)| bears(share))
                .max_by(|a, b| a.1.1.total_cmp(&b.1.1).then(b.0.cmp(&a.0)))?;
            table.fact(fact)
        };
        self.tables.iter().find_map(best)
    }
}
