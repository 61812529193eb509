//! Secrets that only their name gives away: `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`.

use std::ops::Range;

use crate::text::{contains_any, starts_with_any};

/// The words that a secret's name can end in.
pub const KEYWORDS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "pass",
    "pwd",
    "pw",
    "login",
    "log in",
    "secret",
    "token",
    "key",
    "credential",
    "credentials",
    "auth",
    "authorization",
    "pat",
    "dsn",
    "passwort",
    "senha",
    "contraseña",
    "mot de passe",
    "密码",
    "密碼",
    "パスワード",
    "비밀번호",
];

/// What makes a `key` a secret one rather than a map's.
const KEY_KINDS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "encryption",
    "signing",
    "license",
    "master",
    "client",
    "account",
    "app",
    "subscription",
    "service",
    "admin",
    "role",
    "shared",
    "deploy",
    "write",
];

const NAME_SUFFIXES: &[&str] =
    &["_base", "_value", "_prod", "_production", "_staging", "_dev", "_test", "_live", "_old", "_new", "-data"];

#[derive(PartialEq)]
enum Class {
    /// Chosen by a person, so it may look like anything.
    Password,
    /// Generated, so it looks random.
    Token,
}

/// How a value is tied to its name.
#[derive(PartialEq)]
enum Tie {
    /// `NAME=value` or `--name value`, where even a bare word is a literal.
    Literal,
    /// `name: value`, alone on its line, as in YAML.
    Setting,
    /// Code or prose, where a bare word is a variable or just a word.
    Loose,
}

/// The secret assigned to the name that ends with the keyword at `word`.
pub fn secret_after(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let is_name = |b: &u8| b.is_ascii_alphanumeric() || b"_-".contains(b);
    let start = word.start - text.as_bytes()[..word.start].iter().rev().take(60).take_while(|b| is_name(b)).count();
    let end = word.end + text.as_bytes()[word.end..].iter().take(30).take_while(|b| is_name(b)).count();
    let suffix = &text[word.end..end];
    if !suffix.trim_start_matches('_').bytes().all(|b| b.is_ascii_digit())
        && !NAME_SUFFIXES.iter().any(|known| known.eq_ignore_ascii_case(suffix))
    {
        return None;
    }
    assigned(text, start..end, word.clone()).or_else(|| (start == word.start).then(|| in_sentence(text, word))?)
}

fn assigned(text: &str, Range { start, end }: Range<usize>, word: Range<usize>) -> Option<Range<usize>> {
    let (rest, tie) = after_tie(text, start..end)?;
    let class = class(&text[start..word.start], &text[word])?;
    let (value, quoted) = value_at(rest, &tie)?;
    let follows = &text[offset(text, value) + value.len()..];
    let alone = follows.trim_start_matches([' ', '\t']).chars().next().is_none_or(|c| c == '\n' || c == '#');
    let literal = quoted || tie == Tie::Literal || (tie == Tie::Setting && alone);
    let is_code =
        !quoted && (follows.starts_with(['(', '[', '{']) || is_reference(value) || (tie != Tie::Literal && is_type(value)));
    let is_path = (starts_with_any(value, &["/", "./", "../", "~/", "http"]) && !looks_random(value))
        || value.get(1..3) == Some(":\\")
        || value.get(1..3) == Some(":/");
    let secret = match class {
        _ if is_code || is_placeholder(value) || is_path => false,
        Class::Password if literal => value.len() >= 4 && !names_itself(value),
        Class::Password => {
            value.len() >= 6
                && value.contains(|c: char| c.is_ascii_digit() || "!@#%^".contains(c))
                && value.contains(char::is_alphabetic)
        }
        Class::Token => !value.contains(' ') && (looks_random(value) || (literal && value.len() >= 12 && !names_itself(value))),
    };
    secret.then(|| offset(text, value)..offset(text, value) + value.len())
}

/// "My password for staging is …": words lie between the two, so the value must look the part.
fn in_sentence(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let name = text[word.clone()].to_ascii_lowercase();
    if name == "secret" || !(name.starts_with("log") || class("", &name) == Some(Class::Password)) {
        return None;
    }
    let rest = &text[word.end..text.floor_char_boundary(word.end + 200)];
    let words = || rest.split('\n').next().unwrap_or_default().split(' ').filter(|word| !word.is_empty()).take(9);
    let ties = ["is", "was", "be", "to", "now", "ist", "lautet", "es", "est", "é", "/", "=", "-"];
    let tied = words().zip(words().skip(1)).take_while(|(tie, _)| !tie.ends_with(['.', '?', ';']));
    let values = tied.filter(|(tie, _)| ties.contains(tie) || tie.ends_with(':'));
    let is_password = |value: &&str| {
        let count = |is: fn(&u8) -> bool| value.bytes().filter(is).count();
        let is_mixed = count(u8::is_ascii_uppercase) > 0 && count(u8::is_ascii_digit) >= 2 && !value.contains(['-', '_', '.']);
        value.len() >= 8
            && count(u8::is_ascii_lowercase) > 0
            && count(u8::is_ascii_digit) > 0
            && (is_mixed || value.contains(['!', '@', '#', '$', '%', '^', '&', '*']))
            && !(value.contains(['/', '(', '=', ':', '\\']) || value.contains('@') && value.contains('.'))
            && !is_type(value)
            && !is_placeholder(value)
    };
    let value = values.map(|(_, value)| value.trim_matches(['"', '\'', '`', '.', ',', ';', ')', '?'])).find(is_password)?;
    Some(offset(text, value)..offset(text, value) + value.len())
}

fn offset(text: &str, part: &str) -> usize {
    part.as_ptr() as usize - text.as_ptr() as usize
}

