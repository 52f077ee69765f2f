//! A schedule can give up before the outage that it must outlast has ended.

use std::time::Duration;

use retry_policy::{Attempts, Fallback, Jitter, Policy, format_duration};

use super::context::{COUNT_KEYS, Declaration};
use super::{Context, Finding, Level, Rule, wording};

pub(super) static RULE: Rule = Rule {
    name: "short-horizon",
    level: Some(Level::Error),
    level_remark: None,
    summary: "The least waits that the deadline allows sum to less than `survives`.",
    explanation: "\
`survives` promises that a call outlasts an outage. Failures can be instant and every wait can be \
the least that its jitter allows, so only the least waits count.

With full jitter, the default, each wait can be zero. Use a fraction such as `jitter = 0.2`, with \
enough attempts and a deadline that holds them; the finding gives the values.",
    example: &[(
        "retry.toml",
        r#"[policy.job]
max_attempts = 5
base_delay = "10s"
attempt_timeout = "10s"
deadline = "5m"
idempotent = true
survives = "10m"
"#,
    )],
    correction: &[(
        "retry.toml",
        r#"[policy.job]
max_attempts = 8
base_delay = "10s"
jitter = 0.2
attempt_timeout = "10s"
deadline = "22m 30s"
idempotent = true
survives = "10m"
"#,
    )],
    check,
};

const ADVISED_JITTER: Jitter = Jitter(0.2);

fn check(context: &Context<'_>) -> Vec<Finding> {
    context
        .policies()
        .filter_map(|policy| check_policy(context, policy))
        .collect()
}

fn check_policy<'a>(context: &Context<'a>, declared: Declaration<'a>) -> Option<Finding> {
    let Declaration { name, policy, .. } = declared;
    let (outage, horizon) = (policy.survives?, policy.least_horizon());
    if horizon >= outage {
        return None;
    }
    let (outage_text, horizon_text) = (format_duration(outage), format_duration(horizon));
    let message =
        format!("policy `{name}` must survive {outage_text}, but can give up after {horizon_text}");
    let mut finding = context.policy_finding(&RULE, declared, &["survives"], message);
    finding.primary.text = format!("the least waits sum to {horizon_text}");
    finding.size.gap_ms = wording::milliseconds(outage - horizon);
    if policy.jitter == Jitter::FULL && policy.attempts.allows_more_than(1) {
        finding
            .notes
            .push("with full jitter, every wait can be zero".into());
    } else if policy.attempts.retries() == Some(policy.waits_within_deadline()) {
        finding
            .related
            .push(declared.label(COUNT_KEYS, "the attempts run out first"));
    } else {
        finding
            .related
            .push(declared.label(&["deadline"], "the deadline comes first"));
    }
    match settings_that_outlast(declared, outage, context.slowest_fallback(declared).1) {
        Some(lines) => finding.fix(declared.edit("outlast the outage"), lines),
        None => finding.fix(
            declared.edit("give the policy waits that are not zero"),
            wording::time_limit("base_delay", outage / 10),
        ),
    }
    Some(finding)
}

/// The lines to change so that the least waits reach `outage` and the deadline still fits.
fn settings_that_outlast(
    declared: Declaration<'_>,
    outage: Duration,
    fallback: Fallback,
) -> Option<Vec<String>> {
    let mut policy = declared.policy;
    let mut lines = Vec::new();
    if policy.jitter == Jitter::FULL {
        policy.jitter = ADVISED_JITTER;
        lines.push(format!("jitter = {}", ADVISED_JITTER.0));
    }
    let needed = policy.attempts_to_outlast(outage)?;
    if policy.attempts < Attempts::Limited(needed) {
        policy.attempts = Attempts::Limited(needed);
        lines.push(declared.count_line(needed));
    }
    if !policy.fits(fallback) || policy.least_horizon() < outage {
        let attempts = Attempts::Limited(policy.attempts.limit().unwrap_or(needed));
        let deadline = Policy { attempts, ..policy }.deadline_that_fits(fallback);
        let line = deadline.and_then(|deadline| wording::time_limit("deadline", deadline));
        lines.push(line.unwrap_or("deadline = \"none\"".into()));
    }
    Some(lines)
}
