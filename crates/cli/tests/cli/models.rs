//! `--llm`, against a scripted server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::world::{Chat, World, secret, section};

const KEY: &str = "plain-words-as-a-key";

struct Server {
    url: String,
    /// Each request's head and body.
    heard: Arc<Mutex<Vec<String>>>,
}

/// `answer` gets a request and its number, and gives a status and a body.
fn serve(answer: impl Fn(&str, usize) -> (u16, Value) + Send + 'static) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server { url: format!("http://{}", listener.local_addr().unwrap()), heard: Arc::default() };
    let heard = server.heard.clone();
    std::thread::spawn(move || {
        for (number, stream) in listener.incoming().flatten().enumerate() {
            let (mut reader, mut request) = (BufReader::new(&stream), String::new());
            while reader.read_line(&mut request).unwrap() > 2 {}
            let length = handoff_core::text::between(&request, "content-length: ", "\r").unwrap().parse().unwrap();
            reader.take(length).read_to_string(&mut request).unwrap();
            let (status, body) = answer(&request, number);
            heard.lock().unwrap().push(request);
            let body = body.to_string();
            write!(
                &stream,
                "HTTP/1.1 {status} X\r\nretry-after: 0\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    server
}

impl Server {
    fn heard(&self) -> Vec<String> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }

    fn run(&self, world: &World, args: &str, code: i32) -> (String, String) {
        let mut command = world.command(&args.split(' ').collect::<Vec<_>>());
        command.envs(["ANTHROPIC", "OPENAI", "GOOGLE_GEMINI", "OLLAMA"].map(|name| (format!("{name}_BASE_URL"), &self.url)));
        world.finish(command.envs(["ANTHROPIC", "OPENAI", "GEMINI"].map(|name| (format!("{name}_API_KEY"), KEY))), code)
    }
}

fn claims() -> String {
    let claim = |kind, text, cite, quote| json!({ "kind": kind, "text": text, "cite": cite, "quote": quote });
    let facts = [
        claim("decision", "Login comes first.", "abc123:1", "add login with"),
        claim("decision", "An invented quote.", "abc123:1", "we agreed on Oracle"),
        claim("dead_end", "An invented line.", "abc123:99", "add login with"),
        claim("correction", "Words for the user.", "abc123:1", "add login with"),
    ];
    format!("```json\n{}\n```", json!({ "facts": facts }))
}

fn reply(request: &str, text: &str, stop: &str) -> (u16, Value) {
    let body = match request.split(' ').nth(1).unwrap() {
        "/v1/messages" => json!({ "content": [{ "type": "text", "text": text }], "stop_reason": stop }),
        "/chat/completions" => json!({ "choices": [{ "message": { "content": text, "refusal": null }, "finish_reason": stop }] }),
        "/api/chat" => json!({ "message": { "content": text }, "done_reason": stop }),
        _ => json!({ "candidates": [{ "content": { "parts": [{ "text": text }] }, "finishReason": stop }] }),
    };
    (200, body)
}

fn world() -> World {
    let world = World::new();
    world.store(
        "abc123",
        0,
        &Chat::about(&format!("Add login with {}", secret())).user("Never import lodash.").agent("Understood."),
    );
    world
}

#[test]
fn each_provider_adds_only_claims_that_their_citations_bear_out() {
    let (world, server) = (world(), serve(|request, _| reply(request, &claims(), "stop")));
    let plain = world.ok(&["export", "-o", "-"]);
    for (provider, mark) in [("claude", "x-api-key"), ("openai", "Bearer"), ("gemini", "x-goog-api-key"), ("ollama", "num_ctx")] {
        let (note, told) = server.run(&world, &format!("export -o - --llm {provider}"), 0);
        assert_eq!(section(&note, "Decisions"), "Decisions made\n- Login comes first. [abc123:1] (model)\n");
        assert!(
            plain.lines().all(|line| note.contains(line)) && !note.contains("invented") && told.contains("dropped 3 claims"),
            "{note}"
        );
        server.run(&world, &format!("export -o - --no-redact --no-cache --llm {provider}"), 0);
        let heard = server.heard();
        assert!(
            heard.len() == 2
                && heard.iter().all(|request| request.contains(mark)
                    && !request.contains("ghp_")
                    && !request.lines().next().unwrap().contains(KEY))
        );
    }
    assert!(server.run(&world, "brief --llm claude", 0).0.contains("### Decisions\n- Login comes first."));
    assert!(world.ok(&["brief"]).contains("Login comes first.") && server.heard().is_empty());
}

#[test]
fn a_failure_still_gives_the_model_free_note_and_never_the_key() {
    let world = world();
    let plain = world.ok(&["export", "-o", "-"]);
    type Answer = fn(&str, usize) -> (u16, Value);
    let failures: [(Answer, &str, usize); 6] = [
        (|_, _| (401, json!({ "error": { "message": format!("bad key {KEY}") } })), "HTTP 401: bad key [REDACTED]", 1),
        (|_, _| (529, json!({ "error": { "message": "Overloaded" } })), "Overloaded", 4),
        (|_, _| (429, json!({ "error": { "code": "insufficient_quota", "message": "No credit" } })), "No credit", 1),
        (|request, _| reply(request, "{\"facts\":[", "max_tokens"), "cut off", 1),
        (|request, _| reply(request, "", "refusal"), "refused", 1),
        (|request, _| reply(request, "You've hit your usage limit", "end_turn"), "usage limit", 1),
    ];
    for (answer, cause, requests) in failures {
        let server = serve(answer);
        let (note, told) = server.run(&world, "export -o - --llm claude", 1);
        assert!(note == plain && told.contains(cause), "{told}");
        assert_eq!(server.heard().len(), requests);
    }
    assert!(world.fails(&["export", "--llm", "openai"]).contains("OPENAI_API_KEY") && world.read("shop/handoff.md") == plain);
}

#[test]
fn long_input_is_mapped_cached_and_resumed_and_focus_enters_only_the_reduce() {
    let world = World::new();
    let long = (0..14).fold(Chat::about("Add login with care."), |chat, n| {
        chat.user(&format!("Step {n}.")).agent(&"A long reply. ".repeat(340))
    });
    world.store("abc123", 0, &long);
    let server = serve(|request, number| match number {
        0 => (429, json!({})),
        2 => (400, json!({})),
        _ => reply(request, &claims(), "stop"),
    });
    server.run(&world, "export -o - --llm ollama --focus tokens", 1);
    assert_eq!(server.heard().len(), 3);
    assert!(server.run(&world, "export -o - --llm ollama --focus tokens", 0).0.contains("Login comes first."));
    let focused: Vec<bool> = server.heard().iter().map(|request| request.contains("this: tokens")).collect();
    assert_eq!(focused, [false, false, false, true]);
    server.run(&world, "export -o - --llm ollama --focus cookies", 0);
    assert_eq!(server.heard().len(), 1);
    let blocked = world.write("a-file", "");
    world.finish(
        world.command(&["export", "--llm", "ollama"]).env("OLLAMA_BASE_URL", &server.url).env("CLAUDE_HANDOFF_CACHE", blocked),
        0,
    );
}

#[cfg(target_os = "linux")]
#[test]
fn without_llm_no_socket_is_opened() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let world = world();
    let server = serve(|request, _| reply(request, &claims(), "stop"));
    // This thread's children are killed the moment that they ask for a socket.
    let rules = [(libc::SYS_socket, Vec::new())].into();
    let filter =
        SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::KillProcess, std::env::consts::ARCH.try_into().unwrap());
    seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
    for args in [
        "export",
        "brief",
        "prime",
        "search login",
        "view --no-open",
        "patterns",
        "doctor",
        "hook session-start",
        "hook catch-up",
    ] {
        server.run(&world, args, 0);
    }
    let asked = world.command(&["export", "--llm", "ollama"]).env("OLLAMA_BASE_URL", &server.url).output().unwrap();
    assert_eq!(asked.status.code(), None);
}

#[cfg(unix)]
#[test]
fn the_background_summary_is_bounded_and_never_overwrites_a_newer_note() {
    let world = world();
    let end = |session: &str| {
        world
            .finish(
                world.command(&["hook", "catch-up", "--auto-distill"]).write_stdin(json!({ "session_id": session }).to_string()),
                0,
            )
            .1
    };
    world.program("claude", "cat > /dev/null; echo called >> \"$HOME/calls\"; echo 'You have hit your usage limit'");
    assert!(end("abc123").contains("usage limit") && end("abc123").is_empty());
    assert!(
        world.read("shop/.claude/HANDOFF.md").contains("lodash")
            && !world.read("shop/.claude/HANDOFF.md").contains("usage limit")
    );
    world.store("stub00", 0, &Chat::default().user("hi").agent("Hello."));
    world.store("own000", 0, &Chat::about("You are the summariser of the handoff program. Below is a session."));
    assert_eq!([end("stub00"), end("own000"), world.read("home/calls")], ["", "", "called\n"]);
    assert!(!world.ok(&["list"]).contains("own000") && world.ok(&["status"]).contains("1 of 20 today\n  the last one failed"));

    world.store("abc123-2", 0, &Chat::about("Add login with care."));
    world.write("claims", claims());
    let newer =
        format!("cd '{}' && echo 'A newer note.' | '{}' note > /dev/null", world.cwd.display(), env!("CARGO_BIN_EXE_handoff"));
    world.program("claude", &format!("cat > /dev/null; {newer}; cat ../claims"));
    assert_eq!(end("abc123-2"), "");
    assert!(world.read("shop/.claude/HANDOFF.md").contains("A newer note."));

    std::fs::remove_file(world.path("shop/.claude/HANDOFF.md")).unwrap();
    world.program("claude", "exit 1");
    (0..20).map(|n| format!("many{n:02}")).for_each(|id| drop((world.store(&id, 0, &Chat::about("Add logout.")), end(&id))));
    assert!(world.ok(&["status"]).contains("20 of 20 today"));
}

#[test]
fn a_useless_reply_is_not_cached_and_an_excluded_session_takes_its_claims_along() {
    let server = serve(|request, number| reply(request, &if number == 0 { "{\"facts\":[]}".into() } else { claims() }, "stop"));
    let world = world();
    server.run(&world, "brief --llm ollama", 1);
    assert!(server.run(&world, "brief --llm ollama", 0).0.contains("Login comes first."));
    world.store("def456", 3, &Chat::about("Add logout."));
    assert!(!world.ok(&["brief", "--exclude", "abc123"]).contains("Login comes first."));
}
