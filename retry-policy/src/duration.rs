//! Saturating arithmetic on durations, and how they are written.

use std::time::Duration;

/// The longest duration that `retry.toml` accepts.
pub const MAX_DURATION: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Writes a duration exactly, in a form that `retry.toml` accepts: `250ms`, `2300ms`, `15m 45s`.
pub fn format_duration(duration: Duration) -> String {
    const MILLISECOND: u128 = 1_000_000;
    const SECOND: u128 = 1000 * MILLISECOND;
    const UNITS: [(&str, u128); 7] = [
        ("d", 24 * 60 * 60 * SECOND),
        ("h", 60 * 60 * SECOND),
        ("m", 60 * SECOND),
        ("s", SECOND),
        ("ms", MILLISECOND),
        ("us", 1000),
        ("ns", 1),
    ];
    let mut rest = duration.as_nanos();
    if rest == 0 {
        return "0s".to_owned();
    }
    // Timeouts of a few seconds are thought of in milliseconds: `2300ms`, not `2s 300ms`.
    let in_milliseconds = rest < 60 * SECOND && !rest.is_multiple_of(SECOND);
    let mut parts = Vec::new();
    for (unit, size) in UNITS {
        if rest >= size && !(in_milliseconds && size == SECOND) {
            parts.push(format!("{}{unit}", rest / size));
            rest %= size;
        }
    }
    parts.join(" ")
}

/// `duration × count`.
pub(crate) fn times(duration: Duration, count: u128) -> Duration {
    from_nanos(duration.as_nanos().saturating_mul(count))
}

/// `duration × factor`, to the nearest nanosecond. A negative or NaN product is zero.
pub(crate) fn scale(duration: Duration, factor: f64) -> Duration {
    // A float holds whole nanoseconds only up to 104 days, so the identity needs its own case.
    if factor == 1.0 {
        return duration;
    }
    from_nanos((duration.as_nanos() as f64 * factor).round() as u128)
}

fn from_nanos(nanos: u128) -> Duration {
    const SECOND: u128 = 1_000_000_000;
    let seconds = u64::try_from(nanos / SECOND);
    seconds.map_or(Duration::MAX, |seconds| {
        Duration::new(seconds, (nanos % SECOND) as u32)
    })
}
