//! Classes of `hyper::Error`, which lies beneath both reqwest and tonic.

use super::{Classify, Failure};

impl Classify for hyper::Error {
    fn classify(&self) -> Failure {
        if self.is_timeout() {
            Failure::timeout()
        } else if self.is_parse() || self.is_user() || self.is_body_write_aborted() {
            Failure::permanent().with_perhaps_applied()
        } else {
            // `is_canceled` and `is_incomplete_message` too: neither proves that nothing was sent.
            Failure::unavailable()
        }
    }
}
