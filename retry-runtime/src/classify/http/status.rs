//! Classes of HTTP statuses.

use http::{HeaderMap, HeaderValue, StatusCode};

use super::retry_after;
use crate::{Classify, Failure};

impl Classify for StatusCode {
    fn classify(&self) -> Failure {
        Failure::from_http_status(self.as_u16())
    }
}

/// Classifies a response by its status, its delay hint and its `x-should-retry` header.
///
/// The response is taken as the answer to the request that was sent. If the client may have followed
/// a redirect on the way, add [`Failure::with_perhaps_applied`].
pub fn classify_response(status: StatusCode, headers: &HeaderMap) -> Failure {
    let by_status = status.classify();
    let failure = match headers.get("x-should-retry").map(HeaderValue::as_bytes) {
        Some(b"false") => by_status.with_retry_forbidden(),
        Some(b"true") if !by_status.class().is_transient() => Failure::unavailable(),
        _ => by_status,
    };
    failure.with_retry_after(retry_after(headers))
}
