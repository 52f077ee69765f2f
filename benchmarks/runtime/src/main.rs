//! Prints the tables of docs/performance.md. An argument keeps only the rows that contain it.

mod contenders;
mod work;

use std::hint::black_box;
use std::io;
use std::time::{Duration, Instant};

use retry_runtime::telemetry::{self, CallLog, Record};
use tokio::runtime::{Builder, Runtime};
use tracing::Level;

use contenders::{
    Attribute, Backon, Bare, Budgeted, Contender, TokioRetry, Tower, Tryhard, UntimedBackon,
};
use work::{FailsThreeTimes, Gathers, Loopback, PendingOnce, Ready, Work, YieldsOnce};

/// Many short rounds keep the median clear of those that another process interrupts.
const TIME_PER_ROW: Duration = Duration::from_secs(1);
const MIN_ROUNDS: usize = 11;

/// How many tasks run at once, and how many calls each makes.
#[derive(Clone, Copy)]
struct Load {
    tasks: u32,
    calls: u32,
}

const ONE_TASK: Load = Load {
    tasks: 1,
    calls: 2000,
};
const MANY_TASKS: Load = Load {
    tasks: 64,
    calls: 200,
};
const FEW_CALLS: Load = Load {
    tasks: 1,
    calls: 200,
};
const TASK_PER_CALL: Load = Load {
    tasks: 100_000,
    calls: 1,
};

/// Tasks that make enough calls for their spawning to count for little.
const fn in_flight(tasks: u32) -> Load {
    Load { tasks, calls: 10 }
}

/// Nanoseconds of wall time per call.
fn time<C: Contender, W: Work>(runtime: &Runtime, load: Load) -> f64 {
    let task = move || async move {
        let work = W::default();
        for _ in 0..load.calls {
            while black_box(C::call(&work).await).is_err() {
                assert!(C::MAY_FAIL, "every retried call ends in success");
            }
        }
    };
    let started = Instant::now();
    runtime.block_on(async {
        // Spawned from inside, a single thread's tasks take turns, so all their calls are in
        // flight together. From outside, each would finish before the next began.
        let tasks: Vec<_> = (0..load.tasks).map(|_| tokio::spawn(task())).collect();
        for task in tasks {
            task.await.expect("no task panics");
        }
    });
    started.elapsed().as_nanos() as f64 / f64::from(load.tasks * load.calls)
}

