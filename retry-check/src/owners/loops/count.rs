//! How many passes a retry loop can make.
//!
//! The count is found by running a failing pass with each counter at the values where a comparison
//! could turn, so `>`, `>=`, `==`, counting down and testing before or after need no cases.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::pass::Pass;
use super::state::{End, Exit, Known};
use super::{RetryLoop, Subject};
use crate::analysis::Attempts;
use crate::graph::{Call, Value};
use crate::lower::tree::{Expr, ExprId, Head, LocalId, Operator, Origin, Pat};

/// How many passes are tried in search of the last.
const MAX_PROBES: usize = 48;

/// How many statements on each side of a loop are searched for one more attempt.
const MAX_NEIGHBOURS: usize = 32;

/// How many passes a `for` loop's source allows.
enum Length {
    Exactly(u128),
    Finite,
    Endless,
}

/// A local with its value in the first pass, and what each failing pass adds.
#[derive(Clone, Copy)]
struct Counter {
    local: LocalId,
    start: i128,
    step: i128,
}

impl Subject<'_> {
    pub(super) fn count(self, found: &RetryLoop, frames: &[Call]) -> Attempts {
        let value = |expr| Value::within(frames, self.function, expr);
        let length = match &self.looping.head {
            Head::For(_, source) => self.length(value(*source), 8),
            _ => Length::Endless,
        };
        let by_source = if let Length::Exactly(passes) = length {
            Some(passes)
        } else {
            None
        };
        match by_source.into_iter().chain(self.probe(found, frames)).min() {
            Some(passes) => Attempts::of(passes + self.attempts_outside(found)),
            None if matches!(length, Length::Finite)
                || self.has_changing_exit()
                || self.is_under_timeout() =>
            {
                Attempts::Unknown
            }
            None => Attempts::Unbounded,
        }
    }

    fn length(&self, source: Value, patience: u32) -> Length {
        let Some(origin) = self
            .graph
            .only_origin(source.clone())
            .filter(|_| patience > 0)
            .or(Some(source).filter(|_| patience > 0))
        else {
            return Length::Finite;
        };
        let body = self.graph.program.body(origin.function);
        let number = |expr| self.graph.number(origin.beside(expr));
        match &body[origin.expr] {
            Expr::Range { end: None, .. } => Length::Endless,
            &Expr::Range {
                start: Some(start),
                end: Some(end),
                inclusive,
            } => number(start)
                .zip(number(end))
                .map_or(Length::Finite, |(start, end)| {
                    Length::Exactly((end + u128::from(inclusive)).saturating_sub(start))
                }),
            Expr::Array(elements) => Length::Exactly(elements.len() as u128),
            Expr::Method {
                name, arguments, ..
            } if *name == "take" && arguments.len() == 2 => {
                number(arguments[1]).map_or(Length::Finite, Length::Exactly)
            }
            _ => Length::Finite,
        }
    }

    /// The attempts after which a failing pass cannot go round again.
    fn probe(self, found: &RetryLoop, frames: &[Call]) -> Option<u128> {
        let known = RefCell::new(FxHashMap::default());
        let constant = |expr: ExprId| {
            *known
                .borrow_mut()
                .entry(expr)
                .or_insert_with(|| self.constant(expr, frames))
        };
        let is_failing = |end: &&End| {
            end.state
                .failure
                .is_some_and(|test| found.tests.contains(&test))
                && !end.state.is_benign
        };
        let run = |counters: &[Counter], flags: &[(LocalId, Known)], passes: i128| {
            let values = counters.iter().map(|counter| {
                (
                    counter.local,
                    Known::Integer(counter.start + counter.step * passes),
                )
            });
            let mut pass = Pass::new(self).counting(values.chain(flags.iter().cloned()), &constant);
            (pass.run(), pass.distances)
        };
        let mut counters = self.counters(frames);
        let first_flags = self.flags();
        let (first, _) = run(&counters, &first_flags, 0);
        let repeating: Vec<_> = first
            .iter()
            .filter(is_failing)
            .filter(|end| end.exit == Exit::Again)
            .collect();
        // A counter that some failures leave alone does not limit them.
        counters.retain_mut(|counter| {
            let mut steps = repeating.iter().map(|end| {
                if let Known::Integer(value) = end.state.local(counter.local) {
                    value - counter.start
                } else {
                    0
                }
            });
            if counter.step == 0
                && let Some(step) = steps.next()
            {
                counter.step = step;
                return step != 0 && steps.all(|other| other == step);
            }
            true
        });
        let agreed = |(local, _): &(LocalId, Known)| {
            let value = repeating.first()?.state.local(*local);
            repeating
                .iter()
                .all(|end| end.state.local(*local) == value)
                .then_some((*local, value))
        };
        let second_flags: Vec<_> = first_flags.iter().filter_map(agreed).collect();
        // A later pass can reach comparisons that an earlier one does not.
        let mut candidates = BTreeSet::from([0, 1, 2]);
        let mut nearest = FxHashMap::default();
        for _ in 0..MAX_PROBES {
            let passes = candidates.pop_first()?;
            let flags = [&first_flags, &second_flags]
                .get(passes as usize)
                .map_or(&[][..], |flags| flags);
            let (ends, distances) = run(&counters, flags, passes);
            if !ends
                .iter()
                .filter(is_failing)
                .any(|end| end.exit == Exit::Again)
            {
                let attempts_it = self.visited(&ends).binary_search(&found.operation).is_ok();
                return Some(passes as u128 + u128::from(attempts_it));
            }
            for (comparison, distance) in distances {
                // A comparison that has turned only moves further away.
                if *nearest.entry(comparison).or_insert(distance) >= distance {
                    nearest.insert(comparison, distance);
                    let turns = counters
                        .iter()
                        .filter_map(|counter| distance.checked_div(counter.step.abs()));
                    candidates.extend(
                        turns
                            .flat_map(|turn| [passes + turn, passes + turn + 1])
                            .filter(|&next| next > passes),
                    );
                }
            }
        }
        None
    }

    /// The value of an expression that uses nothing that the loop declares or changes.
    fn constant(&self, expr: ExprId, frames: &[Call]) -> Option<i128> {
        let is_steady = |(_, inner): (ExprId, &Expr)| !matches!(*inner, Expr::Local(local) if !self.is_outside(local) || self.is_assigned(local));
        let is_compared = self
            .body
            .ancestors(expr)
            .take(4)
            .any(|outer| matches!(self.body[outer], Expr::Binary(..) | Expr::Bind(_)));
        let number = (is_compared && self.body.within(expr).all(is_steady)).then(|| {
            self.graph
                .number(Value::within(frames, self.function, expr))
        });
        number??.try_into().ok()
    }

    pub(super) fn is_assigned(&self, local: LocalId) -> bool {
        self.body.within(self.expr).any(|(_, expr)| matches!(*expr, Expr::Assign { target, .. } | Expr::Ref { mutable: true, to: target } if matches!(self.body[target], Expr::Local(changed) if changed == local)))
    }

    /// The flags that the loop sets, as they are before it.
    fn flags(&self) -> Vec<(LocalId, Known)> {
        let body = self.body;
        let first_value = |local: LocalId| match body[body.initializer(local)?] {
            Expr::Bool(value) if self.is_outside(local) && !self.is_changed_before(local) => {
                Some((local, Known::Bool(value)))
            }
            _ => None,
        };
        self.assigned().filter_map(first_value).collect()
    }

    fn assigned(&self) -> impl Iterator<Item = LocalId> {
        self.body
            .within(self.expr)
            .filter_map(|(_, expr)| match *expr {
                Expr::Assign { target, .. } if let Expr::Local(local) = self.body[target] => {
                    Some(local)
                }
                _ => None,
            })
    }

    fn is_changed_before(&self, local: LocalId) -> bool {
        let first = self.body.assignments(local).next();
        first.is_some_and(|id| id < *self.body.extent(self.expr).start())
    }

    /// The numbers that the loop changes and whose first value is known.
    fn counters(&self, frames: &[Call]) -> Vec<Counter> {
        let body = self.body;
        let number = |value: Value| {
            self.graph
                .number(value)
                .and_then(|number| i128::try_from(number).ok())
        };
        let mut counters = Vec::new();
        if let Head::For(pattern, source) = &self.looping.head {
            let (variable, start) = match (pattern, &body[*source]) {
                (
                    _,
                    &Expr::Range {
                        start: Some(start), ..
                    },
                ) => (
                    pattern.as_local(),
                    number(Value::within(frames, self.function, start)),
                ),
                (Pat::Tuple(parts), Expr::Method { name, .. }) if *name == "enumerate" => {
                    (parts[0].as_local(), Some(0))
                }
                _ => (None, None),
            };
            counters.extend(variable.zip(start).map(|(local, start)| Counter {
                local,
                start,
                step: 1,
            }));
        }
        for local in self.assigned() {
            if !self.is_outside(local)
                || counters.iter().any(|counter| counter.local == local)
                || self.is_changed_before(local)
            {
                continue;
            }
            let first = match (body[local].origin, frames.split_last()) {
                (Origin::Parameter(index), Some((call, outer))) => self
                    .graph
                    .program
                    .body(call.function)
                    .arguments(call.expr)
                    .get(index)
                    .map(|&given| Value::within(outer, call.function, given)),
                _ => body
                    .initializer(local)
                    .map(|value| Value::within(frames, self.function, value)),
            };
            counters.extend(first.and_then(number).map(|start| Counter {
                local,
                start,
                step: 0,
            }));
        }
        counters
    }

    /// The expressions that decide how many passes there are, if a caller could supply them.
    pub(super) fn limits(&self) -> Vec<ExprId> {
        let body = self.body;
        let is_counter = |id: ExprId| {
            body.within(id).any(|(_, expr)| matches!(*expr, Expr::Local(local) if body[local].origin == Origin::Pattern(self.expr) || body[local].mutable && self.is_outside(local) && self.is_assigned(local)))
        };
        let mut limits = Vec::new();
        for (id, expr) in body.within(self.expr) {
            match *expr {
                Expr::Range { end: Some(end), .. } if body.parent(id) == Some(self.expr) => {
                    limits.push(end)
                }
                Expr::Binary(operator, left, right)
                    if is_comparison(operator) && (is_counter(left) || is_counter(right)) =>
                {
                    limits.extend([left, right])
                }
                _ => {}
            }
        }
        limits
    }

    /// Attempts made just before or after the loop, as in "try once, then retry".
    fn attempts_outside(self, found: &RetryLoop) -> u128 {
        let (body, operation) = (self.body, found.operation);
        let statement = body
            .ancestors(self.expr)
            .take_while(|&outer| !matches!(body[outer], Expr::Block(_)))
            .last()
            .unwrap_or(self.expr);
        let Some(block) = body.parent(statement) else {
            return 0;
        };
        let is_conditional = |call: ExprId| {
            let mut inner = call;
            body.ancestors(call)
                .take_while(|&outer| outer != block)
                .any(
                    |outer| match (&body[outer], std::mem::replace(&mut inner, outer)) {
                        (
                            Expr::If {
                                condition: first, ..
                            }
                            | Expr::Match(first, _),
                            child,
                        ) => *first != child,
                        (Expr::Loop(_) | Expr::Closure(_), _) => true,
                        _ => false,
                    },
                )
        };
        let words = |call: ExprId| {
            body.within(call)
                .map(|(id, expr)| match expr {
                    Expr::Text(text) => text.to_string(),
                    Expr::Integer(number) => number.to_string(),
                    _ => body.name(id).unwrap_or_default().to_string(),
                })
                .collect::<Vec<_>>()
        };
        let is_same = |&(id, _): &(ExprId, &Expr)| {
            !self.holds(id)
                && body.name(id) == body.name(operation)
                && body.pos(id).is_some()
                && words(id) == words(operation)
                && !is_conditional(id)
        };
        let Expr::Block(around) = &body[block] else {
            return 0;
        };
        let at = around
            .statements
            .partition_point(|&other| other < statement);
        let attempts_it = |near: ExprId| body.within(near).any(|each| is_same(&each));
        let returns = |near: ExprId| {
            body.within(near)
                .any(|(_, expr)| matches!(expr, Expr::Return(_)))
        };
        // The same call is an attempt only if its success spares the loop, or the loop's spares it.
        let before = &around.statements[at.saturating_sub(MAX_NEIGHBOURS)..at];
        let decides = |local: LocalId| {
            let uses_it = |near: ExprId| {
                body.within(near)
                    .any(|(_, expr)| matches!(expr, Expr::Local(used) if *used == local))
            };
            self.is_assigned(local) || before.iter().any(|&near| uses_it(near) && returns(near))
        };
        let is_first = |&near: &ExprId| {
            attempts_it(near)
                && (returns(near)
                    || matches!(&body[near], Expr::Bind(bind) if bind.pattern.as_local().is_some_and(decides)))
        };
        let mut after = around.statements[at..]
            .iter()
            .chain(&around.tail)
            .take(1 + MAX_NEIGHBOURS);
        let success_returns = || {
            let ends = Pass::new(self).watching(found.tests[0]).run();
            let mut succeeded = ends
                .iter()
                .filter(|end| end.state.has_passed && end.state.failure.is_none());
            succeeded.all(|end| !matches!(end.exit, Exit::Leave(exit) if !matches!(body[exit], Expr::Return(_))))
        };
        u128::from(before.iter().any(is_first))
            + u128::from(after.any(|&near| attempts_it(near)) && success_returns())
    }
}

fn is_comparison(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::Equal
            | Operator::NotEqual
            | Operator::Less
            | Operator::LessOrEqual
            | Operator::Greater
            | Operator::GreaterOrEqual
    )
}
