//! Reads coding agents' sessions and distils them into a cited handoff note.
//!
//! The library neither prints nor reads the process environment: it is handed an [`Env`].

pub mod distill;
mod env;
mod error;
pub mod fact;
pub mod files;
pub mod git;
pub mod guard;
pub mod hosts;
pub mod llm;
pub mod memory;
pub mod note;
pub mod notebook;
pub mod process;
pub mod project;
pub mod redact;
pub mod session;
pub mod shell;
pub mod sources;
pub mod text;
pub mod view;

pub use env::Env;
pub use error::{At, Error, Result};

/// Property tests run the same cases every time and leave no files behind.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