/// The median of each measurement. They take turns, so that noise falls on all alike.
fn medians<const N: usize>(measurements: [&dyn Fn() -> f64; N]) -> [f64; N] {
    let (started, mut rounds) = (Instant::now(), Vec::new());
    while rounds.len() < MIN_ROUNDS || started.elapsed() < TIME_PER_ROW {
        rounds.push(measurements.map(|measure| measure()));
    }
    std::array::from_fn(|index| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[index]).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

fn is_wanted(row: &str) -> bool {
    std::env::args()
        .nth(1)
        .is_none_or(|filter| row.contains(&filter))
}

fn compare<W: Work>(row: &str, runtime: &Runtime, load: Load) {
    if !is_wanted(row) {
        return;
    }
    let [bare, ours, peers @ ..] = medians([
        &|| time::<Bare, W>(runtime, load),
        &|| time::<Attribute, W>(runtime, load),
        &|| time::<Backon, W>(runtime, load),
        &|| time::<TokioRetry, W>(runtime, load),
        &|| time::<Tryhard, W>(runtime, load),
        &|| time::<Tower, W>(runtime, load),
    ]);
    let ratio = peers.into_iter().fold(f64::MAX, f64::min) / ours;
    let peers = peers.map(|time| format!("{time:.0}")).join(" | ");
    println!("| {row} | {bare:.0} | {ours:.0} | {peers} | {ratio:.1}× |");
}

fn alone(row: &str, measure: impl Fn() -> f64) {
    if is_wanted(row) {
        println!("| {row} | {:.0} |", medians([&measure])[0]);
    }
}

fn with_subscriber(level: Level, measure: impl Fn() -> f64) -> f64 {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(io::sink);
    let time = tracing::subscriber::with_default(subscriber.finish(), measure);
    tracing::callsite::rebuild_interest_cache();
    time
}

fn features(single: &Runtime, multi: &Runtime) -> io::Result<()> {
    let ready = || time::<Attribute, Ready>(single, ONE_TASK);
    println!("| Case | ns per call |\n|---|---|");
    alone("backon without time limits, ready at once", || {
        time::<UntimedBackon, Ready>(single, ONE_TASK)
    });
    alone("backon without time limits, pending once", || {
        time::<UntimedBackon, PendingOnce>(single, ONE_TASK)
    });
    alone("No sink, ready at once", ready);
    alone("Budget, full", || time::<Budgeted, Ready>(single, ONE_TASK));
    alone("Two threads, no budget", || {
        time::<Attribute, Ready>(multi, MANY_TASKS)
    });
    alone("Two threads, budget full", || {
        time::<Budgeted, Ready>(multi, MANY_TASKS)
    });
    alone("Two threads, budget refilling", || {
        for _ in 0..100 {
            contenders::spend_a_token().expect_err("it always fails");
        }
        time::<Budgeted, Ready>(multi, MANY_TASKS)
    });

    let observer = telemetry::observe(|record: &Record| _ = black_box(record));
    alone("Sink: an observer", ready);
    observer.remove();
    let log = CallLog::to_writer(io::sink())?;
    alone("Sink: the call log", ready);
    assert_eq!(log.dropped(), 0);
    drop(log);
    for level in [Level::WARN, Level::INFO, Level::DEBUG] {
        alone(&format!("Sink: `tracing-subscriber` at {level}"), || {
            with_subscriber(level, ready)
        });
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let single = Builder::new_current_thread().enable_time().build()?;
    let multi = Builder::new_multi_thread()
        .worker_threads(2)
        .enable_time()
        .build()?;
    let networked = Builder::new_current_thread().enable_all().build()?;
    features(&single, &multi)?;

    println!(
        "\n| ns per call | No retries | `#[retry]` | backon | tokio-retry | tryhard | tower | Fastest peer ÷ `#[retry]` |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    compare::<Ready>("Ready at once", &single, ONE_TASK);
    compare::<PendingOnce>("Pending once", &single, ONE_TASK);
    compare::<YieldsOnce>("Pending once, through `yield_now`", &single, ONE_TASK);
    compare::<Ready>("Ready at once, 64 tasks on two threads", &multi, MANY_TASKS);
    compare::<PendingOnce>("Pending once, 64 tasks on two threads", &multi, MANY_TASKS);
    compare::<PendingOnce>("Pending once, 1,000 in flight", &single, in_flight(1000));
    compare::<PendingOnce>("Pending once, 10,000 in flight", &single, in_flight(10_000));
    compare::<PendingOnce>(
        "Pending once, 100,000 in flight",
        &single,
        in_flight(100_000),
    );
    compare::<PendingOnce>(
        "Pending once, 100,000 in flight, a new task for each",
        &single,
        TASK_PER_CALL,
    );
    compare::<Gathers<10_000>>(
        "Pending once, 10,000 in flight on two threads",
        &multi,
        in_flight(10_000),
    );
    compare::<Loopback>("A datagram over loopback", &networked, FEW_CALLS);

    // Last, because pausing one clock slows every later reading of the time in the process.
    let paused = Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()?;
    compare::<PendingOnce>("Pending once, paused clock", &paused, ONE_TASK);
    compare::<FailsThreeTimes<Ready>>("Fails three times, paused clock", &paused, FEW_CALLS);
    compare::<FailsThreeTimes<PendingOnce>>(
        "Fails three times, each pending once, paused clock",
        &paused,
        FEW_CALLS,
    );

    let sizes = [
        size_of_val(&Attribute::call(&PendingOnce)),
        size_of_val(&Backon::call(&PendingOnce)),
        size_of_val(&TokioRetry::call(&PendingOnce)),
        size_of_val(&Tryhard::call(&PendingOnce)),
        size_of_val(&Tower::call(&PendingOnce)),
    ];
    let growth = sizes.map(|size| (size - size_of_val(&Bare::call(&PendingOnce))).to_string());
    println!("| Bytes added to the future | | {} | |", growth.join(" | "));
    Ok(())
}
