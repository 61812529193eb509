//! Searching what was said and done: a plain scan of the records, which is never stale.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, Library};
use crate::redact::Clean;
use crate::session::{Event, Outline};
use crate::text::is_cjk;

/// How many hits one session may have before every other session has had its turn.
const PER_SESSION: usize = 3;

pub struct Query {
    /// Words and quoted phrases, all of which must occur.
    terms: Vec<String>,
    whole: String,
    is_exact_case: bool,
}

pub struct Hit<'a> {
    pub library: &'a Library,
    pub entry: &'a Entry,
    pub outline: &'a Outline,
    pub event: Event,
    pub snippet: Clean,
    pub score: f32,
}

impl Query {
    /// `None` if there is nothing to look for.
    pub fn parse(typed: &str, is_exact_case: bool) -> Option<Self> {
        let typed = if is_exact_case { typed.to_owned() } else { typed.to_lowercase() };
        let phrase = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let pieces = typed.split('"').enumerate().flat_map(|(index, piece)| {
            if index % 2 == 1 { vec![phrase(piece)] } else { piece.split_whitespace().map(phrase).collect() }
        });
        let terms: Vec<String> = pieces.filter(|term| !term.is_empty()).collect();
        (!terms.is_empty()).then(|| Self { whole: terms.join(" "), terms, is_exact_case })
    }

    fn fold(&self, text: &str) -> String {
        if self.is_exact_case { text.to_owned() } else { text.to_lowercase() }
    }

    /// Whether a text has every term.
    pub fn matches(&self, text: &str) -> bool {
        let text = self.fold(&if self.whole.contains(' ') {
            text.split_whitespace().collect::<Vec<_>>().join(" ").into()
        } else {
            std::borrow::Cow::from(text)
        });
        self.terms.iter().all(|term| text.contains(term))
    }

    pub fn matches_whole_words(&self, text: &str) -> bool {
        let text = self.fold(text);
        self.terms.iter().all(|term| text.match_indices(term).any(|(at, _)| is_word(&text, at, term)))
    }

    /// How well a folded text matches: whole words and the whole phrase count most.
    fn rate(&self, text: &str) -> f32 {
        let length = 0.4 + 0.6 * text.len() as f32 / 500.0;
        let rate = |term: &String| {
            let (all, whole) = memchr::memmem::find_iter(text.as_bytes(), term)
                .take(8)
                .fold((0.0, false), |(all, whole), at| (all + 1.0, whole || is_word(text, at, term)));
            all / (all + length) + f32::from(whole)
        };
        self.terms.iter().map(rate).sum::<f32>() / self.terms.len() as f32
            + f32::from(self.terms.len() > 1 && text.contains(&self.whole))
    }

    /// The text around the best match, on one line.
    pub fn snippet(&self, text: &Clean) -> Clean {
        let line = text.one_line();
        let folded = self.fold(&line);
        let at = folded.find(&self.whole).or_else(|| folded.find(&self.terms[0])).unwrap_or(0);
        let start = line.char_indices().nth(folded[..at].chars().count().saturating_sub(60)).map_or(0, |(start, _)| start);
        let start = start + line[start..].find(' ').filter(|space| start > 0 && *space < 20).map_or(0, |space| space + 1);
        line.derive(|line| format!("{}{}", if start > 0 { "…" } else { "" }, &line[start..])).clip(200)
    }

    /// The lines of a record that may match, each with a first guess at its score.
    fn candidates(&self, record: &[u8]) -> Vec<(f32, std::ops::Range<usize>)> {
        // Inside JSON, white space, quotes and backslashes are escaped; the rest is as typed.
        let pieces = || self.terms.iter().flat_map(|term| term.split([' ', '\\', '"'])).filter(|piece| !piece.is_empty());
        let text = encoding_rs::UTF_8.decode_without_bom_handling(record).0;
        let is_plain = self.whole.chars().all(|c| c.is_ascii() || !c.is_lowercase());
        let folded = match () {
            () if self.is_exact_case => text.into_owned(),
            () if is_plain => text.to_ascii_lowercase(),
            // Offsets must stay as they are, so the few letters that change length are left.
            () => text
                .chars()
                .map(|c| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c))
                .collect(),
        };
        let anchor = Finder::new(pieces().max_by_key(|piece| piece.len()).unwrap_or("\\"));
        let (mut found, mut from) = (Vec::new(), folded.find('\n').unwrap_or(0));
        while let Some(at) = anchor.find(&folded.as_bytes()[from..]).map(|at| from + at) {
            // A quote within a text is escaped, so a bare one ends the name of a field.
            let name = folded.as_bytes()[at..].iter().take(12).take_while(|byte| byte.is_ascii_lowercase()).count();
            if name > 0 && folded.as_bytes()[at + name..].starts_with(b"\":") {
                from = at + name;
                continue;
            }
            let start = memchr::memrchr(b'\n', &folded.as_bytes()[..at]).map_or(0, |newline| newline + 1);
            from = memchr::memchr(b'\n', &folded.as_bytes()[at..]).map_or(folded.len(), |newline| at + newline);
            let Some((_, body)) = folded[start..from].split_once("\"body\":") else { continue };
            if pieces().all(|piece| body.contains(piece)) {
                found.push((self.rate(body) * voice_weight(body), start..from));
            }
        }
        found
    }
}

