//! What runs after the last attempt.

use retry_runtime::testing::Harness;
use retry_runtime::{
    Class, Classify, Failure, Limits, Stop, attempt, mark_applied, propagate, retry,
};
use retry_tests::{Fault, Service, Step, ms};

use crate::{Answer, Detailed, callers};

callers!(three = "three");

#[retry(policy = "three", fallback = backup.call())]
async fn with_backup(primary: &Service, backup: &Service) -> Detailed {
    primary.call().await
}

#[tokio::test(start_paused = true)]
async fn it_runs_once_on_the_classes_of_fallback_on() {
    for (class, expected) in [
        (Class::Unavailable, &[20][..]),
        (Class::Missing, &[0]),
        (Class::Permanent, &[]),
        (Class::Unclassified, &[]),
    ] {
        let backup = Service::new([Step::Succeed]);
        let result = with_backup(&Service::failing(class), &backup).await;
        assert_eq!(backup.call_times(), expected);
        assert_eq!(result.is_ok(), !expected.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn its_failure_is_the_calls_and_is_not_retried() {
    for (class, stop) in [
        (Class::Throttled, Stop::Exhausted),
        (Class::Permanent, Stop::Permanent),
    ] {
        let result = with_backup(&Service::failing(Class::Missing), &Service::failing(class)).await;
        let error = result.unwrap_err();
        assert_eq!(
            (error.stop(), error.attempts(), error.failure().class()),
            (stop, 2, class)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn it_can_see_the_error_and_decline() {
    #[retry(policy = "once", fallback = |fault| async move {
        assert!(attempt().is_fallback());
        let backup = backup.filter(|_| fault.classify().class() == Class::Throttled)?;
        Some(backup.call().await)
    })]
    async fn optional(primary: &Service, backup: Option<&Service>) -> Answer {
        primary.call().await
    }

    let (primary, backup) = (
        Service::failing(Class::Throttled),
        Service::new([Step::Succeed]),
    );
    assert_eq!(optional(&primary, Some(&backup)).await, Ok(1));
    assert_eq!(backup.call_times(), [0]);

    let harness = Harness::new();
    let declined = harness.run(optional(&primary, None)).await;
    assert_eq!(declined, Err(Fault::Failed(Failure::throttled(), 2)));
    let record = harness.record("optional");
    assert_eq!((record.attempt_count, record.attempts.len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn it_gets_one_attempt_timeout_inside_the_same_deadline() {
    #[retry(policy = "three", limits = Limits::new().deadline(ms(deadline)), fallback = service.call())]
    async fn within(service: &Service, deadline: u64) -> Detailed {
        service.call().await
    }

    for (deadline, calls, age) in [(1000, 4, 420), (350, 4, 350), (320, 3, 320)] {
        let service = Service::new([Step::Hang]);
        within(&service, deadline).await.unwrap_err();
        assert_eq!((service.calls(), service.age()), (calls, age));
    }
}

#[tokio::test(start_paused = true)]
async fn one_that_retries_gets_its_own_worst_case() {
    #[retry(policy = "once", fallback = three(service))]
    async fn first(service: &Service) -> Detailed {
        service.call().await
    }

    #[retry(policy = "once", fallback = first(service))]
    async fn chained(service: &Service) -> Detailed {
        service.call().await
    }

    let service = Service::new([Step::Hang]);
    first(&service).await.unwrap_err();
    assert_eq!(
        (service.call_times(), service.age()),
        (vec![0, 100, 210, 320], 420)
    );
    let service = Service::new([Step::Hang]);
    chained(&service).await.unwrap_err();
    assert_eq!((service.calls(), service.age()), (5, 520));
}

#[tokio::test(start_paused = true)]
async fn it_does_not_run_after_an_effect_or_a_cancellation() {
    #[retry(policy = "three", fallback = async { Ok(0) })]
    async fn applied(service: &Service) -> Answer {
        mark_applied();
        service.call().await
    }

    #[retry(policy = "three", fallback = async { Ok(0) }, cancel_on = async {})]
    async fn cancelled(service: &Service) -> Answer {
        service.call().await
    }

    assert!(applied(&Service::failing(Class::Missing)).await.is_err());
    assert!(cancelled(&Service::flaky()).await.is_err());
}

#[test]
fn a_blocking_one_is_a_plain_expression_that_may_consume_parameters() {
    #[retry(policy = "once", fallback = cached.map(Ok))]
    fn read(service: &Service, cached: Option<String>) -> Result<String, Fault> {
        service.call_blocking().map(|number| number.to_string())
    }

    let service = Service::failing(Class::Unreachable);
    assert_eq!(read(&service, Some("stale".into())), Ok("stale".into()));
    assert_eq!(
        read(&service, None),
        Err(Fault::Failed(Failure::unreachable(), 2))
    );
}

#[tokio::test(start_paused = true)]
async fn it_may_be_a_result_at_hand_or_an_optional_future() {
    #[retry(policy = "once", fallback = Ok(7))]
    async fn constant(primary: &Service) -> Answer {
        primary.call().await
    }

    #[retry(policy = "once", fallback = cached.map(Ok))]
    async fn stale(primary: &Service, cached: Option<usize>) -> Answer {
        primary.call().await
    }

    #[retry(policy = "once", fallback = backup.map(Service::call))]
    async fn optional(primary: &Service, backup: Option<&Service>) -> Answer {
        primary.call().await
    }

    let down = || Service::failing(Class::Unreachable);
    let first_error = Err(Fault::Failed(Failure::unreachable(), 1));
    assert_eq!(constant(&down()).await, Ok(7));
    assert_eq!(stale(&down(), Some(8)).await, Ok(8));
    assert_eq!(stale(&down(), None).await, first_error);
    let (backup, hanging) = (Service::new([Step::Succeed]), Service::new([Step::Hang]));
    assert_eq!(optional(&down(), Some(&backup)).await, Ok(1));
    assert_eq!(optional(&down(), None).await, first_error);
    let cut = optional(&down(), Some(&hanging)).await;
    assert!(matches!(cut, Err(Fault::TimedOut(_))), "{cut:?}");
}

#[tokio::test(start_paused = true)]
async fn what_runs_before_its_future_is_made_belongs_to_it() {
    #[retry(policy = "once", fallback = {
        attempt().label("model", "small");
        tokio::spawn(propagate(async { _ = attempt().add("tokens", 5) }));
        async {
            tokio::task::yield_now().await;
            Ok(0)
        }
    })]
    async fn eager(primary: &Service) -> Answer {
        primary.call().await
    }

    let harness = Harness::new();
    let result = harness.run(eager(&Service::flaky())).await;
    let notes = &harness.record("eager").attempts[1].notes;
    assert_eq!(result, Ok(0));
    assert_eq!(notes.labels["model"], "small");
    assert_eq!(notes.numbers["tokens"], 5.0);
}
