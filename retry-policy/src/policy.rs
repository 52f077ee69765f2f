//! A policy as plain data.

use std::borrow::Cow;
use std::time::Duration;

use crate::{Backoff, Budget, Class, ClassSet, Jitter};

/// One `[policy.NAME]` table of `retry.toml`, with its defaults filled in.
///
/// The lifetime is that of its two lists; in a constant it is `'static`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy<'a> {
    /// How many times a call may try, the first included.
    pub attempts: Attempts,
    /// How the waits grow.
    pub backoff: Backoff<'a>,
    /// The cap on each wait.
    pub max_delay: Option<Duration>,
    /// How much of each wait is random.
    pub jitter: Jitter,
    /// The time limit of one attempt.
    pub attempt_timeout: Option<Duration>,
    /// The time limit of the whole call.
    pub deadline: Option<Duration>,
    /// Whether a call that perhaps took effect may be repeated.
    pub idempotent: bool,
    /// The failures that are retried.
    pub retry_on: ClassSet,
    /// The failures after which a fallback runs.
    pub fallback_on: ClassSet,
    /// Texts that make an unclassified error `unavailable`.
    pub transient_messages: &'a [Cow<'a, str>],
    /// An outage that the schedule must outlast.
    pub survives: Option<Duration>,
    /// What a call does inside another retried call.
    pub nested: Nested,
    /// The allowance of retries that the policy's calls share.
    pub budget: Option<Budget>,
}

/// How many times a call may try, the first included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Attempts {
    /// At most this many, and at least one.
    Limited(u32),
    /// Until the deadline, if there is one.
    Unlimited,
}

/// What a call does inside another retried call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nested {
    /// It retries as declared, so the counts multiply.
    Retry,
    /// It hands a failure up unretried if the enclosing policy retries that class.
    Defer,
}

impl Attempts {
    /// The number of attempts, if limited.
    pub const fn limit(self) -> Option<u32> {
        match self {
            Self::Limited(attempts) => Some(attempts),
            Self::Unlimited => None,
        }
    }

    /// The number of retries, which is also the number of waits, if limited.
    pub const fn retries(self) -> Option<u32> {
        match self {
            Self::Limited(attempts) => Some(attempts.saturating_sub(1)),
            Self::Unlimited => None,
        }
    }

    /// Whether another attempt may follow when `made` have been made.
    pub const fn allows_more_than(self, made: u32) -> bool {
        match self {
            Self::Limited(attempts) => made < attempts,
            Self::Unlimited => true,
        }
    }
}

impl Policy<'_> {
    /// One idempotent attempt without time limits, and every optional key at its default.
    pub const ONCE: Self = Self {
        attempts: Attempts::Limited(1),
        backoff: Backoff::Fixed {
            base: Duration::ZERO,
        },
        max_delay: None,
        jitter: Jitter::FULL,
        attempt_timeout: None,
        deadline: None,
        idempotent: true,
        retry_on: ClassSet::default_retry_on(true),
        fallback_on: ClassSet::default_fallback_on(true),
        transient_messages: &[],
        survives: None,
        nested: Nested::Retry,
        budget: None,
    };

    /// The policy as `idempotent = false` on a function narrows it.
    #[must_use]
    pub const fn not_idempotent(self) -> Self {
        Self {
            idempotent: false,
            retry_on: self.retry_on.difference(ClassSet::PERHAPS_TOOK_EFFECT),
            fallback_on: self.fallback_on.difference(ClassSet::PERHAPS_TOOK_EFFECT),
            ..self
        }
    }

    /// Whether the policy has several attempts and spends them on failures of this class.
    pub const fn retries(&self, class: Class) -> bool {
        self.attempts.allows_more_than(1) && self.retry_on.contains(class)
    }

    /// Whether a call under this policy never retries inside one under `outer` in the same task.
    pub fn always_defers_to(&self, outer: &Policy<'_>) -> bool {
        self.nested == Nested::Defer && self.retry_on.iter().all(|class| outer.retries(class))
    }

    /// Whether `text` holds one of the `transient_messages`, in any letter case.
    pub fn is_transient_message(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.transient_messages
            .iter()
            .any(|message| text.contains(&message.to_lowercase()))
    }
}
