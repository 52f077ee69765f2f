//! Everything that the attempts of owners can run, kept only where it leads to an owner.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edges::{Edge, Key, expand, operations};
use super::leads::Narrowing;
use super::residents::Residents;
use super::roots;
use super::search::Forks;
use crate::Breadth;
use crate::analysis::Step;
use crate::graph::{Call, Instance};
use crate::owners::Owners;
use crate::resolve::names::FnId;
use crate::resolve::types::Ty;

/// A depth of types, and how many instances with deeper ones a function may have. Beyond that a
/// type is growing through recursion, and the open instance, which reaches all that they do,
/// stands in. Recursion that wraps in several ways multiplies long before it gets deep.
const MAX_DEEP_INSTANCES: [(u32, usize); 2] = [(8, 256), (3, 16_384)];

/// Each call that is written adds this many to those limits: a function, its attempt, its closures.
const KEYS_PER_CALL: usize = 4;

#[derive(Default)]
pub struct Network {
    pub keys: Vec<Key>,
    pub edges: Vec<Vec<Edge<usize>>>,
    pub unresolved: Vec<Step>,
    /// Whether code that leads to no owner was passed over.
    pub is_narrowed: bool,
    index: FxHashMap<Key, usize>,
    /// How many there are of a function beyond a depth, and the calls that made them.
    deep_instances: FxHashMap<(FnId, u32), (usize, FxHashSet<Call>)>,
}

impl Network {
    pub fn build(owners: &mut Owners<'_>, breadth: Breadth) -> Self {
        let mut network = Self::default();
        let operations = operations(owners);
        let roots = roots::all(owners).into_iter();
        let mut wave: Vec<_> = roots
            .map(|(key, forks)| (network.intern(owners, key, None), forks))
            .collect();
        let mut most_forks: FxHashMap<usize, Forks> = FxHashMap::default();
        let mut residents = Residents::default();
        let mut narrowing = Narrowing::new(breadth);
        while !wave.is_empty() {
            wave.sort_unstable_by_key(|&(node, forks)| (node, Reverse(forks)));
            wave.dedup_by_key(|(node, _)| *node);
            wave.retain(|(node, forks)| most_forks.get(node).is_none_or(|known| forks > known));
            narrowing.before_wave(owners, wave.iter().map(|&(node, _)| &network.keys[node]));
            wave.retain(|&(node, _)| narrowing.keeps(&network.keys[node]));
            let mut new: Vec<_> = wave
                .iter()
                .filter(|&&(node, forks)| most_forks.insert(node, forks).is_none())
                .map(|&(node, _)| node)
                .collect();
            // Neighbours in a file use the same names, which are then in the processor's cache.
            new.sort_by_key(|&node| network.keys[node].instance().function);
            let expansions: Vec<_> = new
                .par_iter()
                .with_max_len(2)
                .map(|&node| expand(owners, &operations, &network.keys[node]))
                .collect();
            residents.after_wave(
                &mut owners.graph.program,
                new.iter().map(|&node| &network.keys[node]),
            );
            for (node, expansion) in new.into_iter().zip(expansions) {
                let mut edges: Vec<_> = expansion
                    .edges
                    .into_iter()
                    .map(|edge| {
                        let call = edge.call;
                        edge.map(|key| network.intern(owners, key, Some(call)))
                    })
                    .collect();
                edges.shrink_to_fit();
                network.edges[node] = edges;
                network.unresolved.extend(expansion.unresolved);
            }
            let onward = wave.iter().flat_map(|&(node, forks)| {
                let edges = network.edges[node].iter();
                edges.filter_map(move |edge| Some((edge.to, forks.after(edge)?)))
            });
            wave = onward.collect();
        }
        network.is_narrowed = narrowing.is_on();
        network.prune(owners);
        network.rule_out(owners);
        network.drop_equivalent_calls(owners);
        network
    }

    /// Marks the impls that a `dyn` is never seen to hold, among those that lead to an owner.
    fn rule_out(&mut self, owners: &Owners<'_>) {
        let keys = &self.keys;
        self.edges.par_iter_mut().with_max_len(16).for_each(|edges| {
            for targets in edges.chunk_by_mut(Edge::is_same_choice).filter(|targets| targets[0].choice.is_some_and(|choice| choice.is_open)) {
                let Some(held) = owners.graph.receiver_types(targets[0].call) else { continue };
                for edge in targets {
                    edge.setting.is_ruled_out = matches!(&keys[edge.to], Key::Code(code) if !owners.graph.is_method_of_any(&code.instance, &held));
                }
            }
        });
    }

    pub fn node(&self, key: &Key) -> Option<usize> {
        self.index.get(key).copied()
    }

    /// `call` is what leads to the key, unless it is a root.
    fn intern(&mut self, owners: &Owners<'_>, mut key: Key, call: Option<Call>) -> usize {
        if let Some(node) = self.node(&key) {
            return node;
        }
        let Instance { function, generics } = key.instance();
        let depth = generics.iter().map(Ty::depth).max().unwrap_or(0);
        if let Some(&(deep, limit)) = MAX_DEEP_INSTANCES.iter().find(|(deep, _)| depth > *deep)
            && let Some(call) = call
        {
            let (count, calls) = self.deep_instances.entry((*function, deep)).or_default();
            *count += 1;
            // Instances that come from many calls, as a helper's do, are no sign of growth.
            calls.insert(call);
            if *count > limit + KEYS_PER_CALL * calls.len() {
                *key.instance_mut() = owners.graph.open_instance(*function);
            }
        }
        let next = self.keys.len();
        *self.index.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.edges.push(Vec::new());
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
        let retries = |owner| owners.retries(owner);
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
