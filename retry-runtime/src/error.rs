//! Why a call stopped, and the error type that says so.

use std::time::Duration;
use std::{error, fmt};

use crate::classify::stopped;
use crate::{Classify, Failure, TimedOut};

/// Why a call that did not succeed made no further attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// The policy does not retry this class of failure, or the server said not to.
    Permanent,
    /// Nothing recognised the error, and the policy does not retry such errors.
    Unclassified,
    /// The failure was transient, and no attempts were left.
    Exhausted,
    /// The deadline passed, or the next wait would have reached it.
    Deadline,
    /// The policy's retry budget was spent.
    Budget,
    /// The attempt may have taken effect, and must not take effect twice.
    UnsafeReplay,
    /// `cancel_on` ended a wait, or `on_retry` stopped the call.
    Cancelled,
    /// The failure was handed up to an enclosing call that retries it.
    Deferred,
}

impl Stop {
    /// Its name in telemetry, such as `unsafe_replay`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Permanent => "permanent",
            Self::Unclassified => "unclassified",
            Self::Exhausted => "exhausted",
            Self::Deadline => "deadline",
            Self::Budget => "budget",
            Self::UnsafeReplay => "unsafe_replay",
            Self::Cancelled => "cancelled",
            Self::Deferred => "deferred",
        }
    }

    const fn description(self) -> &'static str {
        match self {
            Self::Permanent => "failed permanently",
            Self::Unclassified => "failed with an unclassified error",
            Self::Exhausted => "ran out of attempts",
            Self::Deadline => "ran out of time",
            Self::Budget => "ran out of retry budget",
            Self::UnsafeReplay => "was unsafe to repeat",
            Self::Cancelled => "was cancelled",
            Self::Deferred => "was left to its caller to retry",
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The last attempt's error, with why the call stopped, after how many attempts and how long.
///
/// Declare `Result<T, retry_runtime::Error<E>>` as the return type of an annotated function; its
/// body still returns `Result<T, E>`. `E` needs no `From<TimedOut>`, so it can be a foreign type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error<E>(Box<Details<E>>);

/// Boxed, so that a `Result` that succeeds stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details<E> {
    last: Result<E, TimedOut>,
    failure: Failure,
    ending: Ending,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    pub(crate) stop: Stop,
    pub(crate) attempts: u32,
    pub(crate) elapsed: Duration,
}

impl<E> Error<E> {
    /// An error whose call fills in the rest before anyone else sees it.
    pub(crate) fn unjudged(last: Result<E, TimedOut>) -> Self {
        Self(Box::new(Details {
            last,
            failure: Failure::unclassified(),
            ending: Ending {
                stop: Stop::Unclassified,
                attempts: 0,
                elapsed: Duration::ZERO,
            },
        }))
    }

    pub(crate) fn set_ending(&mut self, ending: Ending, failure: Option<Failure>) {
        self.0.ending = ending;
        self.0.failure = failure.unwrap_or(self.0.failure);
    }

    /// Why no further attempt was made.
    pub fn stop(&self) -> Stop {
        self.0.ending.stop
    }

    /// How many attempts were made, counting a fallback that ran.
    pub fn attempts(&self) -> u32 {
        self.0.ending.attempts
    }

    /// How long the call took.
    pub fn elapsed(&self) -> Duration {
        self.0.ending.elapsed
    }

    /// How the last attempt's error was classified.
    pub fn failure(&self) -> Failure {
        self.0.failure
    }

    /// The last attempt's error; `None` if that attempt was cut off.
    pub fn last(&self) -> Option<&E> {
        self.0.last.as_ref().ok()
    }

    /// The last attempt's error, or how it was cut off.
    pub fn into_last(self) -> Result<E, TimedOut> {
        self.0.last
    }

    /// The error that the function would have returned with `E` as its error type.
    pub fn into_inner(self) -> E
    where
        E: From<TimedOut>,
    {
        self.into_last().unwrap_or_else(E::from)
    }
}

impl<E: fmt::Display> fmt::Display for Error<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, attempts) = (self.stop().description(), self.attempts());
        let plural = if attempts == 1 { "" } else { "s" };
        let last: &dyn fmt::Display = match &self.0.last {
            Ok(error) => error,
            Err(timed_out) => timed_out,
        };
        let elapsed = self.elapsed();
        write!(
            formatter,
            "the call {what} after {attempts} attempt{plural} in {elapsed:.1?}: {last}"
        )
    }
}

impl<E: error::Error + 'static> error::Error for Error<E> {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        stopped::offer(self.failure());
        Some(match &self.0.last {
            Ok(error) => error,
            Err(timed_out) => timed_out,
        })
    }
}

/// A call that ran out of attempts keeps its transient class.
impl<E> Classify for Error<E> {
    fn classify(&self) -> Failure {
        self.failure()
    }
}
