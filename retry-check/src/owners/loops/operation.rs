//! What a loop's test is a test of, and whether the next pass does the same again.

use rustc_hash::FxHashSet;

use super::{Repetition, Subject};
use crate::lower::tree::{Expr, ExprId, Head, LocalId, Origin, Pat};
use crate::resolve::types::Kind;

pub(super) struct Operation {
    pub call: ExprId,
    /// The tested expression, and those in the loop that its locals come from.
    pub sources: Vec<ExprId>,
}

impl Operation {
    /// `failing` holds the expressions that a pass which fails at `test` and goes on can evaluate.
    pub fn of(subject: Subject<'_>, test: ExprId, failing: &[ExprId]) -> Option<Self> {
        let body = subject.body;
        let sources = subject.sources(test);
        let mut inside: Vec<_> = sources
            .iter()
            .flat_map(|&source| body.within(source))
            .map(|(id, _)| id)
            .collect();
        inside.sort_unstable();
        inside.dedup();
        if subject.has_varying_input(&inside, failing) {
            return None;
        }
        let calls: Vec<_> = inside
            .iter()
            .copied()
            .filter(|&id| subject.is_work(id) && !subject.is_incidental(id, test))
            .collect();
        let direct = || {
            calls
                .iter()
                .copied()
                .filter(|&call| !subject.is_deferred(call))
        };
        let is_awaited = |call: ExprId| {
            body.ancestors(call)
                .take_while(|&outer| outer < subject.expr)
                .any(|outer| matches!(body[outer], Expr::Await(_) | Expr::Select(_)))
        };
        let call = direct()
            .rfind(|&call| is_awaited(call))
            .or(direct().next_back())
            .or(calls.last().copied())?;
        let has_await = inside
            .iter()
            .any(|&id| matches!(body[id], Expr::Await(_) | Expr::Select(_)));
        // These fail when one of several running futures does, or when the work panics.
        let is_supervising = |&id: &ExprId| {
            body.name(id).is_some_and(|name| {
                name == "select_all" || name == "select_ok" || name.ends_with("catch_unwind")
            })
        };
        // A limiter's "retry later" is a verdict of its own, and involves nobody else.
        let is_verdict = !has_await
            && subject.tests_variants(test, |name| name != "Err" && name.starts_with("Retry"))
            && calls.len() == 1;
        if is_verdict
            || inside.iter().any(is_supervising)
            || subject.is_local(call, test)
            || subject.consumes(&inside, failing)
        {
            return None;
        }
        let waits = failing.iter().any(|&id| subject.is_wait(id));
        let counts = matches!(subject.looping.head, Head::For(..))
            || failing.iter().any(|&id| subject.is_step(id));
        let takes_permit = |&call: &ExprId| matches!(subject.graph.program.inference(subject.function).ty(call).kind(), Kind::Derived(made) if made.root.name == "Semaphore");
        if !waits && !counts && calls.iter().any(takes_permit) {
            return None;
        }
        // With nothing to wait for and nothing to count, a loop is mostly feeding a computation.
        let is_fed = || calls.len() > 1 || inside.iter().any(|&id| subject.is_mutable_state(id));
        if !has_await && !waits && !counts && is_fed() && !subject.is_given_function(call) {
            return None;
        }
        // `ControlFlow::Continue` is also how an event loop says that all is well.
        let awaits_more = |&id: &ExprId| matches!(body[id], Expr::Await(future) if inside.binary_search(&future).is_err() && !subject.is_wait(future));
        let only_waits = waits && !failing.iter().any(awaits_more);
        (only_waits
            || !subject.tests_variants(test, |name| {
                matches!(name, "Break" | "Continue" | "is_break" | "is_continue")
            }))
        .then_some(Self { call, sources })
    }
}

