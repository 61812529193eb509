//! `handoff search`.

use anyhow::Result;
use handoff_core::memory::search::{Query, search};
use handoff_core::notebook::{Notebook, roots};
use handoff_core::redact::Redactor;
use handoff_core::{Env, text};
use serde_json::json;

use crate::args::Usage;
use crate::select::Scope;
use crate::system::{print, tell};

#[derive(clap::Args, Default)]
pub struct Args {
    /// Words that must all occur in one message; "double quotes" keep a phrase together
    #[arg(required = true)]
    pub query: Vec<String>,
    /// At most this many hits
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20, value_parser = crate::config::amount)]
    pub limit: usize,
    /// Match letter case
    #[arg(long)]
    pub case_sensitive: bool,
    /// Search only the notebooks under this folder (repeatable), and no sessions
    #[arg(long, value_name = "PATH")]
    pub root: Vec<std::path::PathBuf>,
    /// Whether to leave other projects' notebooks out.
    #[arg(skip)]
    pub is_local: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub scope: Scope,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let found = render(args, env)?;
    if found.is_empty() {
        tell(if args.scope.any || args.scope.from.is_some() || !args.root.is_empty() {
            "no match"
        } else {
            "no match in the notebooks or in this project's sessions; --any searches every project's"
        });
    }
    print(found)
}

pub fn render(args: &Args, env: &Env) -> Result<String> {
    let query = Query::parse(&args.query.join(" "), args.case_sensitive).ok_or(Usage("the query is empty".into()))?;
    let (libraries, notebooks) = std::thread::scope(|scope| {
        let notebooks = scope.spawn(|| {
            (!args.is_local && args.scope.project.is_empty() && args.scope.from.is_none())
                .then(|| roots::notebooks(env, &args.root))
        });
        let libraries = if args.root.is_empty() { args.scope.read(env) } else { Vec::new() };
        let own = libraries
            .iter()
            .filter(|_| args.scope.from.is_none())
            .map(|library| Notebook::at(&env.cwd, &library.project))
            .filter(Notebook::exists)
            .collect();
        (libraries, notebooks.join().ok().flatten().unwrap_or(own))
    });
    let (mut values, mut out, mut skipped) = (Vec::new(), String::new(), Vec::new());
    let logged = roots::search(&notebooks, &query, args.limit, &mut skipped);
    skipped.iter().for_each(|error| tell(format_args!("skipped {error}")));
    let mut hits = search(&libraries, &query, args.limit, |outline| args.scope.allows(outline.meta.tool));
    // What was logged comes first, but leaves half of the room to the sessions.
    let logged = &logged[..logged.len().min(args.limit - hits.len().min(args.limit / 2))];
    hits.truncate(args.limit - logged.len());
    for hit in logged {
        let (citation, project) =
            (format!("{}:{}", hit.file, hit.line), Redactor::default().clean(&hit.top.to_string_lossy()).one_line());
        out += &format!("[{citation}] {project}, notebook\n    {}\n", hit.snippet);
        values.push(
            json!({ "citation": citation, "project": project, "file": hit.file, "line": hit.line, "snippet": hit.snippet }),
        );
    }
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
