//! Tables of incidents, and sizing a policy against them.

use retry_check::cli::Exit;
use serde_json::{Value, json};

use crate::{Files, LONG, assert_near};

/// Outages of 40 s, 3 min, 7.5 min and 30 min.
const SAMPLE: &str = include_str!("samples/incidents.csv");

#[track_caller]
fn plan(table: &str, flags: &str) -> Value {
    Files::new(&[("i.csv", table)]).json(&format!("{LONG} --incidents @i.csv {flags}"))
}

#[track_caller]
fn assert_refused(table: &str, words: &str) {
    Files::new(&[("i.csv", table)]).assert_refused(&format!("{LONG} --incidents @i.csv"), words);
}

#[test]
fn the_lengths_and_the_share_survived() {
    let incidents = plan(SAMPLE, "--jitter none")["incidents"].take();
    assert_eq!(
        (&incidents["count"], &incidents["survived"]),
        (&json!(4), &json!(0.75))
    );
    assert_eq!(incidents["lengths"][0]["length_ms"], 180_000);
    assert_eq!(incidents["lengths"][3]["length_ms"], 1_800_000);
}

#[test]
fn every_way_of_writing_the_table_gives_the_same_result() {
    let expected = plan(SAMPLE, "")["incidents"].take();
    let spreadsheet = SAMPLE
        .to_uppercase()
        .replace(',', ";")
        .replace('\n', "\r\n;;;\r\n");
    for table in [
        &format!("\u{feff}Outage duration, start to end;;;\r\n\r\n{spreadsheet}Exported by ops;;;"),
        &SAMPLE.replace(',', "\t"),
        "service,minutes\n,-\na\tb,40s\nc;d,3\ne,7.5\nf,30",
        "start;end\n46083,375;46083,37546296\n46083;46083.00208333\n46083;46083.00520833\n46083;46083.02083333",
        "40s\n3m\n7m 30s\n30M",
        "Outage length report\nDuration\n0:00:40\n0:03:00\n0:07:30\n0:30:00",
        "name,durationSeconds\n\"a, b\",40\nc,180\nd,450\ne,\"1,800.0\"\nTotal,2470",
        "id;minutes\n1;40s\n2;3,000\n3;7,5\n4;30,000",
        "id;seconds\n1;40,0\n2;180\n3;450\n4;1.800",
        "id;seconds\n1;40.000\n2;180.000\n3;450.000\n4;1800.000",
        "seconds\n40.000\n180.000\n450.000\n30m",
        "id,time to detect (s),outage (s)\n# 1,5,40\n# 2,5,180\n# a remark, no more\n3,5,450\n4,5,1800",
        "Date,Start,End\n2026-03-02,9:00:00,9:00:40\n2026-03-02,09:00,09:03\n\
         02.03.2026,12:00:00,12:07:30\n2026-03-02,11:45 AM,12:15 PM",
        "Start date,Start time,End date,End time\n3/14/26,9:00:00,3/14/26,9:00:40\n\
         3/14/26,23:58,3/15/26,0:01\n4/7/26,12:00,4/7/26,12:07:30\n5/1/26,6:10,5/1/26,6:40",
        "Service;Downtime (s)\na;40,0\nb;180\nc;450\nd;1.800,00",
        "started_at,resolved_at\n2026-03-02T09:00:00Z,2026-03-02T10:00:40+01:00\n\
         1772442000,1772442180\n1772442000000,1772442450000\n\
         2026-03-02 09:00 UTC,2026-03-02 09:30 UTC",
        "From,To\n3/2/2026 9:00:00 AM,3/2/2026 9:00:40 AM\n3/14/26 11:58 PM,3/15/26 12:01 AM\n\
         7 Apr 2026 12:00:00,07.04.2026 12:07:30\n2026/05/21 6:10,2026/05/21 6:40",
    ] {
        assert_eq!(plan(table, "")["incidents"], expected, "{table}");
    }
}

#[test]
fn what_is_ambiguous_or_wrong_is_named_with_its_line() {
    assert_refused("duration\n\n12\n", "line 3: `12` has no unit");
    assert_refused(
        "duration\n5m\n12:30",
        "line 3: `12:30` could be hours:minutes or",
    );
    assert_refused("duration\nsoon\n5m", "line 2: `soon` is not a duration");
    assert_refused(
        "id;seconds\n1;1,234",
        "decimal comma or a thousands separator",
    );
    assert_refused("id;seconds\n1;40\n2;1.800", "write `1800` or `1.8000`");
    assert_refused("hours,minutes\n1,30", "`hours` or `minutes` could be");
    assert_refused("id,minutes\n1,7,5", "line 2: more cells than the header");
    assert_refused("id,minutes\n1,-5", "is not the length of an outage");
    assert_refused(
        "start,end\n01/02/2026 23:00,02/02/2026 01:00",
        "day/month or month/day",
    );
    assert_refused(
        "start,end\n2026-01-02 10:00,2026-01-02 09:00",
        "ends before it starts",
    );
    assert_refused(
        "start,end\n2026-01-02 10:00Z,2026-01-02 11:00",
        "only one of",
    );
    assert_refused("start,end\n2026-01-02,2026-01-02", "is not a date and time");
    assert_refused("name,colour\na,b", "found no incidents");
    assert_refused("", "found no incidents");
    assert_refused("d\0u\0", "save it as CSV in UTF-8");
}

