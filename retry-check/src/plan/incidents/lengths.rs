//! The distribution of outage lengths, when some are only lower bounds.

use std::time::Duration;

use retry_policy::Policy;
use serde::Serialize;

use crate::plan::survival;
use crate::plan::units::{Millis, tidy_chance};

/// Neighbouring lengths are judged as the longest of them while they hold less than this share.
const GROUP_SHARE: f64 = 0.0005;

/// One outage. A length that was seen sorts before an equal lower bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Observation {
    pub length: Duration,
    pub is_lower_bound: bool,
}

/// The Kaplan–Meier estimate: an outage whose end was not seen passes its share on, evenly, to
/// those that lasted longer.
#[derive(Clone, Debug)]
pub(in crate::plan) struct Lengths {
    pub count: usize,
    pub lower_bounds: usize,
    /// Rising lengths, each with its share.
    shares: Vec<(Duration, f64)>,
    /// The share with no longer outage to pass to, and the least that it lasted.
    unknown: (Duration, f64),
}

#[derive(Debug, Serialize)]
pub(in crate::plan) struct Percentile {
    pub percentile: u8,
    #[serde(rename = "length_ms")]
    pub length: Millis,
    pub is_lower_bound: bool,
}

impl Lengths {
    pub(super) fn estimate(mut observations: Vec<Observation>) -> Self {
        observations.sort_unstable();
        let count = observations.len();
        let mut shares = Vec::new();
        let mut remaining = if count == 0 { 0.0 } else { 1.0 };
        for (shorter, observation) in observations.iter().enumerate() {
            if !observation.is_lower_bound {
                let share = remaining / (count - shorter) as f64;
                shares.push((observation.length, share));
                remaining -= share;
            }
        }
        let longest = observations
            .last()
            .map_or(Duration::ZERO, |last| last.length);
        Self {
            count,
            lower_bounds: count - shares.len(),
            shares,
            unknown: (longest, remaining),
        }
    }

    pub fn unknown_share(&self) -> f64 {
        tidy_chance(self.unknown.1)
    }

    /// The distribution if the outages of unknown length ended when they were last seen.
    pub fn ending_when_last_seen(&self) -> Self {
        let mut hopeful = self.clone();
        hopeful.shares.push(std::mem::take(&mut hopeful.unknown));
        hopeful
    }

    /// The share of outages that a call under `policy` survives.
    pub fn survived(&self, policy: &Policy<'_>) -> f64 {
        if policy.jitter.is_none() {
            // Exact waits survive every outage up to some length, and none beyond.
            let survives = |&(length, _): &_| survival::chances(policy, &[length])[0] > 0.0;
            let survived = &self.shares[..self.shares.partition_point(survives)];
            return tidy_chance(survived.iter().fold(0.0, |sum, (_, share)| sum + share));
        }
        let (mut lengths, mut shares) = (Vec::<Duration>::new(), Vec::<f64>::new());
        for &(length, share) in &self.shares {
            match lengths.last_mut().zip(shares.last_mut()) {
                Some((longest, held)) if *longest == length || *held + share < GROUP_SHARE => {
                    *longest = length;
                    *held += share;
                }
                _ => {
                    lengths.push(length);
                    shares.push(share);
                }
            }
        }
        let chances = survival::chances(policy, &lengths);
        tidy_chance(
            chances
                .iter()
                .zip(shares)
                .map(|(chance, share)| chance * share)
                .sum(),
        )
    }

    /// The median, the 90th and 99th percentiles, and the longest.
    pub fn percentiles(&self) -> Vec<Percentile> {
        let at = |percentile: u8| {
            let mut reached = 0.0;
            let seen = self.shares.iter().find(|(_, share)| {
                reached += share;
                reached >= f64::from(percentile) / 100.0 - 1e-9
            });
            let length = Millis(seen.unwrap_or(&self.unknown).0);
            Percentile {
                percentile,
                length,
                is_lower_bound: seen.is_none(),
            }
        };
        [50, 90, 99, 100]
            .into_iter()
            .filter(|_| self.count > 0)
            .map(at)
            .collect()
    }
}
