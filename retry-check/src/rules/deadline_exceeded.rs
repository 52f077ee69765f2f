//! A policy's worst case does not fit its deadline.

use retry_policy::{Fallback, Policy, format_duration};

use super::context::{COUNT_KEYS, Declaration};
use super::{Context, Finding, Label, Level, Rule, wording};

pub(super) static RULE: Rule = Rule {
    name: "deadline-exceeded",
    level: Some(Level::Error),
    level_remark: None,
    summary: "A policy's worst case exceeds its deadline.",
    explanation: "\
The worst case is attempts × `attempt_timeout` plus the greatest waits. If it exceeds `deadline`, \
the last attempts are cut short or never made, just when the service is slow and they are needed.

A `fallback` runs inside the same deadline. It adds one `attempt_timeout`, or its own worst case \
if it retries. With `attempt_timeout = \"none\"` the waits alone must be shorter than the \
deadline. With unlimited attempts the deadline is the stop, and always fits.

Lengthen the deadline or make fewer attempts; the finding gives both values.",
    example: &[(
        "retry.toml",
        r#"[policy.fetch]
max_retries = 4
base_delay = "100ms"
max_delay = "250ms"
attempt_timeout = "300ms"
deadline = "1s"
idempotent = true
"#,
    )],
    correction: &[(
        "retry.toml",
        r#"[policy.fetch]
max_retries = 4
base_delay = "100ms"
max_delay = "250ms"
attempt_timeout = "300ms"
deadline = "2300ms"
idempotent = true
"#,
    )],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    context
        .policies()
        .filter_map(|policy| check_policy(context, policy))
        .collect()
}

fn check_policy<'a>(context: &Context<'a>, declared: Declaration<'a>) -> Option<Finding> {
    let Declaration { name, policy, .. } = declared;
    let (user, fallback) = context.slowest_fallback(declared);
    if policy.fits(fallback) {
        return None;
    }
    let (needed, deadline) = (policy.time_needed(fallback)?, policy.deadline?);
    let (needed_text, deadline_text) = (format_duration(needed), format_duration(deadline));
    let message = match policy.attempt_timeout {
        Some(_) => {
            format!("policy `{name}` can take {needed_text}, but its deadline is {deadline_text}")
        }
        None => format!(
            "policy `{name}` can wait {needed_text}, which leaves its attempts nothing of the {deadline_text} deadline"
        ),
    };
    let mut finding = context.policy_finding(&RULE, declared, &["deadline"], message);
    finding.primary.text = format!("the worst case is {needed_text}");
    finding.related.push(declared.label(COUNT_KEYS, ""));
    if let Some(user) = user {
        finding.related.push(Label::new(
            &context.owner(user).place,
            "this fallback runs inside the same deadline",
        ));
    }
    finding.notes.extend(arithmetic(&policy, fallback));
    finding.overruns(Some(needed), deadline);
    let fitting = policy.deadline_that_fits(fallback);
    if let Some(line) = fitting.and_then(|deadline| wording::time_limit("deadline", deadline)) {
        finding.fix(declared.edit("lengthen the deadline"), [line]);
    }
    match policy.attempts_that_fit(fallback) {
        0 => finding
            .notes
            .push("not even one attempt fits this deadline".into()),
        attempts => finding.fix(
            declared.edit("make only the attempts that fit"),
            [declared.count_line(attempts)],
        ),
    }
    Some(finding)
}

/// The sum that gives a policy's worst case.
pub(super) fn arithmetic(policy: &Policy<'_>, fallback: Fallback) -> Option<String> {
    const SHOWN_WAITS: u32 = 8;
    let attempts = policy.attempts.limit()?;
    let mut terms = Vec::new();
    if let Some(timeout) = policy.attempt_timeout {
        terms.push(format!(
            "{} × {}",
            wording::count(attempts as usize, "attempt"),
            format_duration(timeout)
        ));
    }
    if attempts > 1 {
        let shown = 1..=SHOWN_WAITS.min(attempts - 1);
        let mut waits: Vec<_> = shown.map(|n| format_duration(policy.wait(n).max)).collect();
        if attempts - 1 > SHOWN_WAITS {
            waits.push("…".into());
        }
        terms.push(format!(
            "{} of waits ({})",
            format_duration(policy.total_wait()?.max),
            waits.join(", ")
        ));
    }
    let fallback_time = match fallback {
        Fallback::None => None,
        Fallback::OneAttempt => policy.attempt_timeout,
        Fallback::Owner(time) => Some(time),
    };
    terms.extend(fallback_time.map(|time| format!("{} for the fallback", format_duration(time))));
    Some(format!(
        "{} = {}",
        terms.join(" + "),
        format_duration(policy.time_needed(fallback)?)
    ))
}
