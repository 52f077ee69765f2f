//! Settings that lower a policy's limits at run time.

use std::time::Duration;

use retry_policy::{Attempts, Backoff, Policy};

use crate::clock::Nanos;

/// The value of `limits = ...`: settings known only at run time.
///
/// `retry.toml` is the ceiling, so what the checker proved still holds. A higher value is clamped,
/// with one warning per function. What is not set stays as in the file.
///
/// ```
/// use std::time::Duration;
/// use retry_runtime::Limits;
///
/// let limits = Limits::new().max_attempts(2).deadline(Duration::from_secs(1));
/// assert_ne!(limits, Limits::default());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Limits {
    max_attempts: Option<u32>,
    base_delay: Nanos,
    max_delay: Nanos,
    pub(crate) attempt_timeout: Nanos,
    pub(crate) deadline: Nanos,
}

impl Limits {
    /// Leaves everything as in the file.
    pub const fn new() -> Self {
        Self {
            max_attempts: None,
            base_delay: Nanos::NEVER,
            max_delay: Nanos::NEVER,
            attempt_timeout: Nanos::NEVER,
            deadline: Nanos::NEVER,
        }
    }

    /// Counts the first call, which is made even if this is 0.
    pub const fn max_attempts(mut self, attempts: u32) -> Self {
        self.max_attempts = Some(if attempts == 0 { 1 } else { attempts });
        self
    }

    /// Does not count the first call.
    pub const fn max_retries(self, retries: u32) -> Self {
        self.max_attempts(retries.saturating_add(1))
    }

    /// The first wait. Under a policy that lists its `delays`, it caps each of them.
    pub const fn base_delay(mut self, delay: Duration) -> Self {
        self.base_delay = Nanos::of(delay);
        self
    }

    /// Caps each wait.
    pub const fn max_delay(mut self, delay: Duration) -> Self {
        self.max_delay = Nanos::of(delay);
        self
    }

    /// The time limit of one attempt.
    pub const fn attempt_timeout(mut self, timeout: Duration) -> Self {
        self.attempt_timeout = Nanos::of(timeout);
        self
    }

    /// The time limit of the whole call.
    pub const fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = Nanos::of(deadline);
        self
    }

    pub(crate) fn allow_retries(&self) -> bool {
        self.max_attempts != Some(1)
    }

    /// The policy with each value lowered to the one set here.
    pub(crate) fn lower(&self, mut policy: Policy<'static>) -> Policy<'static> {
        let lowered = |ceiling, limit: Nanos| Nanos::of_limit(ceiling).min(limit).limit();
        if let Some(attempts) = self.max_attempts {
            policy.attempts = policy.attempts.min(Attempts::Limited(attempts));
        }
        match base_delay(&mut policy.backoff) {
            Some(base) => *base = self.base_delay.duration().min(*base),
            None => policy.max_delay = lowered(policy.max_delay, self.base_delay),
        }
        policy.max_delay = lowered(policy.max_delay, self.max_delay);
        policy.attempt_timeout = lowered(policy.attempt_timeout, self.attempt_timeout);
        policy.deadline = lowered(policy.deadline, self.deadline);
        policy
    }

    /// The keys set here to more than the policy allows.
    pub(crate) fn above(&self, policy: &Policy<'_>) -> impl Iterator<Item = &'static str> + use<> {
        let exceeds =
            |limit: Nanos, ceiling| limit != Nanos::NEVER && limit > Nanos::of_limit(ceiling);
        let base = base_delay(&mut { policy.backoff }).copied();
        let attempts = self.max_attempts.map(Attempts::Limited);
        [
            ("max_attempts", attempts > Some(policy.attempts)),
            ("base_delay", exceeds(self.base_delay, base)),
            ("max_delay", exceeds(self.max_delay, policy.max_delay)),
            (
                "attempt_timeout",
                exceeds(self.attempt_timeout, policy.attempt_timeout),
            ),
            ("deadline", exceeds(self.deadline, policy.deadline)),
        ]
        .into_iter()
        .filter_map(|(key, above)| above.then_some(key))
    }
}

fn base_delay<'a>(backoff: &'a mut Backoff<'_>) -> Option<&'a mut Duration> {
    match backoff {
        Backoff::Exponential { base, .. }
        | Backoff::Fixed { base }
        | Backoff::Linear { base }
        | Backoff::Fibonacci { base } => Some(base),
        Backoff::Delays(_) => None,
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

impl From<&Self> for Limits {
    fn from(limits: &Self) -> Self {
        *limits
    }
}

impl From<Option<Self>> for Limits {
    fn from(limits: Option<Self>) -> Self {
        limits.unwrap_or_default()
    }
}
