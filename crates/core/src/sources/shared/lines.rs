//! The line reader under every JSONL format.
//!
//! A few threads each take the next block of whole lines into a buffer of their own and parse it;
//! the results are handed on in order. Memory follows the longest line, not the file.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Condvar, Mutex};

use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use super::json::mend;
use crate::error::{Result, refuse};

pub const LINE_LIMIT: usize = 256 << 20;
/// The most that a compressed file may unpack to.
pub const UNPACKED_LIMIT: u64 = 8 << 30;
const BLOCK: usize = 128 << 10;

pub type Input = Box<dyn Read + Send>;

/// A transcript's bytes as UTF-8, unpacked if they are zstd, up to `end`.
pub fn open(path: &Path, end: Option<u64>) -> Result<Input> {
    let mut file = File::open(path)?;
    let mut magic = Vec::new();
    file.by_ref().take(4).read_to_end(&mut magic)?;
    let packed = magic == [0x28, 0xB5, 0x2F, 0xFD];
    let whole = std::io::Cursor::new(magic).chain(file);
    let bytes: Input = if packed { Box::new(Capped(zstd::Decoder::new(whole)?, UNPACKED_LIMIT)) } else { Box::new(whole) };
    Ok(decoded(bytes.take(end.unwrap_or(u64::MAX))))
}

pub fn decoded<'a>(bytes: impl Read + Send + 'a) -> Box<dyn Read + Send + 'a> {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// A reader that fails once it has given a number of bytes.
pub struct Capped<R>(pub R, pub u64);

impl<R: Read> Read for Capped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.0.read(buffer)?;
        let refusal = || std::io::Error::other(format!("it unpacks to over the limit of {} GB", UNPACKED_LIMIT >> 30));
        self.1 = self.1.checked_sub(count as u64).ok_or_else(refusal)?;
        Ok(count)
    }
}

/// The start of a file, for telling its format or its project.
pub fn head(path: &Path, bytes: u64) -> Result<String> {
    let mut start = Vec::with_capacity(bytes as usize);
    open(path, Some(bytes))?.read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start).into_owned())
}

/// The first string stored under `key` near the start of a file.
pub fn first_string(path: &Path, key: &str) -> Option<String> {
    let quoted = format!("\"{key}\"");
    // The first record can be a very long prompt, with the key after it.
    [2 << 10, 64 << 10, 16 << 20].into_iter().find_map(|bytes| {
        head(path, bytes)
            .ok()?
            .split(&quoted)
            .skip(1)
            .find_map(|after| serde_json::Deserializer::from_str(after.trim_start().strip_prefix(':')?).into_iter().next()?.ok())
    })
}

/// Parses each line with `parse` and gives `take` the results with their line numbers: `None` for
/// a line that is not a record. Returns the number of lines.
pub fn each<T: Send>(
    input: impl Read + Send,
    parse: impl Fn(&str) -> Option<T> + Sync,
    take: impl FnMut(u32, Option<T>) + Send,
) -> Result<u32> {
    let source = Mutex::new(Blocks { input, carried: Vec::new(), given: 0, ended: false });
    let sink = Mutex::new((0, 0, take));
    let turn = Condvar::new();
    // Returns false once the input is used up.
    let step = |buffer: &mut Vec<u8>| -> Result<bool> {
        let Some(index) = source.lock().expect("no reader panicked").next(buffer)? else { return Ok(false) };
        // A panic must not leave the other threads waiting for this block's turn.
        let parsed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parse_block(buffer, &parse)));
        let mut guard =
            turn.wait_while(sink.lock().expect("no reader panicked"), |(next, ..)| *next != index).expect("no reader panicked");
        let (next, before, take) = &mut *guard;
        *next += 1;
        turn.notify_all();
        let (records, lines) = parsed.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        records.into_iter().for_each(|(line, record)| take(*before + line, record));
        *before += lines;
        Ok(true)
    };
    let work = || -> Result<()> {
        let mut buffer = Vec::new();
        while step(&mut buffer)? {}
        Ok(())
    };
    // Among many files each thread has a file of its own, and a short file is done in one step.
    let is_alone = rayon::current_thread_index().is_none() && source.lock().expect("unshared").has_many_blocks()?;
    if is_alone { (0..rayon::current_num_threads().min(4)).into_par_iter().try_for_each(|_| work()) } else { work() }?;
    Ok(sink.into_inner().expect("no reader panicked").1)
}

struct Blocks<R> {
    input: R,
    /// The start of a line that the last block did not finish.
    carried: Vec<u8>,
    given: usize,
    ended: bool,
}

impl<R: Read> Blocks<R> {
    fn has_many_blocks(&mut self) -> Result<bool> {
        self.carried.reserve(BLOCK);
        Ok(self.input.by_ref().take(BLOCK as u64).read_to_end(&mut self.carried)? == BLOCK)
    }

    fn next(&mut self, buffer: &mut Vec<u8>) -> Result<Option<usize>> {
        if self.ended {
            return Ok(None);
        }
        buffer.clear();
        buffer.shrink_to(16 * BLOCK);
        buffer.append(&mut self.carried);
        // Stays set if reading fails, so that the other threads stop too.
        self.ended = true;
        loop {
            let start = buffer.len();
            buffer.reserve(BLOCK);
            if self.input.by_ref().take(BLOCK as u64).read_to_end(buffer)? < BLOCK {
                break;
            }
            if let Some(newline) = memchr::memrchr(b'\n', &buffer[start..]) {
                self.carried.extend_from_slice(&buffer[start + newline + 1..]);
                buffer.truncate(start + newline + 1);
                self.ended = false;
                break;
            }
            if buffer.len() > LINE_LIMIT {
                refuse!("a line is over the limit of {} MB", LINE_LIMIT >> 20);
            }
        }
        self.given += 1;
        Ok(Some(self.given - 1))
    }
}

fn parse_block<T>(block: &[u8], parse: &impl Fn(&str) -> Option<T>) -> (Vec<(u32, Option<T>)>, u32) {
    let text: Cow<str> = encoding_rs::UTF_8.decode_without_bom_handling(block).0;
    let text = mend(&text);
    let (mut records, mut number, mut start) = (Vec::new(), 0, 0);
    let unfinished = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain(unfinished) {
        let line = text[start..end].trim_matches(['\r', ' ', '\t', '\0', '\u{feff}']);
        (number, start) = (number + 1, end + 1);
        if line.is_empty() {
            continue;
        }
        match line.starts_with('{').then(|| parse(line)).flatten() {
            Some(record) => records.push((number, Some(record))),
            None => records.extend(salvage(line, parse).map(|record| (number, record))),
        }
    }
    (records, number)
}

/// After a crash, the next record is appended to the unfinished line. Recovers what is whole.
fn salvage<T>(line: &str, parse: &impl Fn(&str) -> Option<T>) -> impl Iterator<Item = Option<T>> {
    let starts = line.rmatch_indices("{\"").map(|(at, _)| at).filter(|at| *at > 0);
    // Each try costs at most the line's length, so their number is bounded.
    let tries = ((16 << 20) / line.len()).clamp(4, 256);
    let halves = starts
        .take(tries)
        .find(|at| serde_json::from_str::<serde::de::IgnoredAny>(&line[*at..]).is_ok())
        .map(|at| line.split_at(at));
    let (first, second) = halves.map_or((None, None), |(first, second)| (parse(first), parse(second)));
    std::iter::once(first).chain(second.map(Some))
}
