//! The wait between two attempts, and the hooks that can change or end it.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;
use tokio::time::{self, Sleep};

use super::Call;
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

    /// Waits. The last error is gone by now, since it need not be `Send`.
    pub fn wait(&mut self, pause: Pause) -> impl Future<Output = ()> {
        let mut sleep = None;
        if self.skips_waits() {
            self.skip(pause);
        } else {
            self.announce(pause);
            if pause.length > Nanos::ZERO {
                let end = self.scope.instant_of(pause.from + pause.length);
                sleep = Some(end.map_or_else(|| time::sleep(Duration::MAX), time::sleep_until));
            }
        }
        WaitFuture {
            call: self,
            must_yield: sleep.is_none(),
            sleep,
        }
    }

    /// Waits, and says whether the next attempt may start: not if `cancel` finished first.
    pub async fn wait_unless(&mut self, pause: Pause, cancel: impl Future<Output = ()>) -> bool {
        let waited = {
            let (mut cancel, mut wait) = (pin!(cancel), pin!(self.wait(pause)));
            poll_fn(|context| match cancel.as_mut().poll(context) {
                Poll::Ready(()) => Poll::Ready(false),
                Poll::Pending => wait.as_mut().poll(context).map(|()| true),
            })
            .await
        };
        waited && self.is_in_time()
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
        let _span = self.watch.as_ref().map(|watch| watch.enter_span());
        events::retrying(self.scope.site, self.scope.number, self.class, length);
    }
}

pin_project! {
    /// Smaller than an `async fn`, which matters when the body's future is smaller still.
    struct WaitFuture<'call, 'a> {
        call: &'call mut Call<'a>,
        #[pin]
        sleep: Option<Sleep>,
        // Attempts that fail at once, with no wait, must not keep other tasks from running.
        must_yield: bool,
    }
}

impl Future for WaitFuture<'_, '_> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let this = self.project();
        if std::mem::take(this.must_yield) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        if let Some(sleep) = this.sleep.as_pin_mut() {
            ready!(sleep.poll(context));
        }
        this.call.prepare_next(this.call.scope.elapsed());
        Poll::Ready(())
    }
}
