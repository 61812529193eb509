//! `handoff ingest`.

use std::path::PathBuf;

use anyhow::Result;
use handoff_core::Env;
use handoff_core::files::{self, Kind};
use handoff_core::note::{Budget, Note};
use handoff_core::redact::{Clean, Redactor};
use handoff_core::session::{Session, Tool};
use handoff_core::sources::{self, Options};

use crate::args::Usage;
use crate::cmd::list;
use crate::select::{Filter, Scope};
use crate::system::{clipboard, print, stdin_text, tell};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  handoff ingest --from codex\n  handoff ingest --from paste --clipboard")]
pub struct Args {
    /// claude-code, codex, gemini, cursor, opencode, copilot or paste [default: the newest session of any]
    #[arg(long, value_name = "SOURCE")]
    from: Option<Tool>,
    /// A session's id or the start of one
    #[arg(long, value_name = "ID", default_value = "latest")]
    session: String,
    /// The newest session of every tool, as one document
    #[arg(long, conflicts_with_all = ["from", "session", "input"])]
    all: bool,
    /// List the sessions instead
    #[arg(long)]
    list: bool,
    /// With --list, print JSON
    #[arg(long, requires = "list")]
    json: bool,
    /// Write the note here, and nowhere else
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Another project's folder
    #[arg(long, value_name = "PATH")]
    project: Option<PathBuf>,
    /// A paste, a transcript or an export in a file
    #[arg(long, value_name = "PATH", group = "input")]
    file: Option<PathBuf>,
    /// A paste on standard input
    #[arg(long, group = "input")]
    stdin: bool,
    /// A paste on the clipboard
    #[arg(long, group = "input")]
    clipboard: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let env = &super::moved(env, args.project.as_deref())?;
    let scope = Scope { from: args.from, ..Scope::default() };
    if args.list {
        return list::run(&list::Args { scope, json: args.json, ..list::Args::default() }, env);
    }
    let (mut sessions, paste) = match args.file.is_some() || args.stdin || args.clipboard {
        true => given(args, env)?,
        false if args.from == Some(Tool::Paste) => {
            return Err(Usage("--from paste needs one of --file, --stdin and --clipboard".into()).into());
        }
        false => (stored(args, &scope, env)?, None),
    };
    sessions.sort_by_key(|session| session.meta.ended);
    let note = Note::of(&sessions).markdown(Budget::chars(16_000), env.now)?;
    if let Some(out) = &args.out {
        files::write(out, note.as_bytes(), Kind::Document)?;
        tell(format_args!("wrote {}", out.display()));
        return Ok(());
    }
    let notebook = super::here(env);
    if notebook.exists() {
        let writer = notebook.write(env.now)?;
        paste.iter().try_for_each(|text| writer.keep_paste(text))?;
        writer.ingest(&note, &sessions)?;
        tell(format_args!("wrote {}", notebook.dir().join(handoff_core::notebook::INGESTED).display()));
    }
    print(note)
}

/// The newest session of an input, and its text if it is a paste.
fn given(args: &Args, env: &Env) -> Result<(Vec<Session>, Option<Clean>)> {
    let mut found = Vec::new();
    let text = match &args.file {
        Some(file) => sources::read_all(file, &Options::default(), &mut |session| found.push(session)).map(|()| None)?,
        None => Some(if args.stdin { stdin_text()? } else { clipboard::paste(env)? }),
    };
    text.iter().try_for_each(|text| sources::read_text(text, &Options::default(), &mut |session| found.push(session)))?;
    let newest = found.into_iter().max_by_key(|session| session.as_ref().ok().map(|session| session.meta.ended));
    let mut session = newest.unwrap_or(Err(handoff_core::Error::Empty))?;
    handoff_core::memory::scrub(env, &mut session)?;
    let paste = match &args.file {
        _ if session.meta.tool != Tool::Paste => None,
        Some(file) => Some(super::text_of(file)?),
        None => text,
    };
    Ok((vec![session], paste.map(|text| Redactor::default().clean(&text))))
}

fn stored(args: &Args, scope: &Scope, env: &Env) -> Result<Vec<Session>> {
    if !args.all && args.session == "latest" {
        return Ok(vec![scope.newest(env, &Options::default())?.0]);
    }
    let libraries = scope.read(env);
    let mut listed = if args.all {
        Filter::default().apply(&libraries, scope)
    } else {
        vec![crate::select::session(&libraries, scope, &args.session)?]
    };
    listed.sort_by_key(|listed| (listed.outline.meta.tool, !listed.outline.is_real()));
    listed.dedup_by_key(|listed| listed.outline.meta.tool);
    if listed.is_empty() {
        return Err(scope.nothing_found(env));
    }
    listed.iter().map(|listed| Ok(listed.library.recorded(listed.entry)?)).collect()
}
