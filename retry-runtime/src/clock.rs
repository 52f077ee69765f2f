//! Time as offsets from the start of a call, so that a call that succeeds at once reads the
//! clock once and does no arithmetic on instants.

use std::ops::{Add, Sub};
use std::time::{Duration, Instant};

/// A saturating count of nanoseconds, half the size of a `Duration`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nanos(u64);

impl Nanos {
    pub(crate) const ZERO: Self = Self(0);
    /// No limit. It absorbs addition and subtraction.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    pub(crate) const fn of(duration: Duration) -> Self {
        let whole_seconds = duration.as_secs().saturating_mul(1_000_000_000);
        Self(whole_seconds.saturating_add(duration.subsec_nanos() as u64))
    }

    pub(crate) const fn of_limit(limit: Option<Duration>) -> Self {
        match limit {
            Some(limit) => Self::of(limit),
            None => Self::NEVER,
        }
    }

    #[inline]
    pub(crate) const fn duration(self) -> Duration {
        Duration::from_nanos(self.0)
    }

    #[inline]
    pub(crate) fn limit(self) -> Option<Duration> {
        (self != Self::NEVER).then(|| self.duration())
    }

    /// How long before the end of a time limit this long its alarm may ring: the power of two
    /// between a sixteenth and an eighth of it.
    pub(crate) fn slack(self) -> Self {
        Self((self.0 / 16).next_power_of_two())
    }

    /// How long a timer set to this really takes: tokio's tick once a millisecond.
    pub(crate) fn in_whole_ticks(self) -> Self {
        const TICK: u64 = 1_000_000;
        Self(self.0.div_ceil(TICK).saturating_mul(TICK))
    }
}

impl Add for Nanos {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Nanos {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        match self {
            Self::NEVER => self,
            _ => Self(self.0.saturating_sub(other.0)),
        }
    }
}

/// Where a call reads the time. The two differ only while a test has paused tokio's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    /// For async functions, which wait on tokio's timers.
    Tokio,
    /// For blocking functions, which put their thread to sleep.
    System,
}

impl Clock {
    #[inline]
    pub(crate) fn now(self) -> Instant {
        match self {
            Self::Tokio => tokio::time::Instant::now().into_std(),
            Self::System => Instant::now(),
        }
    }
}
