//! The kinds of failure, and what is known about each.

use std::fmt;

/// A kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    /// The request never arrived: connection refused, DNS.
    Unreachable,
    /// The server declined for now: 429, 529, a pool timeout.
    Throttled,
    /// The work was rolled back: a serialization failure, a deadlock.
    Conflict,
    /// The server failed, perhaps after acting: most 5xx, connection reset.
    Unavailable,
    /// No answer came in time: 408, the attempt timeout.
    Timeout,
    /// The thing is not there: 404, `NotFound`.
    Missing,
    /// Repeating cannot help: bad input, authentication.
    Permanent,
    /// An error that nothing recognises.
    Unclassified,
}

impl Class {
    /// Every class.
    pub const ALL: [Self; 8] = [
        Self::Unreachable,
        Self::Throttled,
        Self::Conflict,
        Self::Unavailable,
        Self::Timeout,
        Self::Missing,
        Self::Permanent,
        Self::Unclassified,
    ];

    /// Its name in `retry.toml`, in `#[classify]` and in telemetry.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Unreachable => "unreachable",
            Self::Throttled => "throttled",
            Self::Conflict => "conflict",
            Self::Unavailable => "unavailable",
            Self::Timeout => "timeout",
            Self::Missing => "missing",
            Self::Permanent => "permanent",
            Self::Unclassified => "unclassified",
        }
    }

    /// The class with this [name](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|class| class.name() == name)
    }

    /// Whether the failure is expected to pass by itself.
    pub const fn is_transient(self) -> bool {
        ClassSet::TRANSIENT.contains(self)
    }

    /// Whether the failed call may have been applied, so that repeating it may apply it twice.
    pub const fn perhaps_took_effect(self) -> bool {
        ClassSet::PERHAPS_TOOK_EFFECT.contains(self)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A set of [`Class`]es.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ClassSet(u8);

impl ClassSet {
    /// No class.
    pub const EMPTY: Self = Self(0);
    /// The classes that are expected to pass by themselves.
    pub const TRANSIENT: Self = Self::of(&[
        Class::Unreachable,
        Class::Throttled,
        Class::Conflict,
        Class::Unavailable,
        Class::Timeout,
    ]);
    /// The classes that `retry_on` may list.
    pub const RETRYABLE: Self = Self::TRANSIENT.with(Class::Unclassified);
    /// The classes after which the call may have been applied.
    pub const PERHAPS_TOOK_EFFECT: Self =
        Self::of(&[Class::Unavailable, Class::Timeout, Class::Unclassified]);

    /// The set of these classes.
    pub const fn of(mut classes: &[Class]) -> Self {
        let mut set = Self::EMPTY;
        while let [first, rest @ ..] = classes {
            set = set.with(*first);
            classes = rest;
        }
        set
    }

    /// What a policy retries unless it has `retry_on`.
    pub const fn default_retry_on(idempotent: bool) -> Self {
        if idempotent {
            Self::TRANSIENT
        } else {
            Self::TRANSIENT.difference(Self::PERHAPS_TOOK_EFFECT)
        }
    }

    /// What a policy falls back on unless it has `fallback_on`.
    pub const fn default_fallback_on(idempotent: bool) -> Self {
        Self::default_retry_on(idempotent).with(Class::Missing)
    }

    /// The set with one bit per class, in the order of [`Class::ALL`].
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// The inverse of [`from_bits`](Self::from_bits).
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// This set and `class`.
    #[must_use]
    pub const fn with(self, class: Class) -> Self {
        Self(self.0 | 1 << class as u8)
    }

    /// The classes of this set that are not in `other`.
    #[must_use]
    pub const fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether `class` is in the set.
    pub const fn contains(self, class: Class) -> bool {
        self.0 & 1 << class as u8 != 0
    }

    /// Whether every class of this set is in `other`.
    pub const fn is_subset(self, other: Self) -> bool {
        self.difference(other).is_empty()
    }

    /// Whether the set has no class.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The classes, in the order of [`Class::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Class> {
        Class::ALL
            .into_iter()
            .filter(move |&class| self.contains(class))
    }
}

impl fmt::Debug for ClassSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.iter()).finish()
    }
}
