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
    home: PathBuf,
}

impl Project {
    /// A repository or a notebook in `home` does not make one project of everything under it.
    pub fn at(dir: &Path, home: &Path) -> Self {
        let dir = resolved(dir);
        let is_own = |top: &Path| top == dir || (top.parent().is_some() && top != resolved(home));
        let plain = |root: &Path| Self::plain(root, home);
        match dir.ancestors().find_map(|top| Some((top, common_git_dir(top)?))).filter(|(top, _)| is_own(top)) {
            Some((worktree, (git_dir, is_linked))) => {
                let root = main_checkout(&git_dir).unwrap_or(if is_linked { git_dir.clone() } else { worktree.into() });
                Self { root, git_dir: Some(git_dir), ..plain(worktree) }
            }
            None => plain(dir.ancestors().find(|top| top.join(".handoff").is_dir() && is_own(top)).unwrap_or(&dir)),
        }
    }

    /// The project whose root is `root`, without looking at the disk.
    pub fn plain(root: &Path, home: &Path) -> Self {
        Self { root: root.into(), worktree: root.into(), git_dir: None, home: home.into() }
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
        (!nearest.exists() || comparable(&Self::at(cwd, &self.home).root) == comparable(&self.root)).then(|| nearest.clone())
    }
}

/// A submodule's git folder lies apart and names its checkout; a bare repository has none.
fn main_checkout(git_dir: &Path) -> Option<PathBuf> {
    if git_dir.ends_with(".git") {
        return git_dir.parent().map(Path::to_owned);
    }
    let config = fs::read_to_string(git_dir.join("config")).ok()?;
    config.lines().find_map(|line| line.trim().strip_prefix("worktree = ")).map(|path| resolved(&git_dir.join(path)))
}

/// The repository's git folder, and whether `top` is a linked worktree of it.
fn common_git_dir(top: &Path) -> Option<(PathBuf, bool)> {
    let dot_git = top.join(".git");
    if fs::metadata(&dot_git).ok()?.is_dir() {
        return Some((dot_git, false));
    }
    let own = top.join(fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    Some((resolved(&own.join(common.trim())), !common.is_empty()))
}

/// A path in the form in which this system's file names compare.
pub fn comparable(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(any(windows, target_os = "macos")) { text.to_lowercase().replace('\\', "/") } else { text.into_owned() }
}
