//! Shares covered and chances of survival.

use std::time::Duration;

use fastrand::Rng;
use retry_policy::Policy;
use retry_policy::reader::PolicyFile;
use serde_json::Value;

use crate::{Files, LONG, assert_near, plan};

fn outage(flags: &str) -> Value {
    plan(flags)["outage"].take()
}

fn policy_with(lines: &str) -> String {
    format!("[policy.p]\nattempt_timeout = 'none'\nidempotent = true\n{lines}")
}

#[test]
fn covered_is_the_total_wait_over_the_outage() {
    let covered = |delays, length| {
        outage(&format!(
            "--delays {delays} --jitter none --outage {length}"
        ))["covered"]
            .take()
    };
    assert_eq!(covered("15s,15s,15s", "5m"), 0.15);
    assert_eq!(covered("15s,15s,15s", "15m"), 0.05);
    assert_eq!(covered("15s,30s,60s,120s", "10m"), 0.375);
    assert_eq!(covered("15s,30s,60s,120s", "15m"), 0.25);
    assert_eq!(covered("15s,30s,60s,120s", "1m"), 1.0);
}

#[test]
fn fifteen_minutes_need_seven_attempts() {
    let short = outage("--base-delay 15s --max-retries 4 --jitter none --outage 15m");
    assert_eq!(
        (&short["attempts_needed"], &short["survival"]),
        (&7.into(), &0.0.into())
    );
    let enough = plan(&format!("{LONG} --jitter none --outage 15m"));
    assert_eq!(enough["total_wait"]["max_ms"], 945_000);
    assert_eq!(enough["outage"]["survival"], 1.0);
}

#[test]
fn jitter_decides_whether_945_seconds_outlast_ten_minutes() {
    let with = |jitter| {
        outage(&format!(
            "{LONG} --jitter {jitter} --outage 10m --fan-out 16"
        ))
    };
    assert_near(&with("full")["survival"], 0.24, 0.005);
    assert_eq!(with("full")["attempts_needed"], Value::Null);
    assert_near(&with("equal")["survival"], 0.90, 0.01);
    assert_near(&with("equal")["job_survival"], 0.20, 0.01);
    assert_eq!(
        (&with("0.2")["survival"], &with("0.2")["job_survival"]),
        (&1.0.into(), &1.0.into())
    );
}

#[test]
fn a_large_job_rests_on_the_exact_tail() {
    // Three waits, each uniform up to 1 s, sum to less than 0.04 s with chance 0.04³ / 6.
    let job = outage("--delays 1s,1s,1s --outage 40ms --fan-out 100000");
    assert_near(
        &job["job_survival"],
        (1.0 - 0.04_f64.powi(3) / 6.0).powi(100_000),
        0.001,
    );
}

#[test]
fn billions_of_waits_follow_the_normal_law() {
    // The mean is 2,000,000 s and the standard deviation 18.257 s.
    let flags = "--max-retries 4000000000 --backoff fixed --base-delay 1ms --outage 2000018257ms";
    assert_near(&outage(flags)["survival"], 0.1587, 0.005);
}

#[test]
fn the_deadline_cuts_the_schedule_short() {
    let cut = outage(&format!(
        "{LONG} --jitter none --deadline 945s --outage 10m"
    ));
    assert_eq!(
        (&cut["covered"], &cut["survival"]),
        (&0.775.into(), &0.0.into())
    );
    let late = outage("--max-retries unlimited --base-delay 1s --deadline 10m --outage 10m");
    assert_eq!(late["survival"], 0.0);
    assert_eq!(
        outage("--max-retries unlimited --base-delay 1s --outage 1d")["survival"],
        1.0
    );
}

#[test]
fn a_job_shares_one_budget() {
    let files = Files::package(&policy_with(
        "max_retries = 9\ndelays = ['10s']\njitter = 0\ndeadline = 'none'\n\
         budget = { max_tokens = 10, token_ratio = 0.1 }",
    ));
    let chance = |flags: &str, field: &str| files.json(flags)["outage"][field].take();
    assert_eq!(chance("p --outage 40s", "survival"), 1.0);
    assert_eq!(chance("p --outage 50s", "survival"), 0.0);
    assert_eq!(chance("p --outage 50s", "covered"), 0.8);
    assert_eq!(chance("p --outage 20s --fan-out 2", "job_survival"), 1.0);
    assert_eq!(chance("p --outage 20s --fan-out 3", "job_survival"), 0.0);
    // Four calls have one retry each, and half of first waits are long enough.
    assert_near(
        &chance("p --jitter full --outage 5s --fan-out 4", "job_survival"),
        0.0625,
        1e-4,
    );
}

