//! An attribute names a policy that is not declared.

use retry_policy::reader::nearest;

use super::{Context, Finding, Label, Level, Rule, wording};
use crate::analysis::UnknownPolicy;

pub(super) static RULE: Rule = Rule {
    name: "unknown-policy",
    level: Some(Level::Error),
    level_remark: None,
    summary: "An attribute names no declared policy.",
    explanation: "\
A package sees the `retry.toml` beside its own `Cargo.toml` and the one at its workspace's root. \
Neither declares this name, so the function does not compile and its retries cannot be checked. \
The checker also finds this under a `cfg` that your own build leaves off.

Correct the name, or declare the policy.",
    example: &[
        (
            "src/lib.rs",
            r#"#[retry_runtime::retry(policy = "remot")]
pub async fn upload() -> std::io::Result<()> {
    Ok(())
}
"#,
        ),
        super::nested_retry::RULE.example[1],
    ],
    correction: &[USES_REMOTE],
    check,
};

/// A library with one function under the policy `remote`.
pub(super) const USES_REMOTE: (&str, &str) = (
    "src/lib.rs",
    r#"#[retry_runtime::retry(policy = "remote")]
pub async fn upload() -> std::io::Result<()> {
    Ok(())
}
"#,
);

const STARTING_KEYS: [&str; 5] = [
    "max_attempts = 3",
    "base_delay = \"100ms\"",
    "attempt_timeout = \"5s\"",
    "deadline = \"20s\"",
    "idempotent = false",
];

fn check(context: &Context<'_>) -> Vec<Finding> {
    let unknown = context.analysis.unknown_policies.iter();
    unknown
        .filter(|unknown| context.is_member(unknown.package))
        .map(|unknown| {
            let name = &unknown.name;
            let message = format!(
                "`{}` names the policy `{name}`, which is not declared",
                unknown.place.function
            );
            let primary = Label::new(
                &unknown.place,
                "not in any retry.toml that this package sees",
            );
            let mut finding = context.code_finding(&RULE, unknown.package, primary, message);
            finding.key.policy = Some(name.as_str().into());
            if let Some(meant) = intended(context, unknown) {
                finding.fix(
                    "use the policy with the nearest name",
                    [format!("policy = {meant:?}")],
                );
            }
            let table = [wording::policy_header(name)]
                .into_iter()
                .chain(STARTING_KEYS.map(String::from));
            finding.fix("declare it in retry.toml", table);
            finding
        })
        .collect()
}

/// The declared policy that the name is probably a misspelling of.
pub(super) fn intended<'a>(context: &Context<'a>, unknown: &UnknownPolicy) -> Option<&'a str> {
    let workspace = context.workspace;
    let configs = workspace.packages[unknown.package.0].configs.iter();
    let declared = configs.flat_map(|id| workspace.configs[id.0].policies.policies());
    nearest(&unknown.name, declared.map(|policy| policy.name.as_str()))
}
