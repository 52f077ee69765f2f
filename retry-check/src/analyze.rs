//! Runs the stages that turn a workspace's source into an [`Analysis`].

use rayon::prelude::*;

use crate::analysis::{Analysis, Coverage, Declaration, ResolvedCall, Unread};
use crate::catalogue::Catalogue;
use crate::graph::CallGraph;
use crate::lower::Uses;
use crate::resolve::Program;
use crate::resolve::names::FnId;
use crate::workspace::{Error, Workspace};
use crate::{owners, reach};

/// Enough for the deepest code that is accepted, in a debug build. Only what is used is committed.
const STACK_BYTES: usize = 256 << 20;

/// Each thread adds about 3 MiB, so more would take a large workspace past 200 MiB.
const MAX_THREADS: usize = 12;

/// Up to this much source, every body is parsed and typed, whether or not it can matter.
const SMALL_WORKSPACE_BYTES: usize = 256 << 10;

/// How much of what the owners can run is read. Each gives the same findings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Breadth {
    /// [`Self::Narrow`] where that looks faster.
    #[default]
    Fastest,
    /// All of it, so that every unresolved call inside an owner is met.
    Complete,
    /// Only what can lead to another owner.
    Narrow,
}

/// Finds the retry owners of a workspace and how they reach one another.
///
/// # Errors
///
/// If an `[[owner]]` of a `retry.toml` is not valid. Source that cannot be read is no error here,
/// but part of the result.
pub fn analyze(workspace: &Workspace) -> Result<Analysis, Error> {
    analyze_with(workspace, Breadth::default())
}

/// [`analyze`], with a choice of how much to read.
///
/// # Errors
///
/// Those of [`analyze`].
pub fn analyze_with(workspace: &Workspace, breadth: Breadth) -> Result<Analysis, Error> {
    let catalogue = Catalogue::read(workspace)?;
    Ok(on_workers(|| {
        let graph = CallGraph::new(Program::read(workspace));
        if graph.program.names().bytes <= SMALL_WORKSPACE_BYTES {
            all_functions(&graph.program).for_each(|id| _ = graph.program.inference(id));
        }
        // A macro in any body may declare a `#[retry]`, which only expanding it shows.
        if !workspace.configs.is_empty() {
            let functions = graph.mentioning("policy", Uses::IN_BODY);
            functions
                .into_par_iter()
                .for_each(|id| _ = graph.program.body(id));
        }
        let mut owners = owners::find(workspace, graph, &catalogue);
        let mut analysis = reach::assemble(workspace, &mut owners, breadth);
        let unused = catalogue
            .declared()
            .filter(|(_, entry)| !owners.uses(entry));
        analysis.unused_entries = unused
            .map(|(config, entry)| Declaration {
                config,
                span: entry.span.clone(),
                name: entry.name.clone(),
            })
            .collect();
        let graph = owners.graph;
        add_gaps(&graph.program, &mut analysis);
        // Freeing a large program piece by piece takes longer than anything left to do.
        rayon::spawn(move || drop(graph));
        analysis
    }))
}

/// Every call in the workspace, with what it resolves to, for measuring the resolver.
pub fn calls(workspace: &Workspace) -> Vec<ResolvedCall> {
    on_workers(|| {
        let graph = CallGraph::new(Program::read(workspace));
        all_functions(&graph.program)
            .flat_map_iter(|function| graph.calls_in(function))
            .collect()
    })
}

fn on_workers<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    // rayon reads the variable itself when it is given no number.
    let threads = match std::env::var_os("RAYON_NUM_THREADS") {
        Some(_) => 0,
        None => {
            std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS))
        }
    };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build()
        .expect("threads can be started");
    // A caller that belongs to another pool would run that pool's jobs while it waits, one on top
    // of another until its stack overflows.
    let outcome = std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn all_functions(program: &Program) -> impl ParallelIterator<Item = FnId> {
    let functions = program.names().written_functions();
    functions
        .map(|(id, _)| id)
        .collect::<Vec<_>>()
        .into_par_iter()
}

/// Records what was not read or not understood.
fn add_gaps(program: &Program, analysis: &mut Analysis) {
    let faults = program.faults().map(|(id, fault)| Unread {
        place: program.place(id, fault.pos),
        reason: fault.reason.clone(),
    });
    analysis
        .unread
        .extend(program.names().unread.iter().cloned().chain(faults));
    analysis.unread.extend(program.names().unread_import());
    analysis.unread.sort();
    analysis.unread.dedup();
    analysis.unresolved.sort();
    analysis.unresolved.dedup();
    analysis
        .unknown_policies
        .sort_by(|left, right| left.place.cmp(&right.place));
    analysis
        .unknown_policies
        .dedup_by(|left, right| left.place == right.place);
    analysis.coverage = Coverage {
        files: program.names().read_files.len(),
        calls: program.call_counts().map(|counts| counts.all).sum(),
        unresolved_calls: program.call_counts().map(|counts| counts.unresolved).sum(),
    };
}
