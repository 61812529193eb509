//! `handoff forget`.

use anyhow::{Result, ensure};
use handoff_core::fact::Fact;
use handoff_core::memory::{Library, brief};
use handoff_core::notebook::written;
use handoff_core::redact::Clean;
use handoff_core::session::Outline;
use handoff_core::{Env, llm, text::count};

use crate::select::{self, Scope};
use crate::system::{picker, print, tell};

#[derive(clap::Args)]
#[command(
    override_usage = "handoff forget <ID>...\n       handoff forget --project [--undo]",
    after_help = "\
Examples:
  handoff forget f3a9c01d     A fact, by the id that `handoff brief` shows
  handoff forget 7f3a9c:212   The fact with this citation
  handoff forget 7f3a9c       A whole session
  handoff forget --project    Everything, and stop reading this project"
)]
pub struct Args {
    /// A fact's id or citation, or a session's id
    #[arg(value_name = "ID", required_unless_present = "project", conflicts_with = "project")]
    ids: Vec<String>,
    /// Delete this project's memory and exclude it from all reading
    #[arg(long)]
    project: bool,
    /// With --project: read it again. Sessions whose transcripts are gone stay lost
    #[arg(long, requires = "project", conflicts_with = "ids")]
    undo: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let _lock = Library::lock(env, &env.project())?;
    let mut library = select::library(env);
    let sessions: Vec<_> = library.sessions().map(|(_, outline)| outline.meta.id.clone()).collect();
    if args.project {
        let question = format!(
            "Delete the memory of {}? Sessions whose transcripts are gone cannot be read again.",
            count(sessions.len(), "session")
        );
        ensure!(args.undo || !picker::is_available() || picker::confirm(&question, false)?, "nothing was forgotten");
        library.exclude(!args.undo)?;
        let done = if args.undo {
            "will be read again"
        } else {
            "is forgotten, and will not be read; --undo reads what transcripts remain"
        };
        print(format_args!("{} {done}\n", library.project.root.display()))?;
    }
    // There is no undoing it, so one mistyped id stops all of them.
    let named: Vec<Named> = args.ids.iter().map(|id| name(&library, id)).collect::<Result<_>>()?;
    let forgotten = named.into_iter().try_for_each(|named| print(forget(&mut library, named, env)? + "\n"));
    if !args.undo {
        drop_copies(&library, &sessions, env)?;
    }
    forgotten
}

enum Named {
    Fact(Fact),
    Session(Box<Outline>),
}

fn name(library: &Library, id: &str) -> Result<Named> {
    if let Some(fact) = select::fact(library, id)? {
        return Ok(Named::Fact(fact));
    }
    ensure!(id.len() >= 4, "{id} is too short to be an id; a citation is written SESSION:LINE");
    Ok(Named::Session(select::session(std::slice::from_ref(library), &Scope::default(), id)?.outline.clone().into()))
}

fn forget(library: &mut Library, named: Named, env: &Env) -> Result<String> {
    match named {
        Named::Fact(fact) => Ok(format!(
            "forgot {}: {}",
            count(library.forget_fact(&fact, env.now, &crate::system::anonymizer(env))?, "mention"),
            fact.text()
        )),
        Named::Session(outline) => {
            library.forget_sessions(vec![outline.meta.id.to_string()])?;
            Ok(format!("forgot the session {}: {}", outline.meta.short_id(), outline.label()))
        }
    }
}

/// Whatever we made from the memory may repeat what is now forgotten.
fn drop_copies(library: &Library, sessions: &[Clean], env: &Env) -> Result<()> {
    llm::clear_cache(env);
    sessions.iter().for_each(|id| drop(std::fs::remove_file(brief::session_note_path(env, id))));
    for top in library.project.worktrees() {
        written::discard_made(&top)?;
        let kept =
            [".handoff", written::FILE, written::EARLIER].into_iter().map(|name| top.join(name)).filter(|path| path.exists());
        kept.for_each(|path| tell(format_args!("{} is yours to edit, and was not searched", path.display())));
    }
    Ok(brief::refresh(env, library, false, |sticky| sticky.distilled = library.without_forgotten(&sticky.distilled))?)
}
