//! What readers have in common. Nothing here knows one tool's files.

pub mod calls;
pub mod draft;
pub mod json;
pub mod lines;
pub mod output;
pub mod sqlite;
