//! The formulas by which waits grow, and their sums.

use std::time::Duration;

use crate::duration::{scale, times};

/// Up to this many growing waits are added one by one, so that their sum is exact.
const EXACT_TERMS: u32 = 256;

/// How waits grow, before the cap and jitter. Waits are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backoff<'a> {
    /// base · factorⁿ⁻¹.
    Exponential {
        /// The first wait.
        base: Duration,
        /// At least 1.
        factor: f64,
    },
    /// The same wait each time.
    Fixed {
        /// Every wait.
        base: Duration,
    },
    /// base · n.
    Linear {
        /// The first wait.
        base: Duration,
    },
    /// base · (1, 1, 2, 3, 5 …).
    Fibonacci {
        /// The first wait.
        base: Duration,
    },
    /// These waits, of which the last repeats.
    Delays(&'a [Duration]),
}

impl Backoff<'_> {
    /// The formula's value for wait `n`.
    pub fn delay(&self, n: u32) -> Duration {
        let earlier = n.saturating_sub(1);
        match *self {
            Self::Exponential { base, factor } => scale(base, factor.powf(earlier.into())),
            Self::Fixed { base } => base,
            Self::Linear { base } => times(base, u128::from(earlier) + 1),
            Self::Fibonacci { base } => times(base, fibonacci(earlier)),
            Self::Delays(delays) => delays
                .get(earlier as usize)
                .or(delays.last())
                .copied()
                .unwrap_or_default(),
        }
    }

    /// The sum of the first `count` waits, each cut to `cap`.
    pub(crate) fn sum(&self, count: u32, cap: Duration) -> Duration {
        let capped = |n| self.delay(n).min(cap);
        let last = capped(count);
        // Every schedule is a head of waits that differ, then a run of waits equal to the last.
        let head = match self {
            Self::Delays(delays) => count.min(delays.len().try_into().unwrap_or(u32::MAX)),
            _ => last_where(count, |n| capped(n) < last),
        };
        let add_up = |terms| {
            (1..=terms)
                .map(capped)
                .fold(Duration::ZERO, Duration::saturating_add)
        };
        let head_sum = match *self {
            Self::Linear { base } => times(base, u128::from(head) * (u128::from(head) + 1) / 2),
            Self::Exponential { base, factor } if head > EXACT_TERMS => {
                geometric_sum(base, factor, head)
            }
            _ => add_up(head),
        };
        head_sum.saturating_add(times(last, (count - head).into()))
    }
}

/// 1, 1, 2, 3, 5 … for `index` 0, 1, 2 …
fn fibonacci(index: u32) -> u128 {
    /// By this index the numbers have saturated.
    const SATURATED: u32 = 186;
    let next = |(previous, current): (u128, u128), _| (current, previous.saturating_add(current));
    (0..index.min(SATURATED)).fold((0, 1), next).1
}

/// An upper bound, tight to a nanosecond per term, on the sum of `terms` rounded waits.
fn geometric_sum(first: Duration, factor: f64, terms: u32) -> Duration {
    const FLOAT_SLACK: f64 = 1.0 + 1e-12;
    let growth = factor - 1.0;
    let multiple = (f64::from(terms) * growth.ln_1p()).exp_m1() / growth;
    let rounding = Duration::from_nanos(terms.into()) / 2;
    scale(first, multiple * FLOAT_SLACK).saturating_add(rounding)
}

/// The greatest `n` in `1..=limit` for which `holds`, or 0. Once false, `holds` must stay false.
pub(crate) fn last_where(limit: u32, holds: impl Fn(u32) -> bool) -> u32 {
    let (mut low, mut high) = (0, limit);
    while low < high {
        let middle = high - (high - low) / 2;
        if holds(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}
