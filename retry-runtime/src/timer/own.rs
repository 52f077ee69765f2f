//! A tokio timer on the heap, since it is larger than all the rest of a call.

use std::cell::RefCell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use tokio::task::coop::unconstrained;
use tokio::time::{Instant, Sleep, sleep_until};

const MAX_SPARES: usize = 256;

thread_local! {
    /// Empty boxes, so that a thread in a steady state allocates none.
    static SPARES: RefCell<Vec<OwnTimer>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct OwnTimer(Pin<Box<Option<Sleep>>>);

impl OwnTimer {
    /// One that is not set.
    pub(super) fn new() -> Self {
        let spare = SPARES.try_with(|spares| spares.borrow_mut().pop());
        spare.ok().flatten().unwrap_or_else(|| Self(Box::pin(None)))
    }

    /// Sets it on the current runtime.
    pub(super) fn set(&mut self, instant: Instant) {
        self.0.set(Some(sleep_until(instant)));
    }

    pub(super) fn unset(&mut self) {
        self.0.set(None);
    }

    /// Ready once its time has passed, or if it is not set.
    pub(super) fn poll(&mut self, context: &mut Context<'_>) -> Poll<()> {
        match self.0.as_mut().as_pin_mut() {
            // An attempt that uses up the task's cooperative budget must not keep it from firing.
            Some(sleep) => pin!(unconstrained(sleep)).poll(context),
            None => Poll::Ready(()),
        }
    }

    pub(super) fn recycle(mut self) {
        self.unset();
        // While the thread is exiting there is no later call to keep it for.
        let _ = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            if spares.len() < MAX_SPARES {
                spares.push(self);
            }
        });
    }
}
