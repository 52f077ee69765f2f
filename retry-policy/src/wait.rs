//! The waits between attempts: their ranges, samples and sums.

use std::time::Duration;

use crate::Policy;
use crate::duration::scale;

/// A server's hint above this stops a call that has no deadline.
pub const MAX_HINT_WITHOUT_DEADLINE: Duration = Duration::from_secs(60 * 60);

/// The fraction of each wait that is random, from 0 to 1: a wait `d` becomes uniform in
/// `[(1 − j)·d, d]`, so it never passes the cap and stays spread there.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Jitter(pub f64);

impl Jitter {
    /// Waits are exact.
    pub const NONE: Self = Self(0.0);
    /// Half of each wait is random.
    pub const EQUAL: Self = Self(0.5);
    /// All of each wait is random.
    pub const FULL: Self = Self(1.0);

    /// Whether waits are exact.
    pub const fn is_none(self) -> bool {
        self.0 == 0.0
    }

    /// The range over which this jitter spreads a wait of `max`.
    pub fn range(self, max: Duration) -> WaitRange {
        WaitRange {
            min: scale(max, 1.0 - self.0).min(max),
            max,
        }
    }
}

/// The values that a wait, or a sum of waits, can take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaitRange {
    /// The least.
    pub min: Duration,
    /// The greatest.
    pub max: Duration,
}

impl WaitRange {
    /// The mean.
    pub fn expected(self) -> Duration {
        self.min + self.max.saturating_sub(self.min) / 2
    }

    /// The value that a random number, uniform in `[0, 1)`, picks.
    pub fn sample(self, uniform: f64) -> Duration {
        let offset = scale(self.max.saturating_sub(self.min), uniform);
        self.min.saturating_add(offset).min(self.max)
    }
}

impl Policy<'_> {
    /// The range of wait `n`, which follows attempt `n`. Both count from 1.
    pub fn wait(&self, n: u32) -> WaitRange {
        self.jitter.range(self.backoff.delay(n).min(self.cap()))
    }

    /// The range of the sum of the first `count` waits.
    pub fn sum_of_waits(&self, count: u32) -> WaitRange {
        self.jitter.range(self.backoff.sum(count, self.cap()))
    }

    /// The range of the sum of all waits, whatever the deadline; `None` for unlimited attempts.
    pub fn total_wait(&self) -> Option<WaitRange> {
        Some(self.sum_of_waits(self.attempts.retries()?))
    }

    /// The wait when the server has asked for `hint` and the policy's own sample is `own`.
    ///
    /// Unless jitter is off, `uniform` (in `[0, 1)`) stretches the hint by up to 20% so that
    /// clients do not return together. The stretch takes at most half of what the hint leaves of
    /// `time_left`, so that it never costs the next attempt. `None` means that the hint is too
    /// long to wait for: it reaches `time_left` or, under a policy without a deadline, passes
    /// [`MAX_HINT_WITHOUT_DEADLINE`].
    pub fn hinted_wait(
        &self,
        own: Duration,
        hint: Duration,
        time_left: Option<Duration>,
        uniform: f64,
    ) -> Option<Duration> {
        let time_left = time_left.unwrap_or(Duration::MAX);
        if hint >= time_left || (self.deadline.is_none() && hint > MAX_HINT_WITHOUT_DEADLINE) {
            return None;
        }
        let stretch = if self.jitter.is_none() {
            Duration::ZERO
        } else {
            (hint / 5).min((time_left - hint) / 2)
        };
        let stretched = WaitRange {
            min: hint,
            max: hint + stretch,
        };
        Some(own.max(stretched.sample(uniform)))
    }

    fn cap(&self) -> Duration {
        self.max_delay.unwrap_or(Duration::MAX)
    }
}
