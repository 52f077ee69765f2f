//! How many attempts a call makes, when it makes them, and why it stops.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use retry_policy::{Attempts, Backoff, Fallback, Policy};
use retry_runtime::testing::Harness;
use retry_runtime::{Class, Classify, Error, Failure, Limits, Stop, TimedOut, attempt, retry};
use retry_tests::{Fault, Service, Step, fail, ms};
use tokio::time::{Instant, sleep, timeout};

use crate::{Answer, Detailed, callers};

callers!(
    three = "three",
    doubling = "doubling",
    short_deadline = "short_deadline",
    once = "once",
    write = "write",
    throttled_only = "throttled_only",
    anything = "anything",
    listed = "listed",
    jittered = "jittered",
    endless = "endless",
);

#[tokio::test(start_paused = true)]
async fn waits_double_up_to_the_cap_and_none_follows_the_last_attempt() {
    let service = Service::failing(Class::Unavailable);
    let error = doubling(&service).await.unwrap_err();
    assert_eq!(service.call_times(), [0, 100, 300, 550, 800]);
    assert_eq!(
        (error.stop(), error.attempts(), error.elapsed()),
        (Stop::Exhausted, 5, ms(800))
    );
    assert_eq!(error.classify().class(), Class::Unavailable);
    assert_eq!(
        error.to_string(),
        "the call ran out of attempts after 5 attempts in 800.0ms: call 5 failed"
    );
}

#[tokio::test(start_paused = true)]
async fn hanging_attempts_end_at_exactly_the_worst_case() {
    let service = Service::new([Step::Hang]);
    let error = doubling(&service).await.unwrap_err();
    assert_eq!(service.call_times(), [0, 400, 900, 1450, 2000]);
    assert_eq!((service.age(), error.stop()), (2300, Stop::Exhausted));
    assert_eq!(error.into_last(), Err(TimedOut::new(ms(300))));
}

#[tokio::test(start_paused = true)]
async fn the_last_listed_delay_repeats() {
    let service = Service::failing(Class::Conflict);
    listed(&service).await.unwrap_err();
    assert_eq!(service.call_times(), [0, 15_000, 45_000, 75_000]);
}

#[tokio::test(start_paused = true)]
async fn the_call_returns_the_first_success_or_the_last_error() {
    #[retry(policy = "three")]
    async fn plain(service: &Service) -> Answer {
        service.call().await
    }

    assert_eq!(plain(&Service::new([Step::Succeed])).await, Ok(1));
    assert_eq!(
        plain(&Service::new([Step::Hang, Step::Succeed])).await,
        Ok(2)
    );
    let last = Fault::Failed(Failure::unavailable(), 3);
    assert_eq!(
        plain(&Service::failing(Class::Unavailable)).await,
        Err(last)
    );
    assert_eq!(
        plain(&Service::new([Step::Hang])).await,
        Err(TimedOut::new(ms(100)).into())
    );
}

#[tokio::test(start_paused = true)]
async fn each_class_is_retried_or_not_as_documented() {
    use Stop::{Exhausted, Permanent, Unclassified, UnsafeReplay};
    for (class, if_idempotent, if_not) in [
        (Class::Unreachable, Exhausted, Exhausted),
        (Class::Throttled, Exhausted, Exhausted),
        (Class::Conflict, Exhausted, Exhausted),
        (Class::Unavailable, Exhausted, UnsafeReplay),
        (Class::Timeout, Exhausted, UnsafeReplay),
        (Class::Missing, Permanent, Permanent),
        (Class::Permanent, Permanent, Permanent),
        (Class::Unclassified, Unclassified, Unclassified),
    ] {
        let (read, written) = (Service::failing(class), Service::failing(class));
        let stops =
            [three(&read).await, write(&written).await].map(|result| result.unwrap_err().stop());
        assert_eq!(stops, [if_idempotent, if_not], "{class}");
        let calls = stops.map(|stop| if stop == Exhausted { 3 } else { 1 });
        assert_eq!([read.calls(), written.calls()], calls, "{class}");
    }
}

#[tokio::test(start_paused = true)]
async fn retry_on_narrows_and_widens() {
    let attempts = |result: Detailed| result.unwrap_err().attempts();
    assert_eq!(
        attempts(throttled_only(&Service::failing(Class::Throttled)).await),
        3
    );
    assert_eq!(
        attempts(throttled_only(&Service::failing(Class::Unavailable)).await),
        1
    );
    assert_eq!(
        attempts(throttled_only(&Service::new([Step::Hang])).await),
        1
    );
    assert_eq!(
        attempts(anything(&Service::failing(Class::Unclassified)).await),
        3
    );
}

