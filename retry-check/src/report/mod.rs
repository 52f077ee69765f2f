//! Renders a verdict, the owners and the rules' documentation.

mod digest;
pub mod documentation;
mod github;
mod human;
mod json;
pub mod owners;
mod sarif;
mod snippets;
mod summary;

use std::io::{self, Write};

pub use human::{render_error, write_findings};

use crate::analysis::Analysis;
use crate::rules::{Finding, wording};
use crate::waivers::Verdict;
use crate::workspace::Workspace;

/// The formats of a check's report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Diagnostics like the compiler's
    #[default]
    Human,
    /// One JSON object with owners, findings and coverage
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// The result of a check, ready to be written.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    /// What was checked.
    pub workspace: &'a Workspace,
    /// What was established.
    pub analysis: &'a Analysis,
    /// What is reported.
    pub verdict: &'a Verdict,
    /// Whether the workspace is known to have a baseline.
    pub has_baseline: bool,
    /// Whether to list the unresolved calls inside owners.
    pub lists_unresolved: bool,
    /// Whether the human format shows every finding in full.
    pub is_verbose: bool,
    /// Whether the human format uses colour.
    pub is_styled: bool,
}

impl Report<'_> {
    /// Writes the report in one format.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Human => human::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Github => github::write(self, out),
        }
    }
}

/// A finding's evidence and advice as lines of plain text, for formats that show no source.
fn details(finding: &Finding) -> Vec<String> {
    let mut lines: Vec<_> = finding
        .labels()
        .filter(|label| !label.text.is_empty())
        .map(|label| format!("{}:{}: {}", label.place.file, label.place.line, label.text))
        .collect();
    lines.extend(advice(finding));
    lines
        .iter()
        .map(|line| wording::printable(line).into_owned())
        .collect()
}

fn advice(finding: &Finding) -> Vec<String> {
    let mut lines: Vec<_> = finding
        .notes
        .iter()
        .map(|note| format!("note: {note}"))
        .collect();
    for index in 0..finding.fixes.len() {
        lines.extend(fix_lines(finding, index).enumerate().map(|(n, line)| {
            if n == 0 {
                format!("help: {line}")
            } else {
                line
            }
        }));
    }
    lines
}

/// One fix: its advice, then what to paste, indented.
fn fix_lines(finding: &Finding, index: usize) -> impl Iterator<Item = String> {
    let fix = &finding.fixes[index];
    let or = if index == 0 { "" } else { "or " };
    let colon = if fix.paste.is_empty() { "" } else { ":" };
    let paste = fix.paste.iter().map(|line| format!("    {line}"));
    [format!("{or}{}{colon}", fix.advice)]
        .into_iter()
        .chain(paste)
}

fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
