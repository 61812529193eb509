//! From `export`'s arguments to the sessions that it is about.

use anyhow::{Result, bail};
use handoff_core::Env;
use handoff_core::session::{Session, Tool};
use handoff_core::sources::Options;

use super::Args;
use crate::cmd::list;
use crate::select::{self, Filter};
use crate::system::{picker, tell};

const MERGED: usize = 25;

/// A session, and the file or stream that it came from.
pub type Chosen = (Session, String);

/// Oldest first.
pub fn choose(args: &Args, env: &Env, options: &Options) -> Result<Vec<Chosen>> {
    let mut chosen = Vec::new();
    let stdin = ["-".to_owned()];
    let words = if args.sessions.is_empty() && args.scope.from == Some(Tool::Paste) { &stdin[..] } else { &args.sessions };
    for word in words {
        if select::is_source(word) {
            chosen.extend(from_source(word, args, env, options)?);
        } else {
            chosen.extend(from_stores(&Filter { name: Some(word.clone()), ..args.filter.clone() }, args, env, options)?);
        }
    }
    if words.is_empty() && args.filter.is_empty() && !args.merge && !args.interactive {
        let (session, path) = args.scope.newest(env, options)?;
        chosen.push((session, path.to_string_lossy().into_owned()));
    } else if words.is_empty() {
        chosen = from_stores(&args.filter, args, env, options)?;
    }
    chosen.sort_by_key(|(session, _)| session.meta.ended);
    chosen.dedup_by(|(a, _), (b, _)| a.meta == b.meta);
    Ok(chosen)
}

/// Which of `rows`, newest first, the flags ask for.
fn pick(args: &Args, count: usize, rows: impl FnOnce() -> Vec<String>) -> Result<Vec<usize>> {
    if !args.interactive {
        return Ok((0..count.min(if args.merge { MERGED } else { 1 })).collect());
    }
    let picked = picker::several("Sessions to hand over", rows(), &[])?;
    if picked.is_empty() {
        bail!("no session was ticked; press space on one, then enter");
    }
    Ok(picked)
}

fn no_match(filter: &Filter, place: &str) -> anyhow::Error {
    let wanted: Vec<&str> = filter.name.iter().chain(&filter.grep).map(String::as_str).collect();
    anyhow::anyhow!("no session {place} matches {wanted:?}; `handoff list` shows what there is, and --any adds other projects")
}

fn from_source(source: &str, args: &Args, env: &Env, options: &Options) -> Result<Vec<Chosen>> {
    let mut sessions: Vec<Session> = Vec::new();
    select::each_in(env, source, options, |session| {
        if args.filter.passes(&session) {
            sessions.insert(sessions.partition_point(|other| other.meta.ended > session.meta.ended), session);
            sessions.truncate(if args.interactive { usize::MAX } else { MERGED });
        }
    })?;
    if sessions.is_empty() {
        return Err(no_match(&args.filter, &format!("in {source}")));
    }
    let picked =
        pick(args, sessions.len(), || sessions.iter().map(|session| list::row(&session.outline(), env.now, false)).collect())?;
    Ok(sessions
        .into_iter()
        .enumerate()
        .filter(|(index, _)| picked.contains(index))
        .map(|(_, session)| (session, source.to_owned()))
        .collect())
}

fn from_stores(filter: &Filter, args: &Args, env: &Env, options: &Options) -> Result<Vec<Chosen>> {
    let libraries = args.scope.read(env);
    let mut listed = filter.apply(&libraries, &args.scope);
    if listed.is_empty() {
        return Err(if filter.is_empty() { args.scope.nothing_found(env) } else { no_match(filter, "here") });
    }
    // A session asked for by id is that one; otherwise stubs and one-shot runs give way.
    let is_asked = |listed: &select::Listed| {
        filter.name.as_ref().is_some_and(|name| name.len() >= 4 && listed.outline.meta.answers_to(name))
    };
    if listed.iter().any(is_asked) {
        listed.retain(is_asked);
    } else if !args.interactive && filter.is_empty() && listed.iter().any(|listed| listed.outline.is_real()) {
        listed.retain(|listed| listed.outline.is_real());
    }
    let picked = pick(args, listed.len(), || {
        listed.iter().map(|listed| list::row(listed.outline, env.now, libraries.len() > 1)).collect()
    })?;
    let read = picked.iter().map(|index| &listed[*index]).map(|listed| {
        Ok((listed.library.read(listed.entry, options)?, listed.entry.found.locator.path.to_string_lossy().into_owned()))
    });
    if picked.len() == 1 {
        return read.collect();
    }
    Ok(read.filter_map(|read: Result<Chosen>| read.inspect_err(|error| tell(format_args!("skipped {error}"))).ok()).collect())
}
