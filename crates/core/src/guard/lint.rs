//! A linter's findings, and how the project answers each.
//!
//! A finding says how to mend the code, so an ordinary edit is no news. What the next agent cannot
//! know is that this project makes an exception for it, and where and how that is written.

use super::keys::key;
use crate::fact::{Fact, Quote, Voice};
use crate::session::{Call, Change};
use crate::shell;
use crate::sources::shared::output::is_coded;
use crate::text::{contains_any, file_name};

/// How many calls after a finding its answer is looked for.
const REACH: usize = 30;

const DIRECTIVES: &[&str] = &["nolint", "NOLINT", "noqa", "nosec", "ignore", "disable", "allow(", "uppress"];
const SETTINGS: &[&str] = &["toml", "yaml", "yml", "json", "jsonc", "cfg", "ini"];

pub struct Finding<'a> {
    /// The same for this complaint about any other name, in any file.
    pub key: u64,
    rule: &'a str,
    message: &'a str,
}

/// The lines that give a message and a rule: `a.go:3:1: … (nilerr)`, `E501 …` with or without a
/// place, or `3:1 error … no-console`.
pub fn findings(output: &str) -> impl Iterator<Item = Finding<'_>> {
    output.lines().filter_map(|line| {
        let is_place = |word: &&str| word.split(':').nth(1).is_some_and(|number| number.parse::<u32>().is_ok());
        let place = line.split_whitespace().take(2).find(is_place).or(is_coded(line).then(|| &line[..0]))?;
        let message = line[crate::text::offset(line, place) + place.len()..].trim();
        let (first, last) = (message.split(' ').next()?, message.rsplit(' ').next()?);
        let rule = match () {
            () if is_coded(message) => first,
            () if last.starts_with(['(', '[']) && last.ends_with([')', ']']) => &last[1..last.len() - 1],
            () if first == "error" && !place.contains('.') => last,
            () => return None,
        };
        let wording = message.split(' ').filter(|word| word.len() > 1 && word.bytes().all(|b| b.is_ascii_lowercase()));
        (rule.len() > 2).then(|| Finding { key: key((rule, wording.take(2).collect::<Vec<_>>())), rule, message })
    })
}

/// Each finding of a failed check that was gone at its next run, with the exception made for it, if any.
pub fn answers(line: u32, failed: &Call, after: &[(u32, &Call)]) -> Vec<(u64, Option<Vec<Quote>>)> {
    let family = |call: &Call| call.command().and_then(shell::bare_check).map(shell::family);
    let (own, mut found) = (family(failed), findings(&failed.output).peekable());
    if own.is_none() || found.peek().is_none() {
        return Vec::new();
    }
    let Some(rerun) = after.iter().take(REACH).position(|(_, call)| call.outcome.ran() && family(call) == own) else {
        return Vec::new();
    };
    let changes =
        || after[..rerun].iter().rev().flat_map(|(at, call)| call.changes_made().iter().map(move |change| (*at, change)));
    let answer = |finding: Finding| {
        let quotes = changes().find_map(|(at, change)| {
            let exception = change.excerpt.lines().find(|added| finding.is_excepted_by(added, change))?;
            Some(vec![
                Quote::new("This project's habit for ", Voice::Code, &failed.output.part(finding.rule), line),
                Quote::new(" is an exception, as in ", Voice::Path, &change.path, at),
                Quote::new(": ", Voice::Code, &change.excerpt.part(exception), at),
            ])
        });
        (finding.key, quotes)
    };
    let is_gone = |finding: &Finding| !after[rerun].1.output.contains(finding.rule);
    found.filter(is_gone).map(answer).collect()
}

/// The latest exception, if that is how several sessions nearly always answered. Short of that, telling it
/// would only talk the agent out of mending the code. `orders` is the person's rules and corrections.
pub fn habit(answers: &[Option<&Fact>], orders: &str) -> Option<Fact> {
    let exceptions: Vec<&Fact> = answers.iter().copied().flatten().collect();
    let (first, last) = (*exceptions.first()?, *exceptions.last()?);
    let is_forbidden = DIRECTIVES.iter().any(|word| last.words().contains(word) && orders.contains(word));
    (first.source != last.source && !is_forbidden && exceptions.len() * 5 >= answers.len() * 4)
        .then(|| Fact { remark: format!("{} times of {}", exceptions.len(), answers.len()), ..last.clone() })
}

impl Finding<'_> {
    /// Whether an added line turns the rule off, or lists what was found in a linter's settings.
    fn is_excepted_by(&self, added: &str, change: &Change) -> bool {
        let (name, kind) = file_name(&change.path).rsplit_once('.').unwrap_or_default();
        let is_settings = SETTINGS.contains(&kind);
        let words = || added.split(|c: char| c.is_whitespace() || ",:=()[]\"'".contains(c));
        // A manifest that gains the missing package is a fix like any other.
        let is_listed = || words().any(|word| word.len() > 8 && self.message.contains(word));
        (words().any(|word| word == self.rule) && (is_settings || contains_any(added, DIRECTIVES)))
            || (is_settings && name.starts_with('.') && is_listed())
    }
}
