//! `[[allow]]` entries: reading them, matching them and offering new ones.

use std::collections::{HashMap, HashSet};

use retry_policy::reader::{self, Span, Table};

use super::{Settings, key};
use crate::analysis::{Analysis, Attempts};
use crate::glob::glob_matches;
use crate::rules::{Finding, Key, Label, RULES, Rule, unused_allow};
use crate::workspace::{ConfigId, Workspace};

const KEYS: [&str; 6] = ["rule", "outer", "inner", "policy", "reason", "max_attempts"];

#[derive(Debug)]
pub(super) struct Allow {
    rule: &'static Rule,
    patterns: Key,
    reason: String,
    /// The greatest total that is waived, and where it is written.
    max_attempts: Option<(u64, Span)>,
    span: Span,
}

impl Allow {
    pub fn read(table: &Table<'_>) -> Result<Self, reader::Error> {
        table.check_keys(&KEYS)?;
        let rule = table
            .require("rule")?
            .choice(&RULES.map(|rule| (rule.name, rule)))?;
        let patterns = key::read(table)?;
        if patterns.parts().next().is_none() {
            let fault = table.error("this entry needs `outer`, `inner` or `policy`");
            return Err(fault.with_help("to turn a whole rule off, use `[rules]`"));
        }
        let ask = |fault: reader::Error| fault.with_help("say why this finding is acceptable");
        let reason = table.require("reason").map_err(ask)?;
        if reason.string()?.trim().is_empty() {
            return Err(ask(reason.error("`reason` is empty")));
        }
        let max_attempts = table.optional("max_attempts", |value| {
            let count = value.as_count().filter(|&count| count > 0);
            Ok((
                count.ok_or_else(|| value.expected("a whole number above 0"))?,
                value.entry_span(),
            ))
        })?;
        Ok(Self {
            rule,
            patterns,
            reason: reason.string()?.into(),
            max_attempts,
            span: table.span(),
        })
    }

    fn matches(&self, analysis: &Analysis, finding: &Finding) -> bool {
        if self.rule != finding.rule {
            return false;
        }
        let owners = || finding.owners.iter().map(|id| &analysis.owners[id.0]);
        let Key {
            outer,
            inner,
            policy,
        } = &finding.key;
        let outer_matches = |pattern: &str| match outer {
            Some(outer) => glob_matches(pattern, outer),
            // A finding about a policy concerns every function that uses it.
            None => {
                owners().len() > 0
                    && owners().all(|user| glob_matches(pattern, &user.place.function))
            }
        };
        let inner_matches = |pattern: &str| {
            inner
                .as_ref()
                .is_some_and(|inner| glob_matches(pattern, inner))
        };
        let policy_matches = |pattern: &str| {
            let used = owners().filter_map(|owner| Some(owner.attribute.as_ref()?.policy.as_str()));
            policy
                .as_deref()
                .into_iter()
                .chain(used)
                .any(|name| glob_matches(pattern, name))
        };
        self.patterns.outer.as_deref().is_none_or(outer_matches)
            && self.patterns.inner.as_deref().is_none_or(inner_matches)
            && self.patterns.policy.as_deref().is_none_or(policy_matches)
    }

    /// The entry's `max_attempts`, if the finding goes beyond it.
    fn exceeded_limit(&self, finding: &Finding) -> Option<&(u64, Span)> {
        let attempts = finding.size.attempts?;
        let is_within = |limit| matches!(attempts, Attempts::Limited(total) if total <= limit);
        self.max_attempts
            .as_ref()
            .filter(|(limit, _)| !is_within(*limit))
    }
}

/// Applies entries to findings and remembers which were of use.
pub(super) struct Ledger<'a> {
    workspace: &'a Workspace,
    analysis: &'a Analysis,
    settings: &'a Settings,
    /// Each file's entries by the one outer function that they name, so that a finding meets few.
    by_outer: HashMap<(ConfigId, Option<&'a str>), Vec<usize>>,
    used: HashSet<(ConfigId, usize)>,
}

