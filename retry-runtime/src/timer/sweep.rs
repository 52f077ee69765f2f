//! Keeps a paused clock from jumping to an alarm that nobody waits for.
//!
//! Removing the timer as each attempt ends would make calls under a paused clock slower than
//! with no alarm at all. A waker given to `yield_now` is woken before the runtime idles, so the
//! removal is put off until then.

#![expect(
    unsafe_code,
    reason = "a `Wake` cannot tell that its waker was dropped"
)]

use std::mem::ManuallyDrop;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, RawWaker, RawWakerVTable, Waker};

use super::Alarm;

/// Sweeps `alarm` before the current runtime idles, or at once outside any.
pub(super) fn before_idling(alarm: &Arc<Alarm>) {
    // SAFETY: this waker holds no count of its own, but it is only lent, is never dropped, and
    // does not outlive `alarm`.
    let waker = ManuallyDrop::new(unsafe { Waker::new(Arc::as_ptr(alarm).cast(), &SWEEPER) });
    let _ = pin!(tokio::task::yield_now()).poll(&mut Context::from_waker(&waker));
}

/// The data is a pointer into an `Arc<Alarm>`, and each clone holds one count of it. Dropping one
/// sweeps too, because older versions of tokio drop these wakers when `block_on` returns.
static SWEEPER: RawWakerVTable = RawWakerVTable::new(clone, sweep_and_drop, sweep, sweep_and_drop);

unsafe fn clone(alarm: *const ()) -> RawWaker {
    // SAFETY: the waker being cloned keeps the alarm alive.
    unsafe { Arc::increment_strong_count(alarm.cast::<Alarm>()) };
    RawWaker::new(alarm, &SWEEPER)
}

unsafe fn sweep(alarm: *const ()) {
    // SAFETY: the waker being woken keeps the alarm alive.
    unsafe { &*alarm.cast::<Alarm>() }.sweep();
}

unsafe fn sweep_and_drop(alarm: *const ()) {
    // SAFETY: only a clone is consumed, and this takes over its count.
    unsafe { Arc::from_raw(alarm.cast::<Alarm>()) }.sweep();
}
