//! A policy's waits are exact.

use super::{Context, Finding, Rule};

pub(super) static RULE: Rule = Rule {
    name: "no-jitter",
    level: None,
    level_remark: None,
    summary: "A policy retries without jitter.",
    explanation: "\
Clients that failed together come back together, and the peak that they make can bring the service \
down again. A fraction such as `jitter = 0.2` spreads them and keeps 80% of every wait.

Exact waits are right for a single client, so the rule is off until `[rules]` gives it a level.",
    example: &[(
        "retry.toml",
        r#"[rules]
no-jitter = "warning"

[policy.poll]
max_attempts = 3
base_delay = "1s"
jitter = "none"
attempt_timeout = "1s"
deadline = "10s"
idempotent = true
"#,
    )],
    correction: &[(
        "retry.toml",
        r#"[rules]
no-jitter = "warning"

[policy.poll]
max_attempts = 3
base_delay = "1s"
jitter = 0.2
attempt_timeout = "1s"
deadline = "10s"
idempotent = true
"#,
    )],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    context
        .policies()
        .filter(|declared| {
            declared.policy.jitter.is_none() && declared.policy.attempts.allows_more_than(1)
        })
        .map(|declared| {
            let message = format!(
                "policy `{}` has no jitter, so clients that fail together retry together",
                declared.name
            );
            let mut finding = context.policy_finding(&RULE, declared, &["jitter"], message);
            finding.fix(declared.edit("spread the waits"), ["jitter = 0.2".into()]);
            finding
        })
        .collect()
}
