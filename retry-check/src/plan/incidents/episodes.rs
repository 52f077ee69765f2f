//! The outages that one function's attempts give evidence of.

use std::time::Duration;

use super::Observation;

/// Failures further apart than this, with no call waiting between them, are separate outages.
const LONGEST_SILENCE_MS: f64 = 300_000.0;

/// A success this soon after the last failure always counts as seeing the end.
const PROMPT_MS: f64 = 1000.0;

/// The successes and transient failures of one function. Times are in milliseconds since 1970.
#[derive(Debug, Default)]
pub(super) struct Evidence {
    successes: Vec<f64>,
    failures: Vec<Failures>,
}

/// One failed attempt, or a run of them with no success between.
#[derive(Clone, Copy, Debug)]
struct Failures {
    first: f64,
    last: f64,
    /// When the last of the calls that failed tried again, or else when its attempt ended.
    watched_until: f64,
}

impl Evidence {
    pub fn add_success(&mut self, start: f64) {
        self.successes.push(start);
    }

    pub fn add_failure(&mut self, start: f64, watched_until: f64) {
        self.failures.push(Failures {
            first: start,
            last: start,
            watched_until,
        });
    }

    /// An outage runs from a failure to the next success of any call. If the calls gave up and the
    /// next success came much later, nobody saw it end, and its last failure gives a lower bound.
    pub fn outages(mut self) -> Vec<Observation> {
        // Calls are logged as they end, so their attempts are out of order.
        self.successes.sort_unstable_by(f64::total_cmp);
        self.failures
            .sort_unstable_by(|left, right| left.first.total_cmp(&right.first));
        let mut successes = self.successes.into_iter().peekable();
        let mut failures = self.failures.into_iter().peekable();
        let mut outages = Vec::new();
        while let Some(mut run) = failures.next() {
            while successes.next_if(|&success| success < run.first).is_some() {}
            let success = successes.peek().copied().unwrap_or(f64::INFINITY);
            while let Some(next) = failures.next_if(|next| {
                next.first <= success && next.first <= run.watched_until + LONGEST_SILENCE_MS
            }) {
                run.last = next.last;
                run.watched_until = run.watched_until.max(next.watched_until);
            }
            let patience = (run.last - run.first).clamp(PROMPT_MS, LONGEST_SILENCE_MS);
            let is_seen = success <= run.watched_until + patience;
            let end = if is_seen { success } else { run.last };
            // The log's clock counts milliseconds, and an outage that failed a call took some time.
            let length = Duration::from_millis((end - run.first).round().max(1.0) as u64);
            outages.push(Observation {
                length,
                is_lower_bound: !is_seen,
            });
        }
        outages
    }
}
