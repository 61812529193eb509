//! Files that can always be rebuilt. One that is missing, damaged or from another build is a miss,
//! and one that cannot be written is no error.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::{self, Kind};

/// A hash of the library's source, so that a better reader or distiller redoes its work.
pub const BUILD: &str = env!("HANDOFF_BUILD");

fn seal(body: &[u8]) -> [u8; 32] {
    *blake3::Hasher::new().update(BUILD.as_bytes()).update(body).finalize().as_bytes()
}

pub fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    let mut bytes = postcard::to_stdvec(value).unwrap_or_default();
    bytes.extend(seal(&bytes));
    bytes
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (body, stored) = bytes.split_last_chunk::<32>()?;
    (seal(body) == *stored).then(|| postcard::from_bytes(body).ok())?
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    decode(&std::fs::read(path).ok()?)
}

pub fn save<T: Serialize>(path: &Path, value: &T) {
    files::write(path, &encode(value), Kind::Private).ok();
}
