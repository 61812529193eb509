//! What a value looks like: a secret, or code, a name or a placeholder.

use crate::text::contains_any;

/// Whether a value stands in for a secret rather than being one.
pub fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = value
        .strip_prefix('$')
        .is_some_and(|name| name.starts_with(['{', '(']) || name.bytes().all(|b| b.is_ascii_alphabetic() || b"_:".contains(&b)));
    is_variable
        || (value.starts_with(['<', '{', '%', '[', '…']) && (value.ends_with(['>', '}', '%', ']']) || !is_generated(value)))
        || contains_any(&lower, &["redacted", "xxxx", "***", "...", "your_", "your-", "placeholder", "${"])
        || [
            "",
            "true",
            "false",
            "null",
            "none",
            "undefined",
            "string",
            "required",
            "optional",
            "password",
            "pass",
            "token",
            "secret",
            "inherit",
        ]
        .contains(&lower.as_str())
}

/// `config.password`, `process.env.API_KEY`, `&self.token`.
pub fn is_reference(value: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"_?!".contains(&b))
    };
    value.starts_with(['&', '*']) || (value.contains('.') && value.split('.').all(|word| is_word(word) && !looks_random(word)))
}

/// `Uint8Array`, `Ed25519PrivateKey`: capitalised words, with a number only between two of them.
pub fn is_type(value: &str) -> bool {
    let mut words =
        value.split(|c: char| c.is_ascii_uppercase()).skip(1).map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let is_plain = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase());
    value.starts_with(char::is_uppercase)
        && value.ends_with(char::is_lowercase)
        && words.clone().count() >= 2
        && words.clone().any(|word| word.len() >= 3)
        && words.all(is_plain)
}

/// `secret: API_SECRET` or `token="access_token"`: the name of a secret, not its value.
pub fn names_itself(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let plain = !value.contains(|c: char| !c.is_ascii_alphabetic() && !"_- ".contains(c));
    plain
        && ["password", "secret", "token", "key", "auth"].iter().any(|word| {
            lower
                .strip_suffix(word)
                .is_some_and(|head| head.ends_with(['_', '-', ' ']) || value[head.len()..].starts_with(char::is_uppercase))
        })
}

/// Unlike a hash, an id or a name, it mixes both letter cases with digits.
pub fn is_generated(value: &str) -> bool {
    let has = |is: fn(&u8) -> bool| value.as_bytes().iter().any(is);
    let is_mixed = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
    value.len() >= 10 && is_mixed && !value.contains(' ') && looks_random(value) && !is_type(value)
}

/// Whether letters and digits, or letter cases, alternate as they do in generated text.
pub fn looks_random(value: &str) -> bool {
    let kind = |b: &u8| (b.is_ascii_digit(), b.is_ascii_uppercase());
    let switches = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric) && kind(&pair[0]) != kind(&pair[1]))
        .count();
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    value.len() >= 8
        && ((digits >= 3 && digits < value.len() && !value.contains('/'))
            || (digits > 0 && switches * 4 >= value.len())
            || switches * 5 >= value.len() * 2 + 8)
}
