//! Everything that the attempts of owners can run, kept only where it leads to an owner.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::edges::{Edge, Key, descend, expand};
use crate::analysis::{Attempts, Step, Unread};
use crate::graph::Instance;
use crate::lower::tree::Expr;
use crate::owners::{Attempt, Owners};
use crate::resolve::names::FnId;
use crate::resolve::types::Ty;

/// A function may have this many instances with types deeper than this. More are taken for a type
/// that grows through recursion.
const MAX_DEEP_INSTANCES: u32 = 2000;
const DEEP: u32 = 8;

pub struct Network {
    pub keys: Vec<Key>,
    pub edges: Vec<Vec<Edge<usize>>>,
    pub unresolved: Vec<Step>,
    pub unread: Vec<Unread>,
    index: FxHashMap<Key, usize>,
    deep_instances: FxHashMap<FnId, u32>,
}

impl Network {
    pub fn build(owners: &Owners<'_>) -> Self {
        let mut network = Self {
            keys: Vec::new(),
            edges: Vec::new(),
            unresolved: Vec::new(),
            unread: Vec::new(),
            index: FxHashMap::default(),
            deep_instances: FxHashMap::default(),
        };
        for key in attempts(owners).into_iter().chain(timeouts(owners)) {
            network.intern(owners, key);
        }
        while network.edges.len() < network.keys.len() {
            let wave: Vec<_> = network.keys[network.edges.len()..]
                .par_iter()
                .with_max_len(4)
                .map(|key| expand(owners, key))
                .collect();
            for expansion in wave {
                let intern = |Edge {
                                  to,
                                  call,
                                  task,
                                  choice,
                                  repetition,
                              }| Edge {
                    to: network.intern(owners, to),
                    call,
                    task,
                    choice,
                    repetition,
                };
                let edges = expansion.edges.into_iter().map(intern).collect();
                network.edges.push(edges);
                network.unresolved.extend(expansion.unresolved);
            }
        }
        network.prune(owners);
        network
    }

    pub fn node(&self, key: &Key) -> Option<usize> {
        self.index.get(key).copied()
    }

    fn intern(&mut self, owners: &Owners<'_>, mut key: Key) -> usize {
        if let Some(node) = self.node(&key) {
            return node;
        }
        let Instance { function, generics } = key.instance().clone();
        if generics.iter().map(Ty::depth).any(|depth| depth > DEEP) {
            let count = self.deep_instances.entry(function).or_default();
            *count += 1;
            if *count > MAX_DEEP_INSTANCES {
                let program = &owners.graph.program;
                let reason = format!(
                    "its generic arguments keep growing (the limit is {MAX_DEEP_INSTANCES} deeply nested instances)"
                );
                self.unread
                    .extend((*count == MAX_DEEP_INSTANCES + 1).then(|| Unread {
                        place: program.place(function, program.names()[function].pos),
                        reason,
                    }));
                *key.instance_mut() = owners.graph.open_instance(function);
            }
        }
        let next = self.keys.len();
        *self.index.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            next
        })
    }

    /// Drops the edges that lead to no owner, having marked the choices that can avoid them all.
    fn prune(&mut self, owners: &Owners<'_>) {
        let mut callers = vec![Vec::new(); self.keys.len()];
        self.edges
            .iter()
            .enumerate()
            .for_each(|(node, edges)| edges.iter().for_each(|edge| callers[edge.to].push(node)));
        let reaching = |is_goal: &dyn Fn(usize) -> bool| {
            let mut reaches: Vec<_> = self
                .keys
                .iter()
                .map(|key| matches!(key, Key::Attempt(owner, _) if is_goal(*owner)))
                .collect();
            let mut pending: Vec<_> = (0..reaches.len()).filter(|&node| reaches[node]).collect();
            while let Some(node) = pending.pop() {
                pending.extend(
                    callers[node]
                        .iter()
                        .filter(|&&caller| !std::mem::replace(&mut reaches[caller], true)),
                );
            }
            reaches
        };
        let retries = |owner: usize| owners.placed[owner].owner.attempts != Attempts::Limited(1);
        let is_kept = reaching(&|_| true);
        let mut avoids: Vec<_> = reaching(&retries)
            .into_iter()
            .map(|reaches| !reaches)
            .collect();

        // Wrappers that can only hand a call to one another or to an owner never get marked.
        let mut pending: Vec<_> = (0..avoids.len()).filter(|&node| !avoids[node]).collect();
        while let Some(node) = pending.pop() {
            let is_owner = matches!(self.keys[node], Key::Attempt(owner, _) if retries(owner));
            let mut calls = self.edges[node].chunk_by(Edge::is_same_choice);
            if !avoids[node]
                && !is_owner
                && calls.all(|targets| {
                    targets.iter().any(|edge| {
                        avoids[edge.to] || edge.choice.is_some_and(|choice| choice.has_unseen)
                    })
                })
            {
                avoids[node] = true;
                pending.extend(callers[node].iter().filter(|&&caller| !avoids[caller]));
            }
        }
        for edges in &mut self.edges {
            for targets in edges.chunk_by_mut(Edge::is_same_choice) {
                let has_other_way = targets.len() > 1 && targets.iter().any(|edge| avoids[edge.to]);
                targets
                    .iter_mut()
                    .filter_map(|edge| edge.choice.as_mut())
                    .for_each(|choice| choice.has_unseen |= has_other_way);
            }
            edges.retain(|edge| is_kept[edge.to]);
        }
    }
}

impl Edge<usize> {
    fn is_same_choice(&self, other: &Self) -> bool {
        self.choice.is_some() && self.choice == other.choice && self.call == other.call
    }
}

/// Each owner's attempt, in each way that the workspace uses it.
fn attempts(owners: &Owners<'_>) -> Vec<Key> {
    let of_owner = |owner: usize| {
        let placed = &owners.placed[owner];
        let is_hidden = matches!(
            owners.site(placed).attempt(owners.graph, placed.site.0),
            Attempt::Hidden
        );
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
    };
    (0..owners.placed.len())
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(of_owner)
        .collect()
}

/// The calls of tokio's `timeout`, if there is an owner for which one could matter.
fn timeouts(owners: &Owners<'_>) -> Vec<Key> {
    let (graph, program) = (owners.graph, &owners.graph.program);
    if !owners.placed.iter().any(|placed| {
        placed.owner.attribute.is_some() || placed.owner.attempts == Attempts::Unbounded
    }) {
        return Vec::new();
    }
    let words = graph.words(["timeout", "timeout_at"]);
    let functions: Vec<_> = program
        .names()
        .written_functions()
        .filter(|(_, function)| words.are_in(function))
        .map(|(id, _)| id)
        .collect();
    let of_function = |function: FnId| {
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
            .map(move |(id, _)| Key::Timeout(graph.open_instance(function), id))
    };
    functions
        .into_par_iter()
        .with_max_len(4)
        .flat_map_iter(of_function)
        .collect()
}
