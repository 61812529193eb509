//! `handoff search`.

use anyhow::Result;
use handoff_core::memory::search::{Query, search};
use handoff_core::{Env, text};
use serde_json::json;

use crate::args::Usage;
use crate::select::Scope;
use crate::system::{print, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Words that must all occur in one message; "double quotes" keep a phrase together
    #[arg(required = true)]
    pub query: Vec<String>,
    /// At most this many hits
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    pub limit: usize,
    /// Match letter case
    #[arg(long)]
    pub case_sensitive: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub scope: Scope,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let found = render(args, env)?;
    if found.is_empty() {
        tell(if args.scope.any { "no match" } else { "no match in this project's sessions; --any searches every project's" });
    }
    print(found)
}

pub fn render(args: &Args, env: &Env) -> Result<String> {
    let query = Query::parse(&args.query.join(" "), args.case_sensitive).ok_or(Usage("the query is empty".into()))?;
    let libraries = args.scope.read(env);
    let hits = search(&libraries, &query, args.limit, |outline| args.scope.allows(outline.meta.tool));
    let (mut values, mut out) = (Vec::new(), String::new());
    for hit in hits {
        let (meta, at) = (&hit.outline.meta, hit.event.at.or(hit.outline.meta.ended));
        let (citation, speaker) = (format!("{}:{}", meta.short_id(), hit.event.line), hit.event.body.speaker());
        let project = if libraries.len() > 1 { format!("{}, ", meta.cwd.one_line()) } else { String::new() };
        let age = at.map(|at| text::ago(at, env.now)).unwrap_or_default();
        out += &format!(
            "[{citation}] {project}{}, {age}: {}\n    {speaker}: {}\n",
            meta.tool.id(),
            hit.outline.label().one_line().clip(60),
            hit.snippet
        );
        values.push(json!({ "citation": citation, "session_id": meta.id, "tool": meta.tool, "project": meta.cwd, "ts": at, "speaker": speaker, "snippet": hit.snippet }));
    }
    Ok(if args.json { format!("{:#}\n", json!(values)) } else { out })
}
