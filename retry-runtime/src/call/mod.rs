//! One call of an annotated function. The attribute expands to a loop over these methods:
//!
//! ```text
//! let mut call = Call::new(site, limits);
//! call.start();
//! loop {
//!     let mut error = match call.attempt(shape, async { body }).await {
//!         Ok(value) => return Ok(value),
//!         Err(error) => error,
//!     };
//!     match call.judge(shape, &mut error, classify, text) {
//!         Some(pause) => call.start_wait(pause),
//!         None => return Err(call.give_up(shape, error)),
//!     }
//! }
//! ```
//!
//! The next attempt's future does the waiting, so the error, which need not be `Send`, is gone by
//! then. What is generic over the body is compiled once per function, and is kept to a few lines.

mod attempt;
mod decide;
mod fallback;
mod substitute;
mod wait;

use std::sync::Arc;

use retry_policy::{Class, ClassSet, Fallback, Nested, Policy};
use tracing::span::Entered;

pub use fallback::lend;
pub use wait::Decision;

use crate::clock::Nanos;
use crate::error::Ending;
use crate::scope::{self, Ledger, Scope};
use crate::shape::Shape;
use crate::site::Site;
use crate::telemetry::{self, Outcome, Watch, events};
use crate::timer::Timer;
use crate::{Limits, Stop};

/// The state of one call. It is part of the user's future, so every byte counts.
pub struct Call<'a> {
    scope: Scope,
    ledger: Option<Arc<Ledger>>,
    limits: Option<&'a Limits>,
    /// Present only if something listens.
    watch: Option<Box<Watch>>,
    timer: Timer,
    phase: Phase,
    /// When the attempt began or, during a wait, when the next is due.
    began: Nanos,
    /// The classes that the enclosing call retries.
    retried_above: ClassSet,
    repeats_above: bool,
    /// Whether the attempt counts as an effect in its ledger until it fails cleanly.
    holds_claim: bool,
    /// Why the attempt's error is not the body's own.
    cut: Option<Cut>,
    /// Why the call stops, if it does so now.
    stop: Stop,
    /// How the last attempt failed.
    class: Class,
    fallback_is_due: bool,
}

/// Where an async call is on its way to an attempt.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// In a wait of no length. Attempts that fail at once must not keep other tasks from running.
    Yielding,
    Yielded,
    Waiting,
    Due,
    Begun,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cut {
    AttemptTimeout,
    Deadline,
    /// The attempt never started: its time was up, or an enclosing attempt is being replayed.
    Refused,
    /// A test made the attempt fail.
    Injected,
}

impl<'a> Call<'a> {
    /// Starts the clock.
    #[inline]
    pub fn new(site: &'static Site, limits: Option<&'a Limits>) -> Self {
        Self {
            scope: Scope {
                site,
                started: site.clock.now(),
                expiry: Nanos::NEVER,
                deadline: site.deadline,
                number: 0,
                retried: site.retried,
                repeats: !site.retried.is_empty(),
                is_fallback: false,
                is_propagated: false,
            },
            ledger: None,
            limits,
            watch: None,
            timer: Timer::UNSET,
            phase: Phase::Due,
            began: Nanos::ZERO,
            retried_above: ClassSet::EMPTY,
            repeats_above: false,
            holds_claim: false,
            cut: None,
            stop: Stop::Cancelled,
            class: Class::Unclassified,
            fallback_is_due: false,
        }
    }

    /// Looks around for limits, listeners and an enclosing attempt. This is apart from `new` so
    /// that the call is built in its place in the future, not copied there.
    #[inline]
    pub fn start(&mut self) {
        if let Some(limits) = self.limits {
            self.obey(limits);
        }
        if telemetry::may_be_watched() {
            self.watch = Watch::start(self.scope.site);
        }
        if scope::may_be_inside() {
            self.inherit();
        }
    }

    /// Ends the call with this error.
    #[cold]
    pub fn give_up<S: Shape>(&mut self, _: S, mut error: S::Outer) -> S::Outer {
        S::stamp(&mut error, self.end_in_failure(), None);
        error
    }

