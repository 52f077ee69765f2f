//! Which functions can make a call that an entry describes, judged from their words.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::carriers;
use super::catalogued::last_segment;
use crate::analysis::Attempts;
use crate::catalogue::{CallPattern, Entry};
use crate::graph::CallGraph;
use crate::lower::Uses;

pub struct Candidates<'a> {
    pub entry: &'a Entry,
    /// By [`crate::resolve::names::FnId`].
    pub functions: FixedBitSet,
}

/// The entries of the workspace's dependencies, but for layers that it never adds.
pub fn find<'a>(graph: &CallGraph, by_package: &[Vec<&'a Entry>]) -> Vec<Candidates<'a>> {
    let mut entries: Vec<&Entry> = by_package.concat();
    entries.sort_unstable_by_key(|&entry| std::ptr::from_ref(entry));
    entries.dedup_by_key(|entry| std::ptr::from_ref(*entry));
    let of_entry = |entry| {
        Some(Candidates {
            entry,
            functions: Filter { graph, entry }.functions()?,
        })
    };
    entries
        .into_par_iter()
        .with_max_len(1)
        .filter_map(of_entry)
        .collect()
}

struct Filter<'a> {
    graph: &'a CallGraph,
    entry: &'a Entry,
}

impl Filter<'_> {
    fn functions(&self) -> Option<FixedBitSet> {
        let entry = self.entry;
        let is_written = |layer: &CallPattern| {
            layer
                .words()
                .all(|word| !self.mentioning(word, Uses::IN_BODY).is_clear())
        };
        if !entry.layers.is_empty()
            && entry.attempts == Attempts::Limited(1)
            && !entry.layers.iter().any(is_written)
        {
            return None;
        }
        let methods = entry
            .methods
            .iter()
            .chain(entry.layers.iter().map(|layer| &layer.name));
        let mut functions = self.none();
        methods.for_each(|name| functions |= self.mentioning(name, Uses::METHOD));
        if entry.awaited {
            functions |= self.mentioning("await", Uses::IN_BODY);
        }
        // The methods of a closure need no client.
        if entry.types.iter().any(|ty| ty != "Fn") && !functions.is_clear() {
            functions &= carriers::find(self.graph, entry);
        }
        for pattern in entry.functions.iter().chain(&entry.layers) {
            functions |= self.calling(pattern);
        }
        for path in &entry.paths {
            functions |= self.mentioning(last_segment(path), Uses::METHOD | Uses::APPLIED);
        }
        Some(functions)
    }

    /// The functions that can write the call with its path.
    fn calling(&self, pattern: &CallPattern) -> FixedBitSet {
        let mut functions = self.mentioning(&pattern.name, Uses::METHOD | Uses::APPLIED);

        if let Some(holder) = pattern.holding_type() {
            functions &= self.mentioning(holder, Uses::IN_BODY);
        }
        functions
    }

    /// `word` may be a pattern, which any function can fit.
    fn mentioning(&self, word: &str, uses: Uses) -> FixedBitSet {
        let mut functions = self.none();
        if word.contains('*') {
            functions.insert_range(..);
        } else {
            functions.extend(
                self.graph
                    .mentioning(word, uses)
                    .into_iter()
                    .map(|id| id.0 as usize),
            );
        }
        functions
    }

    fn none(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.graph.program.names().functions.len())
    }
}
