//! What turns findings into a verdict: `[rules]`, `[[allow]]`, the baseline and the flags.

mod allow;
mod baseline;
mod key;
mod settings;

use std::cmp::Reverse;

pub use baseline::{BASELINE_FILE, Baseline};
pub use settings::Settings;

use crate::analysis::Analysis;
use crate::rules::{Finding, Level};
use crate::workspace::{PackageId, Workspace};

/// The findings that remain, and how many were waived.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Errors first, then by place, then the largest.
    pub findings: Vec<Finding>,
    /// How many findings `[[allow]]` entries waived.
    pub allowed: usize,
    /// How many the baseline waived.
    pub baselined: usize,
    /// How many entries of the baseline matched nothing.
    pub stale_entries: usize,
    /// Whether some code went unread, even if that was waived.
    pub is_partial: bool,
}

impl Verdict {
    /// Applies `[rules]` and `[[allow]]` to what the rules found.
    pub fn new(
        workspace: &Workspace,
        analysis: &Analysis,
        settings: &Settings,
        found: Vec<Finding>,
    ) -> Self {
        let is_partial = found.iter().any(|finding| finding.rule.is_unread_code());
        let mut verdict = Self {
            is_partial,
            ..Self::default()
        };
        let mut allows = allow::Ledger::new(workspace, analysis, settings);
        verdict.admit(workspace, settings, &mut allows, found);
        // Unread code may hold what an entry waives, unless its loss has been accepted.
        if !verdict
            .findings
            .iter()
            .any(|finding| finding.rule.is_unread_code())
        {
            let unused = allows.unused();
            verdict.admit(workspace, settings, &mut allows, unused);
        }
        verdict.sort();
        verdict
    }

    fn admit(
        &mut self,
        workspace: &Workspace,
        settings: &Settings,
        allows: &mut allow::Ledger<'_>,
        found: Vec<Finding>,
    ) {
        for mut finding in found {
            let scope = settings::scope(workspace, &finding);
            let default = finding.rule.level.map(|_| finding.level);
            let Some(level) = settings.level(&scope, finding.rule).unwrap_or(default) else {
                continue;
            };
            finding.level = level;
            if allows.waives(&scope, &mut finding) {
                self.allowed += 1;
            } else {
                self.findings.push(finding);
            }
        }
    }

    /// Keeps only the findings that concern one of these packages, or all packages.
    pub fn keep_packages(&mut self, selected: &[PackageId]) {
        self.findings.retain(|finding| {
            finding.packages.is_empty() || finding.packages.iter().any(|id| selected.contains(id))
        });
    }

    /// Makes every warning an error.
    pub fn deny_warnings(&mut self) {
        self.findings
            .iter_mut()
            .for_each(|finding| finding.level = Level::Error);
        self.sort();
    }

    /// How many findings have this level.
    pub fn count(&self, level: Level) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.level == level)
            .count()
    }

    fn sort(&mut self) {
        fn order(finding: &Finding) -> impl Ord {
            let end = finding.trail.last().map(|label| &label.place);
            (
                finding.level,
                &finding.primary.place,
                finding.rule.name,
                Reverse(finding.size.rank()),
                end,
                &finding.message,
            )
        }
        self.findings
            .sort_by(|left, right| order(left).cmp(&order(right)));
    }
}
