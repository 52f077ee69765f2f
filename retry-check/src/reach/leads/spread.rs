//! Works back from the owners to their users, and to theirs.
//!
//! One wrong guess about a function with many users would spread to most of a workspace. So such a
//! function is read before it is taken in, as is any whose words say little.

use std::sync::atomic::AtomicUsize;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::Leads;
use super::reading::Reader;
use crate::graph::{CallGraph, Callables, Hold, Usage};
use crate::lower::{CALLS_PARAMETER, CALLS_VALUE, Mention, Name, Uses};
use crate::owners::Owners;
use crate::resolve::names::{Container, FnId, TraitId};
use crate::resolve::types::{Kind, TraitKey};

/// A function with this many users that are not yet leads is read first.
const MANY_USERS: usize = 8;

/// A name with more users than this says little of which function is meant.
const COMMON_NAME: usize = 64;

/// Work is counted in bytes that are parsed. Looking at a typed byte, or at a user, is this much less.
const CHEAPER: usize = 8;

/// How many functions or slots are taken on between two looks at the allowance.
const BATCH: usize = 64;

/// What speaks for a function being a lead, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// It holds an owner.
    Certain,
    /// Its words say that it uses one.
    Strong,
    Weak,
}

struct Finder<'a> {
    owners: &'a Owners<'a>,
    graph: &'a CallGraph,
    callables: Callables<'a>,
    leads: Leads,
    /// The work that may still be done.
    allowance: usize,
    /// See [`Reader::followed_bytes`].
    followed_bytes: AtomicUsize,
}

/// The users of a function that is taken in, and the work that it took to decide.
type Weighed = (Option<Vec<(FnId, Evidence)>>, usize);

/// `None` if it would take more work than parsing `allowance` bytes.
pub fn find(owners: &Owners<'_>, allowance: usize) -> Option<Leads> {
    let (graph, names) = (&owners.graph, owners.graph.program.names());
    let callables = Callables::find(graph);
    let mut finder = Finder {
        owners,
        graph,
        leads: Leads {
            functions: FixedBitSet::with_capacity(names.functions.len()),
            callables: callables.traits().collect(),
            ..Leads::default()
        },
        callables,
        allowance,
        followed_bytes: AtomicUsize::new(0),
    };
    let mut slots = Vec::new();
    for fields in finder.callables.slots().chunks(BATCH) {
        let suppliers = |&field| (field, finder.callables.suppliers(field));
        let found: Vec<_> = fields.par_iter().map(suppliers).collect();
        finder.spend(found.iter().map(|(_, all)| all.len() / CHEAPER).sum())?;
        slots.extend(found);
    }
    // Sought only once the rest has turned out to be affordable.
    let mut calling_values = None;
    let with_owner = owners.at.keys().map(|call| call.function);
    let mut wave: Vec<_> = with_owner.map(|id| (id, Evidence::Certain)).collect();
    // Whether a slot or a called value leads anywhere has to be asked again after each gain.
    loop {
        let known = finder.leads.functions.count_ones(..);
        finder.spread(wave)?;
        let reader = finder.reader();
        let (filled, empty): (Vec<_>, Vec<_>) =
            (slots.into_par_iter()).partition(|(field, suppliers)| {
                suppliers
                    .iter()
                    .any(|&id| reader.fills(id, *field, suppliers))
            });
        slots = empty;
        if filled.is_empty() && finder.leads.functions.count_ones(..) == known {
            return Some(finder.leads);
        }
        finder.spend(slots.iter().map(|(_, all)| all.len()).sum::<usize>() / CHEAPER)?;
        finder
            .leads
            .slots
            .extend(filled.iter().map(|(field, _)| field));
        let readers = (filled.iter()).flat_map(|&(field, _)| graph.possible_readers(field));
        let calling_values = calling_values.get_or_insert_with(|| finder.calling_opaque_values());
        wave = (readers.chain(calling_values.iter().copied()))
            .map(|id| (id, Evidence::Weak))
            .collect();
    }
}

