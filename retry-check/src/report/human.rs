//! Diagnostics in the compiler's style.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level as Severity, Renderer, Snippet};

use super::snippets::Sources;
use super::{Report, fix_lines, summary};
use crate::rules::wording::printable;
use crate::rules::{Finding, Level};
use crate::workspace::{Error, Workspace};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let verdict = report.verdict;
    write_findings(report.workspace, &verdict.findings, report.is_styled, out)?;
    for line in summary::unresolved(report).chain(summary::lines(report)) {
        writeln!(out, "{line}")?;
    }
    let Some(first) = verdict.findings.first() else {
        return Ok(());
    };
    writeln!(
        out,
        "for more about a rule, run `cargo retry-check explain {}`",
        first.rule.name
    )?;
    let can_be_baselined =
        |finding: &&Finding| finding.level == Level::Error && !finding.rule.is_unread_code();
    if !report.has_baseline && verdict.findings.iter().filter(can_be_baselined).count() > 1 {
        writeln!(
            out,
            "to fail only on new findings from now on, run `cargo retry-check baseline`"
        )?;
    }
    Ok(())
}

/// Writes each finding as a diagnostic.
pub fn write_findings(
    workspace: &Workspace,
    findings: &[Finding],
    is_styled: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let sources = Sources::read(workspace, findings);
    let renderer = renderer(is_styled);
    for finding in findings {
        let severity = match finding.level {
            Level::Error => Severity::ERROR,
            Level::Warning => Severity::WARNING,
        };
        let notes = finding
            .notes
            .iter()
            .map(|note| Severity::NOTE.message(printable(note)));
        let fixes = (0..finding.fixes.len()).map(|index| {
            let lines: Vec<_> = fix_lines(finding, index)
                .map(|line| printable(&line).into_owned())
                .collect();
            Severity::HELP.message(lines.join("\n"))
        });
        let group = severity
            .primary_title(printable(&finding.message))
            .id(finding.rule.name)
            .elements(sources.excerpts(finding))
            .elements(notes.chain(fixes));
        writeln!(out, "{}\n", renderer.render(&[group]))?;
    }
    Ok(())
}

/// Why nothing could be checked, with the line at fault if there is one.
pub fn render_error(error: &(dyn std::error::Error + 'static), is_styled: bool) -> String {
    let title = |text: &str| Severity::ERROR.primary_title(printable(text).into_owned());
    let group = match error.downcast_ref() {
        Some(Error::Invalid {
            path,
            text,
            span: Some(span),
            message,
        }) => {
            let here = std::env::current_dir().unwrap_or_default();
            let path = path.strip_prefix(here).unwrap_or(path).to_string_lossy();
            let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
            let snippet = Snippet::source(text).path(printable(&path).into_owned());
            title(message).element(snippet.annotation(AnnotationKind::Primary.span(span)))
        }
        _ => Group::with_title(title(&error.to_string())),
    };
    renderer(is_styled).render(&[group])
}

fn renderer(is_styled: bool) -> Renderer {
    if is_styled {
        Renderer::styled()
    } else {
        Renderer::plain()
    }
}
