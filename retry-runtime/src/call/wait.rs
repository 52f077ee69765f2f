//! The wait between two attempts, and the hooks that can change or end it.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::{Call, Phase};
use crate::Stop;
use crate::clock::Nanos;
use crate::telemetry::events;

/// What `on_retry` answers. It may also return `()` to proceed, or a `Duration` to wait that long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Wait as planned, then try again.
    Proceed,
    /// Wait this long instead, if the deadline allows.
    Wait(Duration),
    /// Return the error now.
    Stop,
}

impl From<()> for Decision {
    fn from((): ()) -> Self {
        Self::Proceed
    }
}

impl From<Duration> for Decision {
    fn from(wait: Duration) -> Self {
        Self::Wait(wait)
    }
}

/// A wait that has been decided on.
#[derive(Clone, Copy)]
pub struct Pause {
    pub(super) from: Nanos,
    pub(super) length: Nanos,
}

impl Call<'_> {
    /// Lets `on_retry` change the wait or stop the call.
    pub fn consult<E, D: Into<Decision>>(
        &mut self,
        mut pause: Pause,
        error: &E,
        hook: impl FnOnce(&E, u32, Duration) -> D,
    ) -> Option<Pause> {
        match hook(error, self.scope.number, pause.length.duration()).into() {
            Decision::Proceed => {}
            Decision::Wait(wait) => pause.length = Nanos::of(wait),
            Decision::Stop => return None,
        }
        // The hook may itself have taken time.
        pause.from = self.scope.elapsed();
        if !self.has_time_for(pause) {
            self.stop = Stop::Deadline;
            return None;
        }
        Some(pause)
    }

    /// Starts the wait that the next attempt, or [`Self::wait_unless`], will see out.
    pub fn start_wait(&mut self, pause: Pause) {
        self.phase = if self.skips_waits() {
            self.skip(pause);
            Phase::Yielding
        } else {
            self.announce(pause);
            self.began = pause.from + pause.length;
            match pause.length {
                Nanos::ZERO => Phase::Yielding,
                _ => Phase::Waiting,
            }
        };
    }

    pub(super) fn poll_wait(&mut self, context: &mut Context<'_>) -> Poll<()> {
        match self.phase {
            Phase::Yielding => {
                self.phase = Phase::Yielded;
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            Phase::Waiting => match self.scope.instant_of(self.began) {
                Some(end) => ready!(self.timer.poll_exact(end, context)),
                None => return Poll::Pending,
            },
            _ => {}
        }
        self.prepare_next(self.scope.elapsed());
        Poll::Ready(())
    }

    /// Sleeps, and says whether the next attempt may start.
    pub fn wait_blocking(&mut self, pause: Pause) -> bool {
        if self.skips_waits() {
            self.skip(pause);
        } else {
            self.announce(pause);
            std::thread::sleep(pause.length.duration());
            self.prepare_next(self.scope.elapsed());
        }
        self.is_in_time()
    }

    pub(super) fn has_time_for(&self, pause: Pause) -> bool {
        pause.from + pause.length.in_whole_ticks() < self.scope.deadline
    }

    /// A wait can overrun on a busy machine.
    fn is_in_time(&mut self) -> bool {
        let in_time = self.began < self.scope.deadline;
        if !in_time {
            self.stop = Stop::Deadline;
        }
        in_time
    }

    /// Takes the wait in no real time. It still counts against the deadline.
    pub(super) fn skip(&mut self, pause: Pause) {
        self.announce(pause);
        let earlier = self.scope.started.checked_sub(pause.length.duration());
        self.scope.started = earlier.unwrap_or(self.scope.started);
        self.prepare_next(self.scope.elapsed());
    }

    fn skips_waits(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.skips_waits())
    }

    fn announce(&mut self, pause: Pause) {
        let length = pause.length.duration();
        if let Some(watch) = &mut self.watch {
            watch.note_wait(length);
        }
        let _span = self.enter_span();
        events::retrying(self.scope.site, self.scope.number, self.class, length);
    }
}

impl<'a> Call<'a> {
    /// Waits, and says whether the next attempt may start: not if `cancel` finished first.
    pub fn wait_unless<F: Future>(&mut self, pause: Pause, cancel: F) -> WaitUnless<'_, 'a, F> {
        self.start_wait(pause);
        WaitUnless { call: self, cancel }
    }
}

pin_project! {
    /// The future of [`Call::wait_unless`]. An `async fn` would hold `cancel` twice.
    pub struct WaitUnless<'call, 'a, F> {
        call: &'call mut Call<'a>,
        #[pin]
        cancel: F,
    }
}

impl<F: Future> Future for WaitUnless<'_, '_, F> {
    type Output = bool;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<bool> {
        let this = self.project();
        if this.cancel.poll(context).is_ready() {
            return Poll::Ready(false);
        }
        ready!(this.call.poll_wait(context));
        Poll::Ready(this.call.is_in_time())
    }
}
