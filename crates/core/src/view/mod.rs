//! A project's memory as one self-contained page. Transcript text enters it only as JSON, which the
//! script puts into text nodes.

use base64::Engine;
use rayon::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::env::Env;
use crate::error::Result;
use crate::fact::{Fact, Kind, Origin};
use crate::git::Started;
use crate::memory::brief::{History, Sticky};
use crate::memory::recall::{Reader, recall};
use crate::memory::{Entry, Library, Past};
use crate::note::Budget;
use crate::session::{Event, Outline};
use crate::text::count;

const SCRIPT: &str = include_str!("page.js");

pub fn page(env: &Env, library: &Library) -> Result<String> {
    let budget = Budget::HOOK;
    let (project, reader) = (&library.project, Reader::Newcomer(""));
    let (note, _) = recall(Past::of(library, reader), project, &env.cwd, reader, budget.limit, Started::at(project));
    let (text, shown) = note.fit(budget, env.now)?;
    let shown: rustc_hash::FxHashSet<String> = shown.into_iter().map(Fact::id).collect();
    let mut facts = History::of(env, library, &Sticky::default().choose(library, env.now)?, Started::default())?.facts();
    facts.retain(|fact| matches!(fact.kind, Kind::Rule | Kind::Correction | Kind::DeadEnd | Kind::Decision));
    let sessions: Vec<_> = library.sessions().collect();
    let turns: serde_json::Map<String, Value> = sessions
        .par_iter()
        .flat_map_iter(|(entry, outline)| turns(library, entry, outline, &facts))
        .collect::<Vec<_>>()
        .into_iter()
        .collect();
    let fact = |fact: &Fact| {
        let mut value = crate::note::json::fact(fact);
        (value["told"], value["remark"], value["logged"]) =
            (shown.contains(&fact.id()).into(), fact.remark.as_str().into(), (fact.origin == Origin::Logged).into());
        (value["text"], value["quotes"]) =
            (crate::note::sentence(fact, &library.project.worktree.to_string_lossy()).into(), Value::Null);
        value
    };
    let session = |(_, outline): &(&Entry, &Outline)| {
        let meta = &outline.meta;
        json!({ "id": meta.short_id(), "tool": meta.tool.name(), "branch": meta.branch, "ended": meta.ended, "ending": outline.ending.label(), "label": outline.label() })
    };
    let data = json!({
        "project": note.project, "made": env.now, "note": text, "used": budget.size(&text), "budget": budget.limit, "turns": turns,
        "sessions": sessions.iter().map(session).collect::<Vec<_>>(), "facts": facts.iter().map(fact).collect::<Vec<_>>(),
    });
    // A checkout on Windows may have given the script CRLF, which a browser hashes as LF.
    let script = SCRIPT.replace('\r', "");
    let hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(&script));
    let frame = include_str!("page.html")
        .replace("HASH", &hash)
        .replace("/* STYLE */", include_str!("page.css"))
        .replace("/* SCRIPT */", &script);
    Ok(frame.replacen("\"DATA\"", &data.to_string().replace('<', "\\u003c"), 1))
}

/// The conversation around each citation of one session.
fn turns(library: &Library, entry: &Entry, outline: &Outline, facts: &[Fact]) -> Vec<(String, Value)> {
    let source = outline.meta.short_id();
    let lines: Vec<u32> = facts.iter().filter(|fact| fact.source == source).map(Fact::line).collect();
    let Some(Ok(session)) = (!lines.is_empty()).then(|| library.recorded(entry)) else { return Vec::new() };
    let around = |line: u32| {
        let turn = |event: &Event| {
            let most = if event.line == line {
                2500
            } else if event.body.call().is_some() {
                160
            } else {
                600
            };
            json!({ "speaker": event.body.speaker(), "cited": event.line == line, "text": event.body.describe().clip(most) })
        };
        let shown = session.around(Some(line), 2).unwrap_or_default();
        let position = |event: &Event| session.events.element_offset(event).unwrap_or_default();
        let gaps = shown.windows(2).map(|pair| position(pair[1]) - position(pair[0]) - 1).chain([0]);
        let gap = |calls| {
            (calls > 0).then(|| json!({ "speaker": format!("… {} …", count(calls, "more call")), "cited": false, "text": "" }))
        };
        let turns = shown.iter().zip(gaps).flat_map(|(event, calls)| [Some(turn(event)), gap(calls)]).flatten();
        (format!("{source}:{line}"), turns.collect())
    };
    lines.into_iter().map(around).collect()
}
