//! The floor under reading: only parses each line of some transcripts, with a file to each core.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::value::RawValue;

#[derive(serde::Deserialize)]
struct Record<'a> {
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

fn messages(path: &Path) -> std::io::Result<usize> {
    let (mut input, mut line, mut count) = (BufReader::with_capacity(128 << 10, File::open(path)?), Vec::new(), 0);
    while input.read_until(b'\n', &mut line)? > 0 {
        count += usize::from(serde_json::from_slice::<Record>(&line).is_ok_and(|record| record.message.is_some()));
        line.clear();
    }
    Ok(count)
}

fn main() -> std::io::Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let count = match &paths[..] {
        [only] => messages(only)?,
        several => several.par_iter().map(|path| messages(path)).sum::<std::io::Result<usize>>()?,
    };
    println!("{count} messages");
    Ok(())
}