impl Subject<'_> {
    /// The expressions in the loop that the local's value can come from.
    fn definitions(&self, local: LocalId) -> impl Iterator<Item = ExprId> {
        let body = self.body;
        let is_own_variable = body[local].origin == Origin::Pattern(self.expr);
        let bound = body
            .scrutinee(local)
            .filter(|&value| self.holds(value) && !is_own_variable);
        let may_be_assigned = body[local].mutable || body.scrutinee(local).is_none();
        let assigned = may_be_assigned
            .then(|| body.within(self.expr))
            .into_iter()
            .flatten()
            .filter_map(move |(_, expr)| match *expr {
                Expr::Assign {
                    target,
                    operator: None,
                    value,
                } if matches!(body[target], Expr::Local(changed) if changed == local) => {
                    Some(value)
                }
                _ => None,
            });
        // `request.set_target(x);` is as much a part of a local as its initializer.
        let is_edit = move |&(id, expr): &(ExprId, &Expr)| {
            matches!(expr, Expr::Method { arguments, .. } if arguments.len() > 1 && body.base_local(arguments[0]) == Some(local))
                && body.is_statement(id)
        };
        let edits = (body[local].mutable && !self.is_outside(local))
            .then(|| body.within(self.expr))
            .into_iter()
            .flatten()
            .filter(is_edit);
        bound
            .into_iter()
            .chain(assigned)
            .chain(edits.map(|(id, _)| id))
    }

    fn sources(&self, test: ExprId) -> Vec<ExprId> {
        let (mut sources, mut seen) = (vec![test], FxHashSet::default());
        let mut next = 0;
        while let Some(&source) = sources.get(next) {
            for (_, expr) in self.body.within(source) {
                if let Expr::Local(local) = *expr
                    && seen.insert(local)
                {
                    // What is assigned after the test prepares the next pass, unless it is the result itself.
                    let is_result = next == 0
                        && !self
                            .body
                            .within(test)
                            .any(|(id, _)| self.is_written_call(id) && !self.is_adapter(id));
                    sources.extend(self.definitions(local).filter(|&value| {
                        !self.body.contains(source, value) && (value < test || is_result)
                    }));
                }
            }
            next += 1;
        }
        sources
    }

    pub(super) fn is_from_a_call(&self, expr: ExprId) -> bool {
        self.sources(expr)
            .iter()
            .flat_map(|&source| self.body.within(source))
            .any(|(id, _)| self.is_written_call(id) && !self.is_adapter(id))
    }

    /// Whether it is a result of this pass that the loop returns, but never looks into itself.
    pub(super) fn is_judged_elsewhere(&self, argument: ExprId) -> bool {
        let (body, program) = (self.body, &self.graph.program);
        let Expr::Ref { to, .. } = body[argument] else {
            return false;
        };
        let Expr::Local(local) = body[to] else {
            return false;
        };
        let users = || {
            body.within(self.expr)
                .filter(|(_, expr)| matches!(expr, Expr::Local(used) if *used == local))
                .filter_map(|(id, _)| {
                    body.ancestors(id)
                        .find(|&outer| !matches!(body[outer], Expr::Ref { .. }))
                })
        };
        !self.is_outside(local)
            && users().any(|user| matches!(body[user], Expr::Return(_) | Expr::Break(..)))
            && users().all(|user| {
                matches!(
                    body[user],
                    Expr::Return(_) | Expr::Break(..) | Expr::Macro { .. }
                ) || self.is_written_call(user) && !self.is_adapter(user)
            })
            && program.inference(self.function).ty(to).kind()
                == Kind::Adt(program.types.known.result)
    }

    pub(super) fn is_made_from(&self, value: ExprId, test: ExprId) -> bool {
        let tested = self.sources(test);
        self.sources(value)
            .iter()
            .any(|&source| tested.contains(&source) || self.body.contains(source, test))
    }

    /// Whether `test` is held against a variant, or asked a question, with such a name.
    fn tests_variants(&self, test: ExprId, is_named: fn(&str) -> bool) -> bool {
        let has_name =
            |pattern: &Pat| matches!(pattern, Pat::Variant(path, _) if is_named(&path.name()));
        match self.body.parent(test).map(|parent| &self.body[parent]) {
            Some(Expr::Match(_, arms)) => arms.iter().any(|arm| has_name(&arm.pattern)),
            Some(Expr::Let(pattern, _)) => has_name(pattern),
            Some(Expr::Bind(bind)) => has_name(&bind.pattern),
            Some(Expr::Method { name, .. }) => is_named(name),
            _ => false,
        }
    }

    /// How the loop repeats an expression that a failing pass evaluates, if it is a call or loop.
    pub(super) fn repetition(&self, id: ExprId, attempt: &[ExprId]) -> Option<Repetition> {
        let body = self.body;
        let is_in_closure = body
            .ancestors(id)
            .take_while(|&outer| outer < self.expr)
            .any(|outer| matches!(body[outer], Expr::Closure(_)));
        if is_in_closure
            || !matches!(
                body[id],
                Expr::Call { .. } | Expr::Method { .. } | Expr::Macro { .. } | Expr::Loop(_)
            )
        {
            return None;
        }
        Some(
            match attempt.iter().any(|&source| body.contains(source, id)) {
                _ if !self.is_deferred(id) && self.escapes(id) => Repetition::Escapes,
                true => Repetition::Retried,
                false => Repetition::Aside,
            },
        )
    }

    /// Whether the call's failure goes to a `?` or a panic.
    fn escapes(&self, call: ExprId) -> bool {
        let body = self.body;
        let mut value = call;
        while let Some(user) = body.parent(value) {
            value = match &body[user] {
                Expr::Try(_) => return true,
                Expr::Method {
                    name, arguments, ..
                } if arguments[0] == value && (*name == "unwrap" || *name == "expect") => {
                    return true;
                }
                Expr::Method { arguments, .. }
                    if arguments[0] == value && self.is_adapter(user) =>
                {
                    user
                }
                Expr::Await(_) => user,
                _ => return false,
            };
        }
        false
    }
}
