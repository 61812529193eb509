//! What has been read is kept, one redacted record for each session, and merged into what a
//! project remembers.

pub mod brief;
pub(crate) mod cache;
mod catalog;
mod digest;
mod forget;
mod library;
pub(crate) mod merge;
mod newest;
mod past;
pub mod recall;
mod recent;
mod record;
pub mod search;

pub use catalog::Entry;
pub(crate) use digest::lasting;
pub use forget::{is_excluded, scrub};
pub use library::Library;
pub use past::Past;
