//! An `[[allow]]` entry waives nothing.

use super::{Finding, Key, Label, Level, Rule};

pub(crate) static RULE: Rule = Rule {
    name: "unused-allow",
    level: Some(Level::Warning),
    level_remark: None,
    summary: "An `[[allow]]` entry matches no finding.",
    explanation: "\
The trouble was mended or the function was renamed. Left in place, the entry would waive a future \
finding that nobody has looked at. Delete it, or correct its paths.

The rule is silent while some code is unread, and for entries whose rule is off.",
    example: &[(
        "retry.toml",
        r#"[[allow]]
rule = "nested-retry"
outer = "app::sync"
reason = "the upload goes to another service"
"#,
    )],
    correction: &[("retry.toml", "# The entry is deleted.\n")],
    // Only applying the waivers tells which are unused.
    check: |_| Vec::new(),
};

/// The finding for the entry at `label`, which waives `rule` for `key`.
pub(crate) fn finding(label: Label, rule: &Rule, key: Key) -> Finding {
    let parts: Vec<_> = key
        .parts()
        .map(|(name, value)| format!("{name} `{value}`"))
        .collect();
    let message = format!("no `{}` finding has {}", rule.name, parts.join(" and "));
    let mut finding = Finding::new(&RULE, message, label);
    finding.key = key;
    finding.fix("delete this entry, or correct its paths", []);
    finding
}
