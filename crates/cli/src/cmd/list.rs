//! `handoff list`.

use anyhow::Result;
use handoff_core::redact::{Clean, Redactor};
use handoff_core::session::{Outline, Problems};
use handoff_core::sources::Options;
use handoff_core::{Env, text};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::select::{self, Filter, Scope};
use crate::system::{print, print_json, tell};

#[derive(clap::Args, Default)]
pub struct Args {
    /// List the conversations of this export or database instead
    pub file: Option<String>,
    /// At most this many
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Report damaged lines and unknown kinds of record
    #[arg(long)]
    pub debug: bool,
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub filter: Filter,
}

struct Line<'a> {
    outline: &'a Outline,
    path: String,
    size: u64,
    matched: Option<Clean>,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let (mut outlines, mut libraries) = (Vec::new(), Vec::new());
    match &args.file {
        Some(file) => select::each_in(env, file, &Options::default(), |session| {
            outlines.extend(args.filter.passes(&session).then(|| session.outline()))
        })?,
        None => libraries = args.scope.read(env),
    }
    outlines.sort_by_key(|outline| std::cmp::Reverse(outline.meta.ended));
    let of_file =
        outlines.iter().map(|outline| Line { outline, path: args.file.clone().unwrap_or_default(), size: 0, matched: None });
    let stored = args.filter.apply(&libraries, &args.scope).into_iter().map(|listed| {
        let found = &listed.entry.found;
        Line {
            outline: listed.outline,
            path: found.locator.path.to_string_lossy().into_owned(),
            size: found.size,
            matched: listed.matched,
        }
    });
    let lines: Vec<Line> = of_file.chain(stored).take(args.limit.unwrap_or(usize::MAX)).collect();
    lines.iter().for_each(|line| report_problems(&line.outline.problems, &line.path, args.debug, env));
    if lines.is_empty() {
        tell(if args.filter.is_empty() { args.scope.nothing_found(env).to_string() } else { "no session matches".into() });
    }
    if args.json {
        return print_json(lines.iter().map(json).collect::<Vec<_>>());
    }
    let text = |line: &Line| {
        row(line.outline, env.now, libraries.len() > 1)
            + &line.matched.as_ref().map_or("\n".into(), |matched| format!("\n        {matched}\n"))
    };
    print(lines.iter().map(text).collect::<String>())
}

fn project(outline: &Outline) -> &str {
    handoff_core::text::file_name(&outline.meta.cwd)
}

/// Id, tool, age, how it ended and title.
pub fn row(outline: &Outline, now: Timestamp, with_project: bool) -> String {
    let age = outline.meta.ended.map(|ended| text::ago(ended, now)).unwrap_or_default();
    let project = if with_project { format!("{:16.16}  ", project(outline).replace('\n', " ")) } else { String::new() };
    format!(
        "{:6}  {:11}  {age:12}  {:14}  {project}{}",
        outline.meta.short_id(),
        outline.meta.tool.id(),
        outline.ending.label(),
        outline.label().one_line().clip(70)
    )
}

fn local_time(outline: &Outline) -> Option<String> {
    outline.meta.ended.map(|ended| jiff::tz::TimeZone::system().to_datetime(ended).strftime("%Y-%m-%d %H:%M").to_string())
}

/// The row of claude-handoff's MCP server.
pub fn barred(outline: &Outline) -> String {
    format!(
        "{} | {} | {} | {}",
        local_time(outline).unwrap_or_default(),
        project(outline),
        outline.meta.short_id(),
        outline.label().one_line()
    )
}

/// claude-handoff's keys, then ours.
fn json(line: &Line) -> Value {
    let meta = &line.outline.meta;
    let mut value = json!({
        "path": Redactor::default().clean(&line.path),
        "session_id": meta.id,
        "project": meta.cwd,
        "mtime": local_time(line.outline),
        "size_kb": line.size / 1024,
        "title": Some(&meta.title).filter(|title| !title.is_empty()),
        "prompt": line.outline.first_prompt,
        "id": meta.short_id(),
        "tool": meta.tool,
        "ended": meta.ended,
        "ending": line.outline.ending,
        "standing": line.outline.standing,
    });
    line.matched.iter().for_each(|matched| value["match"] = json!(matched));
    value
}

/// Under `--debug`, says what a reader could not use.
pub fn report_problems(problems: &Problems, origin: &str, debug: bool, env: &Env) {
    if !debug && env.var("CLAUDE_HANDOFF_DEBUG").is_none() {
        return;
    }
    if !problems.damaged.is_empty() {
        let first: Vec<String> = problems.damaged.iter().take(20).map(u32::to_string).collect();
        tell(format_args!(
            "{origin}: skipped {}: line {}",
            text::count(problems.damaged.len(), "damaged line"),
            first.join(", ")
        ));
    }
    problems.unknown.iter().for_each(|(kind, number)| {
        tell(format_args!("{origin}: {} of unknown kind \"{kind}\"", text::count(*number as usize, "record")))
    });
}
