//! What has been read is kept: one redacted record for each session, and caches over them.

mod cache;
mod library;
mod record;
pub mod search;

pub use library::{Entry, Library};