    fn obey(&mut self, limits: &Limits) {
        events::limits_clamped(self.scope.site, limits);
        self.scope.deadline = self.scope.deadline.min(limits.deadline);
        if !limits.allow_retries() {
            self.scope.retried = ClassSet::EMPTY;
            self.scope.repeats = false;
        }
    }

    fn inherit(&mut self) {
        let Some(mut enclosing) = scope::current() else {
            return;
        };
        let site = self.scope.site;
        let elapsed_above = if enclosing.site.clock == site.clock {
            enclosing.offset_of(self.scope.started)
        } else {
            enclosing.elapsed()
        };
        if enclosing.is_fallback {
            // A fallback that has a policy of its own gets its own worst case, not one timeout.
            let needed = Nanos::of_limit(if site.has_fallback {
                // Its own fallback may have a policy too, so only its deadline bounds it.
                self.policy().deadline
            } else {
                self.policy().longest_call(Fallback::None)
            });
            enclosing.expiry = (elapsed_above + needed).clamp(enclosing.expiry, enclosing.deadline);
            scope::extend_current(enclosing.expiry);
        }
        self.scope.deadline = self.scope.deadline.min(enclosing.expiry - elapsed_above);
        self.scope.is_propagated = enclosing.is_propagated;
        self.retried_above = enclosing.retried;
        self.repeats_above = enclosing.repeats;

        let always_defers =
            site.policy.nested == Nested::Defer && site.retried.is_subset(enclosing.retried);
        if !self.scope.repeats {
            self.pass_failures_up();
        } else if enclosing.repeats && !always_defers {
            events::nested(site, enclosing.site);
        }
    }

    /// An attempt that is made only once multiplies nothing, so inner calls see the one above.
    fn pass_failures_up(&mut self) {
        self.scope.repeats = self.repeats_above;
        self.scope.retried = if self.scope.site.policy.idempotent {
            self.retried_above
        } else {
            self.retried_above.difference(ClassSet::PERHAPS_TOOK_EFFECT)
        };
    }

    /// The file's policy, lowered by any `limits`.
    fn policy(&self) -> Policy<'static> {
        let policy = self.scope.site.policy;
        self.limits.map_or(policy, |limits| limits.lower(policy))
    }

    #[inline]
    fn attempt_timeout(&self) -> Nanos {
        let lowered = self
            .limits
            .map_or(Nanos::NEVER, |limits| limits.attempt_timeout);
        self.scope.site.attempt_timeout.min(lowered)
    }

    #[inline]
    fn enter_span(&self) -> Option<Entered<'_>> {
        self.watch.as_deref().map(Watch::enter_span)
    }

    fn ending(&self, elapsed: Nanos) -> Ending {
        Ending {
            stop: self.stop,
            attempts: self.scope.number,
            elapsed: elapsed.duration(),
        }
    }

    #[inline]
    fn succeed(&mut self) {
        if self.scope.site.policy.budget.is_some() {
            self.credit_budget();
        }
        if self.watch.is_some() {
            self.finish_watch(Outcome::Success);
        }
    }

    fn credit_budget(&self) {
        // That a substitute works says nothing about the service that the budget protects.
        if let Some(balance) = self
            .scope
            .site
            .balance()
            .filter(|_| !self.scope.is_fallback)
        {
            balance.credit_success();
        }
    }

    fn end_in_failure(&mut self) -> Ending {
        let ending = self.ending(self.scope.elapsed());
        let span = self.enter_span();
        events::gave_up(self.scope.site, ending);
        drop(span);
        self.finish_watch(Outcome::Stopped(self.stop));
        ending
    }

    #[inline(never)]
    fn finish_watch(&mut self, outcome: Outcome) {
        if let Some(mut watch) = self.watch.take() {
            watch.finish(&self.scope, self.ledger.as_deref(), outcome);
        }
    }
}

impl Drop for Call<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.watch.is_some() {
            self.finish_watch(if std::thread::panicking() {
                Outcome::Panicked
            } else {
                Outcome::Dropped
            });
        }
    }
}
