//! Turns searches into the nestings, replays and enclosures of an [`Analysis`].

use std::collections::BTreeMap;

use rayon::prelude::*;
use retry_policy::Policy;
use rustc_hash::FxHashMap;

use super::edges::Key;
use super::network::Network;
use super::products::{self, Link};
use super::roots;
use super::search::{Forks, Search, Verdict, Way, place_of};
use super::setting::{MAX_FORKS, MAX_FORKS_UNDER_TIMEOUT};
use crate::Breadth;
use crate::analysis::{
    Analysis, Attempts, Enclosure, Limit, Nesting, Owner, OwnerId, Place, Replay,
};
use crate::graph::{Call, Instance};
use crate::owners::Owners;
use crate::workspace::Workspace;

struct Assembly<'a> {
    workspace: &'a Workspace,
    owners: &'a Owners<'a>,
    network: Network,
    /// The id of each owner in the result; a file that two crates share gives two with one id.
    ids: Vec<OwnerId>,
}

pub fn assemble(workspace: &Workspace, owners: &mut Owners<'_>, breadth: Breadth) -> Analysis {
    let network = Network::build(owners, breadth);
    let owners = &*owners;
    let mut order: Vec<_> = (0..owners.placed.len()).collect();
    // A file that several crates of a package include holds each of its owners once.
    let within_crate = |place: &Place| Place {
        function: place
            .function
            .split_once("::")
            .map_or(place.function.clone(), |(_, path)| path.into()),
        ..place.clone()
    };
    let identity = |owner: &'_ Owner| {
        (
            within_crate(&owner.place),
            owner.kind,
            owner.via.iter().map(within_crate).collect::<Vec<_>>(),
            owner
                .attribute
                .as_ref()
                .map(|attribute| attribute.policy.clone()),
        )
    };
    order.sort_by_cached_key(|&index| identity(&owners.placed[index].owner));
    let (mut listed, mut ids) = (Vec::<Owner>::new(), vec![OwnerId(0); order.len()]);
    for index in order {
        let owner = &owners.placed[index].owner;
        if listed
            .last()
            .is_none_or(|last| identity(last) != identity(owner))
        {
            listed.push(owner.clone());
        }
        ids[index] = OwnerId(listed.len() - 1);
    }
    let assembly = Assembly {
        workspace,
        owners,
        network,
        ids,
    };
    for (owner, reached) in assembly.fallbacks() {
        let fallback = listed[owner.0]
            .attribute
            .as_mut()
            .and_then(|attribute| attribute.fallback.as_mut());
        fallback
            .into_iter()
            .filter(|fallback| !fallback.owners.contains(&reached))
            .for_each(|fallback| fallback.owners.push(reached));
    }
    let (nestings, replays, enclosures) = (
        assembly.nestings(),
        assembly.replays(),
        assembly.enclosures(),
    );

    Analysis {
        owners: listed,
        nestings,
        replays,
        enclosures,
        unknown_policies: owners.unknown_policies.clone(),
        unresolved: assembly.network.unresolved,
        is_narrowed: assembly.network.is_narrowed,
        ..Analysis::default()
    }
}

