//! The rules' documentation, for `explain` and for the rules page.

use crate::rules::{Level, RULES, Rule};

const WIDTH: usize = 100;

/// One rule, as Markdown that reads well in a terminal.
pub fn rule(rule: &Rule) -> String {
    format!(
        "## {}\n\n{}\n\nDefault: {}.\n\n{}",
        rule.name,
        wrap(rule.summary),
        default(rule),
        rule_body(rule)
    )
}

/// One line for each rule.
pub fn list() -> String {
    let line = |rule: &Rule| {
        format!(
            "{:<22} {:<8} {}\n",
            rule.name,
            rule.level.map_or("off", Level::name),
            rule.summary
        )
    };
    RULES.map(line).concat()
}

/// The whole of `docs/rules.md`.
pub fn page() -> String {
    let row = |rule: &Rule| {
        format!(
            "| [`{0}`](#{0}) | {1} | {2} |\n",
            rule.name,
            default(rule),
            rule.summary
        )
    };
    let introduction = wrap(
        "An *owner* is a place that repeats an operation on failure: a `#[retry]` function, a retry \
         library, a client that retries by default, a loop, a call of the workspace's own retrying \
         helper, or an `[[owner]]` in `retry.toml`. [The CI page](ci.md) shows how to change a \
         rule's level and how to waive a finding. `cargo retry-check explain RULE` prints a section \
         of this page.",
    );
    format!(
        "<!-- Generated: cargo run -p retry-check -- explain --all > docs/rules.md -->\n\n\
         # Rules\n\n{introduction}\n\n| Rule | Default | Fires when |\n|---|---|---|\n{}\n{}",
        RULES.map(row).concat(),
        RULES.map(rule).join("\n"),
    )
}

pub(super) fn rule_body(rule: &Rule) -> String {
    format!(
        "{}\n\n### Example\n{}\n### Correction\n{}",
        wrap(rule.explanation),
        files(rule.example),
        files(rule.correction)
    )
}

fn default(rule: &Rule) -> String {
    let level = rule.level.map_or("off", Level::name);
    rule.level_remark
        .map_or(level.into(), |remark| format!("{level}; {remark}"))
}

fn files(files: &[(&str, &str)]) -> String {
    let block = |(path, text): &(&str, &str)| match path.ends_with(".rs") {
        true => format!("\n```rust\n// {path}\n{text}```\n"),
        false => format!("\n```toml\n# {path}\n{text}```\n"),
    };
    files.iter().map(block).collect()
}

fn wrap(text: &str) -> String {
    let options =
        textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options)
}
