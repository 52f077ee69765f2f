//! 100,000 calls at once on four threads, which fail, hang, panic and are dropped at random.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use retry_runtime::telemetry::{self, AttemptRecord, Outcome, Record};
use retry_runtime::{Class, Failure, Stop, attempt, propagate, retry};
use retry_tests::{Fault, ms};
use tokio::runtime::Builder;
use tokio::sync::{mpsc, watch};
use tokio::task::yield_now;
use tokio::time::timeout;

use crate::allocator::live_bytes;
use crate::take_turn;

const CALLS: usize = 100_000;
const MAX_ATTEMPTS: u32 = 3;

/// What became of one outer call.
#[derive(Default)]
struct Tally {
    attempts: AtomicU32,
    effects: AtomicU32,
    records: AtomicU32,
    inner_calls: AtomicU32,
    /// The most that any of its records counts.
    most_attempts: AtomicU32,
    /// Times that its code saw a scope that was not its own.
    leaks: AtomicU32,
}

#[derive(Clone)]
struct Job {
    tallies: Arc<[Tally]>,
    index: usize,
    seed: u64,
    /// Closed once every task, the abandoned ones included, has ended.
    _alive: mpsc::Sender<()>,
}

impl Job {
    fn tally(&self) -> &Tally {
        &self.tallies[self.index]
    }

    fn dice(&self, salt: u32) -> fastrand::Rng {
        let seed = (self.seed << 48) + ((self.index as u64) << 16) + u64::from(salt);
        fastrand::Rng::with_seed(seed).fork()
    }

    fn expect_scope(&self, number: Option<u32>) {
        let seen = attempt().time_left().map(|_| attempt().number());
        self.tally()
            .leaks
            .fetch_add(u32::from(seen != number), SeqCst);
    }
}

async fn misbehave(dice: &mut fastrand::Rng, class: Class) -> Result<(), Fault> {
    yield_now().await;
    match dice.u8(..20) {
        0 => std::panic::resume_unwind(Box::new(())),
        1..=2 => std::future::pending().await,
        3..=11 => Err(Fault::Failed(Failure::new(class), 0)),
        _ => Ok(()),
    }
}

#[retry(policy = "stress", idempotent = false)]
async fn charge(job: &Job, outer_attempt: u32) -> Result<(), Fault> {
    attempt().add("job", job.index);
    let mut dice = job.dice(outer_attempt * 16 + attempt().number());
    if dice.bool() {
        return Err(Fault::Failed(Failure::unreachable(), 0));
    }
    job.tally().effects.fetch_add(1, SeqCst);
    misbehave(&mut dice, Class::Unavailable).await
}

#[retry(policy = "stress")]
async fn order(job: &Job) -> Result<(), Fault> {
    let number = job.tally().attempts.fetch_add(1, SeqCst) + 1;
    attempt().add("job", job.index);
    let mut dice = job.dice(number);
    let inner = {
        let job = job.clone();
        async move {
            job.tally().inner_calls.fetch_add(1, SeqCst);
            charge(&job, number).await
        }
    };
    match dice.u8(..5) {
        0 => inner.await?,
        1 => tokio::spawn(propagate(inner)).await.unwrap_or(Ok(()))?,
        // Races with the decision to replay this attempt.
        2 => drop(tokio::spawn(propagate(inner))),
        3 => {
            let job = job.clone();
            drop(tokio::spawn(async move { job.expect_scope(None) }));
        }
        _ => {}
    }
    job.expect_scope(Some(number));
    misbehave(&mut dice, Class::Throttled).await
}

/// Starts the call, and drops it early one time in ten.
async fn client(job: Job, mut start: watch::Receiver<()>) {
    let _ = start.changed().await;
    let mut dice = job.dice(0);
    let patience = ms(if dice.u8(..10) == 0 {
        dice.u64(..50)
    } else {
        600_000
    });
    let beside = async {
        yield_now().await;
        job.expect_scope(None);
    };
    let _ = tokio::join!(timeout(patience, order(&job)), beside);
    job.expect_scope(None);
}

