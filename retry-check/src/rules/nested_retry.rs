//! One owner's attempt reaches another.

use super::{Context, Finding, Level, Rule, nesting};

pub(super) static RULE: Rule = Rule {
    name: "nested-retry",
    level: Some(Level::Error),
    level_remark: None,
    summary: "One owner's attempt reaches another owner, so their attempts multiply.",
    explanation: "\
Three attempts around three send nine requests to a service that is already failing. Each further \
layer multiplies the load again, and delays the error that the caller is waiting for.

There is one finding for each pair of adjacent owners. Its total is the greatest product along one \
chain that starts with the pair. An owner that makes a single attempt multiplies nothing.

Retry in one layer. Turn the other's retries off or, between two `#[retry]` functions in one task, \
set `nested = \"defer\"` on the inner policy: it then retries only when called on its own.",
    example: &[
        (
            "src/lib.rs",
            r#"use retry_runtime::retry;

#[retry(policy = "remote")]
pub async fn sync() -> std::io::Result<()> {
    upload().await
}

#[retry(policy = "remote")]
pub async fn upload() -> std::io::Result<()> {
    Ok(())
}
"#,
        ),
        (
            "retry.toml",
            r#"[policy.remote]
max_attempts = 3
base_delay = "100ms"
attempt_timeout = "none"
deadline = "10s"
idempotent = true
"#,
        ),
    ],
    correction: &[(
        "retry.toml",
        r#"[policy.remote]
max_attempts = 3
base_delay = "100ms"
attempt_timeout = "none"
deadline = "10s"
idempotent = true
nested = "defer"
"#,
    )],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    nesting::in_members(context)
        .filter(|found| found.doubts.is_empty())
        .map(|found| nesting::finding(context, &RULE, found, "multiply"))
        .collect()
}