#[tokio::test(start_paused = true)]
async fn a_single_attempt_that_fails_transiently_is_exhausted_not_permanent() {
    let error = once(&Service::failing(Class::Throttled)).await.unwrap_err();
    assert_eq!(error.stop(), Stop::Exhausted);
}

#[tokio::test(start_paused = true)]
async fn transient_messages_apply_to_unclassified_errors_only() {
    #[retry(policy = "at_capacity")]
    async fn failing(make: fn() -> anyhow::Error) -> Result<(), Error<anyhow::Error>> {
        Err(make())
    }

    let buried = failing(|| anyhow::anyhow!("Model AT CAPACITY").context("rendering"))
        .await
        .unwrap_err();
    assert_eq!(
        (buried.attempts(), buried.failure().class()),
        (3, Class::Unavailable)
    );
    assert_eq!(
        failing(|| anyhow::anyhow!("no"))
            .await
            .unwrap_err()
            .attempts(),
        1
    );
    let permanent = failing(|| Failure::permanent().error("at capacity").into()).await;
    assert_eq!(permanent.unwrap_err().attempts(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_counts_attempts_as_well_as_waits() {
    let service = Service::new([Step::Hang]);
    let error = short_deadline(&service).await.unwrap_err();
    assert_eq!(service.call_times(), [0, 400, 900]);
    assert_eq!((service.age(), error.stop()), (1000, Stop::Deadline));
    assert_eq!(error.into_last(), Err(TimedOut::new(ms(100))));
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_would_reach_the_deadline_is_not_started() {
    #[retry(policy = "doubling", limits = Limits::new().deadline(deadline))]
    async fn within(service: &Service, deadline: Duration) -> Detailed {
        service.call().await
    }

    for (deadline, calls, age) in [(300, 2, 100), (301, 3, 300)] {
        let service = Service::failing(Class::Throttled);
        let error = within(&service, ms(deadline)).await.unwrap_err();
        assert_eq!((error.stop(), service.age()), (Stop::Deadline, age));
        assert_eq!(
            error.last(),
            Some(&Fault::Failed(Failure::throttled(), calls))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn no_retry_starts_after_a_wait_that_overran_the_deadline() {
    let service = Service::failing(Class::Throttled);
    let (result, ()) = tokio::join!(short_deadline(&service), tokio::time::advance(ms(5000)));
    assert_eq!(
        (result.unwrap_err().stop(), service.calls()),
        (Stop::Deadline, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn dropping_the_call_cancels_its_wait_and_its_attempt() {
    struct Guard<'a>(&'a AtomicBool);
    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }

    #[retry(policy = "doubling")]
    async fn guarded(service: &Service, dropped: &AtomicBool) -> Answer {
        let _guard = Guard(dropped);
        service.call().await
    }

    for step in [Step::Hang, fail(Class::Throttled)] {
        let (service, dropped) = (Service::new([step]), AtomicBool::new(false));
        timeout(ms(50), guarded(&service, &dropped))
            .await
            .unwrap_err();
        assert!(dropped.load(Relaxed));
        sleep(ms(10_000)).await;
        assert_eq!(service.calls(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn the_body_knows_its_attempt_and_its_time() {
    #[retry(policy = "short_deadline")]
    async fn noting(seen: &mut Vec<(u32, Option<Duration>)>) -> Answer {
        let attempt = attempt();
        sleep(ms(10)).await;
        seen.push((attempt.number(), attempt.time_left()));
        std::future::pending().await
    }

    let mut seen = vec![];
    noting(&mut seen).await.unwrap_err();
    assert_eq!(
        seen,
        [(1, Some(ms(290))), (2, Some(ms(290))), (3, Some(ms(90)))]
    );
    assert_eq!((attempt().number(), attempt().time_left()), (1, None));
}

#[tokio::test(start_paused = true)]
async fn zero_waits_let_other_tasks_run() {
    let service = Service::failing(Class::Conflict);
    tokio::select! {
        _ = endless(&service) => panic!("the call cannot end"),
        _ = tokio::spawn(async {}) => assert!(service.calls() < 1000),
    }
}

/// The waits of a call that fails 100 times, by growth that would overflow without the cap.
async fn jittered_waits() -> Vec<Duration> {
    let harness = Harness::new();
    harness
        .run(jittered(&Service::failing(Class::Throttled)))
        .await
        .unwrap_err();
    harness.record("jittered").waits()
}

#[tokio::test(start_paused = true)]
async fn jitter_neither_passes_the_cap_nor_vanishes_at_it_however_many_attempts() {
    let waits = jittered_waits().await;
    assert_eq!(waits.len(), 99);
    assert!(waits.iter().all(|wait| *wait <= ms(1000)));
    let at_cap = &waits[4..];
    assert!(at_cap.iter().any(|wait| *wait < ms(300)) && at_cap.iter().any(|wait| *wait > ms(700)));
}

#[tokio::test(start_paused = true)]
async fn calls_do_not_share_a_jitter_sequence() {
    let (first, second) = (jittered_waits().await, jittered_waits().await);
    assert!(first.iter().zip(&second).filter(|(a, b)| a == b).count() < 3);
}

#[tokio::test(start_paused = true)]
async fn no_run_outlasts_its_worst_case() {
    async fn slow(service: &Service, latency: Duration) -> Answer {
        let result = service.call().await;
        sleep(latency).await;
        result
    }

    macro_rules! lowered {
        ($($name:ident = $policy:literal),*) => {$(
            #[retry(policy = $policy, limits = limits, fallback = slow(service, latency))]
            async fn $name(service: &Service, latency: Duration, limits: Limits) -> Answer {
                slow(service, latency).await
            }
        )*};
    }
    lowered!(
        exponential = "ceiling_exponential",
        linear = "ceiling_linear",
        fibonacci = "ceiling_fibonacci"
    );

    let mut random = fastrand::Rng::with_seed(1);
    let steps = [
        Step::Hang,
        Step::Hang,
        fail(Class::Unavailable),
        fail(Class::Throttled),
    ];
    let mut reached = 0;
    for case in 0..1500 {
        let attempts = random.u32(1..=12);
        let [base, cap, limit, latency] = [0, 0, 1, 0].map(|least| ms(random.u64(least..=1000)));
        let deadline = random.bool().then(|| ms(random.u64(1..20_000)));
        let limits = Limits::new()
            .max_attempts(attempts)
            .base_delay(base)
            .max_delay(cap)
            .attempt_timeout(limit);
        let limits = deadline.map_or(limits, |deadline| limits.deadline(deadline));
        let service = Service::new((0..13).map(|_| random.choice(steps).unwrap()));

        let (started, harness) = (Instant::now(), Harness::new().seed(case));
        let _installed = harness.install();
        let (result, backoff) = match case % 3 {
            0 => (
                exponential(&service, latency, limits).await,
                Backoff::Exponential { base, factor: 2.0 },
            ),
            1 => (
                linear(&service, latency, limits).await,
                Backoff::Linear { base },
            ),
            _ => (
                fibonacci(&service, latency, limits).await,
                Backoff::Fibonacci { base },
            ),
        };
        let policy = Policy {
            attempts: Attempts::Limited(attempts),
            backoff,
            max_delay: Some(cap),
            attempt_timeout: Some(limit),
            deadline,
            ..Policy::ONCE
        };
        let longest = policy.longest_call(Fallback::OneAttempt).unwrap();
        assert!(
            result.is_err() && started.elapsed() <= longest,
            "case {case}: {policy:?}"
        );
        assert!(service.calls() <= attempts as usize + 1, "case {case}");
        reached += u32::from(started.elapsed() == longest);
    }
    assert!(
        reached > 100,
        "the bound is tight, but only {reached} runs met it"
    );
}

mod blocking {
    use super::*;

    #[test]
    fn an_attempt_is_never_interrupted_and_no_retry_starts_past_the_deadline() {
        #[retry(policy = "three", limits = Limits::new().deadline(ms(5)))]
        fn overrunning(service: &Service) -> Detailed {
            while attempt().time_left() != Some(Duration::ZERO) {
                std::thread::yield_now();
            }
            service.call_blocking()
        }

        assert_eq!(overrunning(&Service::new([Step::Succeed])), Ok(1));
        let error = overrunning(&Service::flaky()).unwrap_err();
        assert_eq!((error.stop(), error.attempts()), (Stop::Deadline, 1));
    }

    #[test]
    fn waits_are_real_and_the_error_needs_no_timeout() {
        #[retry(policy = "three", classify = |_| Class::Throttled)]
        fn numbered(service: &Service) -> Result<usize, u8> {
            service.call_blocking().map_err(|_| 0)
        }

        let service = Service::flaky();
        assert_eq!(numbered(&service), Ok(3));
        assert!(service.age() >= 20);
    }
}
