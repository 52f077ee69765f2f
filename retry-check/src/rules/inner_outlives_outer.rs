//! An owner needs more time than the limit around it gives.

use std::collections::HashSet;

use retry_policy::{Attempts, Policy, format_duration};

use super::deadline_exceeded::arithmetic;
use super::{Chain, Context, Finding, Label, Level, Rule, wording};
use crate::analysis::{Enclosure, Limit, OwnerId};

pub(super) static RULE: Rule = Rule {
    name: "inner-outlives-outer",
    level: Some(Level::Warning),
    level_remark: None,
    summary: "An owner's worst case exceeds the enclosing attempt timeout or `tokio::time::timeout`.",
    explanation: "\
The enclosing limit cuts the inner call off before its schedule ends. Its last attempts never \
happen, and the caller sees a timeout in place of the real error.

The inner call's time is the lesser of its worst case and its deadline; one attempt's if it defers \
to the enclosing `#[retry]`. Only a `#[retry]` has a schedule that can be measured.

Lengthen the enclosing limit, or give the inner policy a deadline within it.",
    example: &[
        (
            "src/lib.rs",
            r#"use retry_runtime::retry;
use std::time::Duration;

pub async fn handle() {
    let _ = tokio::time::timeout(Duration::from_secs(1), fetch()).await;
}

#[retry(policy = "fetch")]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}
"#,
        ),
        super::deadline_exceeded::RULE.correction[0],
    ],
    correction: &[(
        "retry.toml",
        r#"[policy.fetch]
max_retries = 1
base_delay = "100ms"
attempt_timeout = "300ms"
deadline = "1s"
idempotent = true
"#,
    )],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let nested = context
        .analysis
        .nestings
        .iter()
        .map(|found| (found.outer, found.inner))
        .collect();
    let enclosures = context.analysis.enclosures.iter();
    enclosures
        .filter_map(|enclosure| check_enclosure(context, &nested, enclosure))
        .collect()
}

fn check_enclosure(
    context: &Context<'_>,
    nested: &HashSet<(OwnerId, OwnerId)>,
    enclosure: &Enclosure,
) -> Option<Finding> {
    let inner = context.policy_of(enclosure.inner)?;
    let fallback = context.fallback(enclosure.inner);
    let (place, package, limit, outer) = match &enclosure.limit {
        Limit::Timeout {
            place,
            package,
            duration,
        } => (place, *package, (*duration)?, None),
        Limit::Attempt(id) => {
            let (owner, outer) = (context.owner(*id), context.policy_of(*id)?);
            (
                &owner.place,
                owner.package,
                outer.policy.attempt_timeout?,
                Some((*id, outer)),
            )
        }
    };
    let defers = outer.is_some_and(|(id, outer)| {
        inner.policy.always_defers_to(&outer.policy) && !nested.contains(&(id, enclosure.inner))
    });
    let (policy, longest) = if defers {
        let once = Policy {
            attempts: Attempts::Limited(1),
            ..inner.policy
        };
        (
            once,
            Some(once.worst_case(fallback).and(once.longest_call(fallback))?),
        )
    } else {
        (inner.policy, context.longest_call(enclosure.inner))
    };
    // A function that calls itself is a nesting, and no value of its policy would fit.
    let is_recursion = outer.is_some_and(|(id, _)| id == enclosure.inner);
    if !context.is_member(package) || is_recursion || longest.is_some_and(|time| time <= limit) {
        return None;
    }

    let time = longest.map_or("for ever".into(), |time| {
        format!("for {}", format_duration(time))
    });
    let (inner_name, limit_text) = (
        &context.owner(enclosure.inner).place.function,
        format_duration(limit),
    );
    let message = format!(
        "`{inner_name}` can run {time}, but `{}` gives it {limit_text}",
        place.function
    );
    let primary = Label::new(place, format!("cuts the call off after {limit_text}"));
    let mut finding = context.code_finding(&RULE, package, primary, message);
    if let Some((id, outer)) = outer {
        finding.owners.push(id);
        finding
            .related
            .push(outer.label(&["attempt_timeout"], "the enclosing limit"));
        finding.chain = Some(Chain {
            outer: id,
            inner: enclosure.inner,
            path: enclosure.path.clone(),
        });
    }
    context.lead_to(
        &mut finding,
        &enclosure.path,
        enclosure.inner,
        format!("can run {time} under policy `{}`", inner.name),
    );
    if longest == policy.time_needed(fallback) {
        finding.notes.extend(arithmetic(&policy, fallback));
    } else {
        finding
            .related
            .push(inner.label(&["deadline"], "the inner call stops only here"));
    }
    finding.overruns(longest, limit);

    let shares_policy = outer.is_some_and(|(_, outer)| outer.is_same(&inner));
    if shares_policy {
        finding.fix(
            format!("give `{inner_name}` a policy of its own that ends within the limit"),
            wording::time_limit("deadline", limit),
        );
        return Some(finding);
    }
    match (longest, outer) {
        (Some(longest), Some((id, outer))) => {
            let widened = Policy {
                attempt_timeout: Some(longest),
                ..outer.policy
            };
            let deadline = widened
                .deadline_that_fits(context.fallback(id))
                .filter(|_| !widened.fits(context.fallback(id)));
            if let Some(line) = wording::time_limit("attempt_timeout", longest) {
                let deadline =
                    deadline.and_then(|deadline| wording::time_limit("deadline", deadline));
                finding.fix(
                    outer.edit("lengthen the enclosing limit"),
                    [line].into_iter().chain(deadline),
                );
            }
        }
        (Some(longest), None) => {
            finding.fix(
                "lengthen the timeout",
                [format!(
                    "Duration::from_millis({})",
                    wording::milliseconds(longest)
                )],
            );
        }
        (None, _) => {}
    }
    let shortened = Policy {
        deadline: Some(limit),
        ..inner.policy
    };
    if let (Some(inner), Some(deadline)) = (
        context.editable_policy_of(enclosure.inner),
        wording::time_limit("deadline", limit),
    ) {
        let count = (!shortened.fits(fallback)).then(|| shortened.attempts_that_fit(fallback));
        if count != Some(0) {
            let count = count.map(|attempts| inner.count_line(attempts));
            finding.fix(
                inner.edit("end the inner call within the limit"),
                count.into_iter().chain([deadline]),
            );
        }
    }
    Some(finding)
}
