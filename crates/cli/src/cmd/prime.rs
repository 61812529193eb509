//! `handoff prime`, and bare `handoff`.

use anyhow::Result;
use handoff_core::Env;
use handoff_core::fact::{Kind, Origin};
use handoff_core::git::Started;
use handoff_core::memory::recall::{Reader, recall};
use handoff_core::memory::{Library, Past};
use handoff_core::note::{Budget, Note};
use handoff_core::project::Project;
use handoff_core::session::Tool;

use crate::args::Target;
use crate::config::amount;
use crate::select::{Scope, library};
use crate::system::{print, tell};

/// What fits a terminal, and about what a hook may inject.
pub const CHARS: usize = 9_500;

#[derive(clap::Args)]
pub struct Args {
    /// The tool that will read it
    #[arg(long, default_value = "generic")]
    tool: Target,
    /// The most characters in the note [default: 24000, or 3000 with --compact]
    #[arg(long, value_name = "N", value_parser = amount)]
    max_chars: Option<usize>,
    /// Only the task, what is open, and the latest corrections and dead ends
    #[arg(long)]
    compact: bool,
    /// Only what a subagent needs: the notebook's task, the rules and the dead ends
    #[arg(long)]
    subagent: bool,
}

/// This project's note. What cannot be read is named and left out.
pub fn note(library: &Library, env: &Env, reader: Reader, room: usize, git: Started) -> Note {
    composed(Past::of(library, reader), &library.project, env, reader, room, git)
}

pub fn composed(past: Past, project: &Project, env: &Env, reader: Reader, room: usize, git: Started) -> Note {
    let (note, errors) = recall(past, project, &env.cwd, reader, room, git);
    errors.iter().for_each(|error| tell(format_args!("skipped {error}")));
    note
}

/// The same for a newcomer, where having nothing to say is an error.
pub fn required(env: &Env) -> Result<Note> {
    let (git, library) = (Started::at(&env.project()), library(env));

    Some(note(&library, env, Reader::Newcomer(""), CHARS, git))
        .filter(|note| !note.facts.is_empty() && !library.is_excluded())
        .ok_or_else(|| Scope::default().nothing_found(env))
}

pub fn show(env: &Env) -> Result<()> {
    print(required(env)?.markdown(Budget::chars(CHARS), env.now)?)
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    super::notebook::here(env).meta()?;
    let is_short = args.compact || args.subagent || args.max_chars.is_some_and(|most| most < 2000);
    let room = args.max_chars.unwrap_or(if is_short { 3000 } else { 24_000 });
    let (reader, git) =
        if args.subagent { (Reader::Subagent, Started::default()) } else { (Reader::Newcomer(""), Started::at(&env.project())) };
    let mut note = note(&library(env), env, reader, room, git);
    if note.facts.is_empty() {
        let missing = if args.subagent { "no rule and no dead end" } else { "no session and no notebook entry" };
        tell(format_args!("there is nothing to hand over yet: this project has {missing}"));
    }
    if is_short {
        let mut logged = [0, 0];
        note.facts.retain(|fact| match (fact.origin, fact.kind) {
            (Origin::Logged, Kind::Rule | Kind::DeadEnd) if *fact.source != *"task.md" => {
                logged[usize::from(fact.kind == Kind::Rule)] += 1;
                logged[usize::from(fact.kind == Kind::Rule)] <= 3
            }
            (_, kind) => !matches!(kind, Kind::Conversation | Kind::Decision | Kind::Resume),
        });
    } else if room >= 4000 {
        note.remarks.push(match args.tool.0 {
            Some(tool) if !Tool::LOCAL.contains(&tool) => "With no shell, end on lines that start TASK:, TODO:, DECISION: or CORRECTION:, which `handoff capture` files.".into(),
            _ => "`handoff attempt`, `decide` and `correct` add to it. At a rate limit, `handoff switch TOOL` carries on elsewhere.".into(),
        });
    }
    print(note.markdown(Budget::chars(room), env.now)?)
}
