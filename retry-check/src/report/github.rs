//! Workflow commands that GitHub Actions shows as annotations.

use std::io::{self, Write};

use super::{Report, details, summary};
use crate::rules::wording::printable;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let repository = report.workspace.repository_root();
    for finding in &report.verdict.findings {
        let place = &finding.primary.place;
        let file = report.workspace.path_from(repository, &place.file);
        let mut lines = details(finding);
        lines.insert(0, printable(&finding.message).into_owned());
        writeln!(
            out,
            "::{} file={},line={},col={},title={}::{}",
            finding.level.name(),
            data(&file).replace(':', "%3A").replace(',', "%2C"),
            place.line,
            place.column + 1,
            finding.rule.name,
            data(&lines.join("\n")),
        )?;
    }
    // The runner obeys its older syntax, `##[command]`, anywhere in a line that is no command.
    let mut lines = summary::unresolved(report).chain(summary::lines(report));
    lines.try_for_each(|line| writeln!(out, "{}", line.replace("##[", "## [")))
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}
