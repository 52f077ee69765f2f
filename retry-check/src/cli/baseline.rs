//! `cargo retry-check baseline`.

use std::path::Path;

use super::{Console, Exit, Failure, check};
use crate::Breadth;
use crate::rules::wording::count;
use crate::waivers::{BASELINE_FILE, Baseline, Verdict};
use crate::workspace::{self, Workspace};

pub(super) fn run(
    manifest_path: Option<&Path>,
    all_targets: bool,
    console: &mut Console<'_>,
) -> Result<Exit, Failure> {
    let mut workspace = Workspace::load(manifest_path, all_targets)?;
    let path = workspace.root.join(BASELINE_FILE);
    let earlier = match workspace::read_optional(&path)? {
        Some(text) if Baseline::is_from_later_release(&text) => {
            Some(Baseline::parse(&path, &text)?)
        }
        // Writing the file anew is how a merge conflict in it is settled.
        Some(text) => Baseline::salvage(&text),
        None => None,
    };
    // Reading less than last time would drop the entries about tests.
    if !all_targets && earlier.as_ref().is_some_and(|earlier| earlier.all_targets) {
        workspace = Workspace::load(manifest_path, true)?;
    }
    let (_, verdict) = check::examine(&workspace, Breadth::Fastest, console)?;
    let mut baseline = Baseline::of(&verdict, workspace.all_targets);
    let has_unread = verdict
        .findings
        .iter()
        .any(|finding| finding.rule.is_unread_code());
    let change = earlier.as_ref().map(|earlier| change(earlier, &verdict));
    if let Some(earlier) = earlier.filter(|_| has_unread) {
        baseline.keep_from(earlier);
    }
    workspace::replace_file(&path, &baseline.to_text())
        .map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
    let exit = check::report_unread(&workspace, verdict, console)?;
    let mut text = format!(
        "wrote {} to {}{}; commit it\n",
        count(baseline.size(), "finding"),
        path.display(),
        change.unwrap_or_default()
    );
    if has_unread {
        text += "unread code is never baselined: mend it or allow it, then run this again\n";
    }
    console.out.print(&text)?;
    Ok(exit)
}

/// Says what rewriting the file accepts, since that may be more than its user meant.
fn change(earlier: &Baseline, verdict: &Verdict) -> String {
    let mut left = verdict.clone();
    left.findings
        .retain(|finding| !finding.rule.is_unread_code());
    earlier.apply(&mut left, true);
    format!(
        " ({} new or grown, {} gone)",
        left.findings.len(),
        left.stale_entries
    )
}
