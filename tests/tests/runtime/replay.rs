//! No enclosing function repeats an attempt that may have taken effect.

use std::sync::Arc;

use retry_runtime::{
    Class, Error, Failure, Stop, mark_applied, propagate, propagate_blocking, retry,
};
use retry_tests::{Fault, Service, Step, fail, ms};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::{Answer, Detailed, callers};

callers!(write = "write");

const BUSY: Answer = Err(Fault::Failed(Failure::throttled(), 0));

/// Does the work, then fails in a way that is always retried.
#[retry(policy = "patient")]
async fn then_busy<T>(work: impl AsyncFn() -> T) -> Detailed {
    work().await;
    BUSY
}

fn summary(result: Detailed) -> (Stop, u32) {
    let error = result.unwrap_err();
    (error.stop(), error.attempts())
}

#[tokio::test(start_paused = true)]
async fn a_write_that_succeeded_failed_ambiguously_or_was_cut_off_is_not_replayed() {
    let redirected = Step::Fail(Failure::unreachable().with_perhaps_applied());
    for step in [
        Step::Succeed,
        fail(Class::Unavailable),
        fail(Class::Unclassified),
        redirected,
        Step::Hang,
    ] {
        let service = Service::new([step]);
        assert_eq!(
            summary(then_busy(async || write(&service).await).await),
            (Stop::UnsafeReplay, 1)
        );
        assert_eq!(service.calls(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_that_surely_failed_is_replayed() {
    for (class, calls) in [
        (Class::Unreachable, 9),
        (Class::Permanent, 3),
        (Class::Missing, 3),
    ] {
        let service = Service::failing(class);
        assert_eq!(
            summary(then_busy(async || write(&service).await).await),
            (Stop::Exhausted, 3)
        );
        assert_eq!(service.calls(), calls);
    }
}

#[tokio::test(start_paused = true)]
async fn a_dropped_write_counts_only_if_it_was_in_an_attempt() {
    for (step, expected) in [
        (Step::Hang, (Stop::UnsafeReplay, 1)),
        (fail(Class::Throttled), (Stop::Exhausted, 3)),
    ] {
        let service = Service::new([step]);
        assert_eq!(
            summary(then_busy(async || timeout(ms(5), write(&service)).await).await),
            expected
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_clean_failure_does_not_erase_a_write_beside_it() {
    let (hanging, refused) = (
        Service::new([Step::Hang]),
        Service::failing(Class::Unreachable),
    );
    let both = async || {
        timeout(ms(50), async {
            tokio::join!(write(&hanging), write(&refused))
        })
        .await
    };
    assert_eq!(summary(then_busy(both).await), (Stop::UnsafeReplay, 1));
}

#[tokio::test(start_paused = true)]
async fn marks_reach_every_enclosing_layer() {
    let service = Service::new([Step::Succeed]);
    let written = then_busy(async || then_busy(async || write(&service).await).await).await;
    assert_eq!(
        (summary(written), service.calls()),
        ((Stop::UnsafeReplay, 1), 1)
    );
    let marked = then_busy(async || then_busy(async || mark_applied()).await).await;
    assert_eq!(summary(marked), (Stop::UnsafeReplay, 1));
}

#[tokio::test(start_paused = true)]
async fn a_mark_belongs_to_its_own_call() {
    mark_applied();
    let (marked, beside) = tokio::join!(then_busy(async || mark_applied()), then_busy(async || ()));
    assert_eq!(
        [marked, beside].map(summary),
        [(Stop::UnsafeReplay, 1), (Stop::Exhausted, 3)]
    );
}

#[test]
fn a_blocking_write_that_panics_counts() {
    #[retry(policy = "write")]
    fn panicking() -> Answer {
        std::panic::resume_unwind(Box::new(()))
    }

    #[retry(policy = "three")]
    fn outer() -> Detailed {
        std::panic::catch_unwind(panicking).unwrap_or(BUSY)
    }

    assert_eq!(summary(outer()), (Stop::UnsafeReplay, 1));
}

#[tokio::test(start_paused = true)]
async fn propagate_carries_marks_back_across_a_spawn() {
    let service = Arc::new(Service::new([Step::Succeed]));
    let spawning = async || {
        let service = Arc::clone(&service);
        tokio::spawn(propagate(async move { write(&service).await })).await
    };
    let result = then_busy(async || then_busy(&spawning).await).await;
    assert_eq!(
        (summary(result), service.calls()),
        ((Stop::UnsafeReplay, 1), 1)
    );

    let threaded = async || std::thread::spawn(propagate_blocking(mark_applied)).join();
    assert_eq!(summary(then_busy(threaded).await), (Stop::UnsafeReplay, 1));
}

#[tokio::test(start_paused = true)]
async fn a_task_left_behind_by_a_replayed_attempt_does_not_write() {
    #[retry(policy = "once")]
    async fn indirectly(service: &Service) -> Detailed {
        write(service).await.map_err(Error::into_inner)
    }

    #[retry(policy = "patient")]
    async fn launching(service: &Arc<Service>, tasks: &mut Vec<JoinHandle<Detailed>>) -> Answer {
        let service = Arc::clone(service);
        tasks.push(tokio::spawn(propagate(async move {
            sleep(ms(100)).await;
            indirectly(&service).await
        })));
        BUSY
    }

    let (service, mut tasks) = (Arc::new(Service::new([Step::Succeed])), vec![]);
    launching(&service, &mut tasks).await.unwrap_err();
    let mut written = vec![];
    for task in tasks {
        written.push(task.await.unwrap().is_ok());
    }
    assert_eq!((written, service.calls()), (vec![false, false, true], 1));
}