fn is_word(text: &str, at: usize, term: &str) -> bool {
    let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && !is_cjk(c));
    !is_letter(text[..at].chars().next_back()) && !is_letter(text[at + term.len()..].chars().next())
}

/// What a person or an agent said is likelier to be what is sought than a command or a summary.
fn voice_weight(body: &str) -> f32 {
    match body.split('"').nth(1) {
        Some("prompt" | "feedback" | "answer") => 1.15,
        Some("reply" | "plan") => 1.0,
        _ => 0.8,
    }
}

/// The best hits in the sessions that `is_wanted` lets through.
pub fn search<'a>(libraries: &'a [Library], query: &Query, limit: usize, is_wanted: impl Fn(&Outline) -> bool) -> Vec<Hit<'a>> {
    let sessions: Vec<_> = libraries
        .iter()
        .flat_map(|library| library.sessions().map(move |(entry, outline)| (library, entry, outline)))
        .filter(|(.., outline)| is_wanted(outline))
        .collect();
    let newest = sessions.iter().map(|(_, entry, _)| entry.found.modified.as_second()).max().unwrap_or(0);
    let scan = |(index, (library, entry, _)): (usize, &(&Library, &Entry, &Outline))| {
        let recency = 0.15 / (1.0 + (newest - entry.found.modified.as_second()) as f32 / (30.0 * 86_400.0));
        let candidates = query.candidates(&library.record(entry).unwrap_or_default());
        // A positive float orders as its bits do.
        candidates
            .into_iter()
            .map(move |(score, line)| ((score + recency).to_bits(), Reverse((index, line.start, line.end)), false))
    };
    // Only the best candidates are decoded, and checked against the text that they stand for.
    let mut queue: BinaryHeap<_> = sessions.par_iter().enumerate().flat_map_iter(scan).collect();
    let (mut hits, mut seen, mut opened) = (Vec::new(), FxHashSet::default(), FxHashMap::default());
    while let Some((score, place, has_waited)) = queue.pop().filter(|_| hits.len() < limit) {
        let (score, Reverse((index, start, end))) = (f32::from_bits(score), place);
        let (library, entry, outline) = sessions[index];
        let (record, turns) = opened.entry(index).or_insert_with(|| (library.record(entry).unwrap_or_default(), 0));
        if *turns >= PER_SESSION && !has_waited {
            queue.push(((score / 4.0).to_bits(), place, true));
            continue;
        }
        let event = record.get(start..end).and_then(|line| serde_json::from_slice::<Event>(line).ok());
        let Some((text, event)) = event.map(|event| (event.body.describe(), event)).filter(|(text, _)| query.matches(text))
        else {
            continue;
        };
        *turns += 1;
        let snippet = query.snippet(&text);
        // A fork repeats its parent's messages.
        if seen.insert((event.at.ok_or(index), snippet.clone())) {
            hits.push(Hit { library, entry, outline, snippet, event, score });
        }
    }
    hits
}

/// Whether the prose of a session holds every needle, in any letter case; if so, the first match.
pub fn grep(library: &Library, entry: &Entry, needles: &[String]) -> Option<Clean> {
    let record = library.record(entry).ok()?;
    let first_match = |needle: &String| {
        let phrase = needle.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let query = Query { terms: vec![phrase.clone()], whole: phrase, is_exact_case: false };
        let events = query
            .candidates(&record)
            .into_iter()
            .filter_map(|(_, range)| serde_json::from_slice::<Event>(record.get(range)?).ok());
        events.filter_map(|event| event.body.text().cloned()).find(|text| query.matches(text)).map(|text| query.snippet(&text))
    };
    needles.iter().map(first_match).collect::<Option<Vec<_>>>()?.into_iter().next()
}
