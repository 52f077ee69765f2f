//! The JSON report.

use std::io::{self, Write};

use serde::Serialize;

use super::{Report, write_json};
use crate::analysis::{self, Analysis, Attempts, OwnerId, Step};
use crate::rules::{self, wording};
use crate::workspace::Workspace;

pub(super) const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    owners: Vec<Owner<'a>>,
    findings: Vec<Finding<'a>>,
    coverage: Coverage,
    waived: Waived,
    #[serde(skip_serializing_if = "Option::is_none")]
    unresolved: Option<Vec<Place<'a>>>,
}

#[derive(Serialize)]
pub(super) struct Place<'a> {
    function: &'a str,
    file: &'a str,
    line: u32,
    column: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    callee: Option<&'a str>,
}

#[derive(Serialize)]
pub(super) struct Owner<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    package: &'a str,
    kind: &'static str,
    attempts: Option<u64>,
    unbounded: bool,
    policy: Option<&'a str>,
    via: Vec<Place<'a>>,
    evidence: &'a str,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'static str,
    level: &'static str,
    message: &'a str,
    file: &'a str,
    line: u32,
    column: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<&'a str>,
    #[serde(flatten)]
    chain: Option<Chain<'a>>,
    #[serde(flatten)]
    total: Option<Total>,
    #[serde(flatten)]
    overrun: Option<Overrun>,
    related: Vec<Remark<'a>>,
    notes: &'a [String],
    fixes: Vec<Fix<'a>>,
}

#[derive(Serialize)]
struct Chain<'a> {
    outer: Owner<'a>,
    inner: Owner<'a>,
    path: Vec<Place<'a>>,
}

#[derive(Serialize)]
struct Total {
    total_attempts: Option<u64>,
}

#[derive(Serialize)]
struct Overrun {
    worst_case_ms: Option<u64>,
    deadline_ms: u64,
}

#[derive(Serialize)]
struct Remark<'a> {
    file: &'a str,
    line: u32,
    message: &'a str,
}

#[derive(Serialize)]
struct Fix<'a> {
    advice: &'a str,
    paste: Option<String>,
}

#[derive(Serialize)]
struct Coverage {
    files: usize,
    calls: usize,
    unresolved_calls: usize,
    unlocked_dependencies: usize,
}

#[derive(Serialize)]
struct Waived {
    allowed: usize,
    baselined: usize,
    stale_baseline_entries: usize,
}

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Report {
        workspace,
        analysis,
        verdict,
        ..
    } = *report;
    let analysis::Coverage {
        files,
        calls,
        unresolved_calls,
        ..
    } = analysis.coverage;
    let document = Document {
        version: VERSION,
        owners: owners(workspace, analysis),
        findings: verdict
            .findings
            .iter()
            .map(|found| finding(workspace, analysis, found))
            .collect(),
        coverage: Coverage {
            files,
            calls,
            unresolved_calls,
            unlocked_dependencies: workspace.unlocked_dependencies,
        },
        waived: Waived {
            allowed: verdict.allowed,
            baselined: verdict.baselined,
            stale_baseline_entries: verdict.stale_entries,
        },
        unresolved: report.lists_unresolved.then(|| steps(&analysis.unresolved)),
    };
    write_json(&document, out)
}

pub(super) fn owners<'a>(workspace: &'a Workspace, analysis: &'a Analysis) -> Vec<Owner<'a>> {
    analysis
        .owners
        .iter()
        .map(|found| owner(workspace, found))
        .collect()
}

pub(super) fn steps(steps: &[Step]) -> Vec<Place<'_>> {
    steps
        .iter()
        .map(|step| Place {
            callee: Some(&step.callee),
            ..place(&step.place)
        })
        .collect()
}

pub(super) fn number(attempts: Attempts) -> Option<u64> {
    match attempts {
        Attempts::Limited(count) => Some(count),
        Attempts::Unknown | Attempts::Unbounded => None,
    }
}

fn place(place: &analysis::Place) -> Place<'_> {
    Place {
        function: &place.function,
        file: &place.file,
        line: place.line,
        column: place.column + 1,
        callee: None,
    }
}

fn owner<'a>(workspace: &'a Workspace, owner: &'a analysis::Owner) -> Owner<'a> {
    Owner {
        place: place(&owner.place),
        package: &workspace.packages[owner.package.0].name,
        kind: wording::kind(owner.kind),
        attempts: number(owner.attempts),
        unbounded: owner.attempts == Attempts::Unbounded,
        policy: owner
            .attribute
            .as_ref()
            .map(|attribute| attribute.policy.as_str()),
        via: owner.via.iter().map(place).collect(),
        evidence: &owner.evidence,
    }
}

fn finding<'a>(
    workspace: &'a Workspace,
    analysis: &'a Analysis,
    finding: &'a rules::Finding,
) -> Finding<'a> {
    let owner = |id: OwnerId| owner(workspace, &analysis.owners[id.0]);
    let at = &finding.primary.place;
    let remarks = finding
        .related
        .iter()
        .filter(|label| !label.text.is_empty());
    Finding {
        rule: finding.rule.name,
        level: finding.level.name(),
        message: &finding.message,
        file: &at.file,
        line: at.line,
        column: at.column + 1,
        policy: finding.key.policy.as_deref(),
        chain: finding.chain.as_ref().map(|chain| Chain {
            outer: owner(chain.outer),
            inner: owner(chain.inner),
            path: steps(&chain.path),
        }),
        total: finding.size.attempts.map(|attempts| Total {
            total_attempts: number(attempts),
        }),
        overrun: finding.overrun.map(|overrun| Overrun {
            worst_case_ms: overrun.worst_case.map(wording::milliseconds),
            deadline_ms: wording::milliseconds(overrun.limit),
        }),
        related: remarks
            .map(|label| Remark {
                file: &label.place.file,
                line: label.place.line,
                message: &label.text,
            })
            .collect(),
        notes: &finding.notes,
        fixes: (finding.fixes.iter())
            .map(|fix| Fix {
                advice: &fix.advice,
                paste: (!fix.paste.is_empty()).then(|| fix.paste.join("\n")),
            })
            .collect(),
    }
}
