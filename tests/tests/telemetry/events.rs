//! What `tracing` shows with no setup but a subscriber.

use retry_runtime::{Class, Limits, retry};
use retry_tests::{Fault, Service, Step};

use crate::{paused, take_turn};

type Answer = Result<usize, Fault>;

#[retry(policy = "three")]
async fn fetch(service: &Service) -> Answer {
    tracing::info!(target: "body", "asking");
    service.call().await
}

/// The warnings printed while making the same call three times.
fn warnings(call: impl AsyncFn() -> Answer) -> Vec<String> {
    let traced = take_turn();
    for _ in 0..3 {
        let _ = paused(call());
    }
    let traced = traced.take();
    traced
        .lines()
        .filter(|line| line.starts_with(" WARN"))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_failing_call_tells_its_story_inside_one_span() {
    let traced = take_turn();
    paused(async { fetch(&Service::failing(Class::Throttled)).await }).unwrap_err();
    let site = r#"function="telemetry::events::fetch" policy="three""#;
    let expected = r#" INFO retry{SITE}: body: asking
 INFO retry{SITE}: retry_runtime: attempt failed; retrying SITE attempt=1 class="throttled" wait_ms=10.0
 INFO retry{SITE}: body: asking
 INFO retry{SITE}: retry_runtime: attempt failed; retrying SITE attempt=2 class="throttled" wait_ms=10.0
 INFO retry{SITE}: body: asking
 WARN retry{SITE}: retry_runtime: giving up SITE stop="exhausted" attempts=3 elapsed_ms=20.0
DEBUG retry{SITE attempts=3 stop="exhausted"}: retry_runtime: call finished SITE stop="exhausted" attempts=3 elapsed_ms=20.0 classes=["throttled", "throttled", "throttled"] latencies=[0ns, 0ns, 0ns] waits=[10ms, 10ms] numbers={} labels={}
"#;
    assert_eq!(traced.take().replace(site, "SITE"), expected);
}

#[test]
fn an_unclassified_error_is_reported_once() {
    let warnings = warnings(async || fetch(&Service::failing(Class::Unclassified)).await);
    assert!(
        matches!(&warnings[..], [only] if only.contains("unclassified error")),
        "{warnings:?}"
    );
}

#[test]
fn nesting_is_reported_once_and_only_if_it_multiplies() {
    #[retry(policy = "deferring")]
    async fn deferring(service: &Service) -> Answer {
        service.call().await
    }

    #[retry(policy = "once")]
    async fn once(service: &Service) -> Answer {
        deferring(service).await
    }

    #[retry(policy = "patient")]
    async fn outer(service: &Service) -> Answer {
        once(service).await?;
        fetch(service).await
    }

    let warnings = warnings(async || outer(&Service::new([Step::Succeed])).await);
    let names_both = |line: &str| {
        line.contains("nested") && line.contains("::fetch") && line.ends_with("::outer\"")
    };
    assert!(
        matches!(&warnings[..], [only] if names_both(only)),
        "{warnings:?}"
    );
}

#[test]
fn clamped_limits_are_reported_once() {
    #[retry(policy = "three", limits = Limits::new().max_attempts(attempts))]
    async fn limited(attempts: u32) -> Answer {
        Ok(0)
    }

    assert_eq!(warnings(async || limited(3).await), [""; 0]);
    let warnings = warnings(async || limited(4).await);
    assert!(
        matches!(&warnings[..], [only] if only.ends_with("keys=\"max_attempts\"")),
        "{warnings:?}"
    );
}
