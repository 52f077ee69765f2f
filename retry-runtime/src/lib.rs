//! Classified, deadline-aware retries for functions, declared in retry.toml.
//!
//! Declare a policy in a `retry.toml` beside `Cargo.toml`, and name it on a function whose body is
//! one attempt: `#[retry(policy = "fetch")]`.
//!
//! | To | See |
//! |---|---|
//! | Retry a function | [`retry`], and its arguments' types [`Limits`] and [`Decision`] |
//! | Say which errors are transient | [`Classify`](derive@Classify), [`Failure`], [`classify()`] |
//! | Learn why a call stopped | [`Error`], [`Stop`] |
//! | Read the attempt's number and time left | [`attempt()`] |
//! | Keep an effect from being repeated | [`mark_applied`], [`propagate`] |
//! | Record calls | [`telemetry`] |
//!
//! The features `reqwest`, `http`, `hyper`, `tonic`, `sqlx` and `eyre` classify those crates'
//! errors, `call-log` writes records as JSON Lines, and `testing` injects failures.

mod budget;
mod call;
mod classify;
mod clock;
mod error;
mod limits;
mod scope;
mod shape;
mod site;
pub mod telemetry;
#[cfg(feature = "testing")]
pub mod testing;
mod timer;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use call::Decision;
#[cfg(feature = "http")]
pub use classify::http;
pub use classify::{Classified, Classify, ClassifyAs, Failure, TimedOut, classify};
pub use error::{Error, Stop};
pub use limits::Limits;
pub use retry_macros::{Classify, retry};
pub use retry_policy::Class;
pub use scope::{Attempt, Number, Propagate, attempt, mark_applied, propagate, propagate_blocking};

/// What classification's macros expand to. Not part of the public API.
#[doc(hidden)]
pub mod __classify {
    pub use crate::classify::{dispatch, registry};
}

/// What `#[retry]` expands to. Not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use std::borrow::Cow;

    pub use retry_policy::{Attempts, Backoff, Budget, ClassSet, Jitter, Nested, Policy};

    pub use crate::call::{Call, lend};
    pub use crate::shape::{BodyType, ChoosePlain, ChooseUntimed, declared};
    pub use crate::site::Site;

    /// The traits whose methods an expansion calls, without their names.
    pub mod methods {
        pub use crate::classify::dispatch::methods::*;
        pub use crate::shape::{ChoosePlain as _, ChooseUntimed as _};
    }
}

/// No lock here is held while a user's code runs, so a poisoned one still guards whole data.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
