//! Which findings a long report shows in full.

use crate::rules::Finding;

/// How many diagnostics are shown with their source and fixes.
const MAX_IN_FULL: usize = 20;

/// From this many on, the findings of one rule about one outer owner share a diagnostic.
const MIN_SHARING: usize = 4;

/// One diagnostic.
pub(super) struct Entry<'a> {
    pub finding: &'a Finding,
    /// The lesser findings that it stands for too.
    pub siblings: &'a [Finding],
    /// False for a title and a place only.
    pub is_full: bool,
}

pub(super) fn in_full(findings: &[Finding]) -> Vec<Entry<'_>> {
    let entry = |finding| Entry {
        finding,
        siblings: &[],
        is_full: true,
    };
    findings.iter().map(entry).collect()
}

/// `findings` are in a verdict's order, which puts the largest of one owner first.
pub(super) fn abridged(findings: &[Finding]) -> Vec<Entry<'_>> {
    let share_an_owner = |left: &Finding, right: &Finding| {
        !left.trail.is_empty()
            && (left.rule, left.level, &left.primary.place)
                == (right.rule, right.level, &right.primary.place)
    };
    let mut entries = Vec::new();
    for group in findings.chunk_by(share_an_owner) {
        match group {
            [finding, siblings @ ..] if group.len() >= MIN_SHARING => entries.push(Entry {
                finding,
                siblings,
                is_full: true,
            }),
            _ => entries.extend(in_full(group)),
        }
    }
    for entry in entries.iter_mut().skip(MAX_IN_FULL) {
        entry.is_full = false;
    }
    entries
}
