//! `handoff keep`.

use anyhow::{Context, Result};
use handoff_core::Env;

#[derive(clap::Args)]
pub struct Args {
    /// A fact's id, as `handoff brief` shows it, or its citation
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let (library, notebook) = (crate::select::library(env), super::notebook::here(env));
    args.ids.iter().try_for_each(|id| {
        let fact = crate::select::fact(&library, id)?
            .with_context(|| format!("no fact here has the id {id}; `handoff brief` shows them"))?;
        let (page, is_new) = notebook.write(env.now)?.keep(&fact)?;
        crate::system::print(format_args!("{} .handoff/{page}: {}\n", if is_new { "kept in" } else { "already in" }, fact.text()))
    })
}
