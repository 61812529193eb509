//! `handoff capture`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use handoff_core::notebook::capture::{MARKERS, marked};
use handoff_core::redact::Redactor;
use handoff_core::{Env, text::count};

use crate::args::Usage;
use crate::system::{print, stdin_text};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo 'DECISION: keep the REST API' | handoff capture")]
pub struct Args {
    /// Where the text is [default: the file if one is named, else standard input]
    #[arg(long, value_parser = ["stdin", "file"], ignore_case = true)]
    from: Option<String>,
    /// The file to read
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// `full` also files the lines that start TASK:, TODO:, DECISION: or CORRECTION:
    #[arg(long, value_parser = ["full", "summary"], default_value = "full", ignore_case = true)]
    mode: String,
    /// File the tasks in this page of the notebook [default: task.md]
    #[arg(long, value_name = "FILE")]
    task: Option<String>,
    /// File the decisions in this page [default: decisions.md]
    #[arg(long, value_name = "FILE")]
    decisions: Option<String>,
    /// File the corrections in this page [default: corrections.md]
    #[arg(long, value_name = "FILE")]
    corrections: Option<String>,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let text = match (&args.file, args.from.as_ref().map(|from| from.eq_ignore_ascii_case("file"))) {
        (None, Some(true)) => return Err(Usage("--from file needs --file PATH".into()).into()),
        (Some(file), None | Some(true)) => super::text_of(file)?,
        _ => stdin_text()?,
    };
    ensure!(!text.trim().is_empty(), "there is no text to capture");
    let (text, notebook) = (Redactor::default().clean(&text), super::here(env));
    let writer = notebook.write(env.now)?;
    writer.capture(&text)?;
    let mut out = format!("captured {} in transcript.md\n", count(text.lines().count(), "line"));
    let named = [&args.task, &None, &args.decisions, &args.corrections];
    for ((marker, page, block), named) in MARKERS.into_iter().zip(named).filter(|_| args.mode.eq_ignore_ascii_case("full")) {
        let page = named.as_deref().map_or(page, |named| named.trim_start_matches("./").trim_start_matches(".handoff/"));
        match writer.file_items(page, block, &marked(&text, marker))? {
            0 => {}
            filed => out += &format!("filed {} in {page}\n", count(filed, block.trim_end_matches('s'))),
        }
    }
    print(out)
}
