//! Why a workspace could not be checked at all.

use std::ops::Range;
use std::path::{Path, PathBuf};

/// A reason why the workspace cannot be checked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No manifest was found.
    #[error("could not find `Cargo.toml` in `{}` or any parent directory", .0.display())]
    NoManifest(PathBuf),
    /// A file could not be read.
    #[error("cannot read `{}`: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// A manifest, lock file, `retry.toml` or baseline is not valid.
    #[error("invalid `{}`: {message}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// Its contents.
        text: String,
        /// The bytes at fault, if they are known.
        span: Option<Range<usize>>,
        /// What is wrong.
        message: String,
    },
}

impl Error {
    /// An error at the bytes `span` of the file at `path`, which holds `text`.
    pub fn invalid(
        path: &Path,
        text: &str,
        span: Option<Range<usize>>,
        message: impl Into<String>,
    ) -> Self {
        Self::Invalid {
            path: path.into(),
            text: text.into(),
            span,
            message: message.into(),
        }
    }

    /// A fault found in `text`, the contents of `path`, in the words that the compiler shows.
    pub fn at(path: &Path, text: &str, fault: retry_policy::reader::Error) -> Self {
        Self::invalid(path, text, Some(fault.span.clone()), fault.to_string())
    }

    /// The error of reading `text`, the contents of `path`, as TOML.
    pub fn toml(path: &Path, text: &str, error: &toml::de::Error) -> Self {
        Self::invalid(path, text, error.span(), error.message())
    }
}
