//! What keeps coming back in corrections and dead ends, across projects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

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
    let mut counts: BTreeMap<String, (usize, BTreeSet<&Path>)> = BTreeMap::new();
    for (root, facts) in projects {
        for fact in facts.iter().filter(|fact| kinds.contains(&fact.kind)) {
            let text = fact.words().to_lowercase();
            let words: Vec<&str> =
                text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '\'').filter(|word| !word.is_empty()).collect();
            let tells = |word: &&str| *word != "redacted" && !words::analyse(word).1.is_empty();
            let pairs = words.windows(2).filter(|pair| pair.iter().all(tells)).map(|pair| pair.join(" "));
            for phrase in words.iter().copied().filter(tells).map(str::to_owned).chain(pairs).collect::<BTreeSet<_>>() {
                let (hits, roots) = counts.entry(phrase).or_default();
                *hits += 1;
                roots.insert(root);
            }
        }
    }
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, (hits, _))| *hits > 1).collect();
    counts.sort_by_key(|(phrase, (hits, roots))| std::cmp::Reverse((hits * roots.len(), phrase.contains(' '))));
    let language = |root: &&Path| LANGUAGES.iter().find(|(file, _)| root.join(file).exists()).map(|(_, language)| *language);
    counts
        .into_iter()
        .take(top)
        .map(|(phrase, (hits, roots))| Theme {
            phrase,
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
