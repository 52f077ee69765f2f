//! `retry_runtime::testing`.

use retry_runtime::telemetry::Outcome;
use retry_runtime::testing::Harness;
use retry_runtime::{Class, Failure, Stop, propagate, retry};
use retry_tests::{Service, Step, ms};

use crate::callers;

callers!(
    doubling = "doubling",
    jittered = "jittered",
    listed = "listed"
);

#[tokio::test(start_paused = true)]
async fn injected_failures_take_the_place_of_attempts() {
    let hinted = Failure::throttled().with_retry_after(ms(700));
    let harness = Harness::new()
        .fail("doubling", [Class::Unavailable])
        .fail("harness::doubling", [hinted]);
    let service = Service::new([Step::Succeed]);
    assert_eq!(harness.run(doubling(&service)).await, Ok(1));
    let record = harness.record("doubling");
    assert_eq!(record.classes(), [Class::Unavailable, Class::Throttled]);
    assert_eq!(
        (record.waits(), record.outcome),
        (vec![ms(100), ms(700)], Outcome::Success)
    );
    assert_eq!(
        (service.call_times(), harness.unused_failures()),
        (vec![800], 0)
    );
}

#[tokio::test(start_paused = true)]
async fn an_injected_failure_can_end_the_call() {
    let harness = Harness::new().fail("doubling", [Class::Permanent]);
    let error = harness.run(doubling(&Service::flaky())).await.unwrap_err();
    assert_eq!(
        (error.stop(), error.failure().class()),
        (Stop::Permanent, Class::Permanent)
    );
}

#[test]
fn an_error_type_without_a_timeout_takes_failures_that_are_retried() {
    #[retry(policy = "listed")]
    fn blocking() -> Result<u32, u8> {
        Ok(retry_runtime::attempt().number())
    }

    let harness = Harness::new().fail("blocking", [Class::Conflict; 2]);
    let _installed = harness.install();
    assert_eq!(blocking(), Ok(3));
    assert_eq!(harness.record("blocking").waits(), [ms(15_000), ms(30_000)]);
}

#[tokio::test(start_paused = true)]
async fn it_acts_only_on_what_runs_under_it() {
    let harness = Harness::new()
        .fail("doubling", [Class::Permanent])
        .fail("tered", [Class::Permanent]);
    let service = Service::new([Step::Succeed]);
    let (under, beside) = tokio::join!(harness.run(jittered(&service)), doubling(&service));
    assert_eq!((under, beside), (Ok(1), Ok(2)));
    assert_eq!((harness.records().len(), harness.unused_failures()), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn a_seed_fixes_the_jitter() {
    let waits = async |seed| {
        let harness = Harness::new().seed(seed);
        harness.run(jittered(&Service::flaky())).await.unwrap();
        harness.record("jittered").waits()
    };
    assert_eq!(waits(7).await, waits(7).await);
    assert_ne!(waits(7).await, waits(8).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn skipped_waits_still_count_against_the_deadline() {
    let harness = Harness::new().skip_waits();
    let hinted = Step::Fail(Failure::throttled().with_retry_after(ms(200_000)));
    let call = async move { listed(&Service::new([hinted])).await };
    let error = harness
        .run(async { tokio::spawn(propagate(call)).await })
        .await
        .unwrap()
        .unwrap_err();
    assert_eq!((error.stop(), error.attempts()), (Stop::Deadline, 2));
    assert_eq!(harness.record("listed").waits(), [ms(200_000)]);
}
