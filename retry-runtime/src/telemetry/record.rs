//! What is known about a call once it has ended.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use retry_policy::Class;

use crate::Stop;

/// A record lists this many attempts at most: the first ones and the last. Its totals cover all.
pub const MAX_RECORDED_ATTEMPTS: usize = 1000;

/// One call of an annotated function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The function, as `crate::module::Type::name`.
    pub function: &'static str,
    /// The name of its policy.
    pub policy: &'static str,
    /// The wall-clock time at which the call started.
    pub started_at: SystemTime,
    /// How long it took, waits included.
    pub elapsed: Duration,
    /// How it ended.
    pub outcome: Outcome,
    /// How many attempts it made, counting a fallback that ran.
    pub attempt_count: u32,
    /// Those attempts in order, up to [`MAX_RECORDED_ATTEMPTS`].
    pub attempts: Vec<AttemptRecord>,
    /// The notes of all attempts, failed ones included: numbers summed, and each label's last value.
    pub notes: Notes,
}

impl Record {
    /// The waits between the listed attempts.
    pub fn waits(&self) -> Vec<Duration> {
        self.attempts
            .iter()
            .filter_map(|attempt| attempt.wait)
            .collect()
    }

    /// The classes of the listed attempts that failed.
    pub fn classes(&self) -> Vec<Class> {
        self.attempts
            .iter()
            .filter_map(|attempt| attempt.class)
            .collect()
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// An attempt or the fallback succeeded.
    Success,
    /// It returned an error.
    Stopped(Stop),
    /// Its future was dropped.
    Dropped,
    /// It panicked, or was dropped by a panic.
    Panicked,
}

impl Outcome {
    /// `success`, `dropped`, `panicked` or the [name of the stop](Stop::name).
    pub const fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Stopped(stop) => stop.name(),
            Self::Dropped => "dropped",
            Self::Panicked => "panicked",
        }
    }
}

/// One attempt in a [`Record`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AttemptRecord {
    /// When it started, from the start of the call.
    pub start: Duration,
    /// How long it ran.
    pub latency: Duration,
    /// How it failed; `None` if it succeeded, or was running when the call was dropped or panicked.
    pub class: Option<Class>,
    /// The wait that the server asked for.
    pub retry_after: Option<Duration>,
    /// The wait that was started after it.
    pub wait: Option<Duration>,
    /// Whether it was the fallback.
    pub is_fallback: bool,
    /// Its error, if [`include_error_text`](super::include_error_text) is on.
    pub error: Option<String>,
    /// What its body noted.
    pub notes: Notes,
}

/// The numbers and labels that a body gave to [`attempt()`](crate::attempt).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Notes {
    /// Sums, such as tokens or cost. All are finite.
    pub numbers: BTreeMap<Cow<'static, str>, f64>,
    /// Texts, such as the model.
    pub labels: BTreeMap<Cow<'static, str>, String>,
}

impl Notes {
    pub(crate) fn add(&mut self, name: Cow<'static, str>, value: f64) {
        if value.is_finite() {
            let sum = self.numbers.entry(name).or_default();
            *sum = (*sum + value).clamp(f64::MIN, f64::MAX);
        }
    }

    pub(crate) fn absorb(&mut self, later: &Self) {
        for (name, value) in &later.numbers {
            self.add(name.clone(), *value);
        }
        self.labels.extend(later.labels.clone());
    }
}
