//! Secrets that only their name gives away: `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`.

use std::ops::Range;

use super::looks::{is_generated, is_placeholder, is_reference, is_type, looks_random, names_itself};
use crate::text::{offset, starts_with_any};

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

/// What a name ends in when it is about a secret and is not one.
const ABOUT: &[&str] = &["id", "sha", "hash", "digest", "name", "file", "path", "url", "uri", "arn", "ref", "prefix", "version"];

#[derive(PartialEq)]
enum Class {
    /// Chosen by a person, so it may look like anything.
    Password,
    /// Generated, so it looks random.
    Token,
    /// The name leaves doubt, so the value must leave none.
    Doubtful,
}

/// How a value is tied to its name.
#[derive(PartialEq)]
enum Tie {
    /// `NAME=value`, as in a shell or an env file, where any sign can be part of the value.
    Variable,
    /// `name=value` or `--name value`, where even a bare word is a literal.
    Literal,
    /// `set("NAME", "value")`, which may as well be two names in a list.
    Listed,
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
    let is_whole = suffix.trim_start_matches('_').bytes().all(|b| b.is_ascii_digit())
        || NAME_SUFFIXES.iter().any(|known| known.eq_ignore_ascii_case(suffix));
    let is_about = || suffix.rsplit('_').next().is_some_and(|last| ABOUT.contains(&&*last.to_ascii_lowercase()));
    if !is_whole && (!suffix.starts_with('_') || is_about()) {
        return None;
    }
    assigned(text, start..end, word.clone(), is_whole).or_else(|| (word == (start..end)).then(|| in_sentence(text, word))?)
}

