//! Timers are reused between calls on a running clock, so most of these tests use the real one.
//! They assert that a timeout comes, and never early; not how soon.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use retry_runtime::{Limits, retry};
use retry_tests::{Fault, ms};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tokio::task::{JoinSet, coop, yield_now};
use tokio::time::{self, Instant, timeout};

const LONG: Duration = ms(50_000);

#[retry(policy = "instant", limits = Limits::new().max_attempts(1).attempt_timeout(limit))]
async fn yielding(limit: Duration, then_hang: bool) -> Result<(), Fault> {
    yield_now().await;
    if then_hang {
        std::future::pending::<()>().await;
    }
    Ok(())
}

/// Leaves this thread a spare timer that is set to `limit`.
async fn leave_spare(limit: Duration) {
    for _ in 0..2 {
        // On a busy machine a short limit may pass, which only makes the test weaker.
        let _ = yielding(limit, false).await;
    }
}

async fn assert_times_out_after(limit: Duration) {
    let started = Instant::now();
    let result = timeout(LONG / 2, yielding(limit, true)).await;
    assert!(matches!(result, Ok(Err(Fault::TimedOut(_)))), "{result:?}");
    assert!(started.elapsed() >= limit);
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_time().build().unwrap()
}

#[tokio::test]
async fn a_reused_timer_forgets_its_last_setting() {
    for last in [ms(1), LONG] {
        leave_spare(last).await;
        assert_times_out_after(ms(20)).await;
    }
    leave_spare(ms(1)).await;
    time::sleep(ms(5)).await;
    assert_times_out_after(ms(20)).await;
}

#[test]
fn runtimes_on_one_thread_do_not_share_timers() {
    let (idle, finished) = (runtime(), runtime());
    idle.block_on(leave_spare(LONG));
    finished.block_on(assert_times_out_after(ms(5)));
    finished.block_on(leave_spare(LONG));
    drop(finished);
    idle.block_on(assert_times_out_after(ms(5)));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn tasks_that_move_between_threads_keep_their_own_timeouts() {
    let task = |index: u64| async move {
        for round in 0..5 {
            leave_spare(LONG).await;
            assert_times_out_after(ms(1 + (index + round) % 7)).await;
        }
    };
    let tasks: JoinSet<_> = (0..600).map(task).collect();
    assert_eq!(tasks.join_all().await.len(), 600);
}

#[tokio::test]
async fn a_finished_call_keeps_no_waker() {
    struct Counter(AtomicUsize);
    impl Wake for Counter {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Relaxed);
        }
    }

    #[retry(policy = "instant")]
    async fn receiving(receiver: &mut oneshot::Receiver<()>) -> Result<bool, Fault> {
        Ok(receiver.await.is_ok())
    }

    leave_spare(LONG).await;
    let counter = Arc::new(Counter(AtomicUsize::new(0)));
    {
        let (waker, (sender, mut receiver)) =
            (Waker::from(Arc::clone(&counter)), oneshot::channel());
        let mut call = Box::pin(receiving(&mut receiver));
        assert!(
            call.as_mut()
                .poll(&mut Context::from_waker(&waker))
                .is_pending()
        );
        sender.send(()).unwrap();
        assert!(
            call.as_mut()
                .poll(&mut Context::from_waker(&waker))
                .is_ready()
        );
    }
    assert_eq!(
        (Arc::strong_count(&counter), counter.0.load(Relaxed)),
        (1, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn a_paused_clock_does_not_jump_to_the_timer_of_a_finished_call() {
    let started = Instant::now();
    leave_spare(LONG).await;
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        std::thread::sleep(ms(10));
        sender.send(())
    });
    receiver.await.unwrap();
    assert_eq!(started.elapsed(), Duration::ZERO);
}

#[tokio::test]
async fn a_clock_paused_later_still_times_out_on_time() {
    leave_spare(LONG).await;
    time::pause();
    let started = Instant::now();
    assert_times_out_after(ms(300)).await;
    assert!(started.elapsed() <= ms(301));
}

#[tokio::test(start_paused = true)]
async fn the_timeout_runs_from_before_the_first_poll() {
    #[retry(policy = "once")]
    async fn slow_to_start() -> Result<(), Fault> {
        // Polling once moves the clock without making this attempt pending.
        let mut advance = Box::pin(time::advance(ms(80)));
        poll_fn(|context| std::task::Poll::Ready(advance.as_mut().poll(context).is_ready())).await;
        std::future::pending().await
    }

    let started = Instant::now();
    slow_to_start().await.unwrap_err();
    assert_eq!(started.elapsed(), ms(100));
}

#[tokio::test]
async fn an_attempt_that_drains_the_cooperative_budget_still_times_out() {
    #[retry(policy = "once", limits = Limits::new().attempt_timeout(ms(5)))]
    async fn greedy() -> Result<(), Fault> {
        loop {
            coop::consume_budget().await;
        }
    }

    assert!(matches!(greedy().await, Err(Fault::TimedOut(_))));
}
