//! Diagnostics in the compiler's style.

use std::io::{self, Write};

use annotate_snippets::{
    AnnotationKind, Element, Group, Level as Severity, Origin, Renderer, Snippet,
};
use rayon::prelude::*;

use super::digest::{self, Entry};
use super::snippets::Sources;
use super::{Report, fix_lines, summary};
use crate::analysis::Attempts;
use crate::rules::wording::{self, count, printable};
use crate::rules::{Finding, Level};
use crate::workspace::{Error, Workspace};

/// How many diagnostics are rendered, in parallel, before they are written.
const BATCH: usize = 256;

/// How many further owners are named under a finding.
const SHOWN_SIBLINGS: usize = 20;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let verdict = report.verdict;
    let entries = match report.is_verbose {
        true => digest::in_full(&verdict.findings),
        false => digest::abridged(&verdict.findings),
    };
    write_entries(report.workspace, &entries, report.is_styled, out)?;
    let abridged = verdict.findings.len() - entries.iter().filter(|entry| entry.is_full).count();
    if abridged > 0 {
        writeln!(
            out,
            "note: {} abridged; `--verbose` shows each in full, and `-p` picks a package",
            count(abridged, "finding")
        )?;
    }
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
    write_entries(workspace, &digest::in_full(findings), is_styled, out)
}

fn write_entries(
    workspace: &Workspace,
    entries: &[Entry<'_>],
    is_styled: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let in_full = entries.iter().filter(|entry| entry.is_full);
    let sources = Sources::read(workspace, in_full.map(|entry| entry.finding));
    let renderer = renderer(is_styled);
    let render = |entry| renderer.render(&[diagnostic(entry, &sources)]);
    for batch in entries.chunks(BATCH) {
        for text in batch.par_iter().map(render).collect::<Vec<_>>() {
            writeln!(out, "{text}\n")?;
        }
    }
    Ok(())
}

fn diagnostic<'a>(entry: &Entry<'a>, sources: &'a Sources) -> Group<'a> {
    let finding = entry.finding;
    let severity = match finding.level {
        Level::Error => Severity::ERROR,
        Level::Warning => Severity::WARNING,
    };
    let title = severity
        .primary_title(printable(&finding.message))
        .id(finding.rule.name);
    if !entry.is_full {
        let place = &finding.primary.place;
        let origin = Origin::path(printable(&place.file))
            .line(place.line as usize)
            .char_column(place.column as usize + 1);
        return title.element(origin).elements(siblings(entry.siblings));
    }
    let notes = finding.notes.iter();
    let fixes = (0..finding.fixes.len()).map(|index| {
        let lines: Vec<_> = fix_lines(finding, index)
            .map(|line| printable(&line).into_owned())
            .collect();
        Severity::HELP.message(lines.join("\n"))
    });
    title
        .elements(sources.excerpts(finding))
        .elements(notes.map(|note| Severity::NOTE.message(printable(note))))
        .elements(siblings(entry.siblings))
        .elements(fixes)
}

/// A note with a line for each further finding about the same outer owner.
fn siblings(findings: &[Finding]) -> Option<Element<'_>> {
    let line = |finding: &Finding| {
        let place = &finding.trail.last()?.place;
        let mut line = format!(
            "    `{}` at {}:{}",
            wording::item(&place.function),
            place.file,
            place.line
        );
        if let Some(total @ (Attempts::Limited(_) | Attempts::Unbounded)) = finding.size.attempts {
            line += &format!(": {} in all", wording::attempts(total));
        }
        Some(printable(&line).into_owned())
    };
    let mut lines = vec![format!(
        "it reaches {}, each a finding too:",
        count(findings.len(), "more owner")
    )];
    lines.extend(findings.iter().take(SHOWN_SIBLINGS).filter_map(line));
    if findings.len() > SHOWN_SIBLINGS {
        lines.push("    …".into());
    }
    (!findings.is_empty()).then(|| Severity::NOTE.message(lines.join("\n")).into())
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
