//! The rules: pure functions from a workspace and its analysis to findings.

mod context;
mod deadline_exceeded;
mod finding;
mod inner_outlives_outer;
mod nested_retry;
mod nesting;
mod no_jitter;
mod possible_nested_retry;
mod runaway_backoff;
mod short_horizon;
mod unbounded_retry;
mod unknown_policy;
mod unpackaged_policy;
mod unread_code;
mod unsafe_replay;
pub(crate) mod unused_allow;
mod unused_owner;
mod unused_policy;
pub(crate) mod wording;

use context::Context;
pub use finding::{Chain, Finding, Fix, Key, Label, Level, Overrun, Size};

use crate::analysis::Analysis;
use crate::workspace::Workspace;

/// A rule with its documentation.
#[derive(Debug)]
pub struct Rule {
    /// Its name in reports and in `retry.toml`.
    pub name: &'static str,
    /// The level of its findings, unless the rule lowers or raises it for one. `None` is off.
    pub level: Option<Level>,
    /// When a finding has another level than [`Self::level`].
    pub level_remark: Option<&'static str>,
    /// When it fires, in one sentence.
    pub summary: &'static str,
    /// The harm and the remedy, in Markdown.
    pub explanation: &'static str,
    /// The paths and contents of files that make it fire.
    pub example: &'static [(&'static str, &'static str)],
    /// The files of the example that change to silence it.
    pub correction: &'static [(&'static str, &'static str)],
    check: fn(&Context<'_>) -> Vec<Finding>,
}

/// Every rule, in the order of the documentation.
pub static RULES: [&Rule; 15] = [
    &nested_retry::RULE,
    &possible_nested_retry::RULE,
    &deadline_exceeded::RULE,
    &inner_outlives_outer::RULE,
    &unsafe_replay::RULE,
    &short_horizon::RULE,
    &unbounded_retry::RULE,
    &runaway_backoff::RULE,
    &unknown_policy::RULE,
    &unread_code::RULE,
    &unused_policy::RULE,
    &unused_allow::RULE,
    &unused_owner::RULE,
    &unpackaged_policy::RULE,
    &no_jitter::RULE,
];

impl Rule {
    /// The rule with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.into_iter().find(|rule| rule.name == name)
    }

    /// Every rule's name.
    pub fn names() -> [&'static str; RULES.len()] {
        RULES.map(|rule| rule.name)
    }

    /// Whether its findings say that code went unread, which no baseline or filter may hide.
    pub fn is_unread_code(&self) -> bool {
        *self == unread_code::RULE
    }

    /// The rule that reports the same trouble with more certainty, or else this one.
    pub fn certain_form(&'static self) -> &'static Self {
        if *self == possible_nested_retry::RULE {
            &nested_retry::RULE
        } else {
            self
        }
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// The findings of every rule, those that are off by default included, before any waiver.
pub fn run(workspace: &Workspace, analysis: &Analysis) -> Vec<Finding> {
    let context = Context::new(workspace, analysis);
    RULES
        .iter()
        .flat_map(|rule| (rule.check)(&context))
        .collect()
}
