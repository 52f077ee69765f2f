//! Attempts and waits laid out in time, for the terminal and the picture alike.

use std::time::Duration;

use crate::plan::Plan;

/// One run of a call in which every attempt fails. Times are in seconds.
pub(super) struct Run {
    pub name: &'static str,
    pub attempt_length: f64,
    /// When each listed attempt starts.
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
        let run = |name, attempt_length: f64, pick: fn(retry_policy::WaitRange) -> Duration| {
            let start = |waits| {
                seconds(pick(policy.sum_of_waits(waits))) + f64::from(waits) * attempt_length
            };
            let starts = (0..=plan.schedule.waits.len() as u32)
                .map(start)
                .take_while(|&start| start < stop);
            let end = policy
                .attempts
                .retries()
                .map_or(stop, |retries| start(retries) + attempt_length);
            Run {
                name,
                attempt_length,
                starts: starts.collect(),
                end,
            }
        };

        let mut runs = Vec::new();
        runs.extend(
            policy
                .attempt_timeout
                .map(|timeout| run("worst case", seconds(timeout), |wait| wait.max)),
        );
        if policy.jitter.is_none() {
            runs.push(run("waits alone", 0.0, |wait| wait.max));
        } else {
            runs.push(run("greatest waits", 0.0, |wait| wait.max));
            runs.push(run("expected waits", 0.0, |wait| wait.expected()));
            runs.push(run("least waits", 0.0, |wait| wait.min));
        }

        let outage = plan.outage.as_ref().map(|outage| seconds(outage.length.0));
        let limit = deadline.into_iter().chain(outage).reduce(f64::max);
        let longest = match &runs[0] {
            Run { end, .. } if end.is_finite() => *end,
            Run { starts, .. } => starts[starts.len().min(OPENING_ATTEMPTS) - 1],
        };
        let span = limit.map_or(longest, |limit| longest.clamp(limit, limit * MAX_OVERRUN));
        Self {
            runs,
            deadline,
            outage,
            span: span.max(1e-3),
        }
    }
}

/// How much of a run without end is drawn.
const OPENING_ATTEMPTS: usize = 8;

/// A run is cut off at this multiple of the deadline or outage, which would else be too small to see.
const MAX_OVERRUN: f64 = 8.0;
