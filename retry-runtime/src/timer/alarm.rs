//! One tokio timer that wakes many attempts.
//!
//! Tokio's driver rings it, so it depends on no task and not on the thread that set it. A ring
//! only tells attempts to set timers of their own, so one that comes too early is harmless, and
//! every race here is settled by ringing.

use std::mem;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use slab::Slab;
use tokio::time::Instant;

use super::own::OwnTimer;
use super::sweep;
use crate::lock;

/// An alarm that everyone has left gives back its memory if it has room for more than this.
const MAX_IDLE_PLACES: usize = 256;

pub(super) struct Alarm {
    waiting: Mutex<Waiting>,
    /// Its waker is the alarm, a cycle that a ring breaks. Polling it can ring the alarm, so it
    /// has a lock of its own.
    timer: Mutex<OwnTimer>,
}

struct Waiting {
    /// A place for each attempt. A ring takes the wakers and leaves the places.
    wakers: Slab<Option<Waker>>,
    is_set: bool,
    when_empty: WhenEmpty,
}

/// An attempt's place among those that an alarm will wake, until it leaves.
pub(super) struct Place(u32);

/// What becomes of an alarm when the last attempt leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WhenEmpty {
    /// It stays set for the next attempt.
    Stay,
    /// It stays set until the runtime runs out of work, when a paused clock would jump to it.
    Sweep,
    /// A sweep is already on its way.
    AwaitSweep,
    /// No attempt will join it again.
    Ring,
}

impl Alarm {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            waiting: Mutex::new(Waiting {
                wakers: Slab::new(),
                is_set: false,
                when_empty: WhenEmpty::Ring,
            }),
            timer: Mutex::new(OwnTimer::new()),
        })
    }

    /// Sets an empty alarm, on the current runtime.
    pub(super) fn set(self: &Arc<Self>, instant: Instant, when_empty: WhenEmpty) {
        let mut timer = lock(&self.timer);
        timer.set(instant);
        let mut waiting = lock(&self.waiting);
        (waiting.is_set, waiting.when_empty) = (true, when_empty);
        drop(waiting);

        let waker = Waker::from(Arc::clone(self));
        let polled = timer.poll(&mut Context::from_waker(&waker));
        drop(timer);
        if polled.is_ready() {
            self.ring();
        }
    }

    /// `None` if it has rung.
    #[inline]
    pub(super) fn join(&self, waker: &Waker) -> Option<Place> {
        let waker = waker.clone();
        let mut waiting = lock(&self.waiting);
        let place = u32::try_from(waiting.wakers.vacant_key()).ok()?;
        waiting.is_set.then(|| {
            waiting.wakers.insert(Some(waker));
            Place(place)
        })
    }

    /// Ready once it has rung.
    pub(super) fn poll(&self, place: &Place, waker: &Waker) -> Poll<()> {
        let mut waiting = lock(&self.waiting);
        let is_set = waiting.is_set;
        let Some(held) = waiting.wakers[place.0 as usize].as_mut().filter(|_| is_set) else {
            return Poll::Ready(());
        };
        if !held.will_wake(waker) {
            let _replaced = mem::replace(held, waker.clone());
            drop(waiting);
        }
        Poll::Pending
    }

    #[inline]
    pub(super) fn leave(self: &Arc<Self>, place: Place) {
        let mut waiting = lock(&self.waiting);
        let _waker = waiting.wakers.remove(place.0 as usize);
        let mut next = WhenEmpty::Stay;
        if waiting.wakers.is_empty() {
            if waiting.wakers.capacity() > MAX_IDLE_PLACES {
                waiting.wakers = Slab::new();
            }
            next = waiting.when_empty;
            if next == WhenEmpty::Sweep {
                waiting.when_empty = WhenEmpty::AwaitSweep;
            }
        }
        drop(waiting);
        match next {
            WhenEmpty::Stay | WhenEmpty::AwaitSweep => {}
            WhenEmpty::Sweep => sweep::before_idling(self),
            WhenEmpty::Ring => self.ring(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.waiting).wakers.is_empty()
    }

    pub(super) fn is_set(&self) -> bool {
        lock(&self.waiting).is_set
    }

    /// Lets the alarm be freed as soon as it is empty.
    pub(super) fn retire(&self) {
        lock(&self.waiting).when_empty = WhenEmpty::Ring;
        if self.is_empty() {
            self.ring();
        }
    }

    /// Takes the timer out of a runtime that may be about to idle, unless an attempt needs it.
    pub(super) fn sweep(&self) {
        let mut waiting = lock(&self.waiting);
        if waiting.when_empty == WhenEmpty::AwaitSweep {
            waiting.when_empty = WhenEmpty::Sweep;
            if waiting.wakers.is_empty() {
                drop(waiting);
                self.ring();
            }
        }
    }

    fn ring(&self) {
        // Dropping the timer lets go of its runtime, which may be shutting down. It goes first, so
        // that an alarm that is being set again meanwhile is never left set without one.
        if let Ok(mut timer) = self.timer.try_lock() {
            timer.unset();
        }
        let mut waiting = lock(&self.waiting);
        waiting.is_set = false;
        let mut place = 0;
        while place < waiting.wakers.capacity() && !waiting.wakers.is_empty() {
            if let Some(waker) = waiting.wakers.get_mut(place).and_then(Option::take) {
                // Waking or dropping a waker runs foreign code, which may drop a call.
                drop(waiting);
                waker.wake();
                waiting = lock(&self.waiting);
            }
            place += 1;
        }
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.ring();
    }
}
