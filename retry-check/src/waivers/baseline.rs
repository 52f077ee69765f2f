//! `retry-baseline.toml`: the findings that a team has not got round to.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use retry_policy::reader::{self, Document, Table, Value};

use super::{Verdict, key};
use crate::analysis::Attempts;
use crate::rules::{Finding, Key, Label, Rule, Size, wording};
use crate::workspace::Error;

/// The baseline's name, at the root of the workspace.
pub const BASELINE_FILE: &str = "retry-baseline.toml";

const VERSION: u64 = 1;

const HEADER: &str = "\
# Findings that `cargo retry-check` lets pass; new and grown ones still fail.
# `cargo retry-check baseline` writes this file, and so settles a merge conflict in it.
";

const ENTRY_KEYS: [&str; 7] = [
    "rule",
    "outer",
    "inner",
    "policy",
    "attempts",
    "known_factor",
    "gap_ms",
];

/// What Git puts at the start of the lines around the sides of a conflict.
const CONFLICT_MARKS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

/// How many other sites under a finding's key are pointed out.
const SHOWN_SITES: usize = 5;

/// Accepted findings, one entry for each site.
#[derive(Debug, Default)]
pub struct Baseline {
    /// Whether tests and examples were read for it.
    pub all_targets: bool,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    /// As text, because a rule may have been retired since the file was written.
    rule: String,
    key: Key,
    size: Size,
}

/// The entries and the findings under one key, the latter by index.
#[derive(Default)]
struct Group<'a> {
    entries: Vec<&'a Entry>,
    findings: Vec<usize>,
}

impl Baseline {
    /// The baseline that waives all of a verdict but unread code.
    pub fn of(verdict: &Verdict, all_targets: bool) -> Self {
        let findings = verdict
            .findings
            .iter()
            .filter(|finding| !finding.rule.is_unread_code());
        let entries = findings.map(|finding| Entry {
            rule: finding.rule.name.into(),
            key: finding.key.clone(),
            size: finding.size,
        });
        Self {
            all_targets,
            entries: entries.collect(),
        }
    }

    /// Reads `text`, the contents of the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        Self::read(text).map_err(|fault| {
            let fault = conflict(text).unwrap_or(fault);
            let help = match fault.help.clone() {
                Some(help) => help,
                None => "run `cargo retry-check baseline` to write it anew".into(),
            };
            Error::at(path, text, fault.with_help(help))
        })
    }

    /// What can be read of a file that is about to be replaced: of a merge conflict, every side.
    pub fn salvage(text: &str) -> Option<Self> {
        let lines = text
            .split_inclusive('\n')
            .filter(|line| !is_conflict_mark(line));
        Self::read(&lines.collect::<String>()).ok()
    }

    /// Whether `text` is in a later format, which this release must not overwrite.
    pub fn is_from_later_release(text: &str) -> bool {
        Document::parse(text).is_ok_and(|document| {
            document
                .root()
                .get("version")
                .and_then(|value| value.as_count())
                > Some(VERSION)
        })
    }

    fn read(text: &str) -> Result<Self, reader::Error> {
        let document = Document::parse(text)?;
        let root = document.root();
        let version = root.require("version")?;
        if Self::is_later(&version)? {
            return Err(version
                .error("a later release wrote this file")
                .with_help("update cargo-retry-check"));
        }
        root.check_keys(&["version", "all_targets", "findings"])?;
        let all_targets = root
            .optional("all_targets", Value::boolean)?
            .unwrap_or(false);
        let entries = root.require("findings")?.array()?;
        let entries = entries.iter().map(|entry| Entry::read(&entry.table()?));
        Ok(Self {
            all_targets,
            entries: entries.collect::<Result<_, _>>()?,
        })
    }

    fn is_later(version: &Value<'_>) -> Result<bool, reader::Error> {
        Ok(u64::from(version.count(1, u32::MAX)?) > VERSION)
    }

    /// How many findings it waives.
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    /// Adds the entries of `earlier` beyond those that this baseline has under the same key.
    pub fn keep_from(&mut self, earlier: Self) {
        let mut present: BTreeMap<_, usize> = BTreeMap::new();
        for entry in &self.entries {
            *present
                .entry((entry.rule.clone(), entry.key.clone()))
                .or_default() += 1;
        }
        for entry in earlier.entries {
            match present.get_mut(&(entry.rule.clone(), entry.key.clone())) {
                Some(count @ 1..) => *count -= 1,
                _ => self.entries.push(entry),
            }
        }
    }

    /// The file's text: sorted, and one line for each entry, so that branches merge line by line.
    pub fn to_text(&self) -> String {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|entry| (&entry.key, &entry.rule, entry.size.rank()));
        let mut text = format!("{HEADER}version = {VERSION}\n");
        if self.all_targets {
            text += "all_targets = true\n";
        }
        text += "findings = [\n";
        for entry in entries {
            let _ = writeln!(text, "  {{ {} }},", entry.fields().join(", "));
        }
        text + "]\n"
    }

    /// Takes out of a verdict the findings that are neither new nor grown.
    pub fn apply(&self, verdict: &mut Verdict, all_targets: bool) {
        let mut groups: BTreeMap<(&str, Key), Group<'_>> = BTreeMap::new();
        for entry in &self.entries {
            let rule =
                Rule::named(&entry.rule).map_or(&*entry.rule, |rule| rule.certain_form().name);
            groups
                .entry((rule, entry.key.clone()))
                .or_default()
                .entries
                .push(entry);
        }
        for (index, finding) in verdict.findings.iter().enumerate() {
            let group = groups.get_mut(&(finding.rule.certain_form().name, finding.key.clone()));
            if let Some(group) = group.filter(|_| !finding.rule.is_unread_code()) {
                group.findings.push(index);
            }
        }
        let mut is_waived = vec![false; verdict.findings.len()];
        let stale = groups
            .into_values()
            .map(|group| group.settle(&mut verdict.findings, &mut is_waived));
        let stale = stale.sum();
        // An entry is only stale if the code that it is about was read.
        if !verdict.is_partial && all_targets >= self.all_targets {
            verdict.stale_entries = stale;
        }
        verdict.baselined = is_waived.iter().filter(|&&waived| waived).count();
        let mut is_waived = is_waived.into_iter();
        verdict.findings.retain(|_| is_waived.next() == Some(false));
    }
}

