//! `init`, `save` and `status`.

use anyhow::Result;
use handoff_core::llm::Allowance;

use handoff_core::notebook::{Entry, TEMPLATES};
use handoff_core::redact::Redactor;
use handoff_core::{Env, text::count};
use serde_json::{Value, json};

use crate::system::{print, print_json};

#[derive(clap::Args)]
pub struct Init {
    /// The tool that the work began in
    #[arg(long, value_name = "TOOL")]
    from: Option<String>,
    /// Start afresh; the old files are kept in .handoff/backups
    #[arg(long)]
    force: bool,
}

pub fn init(args: &Init, env: &Env) -> Result<()> {
    let notebook = super::here(env);
    let (existed, dir) = (notebook.dir().join("meta.json").exists(), notebook.dir());
    let is_here = handoff_core::files::resolved(&env.cwd) == notebook.top;
    anyhow::ensure!(is_here || !(existed && args.force), "the notebook is {}; run --force in its folder", dir.display());
    let writer = notebook.write(env.now)?;
    if existed && !args.force {
        return print(format_args!("{} is already there; --force starts it afresh and keeps a backup\n", dir.display()));
    }
    if existed {
        print(format_args!("kept the old files in {}\n", writer.reset()?.display()))?;
    }
    writer.reset_meta(args.from.as_ref().map(|tool| Redactor::default().clean(tool)).as_ref())?;
    print(format_args!("initialized {}\n", dir.display()))
}

pub fn save(env: &Env) -> Result<()> {
    let notebook = super::here(env);
    notebook.write(env.now)?.save(env)?;
    print(format_args!("saved the state of the checkout in {}\n", notebook.dir().display()))
}

pub fn status(is_json: bool, env: &Env) -> Result<()> {
    let (notebook, redactor) = (super::here(env), Redactor::default());
    let (meta, mut files, mut out) = (notebook.meta()?, Vec::new(), String::new());
    if notebook.exists() {
        out += &format!("notebook: {}\n", notebook.dir().display());
        let shown = [("source tool", "sourceTool"), ("created", "createdAt"), ("updated", "updatedAt")];
        out.extend(shown.map(|(label, key)| format!("  {label}: {}\n", meta[key].as_str().unwrap_or("unknown"))));
        for (file, _) in &TEMPLATES[..10] {
            let text = notebook.read(file)?;
            let is_filled = Entry::parse(&text).iter().any(|entry| !entry.body().is_empty());
            out += &format!("  {} {file:16} {:>7} bytes\n", if is_filled { '●' } else { '○' }, text.len());
            files.push(json!({ "file": file, "filled": is_filled, "size": text.len() }));
        }
    } else {
        out += "notebook: none; `handoff init` makes one, and so does logging an entry\n";
    }
    let library = crate::select::library(env);
    let (sessions, used) = (library.sessions().count(), Allowance::load(env));
    out += &format!(
        "memory: {}\n",
        if library.is_excluded() { "this project is excluded".into() } else { count(sessions, "session") }
    );
    out += &format!("background summaries: {} of {} today\n", used.calls_today(env), Allowance::DAILY);
    out.extend(used.last_error.iter().map(|error| format!("  the last one failed: {error}\n")));
    if !is_json {
        return print(redactor.clean(&out));
    }
    let summaries = json!({ "today": used.calls_today(env), "daily_cap": Allowance::DAILY, "last_error": used.last_error });
    let meta = ["schemaVersion", "sourceTool", "createdAt", "updatedAt"]
        .map(|key| (key, meta[key].as_str().map_or(meta[key].clone(), |text| json!(redactor.clean(text)))));
    let notebook = notebook.exists().then(|| json!({ "path": notebook.dir(), "meta": Value::from_iter(meta), "files": files }));
    print_json(json!({ "notebook": notebook, "sessions": sessions, "excluded": library.is_excluded(), "summaries": summaries }))
}
