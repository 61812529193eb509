//! `handoff obsidian sync`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use handoff_core::notebook::obsidian::sync;
use handoff_core::{Env, text::count};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add the day's summary, the decisions and the rules to a vault
    Sync {
        /// The vault [default: $HANDOFF_OBSIDIAN_VAULT]
        #[arg(long, value_name = "PATH")]
        vault: Option<PathBuf>,
        /// Another project's folder
        #[arg(long, value_name = "PATH")]
        project: Option<PathBuf>,
    },
}

pub fn run(Command::Sync { vault, project }: &Command, env: &Env) -> Result<()> {
    let vault = vault.clone().or(env.var("HANDOFF_OBSIDIAN_VAULT").map(PathBuf::from));
    let vault = vault.context("no vault was named; pass --vault PATH or set HANDOFF_OBSIDIAN_VAULT")?;
    ensure!(vault.is_dir(), "the vault {} is not a folder", vault.display());
    let notebook = super::here(&super::moved(env, project.as_deref())?);
    ensure!(notebook.exists(), "there is no notebook at {}; `handoff init` makes one", notebook.dir().display());
    let changed = sync(&notebook, &vault, env.now, &jiff::tz::TimeZone::system())?;
    let rows: String =
        changed.iter().map(|path| format!("  {}\n", path.strip_prefix(&vault).unwrap_or(path).display())).collect();
    crate::system::print(format_args!("synced {} to {}\n{rows}", count(changed.len(), "note"), vault.display()))
}
