//! What a loop's test is a test of, and whether the next pass does the same again.

use rustc_hash::FxHashSet;

use super::{Repetition, Subject};
use crate::lower::tree::{Expr, ExprId, Head, LocalId, Operator, Origin, Pat};
use crate::lower::{Name, failures};
use crate::resolve::infer::Target;
use crate::resolve::types::Kind;

/// Calls that take the next item of something, so that no two passes handle the same.
const CONSUMING: [&str; 12] = [
    "accept",
    "changed",
    "join_next",
    "next",
    "peek",
    "poll",
    "pop",
    "read",
    "recv",
    "select_next_some",
    "try_next",
    "try_recv",
];

/// Calls that only compute, or contend for something in the same process.
const LOCAL: [&str; 24] = [
    "acquire",
    "binary_search",
    "compare_and_swap",
    "compare_exchange",
    "decode",
    "deserialize",
    "downcast",
    "duration_since",
    "fetch_update",
    "from_slice",
    "from_str",
    "from_utf8",
    "lock",
    "parse",
    "strip_prefix",
    "try_acquire",
    "try_borrow",
    "try_from",
    "try_into",
    "try_lock",
    "try_read",
    "try_send",
    "try_unwrap",
    "try_write",
];

/// Calls that wait for something to happen. Under a timeout they are how a loop pauses.
const WAITING: [&str; 9] = [
    "cancelled",
    "closed",
    "ctrl_c",
    "notified",
    "pending",
    "sleep",
    "stopped",
    "tick",
    "wait",
];

/// Methods that only look at a result or reshape it.
const ADAPTERS: [&str; 17] = [
    "and_then",
    "as_mut",
    "as_ref",
    "as_u16",
    "clone",
    "context",
    "error_for_status",
    "expect",
    "inspect",
    "inspect_err",
    "instrument",
    "into_diagnostic",
    "map",
    "map_err",
    "status",
    "unwrap",
    "with_context",
];

pub(super) struct Operation {
    pub call: ExprId,
    /// The tested expression, and those in the loop that its locals come from.
    pub sources: Vec<ExprId>,
}

