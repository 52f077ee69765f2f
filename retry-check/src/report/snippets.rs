//! Excerpts of source with labels under them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Element, Origin, Snippet};

use crate::rules::wording::printable;
use crate::rules::{Finding, Label};
use crate::workspace::{LineIndex, Workspace, read_source};

/// How many lines apart two labels may be and still share an excerpt.
const MAX_GAP: u32 = 200;

/// The files that findings point into.
pub(super) struct Sources(HashMap<Arc<str>, Option<Source>>);

struct Source {
    text: String,
    lines: LineIndex,
}

impl Sources {
    pub fn read<'a>(workspace: &Workspace, findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut sources = HashMap::new();
        for label in findings.flat_map(Finding::labels) {
            let file = &label.place.file;
            sources.entry(file.clone()).or_insert_with(|| {
                let text = read_source(&workspace.root.join(&**file)).ok()?;
                Some(Source {
                    lines: LineIndex::new(&text),
                    text,
                })
            });
        }
        Self(sources)
    }

    /// The excerpts of a finding: its trail in the order of the calls, then the other evidence.
    pub fn excerpts<'a>(&'a self, finding: &'a Finding) -> Vec<Element<'a>> {
        let mut runs: Vec<Vec<&Label>> = vec![vec![&finding.primary]];
        for label in &finding.trail {
            match runs.last_mut() {
                Some(run)
                    if run.last().is_some_and(|last| {
                        is_near(last, label) && last.place.line <= label.place.line
                    }) =>
                {
                    run.push(label)
                }
                _ => runs.push(vec![label]),
            }
        }
        for label in &finding.related {
            let gap = |run: &&mut Vec<&Label>| {
                run.iter()
                    .filter(|shown| is_near(shown, label))
                    .map(|shown| shown.place.line.abs_diff(label.place.line))
                    .min()
                    .unwrap_or(u32::MAX)
            };
            match runs
                .iter_mut()
                .min_by_key(gap)
                .filter(|run| gap(run) < u32::MAX)
            {
                Some(run) => run.push(label),
                None => runs.push(vec![label]),
            }
        }
        runs.iter()
            .flat_map(|run| self.excerpt(run, &finding.primary))
            .collect()
    }

    fn excerpt<'a>(&'a self, run: &[&'a Label], primary: &Label) -> Vec<Element<'a>> {
        let source = self.0.get(&run[0].place.file).and_then(Option::as_ref);
        match source.and_then(|source| source.excerpt(run, primary)) {
            Some(excerpt) => vec![excerpt],
            None => run.iter().flat_map(|label| without_source(label)).collect(),
        }
    }
}

fn is_near(left: &Label, right: &Label) -> bool {
    left.place.file == right.place.file && left.place.line.abs_diff(right.place.line) <= MAX_GAP
}

fn without_source(label: &Label) -> Vec<Element<'_>> {
    let origin = Origin::path(printable(&label.place.file)).line(label.place.line as usize);
    let remark = annotate_snippets::Level::NOTE.message(printable(&label.text));
    [origin.into()]
        .into_iter()
        .chain((!label.text.is_empty()).then(|| remark.into()))
        .collect()
}

impl Source {
    fn excerpt<'a>(&'a self, run: &[&'a Label], primary: &Label) -> Option<Element<'a>> {
        let lines = || run.iter().map(|label| label.place.line);
        let first = lines().min()?;
        let (start, end) = (
            self.lines.bytes_of(first)?.start,
            self.lines.bytes_of(lines().max()?)?.end,
        );
        let mut snippet = Snippet::source(&self.text[start..end])
            .path(printable(&run[0].place.file))
            .line_start(first as usize);
        for &label in run {
            let kind = if std::ptr::eq(label, primary) {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            let bytes = self.bytes_under(label)?;
            let text = (!label.text.is_empty()).then(|| printable(&label.text));
            snippet = snippet.annotation(
                kind.span(bytes.start - start..bytes.end - start)
                    .label(text),
            );
        }
        Some(snippet.into())
    }

    fn bytes_under(&self, label: &Label) -> Option<Range<usize>> {
        let bytes = self.lines.bytes_of(label.place.line)?;
        let line = self.text[bytes.clone()].trim_end();
        let offset = |text: &str, characters| {
            text.char_indices()
                .nth(characters)
                .map_or(text.len(), |(at, _)| at)
        };
        let column = offset(line, label.place.column as usize);
        let rest = &line[column..];
        let length = label
            .width
            .map_or_else(|| token_length(rest), |width| offset(rest, width));
        Some(bytes.start + column..bytes.start + column + length)
    }
}

/// The length in bytes of the name, string or attribute that `text` starts with.
fn token_length(text: &str) -> usize {
    let through = |found: Option<usize>| found.map_or(text.len(), |at| at + 1);
    match text.chars().next() {
        None => 0,
        Some('#') if text.starts_with("#[") => {
            through(text.find(")]").map(|at| at + 1).or(text.find(']')))
        }
        Some('"') => through(text[1..].find('"').map(|at| at + 1)),
        Some(first) => {
            let name = text.strip_prefix("r#").unwrap_or(text);
            let after = name.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            (text.len() - after.len()).max(first.len_utf8())
        }
    }
}
