//! Recognising our own documents, in a transcript and on disk.

use std::borrow::Cow;

pub const TITLE: &str = "# Handoff:";
pub const NOTICE: &str = "> A record of earlier work";
pub const END: &str = "> End of the record.";

/// The text without the notes that were injected or pasted into it, so that none is quoted back.
pub fn without_notes(text: &str) -> Cow<'_, str> {
    if !text.contains(TITLE) {
        return text.into();
    }
    let (mut kept, mut is_inside) = (String::new(), false);
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        // Some hosts escape `>` on the way.
        let starts_note = lines.peek().is_some_and(|next| next.contains(&NOTICE[1..]));
        match line.split_once(TITLE).filter(|_| starts_note) {
            Some((before, _)) => {
                kept.push_str(before);
                is_inside = true;
            }
            None if is_inside
                && let Some((_, after)) =
                    line.split_once(&END[1..]).filter(|(before, _)| before.trim().len() <= 4 && !before.contains('-')) =>
            {
                kept.push_str(after);
                is_inside = false;
            }
            None => {
                is_inside &= line.trim().is_empty() || line.trim_start().starts_with(['#', '>', '-', '&']);
                kept.push_str(if is_inside { "" } else { line });
            }
        }
    }
    kept.into()
}

/// What graphify expects in front of a document.
pub fn graphify_front_matter(now: jiff::Timestamp, session: Option<&str>) -> String {
    let source = session.map(|id| format!("source_url: claude-code-session://{id}\n")).unwrap_or_default();
    format!("---\ncaptured_at: {now:.0}\n{source}contributor: handoff\n---\n\n")
}

/// Whether a file holds a document that we or claude-handoff wrote, with nothing added at its ends.
pub fn is_ours(text: &str) -> bool {
    let graphify = text.strip_prefix("---\ncaptured_at:").and_then(|rest| rest.split_once("\n---\n"));
    let text = graphify.map_or(text, |(_, document)| document).trim();
    let generator = || Some(serde_json::from_str::<serde_json::Value>(text).ok()?["generator"].as_str()?.to_owned());
    text.is_empty()
        || (text.starts_with(TITLE) && text.contains(NOTICE) && text.ends_with(END))
        || (text.starts_with("# Conversation handoff") && text.contains("claude-handoff"))
        || crate::memory::brief::is_untouched(text)
        || generator().is_some_and(|name| name.starts_with("handoff ") || name.starts_with("claude-handoff "))
}
