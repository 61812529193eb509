//! The real binary, run in a sealed world.

mod bad_input;
mod constructed;
mod distilling;
mod export;
mod finding;
mod recordings;
mod safety;
mod world;
