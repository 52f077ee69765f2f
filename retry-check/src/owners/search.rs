//! Looks for sites in the functions that could hold one, and makes owners of them.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{self, Candidates};
use super::catalogued::any_matches;
use super::helper::Helpers;
use super::{Basis, Form, Owners, Placed, Site, Sites, attribute, catalogued, loops};
use crate::analysis::{Attempts, Owner, OwnerKind, Place, UnknownPolicy};
use crate::catalogue::{Catalogue, Entry};
use crate::graph::{Call, CallGraph, Reach, Words};
use crate::lower::{FAILURE_TEST, Pos, TESTING_LOOP, Uses};
use crate::resolve::names::{FnId, Function};
use crate::workspace::{PackageId, Workspace};

struct Search<'a, 'w> {
    workspace: &'w Workspace,
    graph: &'w CallGraph,
    /// A function must mention one of either to hold a retry loop.
    loop_words: [Words; 2],
    /// Indexed by [`PackageId`].
    entries: Vec<Vec<&'a Entry>>,
    candidates: Vec<Candidates<'a>>,
}

pub fn find<'a>(
    workspace: &Workspace,
    owned_graph: CallGraph,
    catalogue: &'a Catalogue,
) -> Owners<'a> {
    let graph = &owned_graph;
    let entries = catalogue.by_package(workspace);
    let search = Search {
        workspace,
        graph,
        loop_words: [
            graph.words([TESTING_LOOP], Uses::IN_BODY),
            graph
                .words([FAILURE_TEST], Uses::IN_BODY)
                .only(Uses::IN_LOOP),
        ],
        candidates: candidates::find(graph, &entries),
        entries,
    };
    let functions: Vec<_> = graph
        .program
        .names()
        .written_functions()
        .filter(|(_, function)| function.facts.body.is_some())
        .collect();
    let found: Vec<_> = functions
        .par_iter()
        .with_max_len(64)
        .filter_map(|&(id, function)| search.sites_of(id, function).map(|found| (id, found)))
        .collect();

    let (mut sites, mut unknown_policies, mut listed) =
        (FxHashMap::default(), Vec::new(), Vec::new());
    for (id, (of_function, unknown)) in found {
        listed.extend((0..of_function.all.len()).map(|index| (id, index)));
        sites.insert(id, of_function);
        unknown_policies.extend(unknown);
    }
    let helpers = Helpers {
        graph,
        sites: &sites,
    };
    let chains: Vec<_> = listed
        .par_iter()
        .with_max_len(1)
        .flat_map_iter(|&(id, index)| {
            helpers
                .chains(id, index)
                .into_iter()
                .map(move |calls| ((id, index), calls))
        })
        .collect();
    let mut placed: Vec<_> = chains
        .into_par_iter()
        .with_max_len(1)
        .filter_map(|(site, calls)| search.place(&sites[&site.0].all[site.1], site, calls))
        .collect();

    // Where the workspace sets a count for some clients, a default says little of one out of sight.
    let entry_of = |placed: &Placed| match sites[&placed.site.0].all[placed.site.1].form {
        Form::Call(entry) => Some(std::ptr::from_ref(entry)),
        _ => None,
    };
    let configured: FxHashSet<_> = placed
        .iter()
        .filter(|placed| placed.basis == Basis::Setting)
        .filter_map(entry_of)
        .collect();
    for placed in placed
        .iter_mut()
        .filter(|placed| placed.basis == Basis::Assumption && placed.doubt.is_some())
    {
        if entry_of(placed).is_some_and(|entry| configured.contains(&entry)) {
            placed.owner.attempts = Attempts::Unknown;
        }
    }

    // A layer is listed by itself only if no call was traced to it.
    let is_layer = |placed: &Placed| {
        matches!(
            sites[&placed.site.0].all[placed.site.1].form,
            Form::Layer(_)
        )
    };
    let line = |place: &Place| (place.file.clone(), place.line);
    let traced: FxHashSet<_> = placed
        .iter()
        .filter(|placed| !is_layer(placed))
        .flat_map(|placed| placed.owner.via.iter().map(line))
        .collect();
    placed.retain(|placed| {
        !is_layer(placed)
            || !placed
                .owner
                .via
                .iter()
                .chain([&placed.owner.place])
                .any(|place| traced.contains(&line(place)))
    });

    let mut at: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (index, owner) in placed
        .iter()
        .enumerate()
        .filter(|(_, placed)| !is_layer(placed))
    {
        let own = Call {
            function: owner.site.0,
            expr: sites[&owner.site.0].all[owner.site.1].expr,
        };
        at.entry(owner.calls.first().copied().unwrap_or(own))
            .or_default()
            .push(index);
    }
    Owners {
        graph: owned_graph,
        sites,
        placed,
        at,
        unknown_policies,
    }
}

