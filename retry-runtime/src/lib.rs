//! Classified, deadline-aware retries for functions, declared in retry.toml.

mod classify;

#[cfg(feature = "http")]
pub use classify::http;
pub use classify::{Classified, Classify, ClassifyAs, Failure, TimedOut, classify};
pub use retry_macros::Classify;
pub use retry_policy::Class;

/// What classification's macros expand to. Not part of the public API.
#[doc(hidden)]
pub mod __classify {
    pub use crate::classify::{dispatch, registry};
}
