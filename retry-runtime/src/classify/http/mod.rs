//! HTTP failures: statuses, the server's delay hints and, with the `reqwest` feature, a client
//! that reports both.

#[cfg(feature = "reqwest")]
mod client;
#[cfg(feature = "reqwest")]
mod error;
mod hint;
#[cfg(feature = "reqwest")]
mod reqwest;
mod status;

#[cfg(feature = "reqwest")]
pub use client::{Client, error_for_status};
#[cfg(feature = "reqwest")]
pub use error::HttpError;
pub use hint::retry_after;
pub use status::classify_response;