fn assigned(text: &str, name: Range<usize>, word: Range<usize>, is_whole: bool) -> Option<Range<usize>> {
    let (rest, tie) = after_tie(text, name.clone())?;
    let class = class(&text[name.start..word.start], &text[word])?;
    let class = if is_whole && tie != Tie::Listed { class } else { Class::Doubtful };
    let (value, quoted) = value_at(rest, &tie)?;
    let follows = &text[offset(text, value) + value.len()..];
    let alone = follows.trim_start_matches([' ', '\t']).chars().next().is_none_or(|c| c == '\n' || c == '#');
    let literal = quoted || matches!(tie, Tie::Literal | Tie::Variable) || (tie == Tie::Setting && alone);
    let is_code = match tie {
        _ if quoted => false,
        Tie::Variable => value.ends_with(['(', ')', '[', ']']) || (is_reference(value) && !value.contains(char::is_numeric)),
        _ => follows.starts_with(['(', '[', '{']) || is_reference(value) || (tie != Tie::Literal && is_type(value)),
    };
    let is_path = (starts_with_any(value, &["/", "./", "../", "~/", "http"]) && !looks_random(value))
        || value.get(1..3) == Some(":\\")
        || value.get(1..3) == Some(":/");
    let secret = match class {
        _ if is_code || is_placeholder(value) || is_path => false,
        Class::Doubtful => is_generated(value),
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

fn class(prefix: &str, word: &str) -> Option<Class> {
    let shouted = !prefix.is_empty() && prefix.ends_with('_') && word.bytes().all(|b| b.is_ascii_uppercase());
    let own_word = prefix.ends_with(['_', '-'])
        || (!prefix.is_empty() && word.starts_with(char::is_uppercase) && !prefix.ends_with(char::is_uppercase));
    let prefix = prefix.trim_end_matches(['_', '-']).to_ascii_lowercase();
    let after = |kinds: &[&str]| kinds.iter().any(|kind| prefix.ends_with(kind));
    match word.to_ascii_lowercase().as_str() {
        "key" if after(&["public", "publishable", "cache", "primary", "foreign", "sort", "partition", "storage"]) => None,
        "key" if after(KEY_KINDS) || shouted => Some(Class::Token),
        "key" => own_word.then_some(Class::Doubtful),
        "token" if after(&["page", "next", "continuation", "cancellation"]) => None,
        "pass" if shouted || (own_word && after(&["db", "smtp", "user", "admin", "redis"])) => Some(Class::Password),
        "pass" => (word != "PASS" || !prefix.is_empty()).then_some(Class::Doubtful),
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
    let is_shouted = text[name.clone()].bytes().all(|b| !b.is_ascii_lowercase());
    let closed = after.trim_start_matches(['\\', '"', '\'', '`', ']', '*']);
    let spaced = closed.trim_start_matches([' ', '\t']);
    if starts_with_any(spaced, &["==", "::", "://"]) {
        return None;
    }
    if let Some(value) = after.strip_prefix('=').filter(|value| !value.starts_with(['>', ' '])) {
        let tie = match () {
            // `f(password=word)` passes a variable.
            () if before.ends_with('(') || before.ends_with(", ") => Tie::Loose,
            () if !before.ends_with(['?', '&']) && !text[name].contains(char::is_lowercase) => Tie::Variable,
            () => Tie::Literal,
        };
        return Some((value, tie));
    }
    // A default in code or in a shell: `env.NAME ?? "…"`, `env("NAME") or "…"`, `${NAME:-…}`.
    let default = ["??", "||", "or "].iter().find_map(|tie| spaced.trim_start_matches([')', ' ']).strip_prefix(tie));
    if let Some(value) = default.map(str::trim_start).filter(|value| value.starts_with(['"', '\''])).filter(|_| is_shouted) {
        return Some((value, Tie::Loose));
    }
    if let Some(value) = after.strip_prefix(":-").filter(|_| before.ends_with("${")) {
        return Some((value, Tie::Literal));
    }
    // Kubernetes gives a variable's name and its value a line each.
    if let Some(value) = spaced.strip_prefix('\n').and_then(|next| next.trim_start_matches(' ').strip_prefix("value: ")) {
        return Some((value, Tie::Setting));
    }
    if let Some(value) = closed.strip_prefix(", ").filter(|_| closed.len() < after.len()) {
        let is_default = ["getenv(", "environ.get(", "ENV.fetch(", "env("]
            .iter()
            .any(|call| before.trim_end_matches(['"', '\'']).ends_with(call));
        return Some((value, if is_default { Tie::Loose } else { Tie::Listed }));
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
        let is_setting = spaced.starts_with(':') || is_shouted;
        // In `API_KEY: &str = "…"`, a type comes first.
        let typed =
            value[..value.floor_char_boundary(32)].split_once(" = ").filter(|(kind, _)| !kind.trim().contains([' ', '\n', ',']));
        let value = typed.filter(|_| spaced.starts_with(": ")).map_or(value, |(kind, _)| &value[kind.len() + 3..]);
        return Some((
            value.trim_start_matches([' ', '\t', '*']),
            if opens_line && is_setting { Tie::Setting } else { Tie::Loose },
        ));
    }
    let value = after.strip_prefix(' ').filter(|value| !value.starts_with('-'))?;
    // "The --password flag" speaks of it.
    let is_command = is_flag && !["the ", "The ", "a ", "`"].iter().any(|word| before.ends_with(word));
    // `aws configure set aws_secret_access_key …`, .netrc and SQL tie by a space too.
    (is_flag || text[name.clone()].contains('_') || text[name].eq_ignore_ascii_case("password"))
        .then_some((value, if is_command { Tie::Literal } else { Tie::Loose }))
}

/// The value at the start of `rest`, and whether it is quoted.
fn value_at<'a>(rest: &'a str, tie: &Tie) -> Option<(&'a str, bool)> {
    let rest = &rest[..rest.floor_char_boundary(4096)];
    let rest = rest.strip_prefix(['b', 'r']).filter(|string| string.starts_with(['"', '\''])).unwrap_or(rest);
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
    let is_foreign = |c: char| !c.is_ascii() && !c.is_alphabetic();
    let stops = |c: char| match tie {
        _ if c.is_whitespace() || crate::text::is_cjk(c) || "\"'`;\\".contains(c) => true,
        Tie::Variable => c >= '\u{2000}',
        Tie::Loose => is_foreign(c) || ",()[]{}<>".contains(c),
        _ => is_foreign(c) || "&,()[]{}<>".contains(c),
    };
    let bare = rest.split(stops).next()?.trim_end_matches(',');
    Some((bare.trim_end_matches(['.', ':', '?']), false))
}
