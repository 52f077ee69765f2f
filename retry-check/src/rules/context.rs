//! What the rules look things up in.

use std::collections::HashMap;
use std::time::Duration;

use retry_policy::reader::DeclaredPolicy;
use retry_policy::{Fallback, Policy};

use super::{Finding, Label, Rule, wording};
use crate::analysis::{Analysis, Owner, OwnerId, Step};
use crate::workspace::{ConfigId, PackageId, Workspace};

pub(super) struct Context<'a> {
    pub workspace: &'a Workspace,
    pub analysis: &'a Analysis,
    /// The attributes that name each policy, in any package.
    users: HashMap<(ConfigId, &'a str), Vec<OwnerId>>,
    /// What each owner's fallback adds to its worst case.
    fallbacks: Vec<Fallback>,
    /// For each `retry.toml`, the members that see it.
    viewers: Vec<Vec<PackageId>>,
}

/// A policy and the file that declares it.
#[derive(Clone, Copy)]
pub(super) struct Declaration<'a> {
    pub config: ConfigId,
    pub name: &'a str,
    pub policy: Policy<'a>,
    declared: &'a DeclaredPolicy,
    workspace: &'a Workspace,
}

impl<'a> Context<'a> {
    pub fn new(workspace: &'a Workspace, analysis: &'a Analysis) -> Self {
        let mut users: HashMap<_, Vec<_>> = HashMap::new();
        for (index, owner) in analysis.owners.iter().enumerate() {
            if let Some(attribute) = &owner.attribute {
                users
                    .entry((attribute.config, &*attribute.policy))
                    .or_default()
                    .push(OwnerId(index));
            }
        }
        let mut viewers = vec![Vec::new(); workspace.configs.len()];
        for (id, package) in workspace.members() {
            package
                .configs
                .iter()
                .for_each(|config| viewers[config.0].push(id));
        }
        let fallbacks = vec![Fallback::None; analysis.owners.len()];
        let mut context = Self {
            workspace,
            analysis,
            users,
            fallbacks,
            viewers,
        };
        context.measure_fallbacks();
        context
    }

    /// Visits owners after those that their fallbacks reach. In a cycle the last counts as bare.
    fn measure_fallbacks(&mut self) {
        let mut entered = vec![false; self.fallbacks.len()];
        let mut pending: Vec<_> = (0..entered.len())
            .rev()
            .map(|id| (OwnerId(id), false))
            .collect();
        while let Some((id, is_ready)) = pending.pop() {
            let attribute = self.owner(id).attribute.as_ref();
            let Some(fallback) = attribute.and_then(|attribute| attribute.fallback.as_ref()) else {
                continue;
            };
            if is_ready {
                let longest = fallback
                    .owners
                    .iter()
                    .filter_map(|&inner| self.longest_call(inner));
                self.fallbacks[id.0] = longest.max().map_or(Fallback::OneAttempt, Fallback::Owner);
            } else if !std::mem::replace(&mut entered[id.0], true) {
                pending.push((id, true));
                pending.extend(fallback.owners.iter().map(|&inner| (inner, false)));
            }
        }
    }

