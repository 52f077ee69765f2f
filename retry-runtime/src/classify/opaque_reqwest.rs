//! A `reqwest::Error` that cannot be downcast: the feature is off, it is another version of the
//! crate, or thiserror's `#[error(transparent)]` hides it. Its message is all there is to go by.
//!
//! Passing over it would be unsafe, since the refused connection beneath it would look like proof
//! that nothing was sent.

use super::Failure;
use super::chain::Link;

/// What a link's message shows it to be.
pub(super) enum OpaqueReqwest {
    /// The error of `error_for_status`.
    Status(Failure),
    /// The exchange broke off. The links beneath say why.
    Request,
    /// reqwest's own timeout, if it lies beneath a `Request`.
    TimedOut,
}

impl OpaqueReqwest {
    pub(super) fn read(link: &Link) -> Option<Self> {
        let message = link.to_string();
        let after = |starts: [&str; 2]| {
            starts
                .into_iter()
                .find_map(|start| message.strip_prefix(start))
        };
        if let Some(rest) = after(["HTTP status client error (", "HTTP status server error ("]) {
            let failure = Failure::from_http_status(rest.get(..3)?.parse().ok()?);
            return Some(Self::Status(after_unknown_hops(failure)));
        }
        if after(["error sending request", "request or response body error"]).is_some() {
            return Some(Self::Request);
        }
        (message == "operation timed out").then_some(Self::TimedOut)
    }
}

/// A connection error or a 429 proves nothing about a request that may have been redirected.
pub(super) fn after_unknown_hops(last_hop: Failure) -> Failure {
    if last_hop.class().is_transient() {
        last_hop.with_perhaps_applied()
    } else {
        last_hop
    }
}
