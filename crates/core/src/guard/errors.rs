//! What makes two errors the same, as keys.

use super::keys::key;
use crate::session::Call;
use crate::shell;

/// An error by its letters, so that line numbers and timings do not matter. A short one says too little.
pub fn line(text: &str) -> Option<u64> {
    let letters: String = text.chars().filter(|c| c.is_alphabetic()).collect();
    (letters.len() >= 12).then(|| key(("error", letters)))
}

/// A server says the same of every wrong request, so its address and whether it writes are part of such an error.
fn request(call: &Call, failure: &str) -> Option<(String, bool)> {
    let essence = failure.contains("HTTP 4").then(|| shell::essence(&call.subject))?;
    let words = || essence.split([' ', '?']);
    let address = words().find(|word| word.contains('/'))?;
    let writes = words().any(|word| ["-X", "--method", "-d", "--data", "-f", "-F"].contains(&word));
    Some((address.replace(|c: char| !c.is_alphabetic(), ""), writes))
}

pub fn whole(call: &Call, lines: &str) -> Option<u64> {
    line(lines).map(|error| key(("failure", error, request(call, lines))))
}

/// A program's first complaint, without the paths and numbers that differ each time.
pub fn complaints(call: &Call, failure: &str) -> Vec<u64> {
    let without_paths = |line: &str| line.split(' ').filter(|word| !word.contains(['/', '\\'])).collect::<String>();
    let Some(message) = failure.lines().find_map(|text| line(&without_paths(text))) else { return Vec::new() };
    let request = request(call, failure);
    shell::doings(&call.subject).iter().map(|program| key(("complaint", program, message, &request))).collect()
}

/// The whole failure, its complaints, then each line with and without the prefixes that programs put before a message.
pub fn all(call: &Call, failure: &str) -> Vec<u64> {
    let ends = failure.lines().flat_map(|line| [line].into_iter().chain(line.match_indices(": ").map(|(at, _)| &line[at..])));
    whole(call, failure).into_iter().chain(complaints(call, failure)).chain(ends.filter_map(line)).collect()
}
