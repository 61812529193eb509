//! The commands of the `.handoff/` notebook.

pub mod capture;
pub mod folder;
pub mod ingest;
pub mod log;
pub mod obsidian;
pub mod patterns;

use std::path::Path;

use anyhow::{Result, bail};
use handoff_core::notebook::Notebook;
use handoff_core::{Env, files};

pub fn here(env: &Env) -> Notebook {
    Notebook::at(&env.cwd, &env.project())
}

/// The environment as it would be in the folder named by `--project`.
fn moved(env: &Env, project: Option<&Path>) -> Result<Env> {
    let cwd = env.cwd.join(project.unwrap_or(Path::new("")));
    if !cwd.is_dir() {
        bail!("{} is not a folder", cwd.display());
    }
    Ok(Env { cwd: files::resolved(&cwd), ..env.clone() })
}

fn text_of(path: &Path) -> Result<String> {
    files::load_text(path)?.ok_or_else(|| anyhow::anyhow!("{}: no such file", path.display()))
}
