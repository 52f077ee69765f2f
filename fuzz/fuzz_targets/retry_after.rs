//! Whatever a server sends as a hint, the wait covers it and ends before the deadline, or is none.
#![no_main]

use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use retry_policy::Policy;

const HEADERS: [&str; 3] = ["retry-after", "date", "retry-after-ms"];

libfuzzer_sys::fuzz_target!(|lines: &[u8]| {
    let mut headers = HeaderMap::new();
    for (name, value) in HEADERS.into_iter().zip(lines.split(|&byte| byte == b'\n')) {
        if let Ok(value) = HeaderValue::from_bytes(value) {
            headers.insert(name, value);
        }
    }
    let Some(hint) = retry_runtime::http::retry_after(&headers) else {
        return;
    };
    for deadline in [None, Some(Duration::from_secs(60))] {
        let policy = Policy {
            deadline,
            ..Policy::ONCE
        };
        if let Some(wait) = policy.hinted_wait(Duration::ZERO, hint, deadline, 0.999) {
            assert!(hint <= wait && deadline.is_none_or(|deadline| wait < deadline));
        }
    }
});
