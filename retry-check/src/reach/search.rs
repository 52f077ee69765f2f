//! A breadth-first search from one attempt, which keeps one shortest way to each owner it meets.

use rustc_hash::FxHashSet;

use super::edges::{Edge, Key};
use super::network::Network;
use super::setting::REMOTE;
use crate::analysis::{Doubt, Place, Step};
use crate::graph::{Call, Task};
use crate::owners::{Owners, Repetition};

/// How many more forks a way may take. The greater allowance is the greater value.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Forks {
    AtMost(u8),
    /// For whatever a `#[retry]` is concerned in.
    #[default]
    Any,
}

impl Forks {
    /// What is left beyond `edge`; `None` if it is not followed.
    pub(super) fn after(self, edge: &Edge<usize>) -> Option<Self> {
        match self {
            Self::Any => Some(self),
            // Other owners are found around whole sessions, where a detached task is no part of
            // what failed.
            Self::AtMost(_) if edge.task.is_detached || edge.setting.is_ruled_out => None,
            Self::AtMost(left) => left.checked_sub(edge.forks()).map(Self::AtMost),
        }
    }
}

/// What sets one way to a node apart from another.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Way {
    pub task: Task,
    pub is_doubtful: bool,
    /// Whether it passes a call whose targets are all of a trait's impls.
    pub is_guessed: bool,
    /// What it may still spend on branches that depend on what the caller passed.
    pub forks: Forks,
}

/// What to do on meeting an owner.
#[derive(Clone, Copy)]
pub struct Verdict {
    pub is_found: bool,
    pub goes_on: bool,
}

pub struct Visit<'n> {
    pub node: usize,
    pub way: Way,
    /// The visit before, and the edge from it.
    from: Option<(usize, &'n Edge<usize>)>,
}

pub struct Search<'n> {
    network: &'n Network,
    pub visits: Vec<Visit<'n>>,
    /// Each owner that was found with a visit of it, nearest first.
    pub found: Vec<(usize, usize)>,
    /// Every call on some way.
    pub calls: FxHashSet<Call>,
    is_declared: bool,
}

impl Edge<usize> {
    /// All that a search reads from an edge, apart from where it leads.
    pub(super) fn effect(&self) -> impl Copy + Eq + std::hash::Hash + use<> {
        let doubts = [false, true].map(|is_declared| self.doubt(is_declared).is_some());
        let is_open = self.choice.is_some_and(|choice| choice.is_open);
        (
            self.task,
            doubts,
            is_open,
            self.forks(),
            self.setting.is_ruled_out,
        )
    }

    /// `is_declared` is whether the search starts from a `#[retry]`, whose whole body is its attempt.
    fn doubt(&self, is_declared: bool) -> Option<&'static str> {
        match self.repetition {
            _ if self.choice.is_some_and(|choice| choice.has_unseen) => {
                Some("this call has several possible targets, and not all of them retry")
            }
            Repetition::Escapes => Some(
                "a failure of this call leaves the loop, which repeats it only when a later step fails",
            ),
            Repetition::Aside => Some(
                "this call is made on each pass, but is not the one whose failure the loop retries",
            ),
            Repetition::Retried if self.setting.is_ignored && !is_declared => {
                Some("a failure of this call is not passed up, so it does not cause a retry")
            }
            Repetition::Retried if self.setting.is_optional && !is_declared => Some(
                "whether this call is made depends on an argument, which the caller may never pass",
            ),
            Repetition::Retried => None,
        }
    }
}