impl Finder<'_> {
    fn spend(&mut self, work: usize) -> Option<()> {
        let followed = std::mem::take(self.followed_bytes.get_mut());
        self.allowance = self.allowance.checked_sub(work + followed / 2)?;
        Some(())
    }

    fn reader(&self) -> Reader<'_> {
        Reader {
            owners: self.owners,
            graph: self.graph,
            callables: &self.callables,
            leads: &self.leads,
            followed_bytes: &self.followed_bytes,
        }
    }

    /// The functions with an opaque call, which no slot accounts for.
    fn calling_opaque_values(&self) -> Vec<FnId> {
        let (graph, names) = (self.graph, self.graph.program.names());
        let mut found = graph.mentioning(CALLS_PARAMETER, Uses::IN_BODY);
        found.retain(|&id| !self.callables.words.are_in(&names[id]));
        found.extend(graph.mentioning(CALLS_VALUE, Uses::IN_BODY));
        let reader = self.reader();
        let has_one = |&id: &FnId| {
            let mut all = graph.program.body(id).all();
            all.any(|(expr, _)| reader.is_opaque_call(id, expr))
        };
        (found.into_par_iter().with_max_len(2))
            .filter(|&id| !self.leads.has(id))
            .filter(has_one)
            .collect()
    }

    /// Takes in those of these functions that are leads, and their users in turn.
    fn spread(&mut self, mut wave: Vec<(FnId, Evidence)>) -> Option<()> {
        // Reading is put off until words have nothing more to give, and is paid for in advance. So
        // a search that is going to be given up has mostly read little by then.
        let mut put_off = Vec::new();
        loop {
            put_off.extend(wave.extract_if(.., |(_, evidence)| *evidence == Evidence::Weak));
            if wave.is_empty() {
                std::mem::swap(&mut wave, &mut put_off);
            }
            if wave.is_empty() {
                return Some(());
            }
            wave.sort_unstable();
            wave.dedup_by_key(|(function, _)| *function);
            wave.retain(|&(function, _)| !self.leads.has(function));
            let weak = wave
                .iter()
                .filter(|(_, evidence)| *evidence == Evidence::Weak);
            let reading: usize = weak.map(|&(function, _)| self.cost(function)).sum();
            // What it finds brings about as much again.
            self.spend(reading).filter(|()| reading <= self.allowance)?;
            for batch in std::mem::take(&mut wave).chunks(BATCH) {
                let costs: Vec<_> = batch.iter().map(|&(id, _)| self.cost(id)).collect();
                let weighed: Vec<_> = (batch.par_iter().zip(costs).with_max_len(2))
                    .map(|(&(function, evidence), cost)| self.weigh(function, evidence, cost))
                    .collect();
                for (&(function, _), (users, work)) in batch.iter().zip(weighed) {
                    self.spend(work)?;
                    if let Some(users) = users {
                        self.take_in(function);
                        wave.extend(users);
                    }
                }
            }
        }
    }

    /// The work of reading the function.
    fn cost(&self, function: FnId) -> usize {
        let program = &self.graph.program;
        let size = program.names()[function].facts.size();
        match program.is_read(function) {
            true => size / CHEAPER,
            false => size,
        }
    }

    /// Weak evidence has been paid for; `cost` is that of reading the function for any other reason.
    fn weigh(&self, function: FnId, evidence: Evidence, cost: usize) -> Weighed {
        let (graph, names) = (self.graph, self.graph.program.names());
        if evidence == Evidence::Weak && !self.reader().is_lead(function) {
            return (None, 0);
        }
        let mut users = graph.users_by_name(function, Usage::Any);
        let namers = users.len();
        users.retain(|&user| !self.leads.has(user));
        graph.keep_holders(function, &mut users);
        let holders = self.unnamed_subject(function);
        let holders = holders.map_or_else(Default::default, |(_, name)| {
            graph.holders(name, Hold::Value)
        });
        let is_read = evidence == Evidence::Strong && users.len() + holders.len() >= MANY_USERS;
        let passed_over = graph.frequency(&names[function].name) / (CHEAPER * CHEAPER);
        let work =
            (namers + holders.len() + passed_over) / CHEAPER + if is_read { cost } else { 0 };
        if is_read && !self.reader().is_lead(function) {
            return (None, work);
        }
        let is_strong = |user: FnId| {
            let facts = &names[user].facts;
            match (names[function].container, names[function].facts.is_async) {
                (Container::Module, false) if graph.sees_by_name(user, function) => true,
                (_, true) => facts.is_async || facts.mentions.has(Mention::of("await")),
                (_, false) => namers <= COMMON_NAME,
            }
        };
        let users = users.into_iter().map(|user| match is_strong(user) {
            true => (user, Evidence::Strong),
            false => (user, Evidence::Weak),
        });
        let holders = holders.iter().map(|&holder| (holder, Evidence::Weak));
        (Some(users.chain(holders).collect()), work)
    }

    fn take_in(&mut self, function: FnId) {
        let name = self.graph.program.names()[function].name;
        self.leads.functions.insert(function.0 as usize);
        (self.leads.methods).extend(self.own_trait(function).map(|id| (id, name)));
        (self.leads.types).extend(self.unnamed_subject(function).map(|(kind, _)| kind));
    }

    /// The trait of the workspace that declares the function.
    fn own_trait(&self, function: FnId) -> Option<TraitId> {
        let types = &self.graph.program.types;
        let key = match types.names[function].container {
            Container::Impl(id) => types.header(id).trait_key()?,
            Container::Trait(id) => TraitKey::Read(id),
            Container::Module => return None,
        };
        match key {
            TraitKey::Read(id) if types.is_own_trait(key) => Some(id),
            _ => None,
        }
    }

    /// The type for which the function implements a trait from elsewhere: see [`Leads::types`].
    fn unnamed_subject(&self, function: FnId) -> Option<(Kind, Name)> {
        let (graph, types) = (self.graph, &self.graph.program.types);
        let Container::Impl(id) = types.names[function].container else {
            return None;
        };
        let bound = types.header(id).bound?;
        // No call leads to `Drop::drop`.
        let is_dropping = matches!(bound.kind(), Kind::Bound(TraitKey::Foreign(it)) if it.is_basic() && it.name == "Drop");
        let subject = graph.subject(id).or_else(|| graph.own_part(&bound));
        subject.filter(|_| !is_dropping && self.own_trait(function).is_none())
    }
}
