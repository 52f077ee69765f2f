//! The load curve, the SVG, and both renderings at the edges of what a policy can be.

use std::fs;

use crate::{Files, LONG, assert_near, plan};

#[test]
fn jitter_flattens_the_peak() {
    let load = plan("--delays 10s --jitter none --clients 100000")["load"].take();
    assert_eq!(load["window_ms"], 1000);
    assert_eq!(
        [
            &load["without_jitter"]["peak"],
            &load["without_jitter"]["peak_at_ms"]
        ],
        [100_000, 10_000]
    );
    assert_near(&load["with_jitter"]["peak"], 10_000.0, 400.0);
    assert_eq!(load["with_jitter"]["requests"], 100_000);
}

#[test]
fn the_load_ends_with_the_outage_and_is_repeatable() {
    let flags = format!("{LONG} --clients 1000 --outage 1m");
    assert_eq!(plan(&flags)["load"]["without_jitter"]["requests"], 3000);
    assert_eq!(plan(&flags), plan(&flags));
}

fn texts_of_picture(files: &Files) -> String {
    let svg = fs::read_to_string(files.0.path().join("plan.svg")).unwrap();
    assert!(
        !svg.contains("NaN") && !svg.contains("inf") && !svg.contains("=\"-"),
        "{svg}"
    );
    let document = roxmltree::Document::parse(&svg).unwrap();
    document
        .descendants()
        .filter(|node| node.is_text())
        .filter_map(|node| node.text())
        .collect()
}

#[test]
fn the_picture_shows_deadline_outage_and_load_and_keeps_a_name_as_text() {
    let files = Files::package(
        "[policy.\"<script>&\\n\\u001b\"]\nmax_retries = 6\nbase_delay = '15s'\n\
         attempt_timeout = '30s'\ndeadline = '20m'\nidempotent = true",
    );
    assert!(
        !files
            .text("--outage 10m --svg @plan.svg")
            .contains('\u{1b}')
    );
    let texts = texts_of_picture(&files);
    for text in [
        r"`<script>&\n\u{1b}`",
        "deadline 20m",
        "outage 10m",
        "no jitter: peak 1000",
    ] {
        assert!(texts.contains(text), "{texts}");
    }
}

#[test]
fn extreme_policies_are_drawn() {
    let files = Files::new(&[]);
    for flags in [
        "--max-attempts 1",
        "--max-attempts unlimited --base-delay 0s",
        "--max-attempts unlimited --base-delay 30d --factor 1e308 --attempt-timeout 30d",
        "--max-retries 4000000000 --base-delay 1ns --deadline 1ns",
        "--max-retries 4000000000 --base-delay 1s --jitter 1e-300 --deadline 30d",
    ] {
        for outage in ["", "--outage 0s", "--outage 1d --fan-out 1000000"] {
            files.text(&format!("{flags} {outage} --clients 3 --svg @plan.svg"));
            assert!(texts_of_picture(&files).contains("3 clients"));
        }
    }
}
