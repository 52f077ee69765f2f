//! Waits, totals and the worst case.

use serde_json::{Value, json};

use crate::{Files, plan};

const CAPPED: &str = "--base-delay 100ms --max-delay 250ms --max-retries 4";

fn column(plan: &Value, field: &str) -> Value {
    plan["waits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|wait| wait[field].clone())
        .collect()
}

#[test]
fn four_retries_are_five_attempts_and_800_ms() {
    let plan = plan(&format!(
        "{CAPPED} --jitter none --attempt-timeout 300ms --deadline 1s"
    ));
    assert_eq!(
        (&plan["attempts"], &plan["retries"]),
        (&json!(5), &json!(4))
    );
    assert_eq!(column(&plan, "min_ms"), json!([100, 200, 250, 250]));
    assert_eq!(
        plan["total_wait"],
        json!({"min_ms": 800, "expected_ms": 800, "max_ms": 800})
    );
    assert_eq!(
        (&plan["worst_case_ms"], &plan["deadline_ms"]),
        (&json!(2300), &json!(1000))
    );
    assert_eq!(plan["fits"], false);
}

#[test]
fn full_jitter_halves_the_expected_waits() {
    let plan = plan(CAPPED);
    assert_eq!(column(&plan, "expected_ms"), json!([50, 100, 125, 125]));
    assert_eq!(
        plan["total_wait"],
        json!({"min_ms": 0, "expected_ms": 400, "max_ms": 800})
    );
}

#[test]
fn listed_delays_are_each_used_once_unless_a_count_is_given() {
    assert_eq!(plan("--delays 15s,30s")["attempts"], 3);
    let repeated = plan("--delays 15s,30s --max-attempts 4");
    assert_eq!(column(&repeated, "max_ms"), json!([15_000, 30_000, 30_000]));
}

#[test]
fn unlimited_attempts_list_the_waits_that_the_deadline_allows() {
    let plan = plan("--max-attempts unlimited --base-delay 1s --jitter none --deadline 10s");
    assert_eq!(column(&plan, "max_ms"), json!([1000, 2000, 4000]));
    assert_eq!(
        (&plan["attempts"], &plan["longest_call_ms"]),
        (&Value::Null, &json!(10_000))
    );
}

#[test]
fn four_billion_retries_are_totalled_but_not_all_listed() {
    let plan = plan("--max-retries 4000000000 --backoff fixed --base-delay 1ms");
    assert_eq!(plan["total_wait"]["max_ms"], 4_000_000_000_u64);
    assert_eq!(plan["waits"].as_array().unwrap().len(), 1000);
    assert_eq!(plan["waits_truncated"], true);
}

#[test]
fn the_text_keeps_waiting_apart_from_requests_and_says_what_fits() {
    let text = Files::new(&[]).text(&format!("{CAPPED} --attempt-timeout 300ms --deadline 1s"));
    for line in [
        "5 attempts (4 retries), full jitter",
        "waiting     400ms expected, 800ms at most",
        "requests    1500ms at most (5 × 300ms)",
        "2300ms EXCEEDS the deadline of 1s, which has room for 2 attempts",
    ] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn bad_flags_are_refused_in_the_words_of_the_file() {
    let files = Files::new(&[]);
    files.assert_refused(
        &format!("{CAPPED} --factor nan"),
        "a finite number of at least 1",
    );
    files.assert_refused(&format!("{CAPPED} --jitter ful"), "did you mean `full`?");
    files.assert_refused(&format!("{CAPPED} --deadline 10"), "needs a unit");
    files.assert_refused(&format!("{CAPPED} --outage 10M"), "`M` is months");
    files.assert_refused(&format!("{CAPPED} --max-attempts 5"), "cannot both be set");
    files.assert_refused(&format!("{CAPPED} --fan-out 4"), "needs an outage");
    files.assert_refused("--base-delay 1s", "needs `--max-attempts`");
    files.assert_refused("--max-retries 3", "needs `--base-delay`");
    files.assert_refused(&format!("{CAPPED} --jitter 20%"), "a number from 0 to 1");
}

#[test]
fn rounding_hides_no_overrun() {
    let text = Files::new(&[]).text("--delays 200ms --attempt-timeout 30s --deadline 1m");
    assert!(
        text.contains("1m 200ms EXCEEDS the deadline of 1m"),
        "{text}"
    );
}

#[test]
fn attempts_are_drawn_to_the_end_however_many_there_are() {
    let text = Files::new(&[]).text("--max-attempts unlimited --delays 1s --deadline 1h");
    for run in ["greatest waits", "least waits"] {
        let line = text.lines().find(|line| line.contains(run)).unwrap();
        assert!(line.matches('█').count() >= 59, "{text}");
    }
}
