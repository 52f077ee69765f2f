//! Statuses and delay hints, without a server.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, HeaderValue, StatusCode};
use retry_runtime::http::{classify_response, retry_after};
use retry_runtime::{Class, Classify, Failure};

const SENT: (&str, &str) = ("date", "Sun, 06 Nov 1994 08:49:07 GMT");
const DATE_FORMS: [&str; 3] = [
    "Sun, 06 Nov 1994 08:49:37 GMT",
    "Sunday, 06-Nov-94 08:49:37 GMT",
    "Sun Nov  6 08:49:37 1994",
];

fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
    pairs
        .iter()
        .map(|(name, value)| {
            (
                name.parse().unwrap(),
                HeaderValue::from_bytes(value.as_bytes()).unwrap(),
            )
        })
        .collect()
}

fn hint(pairs: &[(&str, &str)]) -> Option<Duration> {
    retry_after(&headers(pairs))
}

fn milliseconds(count: u64) -> Option<Duration> {
    Some(Duration::from_millis(count))
}

#[test]
fn statuses() {
    for (class, statuses) in [
        (Class::Throttled, &[429, 529][..]),
        (Class::Timeout, &[408]),
        (Class::Missing, &[404]),
        (Class::Unavailable, &[500, 502, 503, 504, 520, 599]),
        (
            Class::Permanent,
            &[400, 401, 403, 409, 410, 422, 425, 501, 505],
        ),
        (Class::Unclassified, &[200, 304, 999]),
    ] {
        for &status in statuses {
            assert_eq!(
                StatusCode::from_u16(status).unwrap().classify().class(),
                class,
                "{status}"
            );
        }
    }
}

#[test]
fn x_should_retry_overrides_the_status() {
    let told = |status, word| classify_response(status, &headers(&[("x-should-retry", word)]));
    assert_eq!(
        told(StatusCode::BAD_GATEWAY, "false"),
        Failure::unavailable().with_retry_forbidden()
    );
    assert_eq!(told(StatusCode::CONFLICT, "true"), Failure::unavailable());
    assert_eq!(
        told(StatusCode::TOO_MANY_REQUESTS, "true"),
        Failure::throttled()
    );
    assert_eq!(told(StatusCode::CONFLICT, "perhaps"), Failure::permanent());
}

#[test]
fn seconds_and_milliseconds() {
    assert_eq!(hint(&[]), None);
    assert_eq!(hint(&[("retry-after", "120")]), milliseconds(120_000));
    assert_eq!(hint(&[("retry-after", " 007\t")]), milliseconds(7000));
    assert_eq!(hint(&[("retry-after", "0")]), milliseconds(0));
    assert_eq!(hint(&[("retry-after", "1.5")]), milliseconds(1500));
    assert_eq!(
        hint(&[("retry-after-ms", "0.25")]),
        Some(Duration::from_micros(250))
    );
    for name in ["retry-after-ms", "x-ms-retry-after-ms", "x-amz-retry-after"] {
        assert_eq!(
            hint(&[("retry-after", "2"), (name, "1234")]),
            milliseconds(1234)
        );
        assert_eq!(
            hint(&[("retry-after", "2"), (name, "soon")]),
            milliseconds(2000)
        );
    }
}

#[test]
fn a_date_in_any_form_is_measured_on_the_servers_clock() {
    for date in DATE_FORMS {
        assert_eq!(
            hint(&[SENT, ("retry-after", date)]),
            milliseconds(30_000),
            "{date}"
        );
    }
}

#[test]
fn without_a_date_header_the_local_clock_counts() {
    assert_eq!(hint(&[("retry-after", DATE_FORMS[0])]), milliseconds(0));
    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    let wait = hint(&[("date", "today"), ("retry-after", &tomorrow)]).unwrap();
    assert!((86_000..=86_400).contains(&wait.as_secs()), "{wait:?}");
}

#[test]
fn the_longest_of_repeated_headers_counts() {
    let repeated = [
        ("retry-after", "3"),
        ("retry-after", "9"),
        ("retry-after", "x"),
    ];
    assert_eq!(hint(&repeated), milliseconds(9000));
}

#[test]
fn an_enormous_hint_saturates() {
    for digits in [30, 400, 100_000] {
        assert_eq!(
            hint(&[("retry-after", &"9".repeat(digits))]),
            Some(Duration::MAX)
        );
        assert_eq!(
            hint(&[("retry-after-ms", &"9".repeat(digits))]),
            Some(Duration::MAX)
        );
    }
}

#[test]
fn a_malformed_hint_is_ignored() {
    for value in [
        "",
        ".",
        "-1",
        "+1",
        "1e3",
        "inf",
        "NaN",
        "1.2.3",
        "5s",
        "0x10",
        "1 2",
        "\u{661}\u{662}",
        "Sun, 31 Feb 1994 08:49:37 GMT",
        "Sun, 06 Nov 0000 08:49:37 GMT",
        "Sun, 00 Nov 1994 08:49:37 GMT",
        "1994-11-06T08:49:37Z",
    ] {
        assert_eq!(hint(&[("retry-after", value)]), None, "{value:?}");
    }
}

#[test]
fn a_mangled_hint_is_read_only_if_it_is_still_a_number_or_a_date() {
    let mut random = fastrand::Rng::with_seed(1);
    let seeds = [&DATE_FORMS[..], &["120", "0.5", "18446744073709551615"]].concat();
    for _ in 0..20_000 {
        let mut bytes = random.choice(&seeds).unwrap().as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=bytes.len());
            let end = (start + random.usize(..2)).min(bytes.len());
            let byte = if random.bool() {
                random.u8(b'0'..=b'9')
            } else {
                random.u8(b' '..)
            };
            bytes.splice(start..end, (random.u8(..4) > 0).then_some(byte));
        }
        let Ok(value) = HeaderValue::from_bytes(&bytes) else {
            continue;
        };
        let mut headers = headers(&[SENT]);
        headers.insert("retry-after", value);
        let text = String::from_utf8_lossy(&bytes);
        match (retry_after(&headers), text.trim_ascii().parse::<u32>()) {
            (wait, Ok(seconds)) if !text.contains('+') => {
                assert_eq!(wait, Some(Duration::from_secs(seconds.into())), "{text:?}");
            }
            (Some(_), _) => {
                let is_number = text.trim().parse::<f64>().is_ok();
                assert!(
                    is_number || httpdate::parse_http_date(&text).is_ok(),
                    "{text:?}"
                );
            }
            (None, _) => {}
        }
    }
}
