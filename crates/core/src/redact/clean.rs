//! Text that has been through the redactor.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// Redacted text. Everything that is shown, stored or sent is made of it, and it can only be cut
/// or rearranged, never extended with raw text. Deserialising trusts our own files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Clean(String);

impl Clean {
    pub(super) fn vouch(text: String) -> Self {
        Self(text)
    }

    /// The product's own wording.
    pub fn fixed(text: &'static str) -> Self {
        Self(text.into())
    }

    /// Text made from this text alone.
    pub(crate) fn derive<T: Into<String>>(&self, make: impl FnOnce(&str) -> T) -> Self {
        Self(make(&self.0).into())
    }

    /// The same text from `part`, which must be a slice of it.
    pub(crate) fn part(&self, part: &str) -> Self {
        debug_assert!(part.is_empty() || self.0.as_bytes().as_ptr_range().contains(&part.as_ptr()));
        Self(part.into())
    }

    pub fn join<'a>(parts: impl IntoIterator<Item = &'a Self>, separator: &'static str) -> Self {
        Self(parts.into_iter().map(|part| part.0.as_str()).collect::<Vec<_>>().join(separator))
    }

    /// The text with each run of white space as one space.
    pub fn one_line(&self) -> Self {
        if !self.0.bytes().any(|b| b < b' ') && !self.0.contains("  ") {
            return Self(self.0.trim().into());
        }
        Self(self.0.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// At most `limit` characters, cut at a space where there is one, and marked if cut.
    pub fn clip(&self, limit: usize) -> Self {
        if self.0.len() <= limit || self.0.chars().nth(limit).is_none() {
            return self.clone();
        }
        let end = self.0.char_indices().nth(limit.saturating_sub(1)).map_or(0, |(at, _)| at);
        let end = self.0[..end].rfind(' ').filter(|space| end - space < 24).unwrap_or(end);
        Self(format!("{}…", self.0[..end].trim_end()))
    }
}

impl Deref for Clean {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Clean {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
