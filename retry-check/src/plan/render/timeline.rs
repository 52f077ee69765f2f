//! Attempts and waits laid out in time, for the terminal and the picture alike.

use std::iter::successors;
use std::time::Duration;

use retry_policy::WaitRange;

use crate::plan::Plan;
use crate::plan::search::first_where;

/// One run of a call in which every attempt fails. Times are in seconds.
pub(super) struct Run {
    pub name: &'static str,
    pub attempt_length: f64,
    /// When attempts start within the span, without those too close to another to be told apart.
    pub starts: Vec<f64>,
    /// When the run ends; infinite if it never does.
    pub end: f64,
}

pub(super) struct Timeline {
    pub runs: Vec<Run>,
    pub deadline: Option<f64>,
    pub outage: Option<f64>,
    /// The time to draw, above zero.
    pub span: f64,
}

impl Timeline {
    /// Limited attempts are drawn as declared, past the deadline if they do not fit it.
    pub fn of(plan: &Plan<'_>) -> Self {
        let policy = plan.subject.policy();
        let seconds = |duration: Duration| duration.as_secs_f64();
        let deadline = policy.deadline.map(seconds);
        let stop = deadline
            .filter(|_| policy.attempts.limit().is_none())
            .unwrap_or(f64::INFINITY);
        let mut kinds: Vec<(_, _, Pick)> = Vec::new();
        if let Some(timeout) = policy.attempt_timeout {
            kinds.push(("worst case", seconds(timeout), |wait| wait.max));
        }
        if policy.jitter.is_none() {
            kinds.push(("waits alone", 0.0, |wait| wait.max));
        } else {
            kinds.push(("greatest waits", 0.0, |wait| wait.max));
            kinds.push(("expected waits", 0.0, WaitRange::expected));
            kinds.push(("least waits", 0.0, |wait| wait.min));
        }
        let start = |(_, attempt_length, pick): (&str, f64, Pick), waits| {
            seconds(pick(policy.sum_of_waits(waits))) + f64::from(waits) * attempt_length
        };
        let retries = policy.attempts.retries();
        let end = |kind: (&'static str, f64, Pick)| {
            retries.map_or(stop, |retries| start(kind, retries) + kind.1)
        };

        let outage = plan.outage.as_ref().map(|outage| seconds(outage.length.0));
        let limit = deadline.into_iter().chain(outage).reduce(f64::max);
        let longest = match end(kinds[0]) {
            f64::INFINITY => start(kinds[0], OPENING_WAITS),
            end => end,
        };
        let span = limit.map_or(longest, |limit| longest.clamp(limit, limit * MAX_OVERRUN));
        let span = span.max(1e-3);

        let run = |kind @ (name, attempt_length, _)| {
            let next = |&waits: &u32| {
                let apart = start(kind, waits) + span / MAX_DRAWN_ATTEMPTS;
                let most = retries.unwrap_or(u32::MAX);
                first_where(waits, most, |later| start(kind, later) >= apart)
            };
            let starts = successors(Some(0), next)
                .map(|waits| start(kind, waits))
                .take_while(|&start| start < stop && start <= span);
            // Attempts without number and without waits fill all the time there is.
            let is_solid = retries.is_none() && start(kind, u32::MAX) == 0.0;
            Run {
                name,
                attempt_length: if is_solid { stop } else { attempt_length },
                starts: starts.collect(),
                end: end(kind),
            }
        };
        Self {
            runs: kinds.into_iter().map(run).collect(),
            deadline,
            outage,
            span,
        }
    }
}

/// Which value of each wait a run takes.
type Pick = fn(WaitRange) -> Duration;

const MAX_DRAWN_ATTEMPTS: f64 = 1000.0;

/// How much of a run without end is drawn.
const OPENING_WAITS: u32 = 7;

/// A run is cut off at this multiple of the deadline or outage, which would else be too small to see.
const MAX_OVERRUN: f64 = 8.0;
