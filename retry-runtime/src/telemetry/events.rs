//! Everything that the runtime says through `tracing`.

use std::time::Duration;

use retry_policy::Class;
use tracing::field::Empty;
use tracing::{Level, Span, debug, info, warn};

use super::{Outcome, Record};
use crate::error::Ending;
use crate::site::{Site, Warning};
use crate::{Limits, Stop};

const TARGET: &str = "retry_runtime";

pub(super) fn span(site: &Site) -> Span {
    let (function, policy) = (site.function(), site.policy_name);
    tracing::info_span!(target: TARGET, "retry", function, policy, attempts = Empty, stop = Empty)
}

pub(super) fn close_span(span: &Span, attempts: u32, outcome: Outcome) {
    tracing::record_all!(span, attempts = attempts, stop = outcome.name());
}

pub(super) fn wants_records() -> bool {
    tracing::event_enabled!(target: TARGET, Level::DEBUG)
}

pub(super) fn finished(record: &Record) {
    debug!(
        target: TARGET,
        function = record.function,
        policy = record.policy,
        stop = record.outcome.name(),
        attempts = record.attempt_count,
        elapsed_ms = milliseconds(record.elapsed),
        classes = ?record.classes().into_iter().map(Class::name).collect::<Vec<_>>(),
        latencies = ?record.attempts.iter().map(|attempt| attempt.latency).collect::<Vec<_>>(),
        waits = ?record.waits(),
        numbers = ?record.notes.numbers,
        labels = ?record.notes.labels,
        error = record.attempts.iter().rev().find_map(|attempt| attempt.error.as_deref()),
        "call finished"
    );
}

pub(crate) fn retrying(site: &Site, attempt: u32, class: Class, wait: Duration) {
    info!(
        target: TARGET,
        function = site.function(),
        policy = site.policy_name,
        attempt,
        class = class.name(),
        wait_ms = milliseconds(wait),
        "attempt failed; retrying"
    );
}

/// An error that was never going to be retried is the caller's to report.
pub(crate) fn gave_up(site: &Site, ending: Ending) {
    if let Stop::Exhausted | Stop::Deadline | Stop::Budget | Stop::UnsafeReplay = ending.stop {
        warn!(
            target: TARGET,
            function = site.function(),
            policy = site.policy_name,
            stop = ending.stop.name(),
            attempts = ending.attempts,
            elapsed_ms = milliseconds(ending.elapsed),
            "giving up"
        );
    }
}

pub(crate) fn unclassified(site: &Site) {
    if site.should_warn(Warning::Unclassified) {
        warn!(
            target: TARGET,
            function = site.function(),
            policy = site.policy_name,
            "an unclassified error was not retried; derive `Classify` for it, \
             or give the function `classify = ...`"
        );
    }
}

pub(crate) fn nested(site: &Site, enclosing: &Site) {
    if site.should_warn(Warning::Nested) {
        warn!(
            target: TARGET,
            function = site.function(),
            policy = site.policy_name,
            enclosing = enclosing.function(),
            "retries are nested, so their attempts multiply; retry in one place, \
             or set `nested = \"defer\"` on the inner policy"
        );
    }
}

pub(crate) fn limits_clamped(site: &Site, limits: &Limits) {
    if limits.above(&site.policy).next().is_some() && site.should_warn(Warning::Clamped) {
        warn!(
            target: TARGET,
            function = site.function(),
            policy = site.policy_name,
            keys = limits.above(&site.policy).collect::<Vec<_>>().join(", "),
            "run-time limits were clamped to those in retry.toml"
        );
    }
}

pub(super) fn observer_panicked(record: &Record) {
    warn!(target: TARGET, function = record.function, "an observer panicked");
}

#[cfg(feature = "call-log")]
pub(super) fn log_is_dropping(cause: &dyn std::fmt::Display) {
    warn!(target: TARGET, %cause, "the call log is dropping records");
}

/// To the microsecond.
pub(super) fn milliseconds(duration: Duration) -> f64 {
    // Not through `as_micros`: making a float of a `u128` takes a library call.
    (duration.as_secs() as f64 * 1e6 + f64::from(duration.subsec_micros())) / 1000.0
}
