//! The one redactor, and [`Clean`], the text that only it can make.

mod anonymize;
mod assigned;
mod clean;
mod looks;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub use anonymize::Anonymizer;
pub use clean::Clean;

const MASK: &str = "[REDACTED]";

/// Turns text from outside into text that may be shown, stored or sent.
#[derive(Clone, Default)]
pub struct Redactor {
    /// Set by `--no-redact` and by nothing else.
    pub keep_secrets: bool,
    pub anonymizer: Option<Anonymizer>,
}

impl Redactor {
    pub fn clean(&self, text: &str) -> Clean {
        Clean::vouch(self.scrub(text).into_owned())
    }

    /// Redacts all of `text`, then keeps what `pick` takes from it, so that no cut splits a secret.
    pub(crate) fn excerpt(&self, text: &str, pick: impl FnOnce(&str) -> String) -> Clean {
        Clean::vouch(pick(&self.scrub(text)))
    }

    /// A stored record with the anonymizer, if there is one, applied to each of its strings.
    pub(crate) fn anonymized_json<'a>(&self, lines: &'a str) -> Cow<'a, str> {
        fn walk(value: &mut serde_json::Value, anonymizer: &Anonymizer) {
            match value {
                serde_json::Value::String(text) => *text = anonymizer.apply(text),
                serde_json::Value::Array(items) => items.iter_mut().for_each(|item| walk(item, anonymizer)),
                serde_json::Value::Object(fields) => fields.values_mut().for_each(|field| walk(field, anonymizer)),
                _ => {}
            }
        }
        let Some(anonymizer) = &self.anonymizer else { return lines.into() };
        let line = |line| {
            let mut value = serde_json::from_str(line).unwrap_or_default();
            walk(&mut value, anonymizer);
            format!("{value}\n")
        };
        lines.lines().map(line).collect::<String>().into()
    }

    fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        // Escapes go first: a colour code in the middle of a token would hide it.
        let mut text = printable(text);
        if !self.keep_secrets {
            let spans = secrets(&text);
            if !spans.is_empty() {
                text = masked(&text, spans).into();
            }
        }
        match &self.anonymizer {
            Some(anonymizer) => anonymizer.apply(&text).into(),
            None => text,
        }
    }
}

/// Every keyword, with the token rule that it starts; the rest may name an assigned secret.
static KEYWORDS: LazyLock<Vec<(String, Option<usize>)>> = LazyLock::new(|| {
    let of_tokens =
        tokens::RULES.iter().enumerate().flat_map(|(n, rule)| rule.keywords.split(',').map(move |word| (word, Some(n))));
    of_tokens
        .chain(assigned::KEYWORDS.iter().map(|word| (*word, None)))
        .map(|(word, rule)| (word.to_ascii_lowercase(), rule))
        .collect()
});

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).prefilter(false);
    builder.build(KEYWORDS.iter().map(|(word, _)| word)).expect("the keyword table is small")
});

/// Building the finder takes a millisecond, which is a third of a hook's time. So a run's first
/// few short texts are searched without it.
fn keywords_in(text: &str) -> Vec<(Range<usize>, usize)> {
    static SEARCHED: AtomicUsize = AtomicUsize::new(0);
    if LazyLock::get(&FINDER).is_some() || SEARCHED.fetch_add(text.len() + 20, Ordering::Relaxed) + text.len() > 2000 {
        return FINDER.find_overlapping_iter(text).map(|hit| (hit.range(), hit.pattern().as_usize())).collect();
    }
    keywords_one_by_one(text)
}

fn keywords_one_by_one(text: &str) -> Vec<(Range<usize>, usize)> {
    let lower = text.to_ascii_lowercase();
    let present = KEYWORDS.iter().enumerate().filter(|(_, (word, _))| lower.contains(word));
    let places =
        |word: &str| (0..lower.len()).filter(|at| lower.as_bytes()[*at..].starts_with(word.as_bytes())).collect::<Vec<_>>();
    let mut hits: Vec<_> =
        present.flat_map(|(index, (word, _))| places(word).into_iter().map(move |at| (at..at + word.len(), index))).collect();
    hits.sort_by_key(|(range, _)| (range.end, range.start));
    hits
}

fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (range, keyword) in keywords_in(text) {
        if spans.last().is_some_and(|last| last.contains(&range.start)) {
            continue;
        }
        spans.extend(match KEYWORDS[keyword].1 {
            Some(rule) => tokens::secret_at(rule, text, range.start),
            None => assigned::secret_after(text, range),
        });
    }
    spans
}

fn masked(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_by_key(|span| span.start);
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for span in spans {
        if span.start >= done {
            out.push_str(&text[done..span.start]);
            out.push_str(MASK);
        }
        done = done.max(span.end);
    }
    out + &text[done..]
}

/// The text without terminal escapes, control characters and direction overrides.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unwanted = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200b}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    // Without an early exit this scan is vectorised.
    let is_suspect =
        |b: u8| ((b < b' ') & (b != b'\n') & (b != b'\t')) | (b == 0x7f) | (b == 0xc2) | (b == 0xe2) | (b == 0xef) | (b == 0xf3);
    let plain = text.bytes().fold(0, |suspect, b| suspect | u8::from(is_suspect(b))) == 0;
    let mut suspects = text.bytes().enumerate().filter(|(_, b)| is_suspect(*b));
    if plain || !suspects.any(|(at, _)| text[at..].starts_with(unwanted)) {
        return text.into();
    }
    let lines = text.replace("\r\n", "\n").replace(['\r', '\u{2028}', '\u{2029}', '\u{85}'], "\n");
    // Line by line, so that an escape which never ends cannot swallow the rest.
    let stripped: Vec<String> = lines
        .split('\n')
        .map(|line| anstream::adapter::strip_str(line).flat_map(str::chars).filter(|c| !unwanted(*c)).collect())
        .collect();
    stripped.join("\n").into()
}

#[cfg(test)]
mod tests;
