//! Hand-written retry loops, told from their look-alikes by control flow.
//!
//! A loop retries if success leaves it, failure goes round again, and the next pass repeats the
//! same operation. [`pass`] finds where each outcome leads, [`operation`] whether the passes do
//! the same thing, and [`count`] how many there can be.

mod calls;
mod count;
mod exits;
mod inputs;
mod operation;
mod outcomes;
mod pass;
mod state;

use fixedbitset::FixedBitSet;

use self::operation::Operation;
use self::pass::Pass;
use self::state::{End, Exit};
use super::Reading;
use crate::analysis::{Attempts, Doubt};
use crate::graph::{Call, CallGraph};
use crate::lower::tree::{Body, Expr, ExprId, Head, Loop};
use crate::resolve::infer::Target;
use crate::resolve::names::FnId;
use crate::resolve::types::Kind;

/// How many of a loop's failing tests are examined.
const MAX_TESTS: usize = 32;

pub struct RetryLoop {
    pub expr: ExprId,
    /// The tests whose failure sends the loop round again.
    tests: Vec<ExprId>,
    /// The call that each pass makes.
    operation: ExprId,
    /// The expressions that the tested results come from.
    pub attempt: Vec<ExprId>,
    /// The calls and loops that a failing pass goes through.
    pub repeated: Vec<(ExprId, Repetition)>,
    /// The expressions that its counters are held against.
    pub limits: Vec<ExprId>,
    /// Whether it may be a poll or a supervisor.
    is_doubtful: bool,
    /// Whether all that it retries are refusals, such as conflicts.
    pub retries_only_refusals: bool,
}

/// How a loop repeats a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repetition {
    /// Its failure is what the loop retries.
    Retried,
    /// Its failure leaves the loop.
    Escapes,
    /// It is made in each pass, but is not the operation.
    Aside,
}

/// A loop being examined.
#[derive(Clone, Copy)]
struct Subject<'a> {
    graph: &'a CallGraph,
    function: FnId,
    body: &'a Body,
    expr: ExprId,
    looping: &'a Loop,
}

impl<'a> Subject<'a> {
    fn new(graph: &'a CallGraph, function: FnId, expr: ExprId) -> Option<Self> {
        let body = graph.program.body(function);
        let Expr::Loop(looping) = &body[expr] else {
            return None;
        };
        Some(Self {
            graph,
            function,
            body,
            expr,
            looping,
        })
    }

    fn holds(&self, expr: ExprId) -> bool {
        self.body.contains(self.expr, expr)
    }

    /// The expressions that some of these ways through the loop evaluate.
    fn visited<'e>(&self, ends: impl IntoIterator<Item = &'e End>) -> Vec<ExprId> {
        let mut all = FixedBitSet::new();
        ends.into_iter()
            .for_each(|end| all.union_with(&end.state.visited));
        let first = self.body.extent(self.expr).start().0;
        all.ones()
            .map(|offset| ExprId(first + offset as u32))
            .collect()
    }
}

/// The retry loops of a function, inner ones first.
pub fn find(graph: &CallGraph, function: FnId) -> Vec<RetryLoop> {
    let loops = graph
        .program
        .body(function)
        .all()
        .filter_map(|(expr, _)| Subject::new(graph, function, expr));
    loops.filter_map(|subject| subject.examine()).collect()
}

