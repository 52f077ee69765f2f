//! The retry decision: after a failed attempt, wait or stop.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use retry_policy::{Class, Nested, Policy};

use super::wait::Pause;
use super::{Call, Cut};
use crate::clock::{Clock, Nanos};
use crate::scope::Ledger;
use crate::shape::Shape;
use crate::telemetry::events;
use crate::{Failure, Stop};

impl Call<'_> {
    /// Classifies the attempt's error, and returns the wait before the next attempt if there is one.
    pub fn judge<S: Shape, C: Into<Failure>>(
        &mut self,
        _: S,
        error: &mut S::Outer,
        classify: impl FnOnce(&S::Inner) -> C,
        text: fn(&S::Inner) -> String,
    ) -> Option<Pause> {
        let inner = S::inner(error).filter(|_| self.cut.is_none());
        let failure = inner.map(|inner| classify(inner).into());
        let (failure, now, pause) = self.judge_failure(failure, &|| inner.map(text));
        S::stamp(error, self.ending(now), Some(failure));
        pause
    }

    /// The part of [`Self::judge`] that is compiled once, not once per function.
    pub(super) fn judge_failure(
        &mut self,
        failure: Option<Failure>,
        text: &dyn Fn() -> Option<String>,
    ) -> (Failure, Nanos, Option<Pause>) {
        let now = self.scope.elapsed();
        let lowered = self.limits.is_some().then(|| self.policy());
        let policy = lowered.as_ref().unwrap_or(&self.scope.site.policy);
        let injected = self.watch.as_mut().and_then(|watch| watch.injected.take());
        // An attempt that has no error of its own was cut off, or failed by a test.
        let failure = failure.or(injected).unwrap_or(Failure::timeout());
        let failure = recognise_message(policy, self.recognise_expiry(failure, now), text);
        if let Some(watch) = &mut self.watch {
            watch.fail_attempt(now, self.ledger.as_deref(), failure, text);
        }
        if !failure.may_have_applied() {
            self.withdraw_claim();
        }
        let decision = self.decide(policy, failure, now);
        // Only `on_retry` and `cancel_on` can stop a call that is about to wait.
        self.stop = decision.err().unwrap_or(Stop::Cancelled);
        self.class = failure.class();
        self.fallback_is_due = policy.fallback_on.contains(failure.class())
            && (policy.idempotent || !failure.may_have_applied())
            && self.cut != Some(Cut::Refused);
        if self.stop == Stop::Unclassified {
            events::unclassified(self.scope.site);
        }
        (failure, now, decision.ok())
    }

    /// An inner call shares this attempt's expiry and, being polled first, reports it first. If
    /// its error was made unrecognisable on the way up, the attempt has still timed out.
    fn recognise_expiry(&self, failure: Failure, now: Nanos) -> Failure {
        let is_expired = self.scope.site.clock == Clock::Tokio && now >= self.scope.expiry;
        if is_expired && failure == Failure::unclassified() {
            Failure::timeout()
        } else {
            failure
        }
    }

    fn decide(&mut self, policy: &Policy<'_>, failure: Failure, now: Nanos) -> Result<Pause, Stop> {
        if self.cut == Some(Cut::Refused) {
            let is_late = self.scope.expiry <= self.began;
            return Err(if is_late {
                Stop::Deadline
            } else {
                Stop::UnsafeReplay
            });
        }
        let class = failure.class();
        let budget_allows = self.charge_budget(policy, failure);
        let has_effects = self.ledger.as_deref().is_some_and(Ledger::has_effects);

        if class == Class::Unclassified && !policy.retry_on.contains(class) {
            return Err(Stop::Unclassified);
        }
        if matches!(class, Class::Permanent | Class::Missing) || failure.retry_forbidden() {
            return Err(Stop::Permanent);
        }
        if has_effects || (!policy.idempotent && failure.may_have_applied()) {
            return Err(Stop::UnsafeReplay);
        }
        if self.cut == Some(Cut::Deadline) {
            return Err(Stop::Deadline);
        }
        if self.scope.is_fallback {
            return Err(Stop::Exhausted);
        }
        if !policy.retry_on.contains(class) {
            return Err(Stop::Permanent);
        }
        if policy.nested == Nested::Defer && self.retried_above.contains(class) {
            return Err(Stop::Deferred);
        }
        if !policy.attempts.allows_more_than(self.scope.number) {
            return Err(Stop::Exhausted);
        }
        if !budget_allows {
            return Err(Stop::Budget);
        }
        let pause = self.schedule(policy, failure, now).ok_or(Stop::Deadline)?;
        // Checked again, atomically: a spawned task may have started an effect meanwhile.
        self.claim_replay()
            .then_some(pause)
            .ok_or(Stop::UnsafeReplay)
    }

    /// As in gRPC, a failure costs a token if its class is retried or the server pushed back.
    fn charge_budget(&self, policy: &Policy<'_>, failure: Failure) -> bool {
        let counts = policy.retry_on.contains(failure.class()) || failure.retry_forbidden();
        let balance = self.scope.site.balance();
        let balance = balance.filter(|_| counts && !self.scope.is_fallback);
        balance.is_none_or(|balance| balance.charge_failure())
    }

    /// The next wait, unless it would reach the deadline.
    fn schedule(&self, policy: &Policy<'_>, failure: Failure, now: Nanos) -> Option<Pause> {
        let range = match self.limits {
            None => self.scope.site.wait(self.scope.number),
            Some(_) => policy.wait(self.scope.number),
        };
        let mut wait = range.max;
        if range.min < range.max {
            wait = range.sample(self.uniform());
        }
        if let Some(hint) = failure.retry_after() {
            let time_left = (self.scope.deadline - now).limit();
            wait = policy.hinted_wait(wait, hint, time_left, self.uniform())?;
        }
        let pause = Pause {
            from: now,
            length: Nanos::of(wait),
        };
        self.has_time_for(pause).then_some(pause)
    }

    fn uniform(&self) -> f64 {
        let seeded = self.watch.as_ref().and_then(|watch| watch.seeded_uniform());
        seeded.unwrap_or_else(|| {
            // The hasher's keys differ between processes, threads and calls, but `fork` copies
            // them. The time makes the children differ.
            let bits = RandomState::new().hash_one(SystemTime::now());
            (bits >> 11) as f64 / (1_u64 << 53) as f64
        })
    }

    pub(super) fn claim_replay(&self) -> bool {
        self.ledger.as_deref().is_none_or(Ledger::claim_replay)
    }

    pub(super) fn withdraw_claim(&mut self) {
        if let Some(ledger) = &self.ledger
            && std::mem::take(&mut self.holds_claim)
        {
            ledger.withdraw_effect();
        }
    }
}

/// An unclassified error that holds one of the policy's `transient_messages` is `unavailable`.
fn recognise_message(
    policy: &Policy<'_>,
    failure: Failure,
    text: &dyn Fn() -> Option<String>,
) -> Failure {
    let is_transient = failure.class() == Class::Unclassified
        && !failure.retry_forbidden()
        && !policy.transient_messages.is_empty()
        && text().is_some_and(|text| policy.is_transient_message(&text));
    if is_transient {
        Failure::unavailable().with_retry_after(failure.retry_after())
    } else {
        failure
    }
}
