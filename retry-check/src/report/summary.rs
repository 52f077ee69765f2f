//! The lines that close a report.

use super::Report;
use crate::rules::wording::{count, printable};
use crate::rules::{Level, RULES, Rule};

/// Each unresolved call inside an owner, if the report lists them.
pub(super) fn unresolved(report: &Report<'_>) -> impl Iterator<Item = String> {
    report
        .analysis
        .unresolved
        .iter()
        .filter(|_| report.lists_unresolved)
        .map(|step| {
            let place = &step.place;
            let line = format!(
                "unresolved: {}:{}:{}: `{}` in `{}`",
                place.file,
                place.line,
                place.column + 1,
                step.callee,
                place.function
            );
            printable(&line).into_owned()
        })
}

pub(super) fn lines(report: &Report<'_>) -> Vec<String> {
    let Report {
        workspace,
        analysis,
        verdict,
        ..
    } = report;
    let coverage = analysis.coverage;
    let mut read = format!(
        "checked {} and found {}",
        count(coverage.files, "file"),
        count(analysis.owners.len(), "retry owner")
    );
    if coverage.calls > 0 {
        read += &format!(
            "; {} of {} could not be resolved",
            coverage.unresolved_calls,
            count(coverage.calls, "call")
        );
    }
    if analysis.is_narrowed {
        read += " (`--unresolved` lists those inside owners)";
    } else if !analysis.unresolved.is_empty() && !report.lists_unresolved {
        read += &format!(
            " (`--unresolved` lists the {} inside owners)",
            analysis.unresolved.len()
        );
    }
    let mut lines = vec![read];
    if workspace.unlocked_dependencies > 0 && workspace.uses_runtime() {
        lines.push("note: dependencies that no Cargo.lock lists were not searched for `#[retry]`; run `cargo fetch`".into());
    }
    if verdict.stale_entries > 0 {
        lines.push(format!(
            "note: the baseline holds {} that no longer occurred; run `cargo retry-check baseline`",
            count(verdict.stale_entries, "finding")
        ));
    }
    lines.extend(tally(report));
    lines.push(outcome(report));
    lines
}

/// How many findings each rule has, if there are too many to take in.
fn tally(Report { verdict, .. }: &Report<'_>) -> Option<String> {
    const MIN_FINDINGS: usize = 10;
    let of_rule = |rule: &Rule| {
        let findings = verdict.findings.iter();
        let number = findings.filter(|finding| finding.rule == rule).count();
        (number > 0).then(|| format!("{number} {}", rule.name))
    };
    let parts: Vec<_> = RULES.into_iter().filter_map(of_rule).collect();
    (verdict.findings.len() >= MIN_FINDINGS).then(|| format!("by rule: {}", parts.join(", ")))
}

fn outcome(Report { verdict, .. }: &Report<'_>) -> String {
    let levels = [Level::Error, Level::Warning].map(|level| (verdict.count(level), level.name()));
    let shown = levels.iter().filter(|(number, _)| *number > 0);
    let shown: Vec<_> = shown.map(|&(number, noun)| count(number, noun)).collect();
    let mut line = match (shown.is_empty(), verdict.is_partial) {
        (true, true) => "no findings in the code that could be read".into(),
        (true, false) => "no findings".into(),
        (false, _) => shown.join(", "),
    };
    let waived = [
        (verdict.allowed, "allowed"),
        (verdict.baselined, "in the baseline"),
    ];
    let waived = waived.iter().filter(|(number, _)| *number > 0);
    let waived: Vec<_> = waived
        .map(|(number, how)| format!("{number} {how}"))
        .collect();
    if !waived.is_empty() {
        line += &format!(" ({})", waived.join(", "));
    }
    line
}
