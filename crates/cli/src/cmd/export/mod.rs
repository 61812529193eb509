//! `handoff export`: sessions become one document.

mod args;
mod choose;

use std::path::Path;

use anyhow::{Result, bail};
use clap::CommandFactory;
use handoff_core::git::GitState;
use handoff_core::note::{self, Budget, Note, turns};
use handoff_core::project::Project;
use handoff_core::redact::Redactor;
use handoff_core::session::Session;
use handoff_core::sources::{self, Options};
use handoff_core::{Env, distill, fact::Kind, text::count};

pub use args::Args;
use args::Format;

use super::list;
use super::output::Destination;
use crate::config::Config;
use crate::system::tell;

const DEFAULT_BUDGET: Budget = Budget::chars(80_000);

/// A finished document. It is whole even if the model failed.
pub struct Made {
    pub text: String,
    pub model_outcome: Result<()>,
    session: String,
    origins: Vec<String>,
}

pub fn run(mut args: Args, env: &Env) -> Result<()> {
    args.json |= args.format == Format::Json;
    if let Some(shell) = args.completions {
        return super::completions(shell, crate::args::Chf::command(), &["chf", "claude-handoff"]);
    }
    let modes = &args.modes;
    let installs = [
        [modes.install_hook, modes.install_brief_hook, modes.install_skill],
        [modes.uninstall_hook, modes.uninstall_brief_hook, modes.uninstall_skill],
    ];
    if let Some(index) = installs.iter().position(|which| which.contains(&true)) {
        return super::setup::chf(installs[index], index == 1, env);
    }
    if modes.mcp {
        return crate::mcp::serve(modes.allow_llm);
    }
    if modes.brief {
        if args.no_redact {
            tell("--no-redact is ignored: a brief is made from records, which are stored redacted");
        }
        let Args { mut sessions, output, json, anonymize, window, scope, model, filter, .. } = args;
        return super::brief::run(
            super::brief::Args {
                file: sessions.pop(),
                grep: filter.grep,
                is_quiet: !json,
                output,
                json,
                anonymize,
                window,
                scope,
                model,
            },
            env,
        );
    }
    if args.window.keep.is_some() || args.window.exclude.is_some() {
        return Err(crate::args::Usage("--keep and --exclude need --brief".into()).into());
    }
    if args.list {
        args.scope.any |= args.scope.project.is_empty();
        let Args { mut sessions, scope, filter, json, debug, .. } = args;
        return list::run(&list::Args { file: sessions.pop(), limit: None, scope, filter, json, debug }, env);
    }
    export(args, Config::load(env), env)
}

fn export(mut args: Args, config: Config, env: &Env) -> Result<()> {
    args.model = args.model.configured(&config)?;
    args.full |= config.full || args.model.with_transcript;
    args.include_tools |= config.include_tools;
    args.include_sidechains |= config.include_sidechains;
    args.anonymize |= config.anonymize;
    if args.fit.is_none() && args.max_chars.is_none() {
        (args.fit, args.max_chars) = (config.fit, config.max_chars);
    }
    let destination = match &args.output {
        Some(typed) => Destination::parse(env, typed, Destination::Named),
        None => Destination::parse(env, config.output.as_deref().unwrap_or("handoff.md"), Destination::Default),
    };
    let made = document(&args, env)?;
    if let Destination::Named(path) = &destination
        && made
            .origins
            .iter()
            .any(|origin| handoff_core::files::resolved(Path::new(origin)) == handoff_core::files::resolved(path))
    {
        bail!("{} is the transcript itself; name another file with -o", path.display());
    }
    destination.send(env, &made.text, Some(&made.session)).and(made.model_outcome)
}

