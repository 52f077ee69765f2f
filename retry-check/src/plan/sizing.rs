//! The smallest policy of a given shape that survives a share of past outages.

use std::time::Duration;

use retry_policy::{Attempts, Budget, Fallback, Jitter, MAX_DURATION, Policy, format_duration};
use serde::Serialize;
use toml::{Table, Value};

use super::Error;
use super::incidents::Lengths;
use super::search::first_where;
use super::subject::Subject;

/// The jitter given to a policy whose own leaves it nothing to promise.
pub(super) const MODEST_JITTER: Jitter = Jitter(0.2);

/// The first wait given to a policy that has none.
pub(super) const MODEST_DELAY: &str = "1s";

/// Shares closer than this are equal but for rounding.
const SPECK: f64 = 1e-9;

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
        let Some(attempts) = fewest_attempts(&subject.policy(), lengths, target) else {
            return Ok(Self {
                target,
                policy: None,
            });
        };

        let sized = subject.with(&room_for(&subject, attempts))?;
        let survived = lengths.survived(&sized.policy());
        let policy = Sized {
            attempts,
            survived,
            is_lower_bound: rests_on_unknown(lengths, target),
            toml: sized.to_toml(),
        };
        Ok(Self {
            target,
            policy: Some(policy),
        })
    }
}

/// The fewest attempts with the waits of `shape` that reach `target` and keep its `survives`.
pub(super) fn fewest_attempts(shape: &Policy<'_>, lengths: &Lengths, target: f64) -> Option<u32> {
    let hopeful = rests_on_unknown(lengths, target).then(|| lengths.ending_when_last_seen());
    let lengths = hopeful.as_ref().unwrap_or(lengths);
    let promised = shape
        .survives
        .map_or(Some(1), |outage| shape.attempts_to_outlast(outage))?;
    let most = Policy {
        deadline: Some(MAX_DURATION),
        ..*shape
    }
    .attempts_that_fit(Fallback::None);
    first_where(promised, most, |attempts| {
        let unhindered = Policy {
            attempts: Attempts::Limited(attempts),
            deadline: None,
            budget: None,
            ..*shape
        };
        // The margin is for a target such as 99.9%, which is a speck above 0.999 as a float.
        lengths.survived(&unhindered) >= target - SPECK
    })
}

fn rests_on_unknown(lengths: &Lengths, target: f64) -> bool {
    1.0 - lengths.unknown_share() < target - SPECK
}

/// What must change before more attempts can help, or can keep the promise of `survives`.
fn shape_changes(policy: &Policy<'_>) -> Table {
    let mut changes = Table::new();
    if policy.backoff.delay(u32::MAX).is_zero() {
        changes.insert("base_delay".into(), MODEST_DELAY.into());
    }
    if policy.survives.is_some() && policy.jitter == Jitter::FULL {
        changes.insert("jitter".into(), MODEST_JITTER.0.into());
    }
    changes
}

/// The keys that give `subject` this many attempts, and the time and tokens to make them.
fn room_for(subject: &Subject, attempts: u32) -> Table {
    let retries = attempts - 1;
    let mut changes = Table::new();
    match subject.has_key("max_retries") {
        true => changes.insert("max_retries".into(), retries.into()),
        false => changes.insert("max_attempts".into(), attempts.into()),
    };
    let current = subject.policy();
    let sized = Policy {
        attempts: Attempts::Limited(attempts),
        ..current
    };
    if let Some(needed) = sized
        .deadline_that_fits(Fallback::None)
        .filter(|_| !sized.fits(Fallback::None))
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
        let max_tokens = Budget::tokens_for(retries.into()).min(Budget::MAX_TOKENS.into()) as u32;
        let keys = [
            ("max_tokens", Value::from(max_tokens)),
            ("token_ratio", budget.token_ratio.into()),
        ];
        let table = Table::from_iter(keys.map(|(key, value)| (key.to_owned(), value)));
        changes.insert("budget".into(), table.into());
    }
    changes
}
