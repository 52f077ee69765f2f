//! How long a call can take, and how long it is sure to keep trying.

use std::time::Duration;

use crate::backoff::last_where;
use crate::{Attempts, Policy};

/// What runs after the last attempt, inside the same deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    /// Nothing.
    None,
    /// One more attempt, under the policy's `attempt_timeout`.
    OneAttempt,
    /// A call that retries by itself, with this worst case.
    Owner(Duration),
}

impl Policy<'_> {
    /// Attempts × `attempt_timeout`, plus the greatest waits and the fallback, whatever the
    /// deadline. `None` if the attempts or their time are not limited.
    pub fn worst_case(&self, fallback: Fallback) -> Option<Duration> {
        self.attempt_timeout.and(self.time_needed(fallback))
    }

    /// What is held against the deadline: the worst case or, without an `attempt_timeout`, the
    /// waits and the fallback alone. `None` for unlimited attempts, which the deadline stops.
    pub fn time_needed(&self, fallback: Fallback) -> Option<Duration> {
        let attempt = self.attempt_timeout.unwrap_or_default();
        let fallback = match fallback {
            Fallback::None => Duration::ZERO,
            Fallback::OneAttempt => attempt,
            Fallback::Owner(worst_case) => worst_case,
        };
        let requests = attempt.saturating_mul(self.attempts.limit()?);
        Some(
            requests
                .saturating_add(self.total_wait()?.max)
                .saturating_add(fallback),
        )
    }

    /// Whether the deadline leaves room for every attempt.
    pub fn fits(&self, fallback: Fallback) -> bool {
        match (self.time_needed(fallback), self.deadline) {
            (Some(needed), Some(deadline)) if self.attempt_timeout.is_some() => needed <= deadline,
            (Some(waits), Some(deadline)) => waits < deadline,
            _ => true,
        }
    }

    /// The longest that a call can take: the lesser of its worst case and its deadline.
    pub fn longest_call(&self, fallback: Fallback) -> Option<Duration> {
        self.worst_case(fallback)
            .into_iter()
            .chain(self.deadline)
            .min()
    }

    /// Whether neither attempts nor time are limited.
    pub const fn is_unbounded(&self) -> bool {
        self.attempts.limit().is_none() && self.deadline.is_none()
    }

    /// The shortest deadline, in whole milliseconds, that [fits](Self::fits).
    pub fn deadline_that_fits(&self, fallback: Fallback) -> Option<Duration> {
        let needed = self.time_needed(fallback)?;
        // Waits alone must be shorter than the deadline, not equal to it.
        let strict = u128::from(self.attempt_timeout.is_none());
        let milliseconds = (needed.as_nanos() + strict).div_ceil(1_000_000);
        Some(Duration::from_millis(milliseconds.try_into().ok()?))
    }

    /// The most attempts that [fit](Self::fits) the deadline; 0 if not even one does.
    pub fn attempts_that_fit(&self, fallback: Fallback) -> u32 {
        last_where(u32::MAX, |attempts| {
            Self {
                attempts: Attempts::Limited(attempts),
                ..*self
            }
            .fits(fallback)
        })
    }

    /// The most waits that a call can make: those whose least values end before the deadline.
    /// Unlimited attempts count as `u32::MAX`.
    pub fn waits_within_deadline(&self) -> u32 {
        let retries = self.attempts.retries().unwrap_or(u32::MAX);
        match self.deadline {
            Some(deadline) => last_where(retries, |count| self.sum_of_waits(count).min < deadline),
            None => retries,
        }
    }

    /// The sum of the least waits that the deadline allows, which `survives` is held against.
    /// A call that never gives up has [`Duration::MAX`].
    pub fn least_horizon(&self) -> Duration {
        if self.is_unbounded() {
            return Duration::MAX;
        }
        self.sum_of_waits(self.waits_within_deadline()).min
    }

    /// The fewest attempts whose least waits sum to `outage` or more, whatever the policy's own
    /// attempts and deadline. `None` if no count does, as with full jitter.
    pub fn attempts_to_outlast(&self, outage: Duration) -> Option<u32> {
        last_where(u32::MAX, |attempts| {
            self.sum_of_waits(attempts - 1).min < outage
        })
        .checked_add(1)
    }
}
