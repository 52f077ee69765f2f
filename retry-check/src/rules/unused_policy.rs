//! No attribute names a policy.

use std::collections::HashSet;

use super::unknown_policy::{self, USES_REMOTE};
use super::{Context, Finding, Level, Rule, wording};

pub(super) static RULE: Rule = Rule {
    name: "unused-policy",
    level: Some(Level::Warning),
    level_remark: None,
    summary: "No attribute names a policy.",
    explanation: "\
Whoever tunes this policy during an incident changes nothing. Delete it, or use it.

Tests, examples and benchmarks count only with `--all-targets`. The rule is silent while some code \
is unread, since that code may use the policy.",
    example: &[super::nested_retry::RULE.example[1]],
    correction: &[USES_REMOTE],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    if context.has_unread_code() {
        return Vec::new();
    }
    // Advice to delete a policy would contradict the advice to spell its name right.
    let unknown = context.analysis.unknown_policies.iter();
    let misspelt: HashSet<_> = unknown
        .filter_map(|unknown| unknown_policy::intended(context, unknown))
        .collect();
    context
        .policies()
        .filter(|&policy| context.users(policy).is_empty() && !misspelt.contains(policy.name))
        .map(|policy| {
            let message = format!("policy `{}` is never used", policy.name);
            let mut finding = context.policy_finding(&RULE, policy, &[], message);
            if !context.workspace.all_targets {
                finding
                    .notes
                    .push("tests and examples are read only with `--all-targets`".into());
            }
            let advice = format!(
                "delete `{}`, or put it on a function",
                wording::policy_header(policy.name)
            );
            finding.fix(advice, [format!("#[retry(policy = {:?})]", policy.name)]);
            finding
        })
        .collect()
}
