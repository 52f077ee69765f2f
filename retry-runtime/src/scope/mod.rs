//! The running attempt, as seen by its body and by the calls that the body makes.

mod body;
mod ledger;
mod propagate;
mod running;

use std::time::Instant;

use retry_policy::ClassSet;

pub use body::{Attempt, Number, attempt, mark_applied};
pub(crate) use ledger::Ledger;
pub use propagate::{Propagate, propagate, propagate_blocking};
pub(crate) use running::{current, current_ledger, enter, extend_current, may_be_inside};

use crate::clock::Nanos;
use crate::site::Site;

/// One attempt of one call. Times are offsets from `started`.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    pub(crate) site: &'static Site,
    /// When the call started.
    pub(crate) started: Instant,
    /// When the attempt ends.
    pub(crate) expiry: Nanos,
    /// When the call ends.
    pub(crate) deadline: Nanos,
    pub(crate) number: u32,
    /// The classes that an inner call may hand up, to be retried here or above.
    pub(crate) retried: ClassSet,
    /// Whether this call or one above it has several attempts.
    pub(crate) repeats: bool,
    pub(crate) is_fallback: bool,
    /// Whether this runs beside an enclosing attempt, which may be replayed at any moment.
    pub(crate) is_propagated: bool,
}

impl Scope {
    pub(crate) fn elapsed(&self) -> Nanos {
        self.offset_of(self.site.clock.now())
    }

    pub(crate) fn offset_of(&self, instant: Instant) -> Nanos {
        Nanos::of(instant.saturating_duration_since(self.started))
    }

    /// `None` if the offset never comes.
    #[inline]
    pub(crate) fn instant_of(&self, offset: Nanos) -> Option<tokio::time::Instant> {
        Some(self.started.checked_add(offset.limit()?)?.into())
    }
}