impl Group<'_> {
    /// Gives each finding, largest first, the least entry that covers it. Returns how many entries
    /// are left with no finding to answer for.
    fn settle(mut self, findings: &mut [Finding], is_waived: &mut [bool]) -> usize {
        let (recorded, found) = (self.entries.len(), self.findings.len());
        self.entries.sort_by_key(|entry| entry.size.rank());
        // A certain finding goes first, because fewer entries can cover it.
        self.findings.sort_by_key(|&index| {
            let Finding { rule, size, .. } = findings[index];
            (rule != rule.certain_form(), Reverse(size.rank()))
        });
        for &index in &self.findings {
            let Finding { rule, size, .. } = findings[index];
            let least = self
                .entries
                .partition_point(|entry| entry.size.rank() < size.rank());
            let covers =
                |entry: &&Entry| entry.rule == rule.name || entry.rule == rule.certain_form().name;
            if let Some(offset) = self.entries[least..].iter().position(covers) {
                self.entries.remove(least + offset);
                is_waived[index] = true;
            }
        }
        let waived = self
            .findings
            .iter()
            .filter(|&&index| is_waived[index])
            .take(SHOWN_SITES);
        let site = |finding: &Finding| {
            finding
                .trail
                .last()
                .unwrap_or(&finding.primary)
                .place
                .clone()
        };
        let sites: Vec<_> = waived
            .map(|&index| {
                (
                    findings[index].primary.place.clone(),
                    site(&findings[index]),
                )
            })
            .collect();
        for &index in self.findings.iter().filter(|&&index| !is_waived[index]) {
            let finding = &mut findings[index];
            match self.entries.pop() {
                Some(entry) => finding.notes.push(entry.outgrown_by(finding)),
                None => {
                    let recorded = wording::count(recorded, "such finding");
                    finding.notes.push(format!(
                        "the baseline has {recorded}, and there are now {found}"
                    ));
                    for (start, end) in &sites {
                        let place = if *start == finding.primary.place {
                            end
                        } else {
                            start
                        };
                        finding
                            .related
                            .push(Label::new(place, "the new one may be this one instead"));
                    }
                }
            }
        }
        self.entries.len()
    }
}

impl Entry {
    fn read(table: &Table<'_>) -> Result<Self, reader::Error> {
        table.check_keys(&ENTRY_KEYS)?;
        let count = |value: &Value<'_>| {
            value
                .as_count()
                .ok_or_else(|| value.expected("a whole number"))
        };
        let attempts = table.optional("attempts", |value| match value.as_str() {
            Some(_) => value.choice(&[
                ("unknown", Attempts::Unknown),
                ("unbounded", Attempts::Unbounded),
            ]),
            None => count(value).map(|count| Attempts::Limited(widen(count))),
        })?;
        Ok(Self {
            rule: table.require("rule")?.string()?.into(),
            key: key::read(table)?,
            size: Size {
                attempts,
                known_factor: widen(table.optional("known_factor", count)?.unwrap_or(0)),
                gap_ms: table.optional("gap_ms", count)?.unwrap_or(0),
            },
        })
    }

    fn fields(&self) -> Vec<String> {
        let mut fields = vec![format!("rule = {}", wording::quoted(&self.rule))];
        fields.extend(key::fields(&self.key));
        fields.extend(self.size.attempts.map(|attempts| match attempts {
            Attempts::Limited(count) => format!("attempts = {}", count.min(LARGEST)),
            other => format!("attempts = \"{}\"", wording::factor(other)),
        }));
        let measures = [
            ("known_factor", self.size.known_factor),
            ("gap_ms", self.size.gap_ms),
        ];
        let measures = measures.into_iter().filter(|(_, value)| *value > 0);
        fields.extend(measures.map(|(name, value)| format!("{name} = {}", value.min(LARGEST))));
        fields
    }

    fn outgrown_by(&self, finding: &Finding) -> String {
        let Size {
            attempts,
            known_factor,
            gap_ms,
        } = self.size;
        let was = match attempts {
            _ if self.size.rank() >= finding.size.rank() => format!("as `{}`", self.rule),
            Some(attempts) if known_factor > 0 => format!(
                "with {known_factor} × {} attempts",
                wording::factor(attempts)
            ),
            Some(attempts) => format!("with {}", wording::attempts(attempts)),
            None => format!("with a gap of {gap_ms}ms"),
        };
        format!("this has grown: the baseline has it {was}")
    }
}

/// The first sign of a merge conflict, which says more than the syntax error that it causes.
fn conflict(text: &str) -> Option<reader::Error> {
    let mark = CONFLICT_MARKS[0];
    let start = text.find(&format!("\n{mark}"))? + 1;
    Some(reader::Error::new(
        text,
        start..start + mark.len(),
        "this file has a merge conflict",
    ))
}

fn is_conflict_mark(line: &str) -> bool {
    CONFLICT_MARKS.iter().any(|mark| line.starts_with(mark))
}

/// TOML's largest integer, which stands for any count from there up.
const LARGEST: u64 = i64::MAX as u64;

fn widen(count: u64) -> u64 {
    if count >= LARGEST { u64::MAX } else { count }
}
