//! Reading text as people save it, and the one way in which files are written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{At, Result, refuse};

/// The most text taken from one paste, note or settings file.
pub const TEXT_LIMIT: u64 = 64 << 20;

/// Whose file it is, which decides its permissions and what a power cut may cost.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A person's document: ordinary permissions, flushed to disk.
    Document,
    /// Our own state: for this user only, and not flushed, because it is written in bulk.
    Private,
}

/// Decodes UTF-8, or UTF-16 behind a byte order mark, and gives every line a plain `\n`.
pub fn read_text(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    input.take(TEXT_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > TEXT_LIMIT {
        refuse!("the text is over the limit of {} MB", TEXT_LIMIT >> 20);
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}

/// A file's text, or `None` if there is no such file.
pub fn load_text(path: &Path) -> Result<Option<String>> {
    absent_as_none(File::open(path)).at(path)?.map(|file| read_text(file).at(path)).transpose()
}

pub fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// The entries of a folder; one that is missing has none.
pub fn entries(dir: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten()
}

/// Replaces a file's content all at once, keeping its symlink and its mode.
pub fn write(path: &Path, content: &[u8], kind: Kind) -> Result<()> {
    replace(path, content, kind).at(path)
}

fn replace(path: &Path, content: &[u8], kind: Kind) -> io::Result<()> {
    let existing = absent_as_none(fs::metadata(path))?;
    if existing.as_ref().is_some_and(|old| !old.is_file()) {
        // A pipe or a device such as /dev/null must stay what it is.
        return fs::write(path, content);
    }
    let target = if existing.is_some() { dunce::canonicalize(path)? } else { std::path::absolute(path)? };
    let dir = target.parent().unwrap_or(Path::new("."));
    make_dir(dir, kind)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".handoff-tmp");
    #[cfg(unix)]
    if kind == Kind::Document {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut file = builder.tempfile_in(dir)?;
    if let Some(old) = existing {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(content)?;
    if kind == Kind::Document {
        file.as_file().sync_data()?;
    }
    // On Windows a virus scanner or a reader can hold the target for a moment.
    #[cfg(windows)]
    for _ in 0..20 {
        match file.persist(&target) {
            Ok(_) => return Ok(()),
            Err(held) => file = held.file,
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    file.persist(&target).map(drop).map_err(|failed| failed.error)
}

pub fn make_dir(dir: &Path, kind: Kind) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    if kind == Kind::Private {
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    }
    builder.recursive(true).create(dir)
}

/// Takes an exclusive lock, which the system releases when the file closes or its holder dies.
pub fn lock(path: &Path, patience: Duration) -> Result<File> {
    let file = File::options().create(true).append(true).read(true).open(path).at(path)?;
    let deadline = Instant::now() + patience;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(fs::TryLockError::Error(error)) => return Err(error).at(path),
            Err(_) if Instant::now() >= deadline => refuse!("{} is held by another handoff process", path.display()),
            Err(_) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// The path with symlinks resolved, or as given if it no longer exists.
pub fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
