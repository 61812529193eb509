//! A notebook's files become facts. They may have come with a clone, so they are shown as the
//! repository's notes and never as this user's words.

use super::{Entry, INGESTED, Log, Notebook};
use crate::distill::{NEEDED, RULE};
use crate::error::Result;
use crate::fact::{Fact, Kind, Origin, Quote, Voice};
use crate::redact::{Clean, Redactor};
use crate::text::contains_any;

/// The lead of an attempt's fix.
pub const FIX: &str = " — what worked: ";

/// The files of free text, each with the heading, the lead and the value of its items.
const PAGES: [(&str, Kind, &str, f32); 7] = [
    ("task.md", Kind::Summary, "Task: ", NEEDED + 0.85),
    ("progress.md", Kind::Summary, "Progress: ", 1.2),
    ("open-loops.md", Kind::NextStep, "", 1.6),
    ("identity.md", Kind::Resume, "About the user: ", 1.1),
    ("environment.md", Kind::Resume, "Environment: ", 1.05),
    ("codebase-map.md", Kind::Resume, "Map: ", 1.0),
    ("references.md", Kind::Resume, "See: ", 1.0),
];

pub(super) fn logged(file: &'static str, kind: Kind, value: f32, quotes: Vec<Quote>) -> Fact {
    Fact { origin: Origin::Logged, source: Clean::fixed(file), ..Fact::new(kind, value, quotes) }
}

pub(super) fn quote(lead: &'static str, text: &str, line: u32) -> Quote {
    Quote::new(lead, Voice::Agent, &Redactor::default().clean(text).clip(1200), line)
}

/// An item without its checkbox, unless the box is ticked.
pub(super) fn still_open(item: &str) -> Option<&str> {
    (!item.starts_with("[x]") && !item.starts_with("[X]")).then(|| item.trim_start_matches("[ ]").trim_start())
}

impl Notebook {
    /// Every logged correction and attempt.
    pub fn lessons(&self) -> Result<Vec<Fact>> {
        self.meta()?;
        let facts =
            |log: Log| Ok(Entry::parse(&self.read(log.file())?).iter().flat_map(|entry| entry.facts(log, 0)).collect::<Vec<_>>());
        Ok([Log::Corrections, Log::Attempts].into_iter().map(facts).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The facts of every page, and of the newest `most` entries of each log.
    pub fn facts(&self, most: usize) -> Result<Vec<Fact>> {
        self.meta()?;
        let mut facts = Vec::new();
        for (file, kind, lead, value) in PAGES {
            let text = self.read(file)?;
            let sections = Entry::parse(&text).into_iter().filter(|section| !section.heading.eq_ignore_ascii_case("auto"));
            for section in sections {
                let items = page_facts(file, &section, placed(section.heading).unwrap_or((kind, lead, value)));
                // The first few lines of a section matter; a long one must not crowd out everything else.
                let weigh =
                    |(rank, fact): (usize, Fact)| Fact { value: if rank < 8 { fact.value } else { fact.value.min(1.0) }, ..fact };
                facts.extend(items.into_iter().take(most).enumerate().map(weigh));
            }
        }
        for log in Log::ALL {
            let text = self.read(log.file())?;
            facts.extend(Entry::parse(&text).iter().rev().take(most).enumerate().flat_map(|(age, entry)| entry.facts(log, age)));
        }
        let ingested = self.read(INGESTED)?;
        // The Node program opens with a table of the session's ids and times, and closes with an instruction.
        let tells = |fact: &Fact| fact.kind != Kind::Summary || !crate::text::starts_with_any(&fact.words(), &["**", "_"]);
        facts.extend(
            super::written::facts(INGESTED, &ingested).into_iter().filter(tells).map(|fact| Fact { value: 0.04, ..fact }),
        );
        Ok(facts)
    }
}

/// The sections of `task.md` and `progress.md` that have a heading of their own in the note.
fn placed(heading: &str) -> Option<(Kind, &'static str, f32)> {
    Some(match heading.to_lowercase().as_str() {
        "why" => (Kind::Summary, "Why: ", 1.5),
        "done looks like" => (Kind::Summary, "Done looks like: ", 1.7),
        "constraints" => (Kind::Rule, "Constraint: ", RULE),
        "done" => (Kind::Summary, "Done: ", 1.0),
        "in flight" => (Kind::NextStep, "In progress: ", NEEDED),
        "blocked" => (Kind::NextStep, "Blocked: ", NEEDED),
        other if other == "next" || other.ends_with("captured todos") => (Kind::NextStep, "", 1.8),
        _ => return None,
    })
}

fn page_facts(file: &'static str, section: &Entry, (kind, lead, value): (Kind, &'static str, f32)) -> Vec<Fact> {
    let items = section.items();
    // A box that is still empty is a next step on any page, and a ticked one is over.
    let open = items.iter().filter_map(|(line, item)| match still_open(item) {
        Some(open) if item.starts_with("[ ]") && kind != Kind::NextStep => Some((*line, open, Kind::NextStep, "")),
        None if lead == "Done: " => Some((*line, item[3..].trim_start(), kind, lead)),
        open => Some((*line, open?, kind, lead)),
    });
    let is_known = placed(section.heading).is_some()
        || section.title().is_empty()
        || contains_any(&section.heading.to_lowercase(), &["goal", "human notes"]);
    let titled = |item: &str| if is_known { item.to_owned() } else { format!("{}: {item}", section.title()) };
    open.map(|(line, item, kind, lead)| Fact {
        at: section.time(),
        ..logged(file, kind, value, vec![quote(lead, &titled(item), line)])
    })
    .collect()
}

impl Entry<'_> {
    /// `age` is how many entries of the log came after it.
    pub fn facts(&self, log: Log, age: usize) -> Vec<Fact> {
        let freshness = 1.0 / (2.0 + age as f32);
        let (kind, value) = match log {
            Log::Attempts => (Kind::DeadEnd, if age < 3 { NEEDED + 1.0 } else { 1.3 }),
            Log::Decisions => (Kind::Decision, 1.25),
            Log::Corrections => (Kind::Rule, if age < 12 { RULE + 1.0 } else { 1.35 }),
        };
        let fact = |quotes| Fact { at: self.time(), ..logged(log.file(), kind, value + freshness, quotes) };
        let fields = self.fields();
        if self.title().is_empty() && fields.iter().all(|(label, _)| label.is_empty()) {
            return self.items().iter().map(|(line, item)| fact(vec![quote("", item, *line)])).collect();
        }
        let mut quotes: Vec<Quote> = Vec::new();
        for (label, value) in
            [(String::new(), self.title().to_owned())].iter().chain(&fields).filter(|(_, value)| !value.is_empty())
        {
            let leads = match label.as_str() {
                "" | "tried" | "chose" => ["", " — "],
                "error" => ["Error: ", " — error: "],
                "fix" => ["What worked: ", FIX],
                "because" => ["Because: ", " — because: "],
                "considered" => ["Considered: ", " — considered: "],
                "agent did" => ["An agent did this: ", " — the agent did this: "],
                "user said" => ["Logged: ", " — and was told: "],
                "lesson" => ["Lesson: ", " — lesson: "],
                _ => ["", " — "],
            };
            let lead = leads[usize::from(!quotes.is_empty())];
            quotes.push(match label.as_str() {
                "error" => Quote::new(lead, Voice::Code, &Redactor::default().clean(value).clip(300), self.line),
                _ => quote(lead, value, self.line),
            });
        }
        vec![fact(quotes)]
    }
}
