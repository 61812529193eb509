//! The real binary, run in a sealed world.

mod bad_input;
mod constructed;
mod distilling;
mod export;
mod finding;
mod guard;
mod hooks;
mod mcp;
mod memory;
mod models;
mod notebook;
mod recordings;
mod robustness;
mod safety;
mod setup;
mod shell;
mod switch;
mod world;
