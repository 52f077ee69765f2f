//! What observers receive.

use std::sync::{Arc, Mutex};

use retry_runtime::telemetry::{self, MAX_RECORDED_ATTEMPTS, Outcome, Record};
use retry_runtime::{Class, Stop, attempt, retry};
use retry_tests::{Fault, Service, Step, fail, ms};
use tokio::time::timeout;

use crate::{paused, take_turn};

fn records_of(work: impl Future) -> Vec<Record> {
    let records = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&records);
    let registration =
        telemetry::observe(move |record: &Record| sink.lock().unwrap().push(record.clone()));
    paused(work);
    registration.remove();
    Arc::into_inner(records).unwrap().into_inner().unwrap()
}

#[retry(policy = "three")]
async fn three(service: &Service) -> Result<usize, Fault> {
    attempt().add("tokens", 10_usize).add("ratio", f64::NAN);
    service.call().await
}

#[test]
fn every_ending_leaves_one_record_with_its_notes() {
    #[retry(policy = "three")]
    async fn panicking() -> Result<(), Fault> {
        attempt().add("tokens", 10);
        std::panic::resume_unwind(Box::new(()))
    }

    let _turn = take_turn();
    let records = records_of(async {
        three(&Service::flaky()).await.unwrap();
        three(&Service::new([Step::Hang])).await.unwrap_err();
        timeout(ms(5), three(&Service::new([Step::Hang])))
            .await
            .unwrap_err();
        timeout(ms(5), three(&Service::flaky())).await.unwrap_err();
        tokio::spawn(panicking()).await.unwrap_err();
    });
    let summary = |record: &Record| {
        assert_eq!(record.notes.numbers.len(), 1);
        let tokens = record.notes.numbers["tokens"];
        (
            record.outcome,
            record.attempts.len(),
            record.elapsed,
            tokens,
        )
    };
    assert_eq!(
        records.iter().map(summary).collect::<Vec<_>>(),
        [
            (Outcome::Success, 3, ms(20), 30.0),
            (Outcome::Stopped(Stop::Exhausted), 3, ms(320), 30.0),
            (Outcome::Dropped, 1, ms(5), 10.0),
            (Outcome::Dropped, 1, ms(5), 10.0),
            (Outcome::Panicked, 1, ms(0), 10.0),
        ]
    );
}

#[test]
fn notes_go_to_the_innermost_call_only() {
    #[retry(policy = "once")]
    async fn outer() -> Result<usize, Fault> {
        attempt().add("tokens", 1);
        three(&Service::new([Step::Succeed])).await
    }

    let _turn = take_turn();
    let tokens = |record: Record| (record.function, record.notes.numbers["tokens"]);
    let [inner, outer] = records_of(outer()).try_into().unwrap();
    assert_eq!(tokens(inner), ("telemetry::records::three", 10.0));
    assert_eq!(tokens(outer).1, 1.0);
}

#[test]
fn error_text_stays_out_unless_asked_for() {
    let traced = take_turn();
    let error = || {
        let records = records_of(three(&Service::failing(Class::Permanent)));
        (
            records[0].attempts[0].error.clone(),
            traced.take().contains("call 1 failed"),
        )
    };
    assert_eq!(error(), (None, false));
    telemetry::include_error_text(true);
    let asked = error();
    telemetry::include_error_text(false);
    assert_eq!(asked, (Some("call 1 failed".to_owned()), true));
}

#[test]
fn the_record_of_a_very_long_call_is_bounded() {
    #[retry(policy = "endless")]
    async fn long(service: &Service) -> Result<usize, Fault> {
        attempt().add("tries", 1);
        service.call().await
    }

    let _turn = take_turn();
    let script = [fail(Class::Conflict); 2499]
        .into_iter()
        .chain([Step::Succeed]);
    let [record] = records_of(long(&Service::new(script))).try_into().unwrap();
    assert_eq!(
        (record.attempt_count, record.notes.numbers["tries"]),
        (2500, 2500.0)
    );
    assert_eq!(record.attempts.len(), MAX_RECORDED_ATTEMPTS);
    assert_eq!(record.attempts.last().unwrap().class, None);
}

#[test]
fn an_observer_that_panics_or_retries_harms_nothing() {
    #[retry(policy = "once")]
    fn ship() -> Result<(), Fault> {
        Ok(())
    }

    let traced = take_turn();
    let unruly = telemetry::observe(|_: &Record| {
        ship().unwrap();
        std::panic::resume_unwind(Box::new(()));
    });
    let records = records_of(async { three(&Service::flaky()).await.unwrap() });
    unruly.remove();
    assert_eq!(records.len(), 1);
    assert!(traced.take().contains("an observer panicked"));
}
