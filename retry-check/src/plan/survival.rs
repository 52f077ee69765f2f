//! The chance that a call outlasts an outage, with failures taken as instant.
//!
//! A call survives if one of its waits ends at or after the outage's end and before the deadline.
//! It is lost if its attempts run out first, or if that wait would reach the deadline.

use std::time::Duration;

use retry_policy::Policy;

use super::elapsed::Elapsed;
use super::schedule::within_budget;

/// This many waits are added one by one. Later ones are added in growing blocks, so that billions
/// take some two thousand steps.
const SINGLE_WAITS: u32 = 512;

/// A block holds one wait for this many that went before it.
const BLOCK_RATIO: u32 = 64;

/// Where an outage may end, a block is at most this share of the elapsed time's standard deviation.
const BLOCK_SHARE_OF_DEVIATION: f64 = 1.0 / 32.0;

/// A chance too small to show, even in a job of a million calls.
const NEGLIGIBLE: f64 = 1e-12;

/// The chance that a lone call survives each of `outages`.
pub(super) fn chances(policy: &Policy<'_>, outages: &[Duration]) -> Vec<f64> {
    let mut chances = vec![0.0; outages.len()];
    visit_recoveries(policy, outages, |outage, _, chance| {
        chances[outage] += chance
    });
    chances
}

/// The chance that every one of `calls` calls, which share the policy's budget, survives.
pub(super) fn job_chance(policy: &Policy<'_>, outage: Duration, calls: u32) -> f64 {
    let mut recoveries = Vec::new();
    visit_recoveries(policy, &[outage], |_, failures, chance| {
        recoveries.push((failures, chance))
    });
    let most_failures = recoveries
        .last()
        .map_or(0, |&(failures, _)| u64::from(failures));
    // No success refunds a token during the outage, so only the total of failures counts.
    match policy.budget.map(|budget| budget.retries_when_full()) {
        Some(paid) if most_failures * u64::from(calls) > paid.into() => {
            FailureCounts::of_one_call(&recoveries)
                .of_many(calls, paid as usize)
                .total()
        }
        _ => recoveries
            .iter()
            .map(|(_, chance)| chance)
            .sum::<f64>()
            .min(1.0)
            .powf(calls.into()),
    }
}

/// Calls `visit` with an outage's index, a number of failures, and the chance that the call
/// succeeds after just that many. The numbers rise for each outage.
fn visit_recoveries(
    policy: &Policy<'_>,
    outages: &[Duration],
    mut visit: impl FnMut(usize, u32, f64),
) {
    let policy = &within_budget(policy);
    let deadline = policy.deadline.unwrap_or(Duration::MAX);
    let never_waits = policy.sum_of_waits(u32::MAX).max.is_zero();
    let mut uncertain = Vec::new();
    for (index, &outage) in outages
        .iter()
        .enumerate()
        .filter(|&(_, &outage)| outage < deadline)
    {
        if outage.is_zero() {
            visit(index, 0, 1.0);
        } else if never_waits && policy.attempts.limit().is_none() {
            visit(index, u32::MAX, 1.0);
        } else if !policy.jitter.is_none() {
            uncertain.push((index, outage.as_secs_f64()));
        } else if let Some(attempts) = policy.attempts_to_outlast(outage)
            && attempts - 1 <= policy.waits_within_deadline()
        {
            visit(index, attempts - 1, 1.0);
        }
    }

    let horizon = uncertain
        .iter()
        .map(|&(_, outage)| outage)
        .fold(0.0, f64::max);
    let mut elapsed = Elapsed::default();
    let mut done = 0;
    while elapsed.chance_below(horizon) >= NEGLIGIBLE
        && let Some(block) = Block::after(policy, done, &elapsed, horizon)
    {
        done += block.count;
        let next = elapsed.after(block.least, block.greatest, horizon);
        for &(index, outage) in &uncertain {
            let crosses = elapsed.chance_below(outage) - next.chance_below(outage);
            let chance =
                crosses - block.overshoot(&elapsed, crosses, outage, deadline.as_secs_f64());
            // Rounding may leave a speck below zero, which must be kept for the sum to be right.
            if chance.abs() > NEGLIGIBLE {
                visit(index, block.failures, chance);
            }
        }
        elapsed = next;
    }
}

/// Consecutive waits, taken as one uniform wait with the mean and variance of their sum.
struct Block {
    count: u32,
    /// The failures of a call that recovers in the middle of the block.
    failures: u32,
    least: f64,
    greatest: f64,
}

