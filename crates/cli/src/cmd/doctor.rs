//! `handoff doctor`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use handoff_core::hosts::installed::{self, Installed};
use handoff_core::hosts::wiring::Options;
use handoff_core::hosts::{self, trust};
use handoff_core::memory::Library;
use handoff_core::project::Project;
use handoff_core::redact::Redactor;
use handoff_core::session::Tool;
use handoff_core::{Env, files, process, text::count};
use serde_json::json;

use crate::hook;
use crate::system::{print, print_json};

#[derive(Default)]
struct Report(Vec<(&'static str, String, String)>);

impl Report {
    fn ok(&mut self, finding: String) {
        self.0.push(("ok", finding, String::new()));
    }

    fn warn(&mut self, finding: String, fix: impl Into<String>) {
        self.0.push(("warn", finding, fix.into()));
    }

    fn err(&mut self, finding: String, fix: impl Into<String>) {
        self.0.push(("err", finding, fix.into()));
    }
}

pub fn run(is_json: bool, env: &Env) -> Result<()> {
    let (mut report, project) = (Report::default(), env.project());
    machine(&mut report, env);
    for tool in hosts::installed(env) {
        hooks(&mut report, tool, &project, env)?;
    }
    reading(&mut report, project, env);
    let clean = |text: &str| Redactor::default().clean(text).one_line();
    let [ok, warn, err] = ["ok", "warn", "err"].map(|level| report.0.iter().filter(|row| row.0 == level).count());
    if is_json {
        print_json(
            report
                .0
                .iter()
                .map(|(level, finding, fix)| json!({ "level": level, "finding": clean(finding), "fix": clean(fix) }))
                .collect::<Vec<_>>(),
        )?;
    } else {
        let row = |(level, finding, fix): &(&str, String, String)| {
            format!(
                "{level:4}  {}\n{}",
                clean(finding),
                if fix.is_empty() { String::new() } else { format!("      fix: {}\n", clean(fix)) }
            )
        };
        print(format_args!("{}\n{ok} ok, {warn} warn, {err} err\n", report.0.iter().map(row).collect::<String>()))?;
    }
    ensure!(err == 0, "{} failed", count(err, "check"));
    Ok(())
}

fn machine(report: &mut Report, env: &Env) {
    match hosts::on_path(env, "handoff").map(|path| (files::resolved(&path), path)) {
        Some((real, path)) if real == files::resolved(&std::env::current_exe().unwrap_or_default()) => {
            report.ok(format!("on PATH: {}", path.display()))
        }
        Some((_, path)) => {
            report.warn(format!("another `handoff` comes first on PATH: {}", path.display()), "uninstall it, or reorder PATH")
        }
        None => report.warn("`handoff` is not on PATH, so an agent cannot open citations".into(), "add its folder to PATH"),
    }
    if hosts::on_path(env, "git").is_none() {
        report.warn("git is not on PATH, so notes have no git state".into(), "install git");
    }
    if env.is_off(hosts::OFF_SWITCH) {
        report.warn("every hook is turned off".into(), format!("unset {}", hosts::OFF_SWITCH));
    }
    let log = hook::error_log(env);
    if let Ok(error) = std::fs::read_to_string(&log) {
        report.warn(format!("the last hook error: {error}"), format!("put right what it names, then delete {}", log.display()));
    }
}

fn hooks(report: &mut Report, tool: Tool, project: &Project, env: &Env) -> Result<()> {
    let (name, setup) = (tool.name(), format!("handoff setup --tool {}", tool.id()));
    let mut installed: Vec<Installed> = Vec::new();
    // In the home folder, the project's settings are the user's.
    let own = Some(project.worktree.clone()).filter(|top| *top != files::resolved(&env.home));
    for project in [None].into_iter().chain(own.map(Some)) {
        match (Options { project, ..Options::default() }).installed(env, tool) {
            Ok(found) => installed.extend(found),
            Err(error) => report.err(format!("{name}: {error}"), "correct the file"),
        }
    }
    let has_plugin = tool == Tool::ClaudeCode && installed::has_plugin(env);
    let starts = installed.iter().filter(|hook| hook.name == "session-start").count() + usize::from(has_plugin);
    match starts {
        0 => report.warn(format!("{name}: not set up"), &setup),
        1 if has_plugin && hosts::on_path(env, "handoff").is_none() => {
            report.err(format!("{name}: the plugin cannot find `handoff`"), "add its folder to PATH")
        }
        1 if has_plugin => report.ok(format!("{name}: the plugin is enabled")),
        1 => {}
        _ => report.warn(
            format!("{name}: the hooks are registered twice; the note still arrives once"),
            format!("{setup} --undo, with or without --project"),
        ),
    }
    let mut working = 0;
    for hook in &installed {
        let payload = json!({ "hook_event_name": hook.event, "cwd": env.cwd, hook::PROBE: true }).to_string();
        let output = process::run(
            process::shell(&hook.command).env_remove(hosts::OFF_SWITCH),
            payload.as_bytes(),
            Duration::from_secs(10),
        );
        match output.map(|output| [output.stdout, output.stderr].concat()).map(|said| String::from_utf8_lossy(&said).into_owned())
        {
            Ok(said) if said.contains(hook::PROBE) => working += 1,
            Ok(said) => report.err(format!("{name}: the {} hook does not reach this program: {said}", hook.event), &setup),
            Err(error) => report.err(format!("{name}: the {} hook does not run: {error}", hook.event), &setup),
        }
    }
    if working > 0 {
        report.ok(format!("{name}: {} ran", count(working, "hook")));
    }
    if let Some(step) = trust::step(tool).filter(|_| !installed.iter().all(|hook| trust::is_trusted(env, tool, hook))) {
        report.warn(format!("{name}: the hooks are not trusted here"), step);
    }
    Ok(())
}

fn reading(report: &mut Report, project: Project, env: &Env) {
    let notebook = super::notebook::here(env);
    match notebook.exists().then(|| notebook.facts(1)) {
        Some(Ok(_)) => report.ok(format!("the notebook opens: {}", notebook.dir().display())),
        Some(Err(error)) => report.err(error.to_string(), "correct the file, or upgrade handoff"),
        None => {}
    }
    let mut library = Library::open(env, project);
    library.refresh(None);
    if library.is_excluded() {
        report.warn("this project is excluded, so it gets no note".into(), "handoff forget --project --undo");
    }
    report.ok(format!("{} read for this project", count(library.sessions().count(), "session")));
    library.errors().for_each(|error| {
        report.warn(format!("cannot read {error}"), "correct or move the file; the other sessions are unaffected")
    });
    let mut unknown = BTreeMap::<_, Vec<String>>::new();
    for (_, outline) in library.sessions().take(20) {
        unknown.entry(outline.meta.tool).or_default().extend(outline.problems.unknown.keys().map(|kind| kind.to_string()));
    }
    for (tool, mut kinds) in unknown.into_iter().filter(|(_, kinds)| !kinds.is_empty()) {
        kinds.sort();
        kinds.dedup();
        report.warn(
            format!("{}: format drift, with unknown kinds of record: {}", tool.name(), kinds.join(", ")),
            "upgrade handoff if its notes look thin",
        );
    }
}
