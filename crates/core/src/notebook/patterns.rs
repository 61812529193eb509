//! What keeps coming back in corrections and dead ends, across projects.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::distill::words;
use crate::fact::{Fact, Kind};
use crate::memory::merge::{Memo, merge};

const LANGUAGES: [(&str, &str); 10] = [
    ("Cargo.toml", "rust"),
    ("go.mod", "go"),
    ("tsconfig.json", "typescript"),
    ("package.json", "javascript"),
    ("pyproject.toml", "python"),
    ("requirements.txt", "python"),
    ("Gemfile", "ruby"),
    ("pom.xml", "java"),
    ("build.gradle", "java"),
    ("composer.json", "php"),
];

#[derive(Serialize)]
pub struct Theme {
    pub phrase: String,
    pub hits: usize,
    pub projects: usize,
    pub languages: BTreeSet<&'static str>,
}

/// The words and pairs of words that recur in facts of some kinds, by projects times hits.
pub fn themes(projects: &[(&Path, Vec<Fact>)], kinds: &[Kind], top: usize) -> Vec<Theme> {
    let of_kinds = projects.iter().flat_map(|(root, facts)| facts.iter().map(move |fact| (*root, fact)));
    let texts: Vec<(&Path, String)> =
        of_kinds.filter(|(_, fact)| kinds.contains(&fact.kind)).map(|(root, fact)| (root, fact.words().to_lowercase())).collect();
    let mut counts: FxHashMap<(&str, &str), (usize, Vec<&Path>)> = FxHashMap::default();
    let mut is_telling: FxHashMap<&str, bool> = FxHashMap::default();
    for (root, text) in &texts {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '\'').filter(|word| !word.is_empty());
        let mut tells =
            |word| *is_telling.entry(word).or_insert_with(|| word != "redacted" && !words::analyse(word).1.is_empty());
        let words: Vec<Option<&str>> = words.map(|word| tells(word).then_some(word)).collect();
        let pairs = words.windows(2).filter_map(|pair| pair[0].zip(pair[1]));
        for phrase in words.iter().flatten().map(|word| (*word, "")).chain(pairs).collect::<FxHashSet<_>>() {
            let (hits, roots) = counts.entry(phrase).or_default();
            *hits += 1;
            // A project's facts come together.
            roots.extend((roots.last().map(|last| last.as_os_str()) != Some(root.as_os_str())).then_some(root));
        }
    }
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, (hits, _))| *hits > 1).collect();
    counts.sort_by_key(|(phrase, (hits, roots))| (std::cmp::Reverse(hits * roots.len()), phrase.1.is_empty(), *phrase));
    let language = |root: &&Path| LANGUAGES.iter().find(|(file, _)| root.join(file).exists()).map(|(_, language)| *language);
    counts
        .into_iter()
        .take(top)
        .map(|((first, second), (hits, roots))| Theme {
            phrase: format!("{first} {second}").trim_end().into(),
            hits,
            projects: roots.len(),
            languages: roots.iter().filter_map(language).collect(),
        })
        .collect()
}

/// The rules that were given more than once, each with how often, the most repeated first.
pub fn repeated_rules(projects: &[(&Path, Vec<Fact>)]) -> Vec<(Fact, u32)> {
    let rules = projects.iter().flat_map(|(_, facts)| facts).filter(|fact| matches!(fact.kind, Kind::Rule | Kind::Correction));
    // The rule itself is the lesson or what the person said, without what led to it.
    let bare = |fact: &Fact| {
        let said = ["lesson", "told"]
            .iter()
            .find_map(|label| fact.quotes.iter().find(|quote| quote.lead.to_lowercase().contains(label)))
            .unwrap_or(&fact.quotes[0]);
        Memo::new(Fact { kind: Kind::Rule, quotes: vec![said.clone()], ..fact.clone() })
    };
    let mut memos: Vec<Memo> = rules.map(bare).collect();
    memos.sort_by_key(|memo| memo.fact.at);
    let mut repeated: Vec<_> =
        merge(memos.iter()).into_iter().filter(|merged| merged.times > 1).map(|merged| (merged.fact, merged.times)).collect();
    repeated.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
    repeated
}
