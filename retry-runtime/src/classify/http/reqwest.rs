//! Classes of `reqwest::Error`.

use std::error::Error as _;

use crate::classify::chain::{classify_cause, classify_connect};
use crate::classify::opaque_reqwest::after_unknown_hops;
use crate::{Class, Classify, Failure};

impl Classify for reqwest::Error {
    fn classify(&self) -> Failure {
        // Even after a redirect, the error names only the first URL.
        Redirect::Unknown.qualify(of_last_hop(self))
    }
}

/// Whether a failed request had been redirected. If so, the first server may have acted on it,
/// whatever the last one said.
#[derive(Clone, Copy)]
pub(super) enum Redirect {
    No,
    Yes,
    Unknown,
}

impl Redirect {
    pub(super) fn qualify(self, last_hop: Failure) -> Failure {
        match self {
            Self::Yes => last_hop.with_perhaps_applied(),
            Self::Unknown => after_unknown_hops(last_hop),
            Self::No => last_hop,
        }
    }
}

pub(super) fn of_last_hop(error: &reqwest::Error) -> Failure {
    if let Some(status) = error.status() {
        return status.classify();
    }
    if error.is_builder() {
        return Failure::permanent();
    }
    // Before `is_timeout`, which also holds for a connection that timed out with nothing sent.
    if error.is_connect() {
        return classify_connect(error.source());
    }
    if error.is_timeout() {
        return Failure::timeout();
    }
    // A connection lost in the middle of the body is `is_decode`, like JSON of the wrong shape.
    // Only the cause tells them apart.
    let cause = classify_cause(error.source());
    let failure = match cause.class() {
        Class::Unclassified if error.is_request() || error.is_body() => Failure::unavailable(),
        Class::Unclassified => Failure::permanent(),
        _ => cause,
    };
    failure.with_perhaps_applied()
}
