//! What the body of an annotated function can ask and tell.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Ledger, Scope};
use crate::telemetry;

/// The innermost attempt that the calling code is part of.
///
/// Outside any annotated function it is attempt 1 with no time limit, and notes go nowhere.
pub fn attempt() -> Attempt {
    Attempt {
        scope: super::current(),
        ledger: telemetry::may_be_recording()
            .then(super::current_ledger)
            .flatten(),
    }
}

/// Says that the running attempt has done something that must not be done twice.
///
/// If the attempt then fails, neither its function nor any that encloses it retries or falls
/// back. Outside any annotated function this does nothing.
pub fn mark_applied() {
    if let Some(ledger) = super::current_ledger() {
        ledger.add_effect();
    }
}

/// A view of one attempt, from [`attempt()`]. It can be held across an `.await`.
#[derive(Clone)]
pub struct Attempt {
    scope: Option<Scope>,
    ledger: Option<Arc<Ledger>>,
}

impl Attempt {
    /// Counts from 1. A fallback follows the last attempt.
    pub fn number(&self) -> u32 {
        self.scope.map_or(1, |scope| scope.number)
    }

    /// Whether this is the function's fallback.
    pub fn is_fallback(&self) -> bool {
        self.scope.is_some_and(|scope| scope.is_fallback)
    }

    /// The time until the attempt's timeout or the deadline, whichever is first; `None` if there
    /// is neither.
    pub fn time_left(&self) -> Option<Duration> {
        let scope = self.scope?;
        (scope.expiry - scope.elapsed()).limit()
    }

    /// Adds `value` to a number in the call's record, such as tokens or cost.
    ///
    /// A value that is not finite is left out.
    pub fn add(&self, name: impl Into<Cow<'static, str>>, value: impl Number) -> &Self {
        if let Some(ledger) = &self.ledger {
            let (name, value) = (name.into(), value.to_f64());
            ledger.with_notes(|notes| notes.add(name, value));
        }
        self
    }

    /// Sets a label in the call's record, such as the model that was asked.
    pub fn label(&self, name: impl Into<Cow<'static, str>>, value: impl fmt::Display) -> &Self {
        if let Some(ledger) = &self.ledger {
            let (name, value) = (name.into(), value.to_string());
            ledger.with_notes(|notes| notes.labels.insert(name, value));
        }
        self
    }
}

impl fmt::Debug for Attempt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Attempt")
            .field("number", &self.number())
            .field("time_left", &self.time_left())
            .finish()
    }
}

/// Any primitive number. `Into<f64>` would leave out `u64` and `usize`, the usual counts.
pub trait Number {
    /// The nearest `f64`.
    fn to_f64(self) -> f64;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Number for $number {
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);