#[test]
fn a_lower_bound_passes_its_share_to_longer_outages() {
    let incidents = plan("duration\n1m\n>2m\n5m\n1h", "--jitter none")["incidents"].take();
    assert_eq!(incidents["lower_bounds"], 1);
    assert_eq!(incidents["survived"], 0.25 + 0.375);
}

#[test]
fn an_outage_without_an_end_is_not_counted_as_survived() {
    let plan = plan("duration\n1m\n2m+", "--jitter none --target 99%");
    assert_eq!(
        (
            &plan["incidents"]["survived"],
            &plan["incidents"]["unknown"]
        ),
        (&json!(0.5), &json!(0.5))
    );
    assert_eq!(plan["incidents"]["lengths"][3]["is_lower_bound"], true);
    assert_eq!(plan["sizing"]["policy"]["attempts"], 5);
    assert_eq!(plan["sizing"]["policy"]["is_lower_bound"], true);
}

#[test]
fn the_sized_policy_reaches_the_target_passes_the_check_and_has_no_attempt_to_spare() {
    for keys in [
        "attempt_timeout = '5s'\njitter = 'none'",
        "attempt_timeout = '5s'\nmax_delay = '2m'\nbudget = { max_tokens = 4, token_ratio = 0.1 }",
        "attempt_timeout = 'none'\nsurvives = '1m'\nretry_on = ['throttled']",
    ] {
        let policy = "[policy.'a.b']\nmax_retries = 2\nbase_delay = '15s'\ndeadline = '90s'";
        let files =
            Files::package(&format!("{policy}\nidempotent = true\n{keys}")).with("i.csv", SAMPLE);
        let sized = files.json("a.b --incidents @i.csv --target 99%")["sizing"]["policy"].take();

        let files = files.with("retry.toml", sized["toml"].as_str().unwrap());
        let (exit, findings, _) = files.run("");
        assert_eq!(exit, Exit::Passed, "{findings}");
        let survived = |flags: &str| {
            files.json(&format!("a.b --incidents @i.csv {flags}"))["incidents"]["survived"].take()
        };
        assert_near(&survived(""), 1.0, 0.01);
        let fewer = sized["attempts"].as_u64().unwrap() - 1;
        assert!(
            survived(&format!("--max-attempts {fewer}"))
                .as_f64()
                .unwrap()
                < 0.99,
            "{keys}"
        );
    }
}

#[test]
fn a_target_out_of_reach_is_said_to_be() {
    let plan = plan(SAMPLE, "--max-delay 1ms --attempt-timeout 1h --target 0.5");
    assert_eq!(plan["sizing"], json!({"target": 0.5, "policy": null}));
}

#[test]
fn an_open_incident_has_lasted_until_the_latest_time_in_the_table() {
    let with_end = |end: &str| {
        let table = format!("start,end\n2026-03-02 09:00,{end}\n2026-03-02 10:59,2026-03-02 11:00");
        plan(
            &format!("id,{}", table.replace('\n', "\n1,")),
            "--jitter none",
        )["incidents"]
            .take()
    };
    for open in ["", "Ongoing"] {
        assert_eq!(with_end(open)["survived"], 0.5);
        assert_eq!(
            with_end(open)["lengths"][3],
            json!({"percentile": 100, "length_ms": 7_200_000, "is_lower_bound": true})
        );
    }
    assert_eq!(with_end("unknown")["lengths"][3]["length_ms"], 60_000);
}

#[test]
fn a_share_that_is_met_exactly_needs_no_further_attempt() {
    let table: String = (1..=10_000).map(|length| format!("{length}s\n")).collect();
    let files = Files::new(&[("i.csv", &table)]);
    for (target, attempts) in [("99%", 9901), ("99.9%", 9991), ("99.99%", 10_000)] {
        let flags = format!(
            "--backoff fixed --base-delay 1s --jitter none --incidents @i.csv --target {target}"
        );
        assert_eq!(files.json(&flags)["sizing"]["policy"]["attempts"], attempts);
        assert!(files.text(&flags).contains(&format!("To survive {target}")));
    }
}

#[test]
fn a_target_needs_no_policy_to_start_from() {
    let files = Files::package("").with("i.csv", SAMPLE);
    let plan = files.json("--incidents @i.csv --target 99%");
    // Eleven waits doubling from 1 s come to 1638 to 2047 s: not sure to outlast 30 minutes.
    assert_eq!(plan["attempts"], 13);
    assert_eq!(plan["sizing"]["policy"]["attempts"], 13);
}
