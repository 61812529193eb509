//! The files that claude-handoff kept, and their copies in a checkout.

use std::path::{Path, PathBuf};

use super::{History, SEAL, STAMP, Sticky};
use crate::env::Env;
use crate::error::Result;
use crate::files;
use crate::git::Started;
use crate::memory::Library;
use crate::project::Project;
use crate::sources::claude::{folder_name, home};
use crate::text::{between, digest, file_stem};

/// Two folders can have one encoded name, as `a-b` and `a/b` do. The second then gets a suffix.
pub fn stored_path(env: &Env, root: &Path) -> PathBuf {
    let (root, folder) = (root.to_string_lossy(), home(env).join("briefs"));
    let name = folder_name(&root);
    let (plain, suffixed) = (folder.join(format!("{name}.md")), folder.join(format!("{name}-{}.md", digest(&root, 8))));
    let text = files::load_text(&plain).ok().flatten().unwrap_or_default();
    let is_anothers = between(&text, "# Project brief: ", "\n").is_some_and(|other| other != root && folder_name(other) == name);
    if is_anothers || suffixed.exists() { suffixed } else { plain }
}

/// Where `--hook-stdin` keeps a session's note.
pub fn session_note_path(env: &Env, session: &str) -> PathBuf {
    home(env).join("handoffs").join(format!("{}.md", file_stem(session)))
}

/// Whether a text is a brief of ours or of claude-handoff's that nobody has edited since.
pub fn is_untouched(text: &str) -> bool {
    let Some(start) = text.find(STAMP).filter(|start| *start == 0 || text.starts_with("---\ncaptured_at:")) else { return false };
    text[start..].split_once(SEAL).is_none_or(|(body, seal)| seal.trim() == format!("{} -->", digest(body, 12)))
}

/// Writes a project's brief to its store, and over the copies in the checkout that nobody has edited.
/// Returns the files written. A hook passes `spares_tracked`, so that `git status` stays clean.
pub fn store(env: &Env, project: &Project, brief: &str, spares_tracked: bool) -> Result<Vec<PathBuf>> {
    let path = stored_path(env, &project.root);
    // claude-handoff's briefs have no seal, so nothing says that nobody edited them.
    let back_up = |old: &str| match is_untouched(old) && old.contains(SEAL) {
        true => Ok(()),
        false => files::write(&path.with_extension(format!("{}.bak", digest(old, 6))), old.as_bytes(), files::Kind::Private),
    };
    files::load_text(&path)?.iter().try_for_each(|old| back_up(old))?;
    files::write(&path, brief.as_bytes(), files::Kind::Private)?;
    let mut written = vec![path.clone()];
    for (copy, front) in
        [("BRIEF.md", String::new()), ("raw/project-memory.md", crate::note::graphify_front_matter(env.now, None))]
    {
        let Ok(path) = crate::notebook::inside(&project.worktree, copy) else { continue };
        if let Some(old) = files::load_text(&path)?.filter(|old| is_untouched(old))
            && !(spares_tracked && crate::git::is_tracked(&project.worktree, copy))
        {
            back_up(&old)?;
            files::write(&path, (front + brief).as_bytes(), files::Kind::Document)?;
            written.push(path);
        }
    }
    Ok(written)
}

/// Brings a stored brief up to date, if there is one; `amend` may change what it passes on.
pub fn refresh(env: &Env, library: &Library, spares_tracked: bool, amend: impl FnOnce(&mut Sticky)) -> Result<()> {
    let Some(old) = files::load_text(&stored_path(env, &library.project.root))?.filter(|old| old.starts_with(STAMP)) else {
        return Ok(());
    };
    let mut sticky = Sticky::of(&old);
    amend(&mut sticky);
    let history = History::of(env, library, &sticky.choose(library, env.now)?, Started::at(&library.project))?;
    store(env, &library.project, &history.markdown(&sticky, env.now), spares_tracked).map(drop)
}
