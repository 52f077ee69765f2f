//! Follows one call for those who listen, and builds its record.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use tracing::Span;
use tracing::span::Entered;

use super::{AttemptRecord, MAX_RECORDED_ATTEMPTS, Notes, Outcome, Record, events, observer};
use crate::Failure;
use crate::clock::Nanos;
use crate::scope::{Ledger, Scope};
use crate::site::Site;
#[cfg(feature = "testing")]
use crate::testing::Harness;

pub(crate) struct Watch {
    span: Span,
    /// Absent if only the span is wanted.
    record: Option<Record>,
    running: Option<AttemptRecord>,
    /// The failure that a test puts in place of the running attempt.
    pub(crate) injected: Option<Failure>,
    #[cfg(feature = "testing")]
    harness: Option<Harness>,
}

impl Watch {
    #[inline(never)]
    pub(crate) fn start(site: &'static Site) -> Option<Box<Self>> {
        let span = events::span(site);
        let is_wanted = super::LISTENERS.load(Relaxed) > 0 || events::wants_records();
        if span.is_disabled() && !is_wanted {
            return None;
        }
        let record = is_wanted.then(|| Record {
            function: site.function(),
            policy: site.policy_name,
            started_at: SystemTime::now(),
            elapsed: Duration::ZERO,
            outcome: Outcome::Dropped,
            attempt_count: 0,
            attempts: Vec::with_capacity(1),
            notes: Notes::default(),
        });
        Some(Box::new(Self {
            span,
            record,
            running: None,
            injected: None,
            #[cfg(feature = "testing")]
            harness: Harness::current(),
        }))
    }

    #[inline]
    pub(crate) fn enter_span(&self) -> Entered<'_> {
        self.span.enter()
    }

    #[inline(never)]
    pub(crate) fn begin_attempt(&mut self, scope: &Scope, began: Nanos) {
        self.running = Some(AttemptRecord {
            start: began.duration(),
            is_fallback: scope.is_fallback,
            ..AttemptRecord::default()
        });
        self.injected = self.next_injected(scope);
    }

    pub(crate) fn fail_attempt(
        &mut self,
        now: Nanos,
        ledger: Option<&Ledger>,
        failure: Failure,
        text: &dyn Fn() -> Option<String>,
    ) {
        if let Some(attempt) = self.end_attempt(now, ledger) {
            attempt.class = Some(failure.class());
            attempt.retry_after = failure.retry_after();
            attempt.error = super::INCLUDE_ERROR_TEXT.load(Relaxed).then(text).flatten();
        }
    }

    /// A fallback that declined is not an attempt, but what it noted was still spent.
    pub(crate) fn forget_attempt(&mut self, ledger: Option<&Ledger>) {
        self.running = None;
        if let (Some(record), Some(ledger)) = (&mut self.record, ledger) {
            record.notes.absorb(&ledger.with_notes(mem::take));
        }
    }

    pub(crate) fn note_wait(&mut self, wait: Duration) {
        let last = self
            .record
            .as_mut()
            .and_then(|record| record.attempts.last_mut());
        if let Some(attempt) = last {
            attempt.wait = Some(wait);
        }
    }

    pub(crate) fn finish(&mut self, scope: &Scope, ledger: Option<&Ledger>, outcome: Outcome) {
        events::close_span(&self.span, scope.number, outcome);
        if self.record.is_none() {
            return;
        }
        let now = scope.elapsed();
        self.end_attempt(now, ledger);
        if let Some(record) = &mut self.record {
            record.elapsed = now.duration();
            record.outcome = outcome;
            record.attempt_count = scope.number;
            if events::wants_records() {
                self.span.in_scope(|| events::finished(record));
            }
            observer::notify(record);
            #[cfg(feature = "testing")]
            if let Some(harness) = &self.harness {
                harness.keep(record.clone());
            }
        }
    }

    fn end_attempt(&mut self, now: Nanos, ledger: Option<&Ledger>) -> Option<&mut AttemptRecord> {
        let mut attempt = self.running.take()?;
        let record = self.record.as_mut()?;
        attempt.latency = now.duration().saturating_sub(attempt.start);
        if let Some(ledger) = ledger {
            attempt.notes = ledger.with_notes(mem::take);
            record.notes.absorb(&attempt.notes);
        }
        record.attempts.truncate(MAX_RECORDED_ATTEMPTS - 1);
        record.attempts.push(attempt);
        record.attempts.last_mut()
    }
}

#[cfg(feature = "testing")]
impl Watch {
    fn next_injected(&self, scope: &Scope) -> Option<Failure> {
        let harness = self.harness.as_ref().filter(|_| !scope.is_fallback)?;
        harness.next_failure(scope.site)
    }

    pub(crate) fn seeded_uniform(&self) -> Option<f64> {
        self.harness.as_ref()?.uniform()
    }

    pub(crate) fn skips_waits(&self) -> bool {
        self.harness.as_ref().is_some_and(Harness::skips_waits)
    }
}

/// Without the feature, nothing can steer a call.
#[cfg(not(feature = "testing"))]
impl Watch {
    fn next_injected(&self, _: &Scope) -> Option<Failure> {
        None
    }

    pub(crate) fn seeded_uniform(&self) -> Option<f64> {
        None
    }

    pub(crate) fn skips_waits(&self) -> bool {
        false
    }
}
