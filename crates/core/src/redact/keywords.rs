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
    /// A bit for each hash that `keywords` has.
    starts: [u8; 1 << 13],
    /// In the order of the hashes of their first three letters.
    keywords: Vec<(u16, Keyword)>,
}

/// The same in either letter case.
fn hash([a, b, c]: [u8; 3]) -> u16 {
    ((u32::from_le_bytes([a, b, c, 0]) | 0x20_2020).wrapping_mul(0x9E37_79B1) >> 16) as u16
}

pub fn all() -> impl Iterator<Item = Keyword> {
    let of_tokens =
        tokens::RULES.iter().enumerate().flat_map(|(n, rule)| rule.keywords.split(',').map(move |word| (word, Some(n))));
    of_tokens.chain(assigned::KEYWORDS.iter().map(|word| (*word, None)))
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let filed = |keyword: Keyword| {
        let letters = keyword.0.as_bytes();
        // One of two letters is filed under every third letter that the hash tells apart.
        let thirds = letters.get(2).map_or(0..=u8::MAX, |third| *third..=*third);
        let thirds = thirds.filter(move |third| letters.len() > 2 || third & 0x20 != 0);
        thirds.map(move |third| (hash([letters[0], letters[1], third]), keyword))
    };
    let mut table = Table { starts: [0; _], keywords: all().flat_map(filed).collect() };
    table.keywords.sort_by_key(|(hash, _)| *hash);
    table.keywords.dedup();
    table.keywords.iter().for_each(|(hash, _)| table.starts[usize::from(hash / 8)] |= 1 << (hash % 8));
    table
});

/// Gives `take` each keyword in a text, in any letter case, in the order in which they start.
pub fn each(text: &str, mut take: impl FnMut(Range<usize>, Option<usize>)) {
    let (Table { starts, keywords }, bytes) = (&*TABLE, text.as_bytes());
    let hashes = bytes.array_windows().map(|letters| hash(*letters)).enumerate();
    for (at, hash) in hashes.filter(|(_, hash)| starts[usize::from(hash / 8)] & 1 << (hash % 8) != 0) {
        let filed = keywords[keywords.partition_point(|(own, _)| *own < hash)..].iter().take_while(|(own, _)| *own == hash);
        for (_, (word, rule)) in filed {
            if bytes.get(at..at + word.len()).is_some_and(|here| here.eq_ignore_ascii_case(word.as_bytes())) {
                take(at..at + word.len(), *rule);
            }
        }
    }
}