impl Assembly<'_> {
    fn owner(&self, index: usize) -> &Owner {
        &self.owners.placed[index].owner
    }

    fn policy(&self, index: usize) -> Option<Policy<'_>> {
        let owner = self.owner(index);
        let attribute = owner.attribute.as_ref()?;
        let (_, policy) = self.workspace.policy(owner.package, &attribute.policy)?;
        Some(if attribute.idempotent {
            policy
        } else {
            policy.not_idempotent()
        })
    }

    /// Runs `search` on each attempt that leads to an owner, with its node and its own owner.
    fn each_attempt<T: Send>(&self, search: impl Fn(usize, usize) -> Vec<T> + Sync) -> Vec<T> {
        let of_node = |(node, key): (usize, &Key)| match *key {
            Key::Attempt(owner, _) if !self.network.edges[node].is_empty() => search(node, owner),
            _ => Vec::new(),
        };
        self.network
            .keys
            .par_iter()
            .enumerate()
            .flat_map_iter(of_node)
            .collect()
    }

    fn links(&self, from: usize, outer: usize) -> Vec<Link<'_>> {
        let outer_policy = self.policy(outer);
        let meet = |inner: usize, way: Way| {
            let defers = !way.task.is_spawned
                && outer_policy
                    .zip(self.policy(inner))
                    .is_some_and(|(outer, inner)| inner.always_defers_to(&outer));
            let wraps_itself = way.is_guessed
                && self.owners.placed[inner].site == self.owners.placed[outer].site
                && self.owner(inner).place == self.owner(outer).place;
            let multiplies = self.owners.retries(inner) && !defers;
            Verdict {
                is_found: multiplies && !wraps_itself,
                goes_on: !multiplies,
            }
        };
        let forks = if outer_policy.is_some() {
            Forks::Any
        } else {
            Forks::AtMost(MAX_FORKS)
        };
        let search = Search::run(&self.network, from, forks, meet);
        let mut best = FxHashMap::default();
        for &(inner, visit) in &search.found {
            let entry = best
                .entry(search.visits[visit].node)
                .or_insert((inner, visit));
            if search.visits[entry.1].way.is_doubtful && !search.visits[visit].way.is_doubtful {
                entry.1 = visit;
            }
        }
        let link = |(to, (inner, visit)): (usize, (usize, usize))| {
            let (attempts, inner_doubt) = self
                .owners
                .reread(&self.owners.placed[inner], &search.calls);
            let mut doubts: Vec<_> = self.owners.placed[outer]
                .doubt
                .clone()
                .into_iter()
                .chain(search.doubts(self.owners, visit))
                .chain(inner_doubt)
                .collect();
            doubts.extend(self.owners.covers_other_errors(outer, inner));
            if doubts.is_empty() && outer_policy.is_none() {
                doubts.extend(search.remoteness(self.owners, visit));
            }
            doubts.dedup();
            let nesting = Nesting {
                outer: self.ids[outer],
                inner: self.ids[inner],
                path: search.path(self.owners, visit),
                doubts,
                factors: vec![self.owner(outer).attempts],
                total_attempts: Attempts::Unknown,
            };
            (attempts != Attempts::Limited(1)).then_some(Link {
                from,
                to,
                attempts,
                policies: [outer_policy, self.policy(inner)],
                is_spawned: search.visits[visit].way.task.is_spawned,
                nesting,
            })
        };
        best.into_par_iter().filter_map(link).collect()
    }

    fn nestings(&self) -> Vec<Nesting> {
        let mut links = self.each_attempt(|node, outer| {
            if self.owners.retries(outer) {
                self.links(node, outer)
            } else {
                Vec::new()
            }
        });
        links.sort_by_key(|link| (link.from, link.to));
        products::fill_in(&mut links);
        let mut by_pair: BTreeMap<_, Nesting> = BTreeMap::new();
        for Link { nesting, .. } in links {
            let worth = |nesting: &Nesting| {
                (
                    nesting.doubts.is_empty(),
                    nesting.total_attempts.rank(),
                    std::cmp::Reverse((nesting.path.len(), nesting.path.clone())),
                )
            };
            match by_pair.get(&(nesting.outer, nesting.inner)) {
                Some(kept) if worth(kept) >= worth(&nesting) => {}
                _ => drop(by_pair.insert((nesting.outer, nesting.inner), nesting)),
            }
        }
        by_pair.into_values().collect()
    }

    fn replays(&self) -> Vec<Replay> {
        let is_unsafe = |index: usize| self.owner(index).forbids_replay();
        if !(0..self.ids.len()).any(is_unsafe) {
            return Vec::new();
        }
        let replays = self.each_attempt(|node, outer| {
            if !self.owners.retries(outer) {
                return Vec::new();
            }
            let meet = |inner: usize, way: Way| {
                let is_protected =
                    is_unsafe(outer) && !way.task.loses_scope && !way.task.is_detached;
                Verdict {
                    is_found: is_unsafe(inner) && !is_protected,
                    goes_on: true,
                }
            };
            let search = Search::run(&self.network, node, Forks::Any, meet);
            let replay = |(inner, visit): (usize, usize)| Replay {
                outer: self.ids[outer],
                inner: self.ids[inner],
                path: search.path(self.owners, visit),
                crosses_spawn: search.visits[visit].way.task.loses_scope,
            };
            search.nearest().map(replay).collect()
        });
        first_of_each(replays, |replay| (replay.outer, replay.inner))
    }

    /// The owners that a time limit at `node` cuts short, up to the first with a limit of its own.
    /// A foreign owner counts only on a way that `to_foreign` allows.
    fn enclosed(
        &self,
        node: usize,
        to_foreign: Forks,
        limit: impl Fn() -> Limit,
    ) -> Vec<Enclosure> {
        let search = |forks, is_wanted: fn(&Owner) -> bool| {
            let search = Search::run(&self.network, node, forks, |inner, way| Verdict {
                is_found: is_wanted(self.owner(inner)) && !way.task.is_detached,
                goes_on: self.owner(inner).attribute.is_none(),
            });
            let enclosure = |(inner, visit): (usize, usize)| Enclosure {
                limit: limit(),
                inner: self.ids[inner],
                path: search.path(self.owners, visit),
            };
            search.nearest().map(enclosure).collect::<Vec<_>>()
        };
        let mut found = search(Forks::Any, |inner| inner.attribute.is_some());
        found.extend(search(to_foreign, |inner| {
            inner.attempts == Attempts::Unbounded
        }));
        found
    }

    fn enclosures(&self) -> Vec<Enclosure> {
        let graph = &self.owners.graph;
        let has_timeout = |outer: usize| {
            self.policy(outer)
                .is_some_and(|policy| policy.attempt_timeout.is_some())
        };
        let mut all = self.each_attempt(|node, outer| {
            if has_timeout(outer) {
                self.enclosed(node, Forks::Any, || Limit::Attempt(self.ids[outer]))
            } else {
                Vec::new()
            }
        });
        for (node, key) in self.network.keys.iter().enumerate() {
            let &Key::Timeout(Instance { function, .. }, expr) = key else {
                continue;
            };
            let Some(package) = graph.program.names().crate_of(function).package else {
                continue;
            };
            let call = Call { function, expr };
            let limit = || Limit::Timeout {
                place: place_of(self.owners, call),
                package,
                duration: roots::duration(graph, call),
            };
            all.extend(self.enclosed(node, Forks::AtMost(MAX_FORKS_UNDER_TIMEOUT), limit));
        }
        first_of_each(all, |enclosure| match &enclosure.limit {
            Limit::Attempt(outer) => (Some(*outer), None, enclosure.inner),
            Limit::Timeout { place, .. } => (None, Some(place.clone()), enclosure.inner),
        })
    }

    /// Each attribute with a nearest owner that its fallback reaches.
    fn fallbacks(&self) -> Vec<(OwnerId, OwnerId)> {
        let mut pairs = Vec::new();
        for key in &self.network.keys {
            let Key::Attempt(owner, instance) = key else {
                continue;
            };
            let Some(node) = self
                .network
                .node(&Key::Fallback(instance.clone()))
                .filter(|_| self.owner(*owner).attribute.is_some())
            else {
                continue;
            };
            let search = Search::run(&self.network, node, Forks::Any, |_, way| Verdict {
                is_found: !way.task.is_detached,
                goes_on: false,
            });
            pairs.extend(
                search
                    .found
                    .iter()
                    .map(|&(inner, _)| (self.ids[*owner], self.ids[inner])),
            );
        }
        pairs
    }
}

fn first_of_each<T, K: Ord>(mut all: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    all.sort_by_cached_key(&key);
    all.dedup_by(|later, earlier| key(later) == key(earlier));
    all
}
