//! The timer that cuts an attempt off or ends a wait.
//!
//! Registering and removing a tokio timer takes the driver's lock twice, which would be most of
//! what a successful call costs. But few attempts come near their expiry, so those that expire at
//! about the same time share an [`Alarm`], set for the first of them. Only an attempt that is still
//! running when it rings gets a timer of its own.

mod alarm;
mod own;
mod recent;
mod sweep;

use std::mem::{self, ManuallyDrop};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::time::Instant;

use self::alarm::{Alarm, Place};
use self::own::OwnTimer;
use crate::clock::Nanos;

/// Set for one instant, until it is ready or cleared.
// Dropping it clears it, which leaves nothing more to drop or to check for.
pub(crate) struct Timer(ManuallyDrop<State>);

enum State {
    Unset,
    Shared(Arc<Alarm>, Place),
    Own(OwnTimer),
}

impl Timer {
    pub(crate) const UNSET: Self = Self(ManuallyDrop::new(State::Unset));

    /// Ready once `expiry` has passed, which ends a time limit of `length` and will seldom come.
    #[inline]
    pub(crate) fn poll_limit(
        &mut self,
        expiry: Instant,
        length: Nanos,
        context: &mut Context<'_>,
    ) -> Poll<()> {
        match &*self.0 {
            State::Unset => {
                if let Some((alarm, place)) = recent::join(expiry, length, context.waker()) {
                    self.0 = ManuallyDrop::new(State::Shared(alarm, place));
                    return Poll::Pending;
                }
            }
            State::Shared(alarm, place) => {
                ready!(alarm.poll(place, context.waker()));
                self.clear();
            }
            State::Own(_) => {}
        }
        self.poll_exact(expiry, context)
    }

    /// Ready once `end` has passed.
    pub(crate) fn poll_exact(&mut self, end: Instant, context: &mut Context<'_>) -> Poll<()> {
        if let State::Unset = *self.0 {
            let mut timer = OwnTimer::new();
            timer.set(end);
            *self.0 = State::Own(timer);
        }
        if let State::Own(timer) = &mut *self.0 {
            ready!(timer.poll(context));
        }
        self.clear();
        Poll::Ready(())
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        if !matches!(*self.0, State::Unset) {
            self.unset();
        }
    }

    fn unset(&mut self) {
        match mem::replace(&mut *self.0, State::Unset) {
            State::Shared(alarm, place) => recent::leave(alarm, place),
            State::Own(timer) => timer.recycle(),
            State::Unset => {}
        }
    }
}

impl Drop for Timer {
    #[inline]
    fn drop(&mut self) {
        self.clear();
    }
}
