//! The running attempt, as seen by its body and by the calls that the body makes.
//!
//! It lives in a thread-local that is set around each poll, so it follows the attempt from thread
//! to thread and is never seen by a future polled beside it.

mod body;
mod ledger;
mod propagate;

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::time::Instant;

use retry_policy::ClassSet;
use tokio::task;

pub use body::{Attempt, Number, attempt, mark_applied};
pub(crate) use ledger::Ledger;
pub use propagate::{Propagate, propagate, propagate_blocking};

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

#[derive(Clone, Copy)]
struct Running {
    scope: Scope,
    /// A body that calls `block_on` or drives a `LocalSet` polls other tasks on its thread.
    task: Option<task::Id>,
}

struct Current {
    running: Cell<Option<Running>>,
    /// Empty between polls, so it needs no destructor, which would slow every access.
    ledger: ManuallyDrop<Cell<Option<Arc<Ledger>>>>,
}

thread_local! {
    static CURRENT: Current = const {
        Current { running: Cell::new(None), ledger: ManuallyDrop::new(Cell::new(None)) }
    };
}

/// The attempt that the calling code is part of.
#[inline]
pub(crate) fn current() -> Option<Scope> {
    let running = CURRENT.with(|current| current.running.get())?;
    (running.task == task::try_id()).then_some(running.scope)
}

/// The ledger of the [`current`] attempt, made on first use.
pub(crate) fn current_ledger() -> Option<Arc<Ledger>> {
    current()?;
    CURRENT.with(|current| {
        let ledger = current.ledger.take().unwrap_or_default();
        current.ledger.set(Some(Arc::clone(&ledger)));
        Some(ledger)
    })
}

/// Gives the [`current`] attempt more time.
pub(crate) fn extend_current(expiry: Nanos) {
    CURRENT.with(|current| {
        current.running.update(|mut running| {
            running.as_mut()?.scope.expiry = expiry;
            running
        });
    });
}

/// Keeps an attempt current until dropped.
pub(crate) struct Entered<'a> {
    scope: &'a mut Scope,
    /// Holds the enclosing attempt's ledger meanwhile.
    ledger: &'a mut Option<Arc<Ledger>>,
    enclosing: Option<Running>,
}

#[inline]
pub(crate) fn enter<'a>(scope: &'a mut Scope, ledger: &'a mut Option<Arc<Ledger>>) -> Entered<'a> {
    let task = task::try_id();
    let enclosing = CURRENT.with(|current| {
        *ledger = current.ledger.replace(ledger.take());
        current.running.replace(Some(Running {
            scope: *scope,
            task,
        }))
    });
    Entered {
        scope,
        ledger,
        enclosing,
    }
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        CURRENT.with(|current| {
            *self.ledger = current.ledger.replace(self.ledger.take());
            if let Some(running) = current.running.replace(self.enclosing) {
                self.scope.expiry = running.scope.expiry;
            }
        });
        // A propagated scope shares its attempt's ledger, or was linked when it began.
        if let Some(ledger) = self.ledger
            && self.enclosing.is_some()
            && !self.scope.is_propagated
        {
            ledger.link_to_current();
        }
    }
}
