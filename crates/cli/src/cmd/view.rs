//! `handoff view`.

use std::process::{Command, Stdio};

use anyhow::Result;
use handoff_core::files::{self, Kind};
use handoff_core::{Env, hosts, view};

use crate::system::{print, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Only write the page and print its path
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let library = crate::select::library(env);
    let path = library.project.cache_dir(env).join("view.html");
    files::write(&path, view::page(env, &library)?.as_bytes(), Kind::Private)?;
    print(format_args!("{}\n", path.display()))?;
    let openers: &[&str] = match std::env::consts::OS {
        "windows" => &["explorer"],
        "macos" => &["open"],
        _ => &["wslview", "xdg-open"],
    };
    let opener = env.var("BROWSER").iter().chain(openers).find_map(|name| hosts::on_path(env, name));
    let open = |opener| Command::new(opener).arg(&path).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    if !args.no_open && opener.is_none_or(|opener| open(opener).is_err()) {
        tell("found no browser to start; open the file yourself");
    }
    Ok(())
}
