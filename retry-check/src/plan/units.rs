//! Durations and shares as JSON has them.

use std::time::Duration;

use retry_policy::WaitRange;
use serde::{Serialize, Serializer};

/// A duration that JSON shows in milliseconds, with a fraction only if it has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Millis(pub Duration);

impl Serialize for Millis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let nanos = self.0.as_nanos();
        match u64::try_from(self.0.as_millis()) {
            Ok(whole) if nanos.is_multiple_of(1_000_000) => serializer.serialize_u64(whole),
            _ => serializer.serialize_f64(nanos as f64 / 1e6),
        }
    }
}

impl Millis {
    /// The nearest duration to a number of milliseconds.
    pub fn from_f64(milliseconds: f64) -> Self {
        Self(Duration::from_micros((milliseconds * 1e3).round() as u64))
    }
}

/// The least, mean and greatest value of a wait or of a sum of waits.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Range {
    #[serde(rename = "min_ms")]
    pub min: Millis,
    #[serde(rename = "expected_ms")]
    pub expected: Millis,
    #[serde(rename = "max_ms")]
    pub max: Millis,
}

impl From<WaitRange> for Range {
    fn from(range: WaitRange) -> Self {
        Self {
            min: Millis(range.min),
            expected: Millis(range.expected()),
            max: Millis(range.max),
        }
    }
}

/// A computed chance, without the last digits, which are noise.
pub(super) fn tidy_chance(chance: f64) -> f64 {
    (chance.clamp(0.0, 1.0) * 1e6).round() / 1e6
}

/// The greatest of 1, 2 or 5 times a power of ten that is at most `limit`.
pub(super) fn round_step(limit: f64) -> f64 {
    let power = 10_f64.powf(limit.log10().floor());
    [5.0, 2.0]
        .into_iter()
        .map(|step| step * power)
        .find(|&step| step <= limit)
        .unwrap_or(power)
}
