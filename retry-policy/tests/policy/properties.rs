//! What holds for every policy, tried on seeded random ones.

use std::time::Duration;

use fastrand::Rng;
use retry_policy::reader::parse_duration;
use retry_policy::{Attempts, Backoff, Fallback, Jitter, MAX_DURATION, Policy, format_duration};

/// From a nanosecond to the limit, with every order of magnitude equally likely.
fn duration(rng: &mut Rng) -> Duration {
    let magnitude = 1 << rng.u32(1..52);
    Duration::from_nanos(rng.u64(1..magnitude)).min(MAX_DURATION)
}

fn for_random_policies(max_attempts: u32, check: impl Fn(Policy<'_>, &mut Rng)) {
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let base = if rng.u8(..20) == 0 {
            Duration::ZERO
        } else {
            duration(rng)
        };
        let delays: Vec<_> = (0..rng.usize(1..6)).map(|_| duration(rng)).collect();
        let backoff = match rng.u8(..8) {
            0 => Backoff::Fixed { base },
            1 => Backoff::Linear { base },
            2 => Backoff::Fibonacci { base },
            3 => Backoff::Delays(&delays),
            4 => Backoff::Exponential { base, factor: 2.0 },
            _ => Backoff::Exponential {
                base,
                factor: 1.0 + 10_f64.powf(rng.f64() * 18.0 - 17.0),
            },
        };
        let policy = Policy {
            attempts: Attempts::Limited(rng.u32(1..=max_attempts)),
            backoff,
            max_delay: rng.bool().then(|| duration(rng)),
            jitter: [Jitter::NONE, Jitter::EQUAL, Jitter::FULL, Jitter(rng.f64())][rng.usize(..4)],
            attempt_timeout: (rng.u8(..4) > 0).then(|| duration(rng)),
            deadline: Some(duration(rng)),
            ..Policy::ONCE
        };
        check(policy, rng);
    }
}

#[test]
fn no_sample_leaves_its_range_or_passes_the_cap() {
    for_random_policies(1, |policy, rng| {
        for n in [1, 2, 3, 66, rng.u32(1..200), rng.u32(1..), u32::MAX] {
            let range = policy.wait(n);
            assert!(
                range.max <= policy.max_delay.unwrap_or(Duration::MAX),
                "{policy:?}"
            );
            for uniform in [0.0, rng.f64(), 1.0 - f64::EPSILON] {
                assert!(
                    (range.min..=range.max).contains(&range.sample(uniform)),
                    "{policy:?}"
                );
            }
        }
    });
}

#[test]
fn jitter_stays_spread_at_the_cap() {
    let declared = crate::declare("max_delay = '1s'\njitter = 0.2");
    let range = declared.policy().wait(1000);
    let samples = [0.0, 0.25, 0.5].map(|uniform| range.sample(uniform).as_millis());
    assert_eq!(samples, [800, 850, 900]);
}

#[test]
fn no_run_outlasts_its_worst_case_and_the_slowest_meets_it() {
    for_random_policies(600, |policy, _| {
        let (Some(worst_case), Some(timeout), Some(retries)) = (
            policy.worst_case(Fallback::None),
            policy.attempt_timeout,
            policy.attempts.retries(),
        ) else {
            return;
        };
        let slowest = (1..=retries)
            .map(|n| policy.wait(n).max.saturating_add(timeout))
            .fold(timeout, Duration::saturating_add);
        assert!(slowest <= worst_case, "{policy:?}");
        let slack = if retries <= 256 {
            0.0
        } else {
            1e-6 + slowest.as_secs_f64() * 1e-11
        };
        assert!((worst_case - slowest).as_secs_f64() <= slack, "{policy:?}");
    });
}

#[test]
fn the_advised_attempts_and_deadline_fit_and_no_more_do() {
    for_random_policies(u32::MAX, |policy, _| {
        let fallback = Fallback::OneAttempt;
        let fits = |count| {
            Policy {
                attempts: Attempts::Limited(count),
                ..policy
            }
            .fits(fallback)
        };
        let most = policy.attempts_that_fit(fallback);
        assert!(most == 0 || fits(most), "{policy:?}");
        assert!(most == u32::MAX || !fits(most + 1), "{policy:?}");

        if let Some(deadline) = policy.deadline_that_fits(fallback) {
            let fits = |deadline| {
                Policy {
                    deadline: Some(deadline),
                    ..policy
                }
                .fits(fallback)
            };
            assert!(
                fits(deadline) && !fits(deadline - Duration::from_millis(1)),
                "{policy:?}"
            );
        }
        assert!(Some(policy.least_horizon()) < policy.deadline, "{policy:?}");
    });
}

#[test]
fn a_written_duration_reads_back_the_same() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let duration = duration(&mut rng);
        assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
    }
}