fn class(prefix: &str, word: &str) -> Option<Class> {
    let shouted = !prefix.is_empty() && prefix.ends_with('_') && word.bytes().all(|b| b.is_ascii_uppercase());
    let own_word = prefix.ends_with(['_', '-'])
        || (!prefix.is_empty() && word.starts_with(char::is_uppercase) && !prefix.ends_with(char::is_uppercase));
    let prefix = prefix.trim_end_matches(['_', '-']).to_ascii_lowercase();
    let after = |kinds: &[&str]| kinds.iter().any(|kind| prefix.ends_with(kind));
    match word.to_ascii_lowercase().as_str() {
        "key" if after(&["public", "publishable", "cache", "primary", "foreign", "sort", "partition", "storage"]) => None,
        "key" => (after(KEY_KINDS) || shouted).then_some(Class::Token),
        "token" if after(&["page", "next", "continuation", "cancellation"]) => None,
        "pass" => (shouted || (own_word && after(&["db", "smtp", "user", "admin", "redis"]))).then_some(Class::Password),
        "pwd" if prefix.is_empty() && word == "PWD" || prefix == "old" => None,
        "pw" if !prefix.is_empty() && !own_word => None,
        "login" | "log in" => None,
        "pat" | "dsn" => shouted.then_some(Class::Token),
        "auth" if !prefix.is_empty() && !own_word => None,
        "token" | "credential" | "credentials" | "auth" | "authorization" => Some(Class::Token),
        _ => Some(Class::Password),
    }
}

/// What follows a name's `=`, `:` or the like.
fn after_tie(text: &str, name: Range<usize>) -> Option<(&str, Tie)> {
    let (before, after) = (&text[..name.start], &text[name.end..]);
    let is_flag = text[name.clone()].starts_with('-');
    let closed = after.trim_start_matches(['\\', '"', '\'', '`', ']', '*']);
    let spaced = closed.trim_start_matches([' ', '\t']);
    if starts_with_any(spaced, &["==", "::", "://"]) {
        return None;
    }
    if let Some(value) = after.strip_prefix('=').filter(|value| !value.starts_with(['>', ' '])) {
        // `f(password=word)` passes a variable.
        return Some((value, if before.ends_with('(') || before.ends_with(", ") { Tie::Loose } else { Tie::Literal }));
    }
    if before.ends_with('<')
        && let Some(value) = after.strip_prefix('>')
    {
        return Some((value, Tie::Loose));
    }
    if let Some(value) = [":=", "=>", "=", ":", "：", "is:", "is ", "ist ", "es ", "est ", "é ", "是", "は", "는"]
        .iter()
        .find_map(|tie| spaced.strip_prefix(tie))
    {
        let opens_line = before.trim_end_matches([' ', '\t', '-']).chars().next_back().is_none_or(|c| c == '\n');
        let is_setting = spaced.starts_with(':') || text[name].bytes().all(|b| !b.is_ascii_lowercase());
        return Some((
            value.trim_start_matches([' ', '\t', '*']),
            if opens_line && is_setting { Tie::Setting } else { Tie::Loose },
        ));
    }
    let value = after.strip_prefix(' ').filter(|value| !value.starts_with('-'))?;
    // `aws configure set aws_secret_access_key …` and .netrc tie by a space too.
    (is_flag || text[name.clone()].contains('_') || &text[name] == "password").then_some((value, Tie::Loose))
}

/// The value at the start of `rest`, and whether it is quoted.
fn value_at<'a>(rest: &'a str, tie: &Tie) -> Option<(&'a str, bool)> {
    let rest = &rest[..rest.floor_char_boundary(4096)];
    if let Some(quote) = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote)) {
        let inner = rest[quote.len()..].split('\n').next()?;
        let close = inner.match_indices(quote).map(|(at, _)| at).find(|at| quote.len() > 1 || !inner[..*at].ends_with('\\'));
        // A quote that closes a string rather than opening one is followed by a space or a mark.
        let opens = !inner.starts_with([' ', ',', ')', ';', '.']);
        return close
            .filter(|_| opens)
            .map(|at| (&inner[..at], quote != "`"))
            .or_else(|| opens.then(|| (inner.split(' ').next().unwrap_or(inner), false)));
    }
    let stops = if *tie == Tie::Loose { "\"'`,;()[]{}<>\\" } else { "\"'`;&,()[]{}<>\\" };
    let bare = rest
        .split(|c: char| c.is_whitespace() || !c.is_ascii() && !c.is_alphabetic() || crate::text::is_cjk(c) || stops.contains(c))
        .next()?;
    Some((bare.trim_end_matches(['.', ':', '?']), false))
}

/// Whether a value stands in for a secret rather than being one.
pub fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = value
        .strip_prefix('$')
        .is_some_and(|name| name.starts_with(['{', '(']) || name.bytes().all(|b| b.is_ascii_alphabetic() || b"_:".contains(&b)));
    is_variable
        || value.starts_with(['<', '{', '%', '[', '…'])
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
fn is_reference(value: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"_?!".contains(&b))
    };
    value.starts_with(['&', '*']) || (value.contains('.') && value.split('.').all(|word| is_word(word) && !looks_random(word)))
}

/// `Uint8Array`, `Ed25519PrivateKey`: capitalised words, with a number only between two of them.
fn is_type(value: &str) -> bool {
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
fn names_itself(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let plain = !value.contains(|c: char| !c.is_ascii_alphabetic() && !"_- ".contains(c));
    plain
        && ["password", "secret", "token", "key", "auth"].iter().any(|word| {
            lower
                .strip_suffix(word)
                .is_some_and(|head| head.ends_with(['_', '-', ' ']) || value[head.len()..].starts_with(char::is_uppercase))
        })
}

/// Whether letters and digits, or letter cases, alternate as they do in generated text.
fn looks_random(value: &str) -> bool {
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
