//! The verdict on one failed attempt.

use std::error::Error;
use std::time::Duration;

use retry_policy::Class;

use super::Classified;

/// What a failed attempt means for the retry decision: its class and what the server said.
///
/// ```
/// use std::time::Duration;
/// use retry_runtime::{Class, Failure};
///
/// let failure = Failure::throttled().with_retry_after(Duration::from_secs(2));
/// assert_eq!(failure.class(), Class::Throttled);
/// assert!(!failure.may_have_applied());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Failure {
    class: Class,
    retry_after: Option<Duration>,
    retry_forbidden: bool,
    perhaps_applied: bool,
}

impl Failure {
    /// A failure of this class, with no word from the server.
    pub const fn new(class: Class) -> Self {
        Self {
            class,
            retry_after: None,
            retry_forbidden: false,
            perhaps_applied: class.perhaps_took_effect(),
        }
    }

    /// The request never reached the server: a refused connection, a failed DNS lookup.
    pub const fn unreachable() -> Self {
        Self::new(Class::Unreachable)
    }

    /// The server turned the request away for now: HTTP 429, a pool timeout.
    pub const fn throttled() -> Self {
        Self::new(Class::Throttled)
    }

    /// The work was rolled back in favour of someone else's: a serialization failure, a deadlock.
    pub const fn conflict() -> Self {
        Self::new(Class::Conflict)
    }

    /// The server or the connection broke, perhaps after the request took effect.
    pub const fn unavailable() -> Self {
        Self::new(Class::Unavailable)
    }

    /// No answer came in time, so the request may have taken effect.
    pub const fn timeout() -> Self {
        Self::new(Class::Timeout)
    }

    /// The thing asked for does not exist. It is not retried, but a fallback may run.
    pub const fn missing() -> Self {
        Self::new(Class::Missing)
    }

    /// Asking again cannot help: bad input, a wrong key.
    pub const fn permanent() -> Self {
        Self::new(Class::Permanent)
    }

    /// An error that nothing recognises.
    pub const fn unclassified() -> Self {
        Self::new(Class::Unclassified)
    }

    /// The failure that an HTTP status stands for. One below 400 is unclassified.
    pub const fn from_http_status(status: u16) -> Self {
        match status {
            404 => Self::missing(),
            408 => Self::timeout(),
            // 529 is unregistered; Anthropic's API uses it for overload.
            429 | 529 => Self::throttled(),
            400..=499 | 501 | 505 => Self::permanent(),
            500..=599 => Self::unavailable(),
            _ => Self::unclassified(),
        }
    }

    /// Adds the least wait that the server asked for. `None` keeps any hint already there.
    pub fn with_retry_after(mut self, wait: impl Into<Option<Duration>>) -> Self {
        self.retry_after = wait.into().or(self.retry_after);
        self
    }

    /// Records that the server said not to retry, whatever the class.
    pub const fn with_retry_forbidden(mut self) -> Self {
        self.retry_forbidden = true;
        self
    }

    /// Records that the operation may have taken effect although its class says otherwise, as
    /// when the refused connection was the second hop of a redirect.
    pub const fn with_perhaps_applied(mut self) -> Self {
        self.perhaps_applied = true;
        self
    }

    /// Attaches this verdict to an error or a message.
    ///
    /// ```
    /// use retry_runtime::{Class, Classify, Failure};
    ///
    /// let error = Failure::unavailable().error("the render is not ready");
    /// assert_eq!(error.classify().class(), Class::Unavailable);
    /// assert_eq!(error.to_string(), "the render is not ready");
    /// ```
    pub fn error(self, error: impl Into<Box<dyn Error + Send + Sync>>) -> Classified {
        Classified::new(self, error.into())
    }

    /// The kind of failure, which the policy's `retry_on` and `fallback_on` select from.
    pub const fn class(&self) -> Class {
        self.class
    }

    /// The least wait that the server asked for. It can be as large as [`Duration::MAX`].
    pub const fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// Whether the server said not to retry.
    pub const fn retry_forbidden(&self) -> bool {
        self.retry_forbidden
    }

    /// Whether the operation may have taken effect, so that only an idempotent one may be
    /// repeated. This can hold for any class: see [`Failure::with_perhaps_applied`].
    pub const fn may_have_applied(&self) -> bool {
        self.perhaps_applied
    }
}

impl From<Class> for Failure {
    fn from(class: Class) -> Self {
        Self::new(class)
    }
}
