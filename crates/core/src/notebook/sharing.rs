//! Sharing a notebook through git: what stays private, and how two clones' logs merge.

use std::path::Path;

use crate::files::{self, Kind};
use crate::git;

pub const FILES: [(&str, &str); 2] = [
    (
        ".gitignore",
        "# Private to one person or one machine\ntranscript.md\ntranscript.jsonl\ntool-history.jsonl\ningested-context.md\nidentity.md\nenvironment.md\nfiles.json\nbackups/\n*.lock\n.handoff-tmp*\n",
    ),
    (".gitattributes", "# Both sides' entries are kept\n*.md merge=union\n"),
];

/// Git's own union merge lines up what two new entries have in common, and so shuffles them
/// together. With `--diff3` it keeps each side whole, but only a clone's own config can ask for that.
pub fn teach_git_to_merge(git_dir: &Path, top: &Path) {
    let lines = "**/.handoff/*.md merge=handoff-log\n**/.handoff/meta.json merge=handoff-ours";
    let attributes = git_dir.join("info/attributes");
    if std::fs::read_to_string(&attributes).is_ok_and(|text| text.contains(lines)) {
        return;
    }
    let drivers =
        [("merge.handoff-log.driver", "git merge-file --union --diff3 %A %O %B"), ("merge.handoff-ours.driver", "true")];
    // In an agent's sandbox `.git` is read-only, and the next write from outside it does this.
    if drivers.iter().all(|(name, command)| git::run(top, &["config", "--local", name, command]).is_some()) {
        add_line(&attributes, lines);
    }
}

/// Keeps a file out of `git status` without changing anything that is tracked.
pub fn ignore_locally(git_dir: &Path, pattern: &str) -> bool {
    add_line(&git_dir.join("info/exclude"), pattern)
}

fn add_line(path: &Path, line: &str) -> bool {
    let Ok(old) = files::absent_as_none(std::fs::read_to_string(path)).map(Option::unwrap_or_default) else { return false };
    let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
    old.lines().any(|known| known == line) || files::write(path, format!("{old}{gap}{line}\n").as_bytes(), Kind::Document).is_ok()
}
