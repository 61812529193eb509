//! Finding the words that a secret may start with or follow.
//!
//! An automaton for them takes a millisecond to build, which is half of a hook's time. A table of
//! their first three letters takes microseconds, and is as quick to search with.

use std::ops::Range;
use std::sync::LazyLock;

use super::{assigned, tokens};

/// A keyword, with the token rule that it starts; one with none may name an assigned secret.
type Keyword = (&'static str, Option<usize>);

struct Table {
    /// For each hash of three letters, its place in `groups`, of which the first is empty.
    starts: Vec<u16>,
    groups: Vec<Vec<Keyword>>,
}

const BITS: u32 = 13;

/// The same in either letter case.
fn hash([a, b, c]: [u8; 3]) -> usize {
    ((u32::from_le_bytes([a, b, c, 0]) | 0x20_2020).wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize
}

pub fn all() -> impl Iterator<Item = Keyword> {
    let of_tokens =
        tokens::RULES.iter().enumerate().flat_map(|(n, rule)| rule.keywords.split(',').map(move |word| (word, Some(n))));
    of_tokens.chain(assigned::KEYWORDS.iter().map(|word| (*word, None)))
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { starts: vec![0; 1 << BITS], groups: vec![Vec::new()] };
    for (word, rule) in all() {
        let letters = word.as_bytes();
        for third in letters.get(2).map_or(0..=u8::MAX, |third| *third..=*third) {
            let slot = &mut table.starts[hash([letters[0], letters[1], third])];
            if *slot == 0 {
                *slot = table.groups.len() as u16;
                table.groups.push(Vec::new());
            }
            let group = &mut table.groups[usize::from(*slot)];
            group.extend((!group.contains(&(word, rule))).then_some((word, rule)));
        }
    }
    table
});

/// Gives `take` each keyword in a text, in any letter case, in the order in which they start.
pub fn each(text: &str, mut take: impl FnMut(Range<usize>, Option<usize>)) {
    let (Table { starts, groups }, bytes) = (&*TABLE, text.as_bytes());
    let starts = &starts[..1 << BITS];
    for (at, letters) in bytes.array_windows().enumerate() {
        let group = starts[hash(*letters)];
        if group != 0 {
            let is_here =
                |word: &str| bytes.get(at..at + word.len()).is_some_and(|here| here.eq_ignore_ascii_case(word.as_bytes()));
            let found = groups[usize::from(group)].iter().filter(|(word, _)| is_here(word));
            found.for_each(|(word, rule)| take(at..at + word.len(), *rule));
        }
    }
}
