//! The error type of the crate. A message states the cause, the location and the remedy.

use std::io;
use std::path::{Path, PathBuf};

/// Any failure of this crate.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file operation failed.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The underlying error.
        source: io::Error,
    },
    /// The input data is malformed.
    #[error("{0}")]
    Data(String),
    /// The arguments are invalid or inconsistent.
    #[error("{0}")]
    Usage(String),
    /// The lexicon exceeds its memory limit.
    #[error("the lexicon of {word_count} words requires {byte_count} bytes, which exceeds its limit")]
    LexiconLimitExceeded {
        /// The number of distinct words.
        word_count: usize,
        /// Their memory usage.
        byte_count: usize,
    },
    /// A step other than the lexicon and the token stream exceeds its memory limit.
    #[error("{0}")]
    MemoryLimitExceeded(String),
    /// The token stream exceeds its memory limit and must be stored on disk.
    #[error("the token stream exceeds its memory limit")]
    TokenLimitExceeded,
    /// The progress callback canceled the call.
    #[error("interrupted")]
    Interrupted,
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Returns an adapter for `map_err` that attaches `path` to an I/O error.
    pub fn with_path(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    pub(crate) fn at_line(file_name: &str, line: u64, message: &str) -> Self {
        Self::Data(format!("{file_name}, line {line}: {message}"))
    }

    pub(crate) fn corrupt_work_file() -> Self {
        Self::Data("a work file is damaged. Run the job again.".into())
    }
}
