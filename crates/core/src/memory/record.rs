//! A session's record: a JSON header line, then one JSON line for each event.
//!
//! It holds events rather than facts, so that a better distiller can redo it.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};
use crate::session::{Outline, Session};
use crate::sources::Found;

pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    /// The transcript that it was made from, as it then stood.
    pub source: Found,
    pub worktree: PathBuf,
    pub outline: Outline,
}

/// What a transcript's record is called.
pub fn name(found: &Found) -> String {
    let place = format!("{}\n{}", found.locator.path.display(), found.locator.key);
    format!("{}-{}", found.locator.tool.id(), crate::text::digest(&place, 16))
}

pub fn path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.jsonl"))
}

pub fn encode(header: &Header, session: &Session) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(header)?;
    for event in &session.events {
        bytes.push(b'\n');
        serde_json::to_writer(&mut bytes, event)?;
    }
    bytes.push(b'\n');
    Ok(bytes)
}

fn parse_header(line: &[u8]) -> Result<Header> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    match serde_json::from_slice::<Version>(line)?.format {
        ..=FORMAT => Ok(serde_json::from_slice(line)?),
        newer => refuse!("the record has format {newer}, from a newer handoff; upgrade to read it"),
    }
}

pub fn header(path: &Path) -> Result<Header> {
    let mut line = Vec::new();
    BufReader::new(std::fs::File::open(path)?).read_until(b'\n', &mut line)?;
    parse_header(&line)
}

/// A damaged line costs only its own event.
pub fn decode(bytes: &[u8]) -> Result<Session> {
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let Outline { meta, problems, .. } = parse_header(lines.next().unwrap_or_default())?.outline;
    Ok(Session {
        meta,
        problems,
        events: lines.filter_map(|line| serde_json::from_slice(line).ok()).collect(),
        subagents: Vec::new(),
    })
}
