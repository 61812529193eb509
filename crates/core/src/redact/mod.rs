//! The one redactor, and [`Clean`], the text that only it can make.

mod anonymize;
mod assigned;
mod clean;
mod keywords;
mod looks;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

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

fn secrets(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut last_end) = (Vec::<Range<usize>>::new(), 0);
    keywords::each(text, |word, rule| {
        // A keyword inside a secret needs no look, but one inside the last keyword may find more than that did.
        if word.end < last_end || !spans.last().is_some_and(|last| last.contains(&word.start)) {
            last_end = last_end.max(word.end);
            spans.extend(match rule {
                Some(rule) => tokens::secret_at(rule, text, word.start),
                None => assigned::secret_after(text, word),
            });
        }
    });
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
    let is_suspect =
        |b: u8| ((b < b' ') & (b != b'\n') & (b != b'\t')) | (b == 0x7f) | (b == 0xc2) | (b == 0xe2) | (b == 0xef) | (b == 0xf3);
    // Without an early exit the scan of a chunk is vectorised.
    let has_suspect = |chunk: &[u8]| chunk.iter().fold(0, |suspect, b| suspect | u8::from(is_suspect(*b))) != 0;
    let chunks = text.as_bytes().chunks(64).enumerate().filter(|(_, chunk)| has_suspect(chunk));
    let mut places = chunks.flat_map(|(index, chunk)| index * 64..index * 64 + chunk.len());
    if !places.any(|at| is_suspect(text.as_bytes()[at]) && text[at..].starts_with(unwanted)) {
        return text.into();
    }
    let lines = text.replace("\r\n", "\n").replace(['\r', '\u{2028}', '\u{2029}', '\u{85}'], "\n");
    // Line by line, so that an escape which never ends cannot swallow the rest.
    let mut out = String::with_capacity(lines.len());
    for line in lines.split_inclusive('\n') {
        let (line, end) = line.split_at(line.trim_end_matches('\n').len());
        for piece in anstream::adapter::strip_str(line) {
            if has_suspect(piece.as_bytes()) { out.extend(piece.split(unwanted)) } else { out.push_str(piece) }
        }
        out.push_str(end);
    }
    out.into()
}

#[cfg(test)]
mod tests;
