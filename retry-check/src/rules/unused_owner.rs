//! An `[[owner]]` matches nothing.

use super::{Context, Finding, Label, Level, Rule};

pub(super) static RULE: Rule = Rule {
    name: "unused-owner",
    level: Some(Level::Warning),
    level_remark: None,
    summary: "An `[[owner]]` entry matches no call and no function.",
    explanation: "\
A misspelt path declares nothing, so the retries that it was meant to reveal stay hidden. Item paths \
start with the crate's name. `package` is for dependencies whose source is not read: name the \
functions of a workspace member by their paths.

The rule is silent while some code is unread, since the entry may match that code.",
    example: &[
        ("src/lib.rs", "pub fn through_the_gateway() {}\n"),
        ("retry.toml", "[[owner]]\nfunctions = [\"app::thru_the_gateway\"]\nattempts = 3\n"),
    ],
    correction: &[("retry.toml", "[[owner]]\nfunctions = [\"app::through_the_gateway\"]\nattempts = 3\n")],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let (workspace, analysis) = (context.workspace, context.analysis);
    if context.has_unread_code() {
        return Vec::new();
    }
    let findings = analysis.unused_entries.iter().map(|entry| {
        let label = Label::in_config(
            workspace,
            entry.config,
            entry.span.clone(),
            "matches nothing",
        );
        let mut finding = Finding::new(
            &RULE,
            format!("the owner `{}` is never found", entry.name),
            label,
        );
        finding.packages = workspace.viewers(entry.config);
        finding.key.outer = Some(entry.name.as_str().into());
        finding.config = Some(entry.config);
        finding.fix("delete this entry, or correct its paths", []);
        finding
    });
    findings
        .filter(|finding| !finding.packages.is_empty())
        .collect()
}