/// Runs every call to its end, and returns how many ended in each of `outcomes`.
async fn round(seed: u64, outcomes: [Outcome; 5]) -> [u32; 5] {
    let tallies: Arc<[Tally]> = (0..CALLS).map(|_| Tally::default()).collect();
    // All calls together: those that end before their first attempt cannot say whose they are.
    let totals = Arc::new(<[AtomicU32; 2]>::default());
    let endings = Arc::new(<[AtomicU32; 5]>::default());
    let observed = (
        Arc::clone(&tallies),
        Arc::clone(&totals),
        Arc::clone(&endings),
    );
    let registration = telemetry::observe(move |record: &Record| {
        let (tallies, totals, endings) = &observed;
        let is_inner = record.function.ends_with("charge");
        totals[usize::from(is_inner)].fetch_add(1, SeqCst);
        if let Some(ending) = outcomes
            .iter()
            .position(|outcome| *outcome == record.outcome)
        {
            endings[ending].fetch_add(1, SeqCst);
        }
        let Some(first) = record.attempts.first() else {
            return;
        };
        let tally = &tallies[first.notes.numbers["job"] as usize];
        tally.records.fetch_add(u32::from(!is_inner), SeqCst);
        let is_foreign = |attempt: &AttemptRecord| attempt.notes != first.notes;
        tally
            .leaks
            .fetch_add(record.attempts.iter().any(is_foreign).into(), SeqCst);
        tally.most_attempts.fetch_max(record.attempt_count, SeqCst);
    });

    let ((alive, mut all_ended), (go, start)) = (mpsc::channel(1), watch::channel(()));
    for index in 0..CALLS {
        let job = Job {
            tallies: Arc::clone(&tallies),
            index,
            seed,
            _alive: alive.clone(),
        };
        tokio::spawn(client(job, start.clone()));
    }
    drop((alive, go));
    all_ended.recv().await;
    registration.remove();

    for (index, tally) in tallies.iter().enumerate() {
        let attempts = tally
            .attempts
            .load(SeqCst)
            .max(tally.most_attempts.load(SeqCst));
        assert!(
            (1..=MAX_ATTEMPTS).contains(&attempts),
            "call {index} of round {seed}"
        );
        assert!(
            tally.effects.load(SeqCst) <= 1,
            "call {index} of round {seed}"
        );
        assert_eq!(tally.leaks.load(SeqCst), 0, "call {index} of round {seed}");
        assert_eq!(
            tally.records.load(SeqCst),
            1,
            "call {index} of round {seed}"
        );
    }
    let inner_calls = tallies
        .iter()
        .map(|tally| tally.inner_calls.load(SeqCst))
        .sum();
    assert_eq!(
        totals.each_ref().map(|total| total.load(SeqCst)),
        [CALLS as u32, inner_calls]
    );
    endings.each_ref().map(|ending| ending.load(SeqCst))
}

#[test]
fn guarantees_hold_and_memory_stays_flat() {
    let _turn = take_turn();
    let runtime = Builder::new_multi_thread()
        .worker_threads(4)
        .enable_time()
        .build()
        .unwrap();
    let outcomes = [
        Outcome::Success,
        Outcome::Stopped(Stop::Exhausted),
        Outcome::Stopped(Stop::UnsafeReplay),
        Outcome::Dropped,
        Outcome::Panicked,
    ];
    let [after_first, after_second] = [1, 2].map(|seed| {
        let endings = runtime.block_on(round(seed, outcomes));
        assert!(endings.iter().all(|&calls| calls > 500), "{endings:?}");
        live_bytes()
    });
    // Shared timers and the scheduler's queues vary a little; the least leak would be 8 bytes a call.
    assert!(
        after_second < after_first + 4 * CALLS,
        "{after_first} bytes, then {after_second}"
    );
}
