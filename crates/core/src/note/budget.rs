//! How large a document may be, in the unit that its reader counts in.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Chars,
    Utf16,
    Bytes,
    /// A quarter of an estimated token: one ASCII character. Any other counts as a whole token.
    TokenQuarters,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub limit: usize,
    pub unit: Unit,
}

impl Budget {
    /// What a hook may inject: Claude Code's cap, less a margin.
    pub const HOOK: Self = Self { limit: 9_800, unit: Unit::Utf16 };

    pub const fn chars(limit: usize) -> Self {
        Self { limit, unit: Unit::Chars }
    }

    pub fn tokens(tokens: usize) -> Self {
        Self { limit: tokens.saturating_mul(4), unit: Unit::TokenQuarters }
    }

    pub fn size(self, text: &str) -> usize {
        match self.unit {
            Unit::Bytes => text.len(),
            Unit::Chars => text.chars().count(),
            Unit::Utf16 => text.encode_utf16().count(),
            Unit::TokenQuarters => text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum(),
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.limit, if self.unit == Unit::Bytes { "bytes" } else { "characters" })
    }
}
