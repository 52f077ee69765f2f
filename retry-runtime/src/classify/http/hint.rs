//! Reads how long a server asked its client to wait.

use std::time::{Duration, SystemTime};

use http::HeaderMap;
use http::header::{DATE, RETRY_AFTER};

/// OpenAI's and Anthropic's, Azure's, and AWS's. They are finer than `Retry-After`, so they win.
const IN_MILLISECONDS: [&str; 3] = ["retry-after-ms", "x-ms-retry-after-ms", "x-amz-retry-after"];

/// The wait that a response's headers ask for.
///
/// A hint in milliseconds comes first, then `Retry-After` as seconds or in any of the three forms of
/// an HTTP date. A date is measured from the response's own `Date`, so the two clocks need not
/// agree. A malformed value is ignored, one too large to hold is [`Duration::MAX`], and of repeated
/// headers the longest counts.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let in_milliseconds = IN_MILLISECONDS
        .into_iter()
        .flat_map(|name| values(headers, name));
    in_milliseconds
        .filter_map(|value| decimal(value, 1000.0))
        .max()
        .or_else(|| {
            values(headers, RETRY_AFTER.as_str())
                .filter_map(|value| decimal(value, 1.0).or_else(|| until(value, headers)))
                .max()
        })
}

fn values<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    headers
        .get_all(name)
        .into_iter()
        .filter_map(|value| value.to_str().ok())
        .map(str::trim)
}

fn decimal(value: &str, units_per_second: f64) -> Option<Duration> {
    // `f64` would also take signs, exponents, "inf" and "nan".
    if !value
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
    {
        return None;
    }
    let seconds = value.parse::<f64>().ok()? / units_per_second;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn until(date: &str, headers: &HeaderMap) -> Option<Duration> {
    let then = httpdate::parse_http_date(date).ok()?;
    let sent = values(headers, DATE.as_str()).find_map(|date| httpdate::parse_http_date(date).ok());
    Some(
        then.duration_since(sent.unwrap_or_else(SystemTime::now))
            .unwrap_or_default(),
    )
}
