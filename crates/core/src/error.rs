//! The library's one error type.

use std::io;
use std::path::Path;

/// A failure whose message names its cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Zip(#[from] zip::result::ZipError),
    /// A session file that its client opened and never wrote a turn to.
    #[error("the session holds no conversation")]
    Empty,
    #[error("{0}")]
    Refused(String),
    #[error("{path}: {cause}")]
    At { path: String, cause: Box<Error> },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn is_empty_session(&self) -> bool {
        match self {
            Self::At { cause, .. } => cause.is_empty_session(),
            other => matches!(other, Self::Empty),
        }
    }
}

/// Adds the file that an error is about.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| match cause.into() {
            placed @ Error::At { .. } => placed,
            cause => Error::At { path: path.display().to_string(), cause: Box::new(cause) },
        })
    }
}

/// Returns an [`Error::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Refused(format!($($message)*)))
    };
}
pub(crate) use refuse;
