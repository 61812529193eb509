//! Facts by key, in a cache file of which a lookup reads only two small pieces.
//!
//! The file is a list of offsets, then pieces: the stamp, the buckets of keys, and the facts.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::fact::Fact;
use crate::files::{self, Kind};
use crate::memory::cache;

const BUCKETS: u64 = 512;
/// A key that more facts have tells nothing.
const MOST_POSTINGS: usize = 64;

#[derive(Serialize, Deserialize)]
pub struct Posting {
    pub fact: u32,
    /// How much the key tells, and the share of the fact's weight that this is.
    pub rarity: f32,
    pub share: f32,
}

type Bucket = Vec<(u64, Vec<Posting>)>;

pub struct Table {
    file: File,
    pub stamp: String,
}

#[derive(Default)]
pub struct Builder {
    facts: Vec<(Fact, Vec<u64>)>,
    /// How many texts have been seen, and how many of them have each key.
    texts: usize,
    holders: FxHashMap<u64, usize>,
}

fn bucket(key: u64) -> usize {
    ((key ^ key >> 20) % BUCKETS) as usize
}

impl Builder {
    /// Facts added first are found first.
    pub fn add(&mut self, fact: Fact, keys: impl IntoIterator<Item = u64>) {
        let keys: Vec<u64> = keys.into_iter().collect();
        self.count(keys.iter().copied());
        self.facts.push((fact, keys));
    }

    /// Takes note of a text's keys, since a word that the project uses all the time tells little.
    pub fn count(&mut self, keys: impl Iterator<Item = u64>) {
        self.texts += 1;
        keys.for_each(|key| *self.holders.entry(key).or_default() += 1);
    }

    pub fn finish(self, path: &Path, stamp: String) -> Option<Table> {
        let is_term = |key: &u64| *key >> 32 == 0;
        // Among few texts every word would look rare, so a small table counts as a larger one.
        let rarity = |key: &u64| if is_term(key) { (self.texts.max(200) as f32 / self.holders[key] as f32).ln() } else { 0.0 };
        let mut postings: FxHashMap<u64, Vec<Posting>> = FxHashMap::default();
        for (number, (_, keys)) in self.facts.iter().enumerate() {
            let total = keys.iter().map(rarity).sum::<f32>().max(1.0);
            for key in keys.iter().filter(|key| !is_term(key) || self.holders[*key] <= MOST_POSTINGS) {
                let posting = Posting { fact: number as u32, rarity: rarity(key), share: rarity(key) / total };
                postings.entry(*key).or_default().push(posting);
            }
        }
        let mut buckets = Vec::from_iter((0..BUCKETS).map(|_| Bucket::new()));
        postings
            .into_iter()
            .for_each(|(key, list)| buckets[bucket(key)].push((key, list.into_iter().take(MOST_POSTINGS).collect())));
        let pieces: Vec<Vec<u8>> = [cache::encode(&stamp)]
            .into_iter()
            .chain(buckets.iter().map(cache::encode))
            .chain(self.facts.iter().map(|(fact, _)| cache::encode(fact)))
            .collect();
        let mut offsets = vec![4 * (pieces.len() as u32 + 1)];
        pieces.iter().for_each(|piece| offsets.push(offsets[offsets.len() - 1] + piece.len() as u32));
        let bytes: Vec<u8> = offsets.into_iter().flat_map(u32::to_le_bytes).collect();
        files::write(path, &[bytes, pieces.concat()].concat(), Kind::Private).ok()?;
        Table::open(path)
    }
}

impl Table {
    pub fn open(path: &Path) -> Option<Self> {
        let table = Self { file: File::open(path).ok()?, stamp: String::new() };
        Some(Self { stamp: table.piece(0)?, ..table })
    }

    fn read(&self, from: u64, length: u64) -> Option<Vec<u8>> {
        let (mut file, mut bytes) = (&self.file, Vec::with_capacity(length.min(1 << 16) as usize));
        file.seek(SeekFrom::Start(from)).and_then(|_| file.take(length).read_to_end(&mut bytes)).ok().map(|_| bytes)
    }

    fn piece<T: serde::de::DeserializeOwned>(&self, number: u64) -> Option<T> {
        let offsets = self.read(4 * number, 8)?;
        let [start, end] = [offsets.first_chunk()?, offsets.last_chunk()?].map(|bytes| u64::from(u32::from_le_bytes(*bytes)));
        cache::decode(&self.read(start, end.checked_sub(start)?)?)
    }

    pub fn postings(&self, key: u64) -> Vec<Posting> {
        let bucket: Bucket = self.piece(1 + bucket(key) as u64).unwrap_or_default();
        bucket.into_iter().find(|(own, _)| *own == key).map(|(_, postings)| postings).unwrap_or_default()
    }

    pub fn fact(&self, number: u32) -> Option<Fact> {
        self.piece(1 + BUCKETS + u64::from(number))
    }
}