    pub fn owner(&self, id: OwnerId) -> &'a Owner {
        &self.analysis.owners[id.0]
    }

    pub fn is_member(&self, package: PackageId) -> bool {
        self.workspace.packages[package.0].is_member
    }

    /// Whether some code went unread, so that what seems unused may not be.
    pub fn has_unread_code(&self) -> bool {
        !self.analysis.unread.is_empty() || !self.workspace.unread.is_empty()
    }

    /// The owners that findings may be about.
    pub fn member_owners(&self) -> impl Iterator<Item = (OwnerId, &'a Owner)> {
        let owners = (0..).map(OwnerId).zip(&self.analysis.owners);
        owners.filter(|(_, owner)| self.is_member(owner.package))
    }

    /// The policies that some member sees.
    pub fn policies(&self) -> impl Iterator<Item = Declaration<'a>> {
        let workspace = self.workspace;
        let configs = (0..).map(ConfigId).zip(&workspace.configs);
        configs
            .filter(|(id, _)| !self.viewers[id.0].is_empty())
            .flat_map(move |(id, config)| {
                let declared = config.policies.policies().iter();
                declared.map(move |declared| Declaration::new(workspace, id, declared))
            })
    }

    /// The policy of a `#[retry]`.
    pub fn policy_of(&self, id: OwnerId) -> Option<Declaration<'a>> {
        let attribute = self.owner(id).attribute.as_ref()?;
        let declared = self.workspace.configs[attribute.config.0]
            .policies
            .get(&attribute.policy)?;
        Some(Declaration::new(self.workspace, attribute.config, declared))
    }

    /// The policy of a `#[retry]`, if the workspace's authors can change it.
    pub fn editable_policy_of(&self, id: OwnerId) -> Option<Declaration<'a>> {
        self.policy_of(id)
            .filter(|policy| !self.viewers[policy.config.0].is_empty())
    }

    /// `name` with `suffix` added until no policy that the package sees is so called.
    pub fn free_policy_name(&self, package: PackageId, name: &str, suffix: &str) -> String {
        let mut name = format!("{name}{suffix}");
        while self.workspace.policy(package, &name).is_some() {
            name += suffix;
        }
        name
    }

    pub fn users(&self, policy: Declaration<'a>) -> &[OwnerId] {
        self.users
            .get(&(policy.config, policy.name))
            .map_or(&[], Vec::as_slice)
    }

    pub fn fallback(&self, id: OwnerId) -> Fallback {
        self.fallbacks[id.0]
    }

    /// The user of a policy whose fallback takes longest, if any has one.
    pub fn slowest_fallback(&self, policy: Declaration<'a>) -> (Option<OwnerId>, Fallback) {
        let users = self
            .users(policy)
            .iter()
            .map(|&id| (Some(id), self.fallback(id)));
        let with_fallback = users.filter(|(_, fallback)| *fallback != Fallback::None);
        let slowest = with_fallback
            .rev()
            .max_by_key(|(_, fallback)| policy.policy.time_needed(*fallback));
        slowest.unwrap_or((None, Fallback::None))
    }

    /// How long a call of a `#[retry]` can take or, if nothing limits its attempts' time, how long
    /// its waits can. `None` if nothing stops it, and for other owners.
    pub fn longest_call(&self, id: OwnerId) -> Option<Duration> {
        let (policy, fallback) = (self.policy_of(id)?.policy, self.fallback(id));
        policy
            .longest_call(fallback)
            .or_else(|| policy.time_needed(fallback))
    }

    /// A finding about a policy, reported at the first of `keys` that it sets.
    pub fn policy_finding(
        &self,
        rule: &'static Rule,
        policy: Declaration<'a>,
        keys: &[&str],
        message: String,
    ) -> Finding {
        let mut finding = Finding::new(rule, message, policy.label(keys, ""));
        finding.key.policy = Some(policy.name.into());
        finding.config = Some(policy.config);
        finding.owners = self.users(policy).to_vec();
        finding.packages = match finding.owners.is_empty() {
            true => self.viewers[policy.config.0].clone(),
            false => finding
                .owners
                .iter()
                .map(|&id| self.owner(id).package)
                .collect(),
        };
        finding
    }

    /// A finding about code in a function of `package`.
    pub fn code_finding(
        &self,
        rule: &'static Rule,
        package: PackageId,
        primary: Label,
        message: String,
    ) -> Finding {
        let outer = Some(primary.place.function.clone());
        let mut finding = Finding::new(rule, message, primary);
        finding.key.outer = outer;
        finding.packages = vec![package];
        finding
    }

    /// A finding about an owner, with the helpers or construction behind it.
    pub fn owner_finding(
        &self,
        rule: &'static Rule,
        id: OwnerId,
        role: &str,
        message: String,
    ) -> Finding {
        let owner = self.owner(id);
        let label = Label::new(&owner.place, format!("{role}{}", wording::owner(owner)));
        let mut finding = self.code_finding(rule, owner.package, label, message);
        finding.owners.push(id);
        add_evidence(&mut finding, owner, role);
        finding
    }

    /// Adds the calls that lead to `inner`, and that owner.
    pub fn lead_to(&self, finding: &mut Finding, path: &[Step], inner: OwnerId, remark: String) {
        let owner = self.owner(inner);
        let calls = path.iter().filter(|step| step.place != owner.place);
        finding.trail = calls
            .map(|step| {
                Label::new(
                    &step.place,
                    format!("calls `{}`", wording::item(&step.callee)),
                )
            })
            .collect();
        finding.trail.push(Label::new(&owner.place, remark));
        if !finding.owners.contains(&inner) {
            add_evidence(finding, owner, "inner: ");
        }
        finding.key.inner = Some(owner.place.function.clone());
        finding.owners.push(inner);
    }
}

/// Says why a place is an owner, and points at the loop of its helper or at where its client is
/// built. What two owners have in common is said once.
fn add_evidence(finding: &mut Finding, owner: &Owner, role: &str) {
    if let Some(evidence) = wording::evidence(owner) {
        let same = |note: &&mut String| note.strip_prefix("outer: ") == Some(&evidence);
        match finding.notes.iter_mut().find(same) {
            Some(note) => *note = format!("outer and inner: {evidence}"),
            None => finding.notes.push(format!("{role}{evidence}")),
        }
    }
    if let Some(place) = owner.via.last().filter(|place| **place != owner.place) {
        match finding
            .related
            .iter_mut()
            .find(|label| label.place == *place)
        {
            Some(label) => label.text = "the retries of both come from here".into(),
            None => finding.related.push(Label::new(
                place,
                format!("{role}its retries come from here"),
            )),
        }
    }
}

/// The keys that set a policy's count.
pub(super) const COUNT_KEYS: &[&str] = &["max_attempts", "max_retries"];

impl<'a> Declaration<'a> {
    fn new(workspace: &'a Workspace, config: ConfigId, declared: &'a DeclaredPolicy) -> Self {
        Self {
            config,
            name: &declared.name,
            policy: declared.policy(),
            declared,
            workspace,
        }
    }

    /// A remark on the first of `keys` that the policy sets, or else on its header.
    pub fn label(&self, keys: &[&str], text: impl Into<String>) -> Label {
        let span = keys.iter().find_map(|key| self.declared.key_span(key));
        Label::in_config(
            self.workspace,
            self.config,
            span.unwrap_or(self.declared.span.clone()),
            text,
        )
    }

    /// Whether both are one table of one file.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.config, self.name) == (other.config, other.name)
    }

    pub fn sets(&self, key: &str) -> bool {
        self.declared.key_span(key).is_some()
    }

    /// The line that gives the policy this many attempts, under the key it has now.
    pub fn count_line(&self, attempts: u32) -> String {
        match self.sets("max_retries") {
            true => format!("max_retries = {}", attempts.saturating_sub(1)),
            false => format!("max_attempts = {attempts}"),
        }
    }

    /// `advice`, and where the lines that follow it go.
    pub fn edit(&self, advice: &str) -> String {
        format!("{advice}, in `{}`", wording::policy_header(self.name))
    }
}
