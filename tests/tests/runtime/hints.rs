//! Waits that the server asks for.

use std::collections::HashMap;
use std::time::Duration;

use retry_runtime::{Failure, Stop};
use retry_tests::{Service, Step, ms};
use tokio::task::JoinSet;

use crate::callers;

callers!(
    doubling = "doubling",
    untimed = "untimed",
    jittered = "jittered"
);

fn hinted(hint: Duration) -> Step {
    Step::Fail(Failure::throttled().with_retry_after(hint))
}

#[tokio::test(start_paused = true)]
async fn the_wait_is_the_greater_of_its_own_and_the_hint_even_above_the_cap() {
    let service = Service::new([hinted(ms(5)), hinted(ms(1000)), Step::Succeed]);
    assert_eq!(doubling(&service).await, Ok(3));
    assert_eq!(service.call_times(), [0, 100, 1100]);
}

#[tokio::test(start_paused = true)]
async fn a_hint_uses_up_an_attempt() {
    let error = doubling(&Service::new([hinted(ms(300))]))
        .await
        .unwrap_err();
    assert_eq!((error.stop(), error.attempts()), (Stop::Exhausted, 5));
}

#[tokio::test(start_paused = true)]
async fn a_hint_that_is_too_long_returns_the_error_at_once() {
    const HOUR: Duration = Duration::from_secs(3600);
    for hint in [HOUR + ms(1), Duration::MAX] {
        let service = Service::new([hinted(hint)]);
        for result in [
            doubling(&service).await,
            untimed(&service).await,
            jittered(&service).await,
        ] {
            let error = result.unwrap_err();
            assert_eq!(
                (error.stop(), error.elapsed()),
                (Stop::Deadline, Duration::ZERO)
            );
        }
    }
    assert_eq!(
        untimed(&Service::new([hinted(HOUR), Step::Succeed])).await,
        Ok(2)
    );
}

#[tokio::test(start_paused = true)]
async fn a_server_can_forbid_a_retry() {
    let service = Service::new([Step::Fail(Failure::unavailable().with_retry_forbidden())]);
    let error = doubling(&service).await.unwrap_err();
    assert_eq!((error.stop(), error.attempts()), (Stop::Permanent, 1));
}

#[tokio::test(start_paused = true)]
async fn a_thousand_clients_given_one_hint_do_not_return_together() {
    let client = async || {
        let service = Service::new([hinted(ms(10_000)), Step::Succeed]);
        jittered(&service).await.unwrap();
        service.call_times()[1]
    };
    let returns = (0..1000)
        .map(|_| client())
        .collect::<JoinSet<_>>()
        .join_all()
        .await;
    assert!(returns.iter().all(|time| (10_000..=12_000).contains(time)));
    let mut per_tenth_of_a_second = HashMap::<u128, u32>::new();
    for time in returns {
        *per_tenth_of_a_second.entry(time / 100).or_default() += 1;
    }
    // An even spread puts 50 in each, with a standard deviation of 7.
    assert!(per_tenth_of_a_second.values().all(|&clients| clients < 110));
}
