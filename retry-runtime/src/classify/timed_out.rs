//! The error of an attempt that was cut off.

use std::time::Duration;
use std::{error, fmt, io};

use super::{Classify, Failure};

/// An attempt was cut off by its timeout or by the call's deadline.
///
/// The error type of a function that can time out needs `From<TimedOut>`. `io::Error`,
/// `anyhow::Error`, `eyre::Report` and `Box<dyn Error>` have it already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedOut {
    after: Duration,
}

impl TimedOut {
    /// The error of an attempt that was given this much time.
    pub const fn new(after: Duration) -> Self {
        Self { after }
    }

    /// How much time the attempt was given.
    pub const fn after(&self) -> Duration {
        self.after
    }
}

impl fmt::Display for TimedOut {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "attempt timed out after {:?}", self.after)
    }
}

impl error::Error for TimedOut {}

impl From<TimedOut> for io::Error {
    fn from(timed_out: TimedOut) -> Self {
        Self::new(io::ErrorKind::TimedOut, timed_out)
    }
}

impl From<TimedOut> for String {
    fn from(timed_out: TimedOut) -> Self {
        timed_out.to_string()
    }
}

impl Classify for TimedOut {
    fn classify(&self) -> Failure {
        Failure::timeout()
    }
}

impl Classify for tokio::time::error::Elapsed {
    fn classify(&self) -> Failure {
        Failure::timeout()
    }
}