impl Subject<'_> {
    fn examine(self) -> Option<RetryLoop> {
        let ends = Pass::new(self).run();
        let repeats = |end: &&End| {
            end.exit == Exit::Again && end.state.failure.is_some() && !end.state.is_benign
        };
        // A failure that merely precedes another is not what the loop is for.
        let has_single = ends
            .iter()
            .filter(repeats)
            .any(|end| !end.state.failed_twice);
        let mut tests: Vec<_> = ends
            .iter()
            .filter(repeats)
            .filter(|end| !has_single || !end.state.failed_twice)
            .filter_map(|end| end.state.failure)
            .collect();
        tests.sort_unstable();
        tests.dedup();
        tests.truncate(MAX_TESTS);

        let mut accepted = Vec::new();
        for test in tests {
            let failing = self.visited(
                ends.iter()
                    .filter(repeats)
                    .filter(|end| end.state.failure == Some(test)),
            );
            let Some(is_doubtful) = self.verdict(test, &failing) else {
                continue;
            };
            accepted.extend(Operation::of(self, test, &failing).map(|operation| {
                (
                    test,
                    is_doubtful || self.runs_a_service(operation.call),
                    operation,
                )
            }));
        }
        let is_doubtful = accepted.iter().all(|&(_, is_doubtful, _)| is_doubtful);
        let tests: Vec<_> = accepted.iter().map(|&(test, ..)| test).collect();
        let operation = accepted
            .iter()
            .filter(|(_, doubtful, _)| *doubtful == is_doubtful)
            .map(|(.., operation)| operation.call)
            .min()?;
        let attempt: Vec<_> = accepted
            .into_iter()
            .flat_map(|(.., operation)| operation.sources)
            .collect();
        let failing = self.visited(
            ends.iter()
                .filter(repeats)
                .filter(|end| end.state.failure.is_some_and(|test| tests.contains(&test))),
        );
        let repeated = failing
            .iter()
            .filter(|&&id| id != self.expr)
            .filter_map(|&id| Some((id, self.repetition(id, &attempt)?)))
            .collect();
        let retries_only_refusals = ends.iter().filter(repeats).all(|end| end.state.is_refusal);
        Some(RetryLoop {
            retries_only_refusals,
            expr: self.expr,
            tests,
            operation,
            attempt,
            repeated,
            limits: self.limits(),
            is_doubtful,
        })
    }

    /// `None` if success at `test` does not end the loop, and otherwise whether it may not.
    fn verdict(self, test: ExprId, failing: &[ExprId]) -> Option<bool> {
        let ends = Pass::new(self).watching(test).run();
        let succeeded = || {
            ends.iter()
                .filter(|end| end.state.has_passed && end.state.failure.is_none())
        };
        let leaves = || {
            succeeded().filter_map(|end| {
                if let Exit::Leave(at) = end.exit {
                    Some(at)
                } else {
                    None
                }
            })
        };
        if succeeded().all(|end| end.exit != Exit::Again) {
            return leaves().next().map(|_| false);
        }
        // Some successes go on, as a redirect does. It still retries if it treats failure as a
        // retry loop would, and the result itself can end it.
        let gives_up = ends
            .iter()
            .any(|end| end.state.failure == Some(test) && end.exit != Exit::Again);
        let continuing = self.visited(succeeded().filter(|end| end.exit == Exit::Again));
        let is_counted = matches!(self.looping.head, Head::For(_, source) if matches!(self.body[source], Expr::Range { .. }));
        let paces_failures = is_counted
            || failing.iter().any(|&id| {
                continuing.binary_search(&id).is_err() && (self.is_wait(id) || self.is_step(id))
            });
        let returns_result = leaves().any(|at| matches!(self.body[at], Expr::Return(Some(value)) | Expr::Break(_, Some(value)) if self.is_made_from(value, test)));
        (gives_up && paces_failures && returns_result
            || self.empties_its_condition(&continuing, failing))
        .then_some(true)
    }

    /// Whether the operation is an event loop of its own, which returns `Ok(())` only to shut down.
    fn runs_a_service(self, operation: ExprId) -> bool {
        let program = &self.graph.program;
        let Some(Target::Function(functions, _)) =
            program.inference(self.function).target(operation)
        else {
            return false;
        };
        let gives_nothing =
            program.types.signature(functions[0]).output.argument(0) == &Kind::Tuple.into();
        let ends_in_loop = || {
            let body = program.body(functions[0]);
            let Expr::Block(block) = &body[body.root] else {
                return false;
            };
            let is_endless = |&last: &ExprId| matches!(&body[last], Expr::Loop(inner) if matches!(inner.head, Head::Forever));
            let last = block
                .tail
                .iter()
                .chain(block.statements.last())
                .find(|id| is_endless(id));
            last.is_some_and(|&last| {
                Subject::new(self.graph, functions[0], last).is_some_and(|inner| {
                    Pass::new(inner)
                        .run()
                        .iter()
                        .any(|end| end.exit == Exit::Again && end.state.failure.is_none())
                })
            })
        };
        gives_nothing && ends_in_loop()
    }

    /// Whether only success clears what the loop runs for, as in `while !batch.is_empty()`.
    fn empties_its_condition(self, succeeding: &[ExprId], failing: &[ExprId]) -> bool {
        let (body, Head::While(condition)) = (self.body, &self.looping.head) else {
            return false;
        };
        let is_tested = |place: ExprId| {
            body.within(*condition)
                .any(|(id, _)| body.name(id) == body.name(place))
        };
        let clears = |id: &ExprId| matches!(&body[*id], Expr::Method { name, arguments, .. } if *name == "clear" && is_tested(arguments[0]));
        succeeding.iter().any(clears) && !failing.iter().any(clears)
    }
}

impl RetryLoop {
    pub(super) fn read(&self, graph: &CallGraph, function: FnId, frames: &[Call]) -> Reading {
        let Some(subject) = Subject::new(graph, function, self.expr) else {
            unreachable!("a retry loop is a loop")
        };
        let attempts = subject.count(self, frames);
        let operation = subject
            .body
            .name(self.operation)
            .map_or_else(|| "its operation".to_owned(), |name| format!("`{name}`"));
        let limit = match attempts {
            Attempts::Limited(_) => "",
            Attempts::Unknown => ", up to a limit that cannot be read",
            Attempts::Unbounded => ", without limit",
        };
        let mut reading = Reading::new(
            attempts,
            format!("a loop that calls {operation} again when it fails{limit}"),
        );
        let place = graph.program.place(function, subject.looping.pos);
        reading.doubt = self.is_doubtful.then(|| Doubt {
            place,
            reason: "this loop may be a poll or a supervisor: success does not always end it, or comes only at shutdown"
                .to_owned(),
        });
        reading
    }
}
