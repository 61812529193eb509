//! `handoff brief`.

use anyhow::{Result, bail, ensure};
use handoff_core::memory::brief::{self, History, Sticky};
use handoff_core::memory::{Library, search};
use handoff_core::note::{json::fact, turns};
use handoff_core::redact::Redactor;
use handoff_core::session::{Outline, Session};
use handoff_core::sources::Options;
use handoff_core::{Env, files};

use super::model::Model;
use super::output::Destination;
use crate::config::Config;
use crate::select::{self, Filter, Scope};
use crate::system::{picker, print, tell};

#[derive(clap::Args, Default)]
#[command(
    after_help = "Examples:\n  handoff brief\n  handoff brief --keep since:30d -o BRIEF.md\n  handoff brief chat.zip -o pricing.md --grep pricing"
)]
pub struct Args {
    /// A web export to distil in place of the project
    #[arg(value_name = "EXPORT")]
    pub file: Option<String>,
    /// A file, `-`, `clipboard` or `graphify` [default: standard output]
    #[arg(short, long, value_name = "DEST")]
    pub output: Option<String>,
    /// Print every fact as JSON
    #[arg(long)]
    pub json: bool,
    /// Only sessions in which this was said (repeatable); the stored brief is left alone
    #[arg(long, value_name = "TEXT")]
    pub grep: Vec<String>,
    /// Replace home folders, user names, e-mail and IP addresses; the stored brief is left alone
    #[arg(long)]
    pub anonymize: bool,
    #[command(flatten)]
    pub window: Window,
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub model: Model,
    /// As `chf --brief` does, name the stored file in place of printing it.
    #[arg(skip)]
    pub is_quiet: bool,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Sessions in the brief (remembered)")]
pub struct Window {
    /// N, last:N, first:N, since:7d or since:DATE, joined by commas; `all` clears it
    #[arg(long, value_name = "SPEC")]
    pub keep: Option<String>,
    /// Leave out these sessions; with no id, pick them; `none` clears it
    #[arg(long, value_name = "ID", num_args = 0..=1, value_delimiter = ',')]
    pub exclude: Option<Vec<String>>,
}

impl Window {
    fn apply(&self, sticky: &mut Sticky, sessions: &[&Outline], env: &Env) -> Result<()> {
        self.keep.iter().for_each(|keep| {
            sticky.keep = if keep.eq_ignore_ascii_case("all") { String::new() } else { keep.replace(", ", ",") }
        });
        match self.exclude.as_deref() {
            None => {}
            Some([]) => {
                let is_out = |index: &usize| sticky.exclude.iter().any(|id| sessions[*index].meta.answers_to(id));
                let rows = sessions.iter().map(|outline| super::list::row(outline, env.now, false)).collect();
                let picked =
                    picker::several("Sessions to leave out", rows, &(0..sessions.len()).filter(is_out).collect::<Vec<_>>())?;
                sticky.exclude = picked.into_iter().map(|index| sessions[index].meta.id.to_string()).collect();
            }
            Some([none]) if none.eq_ignore_ascii_case("none") => sticky.exclude.clear(),
            Some(ids) => sticky.exclude = ids.iter().map(|id| id.trim().to_owned()).collect(),
        }
        let is_out = |outline: &&&Outline| sticky.exclude.iter().any(|id| outline.meta.answers_to(id));
        let cited: Vec<String> = sessions.iter().filter(is_out).map(|outline| format!("[{}", outline.meta.short_id())).collect();
        let kept = sticky.distilled.lines().filter(|line| !cited.iter().any(|citation| line.contains(citation)));
        sticky.distilled = kept.collect::<Vec<_>>().join("\n");
        Ok(())
    }
}

pub fn run(args: Args, env: &Env) -> Result<()> {
    let config = Config::load(env);
    let (model, anonymize) = (args.model.clone().configured(&config)?, args.anonymize || config.anonymize);
    let redactor = Redactor { anonymizer: anonymize.then(|| crate::system::anonymizer(env)), ..Redactor::default() };
    let options = Options { redactor, subagents: false };
    let libraries = if args.file.is_some() { Vec::new() } else { args.scope.read(env) };
    let wants_sessions = model.llm.is_some() || model.with_transcript;
    let (history, mut sticky, sessions) = match (&args.file, &libraries[..]) {
        (Some(file), _) => of_export(file, &args, &options, env)?,
        (None, [library]) => of_project(library, &args, wants_sessions.then_some(&options), env)?,
        (None, []) => return Err(args.scope.nothing_found(env)),
        (None, several) => bail!("a brief is about one project, and {} match; name its folder with --project", several.len()),
    };
    let distilled = model.facts(&sessions, env);
    if let (Ok(facts), Some(provider)) = (&distilled, model.llm) {
        sticky.distil(facts, (env.now.as_second(), sessions.len(), provider.id().into()));
    }
    let mut document = history.markdown(&sticky, env.now);
    let is_whole = !anonymize && args.grep.is_empty() && args.scope.from.is_none();
    let stored = libraries.first().filter(|_| is_whole).map(|library| brief::store(env, &library.project, &document, false));
    let is_stored = matches!(stored, Some(Ok(_)));
    match stored {
        Some(Ok(paths)) => paths.iter().for_each(|path| tell(format_args!("wrote {}", path.display()))),
        Some(Err(error)) => tell(format_args!("the brief was not stored: {error}")),
        None => {}
    }
    if args.json {
        let facts: Vec<_> = history.facts().iter().chain(distilled.iter().flatten()).map(fact).collect();
        document =
            format!("{:#}\n", serde_json::json!({ "project": history.root, "sessions": history.sessions.len(), "facts": facts }));
    } else if model.with_transcript {
        document += &format!(
            "\n## Conversation\n{}",
            sessions.iter().flat_map(|session| turns::blocks(session, true, false)).collect::<String>()
        );
    }
    document = options.redactor.anonymizer.iter().fold(document, |document, anonymizer| anonymizer.apply(&document));
    match &args.output {
        Some(typed) => Destination::parse(env, typed, Destination::Named).send(env, &document, None)?,
        None if args.is_quiet && is_stored => {}
        None => print(document)?,
    }
    distilled.map(drop)
}

type Parts = (History, Sticky, Vec<Session>);

fn of_project(library: &Library, args: &Args, options: Option<&Options>, env: &Env) -> Result<Parts> {
    let stored = files::load_text(&brief::stored_path(env, &library.project.root))?.filter(|_| args.grep.is_empty());
    let mut sticky = Sticky::of(&stored.unwrap_or_default());
    args.window.apply(&mut sticky, &library.sessions().map(|(_, outline)| outline).collect::<Vec<_>>(), env)?;
    let mut chosen = sticky.choose(library, env.now)?;
    chosen.retain(|entry| {
        args.scope.allows(entry.found.locator.tool)
            && (args.grep.is_empty() || search::grep(library, entry, &args.grep).is_some())
    });
    let history = History::of(env, library, &chosen, handoff_core::git::Started::at(&library.project))?;
    if chosen.is_empty() && history.facts().is_empty() {
        ensure!(library.sessions().next().is_none(), "--keep, --exclude, --grep and --from leave no session");
        return Err(args.scope.nothing_found(env));
    }
    let sessions = options.map(|options| chosen.iter().map(|entry| library.read(entry, options)).collect());
    Ok((history, sticky, sessions.unwrap_or(Ok(Vec::new()))?))
}

fn of_export(file: &str, args: &Args, options: &Options, env: &Env) -> Result<Parts> {
    let (filter, mut sessions) = (Filter { grep: args.grep.clone(), name: None }, Vec::new());
    select::each_in(env, file, options, |session| sessions.extend(filter.passes(&session).then_some(session)))?;
    sessions.sort_by_key(|session| session.meta.ended);
    let (outlines, mut sticky): (Vec<_>, _) = (sessions.iter().map(Session::outline).collect(), Sticky::default());
    let outlines: Vec<&Outline> = outlines.iter().collect();
    args.window.apply(&mut sticky, &outlines, env)?;
    let mut is_kept = sticky.select(&outlines, env.now)?.into_iter();
    sessions.retain(|_| is_kept.next() == Some(true));
    ensure!(!sessions.is_empty(), "--keep, --exclude and --grep leave no conversation of {file}");
    let mut history = History::default();
    history.root = options.redactor.clean(file);
    sessions.iter().for_each(|session| history.push(session));
    Ok((history, sticky, sessions))
}