pub fn document(args: &Args, env: &Env) -> Result<Made> {
    let budget = args.fit.map(Budget::tokens).or(args.max_chars.map(Budget::chars));
    let options = Options {
        redactor: Redactor { keep_secrets: args.no_redact, anonymizer: args.anonymize.then(|| crate::system::anonymizer(env)) },
        subagents: args.json || args.include_sidechains,
    };
    distill::warm_up();
    let (mut sessions, origins): (Vec<Session>, Vec<String>) = choose::choose(args, env, &options)?.into_iter().unzip();
    sessions.iter().zip(&origins).for_each(|(session, origin)| list::report_problems(&session.problems, origin, args.debug, env));
    let remark = slice(&mut sessions, args)?;
    let mut note = compose(&sessions, args, &options.redactor, env);
    note.remarks.extend(remark);
    if let ([only], [origin]) = (&sessions[..], &origins[..]) {
        let is_outside = Path::new(origin).is_file() && !sources::is_in_store(env, only.meta.tool, Path::new(origin));
        note.file = is_outside.then(|| options.redactor.clean(origin));
    }
    let summary = args.model.facts(&sessions, env);
    let model_outcome = summary.map(|facts| {
        if !facts.is_empty() {
            note.add_model(facts)
        }
    });
    let text = match args.json {
        true => note::json::document(&note, &sessions, &options.redactor.clean(&origins.join(", ")), budget)?,
        false => note.markdown(budget.unwrap_or(DEFAULT_BUDGET), env.now)?,
    };
    let session = sessions.last().map(|session| session.meta.id.to_string()).unwrap_or_default();
    // Freeing a large session piece by piece would only delay the result.
    std::thread::spawn(move || drop((sessions, note)));
    Ok(Made { text, model_outcome, session, origins })
}

/// Applies `--last` and `--since`, and returns what the reader should know of it.
fn slice(sessions: &mut Vec<Session>, args: &Args) -> Result<Option<String>> {
    let before: usize = sessions.iter().map(|session| session.events.len()).sum();
    if let Some(since) = args.since {
        let end = sessions.iter().filter_map(|session| session.meta.ended).max();
        let since = end.map_or(since, |end| handoff_core::session::Since::At(since.resolve(end)));
        if !sessions.iter_mut().fold(false, |has_times, session| session.keep_since(since) | has_times) {
            tell("--since is ignored: this session records no times");
        }
    }
    let prompts = |session: &Session| session.events.iter().filter(|event| event.body.is_prompt()).count();
    if let Some(mut left) = args.last {
        for session in sessions.iter_mut().rev() {
            if left == 0 {
                session.events.clear()
            } else {
                session.keep_last(left)
            }
            left = left.saturating_sub(prompts(session));
        }
    }
    sessions.retain(|session| !session.events.is_empty());
    if sessions.is_empty() {
        bail!("nothing happened after the time given to --since");
    }
    let is_cut = sessions.iter().map(|session| session.events.len()).sum::<usize>() < before;
    Ok(is_cut.then(|| format!("Only the end is covered: {}.", count(sessions.iter().map(prompts).sum(), "user turn"))))
}

fn compose(sessions: &[Session], args: &Args, redactor: &Redactor, env: &Env) -> Note {
    let meta = &sessions[sessions.len() - 1].meta;
    let cwd = meta.cwd.strip_prefix("~/").map_or(Path::new(&*meta.cwd).to_owned(), |rest| env.home.join(rest));
    let project = (cwd.is_absolute() && cwd.is_dir()).then(|| Project::at(&cwd, &env.home));
    let checkout = project.as_ref().filter(|project| project.git_dir.is_some()).map(|project| &project.worktree);
    let mut note = std::thread::scope(|scope| {
        let git = checkout.map(|dir| scope.spawn(|| Some(GitState::read(dir, redactor)?.since(dir, meta.ended))));
        let note = Note::of(sessions);
        Note { git: git.and_then(|git| git.join().ok()?), ..note }
    });
    note.project = project.map_or(note.project, |project| redactor.clean(&project.name()));
    let blocks = |make: &dyn Fn(&Session) -> Vec<String>| sessions.iter().flat_map(make).collect();
    if args.include_sidechains {
        note.appendices.push(("Subagents", blocks(&turns::subagents)));
    }
    if args.full && !args.json {
        note.facts.retain(|fact| fact.kind != Kind::Conversation);
        note.appendices.insert(0, ("Conversation", blocks(&|session| turns::blocks(session, true, args.include_tools))));
    } else if args.include_tools {
        note.appendices.push(("Tool calls", blocks(&|session| turns::blocks(session, false, true))));
    }
    note
}
