//! The timer that cuts an attempt off.
//!
//! Registering and removing a tokio timer takes the driver's lock twice, which is most of what a
//! successful call costs. So each thread keeps a few spare timers, still registered, and lends them
//! to attempts.

use std::cell::RefCell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use pin_project_lite::pin_project;
use tokio::runtime::{self, Handle};
use tokio::task::coop::{has_budget_remaining, unconstrained};
use tokio::time::{Instant, Sleep, sleep, sleep_until};

/// Attempts in flight beyond this many per thread use a timer of their own.
const MAX_SPARES: usize = 256;

thread_local! {
    static SPARES: RefCell<Vec<Pin<Box<Spare>>>> = const { RefCell::new(Vec::new()) };
}

pin_project! {
    struct Spare {
        runtime: runtime::Id,
        #[pin]
        sleep: Sleep,
    }
}

pin_project! {
    #[project = TimerState]
    #[project_replace = OwnedTimerState]
    pub(crate) enum Timer {
        Unset,
        Lent { spare: Pin<Box<Spare>> },
        Own { #[pin] sleep: Sleep },
    }
}

impl Timer {
    /// Ready once `expiry` has passed.
    pub(crate) fn poll_until(
        mut self: Pin<&mut Self>,
        expiry: Instant,
        context: &mut Context<'_>,
    ) -> Poll<()> {
        let mut sleep = loop {
            match *self {
                Self::Unset => self.set(match take_spare() {
                    Some(spare) => Self::Lent { spare },
                    None => Self::Own {
                        sleep: sleep_until(expiry),
                    },
                }),
                _ => break self.sleep(),
            }
        };
        // A timer that is set too early is left alone until it fires, which it seldom gets to do.
        if sleep.deadline() <= expiry {
            ready!(poll_sleep(sleep.as_mut(), context));
            if sleep.deadline() == expiry {
                return Poll::Ready(());
            }
        }
        sleep.as_mut().reset(expiry);
        poll_sleep(sleep, context)
    }

    fn sleep(self: Pin<&mut Self>) -> Pin<&mut Sleep> {
        match self.project() {
            TimerState::Lent { spare } => spare.as_mut().project().sleep,
            TimerState::Own { sleep } => sleep,
            TimerState::Unset => unreachable!("the timer was just set"),
        }
    }

    /// Called when the attempt has finished in time.
    #[inline]
    pub(crate) fn release(self: Pin<&mut Self>) {
        if !matches!(*self, Self::Unset) {
            self.replenish_spares();
        }
    }

    fn replenish_spares(self: Pin<&mut Self>) {
        let OwnedTimerState::Lent { mut spare } = self.project_replace(Self::Unset) else {
            return keep_spare(new_spare);
        };
        // Polling swaps the waker, so that the spare neither wakes this task nor keeps it alive.
        // One that has elapsed holds no waker, and would panic if its runtime has shut down.
        let sleep = spare.as_mut().project().sleep;
        if !sleep.is_elapsed() {
            let _ = poll_sleep(sleep, &mut Context::from_waker(Waker::noop()));
        }
        keep_spare(|| Some(spare));
    }
}

/// An attempt that uses up the task's cooperative budget must not keep its timer from firing.
#[inline]
fn poll_sleep(sleep: Pin<&mut Sleep>, context: &mut Context<'_>) -> Poll<()> {
    if has_budget_remaining() {
        sleep.poll(context)
    } else {
        pin!(unconstrained(sleep)).poll(context)
    }
}

fn take_spare() -> Option<Pin<Box<Spare>>> {
    let spare = SPARES.try_with(|spares| spares.borrow_mut().pop()).ok()??;
    let usable = spare.runtime == Handle::current().id()
        && (!spare.sleep.is_elapsed() || clock_is_running());
    if !usable {
        // The others are as old, and would keep a finished runtime's handle alive.
        drop(SPARES.take());
    }
    usable.then_some(spare)
}

fn keep_spare(make: impl FnOnce() -> Option<Pin<Box<Spare>>>) {
    // While the thread is exiting there is no later call to keep one for.
    let _ = SPARES.try_with(|spares| {
        if spares.borrow().len() < MAX_SPARES
            && let Some(spare) = make()
        {
            spares.borrow_mut().push(spare);
        }
    });
}

/// A paused clock gets no spares: it would jump ahead to an idle one.
fn new_spare() -> Option<Pin<Box<Spare>>> {
    let runtime = Handle::try_current().ok()?.id();
    clock_is_running().then(|| {
        let sleep = sleep(Duration::MAX);
        Box::pin(Spare { runtime, sleep })
    })
}

/// Tokio does not say whether its clock is paused. A coarse clock that looks paused for a moment
/// only delays the making of a spare.
fn clock_is_running() -> bool {
    let before = Instant::now();
    Instant::now() > before
}
