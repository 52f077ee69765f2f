//! Schedules whose values are published or worked out on paper.

use std::time::Duration;

use retry_policy::{Budget, Class, ClassSet, Fallback, format_duration};

use crate::{declare, ms, secs};

const CAPPED: &str = "max_retries = 4\nmax_delay = '250ms'\njitter = 'none'";

#[track_caller]
fn assert_greatest_waits(lines: &str, seconds: &[f64]) {
    let declared = declare(lines);
    let waits = (1..)
        .map(|n| declared.policy().wait(n).max)
        .take(seconds.len());
    let expected = seconds
        .iter()
        .map(|&seconds| Duration::from_secs_f64(seconds));
    assert_eq!(waits.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn aws_standard_mode() {
    assert_greatest_waits("base_delay = '1s'\nmax_delay = '3s'", &[1.0, 2.0, 3.0, 3.0]);
}

#[test]
fn grpc_connection_backoff() {
    let lines = "base_delay = '1s'\nfactor = 1.6\nmax_delay = '120s'";
    assert_greatest_waits(lines, &[1.0, 1.6, 2.56, 4.096, 6.5536]);
    assert!(declare(lines).policy().wait(11).max < secs(120));
    assert_eq!(declare(lines).policy().wait(12).max, secs(120));
}

#[test]
fn polly_linear() {
    assert_greatest_waits("backoff = 'linear'\nbase_delay = '1s'", &[1.0, 2.0, 3.0]);
}

#[test]
fn temporal_default() {
    let waits = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 100.0, 100.0];
    assert_greatest_waits("base_delay = '1s'\nmax_delay = '100s'", &waits);
}

#[test]
fn fixed_fibonacci_and_listed() {
    assert_greatest_waits("backoff = 'fixed'", &[0.1, 0.1, 0.1]);
    assert_greatest_waits("backoff = 'fibonacci'", &[0.1, 0.1, 0.2, 0.3, 0.5, 0.8]);
    assert_greatest_waits(
        "delays = ['30s', '15s']\nmax_delay = '20s'",
        &[20.0, 15.0, 15.0],
    );
}

#[test]
fn grpc_throttling_retries_four_failures_and_not_the_fifth() {
    let budget = Budget {
        max_tokens: 10,
        token_ratio: 0.1,
    };
    let mut balance = budget.full();
    let retried = [(); 5].map(|()| {
        balance = budget.after_failure(balance);
        budget.allows_retry(balance)
    });
    assert_eq!(retried, [true, true, true, true, false]);
    assert_eq!(budget.retries_when_full(), 4);

    let after =
        |successes| (0..successes).fold(balance, |balance, _| budget.after_success(balance));
    assert!(!budget.allows_retry(budget.after_failure(after(10))));
    assert!(budget.allows_retry(budget.after_failure(after(11))));
    assert_eq!(after(1000), budget.full());
    assert_eq!(budget.after_failure(0), 0);
}

#[test]
fn the_worst_case_may_equal_the_deadline() {
    let with_deadline = |deadline| {
        declare(&format!(
            "{CAPPED}\nattempt_timeout = '300ms'\ndeadline = '{deadline}'"
        ))
    };
    assert_greatest_waits(CAPPED, &[0.1, 0.2, 0.25, 0.25]);
    assert!(with_deadline("2300ms").policy().fits(Fallback::None));
    assert!(!with_deadline("2300ms").policy().fits(Fallback::OneAttempt));
    assert!(!with_deadline("2299ms").policy().fits(Fallback::None));

    let declared = with_deadline("1s");
    let policy = declared.policy();
    assert_eq!(policy.worst_case(Fallback::None), Some(ms(2300)));
    assert_eq!(policy.worst_case(Fallback::OneAttempt), Some(ms(2600)));
    assert_eq!(policy.worst_case(Fallback::Owner(secs(1))), Some(ms(3300)));
    assert_eq!(policy.longest_call(Fallback::None), Some(secs(1)));
    assert_eq!(policy.deadline_that_fits(Fallback::None), Some(ms(2300)));
    assert_eq!(policy.attempts_that_fit(Fallback::None), 2);
    assert_eq!(policy.attempts_that_fit(Fallback::Owner(secs(1))), 0);
}

#[test]
fn without_an_attempt_timeout_the_waits_must_be_shorter_than_the_deadline() {
    let declared = declare(&format!("{CAPPED}\ndeadline = '800ms'"));
    assert_eq!(declared.policy().worst_case(Fallback::None), None);
    assert!(!declared.policy().fits(Fallback::None));
    assert_eq!(
        declared.policy().deadline_that_fits(Fallback::None),
        Some(ms(801))
    );
}

#[test]
fn the_deadline_stops_unlimited_attempts() {
    let declared =
        declare("max_attempts = 'unlimited'\nattempt_timeout = '1s'\ndeadline = '2s'\njitter = 0");
    let policy = declared.policy();
    assert!(policy.fits(Fallback::None) && !policy.is_unbounded());
    assert_eq!(policy.longest_call(Fallback::None), Some(secs(2)));
    assert_eq!(
        (policy.waits_within_deadline(), policy.least_horizon()),
        (4, ms(1500))
    );
    assert_eq!(
        declare("max_retries = 'unlimited'")
            .policy()
            .least_horizon(),
        Duration::MAX
    );
}

#[test]
fn a_wait_that_would_end_at_the_deadline_is_not_counted() {
    let declared = declare(&format!("{CAPPED}\ndeadline = '550ms'"));
    assert_eq!(declared.policy().least_horizon(), ms(300));
}

#[test]
fn outlasting_an_outage_rests_on_the_least_waits() {
    let needed = |jitter, outage| {
        let declared = declare(&format!("base_delay = '15s'\njitter = {jitter}"));
        declared.policy().attempts_to_outlast(secs(outage))
    };
    assert_eq!(needed(0.0, 900), Some(7));
    assert_eq!(needed(0.0, 945), Some(7));
    assert_eq!(needed(0.2, 900), Some(8));
    assert_eq!(needed(1.0, 900), None);
    assert_eq!(needed(1.0, 0), Some(1));
}

#[test]
fn four_billion_retries_are_summed_exactly_or_saturate() {
    let total = |lines| {
        let declared = declare(&format!("max_retries = 4_000_000_000\n{lines}"));
        declared.policy().total_wait().unwrap().max
    };
    assert_eq!(total("backoff = 'fixed'"), secs(400_000_000));
    assert_eq!(total("max_delay = '250ms'"), secs(1_000_000_000) - ms(200));
    assert_eq!(total("backoff = 'linear'"), secs(800_000_000_200_000_000));
    assert_eq!(total("delays = ['2s', '1s']"), secs(4_000_000_001));
    assert_eq!(total("base_delay = '0s'"), Duration::ZERO);
    for lines in [
        "",
        "backoff = 'fibonacci'",
        "factor = 1.0000001",
        "factor = 1e308",
    ] {
        assert_eq!(total(lines), Duration::MAX, "{lines}");
    }
    // 0.1 s × (e⁴ − 1) / 10⁻⁹
    let slow = total("factor = 1.000000001").as_secs_f64();
    assert!((slow / 5.359_815e9 - 1.0).abs() < 1e-5, "{slow}");
}

#[test]
fn a_hint_wins_over_the_cap_and_is_stretched_within_the_deadline() {
    let jittered = declare("max_delay = '1s'\ndeadline = '1d'");
    let wait = |hint, left, uniform| jittered.policy().hinted_wait(ms(100), hint, left, uniform);
    assert_eq!(wait(ms(10), None, 0.5), Some(ms(100)));
    assert_eq!(wait(secs(10), None, 0.0), Some(secs(10)));
    assert_eq!(wait(secs(10), None, 1.0), Some(secs(12)));
    assert_eq!(wait(secs(10), Some(secs(11)), 1.0), Some(ms(10_500)));
    assert_eq!(wait(secs(10), Some(secs(10)), 0.0), None);
    assert_eq!(wait(secs(7200), Some(secs(8000)), 0.0), Some(secs(7200)));
    assert_eq!(wait(Duration::MAX, None, 1.0), None);

    let exact = declare("jitter = 'none'");
    let wait = |hint| exact.policy().hinted_wait(ms(100), hint, None, 0.9);
    assert_eq!(wait(secs(3600)), Some(secs(3600)));
    assert_eq!(wait(secs(3601)), None);
}

#[test]
fn narrowing_removes_what_perhaps_took_effect() {
    let declared = declare("retry_on = ['throttled', 'timeout', 'unclassified']");
    let narrowed = declared.policy().not_idempotent();
    assert!(!narrowed.idempotent);
    assert_eq!(narrowed.retry_on, ClassSet::of(&[Class::Throttled]));
    assert_eq!(
        narrowed.fallback_on,
        declare("idempotent = false").policy().fallback_on
    );
}

#[test]
fn deferring_needs_an_outer_policy_that_retries_every_class() {
    let defers = |inner, outer| {
        declare(inner)
            .policy()
            .always_defers_to(&declare(outer).policy())
    };
    assert!(defers("nested = 'defer'", ""));
    assert!(!defers("", ""));
    assert!(!defers("nested = 'defer'", "max_attempts = 1"));
    assert!(!defers("nested = 'defer'", "idempotent = false"));
}

#[test]
fn durations_are_written_as_people_write_them() {
    let written = [
        secs(0),
        ms(250),
        ms(2300),
        secs(945),
        ms(90_500),
        secs(86_400),
    ];
    assert_eq!(
        written.map(format_duration),
        ["0s", "250ms", "2300ms", "15m 45s", "1m 30s 500ms", "1d"]
    );
}
