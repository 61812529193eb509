//! One fact as one line of markdown, in which transcript text stays text.

use crate::fact::{Fact, Kind, Quote, Voice};
use crate::git::GitState;
use crate::session::Outline;
use crate::text::count;

/// Text that can open no heading, fence, comment, tag or image, close no host's wrapper, and pass
/// for no citation.
pub fn inert(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 8);
    // A backslash goes before whatever would open a block, which for a numbered item is its dot.
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let (number, text) = text.split_at(if crate::text::starts_with_any(&text[digits..], &[". ", ") "]) { digits } else { 0 });
    out.push_str(number);
    if !number.is_empty()
        || text.starts_with(['#', '>', '=', '+', '-', '|'])
        || crate::text::starts_with_any(text, &["~~~", "* ", "*\t"])
    {
        out.push('\\');
    }
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``") && !text.contains("\\`");
    let mut is_code = false;
    let mut copied = 0;
    for at in memchr::memchr3_iter(b'`', b'<', b'[', text.as_bytes()) {
        let (c, rest) = (char::from(text.as_bytes()[at]), &text[at + 1..]);
        out.push_str(&text[std::mem::replace(&mut copied, at + 1)..at]);
        match c {
            '`' if is_paired => is_code = !is_code,
            '<' if rest.starts_with(['/', '!']) || text[..at].ends_with('\\') => {
                out.push_str("&lt;");
                continue;
            }
            '`' => out.push('\\'),
            '<' if !is_code && rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '?') => out.push('\\'),
            '[' if !is_code && (text[..at].ends_with('!') || is_citation(rest)) => out.push('\\'),
            _ => {}
        }
        out.push(c);
    }
    out + &text[copied..]
}

fn is_citation(after_bracket: &str) -> bool {
    let inside = after_bracket[..after_bracket.floor_char_boundary(40)].split_once(']').map_or("", |(inside, _)| inside);
    inside.split_once(':').is_some_and(|(source, line)| !source.contains(' ') && line.parse::<u32>().is_ok())
}

fn code(text: &str) -> String {
    let text = text.replace("</", "&lt;/").replace("<!", "&lt;!");
    match text.split(|c| c != '`').map(str::len).max().unwrap_or(0) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

fn relative<'a>(path: &'a str, root: &str) -> &'a str {
    path.strip_prefix(root).filter(|_| !root.is_empty()).and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(path)
}

fn quoted(quote: &Quote, root: &str) -> String {
    match quote.voice {
        Voice::User => format!("\"{}\"", inert(&quote.text)),
        Voice::Agent => inert(&quote.text),
        Voice::Code => code(&quote.text),
        Voice::Path => inert(relative(&quote.text, root)),
    }
}

/// Facts with the same key are passages of one message, and share one line and one citation.
pub fn group(fact: &Fact) -> Option<(u32, Kind, &str, &str)> {
    match &fact.quotes[..] {
        [only]
            if matches!(fact.kind, Kind::Conversation | Kind::Summary) && only.voice != Voice::Code && fact.remark.is_empty() =>
        {
            Some((only.line, fact.kind, &fact.source, &only.lead))
        }
        _ => None,
    }
}

/// What a fact adds to the line of its group.
pub fn continuation(fact: &Fact, root: &str) -> String {
    fact.quotes.iter().map(|quote| format!(" … {}", quoted(quote, root))).collect()
}

/// A fact as a sentence of its own, with no citation and nothing escaped.
pub fn sentence(fact: &Fact, root: &str) -> String {
    let part = |quote: &Quote| match quote.voice {
        Voice::User => format!("{}\"{}\"", quote.lead, quote.text),
        Voice::Code => format!("{}`{}`", quote.lead, quote.text),
        Voice::Agent | Voice::Path => format!("{}{}", quote.lead, relative(&quote.text, root)),
    };
    fact.quotes.iter().map(part).collect()
}

/// A fact as a list item.
pub fn item(fact: &Fact, root: &str) -> String {
    grouped(fact, &[], root)
}

pub fn grouped(fact: &Fact, others: &[&Fact], root: &str) -> String {
    let mut out = String::from(if fact.kind == Kind::NextStep { "- [ ] " } else { "- " });
    for (index, quote) in fact.quotes.iter().enumerate() {
        out.push_str(&quote.lead);
        out.push_str(&quoted(quote, root));
        let next = fact.quotes.get(index + 1);
        if next.is_none() {
            others.iter().for_each(|other| out.push_str(&continuation(other, root)));
        }
        if next.is_none_or(|next| next.line != quote.line) {
            out.push_str(&format!(" [{}:{}]", fact.source, quote.line));
        }
    }
    if !fact.remark.is_empty() {
        out.push_str(&format!(" ({})", fact.remark));
    }
    out
}

pub fn git_line(git: &GitState, session: Option<&Outline>) -> String {
    let mut line = format!("- {}", code(&git.branch));
    line += &if git.head.is_empty() { ", no commits yet".into() } else { format!(" at {}", git.head) };
    if git.commits_since > 0 {
        line += &format!(", {} since", count(git.commits_since, "commit"));
    }
    if let Some(branch) =
        session.map(|session| &session.meta.branch).filter(|branch| !["", "HEAD", &git.branch].contains(&&***branch))
    {
        line += &format!(" (the session was on {})", code(&branch.one_line()));
    }
    let shown: Vec<String> = git.uncommitted.iter().take(8).map(|path| inert(&path.one_line().clip(80))).collect();
    match git.uncommitted.len() - shown.len() {
        _ if shown.is_empty() => line + ". Nothing uncommitted",
        0 => format!("{line}. Uncommitted: {}", shown.join(", ")),
        more => format!("{line}. Uncommitted: {} and {more} more", shown.join(", ")),
    }
}