impl Block {
    /// The block that follows `done` waits, if any wait does.
    ///
    /// Just which wait outlasts the longest outage, `horizon`, decides whether the deadline and the
    /// budget allow it, so blocks shrink as they near it.
    fn after(policy: &Policy<'_>, done: u32, elapsed: &Elapsed, horizon: f64) -> Option<Self> {
        let left = policy.attempts.retries().unwrap_or(u32::MAX) - done;
        if left == 0 {
            return None;
        }
        let next = policy.wait(done + 1);
        let clear = (horizon - elapsed.latest()) / 2.0;
        let length = clear.max(elapsed.deviation() * BLOCK_SHARE_OF_DEVIATION);
        let size = ((length / next.max.as_secs_f64()) as u32).min(done / BLOCK_RATIO);
        // An odd count has a wait in its very middle.
        let count = if done < SINGLE_WAITS { 1 } else { size | 1 }.min(left);
        let greatest_sum = |waits| policy.sum_of_waits(waits).max;
        let sum = match count {
            1 => next,
            _ => policy
                .jitter
                .range(greatest_sum(done + count).saturating_sub(greatest_sum(done))),
        };
        let (least, greatest) = (sum.min.as_secs_f64(), sum.max.as_secs_f64());
        let narrowing = (greatest - least) / 2.0 * (1.0 - f64::from(count).sqrt().recip());
        Some(Self {
            count,
            failures: done + count.div_ceil(2),
            least: least + narrowing,
            greatest: greatest - narrowing,
        })
    }

    /// The chance that the call is inside the outage before the block and that the wait which would
    /// take it out reaches the deadline. `crosses` is the chance that the block holds that wait.
    fn overshoot(&self, before: &Elapsed, crosses: f64, outage: f64, deadline: f64) -> f64 {
        let gap = deadline - outage;
        if self.count > 1 {
            // After so many waits, the outage is as likely to end at any moment of one as at another.
            let count = f64::from(self.count);
            let mean = self.least.midpoint(self.greatest) / count;
            let spread = (self.greatest - self.least) / count.sqrt();
            let greatest = mean + spread / 2.0;
            let from = gap.max(greatest - spread);
            let excess = (greatest - from).max(0.0) / spread * (from.midpoint(greatest) - gap);
            return if greatest <= gap {
                0.0
            } else {
                crosses * excess / mean
            };
        }
        if self.greatest <= gap {
            return 0.0;
        }
        let from = self.least.max(gap);
        let long_enough = if from > self.least {
            (self.greatest - from) / (self.greatest - self.least)
        } else {
            1.0
        };
        let ends_in_time = before.mean_chance_below(deadline - self.greatest, deadline - from);
        long_enough * (before.chance_below(outage) - ends_in_time)
    }
}

/// The chances that calls all survive with `first`, `first + 1` … failures between them.
struct FailureCounts {
    first: usize,
    chances: Vec<f64>,
}

impl FailureCounts {
    fn of_one_call(recoveries: &[(u32, f64)]) -> Self {
        let first = recoveries
            .first()
            .map_or(0, |&(failures, _)| failures as usize);
        let mut chances = Vec::new();
        for &(failures, chance) in recoveries {
            chances.resize(failures as usize - first, 0.0);
            chances.push(chance);
        }
        Self { first, chances }
    }

    /// The counts for `calls` such calls, without those above `limit`.
    fn of_many(&self, calls: u32, limit: usize) -> Self {
        let mut sum = Self {
            first: 0,
            chances: vec![1.0],
        };
        for bit in (0..=calls.ilog2()).rev() {
            sum = sum.plus(&sum, limit);
            if calls >> bit & 1 == 1 {
                sum = self.plus(&sum, limit);
            }
        }
        sum
    }

    fn plus(&self, other: &Self, limit: usize) -> Self {
        let first = self.first + other.first;
        let length =
            (self.chances.len() + other.chances.len()).min((limit + 1).saturating_sub(first));
        let mut chances = vec![0.0; length];
        for (offset, own) in self
            .chances
            .iter()
            .enumerate()
            .take(length)
            .filter(|(_, own)| **own != 0.0)
        {
            for (sum, theirs) in chances[offset..].iter_mut().zip(&other.chances) {
                *sum += own * theirs;
            }
        }
        let matters = |chance: &f64| *chance > NEGLIGIBLE;
        chances.truncate(chances.iter().rposition(matters).map_or(0, |last| last + 1));
        let skipped = chances.iter().position(matters).unwrap_or(0);
        Self {
            first: first + skipped,
            chances: chances.split_off(skipped),
        }
    }

    fn total(&self) -> f64 {
        self.chances.iter().sum()
    }
}
