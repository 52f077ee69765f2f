//! Which attempt this thread is running.
//!
//! A thread-local is set around each poll, so it follows the attempt from thread to thread and is
//! never seen by a future polled beside it. It holds a pointer: copying the scope in and out again
//! made a call that succeeds at once a third slower.

use std::cell::Cell;
use std::ptr;
use std::sync::Arc;

use tokio::task;

use super::{Ledger, Scope};
use crate::clock::Nanos;

thread_local! {
    /// Null, or the `Running` of the innermost call of [`enter`] on this thread's stack.
    static RUNNING: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

struct Running<'a> {
    scope: &'a Cell<Scope>,
    ledger: &'a Cell<Option<Arc<Ledger>>>,
    /// A body that calls `block_on` or drives a `LocalSet` polls other tasks on its thread.
    task: Option<task::Id>,
    enclosing: *const (),
}

/// Runs `piece` with this attempt as the current one.
#[inline(always)]
pub(crate) fn enter<R>(
    scope: &mut Scope,
    ledger: &mut Option<Arc<Ledger>>,
    piece: impl FnOnce() -> R,
) -> R {
    let running = Running {
        scope: Cell::from_mut(scope),
        ledger: Cell::from_mut(ledger),
        task: task::try_id(),
        enclosing: RUNNING.get(),
    };
    let _leave = Leave(&running);
    RUNNING.set(ptr::from_ref(&running).cast());
    piece()
}

/// Restores the enclosing attempt, after a panic too.
struct Leave<'a>(&'a Running<'a>);

impl Drop for Leave<'_> {
    #[inline]
    fn drop(&mut self) {
        RUNNING.set(self.0.enclosing);
        if !self.0.enclosing.is_null() {
            self.0.link_ledger();
        }
    }
}

impl Running<'_> {
    fn link_ledger(&self) {
        // A propagated scope shares its attempt's ledger, or was linked when it began.
        if !self.scope.get().is_propagated
            && let Some(ledger) = self.ledger.take()
        {
            ledger.link_to_current();
            self.ledger.set(Some(ledger));
        }
    }
}

#[expect(unsafe_code, reason = "see the module's description")]
fn with_running<R>(read: impl FnOnce(&Running<'_>) -> R) -> Option<R> {
    // SAFETY: only `enter` stores a pointer, to a local that it never moves or mutably borrows,
    // and it puts the old one back before that local dies. So the target outlives this call, and
    // `read`, which must accept any lifetime, cannot keep a reference.
    let running = unsafe { RUNNING.get().cast::<Running<'_>>().as_ref() }?;
    (running.task == task::try_id()).then(|| read(running))
}

/// False if there is surely no [`current`] attempt.
#[inline]
pub(crate) fn may_be_inside() -> bool {
    !RUNNING.get().is_null()
}

/// The attempt that the calling code is part of.
pub(crate) fn current() -> Option<Scope> {
    with_running(|running| running.scope.get())
}

/// The ledger of the [`current`] attempt, made on first use.
pub(crate) fn current_ledger() -> Option<Arc<Ledger>> {
    with_running(|running| {
        let ledger = running.ledger.take().unwrap_or_default();
        running.ledger.set(Some(Arc::clone(&ledger)));
        ledger
    })
}

/// Gives the [`current`] attempt more time.
pub(crate) fn extend_current(expiry: Nanos) {
    with_running(|running| running.scope.update(|scope| Scope { expiry, ..scope }));
}
