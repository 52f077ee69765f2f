//! Classifying an error on the spot, without declaring a type for it.

use std::error::Error;
use std::fmt;

use super::{Classify, Failure, TimedOut};

type BoxError = Box<dyn Error + Send + Sync>;

/// Any error or message, with the [`Failure`] it stands for.
///
/// Made by [`Failure::error`] and [`ClassifyAs::classify_as`]. It prints as the error it holds, and
/// keeps its class inside `anyhow::Error`, `eyre::Report` and `Box<dyn Error>`.
#[derive(Debug)]
pub struct Classified {
    failure: Failure,
    error: BoxError,
}

impl Classified {
    pub(super) fn new(failure: Failure, error: BoxError) -> Self {
        Self { failure, error }
    }

    /// The error that was classified.
    pub fn get_ref(&self) -> &(dyn Error + Send + Sync + 'static) {
        &*self.error
    }

    /// Gives back the error that was classified.
    pub fn into_inner(self) -> Box<dyn Error + Send + Sync> {
        self.error
    }
}

impl fmt::Display for Classified {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(formatter)
    }
}

impl Error for Classified {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.error.source()
    }
}

impl Classify for Classified {
    fn classify(&self) -> Failure {
        self.failure
    }
}

impl From<TimedOut> for Classified {
    fn from(timed_out: TimedOut) -> Self {
        timed_out.classify().error(timed_out)
    }
}

/// Classifies the error of a `Result` in one line.
///
/// ```
/// use retry_runtime::{Class, Classify, ClassifyAs};
///
/// let parsed = "<html>".parse::<u32>().classify_as(Class::Unavailable);
/// assert_eq!(parsed.unwrap_err().classify().class(), Class::Unavailable);
/// ```
pub trait ClassifyAs<T> {
    /// Gives the error, if there is one, this [`Class`](crate::Class) or [`Failure`].
    fn classify_as(self, failure: impl Into<Failure>) -> Result<T, Classified>;
}

impl<T, E: Into<BoxError>> ClassifyAs<T> for Result<T, E> {
    fn classify_as(self, failure: impl Into<Failure>) -> Result<T, Classified> {
        self.map_err(|error| failure.into().error(error))
    }
}
