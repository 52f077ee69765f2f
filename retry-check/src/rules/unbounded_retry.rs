//! Nothing limits an owner's attempts or their time.

use std::collections::HashSet;

use super::context::COUNT_KEYS;
use super::{Context, Finding, Level, Rule};
use crate::analysis::{Attempts, Limit, OwnerKind};

pub(super) static RULE: Rule = Rule {
    name: "unbounded-retry",
    level: Some(Level::Error),
    level_remark: Some("warning for owners other than `#[retry]`"),
    summary: "Nothing limits an owner's attempts or their time.",
    explanation: "\
A failure that does not pass keeps the call going for ever. The caller gets no error, the task and \
what it holds are never freed, and each new call adds to the load.

Set a deadline or a number of attempts. A loop or library call that runs under an attempt timeout \
or `tokio::time::timeout` has a limit, and is not reported. If trying for ever is the job, as in a \
daemon that reconnects, say so in an `[[allow]]` entry.",
    example: &[(
        "retry.toml",
        r#"[policy.connect]
max_attempts = "unlimited"
base_delay = "1s"
max_delay = "30s"
attempt_timeout = "5s"
deadline = "none"
idempotent = true
"#,
    )],
    correction: &[(
        "retry.toml",
        r#"[policy.connect]
max_attempts = "unlimited"
base_delay = "1s"
max_delay = "30s"
attempt_timeout = "5s"
deadline = "10m"
idempotent = true
"#,
    )],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    policies(context).chain(foreign_owners(context)).collect()
}

fn policies(context: &Context<'_>) -> impl Iterator<Item = Finding> {
    context
        .policies()
        .filter(|declared| declared.policy.is_unbounded())
        .map(|declared| {
            let message = format!(
                "policy `{}` limits neither attempts nor time",
                declared.name
            );
            let mut finding = context.policy_finding(&RULE, declared, COUNT_KEYS, message);
            finding.related.push(declared.label(&["deadline"], ""));
            finding.fix(
                declared.edit("set a deadline"),
                ["deadline = \"10m\"".into()],
            );
            finding.fix(
                declared.edit("limit the attempts"),
                [declared.count_line(10)],
            );
            finding
        })
}

fn foreign_owners(context: &Context<'_>) -> impl Iterator<Item = Finding> {
    let enclosures = context.analysis.enclosures.iter();
    let limited = enclosures.filter(|enclosure| match enclosure.limit {
        Limit::Timeout { .. } => true,
        Limit::Attempt(id) => context
            .policy_of(id)
            .is_some_and(|outer| outer.policy.attempt_timeout.is_some()),
    });
    let limited: HashSet<_> = limited.map(|enclosure| enclosure.inner).collect();
    context
        .member_owners()
        .filter(move |(id, owner)| {
            owner.attribute.is_none()
                && owner.attempts == Attempts::Unbounded
                && !limited.contains(id)
        })
        .map(|(id, owner)| {
            let message = format!(
                "`{}` retries with no limit on attempts or time",
                owner.place.function
            );
            let mut finding = context.owner_finding(&RULE, id, "", message);
            finding.level = Level::Warning;
            let advice = match owner.kind {
                OwnerKind::Loop => "count the failures, and return the error after the last",
                _ => "give it a limit on attempts or time",
            };
            finding.fix(advice, []);
            finding
        })
}
