//! The timer that cuts an attempt off or ends a wait.
//!
//! Registering and removing a tokio timer takes the driver's lock twice, which would be most of
//! what a successful call costs. But few attempts come near their expiry, so those that expire at
//! about the same time share an [`Alarm`], set for the first of them. Only an attempt that is still
//! running when it rings gets a timer of its own.

mod alarm;
mod recent;
mod sweep;

use std::mem::{self, ManuallyDrop};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::task::coop::unconstrained;
use tokio::time::{Instant, Sleep, sleep_until};

use self::alarm::{Alarm, Place};
use crate::clock::Nanos;

/// Set for one instant, until it is ready or cleared.
// Dropping it clears it, which leaves nothing more to drop or to check for.
pub(crate) struct Timer(ManuallyDrop<State>);

enum State {
    Unset,
    Shared(Arc<Alarm>, Place),
    /// Boxed, since it is larger than all the rest of a call and a quick success needs none.
    Own(Pin<Box<Sleep>>),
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
            *self.0 = State::Own(Box::pin(sleep_until(end)));
        }
        if let State::Own(sleep) = &mut *self.0 {
            ready!(poll_sleep(sleep.as_mut(), context));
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
            State::Own(sleep) => drop(sleep),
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

/// An attempt that uses up the task's cooperative budget must not keep its timer from firing.
fn poll_sleep(sleep: Pin<&mut Sleep>, context: &mut Context<'_>) -> Poll<()> {
    pin!(unconstrained(sleep)).poll(context)
}
