//! `handoff patterns`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use handoff_core::fact::{Fact, Kind};
use handoff_core::memory::Library;
use handoff_core::note::inert;
use handoff_core::notebook::patterns::{repeated_rules, themes};
use handoff_core::notebook::roots;
use handoff_core::redact::{Clean, Redactor};
use handoff_core::{Env, files, text::count};
use serde_json::json;

use crate::system::{print, print_json, tell};

#[derive(clap::Args)]
pub struct Args {
    /// At most this many of each kind
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Only projects under this folder (repeatable)
    #[arg(long, value_name = "PATH")]
    root: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let (mut projects, mut tools) = (BTreeMap::<PathBuf, Vec<Fact>>::new(), BTreeMap::<Clean, usize>::new());
    for notebook in roots::notebooks(env, &args.root) {
        let Ok(facts) = notebook.lessons().inspect_err(|error| tell(format_args!("skipped {error}"))) else { continue };
        *tools.entry(Redactor::default().clean(notebook.meta()?["sourceTool"].as_str().unwrap_or("unknown"))).or_default() += 1;
        projects.insert(notebook.top, facts);
    }
    let (mut libraries, roots) = (Library::open_all(env), roots::named(env, &args.root));
    libraries
        .retain(|library| roots.is_empty() || roots.iter().any(|root| library.project.root.starts_with(files::resolved(root))));
    Library::refresh_all(&mut libraries);
    for library in &libraries {
        let (logged, mut lessons) = (projects.entry(library.project.root.clone()).or_default(), library.lessons());
        // A kept fact is a copy of its first mention, and no repeat of it.
        let mut copied = std::collections::HashSet::new();
        let kept: String = logged.iter().map(Fact::words).collect();
        lessons.retain(|fact| !(fact.is_copied_in(&kept) && copied.insert(fact.words())));
        logged.extend(lessons);
    }
    let projects: Vec<(&Path, Vec<Fact>)> =
        projects.iter_mut().map(|(root, facts)| (root.as_path(), std::mem::take(facts))).collect();
    let rules: Vec<_> = repeated_rules(&projects).into_iter().take(args.top).collect();
    let [corrections, dead_ends] =
        [&[Kind::Rule, Kind::Correction][..], &[Kind::DeadEnd]].map(|kinds| themes(&projects, kinds, args.top));
    if args.json {
        let rules: Vec<_> = rules.iter().map(|(fact, times)| json!({ "text": fact.words(), "times": times })).collect();
        return print_json(
            json!({ "projects": projects.len(), "rules": rules, "corrections": corrections, "dead_ends": dead_ends, "source_tools": tools }),
        );
    }
    let mut out = format!("# Patterns in {}\n", count(projects.len(), "project"));
    let mut section = |heading: &str, rows: Vec<String>| {
        out += &format!("\n## {heading}\n{}", if rows.is_empty() { "(none yet)\n".into() } else { rows.concat() })
    };
    section(
        "Rules that you keep repeating, ready for AGENTS.md",
        rules.iter().map(|(fact, times)| format!("- {} <!-- {times} times -->\n", inert(&fact.words()))).collect(),
    );
    for (heading, themes) in [("In corrections", corrections), ("In dead ends", dead_ends)] {
        let rows = themes.into_iter().map(|theme| {
            let languages: String = theme.languages.iter().map(|language| format!(" [{language}]")).collect();
            format!("- {}: {} in {}{languages}\n", theme.phrase, count(theme.hits, "hit"), count(theme.projects, "project"))
        });
        section(heading, rows.collect());
    }
    section("Source tools", tools.iter().map(|(tool, notebooks)| format!("- {}: {notebooks}\n", tool.one_line())).collect());
    print(out)
}
