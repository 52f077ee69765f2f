//! Some code could not be read.

use super::{Context, Finding, Label, Level, Rule};
use crate::analysis::Place;

pub(super) static RULE: Rule = Rule {
    name: "unread-code",
    level: Some(Level::Error),
    level_remark: Some("never baselined"),
    summary: "Some code could not be read, so nothing can be said about it.",
    explanation: "\
A source file or manifest is missing or cannot be parsed, a limit was reached, or a dependency that \
uses retry-runtime is not on disk. The rest of the workspace is still checked, but a retry in the \
unread part would go unseen.

Mend the file, run the step that generates it, or run `cargo fetch`. A baseline never holds these \
findings and `--package` never hides them. To go without a file for good, paste the `[[allow]]` \
entry that the finding offers.",
    example: &[("src/lib.rs", "pub mod client;\n")],
    correction: &[("src/client.rs", "pub struct Client;\n")],
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let sources = context
        .analysis
        .unread
        .iter()
        .map(|unread| finding(&unread.place, &unread.reason));
    let packages = context.workspace.unread.iter().map(|unread| {
        let file = context.workspace.display_path(&unread.manifest).into();
        let place = Place {
            file,
            line: unread.line,
            column: 0,
            function: "".into(),
        };
        let mut finding = finding(&place, &unread.reason);
        finding.primary.width = Some(usize::MAX);
        if unread.needs_fetch {
            finding.fixes.clear();
            finding.fix("download the dependencies", ["cargo fetch".into()]);
        }
        finding
    });
    sources.chain(packages).collect()
}

fn finding(place: &Place, reason: &str) -> Finding {
    let mut finding = Finding::new(
        &RULE,
        format!("code was left unread: {reason}"),
        Label::new(place, ""),
    );
    finding.key.outer = Some(place.file.clone());
    // Going without one generated module must not excuse whatever else goes unread in this file.
    finding.key.inner = Some(reason.into());
    finding.fix("mend the file, or run the step that generates it", []);
    finding
}
