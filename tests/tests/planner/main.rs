//! The planner's predictions against the real runtime, under a paused clock.

use std::io;
use std::time::Duration;

use retry_check::cli::{self, Console, Exit};
use retry_runtime::telemetry::CallLog;
use retry_runtime::testing::Harness;
use retry_runtime::{attempt, retry};
use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::Instant;

const OUTAGE: Duration = Duration::from_secs(600);

fn plan(arguments: &[&str]) -> Value {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    let command = [
        "cargo-retry-check",
        "plan",
        "--format=json",
        "--manifest-path",
        manifest,
    ];
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let mut console = Console::plain(&mut out, &mut err);
    let exit = cli::run(command.iter().chain(arguments), &mut console);
    assert_eq!(exit, Exit::Passed, "{}", String::from_utf8_lossy(&err));
    serde_json::from_slice(&out).unwrap()
}

fn service(recovers: Instant) -> io::Result<()> {
    match Instant::now() < recovers {
        true => Err(io::ErrorKind::ConnectionRefused.into()),
        false => Ok(()),
    }
}

#[retry(policy = "planned_full")]
async fn full(recovers: Instant) -> io::Result<()> {
    service(recovers)
}

#[retry(policy = "planned_equal")]
async fn equal(recovers: Instant) -> io::Result<()> {
    service(recovers)
}

#[retry(policy = "planned_until_deadline")]
async fn until_deadline(recovers: Instant) -> io::Result<()> {
    service(recovers)
}

#[retry(policy = "planned_budget")]
async fn budgeted(recovers: Instant) -> io::Result<()> {
    service(recovers)
}

/// Runs jobs of `calls` calls, each job in an outage of its own, and compares the share that
/// succeed with the plan's. The tolerance is three standard errors.
async fn assert_agrees<F>(policy: &str, call: fn(Instant) -> F, calls: u32, jobs: u32)
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    let _seeded = Harness::new().seed(1).install();
    let mut survived = 0;
    for _ in 0..jobs {
        // One success refills the budget, if there is one.
        call(Instant::now()).await.unwrap();
        let recovers = Instant::now() + OUTAGE;
        let job: JoinSet<_> = (0..calls).map(|_| call(recovers)).collect();
        survived += u32::from(job.join_all().await.iter().all(Result::is_ok));
    }
    let plan = plan(&[policy, "--outage=10m", &format!("--fan-out={calls}")]);
    let predicted = plan["outage"]["job_survival"].as_f64().unwrap();
    let measured = f64::from(survived) / f64::from(jobs);
    let error = (predicted * (1.0 - predicted) / f64::from(jobs)).sqrt();
    assert!(
        (0.1..0.95).contains(&predicted),
        "{predicted} would show little"
    );
    assert!(
        (measured - predicted).abs() < 3.0 * error,
        "{measured} against {predicted}"
    );
}

#[tokio::test(start_paused = true)]
async fn one_call_with_full_jitter() {
    assert_agrees("planned_full", full, 1, 10_000).await;
}

#[tokio::test(start_paused = true)]
async fn sixteen_calls_with_equal_jitter() {
    assert_agrees("planned_equal", equal, 16, 1000).await;
}

#[tokio::test(start_paused = true)]
async fn a_call_that_the_deadline_stops() {
    assert_agrees("planned_until_deadline", until_deadline, 1, 5000).await;
}

#[tokio::test(start_paused = true)]
async fn four_calls_that_share_a_budget() {
    assert_agrees("planned_budget", budgeted, 4, 3000).await;
}

#[retry(policy = "doubling")]
async fn hanging() -> io::Result<()> {
    std::future::pending().await
}

#[tokio::test(start_paused = true)]
async fn hanging_attempts_take_exactly_the_worst_case() {
    let start = Instant::now();
    hanging().await.unwrap_err();
    assert_eq!(
        plan(&["doubling"])["worst_case_ms"],
        start.elapsed().as_millis() as u64
    );
}

#[retry(policy = "listed")]
async fn logged(recovers: Instant) -> io::Result<()> {
    attempt().label("model", "large").add("cost", 0.25);
    service(recovers)
}

#[tokio::test(start_paused = true)]
async fn the_runtimes_own_log_is_read() {
    let directory = tempfile::tempdir().unwrap();
    let path = &directory.path().join("calls.jsonl");
    let log = CallLog::open(path).unwrap();
    logged(Instant::now() + Duration::from_secs(40))
        .await
        .unwrap();
    drop(log);

    // The log is the whole process's, so it may hold calls of the other tests too.
    let plan = plan(&["listed", "--incidents", path.to_str().unwrap()]);
    assert_eq!(plan["log"]["skipped_lines"], 0);
    assert_eq!(plan["incidents"]["lengths"][0]["length_ms"], 45_000);
    assert_eq!(plan["incidents"]["survived"], 1.0);
    let large = &plan["log"]["functions"]["planner::logged"]["labels"]["model"]["large"];
    assert_eq!(
        (&large["attempts"], &large["numbers"]["cost"]),
        (&3.into(), &0.75.into())
    );
}
