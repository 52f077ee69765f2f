//! The greatest product of attempts along a chain of owners, without enumerating chains.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use retry_policy::{ClassSet, Nested, Policy};
use rustc_hash::FxHashMap;

use crate::analysis::{Attempts, Nesting};

/// More factors than these overflow any count.
const MAX_FACTORS: usize = 65;

const ONCE: Attempts = Attempts::Limited(1);

/// One attempt reaches another.
pub struct Link<'p> {
    pub from: usize,
    pub to: usize,
    /// The inner owner's count, as it is on this way.
    pub attempts: Attempts,
    /// Those of the outer and the inner owner, if they are attributes.
    pub policies: [Option<Policy<'p>>; 2],
    pub is_spawned: bool,
    pub nesting: Nesting,
}

/// An attempt, and the classes that attributes above it in its task retry.
type State = (usize, ClassSet);

impl Link<'_> {
    /// The inner attempt's state, and its count there: one if it defers to an attribute above.
    fn follow(&self, above: ClassSet) -> (State, Attempts) {
        let [outer, inner] = &self.policies;
        let retried = if self.is_spawned {
            ClassSet::EMPTY
        } else {
            outer.map_or(above, |outer| {
                outer.retry_on.iter().fold(above, ClassSet::with)
            })
        };
        let defers = inner.is_some_and(|inner| {
            inner.nested == Nested::Defer && inner.retry_on.is_subset(retried)
        });
        (
            (self.to, retried),
            if defers { ONCE } else { self.attempts },
        )
    }
}

/// Completes the factors and the total of each link's nesting. The links are sorted by `from`.
pub fn fill_in(links: &mut [Link<'_>]) {
    let mut graph = DiGraph::<State, Attempts>::new();
    let mut nodes = FxHashMap::default();
    let mut node_of = |graph: &mut DiGraph<_, _>, state| {
        *nodes.entry(state).or_insert_with(|| graph.add_node(state))
    };
    let starts: Vec<_> = links
        .iter()
        .map(|link| node_of(&mut graph, link.follow(ClassSet::EMPTY).0))
        .collect();
    let mut next = 0;
    while let Some(&(from, above)) = graph.node_weight(NodeIndex::new(next)) {
        for link in links[links.partition_point(|link| link.from < from)..]
            .iter()
            .take_while(|link| link.from == from)
        {
            let (state, attempts) = link.follow(above);
            let target = node_of(&mut graph, state);
            graph.add_edge(NodeIndex::new(next), target, attempts);
        }
        next += 1;
    }
    let below = greatest_chains(&graph);
    for (
        Link {
            attempts, nesting, ..
        },
        start,
    ) in links.iter_mut().zip(starts)
    {
        let (further, total) = &below[start.index()];
        nesting
            .factors
            .extend([&*attempts].into_iter().chain(further));
        nesting.total_attempts = multiply(multiply(nesting.factors[0], *attempts), *total);
    }
}

/// For each state, the counts along the chain below it that has the greatest product, and that.
fn greatest_chains(graph: &DiGraph<State, Attempts>) -> Vec<(Vec<Attempts>, Attempts)> {
    let mut below = vec![(Vec::new(), ONCE); graph.node_count()];
    // Components come callees first.
    for component in kosaraju_scc(graph) {
        let first = component[0];
        if component.len() > 1 || graph.contains_edge(first, first) {
            component
                .iter()
                .for_each(|node| below[node.index()].1 = Attempts::Unbounded);
            continue;
        }
        let chains = graph
            .edges(first)
            .map(|edge| (*edge.weight(), &below[edge.target().index()]));
        let chains = chains
            .map(|(attempts, (factors, total))| (attempts, factors, multiply(attempts, *total)));
        if let Some((attempts, factors, total)) = chains.max_by_key(|(.., total)| total.rank()) {
            let factors = [attempts]
                .into_iter()
                .filter(|&factor| factor != ONCE)
                .chain(factors.iter().copied());
            below[first.index()] = (factors.take(MAX_FACTORS).collect(), total);
        }
    }
    below
}

fn multiply(left: Attempts, right: Attempts) -> Attempts {
    match (left, right) {
        (Attempts::Limited(left), Attempts::Limited(right)) => {
            Attempts::Limited(left.saturating_mul(right))
        }
        _ => std::cmp::max_by_key(left, right, |attempts| attempts.rank()),
    }
}
