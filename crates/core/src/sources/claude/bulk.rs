//! The two thirds of a transcript that are never needed: copies of files, and reports of progress.
//! Cutting them out of a line is much quicker than parsing them.
//!
//! Inside a JSON string every quote is escaped, so none of these marks can be part of one.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::text::starts_with_any;

/// A shorter line is parsed sooner than it is searched.
const SHORT: usize = 1500;

/// The record without its bulk, if it is laid out as the client writes it.
pub fn without(line: &str) -> Option<String> {
    static RECORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("{\"parentUuid\""));
    let short = (line.len() > SHORT).then(|| without_progress(line).or_else(|| without_file(line)))??;
    // After a crash, another record may follow on the same line.
    (line.ends_with('}') && RECORD.find(&line.as_bytes()[1..]).is_none()).then_some(short)
}

/// `data` is the record's only object, and only the links around it matter.
fn without_progress(line: &str) -> Option<String> {
    let head = &line[..1 + memchr::memchr(b'{', &line.as_bytes()[1..])?];
    let end = head
        .ends_with("\"type\":\"progress\",\"data\":")
        .then(|| memchr::memrchr(b'}', &line.as_bytes()[..line.len() - 1]))??;
    Some([head, "{", &line[end..]].concat())
}

/// The result of a read or an edit shows the file to the model, and ends with a second copy of it.
fn without_file(line: &str) -> Option<String> {
    static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new(",\"toolUseResult\":{"));
    let (head, result) = line.split_at(RESULT.find(line.as_bytes())?);
    let copies = ["\"filePath\"", "\"type\":\"text\",\"file\"", "\"type\":\"create\"", "\"type\":\"update\""];
    starts_with_any(&result[RESULT.needle().len()..], &copies).then(|| match shown(head) {
        Some((from, to)) => [&head[..from], &head[to..], "}"].concat(),
        None => [head, "}"].concat(),
    })
}

/// Where the text of a message's result lies, if nothing follows it, such as an error flag or the person's words.
fn shown(head: &str) -> Option<(usize, usize)> {
    static START: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"type\":\"tool_result\",\"content\":\""));
    let from = START.find(head.as_bytes())? + START.needle().len();
    let is_escaped = |at: &usize| head.as_bytes()[..*at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    let to = memchr::memchr_iter(b'"', &head.as_bytes()[from..]).map(|at| from + at).find(|at| !is_escaped(at))?;
    head[to..].starts_with("\"}]}").then_some((from, to))
}
