//! The one rule for "which project": the git repository, else the nearest folder with
//! `.handoff/`, else the directory itself.

use std::fs;
use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::files::{entries, resolved};

#[derive(Clone, Debug)]
pub struct Project {
    /// The main checkout, which all worktrees share and which identifies the project.
    pub root: PathBuf,
    /// The checkout that the directory is in.
    pub worktree: PathBuf,
    /// The repository's common git folder.
    pub git_dir: Option<PathBuf>,
}

impl Project {
    pub fn at(dir: &Path) -> Self {
        let dir = resolved(dir);
        if let Some((worktree, git_dir)) = dir.ancestors().find_map(|top| Some((top, common_git_dir(top)?))) {
            let root = git_dir.parent().filter(|_| git_dir.ends_with(".git"));
            // A submodule's or bare repository's git folder lies apart from any checkout.
            let root = root.unwrap_or(if git_dir.join("worktrees").exists() { &git_dir } else { worktree });
            return Self { root: root.to_owned(), worktree: worktree.to_owned(), git_dir: Some(git_dir) };
        }
        let root = dir.ancestors().find(|top| top.join(".handoff").is_dir()).unwrap_or(&dir);
        Self { root: root.to_owned(), worktree: root.to_owned(), git_dir: None }
    }

    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into_owned()
    }

    /// A file name that stands for this project in our own folders.
    pub fn key(&self) -> String {
        let name: String = self.name().chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        format!("{name}-{}", crate::text::digest(&comparable(&self.root), 12))
    }

    pub fn data_dir(&self, env: &Env) -> PathBuf {
        env.data_dir().join("projects").join(self.key())
    }

    pub fn cache_dir(&self, env: &Env) -> PathBuf {
        env.cache_dir().join("projects").join(self.key())
    }

    /// Every checkout that git knows of, including deleted ones that it has not yet pruned.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let linked = self.git_dir.iter().flat_map(|git| entries(&git.join("worktrees"))).filter_map(|entry| {
            let pointer = fs::read_to_string(entry.path().join("gitdir")).ok()?;
            Some(resolved(entry.path().join(pointer.trim()).parent()?))
        });
        let mut all: Vec<_> = [self.root.clone(), self.worktree.clone()].into_iter().chain(linked).collect();
        all.sort();
        all.dedup();
        all
    }

    /// The checkout of this project that a session run in `cwd` belongs to, if any.
    pub fn worktree_of(&self, cwd: &Path, worktrees: &[PathBuf]) -> Option<PathBuf> {
        let path = comparable(cwd);
        let nearest = worktrees.iter().rev().find(|top| Path::new(&path).starts_with(comparable(top)))?;
        // A repository nested in ours is another project, and so is a plain folder's subfolder.
        (!nearest.exists() || comparable(&Self::at(cwd).root) == comparable(&self.root)).then(|| nearest.clone())
    }
}

fn common_git_dir(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if fs::metadata(&dot_git).ok()?.is_dir() {
        return Some(dot_git);
    }
    let own = top.join(fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    Some(resolved(&own.join(common.trim())))
}

/// A path in the form in which this system's file names compare.
pub fn comparable(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(any(windows, target_os = "macos")) { text.to_lowercase().replace('\\', "/") } else { text.into_owned() }
}
