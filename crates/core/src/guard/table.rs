//! Facts by key, in a cache file of which a lookup reads only two small pieces.
//!
//! The file is a list of offsets, then pieces: the stamp, the buckets of keys, and the facts.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::fact::Fact;
use crate::files::{self, Kind};
use crate::memory::cache;

const BUCKETS: u64 = 512;
/// A key that more facts have tells nothing.
const MOST_POSTINGS: usize = 64;

/// A fact's number, and the share of its words' weight that the key has.
pub type Posting = (u32, f32);
type Bucket = Vec<(u64, Vec<Posting>)>;

pub struct Table {
    file: File,
    pub stamp: String,
    facts: usize,
}

#[derive(Default)]
pub struct Builder(Vec<(Fact, Vec<u64>)>);

fn bucket(key: u64) -> usize {
    ((key ^ key >> 20) % BUCKETS) as usize
}

/// Among few facts every word would look rare, so a small table counts as a larger one.
fn rarity(facts: usize, holders: usize) -> f32 {
    (facts.max(200) as f32 / holders as f32).ln()
}

impl Builder {
    /// Facts added first are found first.
    pub fn add(&mut self, fact: Fact, keys: impl IntoIterator<Item = u64>) {
        self.0.push((fact, keys.into_iter().collect()));
    }

    pub fn finish(self, path: &Path, stamp: String) -> Option<Table> {
        let mut holders: FxHashMap<u64, usize> = FxHashMap::default();
        self.0.iter().flat_map(|(_, keys)| keys).for_each(|key| *holders.entry(*key).or_default() += 1);
        let weight = |key: &u64| if *key >> 32 == 0 { rarity(self.0.len(), holders[key]) } else { 0.0 };
        let mut postings: FxHashMap<u64, Vec<Posting>> = FxHashMap::default();
        for (number, (_, keys)) in self.0.iter().enumerate() {
            let total = keys.iter().map(weight).sum::<f32>().max(1.0);
            let telling = keys.iter().filter(|key| **key >> 32 != 0 || holders[*key] <= MOST_POSTINGS);
            telling.for_each(|key| postings.entry(*key).or_default().push((number as u32, weight(key) / total)));
        }
        let mut buckets = vec![Bucket::new(); BUCKETS as usize];
        postings
            .into_iter()
            .for_each(|(key, list)| buckets[bucket(key)].push((key, list.into_iter().take(MOST_POSTINGS).collect())));
        let pieces: Vec<Vec<u8>> = [cache::encode(&(&stamp, self.0.len()))]
            .into_iter()
            .chain(buckets.iter().map(cache::encode))
            .chain(self.0.iter().map(|(fact, _)| cache::encode(fact)))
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
        let table = Self { file: File::open(path).ok()?, stamp: String::new(), facts: 0 };
        let (stamp, facts) = table.piece(0)?;
        Some(Self { stamp, facts, ..table })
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

    pub fn rarity(&self, holders: usize) -> f32 {
        rarity(self.facts, holders)
    }
}
