//! Attempts share timers, which stay set between calls. The tests that use the real clock
//! assert that a timeout comes, and never early; not how soon.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use retry_runtime::{Limits, retry};
use retry_tests::{Fault, ms};
use tokio::runtime::{Builder, Handle, Runtime};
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

#[retry(policy = "instant", limits = Limits::new().max_attempts(1).attempt_timeout(limit))]
async fn hanging(limit: Duration) -> Result<(), Fault> {
    std::future::pending().await
}

#[retry(policy = "instant", limits = Limits::new().max_attempts(1).attempt_timeout(limit))]
async fn sleeping(limit: Duration, length: Duration) -> Result<(), Fault> {
    time::sleep(length).await;
    Ok(())
}

/// Leaves this thread a timer that is set to `limit`.
async fn leave_timer(limit: Duration) {
    for _ in 0..8 {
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

/// A waker that reports each wake, and whose channel closes when its last clone is dropped.
fn reporting_waker() -> (Waker, mpsc::Receiver<()>) {
    struct Reporter(mpsc::Sender<()>);
    impl Wake for Reporter {
        fn wake(self: Arc<Self>) {
            let _ = self.0.send(());
        }
    }
    let (sender, wakes) = mpsc::channel();
    (Arc::new(Reporter(sender)).into(), wakes)
}

/// Polls a call that hangs, once, in the current runtime.
fn start_hanging(
    limit: Duration,
    waker: &Waker,
) -> Pin<Box<impl Future<Output = Result<(), Fault>> + use<>>> {
    let mut call = Box::pin(hanging(limit));
    assert!(
        call.as_mut()
            .poll(&mut Context::from_waker(waker))
            .is_pending()
    );
    call
}

/// How far a paused clock moves while the runtime has nothing to do.
async fn idle_time() -> Duration {
    let (started, (sender, receiver)) = (Instant::now(), oneshot::channel());
    thread::spawn(move || {
        thread::sleep(ms(10));
        sender.send(())
    });
    receiver.await.unwrap();
    started.elapsed()
}

fn paused_runtime() -> Runtime {
    let mut builder = Builder::new_current_thread();
    builder.enable_time().start_paused(true).build().unwrap()
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_time().build().unwrap()
}

#[tokio::test]
async fn a_reused_timer_forgets_its_last_setting() {
    for last in [ms(1), LONG] {
        leave_timer(last).await;
        assert_times_out_after(ms(20)).await;
    }
    leave_timer(ms(1)).await;
    time::sleep(ms(5)).await;
    assert_times_out_after(ms(20)).await;
}

#[test]
fn runtimes_on_one_thread_do_not_share_timers() {
    let (idle, finished) = (runtime(), runtime());
    idle.block_on(leave_timer(LONG));
    finished.block_on(assert_times_out_after(ms(5)));
    finished.block_on(leave_timer(LONG));
    drop(finished);
    idle.block_on(assert_times_out_after(ms(5)));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn tasks_that_move_between_threads_keep_their_own_timeouts() {
    let task = |index: u64| async move {
        for round in 0..5 {
            leave_timer(LONG).await;
            assert_times_out_after(ms(1 + (index + round) % 7)).await;
        }
    };
    let tasks: JoinSet<_> = (0..600).map(task).collect();
    assert_eq!(tasks.join_all().await.len(), 600);
}

#[tokio::test]
async fn a_finished_call_keeps_no_waker() {
    #[retry(policy = "instant")]
    async fn receiving(receiver: &mut oneshot::Receiver<()>) -> Result<bool, Fault> {
        Ok(receiver.await.is_ok())
    }

    leave_timer(LONG).await;
    let ((waker, wakes), (sender, mut receiver)) = (reporting_waker(), oneshot::channel());
    let mut call = Box::pin(receiving(&mut receiver));
    let mut context = Context::from_waker(&waker);
    assert!(call.as_mut().poll(&mut context).is_pending());
    sender.send(()).unwrap();
    assert!(call.as_mut().poll(&mut context).is_ready());
    drop(waker);
    assert_eq!(wakes.try_recv(), Ok(()));
    assert_eq!(wakes.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[tokio::test]
async fn a_call_keeps_only_its_last_waker_and_none_once_dropped() {
    let [(first, first_wakes), (last, last_wakes)] = [(); 2].map(|()| reporting_waker());
    let _beside = start_hanging(LONG, Waker::noop());
    let mut call = start_hanging(LONG, &first);
    assert!(
        call.as_mut()
            .poll(&mut Context::from_waker(&last))
            .is_pending()
    );
    drop((first, last));
    assert_eq!(
        first_wakes.try_recv(),
        Err(mpsc::TryRecvError::Disconnected)
    );
    assert_eq!(last_wakes.try_recv(), Err(mpsc::TryRecvError::Empty));
    thread::spawn(move || drop(call)).join().unwrap();
    assert_eq!(last_wakes.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_call_is_woken_although_its_first_thread_blocks_or_exits() {
    for blocks in [true, false] {
        let ((waker, wakes), runtime) = (reporting_waker(), Handle::current());
        let first_thread = thread::spawn(move || {
            let _context = runtime.enter();
            let call = start_hanging(ms(200), &waker);
            (call, blocks.then(|| wakes.recv_timeout(LONG)), wakes)
        });
        let (call, woken, wakes) = first_thread.join().unwrap();
        assert_eq!(woken.unwrap_or_else(|| wakes.recv_timeout(LONG)), Ok(()));
        assert!(matches!(call.await, Err(Fault::TimedOut(_))));
    }
}

#[test]
fn a_call_outlives_the_runtime_that_started_it() {
    let (first, started) = (runtime(), Instant::now());
    let call = {
        let _context = first.enter();
        start_hanging(ms(20), Waker::noop())
    };
    drop(first);
    assert!(matches!(runtime().block_on(call), Err(Fault::TimedOut(_))));
    assert!(started.elapsed() >= ms(20));
}

/// Far more limits than a thread keeps timers for, with work that ends just before or after them.
#[tokio::test(start_paused = true)]
async fn attempts_that_share_a_timer_each_end_at_their_own_time() {
    let task = |seed: u64| async move {
        let mut dice = fastrand::Rng::with_seed(seed);
        for _ in 0..10 {
            let scale = 1 << dice.u8(2..15);
            let limit = dice.u64(scale..2 * scale);
            let length = dice.choice([1, limit / 2, limit - 1, limit + 1]).unwrap();
            let started = Instant::now();
            let result = sleeping(ms(limit), ms(length)).await;
            assert_eq!(result.is_ok(), length < limit, "task {seed}");
            assert_eq!(started.elapsed(), ms(length.min(limit)), "task {seed}");
        }
    };
    let tasks: JoinSet<_> = (0..1000).map(task).collect();
    assert_eq!(tasks.join_all().await.len(), 1000);
}

#[tokio::test(start_paused = true)]
async fn advancing_the_clock_ends_only_the_attempts_that_are_due() {
    // A paused clock shares timers only among many attempts.
    leave_timer(LONG).await;
    let calls = [1000, 1001, 1002].map(|limit| tokio::spawn(yielding(ms(limit), true)));
    time::sleep(ms(1)).await;
    let mut finished = Vec::new();
    for step in [998, 1, 1, 1] {
        time::advance(ms(step)).await;
        yield_now().await;
        finished.push(calls.iter().filter(|call| call.is_finished()).count());
    }
    assert_eq!(finished, [0, 1, 2, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_paused_clock_does_not_jump_to_the_timer_of_a_call_that_is_gone() {
    leave_timer(LONG).await;
    assert_eq!(idle_time().await, Duration::ZERO);
    tokio::spawn(leave_timer(LONG)).await.unwrap();
    assert_eq!(idle_time().await, Duration::ZERO);
    drop(start_hanging(LONG, Waker::noop()));
    assert_eq!(idle_time().await, Duration::ZERO);
    let call = start_hanging(LONG, Waker::noop());
    thread::spawn(move || drop(call)).join().unwrap();
    assert_eq!(idle_time().await, Duration::ZERO);
}

#[test]
fn a_paused_clock_does_not_jump_to_a_timer_left_by_an_earlier_block_on() {
    let runtime = paused_runtime();
    for _ in 0..2 {
        runtime.block_on(leave_timer(LONG));
        assert_eq!(runtime.block_on(idle_time()), Duration::ZERO);
    }
}

#[tokio::test]
async fn a_clock_paused_later_still_times_out_on_time() {
    leave_timer(LONG).await;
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
        poll_fn(|context| Poll::Ready(advance.as_mut().poll(context).is_ready())).await;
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
