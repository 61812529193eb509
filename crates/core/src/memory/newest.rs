//! The session that a command means when none is named.

use std::path::Path;

use super::{Entry, Library};
use crate::error::Error;
use crate::session::{Session, Standing};
use crate::sources::{Found, Options};

impl Library {
    /// The newest session that is a person's real work, or else the best there is. Reads only as
    /// far as it must; a transcript that cannot be read goes to `skipped`.
    pub fn newest(
        &self,
        options: &Options,
        is_wanted: impl Fn(&Found) -> bool,
        skipped: &mut Vec<Error>,
    ) -> Option<(&Entry, Session)> {
        let worktrees = self.project.worktrees();
        let is_here = |entry: &&Entry| {
            self.project.worktree_of(Path::new(&entry.found.cwd), &worktrees).is_some_and(|top| top == self.project.worktree)
        };
        let wanted = || self.entries.iter().filter(|entry| is_wanted(&entry.found));
        let mut best: Option<(Standing, &Entry, Session)> = None;
        // A task belongs to one worktree, so another's is taken only if this one has none.
        for entry in wanted().filter(is_here).chain(wanted().filter(|entry| !is_here(entry))) {
            let floor = best.as_ref().map_or(Standing::Subagent, |(standing, ..)| *standing);
            if entry.is_current && entry.outline.as_ref().is_none_or(|outline| outline.standing <= floor) {
                continue;
            }
            match self.read(entry, options).map(|session| (session.outline().standing, session)) {
                Ok((Standing::Real, session)) => return Some((entry, session)),
                Ok((standing, session)) if standing > floor => best = Some((standing, entry, session)),
                Err(error) if !error.is_empty_session() => skipped.push(error),
                _ => {}
            }
        }
        best.map(|(_, entry, session)| (entry, session))
    }
}