impl<'a> Search<'a, '_> {
    fn package(&self, function: FnId) -> PackageId {
        self.graph
            .program
            .names()
            .crate_of(function)
            .package
            .expect("only the prelude has no package")
    }

    fn sites_of(&self, id: FnId, function: &Function) -> Option<(Sites<'a>, Vec<UnknownPolicy>)> {
        let (program, package) = (&self.graph.program, self.package(id));
        let entries = &self.entries[package.0];
        let (mut sites, mut unknown) = (Sites::default(), Vec::new());
        for found in attribute::sites(self.workspace, program, id, package) {
            match found {
                Ok(site) => sites.all.push(site),
                Err(policy) => unknown.push(policy),
            }
        }
        sites
            .all
            .extend(catalogued::declared_function(program, id, entries));
        let possible = self
            .candidates
            .iter()
            .filter(|it| it.functions.contains(id.0 as usize));
        let possible: Vec<_> = possible.map(|it| std::ptr::from_ref(it.entry)).collect();
        let mentioned: Vec<_> = entries
            .iter()
            .copied()
            .filter(|&entry| possible.contains(&std::ptr::from_ref(entry)))
            .collect();
        if !mentioned.is_empty() {
            sites.all.extend(catalogued::sites(program, id, &mentioned));
        }
        // The owners of a declared helper are its calls, and its own loop is one with them.
        let is_declared_helper = || {
            entries.iter().any(|entry| {
                entry.operation.is_some() && any_matches(&entry.paths, &program.path(id))
            })
        };
        let is_denied = || {
            is_declared_helper()
                || self
                    .correction(id)
                    .is_some_and(|entry| entry.attempts == Attempts::Limited(1))
        };
        if self.loop_words.iter().any(|words| words.are_in(function)) && !is_denied() {
            for found in loops::find(self.graph, id) {
                for &(expr, repetition) in &found.repeated {
                    sites
                        .claims
                        .entry(expr)
                        .or_insert((sites.all.len(), repetition));
                }
                sites.all.push(Site {
                    expr: found.expr,
                    pos: program.body(id).pos(found.expr)?,
                    form: Form::Loop(found),
                });
            }
        }
        (!sites.all.is_empty() || !unknown.is_empty()).then_some((sites, unknown))
    }

    /// The entry that corrects the owners inside a function.
    fn correction(&self, function: FnId) -> Option<&'a Entry> {
        let entries = self.entries[self.package(function).0].iter();
        entries.copied().find(|entry| {
            !entry.inside.is_empty()
                && any_matches(&entry.inside, &self.graph.program.path(function))
        })
    }

    fn place(
        &self,
        site: &Site<'a>,
        (function, index): (FnId, usize),
        calls: Vec<Call>,
    ) -> Option<Placed> {
        let program = &self.graph.program;
        let mut reading = site.read(self.graph, function, &calls, Reach::Everywhere)?;
        let of_call = |call: &Call| {
            (
                call.function,
                program
                    .body(call.function)
                    .pos(call.expr)
                    .unwrap_or_default(),
            )
        };
        let stops: Vec<_> = calls
            .iter()
            .map(of_call)
            .chain([(function, site.pos)])
            .collect();
        let mut via: Vec<_> = stops
            .iter()
            .flat_map(|&(function, pos)| self.through_macros(function, pos))
            .collect();
        let place = via.remove(0);
        let is_helper = !via.is_empty() && site.kind() != OwnerKind::Client;
        let mut kind = if is_helper && site.kind() != OwnerKind::Declared {
            OwnerKind::Helper
        } else {
            site.kind()
        };
        if let Some(helper) = via.first().filter(|_| is_helper) {
            reading.evidence = format!("calls `{}`: {}", helper.function, reading.evidence);
        }
        via.append(&mut reading.origins);
        let correction = stops
            .iter()
            .find_map(|&(function, _)| self.correction(function));
        if let Some(entry) = correction.filter(|_| kind != OwnerKind::Attribute) {
            reading = super::Reading::new(entry.attempts, format!("declared as `{}`", entry.name));
            kind = OwnerKind::Declared;
        }
        let (attribute, off_switch) = match &site.form {
            Form::Attribute(attribute, _) => (Some(attribute.clone()), None),
            Form::Call(entry) | Form::Layer(entry) | Form::Function(entry) => {
                (None, entry.off.clone())
            }
            Form::Loop(_) => (None, None),
        };
        let package = self.package(stops[0].0);
        let owner = Owner {
            place,
            package,
            kind,
            attempts: reading.attempts,
            via,
            evidence: reading.evidence,
            attribute,
            off_switch,
            runaway_waits: reading.runaway_waits,
        };
        Some(Placed {
            site: (function, index),
            calls,
            owner,
            doubt: reading.doubt,
            basis: reading.basis,
        })
    }

    /// The macro calls that lead to `pos`, outermost first, and then `pos` itself.
    fn through_macros(&self, function: FnId, mut pos: Pos) -> Vec<Place> {
        let program = &self.graph.program;
        let mut places = Vec::new();
        while let Some(expansion) = program.body(function).expansion_at(pos) {
            places.push(program.place_in(expansion.name.as_str().into(), pos));
            pos = expansion.call;
        }
        places.push(program.place(function, pos));
        places.reverse();
        places
    }
}
