//! Drops the calls that can show a search nothing new.
//!
//! Each owner has a search of its own, so many owners above one wide stretch of shared code would
//! take the product of the two. Where several calls lead to the same owners in the same ways, a
//! search would report the first, so only that one is kept.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edges::Key;
use super::network::Network;
use crate::owners::Owners;

impl Network {
    pub(super) fn drop_equivalent_calls(&mut self, owners: &Owners<'_>) {
        let mut graph = DiGraph::<(), ()>::new();
        for (from, edges) in self.edges.iter().enumerate() {
            graph.extend_with_edges(
                edges
                    .iter()
                    .map(|edge| (NodeIndex::new(from), NodeIndex::new(edge.to))),
            );
        }
        // The first node known to lead where each does.
        let mut alike: Vec<_> = (0..self.keys.len()).collect();
        let mut first_with = FxHashMap::default();
        // Some owners are read again along every call that leads to them, so those calls all stay.
        let is_reread = |key: &Key| matches!(key, Key::Attempt(owner, _) if owners.depends_on_calls(&owners.placed[*owner]));
        let mut needs_calls: Vec<_> = self.keys.iter().map(is_reread).collect();
        // Components come callees first.
        for component in kosaraju_scc(&graph) {
            let nodes = || component.iter().map(|node| node.index());
            if nodes().any(|node| {
                needs_calls[node] || self.edges[node].iter().any(|edge| needs_calls[edge.to])
            }) {
                nodes().for_each(|node| needs_calls[node] = true);
                continue;
            }
            for node in nodes() {
                let (mut seen, mut outline) = (FxHashSet::default(), Vec::new());
                self.edges[node].retain(|edge| {
                    let step = (alike[edge.to], edge.effect());
                    let is_new = seen.insert(step);
                    outline.extend(is_new.then_some(step));
                    is_new
                });
                if let Key::Code(code) = &self.keys[node] {
                    // A closure adds no step to a path.
                    alike[node] = *first_with
                        .entry((code.closure.is_some(), outline))
                        .or_insert(node);
                }
            }
        }
    }
}
