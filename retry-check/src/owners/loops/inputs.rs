//! Whether the passes of a loop are given different things to work on.

use super::Subject;
use super::calls::{ADAPTERS, CONSUMING, is_one_of};
use crate::lower::tree::{Expr, ExprId, Head, LocalId, Origin, Pat};
use crate::resolve::infer::Target;
use crate::resolve::types::Kind;

impl Subject<'_> {
    /// Whether the attempt takes the next item of something that outlives the pass.
    pub(super) fn consumes(&self, inside: &[ExprId], failing: &[ExprId]) -> bool {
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
    pub(super) fn has_varying_input(&self, inside: &[ExprId], failing: &[ExprId]) -> bool {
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
                    matches!(name.as_str(), "bind" | "offset" | "page")
                        || matches!(name.as_str(), "get" | "get_mut" | "nth" | "skip")
                            && program.foreign_name(self.function, user).is_some()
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
}
