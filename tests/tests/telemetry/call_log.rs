//! The JSON Lines log.

use std::fs;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{SystemTime, UNIX_EPOCH};

use retry_runtime::telemetry::CallLog;
use retry_runtime::{Class, Failure, Limits, attempt, retry};
use retry_tests::{Fault, ms};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{Buffer, paused, take_turn};

#[retry(policy = "once")]
fn labelled(text: &str) -> Result<(), Fault> {
    attempt().label("text", text);
    Ok(())
}

fn parse(line: &str) -> Value {
    serde_json::from_str(line).unwrap()
}

struct Planner;

impl Planner {
    #[retry(policy = "patient", limits = Limits::new().max_attempts(2), fallback = self.ask("small"))]
    async fn plan(&self) -> Result<(), Fault> {
        self.ask("large").await
    }

    async fn ask(&self, model: &str) -> Result<(), Fault> {
        attempt().label("model", model);
        let (latency, tokens, failure) = match attempt().number() {
            1 => (
                50,
                None,
                Some(Failure::throttled().with_retry_after(ms(2000))),
            ),
            2 => (100, Some(300), Some(Class::Unavailable.into())),
            _ => (800, Some(1200), None),
        };
        sleep(ms(latency)).await;
        if let Some(tokens) = tokens {
            attempt().add("tokens", tokens);
        }
        failure.map_or(Ok(()), |failure| Err(Fault::Failed(failure, 0)))
    }
}

/// Logs that users have kept must stay readable, so the sample may gain fields but never change.
#[test]
fn version_1_is_written_as_documented() {
    let manual = include_str!("../../../docs/telemetry.md");
    let mut sample = parse(
        manual
            .lines()
            .find(|line| line.starts_with("{\"version\":1,"))
            .unwrap(),
    );
    let now = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_millis() as u64
    };

    let (_turn, buffer, before) = (take_turn(), Buffer::default(), now());
    let log = CallLog::to_writer(buffer.clone()).unwrap();
    paused(Planner.plan()).unwrap();
    drop(log);

    let written = parse(&buffer.take());
    assert!((before..=now()).contains(&written["started_at_ms"].as_u64().unwrap()));
    sample["started_at_ms"] = written["started_at_ms"].clone();
    sample["function"] = json!("telemetry::call_log::Planner::plan");
    sample["policy"] = json!("patient");
    assert_eq!(written, sample);
}

#[test]
fn a_file_is_appended_to_after_a_torn_line_and_text_stays_text() {
    let (_turn, directory) = (take_turn(), tempfile::tempdir().unwrap());
    let path = directory.path().join("appels récents.jsonl");
    fs::write(&path, "{\"version\":1,\"sta").unwrap();
    let text = "two\nlines, \"quoted\" \\ \u{2028} é";
    for _ in 0..2 {
        let _log = CallLog::open(&path).unwrap();
        labelled(text).unwrap();
    }
    labelled("after the log was dropped").unwrap();
    let written = fs::read_to_string(&path).unwrap();
    let labels: Vec<_> = written
        .lines()
        .skip(1)
        .map(|line| parse(line)["labels"]["text"].clone())
        .collect();
    assert_eq!(labels, [text, text]);

    let error = CallLog::open(directory.path().join("absent/calls.jsonl"))
        .err()
        .unwrap();
    assert!(error.kind() == io::ErrorKind::NotFound && error.to_string().contains("calls.jsonl"));
}

/// Asks a closure how many bytes each write may take.
struct Gated<F>(Buffer, F);

impl<F: FnMut(usize) -> io::Result<usize>> Write for Gated<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let allowed = self.1(bytes.len())?;
        self.0.write(&bytes[..allowed])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_costs_records_which_the_log_owns_up_to() {
    let (traced, buffer, free) = (
        take_turn(),
        Buffer::default(),
        Arc::new(AtomicUsize::new(20)),
    );
    let disk = Arc::clone(&free);
    let log = CallLog::to_writer(Gated(buffer.clone(), move |wanted: usize| {
        let allowed = wanted.min(disk.load(Relaxed));
        disk.fetch_sub(allowed, Relaxed);
        (allowed > 0)
            .then_some(allowed)
            .ok_or(io::ErrorKind::StorageFull.into())
    }))
    .unwrap();

    for _ in 0..3 {
        labelled("lost").unwrap();
        assert_eq!(log.flush().unwrap_err().kind(), io::ErrorKind::StorageFull);
    }
    free.store(usize::MAX, Relaxed);
    labelled("kept").unwrap();
    log.flush().unwrap();

    assert_eq!(log.dropped(), 3);
    let lines: Vec<_> = buffer.take().lines().skip(1).map(parse).collect();
    assert_eq!(lines[0], json!({"version": 1, "dropped": 3}));
    assert_eq!(
        (lines.len(), &lines[1]["labels"]["text"]),
        (2, &json!("kept"))
    );
    assert_eq!(
        traced
            .take()
            .matches("the call log is dropping records")
            .count(),
        1
    );
}

#[test]
fn a_stalled_log_blocks_no_call_and_accounts_for_every_record() {
    let (traced, buffer, (release, stalled)) =
        (take_turn(), Buffer::default(), mpsc::channel::<()>());
    let log = CallLog::to_writer(Gated(buffer.clone(), move |wanted| {
        let _ = stalled.recv();
        Ok(wanted)
    }))
    .unwrap();

    // Each line holds this twice, so 32 of them fill the queue.
    let text = "x".repeat(512 << 10);
    let mut calls = 0;
    while log.dropped() < 2 {
        labelled(&text).unwrap();
        calls += 1;
        assert!(calls <= 70);
    }
    drop(release);
    log.flush().unwrap();

    let written = buffer.take();
    let (confessions, records): (Vec<_>, Vec<_>) =
        written.lines().partition(|line| line.len() < 100);
    assert_eq!(
        (confessions, records.len()),
        (vec!["{\"version\":1,\"dropped\":2}"], calls - 2)
    );
    assert!(traced.take().contains("fallen behind"));
}
