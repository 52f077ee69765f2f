//! A scripted service for the tests of the runtime to call.

use std::sync::Mutex;
use std::time::Duration;

use retry_runtime::{Class, Classify, Failure, TimedOut};
use tokio::time::Instant;

/// The error of a [`Service`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The call with this number failed.
    #[error("call {1} failed")]
    Failed(Failure, usize),
    /// The call was cut off.
    #[error(transparent)]
    TimedOut(#[from] TimedOut),
}

impl Classify for Fault {
    fn classify(&self) -> Failure {
        match self {
            Self::Failed(failure, _) => *failure,
            Self::TimedOut(timed_out) => timed_out.classify(),
        }
    }
}

/// What a [`Service`] does with one call.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Answers with the call's number.
    Succeed,
    /// Fails at once.
    Fail(Failure),
    /// Never answers.
    Hang,
}

/// The step that fails with this class.
pub const fn fail(class: Class) -> Step {
    Step::Fail(Failure::new(class))
}

/// Follows a script, whose last step repeats, and notes when it is called.
pub struct Service {
    script: Vec<Step>,
    created: Instant,
    calls: Mutex<Vec<Duration>>,
}

impl Service {
    /// A service that follows `script`.
    pub fn new(script: impl IntoIterator<Item = Step>) -> Self {
        Self {
            script: script.into_iter().collect(),
            created: Instant::now(),
            calls: Mutex::default(),
        }
    }

    /// A service that always fails with this class.
    pub fn failing(class: Class) -> Self {
        Self::new([fail(class)])
    }

    /// A service that is throttled twice, then succeeds.
    pub fn flaky() -> Self {
        Self::new([
            fail(Class::Throttled),
            fail(Class::Throttled),
            Step::Succeed,
        ])
    }

    /// Takes the next step.
    pub async fn call(&self) -> Result<usize, Fault> {
        match self.step() {
            Some(result) => result,
            None => std::future::pending().await,
        }
    }

    /// Takes the next step, which must not be to hang.
    pub fn call_blocking(&self) -> Result<usize, Fault> {
        self.step().expect("a blocking call cannot hang")
    }

    /// How many calls it has had.
    pub fn calls(&self) -> usize {
        self.call_times().len()
    }

    /// When each call came, in milliseconds since the service was made.
    pub fn call_times(&self) -> Vec<u128> {
        let calls = self.calls.lock().unwrap();
        calls.iter().map(Duration::as_millis).collect()
    }

    /// The milliseconds since the service was made.
    pub fn age(&self) -> u128 {
        self.created.elapsed().as_millis()
    }

    fn step(&self) -> Option<Result<usize, Fault>> {
        let mut calls = self.calls.lock().unwrap();
        calls.push(self.created.elapsed());
        let number = calls.len();
        match self.script[number.min(self.script.len()) - 1] {
            Step::Succeed => Some(Ok(number)),
            Step::Fail(failure) => Some(Err(Fault::Failed(failure, number))),
            Step::Hang => None,
        }
    }
}

/// This many milliseconds.
pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Compiles and runs the examples of these pages.
#[cfg(doctest)]
mod docs {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/attribute.md")]
    struct Attribute;
    #[doc = include_str!("../../docs/migrating.md")]
    struct Migrating;
    #[doc = include_str!("../../docs/runtime.md")]
    struct Runtime;
    #[doc = include_str!("../../docs/telemetry.md")]
    struct Telemetry;
    #[doc = include_str!("../../docs/testing.md")]
    struct Testing;
}