fn sampled_survival(policy: &Policy<'_>, outage: Duration, runs: u32) -> f64 {
    let waits: Vec<_> = (1..=policy.attempts.retries().unwrap())
        .map(|n| policy.wait(n))
        .collect();
    let mut rng = Rng::with_seed(7);
    let mut survives = || {
        let mut ends = waits.iter().scan(Duration::ZERO, |now, wait| {
            *now += wait.sample(rng.f64());
            Some(*now)
        });
        let end = ends.find(|&end| end >= outage);
        end.is_some_and(|end| policy.deadline.is_none_or(|deadline| end < deadline))
    };
    (0..runs).filter(|_| survives()).count() as f64 / f64::from(runs)
}

#[test]
fn computed_chances_agree_with_sampled_ones() {
    for (lines, seconds, runs) in [
        (
            "max_retries = 8\nbase_delay = '15s'\ndeadline = '12m'",
            600,
            40_000,
        ),
        (
            "max_retries = 9\nbase_delay = '1s'\nbackoff = 'fibonacci'\ndeadline = '50s'",
            40,
            40_000,
        ),
        (
            "max_retries = 20\ndelays = ['10s']\njitter = 0.01\ndeadline = '109450ms'",
            100,
            40_000,
        ),
        (
            "max_retries = 3\ndelays = ['0s', '1h', '1ms']\ndeadline = 'none'",
            900,
            40_000,
        ),
        (
            "max_retries = 600\ndelays = ['2s']\ndeadline = '591s'",
            590,
            4000,
        ),
        // So little jitter that even the 650th wait ends at nearly the same moment in every call.
        (
            "max_retries = 700\ndelays = ['2s']\njitter = 0.01\ndeadline = '1293600ms'",
            1293,
            4000,
        ),
    ] {
        let text = policy_with(lines);
        let file = PolicyFile::parse(&text).unwrap();
        let sampled = sampled_survival(
            &file.policies()[0].policy(),
            Duration::from_secs(seconds),
            runs,
        );
        assert!(
            (0.05..0.95).contains(&sampled),
            "{lines} shows nothing: {sampled}"
        );
        let plan = Files::package(&text).json(&format!("p --outage {seconds}s"));
        assert_near(
            &plan["outage"]["survival"],
            sampled,
            2.0 / f64::from(runs).sqrt(),
        );
    }
}

#[test]
fn flags_without_a_count_take_the_one_that_the_outage_needs() {
    let plan = plan("--base-delay 15s --jitter none --outage 15m");
    assert_eq!([&plan["attempts"], &plan["retries"]], [7, 6]);
}

#[test]
fn the_advice_for_an_outage_is_enough_when_followed() {
    let policy = |attempts, deadline, tokens| {
        Files::package(&policy_with(&format!(
            "max_attempts = {attempts}\ndelays = ['30100ms']\njitter = 0\ndeadline = '{deadline}'\n\
             budget = {{ max_tokens = {tokens}, token_ratio = 0.1 }}"
        )))
    };
    let flags = "p --outage 2m --fan-out 2";
    let text = policy(2, "1m", 4).text(flags);
    assert!(text.contains("to be sure    5 attempts"), "{text}");
    assert!(
        text.contains("need a deadline of 2m 401ms and a budget of 17 tokens"),
        "{text}"
    );
    assert_eq!(
        policy(5, "2m 401ms", 17).json(flags)["outage"]["job_survival"],
        1.0
    );
}

#[test]
fn a_budget_counts_each_of_many_hundred_waits() {
    // Each call outlasts the outage with its 650th wait, which ends near 1293.5 s.
    let job = |tokens| {
        let files = Files::package(&policy_with(&format!(
            "max_retries = 700\ndelays = ['2s']\njitter = 0.01\ndeadline = 'none'\n\
             budget = {{ max_tokens = {tokens}, token_ratio = 0.1 }}"
        )));
        files.json("p --outage 1292500ms --fan-out 2")["outage"]["job_survival"].take()
    };
    assert_eq!([job(2600), job(2601)], [0.0, 1.0]);
}
