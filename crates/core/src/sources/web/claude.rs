//! One claude.ai conversation.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::error::Result;
use crate::redact::Redactor;
use crate::session::{Action, Body, Outcome, Session, Tool};
use crate::sources::shared::calls;
use crate::sources::shared::draft::{Draft, key};
use crate::sources::shared::json::Peek;
use crate::text::without_spans;

pub fn read(conversation: &Value, redactor: &Redactor) -> Result<Session> {
    let mut draft = Draft::new(Tool::ClaudeAi, redactor);
    let meta = &mut draft.session.meta;
    [meta.id, meta.title] = ["uuid", "name"].map(|name| redactor.clean(conversation[name].text()));
    (meta.started, meta.ended) = (conversation["created_at"].time(), conversation["updated_at"].time());
    // The array is not always in order, and a prompt can share its reply's time.
    let mut messages: Vec<&Value> = conversation["chat_messages"].items().iter().collect();
    messages.sort_by_cached_key(|message| (message["created_at"].time(), message["sender"] != "human"));
    let by_id: FxHashMap<&str, &Value> = messages.iter().map(|message| (message["uuid"].text(), *message)).collect();
    let parent = |message: &Value| by_id.get(message["parent_message_uuid"].as_str()?).copied();
    if messages.iter().any(|message| parent(message).is_some()) {
        let leaf = conversation["current_leaf_message_uuid"].as_str().and_then(|id| by_id.get(id));
        messages = super::thread(leaf.or(messages.last()).copied(), parent);
    }
    for message in messages {
        draft.advance(message["created_at"].time());
        add(message, &mut draft);
    }
    draft.finish()
}

fn add(message: &Value, draft: &mut Draft) {
    let say = |draft: &mut Draft, text: &str| match message["sender"].text() {
        "human" => draft.say(Body::Prompt, text),
        "assistant" => draft.say(
            Body::Reply,
            &without_spans(&without_spans(text, "<antThinking>", "</antThinking>"), "<antArtifact", "</antArtifact>"),
        ),
        sender => draft.unknown(&format!("sender {sender:?}")),
    };
    // The flat text runs thinking into the reply, so it is used only where there are no blocks.
    if message["content"].items().is_empty() {
        say(draft, message["text"].text());
    }
    for block in message["content"].items() {
        match block["type"].text() {
            "text" => say(draft, block["text"].text()),
            "tool_use" => draft.start(
                key(""),
                Box::new(calls::bare(block["name"].text(), Action::Other, block["input"]["title"].text(), draft.redactor)),
            ),
            "tool_result" if block["is_error"] == true => draft.end("", Outcome::Failed, &block["content"].blocks()),
            "tool_result" => draft.end("", Outcome::Ok, ""),
            "thinking" | "token_budget" | "voice_note" => {}
            kind => draft.unknown(kind),
        }
    }
}
