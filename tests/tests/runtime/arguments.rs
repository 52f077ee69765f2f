//! The attribute's optional arguments, but for `fallback`.

use std::io;
use std::time::Duration;

use retry_runtime::{Class, Classify, Decision, Error, Failure, Limits, Stop, retry};
use retry_tests::{Fault, Service, Step, fail, ms};
use tokio::sync::oneshot;
use tokio::time::sleep;

use crate::{Answer, Detailed};

#[tokio::test(start_paused = true)]
async fn classify_takes_a_closure_that_can_delegate() {
    #[retry(policy = "three", classify = |fault| match fault.classify() {
        failure if failure.class() == also => Failure::unavailable(),
        failure => failure,
    })]
    async fn widened(service: &Service, also: Class) -> Detailed {
        service.call().await
    }

    let service = Service::new([fail(Class::Missing), Step::Hang, fail(Class::Permanent)]);
    let error = widened(&service, Class::Missing).await.unwrap_err();
    assert_eq!((error.attempts(), error.stop()), (3, Stop::Permanent));
}

#[tokio::test(start_paused = true)]
async fn classify_takes_a_function_whose_argument_coerces() {
    #[retry(policy = "three", classify = retry_runtime::classify)]
    async fn refused() -> Result<(), Error<io::Error>> {
        Err(io::ErrorKind::ConnectionRefused.into())
    }

    assert_eq!(refused().await.unwrap_err().attempts(), 3);
}

#[retry(policy = "doubling", limits = limits)]
async fn limited(service: &Service, limits: &Limits) -> Detailed {
    service.call().await
}

#[tokio::test(start_paused = true)]
async fn limits_lower_the_policy() {
    let times = async |step, limits| {
        let service = Service::new([step]);
        limited(&service, &limits).await.unwrap_err();
        service.call_times()
    };
    let (busy, all) = (fail(Class::Throttled), Limits::new());
    assert_eq!(times(busy, all.max_attempts(0)).await, [0]);
    assert_eq!(times(busy, all.max_retries(1)).await, [0, 100]);
    assert_eq!(
        times(busy, all.base_delay(ms(10))).await,
        [0, 10, 30, 70, 150]
    );
    assert_eq!(
        times(busy, all.max_delay(ms(150))).await,
        [0, 100, 250, 400, 550]
    );
    assert_eq!(
        times(Step::Hang, all.attempt_timeout(ms(5)).deadline(ms(500))).await,
        [0, 105, 310]
    );
    assert!(times(busy, all.deadline(Duration::ZERO)).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn limits_cannot_raise_the_policy() {
    for huge in [ms(1_000_000), Duration::MAX] {
        let limits = Limits::new()
            .max_retries(u32::MAX)
            .base_delay(huge)
            .max_delay(huge);
        let service = Service::new([Step::Hang]);
        limited(&service, &limits.attempt_timeout(huge).deadline(huge))
            .await
            .unwrap_err();
        assert_eq!((service.calls(), service.age()), (5, 2300));
    }
}

#[tokio::test(start_paused = true)]
async fn on_retry_sees_each_failure_that_is_retried() {
    #[retry(policy = "doubling", on_retry = |fault, attempt, wait| seen.push((*fault, attempt, wait)))]
    async fn watched(service: &Service, seen: &mut Vec<(Fault, u32, Duration)>) -> Answer {
        service.call().await
    }

    let (busy, mut seen) = (|call| Fault::Failed(Failure::throttled(), call), vec![]);
    assert_eq!(watched(&Service::flaky(), &mut seen).await, Ok(3));
    assert_eq!(seen, [(busy(1), 1, ms(100)), (busy(2), 2, ms(200))]);
}

#[tokio::test(start_paused = true)]
async fn on_retry_changes_the_wait_or_stops_but_adds_neither_attempts_nor_time() {
    #[retry(policy = "three", on_retry = |_, _, _| decision)]
    async fn steered(service: &Service, decision: Decision) -> Detailed {
        service.call().await
    }

    for (decision, times, stop) in [
        (Decision::Wait(ms(70)), &[0, 70, 140][..], Stop::Exhausted),
        (Decision::Wait(ms(6000)), &[0, 6000], Stop::Deadline),
        (Decision::Wait(Duration::MAX), &[0], Stop::Deadline),
        (Decision::Stop, &[0], Stop::Cancelled),
    ] {
        let service = Service::failing(Class::Throttled);
        assert_eq!(steered(&service, decision).await.unwrap_err().stop(), stop);
        assert_eq!(service.call_times(), times);
    }
}

#[tokio::test(start_paused = true)]
async fn cancel_on_ends_a_wait_but_not_an_attempt() {
    #[retry(policy = "doubling", cancel_on = &mut shutdown, keep(shutdown))]
    async fn cancellable(service: &Service, mut shutdown: oneshot::Receiver<()>) -> Detailed {
        service.call().await
    }

    for (step, age) in [(fail(Class::Throttled), 50), (Step::Hang, 300)] {
        let (service, (signal, shutdown)) = (Service::new([step]), oneshot::channel());
        let (result, _) = tokio::join!(cancellable(&service, shutdown), async {
            sleep(ms(50)).await;
            signal.send(())
        });
        let error = result.unwrap_err();
        assert_eq!(
            (error.stop(), error.attempts(), error.elapsed()),
            (Stop::Cancelled, 1, ms(age))
        );
    }
    let (_signal, shutdown) = oneshot::channel();
    assert_eq!(cancellable(&Service::flaky(), shutdown).await, Ok(3));
}

#[tokio::test(start_paused = true)]
async fn a_parameter_that_is_the_cancel_on_future_serves_every_wait() {
    #[retry(policy = "doubling", cancel_on = shutdown)]
    async fn until(service: &Service, shutdown: impl Future) -> Detailed {
        service.call().await
    }

    let service = Service::failing(Class::Throttled);
    let error = until(&service, sleep(ms(350))).await.unwrap_err();
    assert_eq!(
        (error.stop(), service.call_times(), service.age()),
        (Stop::Cancelled, vec![0, 100, 300], 350)
    );
    let (_signal, mut shutdown) = oneshot::channel::<()>();
    assert_eq!(until(&Service::flaky(), &mut shutdown).await, Ok(3));
}

#[tokio::test(start_paused = true)]
async fn idempotent_false_narrows_the_policy() {
    #[retry(policy = "three", idempotent = false, fallback = async { Ok::<_, Fault>(0) })]
    async fn narrowed(service: &Service) -> Detailed {
        service.call().await
    }

    assert_eq!(narrowed(&Service::flaky()).await, Ok(3));
    for step in [
        Step::Hang,
        fail(Class::Unavailable),
        Step::Fail(Failure::unreachable().with_perhaps_applied()),
    ] {
        let error = narrowed(&Service::new([step])).await.unwrap_err();
        assert_eq!((error.stop(), error.attempts()), (Stop::UnsafeReplay, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn clone_gives_each_attempt_a_fresh_copy_and_keep_carries_changes_over() {
    #[retry(policy = "three", clone(body), keep(sent))]
    async fn upload(
        service: &Service,
        mut body: Vec<u8>,
        mut sent: Vec<u8>,
    ) -> Result<Vec<u8>, Fault> {
        sent.append(&mut body);
        service.call().await?;
        Ok(sent.clone())
    }

    assert_eq!(
        upload(&Service::flaky(), vec![1, 2], vec![]).await,
        Ok(vec![1, 2, 1, 2, 1, 2])
    );
}
