//! Any bytes, as a log, a written note, a stored brief and a hook's payload.
#![no_main]

use handoff_core::hosts::protocol::{self, Payload};
use handoff_core::memory::brief::{Sticky, is_untouched};
use handoff_core::notebook::{Entry, Log, written};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = handoff_core::files::read_text(bytes).unwrap();
    let logged = Entry::parse(&text).into_iter().flat_map(|entry| (entry.gist(), entry.facts(Log::Attempts, 0)).1);
    for fact in logged.chain(written::facts(written::FILE, &text)) {
        assert!(!handoff_core::note::item(&fact, "").contains(['\n', '\x1b']));
    }
    is_untouched(&text);
    Sticky::of(&text).select(&[], Default::default()).ok();
    if let Ok(Some(fields)) = protocol::read(bytes) {
        let env = handoff_core::Env { home: "/".into(), cwd: "/".into(), vars: Default::default(), now: Default::default() };
        let payload = Payload::new(fields, None, &env);
        handoff_core::shell::essence(&payload.call().subject);
        payload.failure(&payload.call());
    }
});
