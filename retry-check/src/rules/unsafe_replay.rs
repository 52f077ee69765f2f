//! An owner can repeat a function that is declared not idempotent.

use super::{Chain, Context, Finding, Level, Rule, Size, nesting, wording};
use crate::analysis::Replay;

pub(super) static RULE: Rule = Rule {
    name: "unsafe-replay",
    level: Some(Level::Error),
    level_remark: None,
    summary: "An owner's attempt reaches, at any depth, a function declared not idempotent.",
    explanation: "\
When the attempt fails after that function took effect, or perhaps did, the owner runs it again: \
the card is charged twice.

An enclosing `#[retry]` that is itself declared not idempotent is exempt, if both run in one task \
or are joined by `propagate`. A loop, a library or a client cannot know what was applied.

Move the call out of the retried code, or declare the outer function not idempotent too.",
    example: &[
        (
            "src/lib.rs",
            r#"use retry_runtime::retry;

#[retry(policy = "remote")]
pub async fn check_out() -> std::io::Result<()> {
    charge().await
}

#[retry(policy = "once")]
async fn charge() -> std::io::Result<()> {
    Ok(())
}
"#,
        ),
        (
            "retry.toml",
            r#"[policy.remote]
max_attempts = 3
base_delay = "100ms"
attempt_timeout = "5s"
deadline = "20s"
idempotent = true

[policy.once]
max_attempts = 1
attempt_timeout = "2s"
deadline = "2s"
idempotent = false
"#,
        ),
    ],
    correction: &[(
        "src/lib.rs",
        r#"use retry_runtime::retry;

#[retry(policy = "remote", idempotent = false)]
pub async fn check_out() -> std::io::Result<()> {
    charge().await
}

#[retry(policy = "once")]
async fn charge() -> std::io::Result<()> {
    Ok(())
}
"#,
    )],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let replays = context.analysis.replays.iter();
    replays
        .filter(|replay| context.is_member(context.owner(replay.outer).package))
        .map(|replay| finding(context, replay))
        .collect()
}

fn finding(context: &Context<'_>, replay: &Replay) -> Finding {
    let (outer, inner) = (context.owner(replay.outer), context.owner(replay.inner));
    let (outer_name, inner_name) = wording::pair(&outer.place.function, &inner.place.function);
    let message =
        format!("retries in `{outer_name}` can repeat `{inner_name}`, which is not idempotent");
    let mut finding = context.owner_finding(&RULE, replay.outer, "outer: ", message);
    context.lead_to(
        &mut finding,
        &replay.path,
        replay.inner,
        "must not be repeated".into(),
    );
    if let Some(inner) = context
        .policy_of(replay.inner)
        .filter(|inner| !inner.policy.idempotent)
    {
        finding
            .related
            .push(inner.label(&["idempotent"], "declared here"));
    }
    finding.size = Size::of_attempts(outer.attempts, &[]);
    finding.chain = Some(Chain {
        outer: replay.outer,
        inner: replay.inner,
        path: replay.path.clone(),
    });
    match &outer.attribute {
        Some(attribute) => {
            let both = attribute.idempotent && replay.crosses_spawn;
            if attribute.idempotent {
                let advice = format!("add this argument to the `#[retry]` of `{outer_name}`");
                let advice = if both {
                    advice + ", and wrap the spawned future in `retry_runtime::propagate`"
                } else {
                    advice
                };
                finding.fix(advice, ["idempotent = false".into()]);
            } else if replay.crosses_spawn {
                finding.fix(
                    "tell the outer function what the spawned task applied",
                    ["retry_runtime::propagate(future)".into()],
                );
            }
        }
        None => nesting::turn_off(context, replay.outer, "outer", &mut finding),
    }
    finding.fix(format!("call `{inner_name}` outside the retried code"), []);
    finding
}
