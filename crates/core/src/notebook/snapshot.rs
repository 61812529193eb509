//! `save`: the state of the checkout, in `environment.md` and `files.json`.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::entry::escaped;
use super::{Notebook, Writer, inside, iso};
use crate::env::Env;
use crate::error::Result;
use crate::files;
use crate::git::{self, GitState};
use crate::redact::{Clean, Redactor};

/// A larger file is listed without its hash.
const HASH_LIMIT: u64 = 16 << 20;

impl Notebook {
    /// For a hook, which creates no file and changes none that git tracks.
    pub fn refresh_environment(&self, env: &Env) -> Result<()> {
        self.meta()?;
        let is_private = self.path("environment.md")?.is_file() && !git::is_tracked(&self.top, ".handoff/environment.md");
        if is_private { self.write_environment(env) } else { Ok(()) }
    }

    fn write_environment(&self, env: &Env) -> Result<()> {
        let (top, redactor) = (&self.top, Redactor::default());
        let state = GitState::read(top, &redactor);
        let user = env.var("USER").or(env.var("USERNAME")).unwrap_or("unknown");
        let mut auto = format!(
            "_refreshed: {}_\n- os: {} ({})\n- user: {user}\n- cwd: `{}`\n",
            iso(env.now),
            std::env::consts::OS,
            std::env::consts::ARCH,
            top.display()
        );
        auto += &state.as_ref().map_or("- git: (not a repo)\n".into(), |state| format!("- git branch: `{}`\n", state.branch));
        let reports = [
            ("git status", &["status", "--short"][..]),
            ("recent commits", &["log", "--oneline", "-5"]),
            ("diff stat", &["diff", "--no-ext-diff", "--no-textconv", "--stat"]),
        ];
        for (title, args) in reports.into_iter().filter(|_| state.is_some()) {
            let output = git::run(top, args).filter(|output| !output.trim().is_empty());
            auto.extend(output.map(|output| format!("\n### {title}\n\n```\n{}\n```\n", escaped(output.trim_end()))));
        }
        let path = self.path("environment.md")?;
        let old = self.read("environment.md")?;
        if old.contains(char::REPLACEMENT_CHARACTER) && std::fs::read_to_string(&path).is_err() {
            crate::error::refuse!("{} is not UTF-8, so it is left as it is", path.display());
        }
        let text = with_auto(&old, &redactor.clean(&auto));
        let has_crlf = std::fs::read(&path).is_ok_and(|bytes| bytes.contains(&b'\r'));
        files::write(&path, if has_crlf { text.replace('\n', "\r\n") } else { text }.as_bytes(), files::Kind::Document)
    }
}

impl Writer<'_> {
    pub fn save(&self, env: &Env) -> Result<()> {
        let (top, redactor) = (&self.notebook.top, Redactor::default());
        self.notebook.write_environment(env)?;
        let mut meta = self.notebook.meta()?;
        meta["updatedAt"] = iso(self.now).into();
        self.replace("meta.json", &format!("{meta:#}\n"))?;
        let changed = git::run(top, &["ls-files", "-z", "--modified", "--others", "--exclude-standard"]).unwrap_or_default();
        let staged = git::run(top, &["diff", "--cached", "--name-only", "--relative", "-z"]).unwrap_or_default();
        self.list_files(changed.split('\0').chain(staged.split('\0')).map(|path| redactor.clean(path)))
    }

    /// Makes `files.json` true of the files that it listed and of `more`: those that the work touched.
    pub(super) fn list_files(&self, more: impl Iterator<Item = Clean>) -> Result<()> {
        let top = &self.notebook.top;
        let old: Value = serde_json::from_str(&self.notebook.read("files.json")?).unwrap_or_default();
        let listed = old["files"].as_array().into_iter().flatten().filter_map(|file| Some(file["path"].as_str()?.to_owned()));
        let relative = |path: String| Some(top.join(path).strip_prefix(top).ok()?.to_str()?.replace('\\', "/"));
        let paths: BTreeSet<String> = listed
            .chain(more.map(|path| path.to_string()))
            .filter_map(relative)
            .filter(|path| !path.contains("..") && !path.starts_with(".handoff/"))
            .collect();
        let describe = |path: &String| {
            let full = inside(top, path).ok()?;
            let file = full.metadata().ok().filter(std::fs::Metadata::is_file)?;
            let hash = (file.len() <= HASH_LIMIT)
                .then(|| std::fs::read(&full).ok())
                .flatten()
                .map(|bytes| hex::encode(Sha256::digest(bytes)));
            Some(
                json!({ "path": path, "size": file.len(), "modifiedAt": iso(file.modified().ok()?.try_into().ok()?), "hash": hash }),
            )
        };
        let files: Vec<Value> = paths.iter().filter_map(describe).take(2000).collect();
        self.replace("files.json", &format!("{:#}\n", json!({ "generatedAt": iso(self.now), "files": files })))
    }
}

/// The page with a new Auto section. Whatever else a person put in it stays.
fn with_auto(old: &str, auto: &str) -> String {
    let mut lines = old.split_inclusive('\n');
    let before: String = lines.by_ref().take_while(|line| !line.trim().eq_ignore_ascii_case("## auto")).collect();
    let after: String = lines.skip_while(|line| !line.starts_with("## ") && !line.starts_with("# ")).collect();
    format!(
        "{}\n\n## Auto\n\n{auto}\n{}",
        before.trim_end(),
        if after.is_empty() && !before.contains("## Human notes") { "## Human notes\n" } else { &after }
    )
}
