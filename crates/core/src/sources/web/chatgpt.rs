//! One ChatGPT conversation: a tree of nodes, of which one thread is live.

use serde_json::Value;

use crate::error::Result;
use crate::redact::Redactor;
use crate::session::{Action, Body, Outcome, Session, Tool};
use crate::sources::shared::calls;
use crate::sources::shared::draft::{Draft, key};
use crate::sources::shared::json::Peek;
use crate::text::without_spans;

pub fn read(conversation: &Value, redactor: &Redactor) -> Result<Session> {
    let mut draft = Draft::new(Tool::Chatgpt, redactor);
    let meta = &mut draft.session.meta;
    meta.id = redactor.clean(conversation["id"].as_str().unwrap_or(conversation["conversation_id"].text()));
    meta.title = redactor.clean(conversation["title"].text());
    (meta.started, meta.ended) = (conversation["create_time"].time(), conversation["update_time"].time());
    let nodes = &conversation["mapping"];
    let newest = || nodes.as_object()?.values().max_by_key(|node| node["message"]["create_time"].time());
    for node in
        super::thread(nodes.get(conversation["current_node"].text()).or_else(newest), |node| nodes.get(node["parent"].text()))
    {
        let message = &node["message"];
        if message.is_object()
            && message["metadata"]["is_visually_hidden_from_conversation"] != true
            && message["author"]["role"] != "system"
        {
            draft.advance(message["create_time"].time());
            add(message, &mut draft);
        }
    }
    draft.finish()
}

fn add(message: &Value, draft: &mut Draft) {
    let content = &message["content"];
    let text = content["parts"].items().iter().chain([&content["text"]]).filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
    let recipient = message["recipient"].as_str().unwrap_or("all");
    match (message["author"]["role"].text(), content["content_type"].text()) {
        (_, "thoughts" | "reasoning_recap" | "user_editable_context" | "model_editable_context") => {}
        ("user", "text" | "multimodal_text") => draft.say(Body::Prompt, &text),
        ("assistant", _) if recipient != "all" => {
            draft.start(key(""), Box::new(calls::bare(recipient, Action::Other, &text, draft.redactor)))
        }
        ("assistant", "text" | "multimodal_text" | "code") => {
            draft.model(message["metadata"]["model_slug"].text());
            let cited = text.contains('†');
            let text = without_spans(&text, "\u{e200}", "\u{e201}");
            draft.say(Body::Reply, &if cited { without_spans(&text, "【", "】") } else { text });
            if message["metadata"]["finish_details"]["type"] == "interrupted" {
                draft.push(Body::Interrupt);
            }
        }
        // What a tool returned is often a web page, which is nobody's words.
        ("tool", "system_error") => draft.end("", Outcome::Failed, &text),
        ("tool", _) => draft.end("", Outcome::Ok, ""),
        (role, kind) => draft.unknown(&format!("{role} {kind}")),
    }
}