impl<'a> Ledger<'a> {
    pub fn new(workspace: &'a Workspace, analysis: &'a Analysis, settings: &'a Settings) -> Self {
        let mut by_outer: HashMap<_, Vec<_>> = HashMap::new();
        for config in (0..workspace.configs.len()).map(ConfigId) {
            for (index, allow) in settings.allows(config).iter().enumerate() {
                let outer = allow
                    .patterns
                    .outer
                    .as_deref()
                    .filter(|outer| !outer.contains('*'));
                by_outer.entry((config, outer)).or_default().push(index);
            }
        }
        Self {
            workspace,
            analysis,
            settings,
            by_outer,
            used: HashSet::new(),
        }
    }

    /// The indexes of the entries of a file that could match a finding.
    fn candidates(&self, config: ConfigId, finding: &Finding) -> Vec<usize> {
        let first_user = || {
            Some(
                &*self.analysis.owners[finding.owners.first()?.0]
                    .place
                    .function,
            )
        };
        let outer = finding.key.outer.as_deref().or_else(first_user);
        let keys = outer.map(Some).into_iter().chain([None]);
        keys.filter_map(|outer| self.by_outer.get(&(config, outer)))
            .flatten()
            .copied()
            .collect()
    }

    /// Whether an entry in `scope` waives the finding. If none does, it is told how one would.
    pub fn waives(&mut self, scope: &[ConfigId], finding: &mut Finding) -> bool {
        let (mut is_waived, mut outgrown) = (false, None);
        for &config in scope {
            for index in self.candidates(config, finding) {
                let allow = &self.settings.allows(config)[index];
                if allow.matches(self.analysis, finding) {
                    self.used.insert((config, index));
                    match allow.exceeded_limit(finding) {
                        Some(limit) => outgrown = Some((config, allow, limit)),
                        None => is_waived = true,
                    }
                }
            }
        }
        match outgrown {
            _ if is_waived => {}
            Some((config, allow, (limit, span))) => {
                let text = format!("allowed only up to {limit} attempts: {}", allow.reason);
                finding
                    .related
                    .push(Label::in_config(self.workspace, config, span.clone(), text));
                match limit_line(finding) {
                    Some(line) => finding.fix("raise the limit of the `[[allow]]` entry", [line]),
                    None => finding.fix("remove `max_attempts` from the `[[allow]]` entry", []),
                }
            }
            None if *finding.rule == unused_allow::RULE => {}
            None => finding.fix("accept it, in retry.toml", entry_for(finding)),
        }
        is_waived
    }

    /// A finding for each entry that has matched nothing although its rule is on.
    pub fn unused(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for config in (0..self.workspace.configs.len()).map(ConfigId) {
            let scope: Vec<_> = [config]
                .into_iter()
                .chain(self.workspace.root_config)
                .collect();
            for (index, allow) in self.settings.allows(config).iter().enumerate() {
                let is_on = self
                    .settings
                    .level(&scope, allow.rule)
                    .unwrap_or(allow.rule.level)
                    .is_some();
                if is_on
                    && !self.used.contains(&(config, index))
                    && *allow.rule != unused_allow::RULE
                {
                    let label = Label::in_config(
                        self.workspace,
                        config,
                        allow.span.clone(),
                        "waives nothing",
                    );
                    let mut finding =
                        unused_allow::finding(label, allow.rule, allow.patterns.clone());
                    finding.config = Some(config);
                    finding.packages = self.workspace.viewers(config);
                    findings.push(finding);
                }
            }
        }
        findings
    }
}

fn entry_for(finding: &Finding) -> Vec<String> {
    let mut lines = vec![
        "[[allow]]".into(),
        format!("rule = \"{}\"", finding.rule.name),
    ];
    lines.extend(key::fields(&finding.key));
    lines.extend(limit_line(finding));
    lines.push("reason = \"why this is acceptable\"".into());
    lines
}

fn limit_line(finding: &Finding) -> Option<String> {
    match finding.size.attempts? {
        Attempts::Limited(total) if i64::try_from(total).is_ok() => {
            Some(format!("max_attempts = {total}"))
        }
        _ => None,
    }
}
