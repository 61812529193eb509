//! The state of a checkout, from the user's own `git`.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use jiff::Timestamp;

use crate::redact::{Clean, Redactor};

const DEADLINE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
pub struct GitState {
    pub branch: Clean,
    /// Empty before the first commit.
    pub head: Clean,
    pub uncommitted: Vec<Clean>,
    /// Commits made after the session that the note is about.
    pub commits_since: usize,
}

/// What git prints, or `None` if it is absent, fails or takes too long.
pub fn run(dir: &Path, args: &[&str]) -> Option<String> {
    // A repository's own config must not get to run a program.
    let safe = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"];
    let output =
        crate::process::run(Command::new("git").args(safe).args(args).current_dir(dir).stderr(Stdio::null()), b"", DEADLINE)
            .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Whether git tracks a file, so that changing it would show in `git status`. If git cannot say, it does.
pub fn is_tracked(dir: &Path, file: &str) -> bool {
    dir.ancestors().any(|top| top.join(".git").exists()) && run(dir, &["ls-files", file]).is_none_or(|listed| !listed.is_empty())
}

/// A `git status` that runs while its caller does other work.
#[derive(Default)]
pub struct Started(Option<std::thread::JoinHandle<Option<GitState>>>);

impl Started {
    pub fn at(project: &crate::project::Project) -> Self {
        let dir = project.git_dir.as_ref().map(|_| project.worktree.clone());
        Self(dir.map(|dir| std::thread::spawn(move || GitState::read(&dir, &Redactor::default()))))
    }

    pub fn finish(self) -> Option<GitState> {
        self.0?.join().ok()?
    }
}

impl GitState {
    pub fn read(dir: &Path, redactor: &Redactor) -> Option<Self> {
        let status = run(dir, &["status", "--porcelain=v2", "--branch", "--no-renames", "--no-ahead-behind", "-z"])?;
        let mut state = Self::default();
        for entry in status.split('\0') {
            if let Some(head) = entry.strip_prefix("# branch.oid ").filter(|head| *head != "(initial)") {
                state.head = redactor.clean(head.get(..7).unwrap_or(head));
            } else if let Some(branch) = entry.strip_prefix("# branch.head ") {
                state.branch = redactor.clean(branch);
            } else if let Some(fields) =
                [("1 ", 9), ("u ", 11), ("? ", 2)].iter().find_map(|(mark, fields)| entry.starts_with(mark).then_some(*fields))
            {
                state.uncommitted.extend(entry.splitn(fields, ' ').last().map(|path| redactor.clean(path)));
            }
        }
        Some(state)
    }

    /// Counts the commits made after a time.
    pub fn since(mut self, dir: &Path, time: Option<Timestamp>) -> Self {
        // If HEAD's log has not grown since then, nothing was committed and git need not run.
        let moved =
            dir.join(".git/logs/HEAD").metadata().and_then(|log| log.modified()).ok().and_then(|at| Timestamp::try_from(at).ok());
        if let Some(time) = time.filter(|time| !self.head.is_empty() && moved.is_none_or(|moved| moved > *time)) {
            let count = run(dir, &["rev-list", "--count", &format!("--max-age={}", time.as_second() + 1), "HEAD"]);
            self.commits_since = count.and_then(|count| count.trim().parse().ok()).unwrap_or(0);
        }
        self
    }
}
