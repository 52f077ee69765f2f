//! The runtime's call log as a source of outages, latencies and costs.

use serde_json::{Value, json};

use crate::{Files, LONG};

/// A call that starts at `second` and makes an attempt every ten seconds; `None` succeeds.
fn call(second: u64, stop: &str, classes: &[Option<&str>]) -> Value {
    let attempt = |(class, index): (_, u64)| json!({"start_ms": index * 10_000, "latency_ms": 5, "class": class});
    json!({
        "version": 1, "started_at_ms": 1_800_000_000_000 + second * 1000, "function": "app::fetch",
        "policy": "fetch", "stop": stop, "elapsed_ms": (classes.len() - 1) * 10_000 + 5,
        "attempt_count": classes.len(), "attempts": classes.iter().zip(0..).map(attempt).collect::<Value>(),
    })
}

const DOWN: Option<&str> = Some("unavailable");

fn log(calls: &[Value]) -> String {
    calls.iter().map(|call| format!("{call}\n")).collect()
}

#[track_caller]
fn plan(log: &str) -> Value {
    Files::new(&[("calls.jsonl", log)])
        .json(&format!("{LONG} --jitter none --incidents @calls.jsonl"))
}

/// The count of outages, of lower bounds, and the longest in seconds.
fn outages(calls: &[Value]) -> [u64; 3] {
    let found = plan(&log(calls))["incidents"].take();
    let longest = found["lengths"][3]["length_ms"].as_u64().unwrap_or(0) / 1000;
    [
        found["count"].as_u64().unwrap(),
        found["lower_bounds"].as_u64().unwrap(),
        longest,
    ]
}

#[test]
fn overlapping_calls_see_one_outage_whatever_their_order() {
    let calls = [
        call(25, "success", &[DOWN, DOWN, None]),
        call(0, "exhausted", &[DOWN, DOWN, DOWN]),
        call(42, "success", &[None]),
    ];
    assert_eq!(outages(&calls), [1, 0, 42]);
}

#[test]
fn an_outage_that_every_call_gave_up_on_is_a_lower_bound() {
    let gave_up = call(0, "exhausted", &[DOWN, DOWN, DOWN]);
    assert_eq!(outages(std::slice::from_ref(&gave_up)), [1, 1, 20]);
    assert_eq!(
        outages(&[gave_up.clone(), call(86_400, "success", &[None])]),
        [1, 1, 20]
    );
    assert_eq!(
        outages(&[gave_up, call(86_400, "success", &[DOWN, None])]),
        [2, 1, 20]
    );
}

#[test]
fn a_permanent_failure_is_no_outage_and_a_fallback_ends_none() {
    assert_eq!(
        outages(&[call(0, "permanent", &[Some("permanent")])]),
        [0, 0, 0]
    );
    let mut fell_back = call(0, "success", &[DOWN, DOWN, None]);
    fell_back["attempts"][2]["fallback"] = true.into();
    assert_eq!(outages(&[fell_back]), [1, 1, 10]);
}

#[test]
fn a_single_attempt_survives_no_failure_however_brief() {
    let calls = [call(0, "exhausted", &[DOWN]), call(0, "success", &[None])];
    let files = Files::new(&[("log", &log(&calls))]);
    let plan = files.json("--max-attempts 1 --incidents @log");
    assert_eq!(plan["incidents"]["survived"], 0.0);
}

#[test]
fn costs_go_to_the_label_of_the_attempt_that_ran_them_up() {
    let mut switched = call(0, "success", &[DOWN, None]);
    for (path, model, cost) in [
        ("/attempts/0", "large", 3),
        ("/attempts/1", "small", 1),
        ("", "small", 4),
    ] {
        let part = switched.pointer_mut(path).unwrap();
        part["labels"] = json!({"model": model});
        part["numbers"] = json!({"cost": cost});
    }
    let calls = [switched, call(60, "permanent", &[Some("permanent")])];
    let function = plan(&log(&calls))["log"]["functions"]["app::fetch"].take();
    assert_eq!(
        (&function["calls"], &function["attempts"]),
        (&json!(2), &json!(3))
    );
    assert_eq!(function["stops"], json!({"permanent": 1, "success": 1}));
    assert_eq!(
        function["latency"],
        json!({"p50_ms": 5, "p90_ms": 10_005, "p99_ms": 10_005, "max_ms": 10_005})
    );
    assert_eq!(function["numbers"]["cost"], 4.0);
    assert_eq!(function["labels"]["model"]["large"]["numbers"]["cost"], 3.0);
    assert_eq!(function["labels"]["model"]["small"]["numbers"]["cost"], 1.0);
}

#[test]
fn a_log_cut_short_anywhere_in_its_last_line_still_opens() {
    let whole = log(&[
        call(0, "success", &[DOWN, None]),
        call(60, "success", &[None]),
    ]);
    for end in (whole.find('\n').unwrap() + 2..whole.len() - 1).step_by(7) {
        let read = plan(&whole[..end])["log"].take();
        assert_eq!(
            (&read["calls"], &read["first_skipped"]),
            (&json!(1), &json!("line 2: cut short"))
        );
    }
}

#[test]
fn dropped_records_are_counted_and_added_fields_ignored() {
    let mut later = call(0, "success", &[None]);
    later["added"] = json!([1]);
    let text = log(&[later, json!({"version": 1, "dropped": 7})]).replace('\n', "\r\n");
    let read = plan(&format!("\u{feff}{text}"))["log"].take();
    assert_eq!(
        [
            &read["calls"],
            &read["dropped_records"],
            &read["skipped_lines"]
        ],
        [1, 7, 0]
    );
}

#[test]
fn another_format_is_refused() {
    let refused = |text, words| {
        Files::new(&[("log", text)]).assert_refused(&format!("{LONG} --incidents @log"), words)
    };
    refused(r#"{"version": 2}"#, "line 1: the log has version 2");
    refused(r#"{"level": "info"}"#, "line 1: not a record of a call");
}
