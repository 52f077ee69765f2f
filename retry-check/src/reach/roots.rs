//! Where searches start, and how far each of them can go.

use std::time::Duration;

use rayon::prelude::*;

use super::edges::{Key, descend};
use super::search::Forks;
use super::setting::{MAX_FORKS, MAX_FORKS_UNDER_TIMEOUT};
use crate::analysis::{Attempts, Owner};
use crate::graph::{Call, CallGraph, Value};
use crate::lower::Uses;
use crate::lower::tree::Expr;
use crate::owners::{Attempt, Owners};
use crate::resolve::names::FnId;

pub fn all(owners: &Owners<'_>) -> Vec<(Key, Forks)> {
    let has = |test: fn(&Owner) -> bool| owners.placed.iter().any(|placed| test(&placed.owner));
    let seeks_replays = has(Owner::forbids_replay);
    let of_owner = |owner: usize| {
        let is_attribute = owners.placed[owner].owner.attribute.is_some();
        let forks = if is_attribute || seeks_replays {
            Forks::Any
        } else {
            Forks::AtMost(MAX_FORKS)
        };
        let keys = (is_attribute || owners.retries(owner)).then(|| attempts(owners, owner));
        keys.into_iter().flatten().map(move |key| (key, forks))
    };
    let has_attribute = has(|owner| owner.attribute.is_some());
    let has_endless = has(|owner| owner.attempts == Attempts::Unbounded);
    let of_timeout = |call: Call| {
        let forks = match has_attribute && duration(&owners.graph, call).is_some() {
            true => Forks::Any,
            false => has_endless.then_some(Forks::AtMost(MAX_FORKS_UNDER_TIMEOUT))?,
        };
        Some((
            Key::Timeout(owners.graph.open_instance(call.function), call.expr),
            forks,
        ))
    };
    let each_owner = (0..owners.placed.len()).into_par_iter().with_max_len(1);
    let mut roots: Vec<_> = each_owner.flat_map_iter(of_owner).collect();
    if has_attribute || has_endless {
        roots.par_extend(timeouts(&owners.graph).filter_map(of_timeout));
    }
    roots
}

/// An owner's attempt, in each way that the workspace uses it.
fn attempts(owners: &Owners<'_>, owner: usize) -> impl Iterator<Item = Key> {
    let placed = &owners.placed[owner];
    let is_hidden = matches!(owners.attempt(owner), Attempt::Hidden);
    let outermost = placed
        .calls
        .first()
        .map_or(placed.site.0, |call| call.function);
    let starts = if is_hidden {
        Vec::new()
    } else {
        owners.graph.instances(outermost)
    };
    let has_fallback = placed
        .owner
        .attribute
        .as_ref()
        .is_some_and(|attribute| attribute.fallback.is_some());
    let instances = starts
        .into_iter()
        .flat_map(move |start| descend(owners, owner, &start));
    instances.flat_map(move |(instance, _)| {
        has_fallback
            .then(|| Key::Fallback(instance.clone()))
            .into_iter()
            .chain([Key::Attempt(owner, instance)])
    })
}

/// The calls of tokio's `timeout`.
fn timeouts(graph: &CallGraph) -> impl ParallelIterator<Item = Call> {
    let program = &graph.program;
    let mut functions = ["timeout", "timeout_at"]
        .map(|name| graph.mentioning(name, Uses::APPLIED))
        .concat();
    functions.sort_unstable();
    functions.dedup();
    let of_function = move |function: FnId| {
        let body = program.body(function);
        let is_timeout = move |id| {
            matches!(body[id], Expr::Call { .. })
                && body.arguments(id).len() == 2
                && program
                    .foreign_name(function, id)
                    .is_some_and(|name| name == "timeout" || name == "timeout_at")
        };
        body.all()
            .filter(move |&(id, _)| is_timeout(id))
            .map(move |(id, _)| Call { function, expr: id })
    };
    functions
        .into_par_iter()
        .with_max_len(4)
        .flat_map_iter(of_function)
}

/// The limit that a call of `timeout` sets, if it is a constant.
pub fn duration(graph: &CallGraph, Call { function, expr }: Call) -> Option<Duration> {
    graph.duration(Value::new(
        function,
        graph.program.body(function).arguments(expr)[0],
    ))
}
