//! A foreign schedule grows far beyond what was meant.

use retry_policy::format_duration;

use super::{Context, Finding, Level, Rule, wording};

pub(super) static RULE: Rule = Rule {
    name: "runaway-backoff",
    level: Some(Level::Warning),
    level_remark: None,
    summary: "A retry library's schedule grows far beyond what was evidently meant.",
    explanation: "\
tokio-retry's `ExponentialBackoff::from_millis(100)` takes 100 as the base of the power, not as the \
first of a series of doublings. It waits 0.1 s, 10 s, then 1000 s, and the call seems to hang.

Use 2 as the base and scale it with `factor`, or cap the waits with `max_delay`.",
    example: &[
        (
            "Cargo.toml",
            r#"[package]
name = "app"
version = "0.1.0"
edition = "2024"

[dependencies]
tokio-retry = "0.3"
"#,
        ),
        (
            "src/lib.rs",
            r#"use tokio_retry::{Retry, strategy::ExponentialBackoff};

pub async fn load() -> std::io::Result<()> {
    let waits = ExponentialBackoff::from_millis(100).take(3);
    Retry::spawn(waits, || async { Ok(()) }).await
}
"#,
        ),
    ],
    correction: &[(
        "src/lib.rs",
        r#"use tokio_retry::{Retry, strategy::ExponentialBackoff};

pub async fn load() -> std::io::Result<()> {
    let waits = ExponentialBackoff::from_millis(2).factor(50).take(3);
    Retry::spawn(waits, || async { Ok(()) }).await
}
"#,
    )],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    context
        .member_owners()
        .filter_map(|(id, owner)| {
            let waits = owner.runaway_waits.as_ref()?;
            let half_of_first = wording::milliseconds(*waits.first()? / 2).max(1);
            let listed: Vec<_> = waits.iter().map(|&wait| format_duration(wait)).collect();
            let message = format!(
                "the waits in `{}` run away: {}",
                owner.place.function,
                listed.join(", ")
            );
            let mut finding = context.owner_finding(&RULE, id, "", message);
            finding.notes.push(
                "the argument of `from_millis` is raised to the power of the attempt's number"
                    .into(),
            );
            let doubling = format!("ExponentialBackoff::from_millis(2).factor({half_of_first})");
            finding.fix("start from the same wait and double it", [doubling]);
            Some(finding)
        })
        .collect()
}
