//! Functions under `#[retry]`.

use super::{Form, Site};
use crate::analysis::{Attempts, Attribute, Fallback, UnknownPolicy};
use crate::resolve::Program;
use crate::resolve::names::FnId;
use crate::workspace::{PackageId, Workspace};

/// One for each configuration that annotates the function.
pub fn sites<'a>(
    workspace: &Workspace,
    program: &Program,
    id: FnId,
    package: PackageId,
) -> Vec<Result<Site<'a>, UnknownPolicy>> {
    let (names, function) = (program.names(), &program.names()[id]);
    let ours = function
        .facts
        .attributes
        .iter()
        .filter(|written| names.is_retry_attribute(function.module, &written.path));
    let site = |written: &crate::lower::facts::PolicyAttribute| {
        let Some((config, policy)) = workspace.policy(package, &written.policy) else {
            return Err(UnknownPolicy {
                place: program.place(id, written.policy_pos),
                package,
                name: written.policy.clone(),
            });
        };
        let attempts = match (policy.attempts.limit(), policy.deadline) {
            (Some(count), _) => Attempts::Limited(count.into()),
            (None, Some(_)) => Attempts::Unknown,
            (None, None) => Attempts::Unbounded,
        };
        let fallback = written
            .fallback
            .as_ref()
            .map(|_| Fallback { owners: Vec::new() });
        let attribute = Attribute {
            policy: written.policy.clone(),
            config,
            idempotent: policy.idempotent && !written.narrows,
            fallback,
        };
        Ok(Site {
            expr: program.body(id).root,
            pos: written.path.pos,
            form: Form::Attribute(attribute, attempts),
        })
    };
    ours.map(site).collect()
}