/// Whether `name` is one of the verbs, alone or with a suffix as in `recv_timeout`.
fn is_one_of(verbs: &[&str], name: Name) -> bool {
    verbs.iter().any(|verb| {
        name.strip_prefix(verb)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
    })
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
        let is_race = |&id: &ExprId| {
            body.name(id)
                .is_some_and(|name| name == "select_all" || name == "select_ok")
        };
        // A limiter's "retry later" is a verdict of its own, and involves nobody else.
        let is_verdict = !has_await
            && subject.tests_variants(test, |name| name != "Err" && name.starts_with("Retry"))
            && calls.len() == 1;
        if is_verdict
            || inside.iter().any(is_race)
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
            let is_statement = body.parent(id).is_some_and(
                |block| matches!(&body[block], Expr::Block(block) if block.tail != Some(id)),
            );
            matches!(expr, Expr::Method { arguments, .. } if arguments.len() > 1 && body.base_local(arguments[0]) == Some(local))
                && is_statement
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
            .any(|source| tested.contains(source))
    }

    fn is_written_call(&self, id: ExprId) -> bool {
        matches!(self.body[id], Expr::Call { .. } | Expr::Method { .. })
    }

    fn is_adapter(&self, call: ExprId) -> bool {
        self.body.name(call).is_some_and(|name| {
            ADAPTERS.contains(&name.as_str())
                || name.starts_with("is_")
                || name.starts_with(char::is_uppercase)
                || failures::failing_answer(&name).is_some()
        })
    }

    /// Whether it is a call that can do something, as opposed to passing a value along.
    fn is_work(&self, id: ExprId) -> bool {
        if !self.is_written_call(id) || self.is_adapter(id) {
            return false;
        }
        let (program, name) = (&self.graph.program, self.body.name(id).unwrap_or_default());
        let is_prelude = matches!(
            program.inference(self.function).target(id),
            Some(Target::Function(..))
        ) && program.foreign_name(self.function, id).is_some();
        let is_time = matches!(program.inference(self.function).ty(id).kind(), Kind::Derived(made) if made.root.name == "Duration" || made.root.name == "Instant");
        !is_prelude && !is_time
            || is_one_of(&CONSUMING, name)
            || is_one_of(&LOCAL, name)
            || name == "send"
    }

    /// Whether a call only pauses the attempt, logs, or builds what the loop is left with.
    fn is_incidental(&self, call: ExprId, test: ExprId) -> bool {
        let mut around = self
            .body
            .ancestors(call)
            .take_while(|&outer| outer < self.expr);
        let is_aside = |outer: ExprId| match &self.body[outer] {
            Expr::Return(_) | Expr::Break(..) => {
                !self.is_deferred(outer) && !self.body.contains(outer, test)
            }
            Expr::Block(block) if !self.body.contains(outer, test) && !self.is_deferred(outer) => {
                block
                    .tail
                    .or(block.statements.last().copied())
                    .is_some_and(|last| {
                        matches!(
                            self.body[last],
                            Expr::Return(_) | Expr::Break(..) | Expr::Continue(_)
                        )
                    })
            }
            Expr::Macro { name, .. } => {
                failures::is_plain_macro(name) && !self.body.contains(outer, test)
            }
            _ => false,
        };
        around.any(is_aside)
            || self.is_deferred(call)
                && self
                    .graph
                    .program
                    .foreign_name(self.function, call)
                    .is_some_and(|name| is_one_of(&WAITING, name))
    }

    /// Whether it is inside a closure or an async block of the loop.
    fn is_deferred(&self, id: ExprId) -> bool {
        self.body
            .ancestors(id)
            .take_while(|&outer| outer < self.expr)
            .any(|outer| matches!(self.body[outer], Expr::Closure(_) | Expr::Async(_)))
    }

    fn is_given_function(&self, call: ExprId) -> bool {
        matches!(self.body[call], Expr::Call { callee, .. } if self.body.base_local(callee).is_some_and(|local| self.is_outside(local)))
    }

    pub(super) fn is_outside(&self, local: LocalId) -> bool {
        !matches!(self.body[local].origin, Origin::Pattern(origin) if self.holds(origin))
    }

    /// Whether it is a local from outside the loop that the loop can change.
    pub(super) fn is_mutable_state(&self, id: ExprId) -> bool {
        let is_borrowed_mutably = || {
            self.graph.program.inference(self.function).ty(id).kind() == Kind::Ref { mutable: true }
        };
        matches!(self.body[id], Expr::Local(local) if self.is_outside(local) && (self.body[local].mutable || is_borrowed_mutably()))
    }

    pub(super) fn is_wait(&self, id: ExprId) -> bool {
        let is_waiting = |name: Name| {
            name.split('_')
                .any(|word| ["backoff", "delay", "pause", "sleep", "tick", "wait"].contains(&word))
        };
        self.is_written_call(id) && self.body.name(id).is_some_and(is_waiting)
    }

    /// Whether it counts up or down.
    pub(super) fn is_step(&self, id: ExprId) -> bool {
        matches!(self.body[id], Expr::Assign { operator: Some(Operator::Add | Operator::Subtract), value, .. } if matches!(self.body[value], Expr::Integer(1)))
    }

    fn is_local(&self, call: ExprId, test: ExprId) -> bool {
        let program = &self.graph.program;
        let is_own = program.foreign_name(self.function, call).is_none();
        let is_async = self
            .body
            .parent(call)
            .is_some_and(|parent| matches!(self.body[parent], Expr::Await(_)));
        // What the workspace's own function acquires may be a lease from a server.
        let is_named = self.body.name(call).is_some_and(|name| match is_own {
            true => {
                is_one_of(&LOCAL, name) && !is_async && !name.contains("acquire_")
                    || WAITING.contains(&name.as_str())
            }
            false => is_one_of(&LOCAL, name) || is_one_of(&WAITING, name) || name == "push",
        });
        // A rate limiter's "error" is the time at which to ask again.
        let tested = program
            .inference(self.function)
            .ty(test)
            .without_references();
        let is_time = matches!(tested.argument(1).kind(), Kind::Foreign(error) if error.name == "Instant" || error.name == "Duration");
        let is_channel = !is_own
            && matches!(
                program.inference(self.function).target(call),
                Some(Target::Function(..))
            );
        is_named || is_channel || tested.kind() == Kind::Adt(program.types.known.result) && is_time
    }

    /// Whether the attempt takes the next item of something that outlives the pass.
    fn consumes(&self, inside: &[ExprId], failing: &[ExprId]) -> bool {
        let body = self.body;
        let program = &self.graph.program;
        let receiver_of = |id: ExprId| {
            let Expr::Method {
                name, arguments, ..
            } = &body[id]
            else {
                return None;
            };
            let is_foreign = program.foreign_name(self.function, id).is_some();
            let is_lock = *name == "read"
                && matches!(
                    program.inference(self.function).target(id),
                    Some(Target::Function(..))
                )
                && is_foreign;
            // The workspace's own `read_config` or `poll_status` is an operation like any other.
            let is_consuming = if is_foreign {
                is_one_of(&CONSUMING, *name)
            } else {
                matches!(
                    name.as_str(),
                    "accept" | "next" | "pop" | "recv" | "try_next" | "try_recv"
                )
            };
            (is_consuming && !is_lock && !self.is_deferred(id)).then(|| arguments[0])
        };
        let root_of = |mut receiver: ExprId| loop {
            match &body[receiver] {
                Expr::Method { arguments, .. }
                    if self.is_adapter(receiver)
                        || body.name(receiver).is_some_and(|name| name == "lock") =>
                {
                    receiver = arguments[0]
                }
                Expr::Await(inner) | Expr::Try(inner) => receiver = *inner,
                Expr::Call { arguments, .. } if arguments.is_empty() => return Some(None),
                _ => {
                    return body
                        .base_local(receiver)
                        .filter(|&local| self.is_outside(local))
                        .map(Some);
                }
            }
        };
        let is_replaced = |receiver: ExprId| {
            failing.iter().any(|&id| matches!(body[id], Expr::Assign { target, operator: None, .. } if body.name(target) == body.name(receiver)))
        };
        let takes_input = inside
            .iter()
            .filter_map(|&id| receiver_of(id))
            .any(|receiver| root_of(receiver).is_some() && !is_replaced(receiver));
        let is_used = |local: LocalId| {
            inside
                .iter()
                .any(|&id| matches!(body[id], Expr::Local(used) if used == local))
        };
        let shortens_input = failing
            .iter()
            .filter(|&&id| body.name(id).is_some_and(|name| name.starts_with("pop")))
            .filter_map(|&id| receiver_of(id));
        takes_input
            || shortens_input
                .into_iter()
                .any(|receiver| matches!(body[receiver], Expr::Local(local) if is_used(local)))
    }

    /// Whether each pass aims the attempt at another target.
    fn has_varying_input(&self, inside: &[ExprId], failing: &[ExprId]) -> bool {
        let body = self.body;
        let is_counter = |local: LocalId| match &self.looping.head {
            Head::For(Pat::Tuple(parts), source)
                if body.name(*source).is_some_and(|name| name == "enumerate") =>
            {
                parts[0].binds(local)
            }
            Head::For(_, source) => {
                matches!(body[*source], Expr::Range { start: Some(start), .. } if matches!(body[start], Expr::Integer(0 | 1)))
            }
            _ => false,
        };
        let change = |local: LocalId| {
            failing.iter().find_map(|&id| match body[id] {
                Expr::Assign {
                    target,
                    operator,
                    value,
                } if matches!(body[target], Expr::Local(changed) if changed == local) => {
                    let is_from_itself = body
                        .within(value)
                        .any(|(_, expr)| matches!(expr, Expr::Local(used) if *used == local));
                    (operator.is_some() || is_from_itself).then_some(())
                }
                Expr::Ref { mutable: true, to }
                    if inside.binary_search(&id).is_err()
                        && matches!(body[to], Expr::Local(changed) if changed == local)
                        && self.is_number(to) =>
                {
                    Some(())
                }
                _ => None,
            })
        };
        inside.iter().any(|&id| match body[id] {
            Expr::Local(local) if body[local].origin == Origin::Pattern(self.expr) => {
                if is_counter(local) {
                    self.steers(id)
                } else {
                    !self.is_timing(id)
                }
            }
            Expr::Local(local) if self.is_outside(local) && body[local].mutable => {
                change(local).is_some() && self.steers(id)
            }
            _ => false,
        })
    }

    /// Whether a value is only logged, compared or waited for.
    fn is_timing(&self, used: ExprId) -> bool {
        let body = self.body;
        let mut inner = used;
        body.ancestors(used)
            .take_while(|&outer| outer < self.expr)
            .any(|outer| {
                let child = std::mem::replace(&mut inner, outer);
                match &body[outer] {
                    Expr::Macro { name, .. } => !matches!(
                        name.as_str(),
                        "format" | "vec" | "json" | "join" | "try_join" | "pin"
                    ),
                    Expr::If { condition, .. } => {
                        *condition == child
                            && child != used
                            && !matches!(body[child], Expr::Let(..))
                            && !body.within(child).any(|(id, _)| self.is_written_call(id))
                    }
                    Expr::Call { arguments, .. }
                        if body
                            .name(outer)
                            .is_some_and(|name| name.starts_with("timeout")) =>
                    {
                        arguments.first() == Some(&child)
                    }
                    Expr::Method {
                        name, arguments, ..
                    } if name.contains("timeout") => arguments[0] != child,
                    _ => {
                        self.is_wait(outer)
                            && body.arguments(outer).contains(&child)
                            && body.parent(used) == Some(outer)
                    }
                }
            })
    }

    fn is_number(&self, expr: ExprId) -> bool {
        self.graph
            .program
            .inference(self.function)
            .ty(expr)
            .without_references()
            .is_integer()
    }

    /// Whether a number that changes chooses what is attempted. Passing it along as the attempt's
    /// number does not.
    fn steers(&self, used: ExprId) -> bool {
        let (body, program) = (self.body, &self.graph.program);
        let is_arithmetic = |id: ExprId| {
            matches!(
                body[id],
                Expr::Binary(..) | Expr::Cast(..) | Expr::Ref { .. } | Expr::Deref(_)
            ) || body.name(id).is_some_and(|name| name == "clone")
        };
        let Some(user) = body
            .ancestors(used)
            .find(|&outer| !is_arithmetic(outer))
            .filter(|_| !self.is_timing(used))
        else {
            return false;
        };
        let name = body.name(used).unwrap_or_default();
        let is_attempt_number = matches!(name.as_str(), "i" | "n")
            || [
                "attempt", "count", "fail", "round", "run", "tri", "try", "time", "delay", "wait",
                "backoff", "left", "remain",
            ]
            .iter()
            .any(|word| name.contains(word));
        match &body[user] {
            // The workspace's own state, such as a backoff, is not a target.
            _ if matches!(program.inference(self.function).ty(used).without_references().kind(), Kind::Adt(adt) if !program.types.is_prelude(adt)) => {
                false
            }
            Expr::Index(..) | Expr::Macro { .. } | Expr::Tuple(_) | Expr::Range { .. } => true,
            _ if self.is_number(used) && !is_attempt_number => true,
            Expr::Call { .. } | Expr::Method { .. } if self.is_number(used) => {
                body.name(user).is_some_and(|name| {
                    matches!(
                        name.as_str(),
                        "get" | "get_mut" | "nth" | "skip" | "bind" | "offset" | "page"
                    )
                })
            }
            Expr::Call { arguments, .. } => {
                !self.is_given_function(user) && !arguments.is_empty() && !self.is_wait(user)
            }
            Expr::Method {
                name, arguments, ..
            } => {
                !body.contains(arguments[0], used)
                    || !ADAPTERS.contains(&name.as_str())
                        && program.foreign_name(self.function, user).is_some()
            }
            _ => false,
        }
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
