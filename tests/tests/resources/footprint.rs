//! What calls allocate, and that they give it back.

use std::future::pending;
use std::task::{Context, Waker};
use std::time::Duration;

use retry_runtime::{Error, Failure, Limits, attempt, retry};
use retry_tests::{Fault, ms};
use tokio::runtime::{Builder, Runtime};
use tokio::task::yield_now;
use tokio::time::sleep;

use crate::allocator::{allocations, live_bytes};
use crate::take_turn;

#[test]
fn no_allocation() {
    #[retry(policy = "instant", limits = Limits::new().max_attempts(2), idempotent = false)]
    async fn outer(yields: bool) -> Result<(), Error<Fault>> {
        inner(yields).await
    }

    #[retry(policy = "instant")]
    async fn inner(yields: bool) -> Result<(), Fault> {
        attempt().add("tokens", 1).label("model", "large");
        if yields {
            yield_now().await;
        }
        Ok(())
    }

    let _turn = take_turn();
    for (paused, yields) in [(false, false), (false, true), (true, true)] {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(paused)
            .build();
        let [_warming_up, counted] = runtime.unwrap().block_on(async {
            let mut counts = [0; 2];
            for count in &mut counts {
                let before = allocations();
                for _ in 0..1000 {
                    outer(yields).await.unwrap();
                }
                *count = allocations() - before;
            }
            counts
        });
        assert_eq!(counted, 0, "paused: {paused}, yields: {yields}");
    }
}

#[test]
fn no_allocation_for_waits_or_slow_attempts() {
    #[retry(policy = "three")]
    async fn flaky() -> Result<(), Fault> {
        sleep(attempt().time_left().unwrap() - ms(1)).await;
        match attempt().number() {
            3 => Ok(()),
            _ => Err(Fault::Failed(Failure::throttled(), 0)),
        }
    }

    let _turn = take_turn();
    let mut builder = Builder::new_current_thread();
    let runtime = builder.enable_time().start_paused(true).build().unwrap();
    let [_warming_up, counted] = runtime.block_on(async {
        let mut counts = [0; 2];
        for count in &mut counts {
            let before = allocations();
            tokio::try_join!(flaky(), flaky(), flaky(), flaky(), flaky()).unwrap();
            *count = allocations() - before;
        }
        counts
    });
    assert_eq!(counted, 0);
}

/// Starts a call for each limit, so that all are pending together, and drops them.
fn start_and_drop(runtime: &Runtime, limits: impl Iterator<Item = Duration>) {
    #[retry(policy = "instant", limits = Limits::new().attempt_timeout(limit))]
    async fn hanging(limit: Duration) -> Result<(), Fault> {
        pending().await
    }

    let _context = runtime.enter();
    let mut calls: Vec<_> = limits.map(|limit| Box::pin(hanging(limit))).collect();
    for call in &mut calls {
        let mut context = Context::from_waker(Waker::noop());
        assert!(call.as_mut().poll(&mut context).is_pending());
    }
}

#[test]
fn timers_give_their_memory_back() {
    // The test harness allocates a little on its own threads.
    const ALLOWANCE: usize = 64 << 10;
    let _turn = take_turn();
    let new_runtime = || Builder::new_current_thread().enable_time().build().unwrap();
    let (runtime, before) = (new_runtime(), live_bytes());
    let assert_returned = |after: &str| {
        let kept = live_bytes().saturating_sub(before);
        assert!(kept < ALLOWANCE, "{kept} bytes are kept after {after}");
    };

    start_and_drop(&runtime, std::iter::repeat_n(ms(50_000), 100_000));
    assert_returned("a burst");
    // Each expires before the one before it, so none can share a timer.
    start_and_drop(&runtime, (0..5000).map(|index| ms(50_000 - 5 * index)));
    assert_returned("many different limits");
    for _ in 0..1000 {
        start_and_drop(&new_runtime(), [ms(50_000)].into_iter());
    }
    assert_returned("runtimes that were dropped");
    for _ in 0..1000 {
        std::thread::scope(|scope| {
            let thread = scope.spawn(|| start_and_drop(&runtime, [ms(50_000)].into_iter()));
            thread.join().unwrap();
        });
    }
    assert_returned("threads that exited");
}
