//! Runs one attempt inside its scope and its time limit.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::{Call, Cut};
use crate::TimedOut;
use crate::clock::Nanos;
use crate::scope::{self, Ledger};
use crate::shape::Shape;
use crate::timer::Timer;

type Output<S> = Result<<S as Shape>::Value, <S as Shape>::Outer>;

impl Call<'_> {
    /// One attempt of an async function. Not an `async fn`, which would hold the body twice.
    #[inline]
    pub fn attempt<S, F>(&mut self, shape: S, body: F) -> impl Future<Output = Output<S>>
    where
        S: Shape,
        F: Future<Output = Result<S::Value, S::Inner>>,
    {
        self.begin(S::TIMED_OUT.is_some());
        if S::TIMED_OUT.is_none() && self.cut.is_some() {
            self.absorb_injected_failures();
        }
        AttemptFuture {
            call: self,
            shape,
            body,
            timer: Timer::Unset,
        }
    }

    /// One attempt of a blocking function, which cannot be interrupted.
    #[inline]
    pub fn attempt_blocking<S: Shape>(
        &mut self,
        _: S,
        body: impl FnOnce() -> Result<S::Value, S::Inner>,
    ) -> Output<S> {
        self.begin(false);
        if S::TIMED_OUT.is_none() && self.cut.is_some() {
            self.absorb_injected_failures();
        }
        if self.cut.is_some() {
            return Err(self.error_of_cut::<S>());
        }
        let value = self.run(body).map_err(S::lift)?;
        self.succeed();
        Ok(value)
    }

    /// Sets up the attempt that starts at `self.began`, or sets `self.cut` if it must not run.
    #[inline]
    pub(super) fn begin(&mut self, can_cut_off: bool) {
        self.scope.expiry = self.scope.deadline.min(self.began + self.attempt_timeout());
        let is_late = can_cut_off && self.scope.expiry <= self.began;
        let needs_ledger = !self.scope.site.policy.idempotent || self.scope.is_propagated;
        if is_late || (needs_ledger && !self.open_ledger()) {
            self.cut = Some(Cut::Refused);
            return;
        }
        self.scope.number = self.scope.number.saturating_add(1);
        if let Some(watch) = &mut self.watch {
            watch.begin_attempt(&self.scope, self.began);
            if watch.injected.is_some() {
                self.cut = Some(Cut::Injected);
            }
        }
    }

    /// An error type without `From<TimedOut>` has no value for an injected failure. One that is
    /// retried needs none, so it is dealt with here, with its wait skipped.
    #[cold]
    fn absorb_injected_failures(&mut self) {
        while self.cut == Some(Cut::Injected)
            && let (_, _, Some(pause)) = self.judge_failure(None, &|| None)
        {
            self.skip(pause);
            self.begin(false);
        }
    }

    /// Tells the enclosing attempts that this one starts, and says whether it may.
    fn open_ledger(&mut self) -> bool {
        self.ledger = Ledger::under_current();
        let idempotent = self.scope.site.policy.idempotent;
        self.holds_claim = !idempotent && self.ledger.as_deref().is_some_and(Ledger::claim_effect);
        idempotent || self.ledger.is_none() || self.holds_claim
    }

    /// Clears the state of the attempt that failed; the next begins at `now`.
    pub(super) fn prepare_next(&mut self, now: Nanos) {
        self.began = now;
        self.ledger = None;
        self.holds_claim = false;
        self.cut = None;
    }

    /// Runs a piece of the attempt with its scope current.
    #[inline]
    pub(super) fn run<R>(&mut self, piece: impl FnOnce() -> R) -> R {
        let _span = self.watch.as_ref().map(|watch| watch.enter_span());
        scope::enter(&mut self.scope, &mut self.ledger, piece)
    }

    /// Ready once the attempt, which is pending, is out of time.
    pub(super) fn poll_expiry(
        &mut self,
        timer: Pin<&mut Timer>,
        context: &mut Context<'_>,
    ) -> Poll<()> {
        let Some(expiry) = self.scope.instant_of(self.scope.expiry) else {
            return Poll::Pending;
        };
        ready!(timer.poll_until(expiry, context));
        let had_full_timeout = self.scope.expiry >= self.began + self.attempt_timeout();
        self.cut = Some(if had_full_timeout {
            Cut::AttemptTimeout
        } else {
            Cut::Deadline
        });
        Poll::Ready(())
    }

    #[cold]
    pub(super) fn error_of_cut<S: Shape>(&self) -> S::Outer {
        match S::TIMED_OUT {
            Some(error) => error(TimedOut::new((self.scope.expiry - self.began).duration())),
            None => self.cannot_report_cut(),
        }
    }

    fn cannot_report_cut(&self) -> ! {
        let function = self.scope.site.function();
        let reason = match self.cut {
            Some(Cut::Injected) => "a test injected a failure that ends the call",
            _ => "it is not idempotent and the attempt that spawned it is being replayed",
        };
        panic!(
            "`{function}` must fail because {reason}, but its error type has no `From<TimedOut>`"
        );
    }
}

pin_project! {
    /// The future of [`Call::attempt`].
    struct AttemptFuture<'call, 'a, S, F> {
        call: &'call mut Call<'a>,
        shape: S,
        #[pin]
        body: F,
        #[pin]
        timer: Timer,
    }
}

impl<S, F> Future for AttemptFuture<'_, '_, S, F>
where
    S: Shape,
    F: Future<Output = Result<S::Value, S::Inner>>,
{
    type Output = Output<S>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Output<S>> {
        let this = self.project();
        if this.call.cut.is_none() {
            match this.call.run(|| this.body.poll(context)) {
                // Moving the `Result` whole would copy its padding too, in overlapping pieces
                // that stall the processor for longer than all the rest takes.
                Poll::Ready(Ok(value)) => {
                    this.timer.release();
                    this.call.succeed();
                    return Poll::Ready(Ok(value));
                }
                Poll::Ready(Err(error)) => {
                    this.timer.release();
                    return Poll::Ready(Err(S::lift(error)));
                }
                Poll::Pending if S::TIMED_OUT.is_none() => return Poll::Pending,
                Poll::Pending => ready!(this.call.poll_expiry(this.timer, context)),
            }
        }
        Poll::Ready(Err(this.call.error_of_cut::<S>()))
    }
}
