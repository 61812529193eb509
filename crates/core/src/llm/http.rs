//! The providers' HTTP interfaces.

use std::time::Duration;

use serde_json::{Value, json};
use ureq::tls::{RootCerts, TlsConfig};

use super::Provider;
use crate::env::Env;
use crate::error::{Error, Result, refuse};

const TIMEOUT: Duration = Duration::from_secs(300);
const TRIES: u32 = 4;
/// A longer `Retry-After` means a spent quota, which is reported rather than waited for.
const LONGEST_WAIT: f64 = 60.0;
const REPLY_TOKENS: u32 = 16_000;

pub fn default_model(provider: Provider, env: &Env) -> Option<&str> {
    match provider {
        Provider::Claude => Some("claude-sonnet-5-6"),
        Provider::Openai => Some("gpt-5.4-mini"),
        Provider::Gemini => Some("gemini-3.5-flash"),
        Provider::Ollama => env.var("OLLAMA_MODEL").or(Some("llama3.1")),
        _ => None,
    }
}

pub fn ask(env: &Env, provider: Provider, model: &str, prompt: &str) -> Result<String> {
    let (keys, variable, default): (&[&str], _, _) = match provider {
        Provider::Claude => (&["ANTHROPIC_API_KEY", "CLAUDE_API"], "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
        Provider::Openai => (&["OPENAI_API_KEY", "GPT_API"], "OPENAI_BASE_URL", "https://api.openai.com/v1"),
        Provider::Gemini => (
            &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API"],
            "GOOGLE_GEMINI_BASE_URL",
            "https://generativelanguage.googleapis.com",
        ),
        _ => (&["OLLAMA_API_KEY"], "OLLAMA_BASE_URL", "http://localhost:11434/v1"),
    };
    let key = keys.iter().find_map(|name| env.var(name)).unwrap_or_default().trim();
    if key.is_empty() && provider != Provider::Ollama {
        refuse!("no key; set {}", keys.join(" or "));
    }
    let base = env.var(variable).unwrap_or(default).trim_end_matches('/');
    // A server may quote the key back in its error.
    let hidden = |error: Error| {
        Error::Refused(if key.is_empty() { error.to_string() } else { error.to_string().replace(key, "[REDACTED]") })
    };
    exchange(provider, base, key, model, prompt).and_then(|reply| text(&reply)).map_err(hidden)
}

fn exchange(provider: Provider, base: &str, key: &str, model: &str, prompt: &str) -> Result<Value> {
    let (messages, bearer) = (json!([{ "role": "user", "content": prompt }]), format!("Bearer {key}"));
    let bearer = &[("authorization", bearer.as_str())][..usize::from(!key.is_empty())];
    let chat = || {
        let body = json!({ "model": model, "messages": messages, "response_format": { "type": "json_object" }, "max_completion_tokens": REPLY_TOKENS });
        post(&format!("{base}/chat/completions"), bearer, &body)
    };
    let (status, reply) = match provider {
        Provider::Claude => {
            let body = json!({ "model": model, "max_tokens": REPLY_TOKENS, "messages": messages });
            post(&format!("{base}/v1/messages"), &[("x-api-key", key), ("anthropic-version", "2023-06-01")], &body)?
        }
        Provider::Gemini => {
            let body = json!({ "contents": [{ "role": "user", "parts": [{ "text": prompt }] }], "generationConfig": { "responseMimeType": "application/json" } });
            post(
                &format!("{base}/v1beta/models/{}:generateContent", model.trim_start_matches("models/")),
                &[("x-goog-api-key", key)],
                &body,
            )?
        }
        // Only Ollama's own interface takes a context length; the other silently cuts the prompt.
        Provider::Ollama => {
            let options = json!({ "num_ctx": 16_384, "num_predict": 4096 });
            let body = json!({ "model": model, "messages": messages, "stream": false, "format": "json", "options": options });
            match post(&format!("{}/api/chat", base.trim_end_matches("/v1")), bearer, &body)? {
                // Another local server, such as llama.cpp's, is at that address.
                (404, _) => chat()?,
                answer => answer,
            }
        }
        _ => chat()?,
    };
    if status != 200 {
        let said = [&reply["error"]["message"], &reply["error"], &reply].into_iter().find_map(Value::as_str).unwrap_or_default();
        refuse!("HTTP {status}: {}", said.lines().next().unwrap_or_default());
    }
    Ok(reply)
}

/// The status and the body, after waiting out limits and overloads that pass.
fn post(url: &str, headers: &[(&str, &str)], body: &Value) -> Result<(u16, Value)> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    // A redirect would carry the key to another host.
    let mut config = ureq::Agent::config_builder().timeout_global(Some(TIMEOUT)).http_status_as_error(false).max_redirects(0);
    if crate::text::contains_any(url, &["://localhost:", "://127.0.0.1:", "://[::1]:"]) {
        config = config.proxy(None);
    }
    let agent = config.timeout_connect(Some(Duration::from_secs(20))).tls_config(tls).build().new_agent();
    let failed = |error: ureq::Error| Error::Refused(format!("the request to {url} failed: {error}"));
    let mut tried = 0;
    loop {
        let request = headers.iter().fold(agent.post(url), |request, (name, value)| request.header(*name, *value));
        let mut response = request.content_type("application/json").send(body.to_string()).map_err(failed)?;
        let (status, text) = (response.status().as_u16(), response.body_mut().read_to_string().map_err(failed)?);
        let asked = response.headers().get("retry-after").and_then(|value| seconds(value.to_str().ok()?));
        let wait = asked.unwrap_or(0.5 * f64::from(1 << tried));
        tried += 1;
        if !matches!(status, 408 | 429 | 500 | 502..=504 | 529)
            || tried == TRIES
            || wait > LONGEST_WAIT
            || text.contains("insufficient_quota")
        {
            return Ok((status, serde_json::from_str(&text).unwrap_or(text.into())));
        }
        std::thread::sleep(Duration::from_secs_f64(wait.max(0.0)));
    }
}

/// `Retry-After` is a number of seconds or a date.
fn seconds(header: &str) -> Option<f64> {
    let date = || Some(jiff::fmt::rfc2822::parse(header).ok()?.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64());
    header.parse().ok().or_else(date)
}

/// A whole reply's text. The providers' shapes have no key in common, so one function reads all.
fn text(reply: &Value) -> Result<String> {
    let first = |pointers: &[&str]| pointers.iter().find_map(|pointer| reply.pointer(pointer).filter(|value| !value.is_null()));
    let stop = first(&[
        "/choices/0/message/refusal",
        "/promptFeedback/blockReason",
        "/stop_reason",
        "/choices/0/finish_reason",
        "/candidates/0/finishReason",
        "/done_reason",
    ]);
    match stop.and_then(Value::as_str).unwrap_or("stop").to_lowercase().as_str() {
        "stop" | "end_turn" | "stop_sequence" => {}
        "length" | "max_tokens" | "model_context_window_exceeded" => refuse!("the reply was cut off at the model's length limit"),
        other => refuse!("the model refused: {other}"),
    }
    match first(&["/content", "/choices/0/message/content", "/candidates/0/content/parts", "/message/content"]) {
        Some(Value::String(text)) => Ok(text.clone()),
        Some(Value::Array(parts)) => {
            Ok(parts.iter().filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str()).collect())
        }
        _ => refuse!("the reply holds no text"),
    }
}
