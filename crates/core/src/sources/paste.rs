//! Text that a person copied out of a chat.

use super::shared::draft::Draft;
use crate::error::Result;
use crate::redact::{Clean, Redactor};
use crate::session::{Body, Session, Tool};

const USERS: &[&str] = &[
    "user",
    "human",
    "you",
    "me",
    "you said",
    "prompt",
    "用户",
    "ユーザー",
    "사용자",
    "usuario",
    "usuário",
    "benutzer",
    "utilisateur",
];
const AGENTS: &[&str] = &[
    "assistant",
    "ai",
    "agent",
    "model",
    "response",
    "claude",
    "claude code",
    "chatgpt",
    "gpt",
    "codex",
    "gemini",
    "cursor",
    "copilot",
    "chatgpt said",
    "claude said",
    "gemini said",
    "助手",
    "アシスタント",
    "어시스턴트",
    "asistente",
    "assistente",
    "assistent",
];

type Voice = fn(Clean) -> Body;

pub fn read(text: &str, redactor: &Redactor) -> Result<Session> {
    let mut draft = Draft::new(Tool::Paste, redactor);
    // Text with no speaker is not put in the person's mouth.
    let mut turns: Vec<(usize, Voice, String)> = vec![(1, Body::Notice, String::new())];
    // Labels stand in one column, unlike the `user:` of some settings that a reply quotes.
    let (mut is_fenced, mut column) = (false, None);
    // A web page gives no-break spaces for plain ones.
    for (index, line) in text.replace('\u{a0}', " ").lines().enumerate() {
        is_fenced ^= line.trim_start().starts_with("```");
        let indent = line.len() - line.trim_start().len();
        match label(line).filter(|_| !is_fenced && indent <= *column.get_or_insert(indent) + 1) {
            Some((voice, rest)) => turns.push((index + 1, voice, format!("{rest}\n"))),
            None => turns.last_mut().into_iter().for_each(|(.., said)| said.extend([line, "\n"])),
        }
    }
    if let [(_, voice, _)] = &mut turns[..] {
        *voice = Body::Reply;
    }
    for (line, voice, said) in turns {
        draft.line = line as u32;
        draft.say(voice, &said);
    }
    // Named by its words alone, so that the same paste saved another way is the same session.
    let words: Vec<&str> =
        draft.session.events.iter().filter_map(|event| event.body.text()).flat_map(|text| text.split_whitespace()).collect();
    draft.session.meta.id = redactor.clean(&crate::text::digest(&words.join(" "), 16));
    draft.finish()
}

/// `User: text`, `**Assistant:** text`, `## User` or `[Human]`, in any letter case.
fn label(line: &str) -> Option<(Voice, &str)> {
    let marks = ['#', '*', '_', '>', '[', ']', ' ', '\t'];
    let (name, rest) = line.split_once([':', '：']).unwrap_or((line, ""));
    let is_marked = name.len() < line.len() || line.trim_start().starts_with(['#', '*', '[']);
    if !is_marked || name.len() > 40 || name.starts_with("    ") {
        return None;
    }
    let name = name.trim_matches(marks).to_lowercase();
    let voice: Voice =
        if USERS.contains(&name.as_str()) { Body::Prompt } else { AGENTS.contains(&name.as_str()).then_some(Body::Reply)? };
    Some((voice, rest.strip_prefix("**").unwrap_or(rest)))
}