impl<'n> Search<'n> {
    pub fn run(
        network: &'n Network,
        start: usize,
        forks: Forks,
        meet: impl Fn(usize, Way) -> Verdict,
    ) -> Self {
        let is_declared = forks == Forks::Any;
        let mut search = Self {
            network,
            visits: vec![Visit {
                node: start,
                way: Way {
                    forks,
                    ..Way::default()
                },
                from: None,
            }],
            found: Vec::new(),
            calls: FxHashSet::default(),
            is_declared,
        };
        let mut seen = FxHashSet::default();
        let mut next = 0;
        while let Some(&Visit { node, way, .. }) = search.visits.get(next) {
            let verdict = match network.keys[node] {
                Key::Attempt(owner, _) if next > 0 => Some((owner, meet(owner, way))),
                _ => None,
            };
            search.found.extend(
                verdict
                    .filter(|(_, verdict)| verdict.is_found)
                    .map(|(owner, _)| (owner, next)),
            );
            for edge in network.edges[node]
                .iter()
                .filter(|_| verdict.is_none_or(|(_, verdict)| verdict.goes_on))
            {
                let Some(forks) = way.forks.after(edge) else {
                    continue;
                };
                let way = Way {
                    forks,
                    task: way.task.then(edge.task),
                    is_doubtful: way.is_doubtful || edge.doubt(is_declared).is_some(),
                    is_guessed: way.is_guessed || edge.choice.is_some_and(|choice| choice.is_open),
                };
                search.calls.insert(edge.call);
                if seen.insert((edge.to, way)) {
                    search.visits.push(Visit {
                        node: edge.to,
                        way,
                        from: Some((next, edge)),
                    });
                }
            }
            next += 1;
        }
        search
    }

    /// Each owner that was found, once, with its nearest visit.
    pub fn nearest(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut seen = FxHashSet::default();
        self.found
            .iter()
            .copied()
            .filter(move |&(owner, _)| seen.insert(owner))
    }

    fn edges_to(&self, visit: usize) -> Vec<&'n Edge<usize>> {
        let mut edges: Vec<_> = std::iter::successors(self.visits[visit].from, |&(before, _)| {
            self.visits[before].from
        })
        .map(|(_, edge)| edge)
        .collect();
        edges.reverse();
        edges
    }

    /// The calls of functions on the way to a visit.
    pub fn path(&self, owners: &Owners<'_>, visit: usize) -> Vec<Step> {
        let program = &owners.graph.program;
        let step = |edge: &Edge<usize>| match &self.network.keys[edge.to] {
            Key::Code(code) if code.closure.is_none() => Some(Step {
                place: place_of(owners, edge.call),
                callee: program.path(code.instance.function),
            }),
            _ => None,
        };
        self.edges_to(visit).into_iter().filter_map(step).collect()
    }

    /// The doubt about a long way that depends on several conditions, which may never hold together.
    pub fn remoteness(&self, owners: &Owners<'_>, visit: usize) -> Option<Doubt> {
        let edges = self.edges_to(visit);
        let is_call = |edge: &&&Edge<usize>| matches!(&self.network.keys[edge.to], Key::Code(code) if code.closure.is_none());
        let conditional: Vec<_> = edges
            .iter()
            .filter(|edge| {
                edge.setting.is_conditional || edge.choice.is_some_and(|choice| choice.is_open)
            })
            .collect();
        let (calls, conditions) = REMOTE;
        (edges.iter().filter(is_call).count() >= calls && conditional.len() >= conditions).then(
            || Doubt {
                place: place_of(owners, conditional[0].call),
                reason:
                    "the way depends on this condition and on others, which may never hold together"
                        .to_owned(),
            },
        )
    }

    pub fn doubts(&self, owners: &Owners<'_>, visit: usize) -> Vec<Doubt> {
        let doubt = |edge: &Edge<usize>| {
            Some(Doubt {
                reason: edge.doubt(self.is_declared)?.to_owned(),
                place: place_of(owners, edge.call),
            })
        };
        if self.visits[visit].way.is_doubtful {
            self.edges_to(visit).into_iter().filter_map(doubt).collect()
        } else {
            Vec::new()
        }
    }
}

pub fn place_of(owners: &Owners<'_>, call: Call) -> Place {
    let program = &owners.graph.program;
    program.place(
        call.function,
        program
            .body(call.function)
            .pos(call.expr)
            .unwrap_or(program.names()[call.function].pos),
    )
}
