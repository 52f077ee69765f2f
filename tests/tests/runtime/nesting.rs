//! One annotated function inside another: counts, inherited time and deferring.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use retry_runtime::testing::Harness;
use retry_runtime::{Class, Error, Stop, attempt, propagate, propagate_blocking, retry};
use retry_tests::{Fault, Service, Step, ms};
use tokio::task::{LocalSet, spawn_blocking, spawn_local};
use tokio::time::sleep;

use crate::{Answer, Detailed, callers};

callers!(
    three = "three",
    deferring = "deferring",
    doubling = "doubling",
    untimed = "untimed"
);

/// Declares functions that run any call as their attempt.
macro_rules! around {
    ($($name:ident = $policy:literal),*) => {$(
        #[retry(policy = $policy)]
        async fn $name(inner: impl AsyncFn() -> Detailed) -> Detailed {
            inner().await.map_err(Error::into_inner)
        }
    )*};
}

around!(
    patiently = "patient",
    briefly = "three",
    once = "once",
    if_throttled = "throttled_only"
);

#[tokio::test(start_paused = true)]
async fn counts_multiply_as_declared() {
    let service = Service::failing(Class::Unavailable);
    patiently(async || three(&service).await).await.unwrap_err();
    assert_eq!(service.calls(), 9);
}

#[tokio::test(start_paused = true)]
async fn an_inner_policy_that_defers_makes_three_of_three_times_three() {
    let (service, harness) = (Service::failing(Class::Unavailable), Harness::new());
    harness
        .run(patiently(async || deferring(&service).await))
        .await
        .unwrap_err();
    assert_eq!(service.calls(), 3);
    let stops: Vec<_> = harness
        .records()
        .iter()
        .map(|record| record.outcome.name())
        .collect();
    assert_eq!(stops, ["deferred", "deferred", "deferred", "exhausted"]);
}

#[tokio::test(start_paused = true)]
async fn it_defers_through_a_single_attempt() {
    let service = Service::failing(Class::Unavailable);
    patiently(async || once(async || deferring(&service).await).await)
        .await
        .unwrap_err();
    assert_eq!(service.calls(), 3);
}

#[tokio::test(start_paused = true)]
async fn it_retries_what_nothing_above_would() {
    let services = [(); 3].map(|()| Service::failing(Class::Unavailable));
    deferring(&services[0]).await.unwrap_err();
    once(async || deferring(&services[1]).await)
        .await
        .unwrap_err();
    let error = if_throttled(async || deferring(&services[2]).await)
        .await
        .unwrap_err();
    assert_eq!(error.attempts(), 1);
    assert_eq!(services.map(|service| service.calls()), [3, 3, 3]);
}

#[tokio::test(start_paused = true)]
async fn an_inner_call_starts_no_wait_that_the_enclosing_attempt_would_cut() {
    let service = Service::failing(Class::Throttled);
    let error = once(async || doubling(&service).await).await.unwrap_err();
    assert!(matches!(error.last(), Some(Fault::Failed(_, 1))));
    assert_eq!(service.age(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_inner_call_ends_with_the_enclosing_attempt() {
    let (service, harness) = (Service::new([Step::Hang]), Harness::new());
    harness
        .run(briefly(async || doubling(&service).await))
        .await
        .unwrap_err();
    assert_eq!(service.call_times(), [0, 110, 220]);
    assert_eq!(harness.records()[0].outcome.name(), "deadline");
}

#[tokio::test(start_paused = true)]
async fn propagate_carries_the_expiry_across_a_spawn() {
    #[retry(policy = "once")]
    async fn launch(service: Arc<Service>) -> Result<tokio::task::JoinHandle<Detailed>, Fault> {
        sleep(ms(30)).await;
        let service = Arc::clone(&service);
        Ok(tokio::spawn(propagate(
            async move { untimed(&service).await },
        )))
    }

    let service = Arc::new(Service::new([Step::Hang]));
    let error = launch(Arc::clone(&service))
        .await
        .unwrap()
        .await
        .unwrap()
        .unwrap_err();
    assert_eq!((error.stop(), service.age()), (Stop::Deadline, 100));
}

#[tokio::test(start_paused = true)]
async fn only_propagated_work_is_part_of_the_attempt() {
    fn is_inside() -> bool {
        attempt().time_left().is_some()
    }

    #[retry(policy = "once")]
    async fn probe() -> Result<[bool; 5], Fault> {
        let local = LocalSet::new();
        Ok([
            tokio::spawn(propagate(async { is_inside() }))
                .await
                .unwrap(),
            spawn_blocking(propagate_blocking(is_inside)).await.unwrap(),
            tokio::spawn(async { is_inside() }).await.unwrap(),
            spawn_blocking(is_inside).await.unwrap(),
            local
                .run_until(async { spawn_local(async { is_inside() }).await.unwrap() })
                .await,
        ])
    }

    let (inside, beside) = tokio::join!(probe(), async { is_inside() });
    assert_eq!(
        (inside, beside),
        (Ok([true, true, false, false, false]), false)
    );
}

#[tokio::test(start_paused = true)]
async fn a_blocking_call_inherits_the_time_left_on_a_paused_clock() {
    #[retry(policy = "untimed")]
    fn time_left() -> Result<Option<Duration>, Fault> {
        Ok(attempt().time_left())
    }

    #[retry(policy = "patient")]
    async fn outer() -> Answer {
        sleep(ms(400)).await;
        Ok(time_left()?.unwrap().as_millis() as usize)
    }

    sleep(ms(3_600_000)).await;
    assert!((1..=600).contains(&outer().await.unwrap()));
}

#[tokio::test(start_paused = true)]
async fn an_expiry_that_an_inner_call_reports_first_is_still_a_timeout() {
    #[retry(policy = "three")]
    async fn stringly(service: &Service) -> Result<usize, String> {
        doubling(service).await.map_err(|error| error.to_string())
    }

    let service = Service::new([Step::Hang]);
    stringly(&service).await.unwrap_err();
    assert_eq!(service.call_times(), [0, 110, 220]);
}

#[tokio::test(start_paused = true)]
async fn an_inner_calls_verdict_survives_a_chain_of_errors() {
    #[derive(Debug, thiserror::Error)]
    #[error(transparent)]
    struct Hidden(Error<io::Error>);

    #[retry(policy = "deferring", classify = |_| class)]
    async fn inner(class: Class, calls: &mut u32) -> Result<(), Error<io::Error>> {
        *calls += 1;
        Err(match class {
            Class::Permanent => io::ErrorKind::ConnectionRefused.into(),
            _ => io::ErrorKind::InvalidData.into(),
        })
    }

    #[retry(policy = "patient")]
    async fn outer(class: Class, hide: bool, calls: &mut u32) -> anyhow::Result<()> {
        match inner(class, calls).await {
            Err(error) if hide => Err(Hidden(error).into()),
            result => anyhow::Context::context(result, "while testing"),
        }
    }

    for hide in [false, true] {
        for (class, expected) in [(Class::Throttled, 3), (Class::Permanent, 1)] {
            let mut calls = 0;
            outer(class, hide, &mut calls).await.unwrap_err();
            assert_eq!(calls, expected);
        }
    }
}
