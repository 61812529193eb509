//! `handoff forget`.

use anyhow::{Result, bail};
use handoff_core::fact::{Fact, Kind};
use handoff_core::memory::{Library, brief};
use handoff_core::notebook::written;
use handoff_core::{Env, llm, text::count};

use crate::system::print;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  handoff forget f3a9c01d     A fact, by the id that `handoff brief` shows
  handoff forget 7f3a9c:212   The fact with this citation
  handoff forget 7f3a9c       A whole session
  handoff forget --project    Everything, and stop reading this project")]
pub struct Args {
    /// A fact's id or citation, or a session's id
    #[arg(value_name = "ID", required_unless_present = "project", conflicts_with = "project")]
    ids: Vec<String>,
    /// Delete this project's memory and exclude it from all reading
    #[arg(long)]
    project: bool,
    /// With --project: read it again. Sessions whose transcripts are gone stay lost
    #[arg(long, requires = "project")]
    undo: bool,
}

/// The fact that an id or a citation names; `None` if it is neither.
pub fn fact_named(library: &Library, id: &str) -> Result<Option<Fact>> {
    let id = id.trim().trim_matches(['[', ']', '(', ')']);
    let Some((source, line)) = id.rsplit_once(':') else { return Ok(library.facts_named(&id.to_lowercase()).pop()) };
    if source.ends_with(".md") {
        bail!("{id} is a line of the notebook or of a written note, which is yours to edit");
    }
    let sessions = library.sessions().filter(|(_, outline)| outline.meta.answers_to(source));
    let mut cited: Vec<Fact> = sessions
        .flat_map(|(entry, _)| library.facts(entry))
        .filter(|fact| fact.quotes.iter().any(|quote| quote.line.to_string() == line))
        .collect();
    let is_filed = |fact: &Fact| !matches!(fact.kind, Kind::Conversation | Kind::Summary);
    if cited.iter().any(is_filed) {
        cited.retain(is_filed);
    }
    match cited.len() {
        0 => bail!("no fact here is cited to {id}; `handoff brief` shows the facts with their ids"),
        1 => Ok(cited.pop()),
        _ => bail!(
            "{id} cites several facts; name one by its id:{}",
            cited.iter().map(|fact| format!("\n  {}  {}", fact.id(), fact.text())).collect::<String>()
        ),
    }
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let mut library = super::prime::library(env);
    if args.project {
        library.exclude(!args.undo)?;
        let done = if args.undo { "will be read again" } else { "is forgotten, and will not be read; --undo lifts that" };
        print(format_args!("{} {done}\n", library.project.root.display()))?;
    }
    for id in &args.ids {
        let done = forget(&mut library, id)?;
        drop_copies(&library, env)?;
        print(done + "\n")?;
    }
    if args.project && !args.undo { drop_copies(&library, env) } else { Ok(()) }
}

fn forget(library: &mut Library, id: &str) -> Result<String> {
    if let Some(fact) = fact_named(library, id)? {
        return Ok(format!("forgot {}: {}", count(library.forget_fact(&fact)?, "mention"), fact.text()));
    }
    let named: Vec<_> = library
        .sessions()
        .map(|(_, outline)| outline.clone())
        .filter(|outline| id.len() >= 4 && outline.meta.answers_to(id))
        .collect();
    match &named[..] {
        [] => bail!("no fact or session here has the id {id}; `handoff brief` and `handoff list` show them"),
        [first, ..] if named.iter().all(|other| other.meta.id == first.meta.id) => {
            library.forget_sessions(vec![first.meta.id.to_string()])?;
            Ok(format!("forgot the session {}: {}", first.meta.short_id(), first.label()))
        }
        several => bail!("{id} could be any of {}; give more of the id", count(several.len(), "session")),
    }
}

/// Whatever we made from the memory may repeat what is now forgotten.
fn drop_copies(library: &Library, env: &Env) -> Result<()> {
    llm::clear_cache(env);
    written::discard_made(&library.project.worktree)?;
    Ok(brief::refresh(env, library, |sticky| sticky.distilled = library.without_forgotten(&sticky.distilled))?)
}
