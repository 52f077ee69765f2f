//! A policy's waits and worst case.

use retry_policy::{Attempts, Fallback, Policy};
use serde::Serialize;

use super::units::{Millis, Range};

/// The most waits that are listed. Totals cover them all.
pub(super) const MAX_LISTED_WAITS: u32 = 1000;

/// The schedule as declared, whether or not it fits the deadline.
#[derive(Debug, Serialize)]
pub(super) struct Schedule {
    /// `None` if unlimited.
    pub attempts: Option<u32>,
    pub retries: Option<u32>,
    pub waits: Vec<Range>,
    /// Whether there can be more waits than are listed.
    pub waits_truncated: bool,
    pub total_wait: Option<Range>,
    #[serde(rename = "attempt_timeout_ms")]
    pub attempt_timeout: Option<Millis>,
    #[serde(rename = "worst_case_ms")]
    pub worst_case: Option<Millis>,
    #[serde(rename = "deadline_ms")]
    pub deadline: Option<Millis>,
    #[serde(rename = "longest_call_ms")]
    pub longest_call: Option<Millis>,
    pub fits: bool,
}

impl Schedule {
    pub fn of(policy: &Policy<'_>) -> Self {
        let waits = policy
            .attempts
            .retries()
            .unwrap_or_else(|| policy.waits_within_deadline());
        Self {
            attempts: policy.attempts.limit(),
            retries: policy.attempts.retries(),
            waits: (1..=waits.min(MAX_LISTED_WAITS))
                .map(|n| policy.wait(n).into())
                .collect(),
            waits_truncated: waits > MAX_LISTED_WAITS,
            total_wait: policy.total_wait().map(Range::from),
            attempt_timeout: policy.attempt_timeout.map(Millis),
            worst_case: policy.worst_case(Fallback::None).map(Millis),
            deadline: policy.deadline.map(Millis),
            longest_call: policy.longest_call(Fallback::None).map(Millis),
            fits: policy.fits(Fallback::None),
        }
    }
}

/// The policy with only the attempts that a full budget pays for when every one fails.
pub(super) fn within_budget<'a>(policy: &Policy<'a>) -> Policy<'a> {
    let paid = policy
        .budget
        .map(|budget| Attempts::Limited(budget.retries_when_full() + 1));
    Policy {
        attempts: policy.attempts.min(paid.unwrap_or(Attempts::Unlimited)),
        ..*policy
    }
}
