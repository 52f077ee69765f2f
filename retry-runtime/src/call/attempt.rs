//! Runs one attempt inside its scope and its time limit.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::{Call, Cut, Phase};
use crate::TimedOut;
use crate::clock::Nanos;
use crate::scope::{self, Ledger};
use crate::shape::Shape;
use crate::telemetry::Watch;

type Output<S> = Result<<S as Shape>::Value, <S as Shape>::Outer>;

impl<'a> Call<'a> {
    /// One attempt of an async function, after any wait that was started. Not an `async fn`, which
    /// would hold the body twice.
    #[inline]
    pub fn attempt<S, F>(&mut self, shape: S, body: F) -> AttemptFuture<'_, 'a, S, F>
    where
        S: Shape,
        F: Future<Output = Result<S::Value, S::Inner>>,
    {
        AttemptFuture {
            call: self,
            shape,
            body,
        }
    }

    /// The body is `dyn` so that a debug build compiles this once per return type. An optimised
    /// one inlines it, and then the body.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll_attempt<S: Shape>(
        &mut self,
        body: Pin<&mut dyn Future<Output = Result<S::Value, S::Inner>>>,
        context: &mut Context<'_>,
    ) -> Poll<Output<S>> {
        if self.phase != Phase::Begun && !self.poll_begin(S::TIMED_OUT.is_some(), context) {
            return Poll::Pending;
        }
        if self.cut.is_none() {
            match self.run(|| body.poll(context)) {
                // Moving the `Result` whole would copy its padding too, in overlapping pieces
                // that stall the processor for longer than all the rest takes.
                Poll::Ready(Ok(value)) => {
                    self.timer.clear();
                    self.succeed();
                    return Poll::Ready(Ok(value));
                }
                Poll::Ready(Err(error)) => {
                    self.timer.clear();
                    return Poll::Ready(Err(S::lift(error)));
                }
                Poll::Pending if S::TIMED_OUT.is_none() => return Poll::Pending,
                Poll::Pending => ready!(self.poll_expiry(context)),
            }
        }
        Poll::Ready(Err(self.error_of_cut(S::TIMED_OUT)))
    }

    /// Begins the attempt, unless a wait is still pending.
    #[inline]
    fn poll_begin(&mut self, can_time_out: bool, context: &mut Context<'_>) -> bool {
        if self.phase != Phase::Due && self.poll_wait(context).is_pending() {
            return false;
        }
        self.begin(can_time_out);
        if !can_time_out && self.cut.is_some() {
            self.absorb_injected_failures();
        }
        true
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
            return Err(self.error_of_cut(S::TIMED_OUT));
        }
        let value = self.run(body).map_err(S::lift)?;
        self.succeed();
        Ok(value)
    }

    /// Sets up the attempt that starts at `self.began`, or sets `self.cut` if it must not run.
    #[inline]
    pub(super) fn begin(&mut self, can_cut_off: bool) {
        self.phase = Phase::Begun;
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
        self.phase = Phase::Due;
        self.began = now;
        self.ledger = None;
        self.holds_claim = false;
        self.cut = None;
    }

    /// Runs a piece of the attempt with its scope current.
    #[inline(always)]
    pub(super) fn run<R>(&mut self, piece: impl FnOnce() -> R) -> R {
        let _span = self.watch.as_deref().map(Watch::enter_span);
        scope::enter(&mut self.scope, &mut self.ledger, piece)
    }

    /// Ready once the attempt, which is pending, is out of time.
    pub(super) fn poll_expiry(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let Some(expiry) = self.scope.instant_of(self.scope.expiry) else {
            return Poll::Pending;
        };
        let length = self.scope.expiry - self.began;
        ready!(self.timer.poll_limit(expiry, length, context));
        let had_full_timeout = self.scope.expiry >= self.began + self.attempt_timeout();
        self.cut = Some(if had_full_timeout {
            Cut::AttemptTimeout
        } else {
            Cut::Deadline
        });
        Poll::Ready(())
    }

    #[cold]
    pub(super) fn error_of_cut<E>(&self, timed_out: Option<fn(TimedOut) -> E>) -> E {
        match timed_out {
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
    pub struct AttemptFuture<'call, 'a, S, F> {
        call: &'call mut Call<'a>,
        shape: S,
        #[pin]
        body: F,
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
        this.call.poll_attempt::<S>(this.body, context)
    }
}
