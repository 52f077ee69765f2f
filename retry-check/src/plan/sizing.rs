//! The smallest policy of a given shape that survives a share of past outages.

use std::time::Duration;

use retry_policy::{Attempts, Budget, Fallback, Jitter, MAX_DURATION, Policy, format_duration};
use serde::Serialize;
use toml::{Table, Value};

use super::Error;
use super::incidents::Lengths;
use super::subject::Subject;

/// The jitter given to a policy whose own leaves it nothing to promise.
const MODEST_JITTER: Jitter = Jitter(0.2);

/// The first wait given to a policy that has none.
const MODEST_DELAY: Duration = Duration::from_secs(1);

#[derive(Debug, Serialize)]
pub(super) struct Sizing {
    /// The share asked for.
    pub target: f64,
    /// `None` if no policy with these waits reaches it within the longest deadline there is.
    pub policy: Option<Sized>,
}

#[derive(Debug, Serialize)]
pub(super) struct Sized {
    pub attempts: u32,
    pub survived: f64,
    /// Whether the target is only met if outages whose end was never seen lasted no longer.
    pub is_lower_bound: bool,
    pub toml: String,
}

impl Sizing {
    /// Keeps the policy's waits and gives it the fewest attempts that reach `target`, with a
    /// deadline and a budget that leave room for them.
    pub fn of(subject: &Subject, lengths: &Lengths, target: f64) -> Result<Self, Error> {
        let subject = subject.with(&shape_changes(&subject.policy()))?;
        let shape = Policy {
            deadline: None,
            budget: None,
            ..subject.policy()
        };
        let with = |attempts| Policy {
            attempts: Attempts::Limited(attempts),
            ..shape
        };

        let is_lower_bound = 1.0 - lengths.unknown_share() < target - 1e-9;
        let hopeful = is_lower_bound.then(|| lengths.ending_when_last_seen());
        let reaches = |attempts| {
            hopeful
                .as_ref()
                .unwrap_or(lengths)
                .survived(&with(attempts))
                >= target
        };
        let promised = shape
            .survives
            .map_or(Some(1), |outage| shape.attempts_to_outlast(outage));
        let most = Policy {
            deadline: Some(MAX_DURATION),
            ..shape
        }
        .attempts_that_fit(Fallback::None);
        let Some(attempts) = promised.and_then(|least| first_where(least, most, reaches)) else {
            return Ok(Self {
                target,
                policy: None,
            });
        };

        let sized = subject.with(&room_for(&subject, &with(attempts), attempts))?;
        let survived = lengths.survived(&sized.policy());
        let policy = Sized {
            attempts,
            survived,
            is_lower_bound,
            toml: sized.to_toml(),
        };
        Ok(Self {
            target,
            policy: Some(policy),
        })
    }
}

/// What must change before more attempts can help, or can keep the promise of `survives`.
fn shape_changes(policy: &Policy<'_>) -> Table {
    let mut changes = Table::new();
    if policy.backoff.delay(u32::MAX).is_zero() {
        changes.insert("base_delay".into(), format_duration(MODEST_DELAY).into());
    }
    if policy.survives.is_some() && policy.jitter == Jitter::FULL {
        changes.insert("jitter".into(), MODEST_JITTER.0.into());
    }
    changes
}

/// The keys that give `subject` the attempts of `sized`.
fn room_for(subject: &Subject, sized: &Policy<'_>, attempts: u32) -> Table {
    let retries = attempts - 1;
    let mut changes = Table::new();
    match subject.has_key("max_retries") {
        true => changes.insert("max_retries".into(), retries.into()),
        false => changes.insert("max_attempts".into(), attempts.into()),
    };
    let current = subject.policy();
    let is_too_short = !Policy {
        deadline: current.deadline,
        ..*sized
    }
    .fits(Fallback::None);
    if let Some(needed) = sized
        .deadline_that_fits(Fallback::None)
        .filter(|_| is_too_short)
    {
        // Without a timeout, the arithmetic sets no time aside for the attempts themselves.
        let margin = if sized.attempt_timeout.is_none() {
            needed / 10
        } else {
            Duration::ZERO
        };
        let deadline = Duration::from_secs((needed + margin).as_secs_f64().ceil() as u64);
        changes.insert(
            "deadline".into(),
            format_duration(deadline.min(MAX_DURATION)).into(),
        );
    }
    if let Some(budget) = current
        .budget
        .filter(|budget| budget.retries_when_full() < retries)
    {
        let max_tokens = retries
            .saturating_mul(2)
            .saturating_add(1)
            .min(Budget::MAX_TOKENS);
        let keys = [
            ("max_tokens", Value::from(max_tokens)),
            ("token_ratio", budget.token_ratio.into()),
        ];
        let table = Table::from_iter(keys.map(|(key, value)| (key.to_owned(), value)));
        changes.insert("budget".into(), table.into());
    }
    changes
}

/// The least number from `least` to `most` for which `holds`, which then holds for all above it.
/// Small numbers are tried first, because they are the quickest to judge.
fn first_where(least: u32, most: u32, holds: impl Fn(u32) -> bool) -> Option<u32> {
    let (mut low, mut high) = (least, least);
    while high > most || !holds(high) {
        if high >= most {
            return None;
        }
        (low, high) = (high + 1, high.saturating_mul(2).min(most));
    }
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if holds(middle) {
            (low, middle)
        } else {
            (middle + 1, high)
        };
    }
    Some(high)
}
