//! Runs the example as its README says, and reads its call log.

use std::process::Command;

use serde_json::{Value, json};

struct Run {
    succeeded: bool,
    messages: String,
    plan: Value,
    renders: Vec<Value>,
}

fn run(variables: &[(&str, &str)]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_video-pipeline"));
    for name in [
        "API_KEY",
        "PLANNER_MODEL",
        "FALLBACK_MODEL",
        "RENDER_ATTEMPTS",
    ] {
        command.env_remove(name);
    }
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let mut calls = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .map(Result::unwrap);
    Run {
        succeeded: output.status.success(),
        messages: String::from_utf8(output.stderr).unwrap(),
        plan: calls.next().unwrap(),
        renders: calls.collect(),
    }
}

/// One field of each attempt of a call, where it has it.
fn of_attempts(call: &Value, pointer: &str) -> Value {
    let attempts = call["attempts"].as_array().unwrap();
    attempts
        .iter()
        .filter_map(|attempt| attempt.pointer(pointer).cloned())
        .collect()
}

#[test]
fn four_waits_lose_every_clip_and_report_exhaustion() {
    let run = run(&[("RENDER_ATTEMPTS", "5")]);
    assert!(!run.succeeded);
    assert_eq!(
        run.messages.matches("ran out of attempts").count(),
        16,
        "{}",
        run.messages
    );
    assert_eq!(run.renders.len(), 16);
    for render in &run.renders {
        assert_eq!(render["stop"], "exhausted");
        assert_eq!(
            of_attempts(render, "/wait_ms"),
            json!([15e3, 30e3, 60e3, 120e3])
        );
    }
}

#[test]
fn two_more_doublings_save_every_clip_and_the_log_prices_them() {
    let run = run(&[]);
    assert!(
        run.succeeded && run.messages.contains("rendered 16 of 16"),
        "{}",
        run.messages
    );
    assert_eq!(run.renders.len(), 16);
    for render in &run.renders {
        assert_eq!(
            of_attempts(render, "/wait_ms"),
            json!([15e3, 30e3, 60e3, 120e3, 240e3, 480e3])
        );
        assert_eq!(
            render["numbers"],
            json!({"tokens": 5000.0, "cost_usd": 0.4})
        );
        assert_eq!(render["labels"]["model"], "video-1");
        assert!(render["attempts"][6]["latency_ms"].as_f64().unwrap() >= 40e3);
    }
    assert_eq!(
        run.plan["numbers"],
        json!({"tokens": 800.0, "cost_usd": 0.012})
    );
    assert_eq!(run.plan["labels"]["model"], "writer-large");
}

#[test]
fn a_wrong_key_fails_on_the_first_attempt() {
    let run = run(&[("API_KEY", "wrong"), ("FALLBACK_MODEL", "writer-small")]);
    assert!(
        !run.succeeded && run.messages.contains("HTTP 401"),
        "{}",
        run.messages
    );
    assert_eq!(run.plan["stop"], "permanent");
    assert_eq!(run.plan["attempt_count"], 1);
}

#[test]
fn planning_moves_at_once_to_the_fallback_model() {
    for (model, class) in [
        ("busy", "throttled"),
        ("broken", "unavailable"),
        ("retired", "missing"),
    ] {
        let run = run(&[("PLANNER_MODEL", model), ("FALLBACK_MODEL", "writer-small")]);
        assert!(run.succeeded, "{}", run.messages);
        assert_eq!(of_attempts(&run.plan, "/class"), json!([class, null]));
        assert_eq!(
            of_attempts(&run.plan, "/labels/model"),
            json!([model, "writer-small"])
        );
        assert_eq!(of_attempts(&run.plan, "/wait_ms"), json!([]));
    }
}

#[test]
fn planning_keeps_its_error_on_a_400_or_without_a_fallback_model() {
    for (variables, error) in [
        (
            &[
                ("PLANNER_MODEL", "picky"),
                ("FALLBACK_MODEL", "writer-small"),
            ][..],
            "HTTP 400",
        ),
        (&[("PLANNER_MODEL", "busy")], "HTTP 429"),
    ] {
        let run = run(variables);
        assert!(
            !run.succeeded && run.messages.contains(error),
            "{}",
            run.messages
        );
        assert_eq!(run.plan["attempt_count"], 1);
    }
}
