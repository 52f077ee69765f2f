//! The one substitute attempt after the last.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::Call;
use super::substitute::Substitute;
use crate::Stop;
use crate::shape::{Answer, FallbackOutput, Shape};

/// Calls a `fallback` closure with the error, which gives its parameter a type.
pub fn lend<'e, E, R>(error: &'e E, fallback: impl FnOnce(&'e E) -> R) -> R {
    fallback(error)
}

impl<'a> Call<'a> {
    /// Says whether the fallback runs and, if so, begins its attempt.
    pub fn begin_fallback(&mut self) -> bool {
        let now = self.scope.elapsed();
        if !self.fallback_is_due || self.stop == Stop::Cancelled || now >= self.scope.deadline {
            return false;
        }
        if !self.claim_replay() {
            self.stop = Stop::UnsafeReplay;
            return false;
        }
        self.prepare_next(now);
        self.scope.is_fallback = true;
        self.pass_failures_up();
        self.begin(true);
        self.cut.is_none()
    }

    /// Runs the fallback of an async function. Evaluating its expression is part of the attempt.
    pub fn fallback<S, Kind, F: Substitute<Kind>>(
        &mut self,
        shape: S,
        fallback: impl FnOnce() -> F,
    ) -> FallbackFuture<'_, 'a, S, F::Future> {
        FallbackFuture {
            future: self.run(|| fallback().start()),
            call: self,
            shape,
        }
    }

    /// Runs the fallback of a blocking function.
    pub fn fallback_blocking<S: Shape, R: FallbackOutput<S>>(
        &mut self,
        _: S,
        fallback: impl FnOnce() -> R,
    ) -> Answer<S> {
        let output = self.run(fallback);
        self.settle_fallback(output)
    }

    fn settle_fallback<S: Shape>(&mut self, output: impl FallbackOutput<S>) -> Answer<S> {
        let answer = output.into_answer();
        match answer {
            Some(Ok(_)) => self.succeed(),
            Some(Err(_)) => {}
            None => {
                self.scope.number -= 1;
                self.withdraw_claim();
                if let Some(watch) = &mut self.watch {
                    watch.forget_attempt(self.ledger.as_deref());
                }
            }
        }
        answer
    }
}

pin_project! {
    /// The future of [`Call::fallback`].
    pub struct FallbackFuture<'call, 'a, S, F> {
        call: &'call mut Call<'a>,
        shape: S,
        #[pin]
        future: F,
    }
}

impl<S: Shape, F: Future<Output: FallbackOutput<S>>> Future for FallbackFuture<'_, '_, S, F> {
    type Output = Answer<S>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Answer<S>> {
        let this = self.project();
        match this.call.run(|| this.future.poll(context)) {
            Poll::Ready(output) => {
                this.call.timer.clear();
                Poll::Ready(this.call.settle_fallback(output))
            }
            Poll::Pending if S::TIMED_OUT.is_none() => Poll::Pending,
            Poll::Pending => {
                ready!(this.call.poll_expiry(context));
                Poll::Ready(Some(Err(this.call.error_of_cut(S::TIMED_OUT))))
            }
        }
    }
}
