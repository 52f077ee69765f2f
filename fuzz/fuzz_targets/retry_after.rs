//! Any response headers give a verdict, and any hint gives a wait that keeps to the deadline.
//!
//! The input is one header value a line, in the order of `NAMES`. A line such as
//! `Sun, 06 Nov 1994 08:49:37 GMT` in `fuzz/corpus/retry_after` gets it to dates sooner.
#![no_main]

use std::time::Duration;

use http::{HeaderMap, HeaderValue, StatusCode};
use retry_policy::Policy;
use retry_runtime::http::classify_response;

const NAMES: [&str; 7] = [
    "retry-after",
    "date",
    "retry-after",
    "retry-after-ms",
    "x-ms-retry-after-ms",
    "x-amz-retry-after",
    "x-should-retry",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut headers = HeaderMap::new();
    for (name, line) in NAMES.into_iter().zip(bytes.split(|&byte| byte == b'\n')) {
        if let Ok(value) = HeaderValue::from_bytes(line) {
            headers.append(name, value);
        }
    }
    let hint = classify_response(StatusCode::TOO_MANY_REQUESTS, &headers).retry_after();

    if bytes.iter().all(u8::is_ascii_digit)
        && let Ok(seconds) = String::from_utf8_lossy(bytes).parse::<u32>()
    {
        assert_eq!(hint, Some(Duration::from_secs(seconds.into())));
    }
    if let Some(hint) = hint {
        assert!(bytes.iter().any(u8::is_ascii_digit));
        check_wait(hint);
    }
});

fn check_wait(hint: Duration) {
    for deadline in [None, Some(Duration::from_secs(90)), Some(Duration::MAX)] {
        let policy = Policy {
            deadline,
            ..Policy::ONCE
        };
        if let Some(wait) = policy.hinted_wait(Duration::ZERO, hint, deadline, 0.999) {
            assert!(wait >= hint && wait - hint <= hint / 5);
            assert!(deadline.is_none_or(|deadline| wait < deadline));
        }
    }
}
