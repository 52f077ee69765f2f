//! A crate set up for publishing uses a policy that would not be published with it.

use std::collections::HashSet;

use super::unknown_policy::USES_REMOTE;
use super::{Context, Finding, Label, Level, Rule, wording};

pub(super) static RULE: Rule = Rule {
    name: "unpackaged-policy",
    level: Some(Level::Warning),
    level_remark: None,
    summary: "A crate set up for publishing uses a policy that `cargo package` would leave out.",
    explanation: "\
A published crate sees only the `retry.toml` inside its package. If the policy is in the \
workspace's file, or `include` or `exclude` leaves the crate's own file out, the crate builds in \
the workspace and fails for its users.

A crate counts as set up for publishing if `publish` names a registry, or if it has a description \
and a licence and `publish` is not `false`.

Move the policy beside the crate's `Cargo.toml`, or link to the workspace's file from there: \
`cargo package` copies what a symlink points at.",
    example: &[
        (
            "Cargo.toml",
            r#"[package]
name = "app"
version = "0.1.0"
edition = "2024"
publish = ["company"]
include = ["src"]

[dependencies]
retry-runtime = "0.1"
"#,
        ),
        USES_REMOTE,
        super::nested_retry::RULE.example[1],
    ],
    correction: &[(
        "Cargo.toml",
        r#"[package]
name = "app"
version = "0.1.0"
edition = "2024"
publish = ["company"]
include = ["src", "retry.toml"]

[dependencies]
retry-runtime = "0.1"
"#,
    )],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let workspace = context.workspace;
    let mut reported = HashSet::new();
    let mut findings = Vec::new();
    for (id, owner) in context.member_owners() {
        let package = &workspace.packages[owner.package.0];
        let Some(policy) = context.policy_of(id).filter(|_| package.is_publishable) else {
            continue;
        };
        let is_own = package.own_config == Some(policy.config);
        if is_own && package.packages_own_config || !reported.insert((owner.package, policy.name)) {
            continue;
        }
        let message = format!(
            "package `{}` uses policy `{}`, which `cargo package` would leave out",
            package.name, policy.name
        );
        let mut finding = context.code_finding(
            &RULE,
            owner.package,
            Label::new(&owner.place, "would not compile once published"),
            message,
        );
        // Which function comes first is an accident, so the package stands for them all.
        finding.key.outer = Some(package.name.replace('-', "_").into());
        finding.key.policy = Some(policy.name.into());
        finding
            .related
            .push(policy.label(&[], "not in the package"));
        let [manifest, own_file] = ["Cargo.toml", "retry.toml"]
            .map(|name| workspace.display_path(&package.root.join(name)));
        if is_own {
            finding.fix(
                format!("add the file to `include` in {manifest}, or take it out of `exclude`"),
                ["\"retry.toml\"".into()],
            );
        } else {
            finding.fix(
                format!(
                    "move `{}` to {own_file}",
                    wording::policy_header(policy.name)
                ),
                [],
            );
        }
        finding.fix(
            format!("say in {manifest} that the package is not published"),
            ["publish = false".into()],
        );
        findings.push(finding);
    }
    findings
}
