//! Declared policies.

use crate::Files;

const POLICIES: &str = "
[policy.fetch]
max_attempts = 5
base_delay = '100ms'
factor = 3
attempt_timeout = '300ms'
deadline = '10s'
idempotent = true

[policy.export]
max_retries = 6
base_delay = '15s'
jitter = 0.2
attempt_timeout = '30s'
deadline = '20m'
idempotent = true
survives = '10m'
";

#[test]
fn without_a_name_every_policy_is_planned_against_its_own_promise() {
    let plans = Files::package(POLICIES).json("")["plans"].take();
    assert_eq!(
        (&plans[0]["policy"], &plans[1]["policy"]),
        (&"fetch".into(), &"export".into())
    );
    assert!(plans[0]["outage"].is_null());
    assert_eq!(plans[1]["outage"]["survival"], 1.0);
}

#[test]
fn flags_override_a_named_policy() {
    let files = Files::package(POLICIES);
    assert_eq!(files.json("fetch")["worst_case_ms"], 5500);
    assert_eq!(files.json("fetch --max-retries 1")["worst_case_ms"], 700);
    assert_eq!(files.json("fetch --backoff fixed")["worst_case_ms"], 1900);
    assert_eq!(files.json("fetch --delays 1s")["worst_case_ms"], 5500);
}

#[test]
fn what_cannot_be_planned_is_named() {
    Files::package(POLICIES).assert_refused("fecth", "did you mean `fetch`?");
    Files::package(POLICIES).assert_refused("--svg @plan.svg", "draws one policy");
    Files::package("").assert_refused("", "declares no policy");
    Files::package("[policy.p]\nmax_atempts = 1").assert_refused("p", "retry.toml:2");
}
