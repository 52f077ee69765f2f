//! How a policy fares against one outage.

use std::time::Duration;

use retry_policy::Policy;
use serde::Serialize;

use super::schedule::within_budget;
use super::survival;
use super::units::{Millis, tidy_chance};

/// Failures are taken as instant, which is the harder case: a slow failure uses up outage too.
#[derive(Debug, Serialize)]
pub(super) struct Outage {
    #[serde(rename = "outage_ms")]
    pub length: Millis,
    /// The greatest total wait that deadline and budget allow; `None` if the call never gives up.
    #[serde(rename = "horizon_ms")]
    pub horizon: Option<Millis>,
    pub covered: f64,
    pub survival: f64,
    pub fan_out: u32,
    pub job_survival: f64,
    pub attempts_needed: Option<u32>,
}

impl Outage {
    pub fn of(policy: &Policy<'_>, length: Duration, fan_out: u32) -> Self {
        let horizon = horizon(policy);
        let covered = match horizon {
            Some(horizon) if horizon < length => horizon.div_duration_f64(length),
            _ => 1.0,
        };
        Self {
            length: Millis(length),
            horizon: horizon.map(Millis),
            covered,
            survival: tidy_chance(survival::chances(policy, &[length])[0]),
            fan_out,
            job_survival: tidy_chance(survival::job_chance(policy, length, fan_out)),
            attempts_needed: policy.attempts_to_outlast(length),
        }
    }
}

fn horizon(policy: &Policy<'_>) -> Option<Duration> {
    let policy = within_budget(policy);
    let waits = policy.sum_of_waits(policy.waits_within_deadline()).max;
    match policy.deadline {
        // Retrying for ever without a wait lasts until the deadline all the same.
        _ if waits.is_zero() && policy.attempts.limit().is_none() => policy.deadline,
        Some(deadline) => Some(waits.min(deadline)),
        None => policy.attempts.limit().map(|_| waits),
    }
}
