//! The two thirds of a transcript that are never needed: copies of files, and reports of progress.
//! Where a line is laid out as the client writes it, passing over them is much quicker than parsing them.
//!
//! Inside a JSON string every quote is escaped, so none of these marks can be part of one.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::sources::shared::json::is_escaped;
use crate::text::starts_with_any;

/// A shorter line is parsed sooner than it is searched.
const SHORT: usize = 1500;

/// After a crash, another message may follow on the same line.
fn is_one_record(line: &str) -> bool {
    static STARTS: LazyLock<[Finder; 2]> =
        LazyLock::new(|| ["{\"parentUuid\"", "{\"type\":\"queue-operation\""].map(Finder::new));
    line.ends_with('}') && STARTS.iter().all(|start| start.find(&line.as_bytes()[1..]).is_none())
}

/// The parent and the id of a report of progress, which is all that matters of it. `data` is its only object.
pub fn progress(line: &str) -> Option<[&str; 2]> {
    static ID: LazyLock<Finder> = LazyLock::new(|| Finder::new(",\"uuid\":\""));
    let rest = line.strip_prefix("{\"parentUuid\":\"")?;
    let (head, data) = rest.split_at(memchr::memchr(b'{', rest.as_bytes())?);
    if !head.ends_with("\"type\":\"progress\",\"data\":") || !is_one_record(line) {
        return None;
    }
    let tail = &data[memchr::memrchr(b'}', &data.as_bytes()[..data.len() - 1])?..];
    let id = &tail[ID.find(tail.as_bytes())? + ID.needle().len()..];
    Some([head.split_once('"')?.0, id.split_once('"')?.0])
}

/// The result of a read or an edit without the file, which it shows to the model and then repeats.
pub fn without_file(line: &str) -> Option<String> {
    static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new(",\"toolUseResult\":{"));
    let (head, result) = line.split_at(RESULT.find(Some(line).filter(|line| line.len() > SHORT)?.as_bytes())?);
    let copies = ["\"filePath\"", "\"type\":\"text\",\"file\"", "\"type\":\"create\"", "\"type\":\"update\""];
    (starts_with_any(&result[RESULT.needle().len()..], &copies) && is_one_record(line)).then(|| match shown(head) {
        Some((from, to)) => [&head[..from], &head[to..], "}"].concat(),
        None => [head, "}"].concat(),
    })
}

/// Where the text of a message's result lies, if nothing follows it, such as an error flag or the person's words.
fn shown(head: &str) -> Option<(usize, usize)> {
    static START: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"type\":\"tool_result\",\"content\":\""));
    let from = START.find(head.as_bytes())? + START.needle().len();
    let to = memchr::memchr_iter(b'"', &head.as_bytes()[from..]).map(|at| from + at).find(|at| !is_escaped(head, *at))?;
    head[to..].starts_with("\"}]}").then_some((from, to))
}
