//! Whether something ends a loop whose count cannot be read. In doubt, something does.

use super::Subject;
use crate::lower::tree::{Expr, ExprId, Head, Operator, Origin};

impl Subject<'_> {
    /// Whether a way out of the loop depends on something that changes from pass to pass.
    pub(super) fn has_changing_exit(&self) -> bool {
        let body = self.body;
        let has_exit = |branching: ExprId| {
            body.within(branching).any(|(id, expr)| matches!(expr, Expr::Break(..) | Expr::Return(_) | Expr::Continue(_) | Expr::Try(_)) || matches!(expr, Expr::Macro { name, .. } if crate::lower::tree::never_returns(*name)) || body.name(id).is_some_and(|name| name == "exit"))
        };
        let mut conditions = Vec::new();
        for (id, expr) in body.within(self.expr) {
            match expr {
                Expr::Loop(looping) if id == self.expr => {
                    conditions.extend(if let Head::While(condition) = looping.head {
                        Some(condition)
                    } else {
                        None
                    })
                }
                Expr::If { condition, .. } if has_exit(id) => conditions.push(*condition),
                Expr::Match(scrutinee, arms) if has_exit(id) => {
                    conditions.extend(arms.iter().filter_map(|arm| arm.guard).chain([*scrutinee]))
                }
                Expr::Select(arms) => conditions.extend(
                    arms.iter()
                        .filter(|(_, arm)| has_exit(arm.body))
                        .map(|(future, _)| *future),
                ),
                Expr::Bind(bind) if bind.otherwise.is_some() => conditions.extend(bind.value),
                Expr::Macro {
                    name, arguments, ..
                } if *name == "ensure" || *name == "assert" => conditions.extend(arguments.first()),
                Expr::Try(inner) => conditions.push(*inner),
                _ => {}
            }
        }
        let mut seen = Vec::new();
        while let Some(condition) = conditions.pop() {
            for (id, expr) in body.within(condition) {
                if self.is_changing(id) {
                    return true;
                }
                if let Expr::Local(local) = *expr
                    && !self.is_outside(local)
                    && !seen.contains(&local)
                {
                    seen.push(local);
                    conditions.extend(body.initializer(local));
                }
            }
        }
        false
    }

    /// Whether it is the receiver of an awaited call, as a connection is.
    fn is_awaited_on(&self, receiver: ExprId) -> bool {
        let mut around = self.body.ancestors(receiver).map(|outer| &self.body[outer]);
        matches!(
            (around.next(), around.next()),
            (Some(Expr::Method { .. }), Some(Expr::Await(_)))
        )
    }

    fn is_changing(&self, id: ExprId) -> bool {
        let body = self.body;
        let is_about_time = |name: &str| {
            ["elapsed", "deadline", "expire", "remaining", "budget"]
                .iter()
                .any(|word| name.contains(word))
                || matches!(name, "now" | "timeout_at" | "sleep_until")
        };
        let is_pacing = |name: &str| {
            [
                "next",
                "backoff",
                "retry",
                "attempt",
                "fail",
                "tick",
                "wait",
                "sleep",
                "delay",
                "incr",
                "fetch_add",
                "fetch_sub",
            ]
            .iter()
            .any(|word| name.contains(word))
        };
        match &body[id] {
            Expr::Local(local) if body[*local].origin == Origin::Pattern(self.expr) => true,
            Expr::Local(local) if self.is_outside(*local) && (self.is_assigned(*local) && !self.is_awaited_on(id) || body.parent(id).is_some_and(|parent| matches!(body[parent], Expr::Select(_)))) => true,
            Expr::Binary(Operator::Less | Operator::LessOrEqual | Operator::Greater | Operator::GreaterOrEqual, left, right) => [*left, *right].iter().all(|&side| !matches!(body[side], Expr::Integer(400..600))),
            Expr::Field(..) | Expr::Deref(_) if body.within(self.expr).any(|(_, expr)| matches!(*expr, Expr::Assign { target, .. } if body.name(target) == body.name(id) && body.base_local(target) == body.base_local(id))) => true,
            // A state object that is asked whether to go on.
            Expr::Method { name, arguments, .. } if body.base_local(arguments[0]).is_some_and(|local| self.is_outside(local)) => {
                let is_own_state = matches!(body[arguments[0]], Expr::Local(local) if body[local].mutable) && body.parent(id).is_some_and(|parent| !matches!(body[parent], Expr::Await(_)));
                let reads_changed_field = arguments.len() == 1 && body.within(self.expr).any(|(step, expr)| self.is_step(step) && matches!(*expr, Expr::Assign { target, .. } if body.base_local(target) == body.base_local(arguments[0])));
                is_about_time(name) || reads_changed_field || is_own_state || is_pacing(name) && (body.within(arguments[0]).any(|(inner, _)| self.is_mutable_state(inner)) || name.starts_with("fetch_"))
            }
            _ => body.name(id).is_some_and(|name| is_about_time(&name)),
        }
    }

    /// Whether the function puts the loop under a time limit of its own.
    pub(super) fn is_under_timeout(&self) -> bool {
        let body = self.body;
        let is_limit = |id: ExprId| {
            body.name(id).is_some_and(|name| name.contains("timeout"))
                && !body.arguments(id).is_empty()
        };
        let futures = body.consumers(self.expr).flat_map(|(id, expr)| match expr {
            Expr::Select(arms)
                if arms.iter().any(|(future, _)| {
                    body.makers(*future)
                        .iter()
                        .any(|&maker| self.is_wait(maker))
                }) =>
            {
                arms.iter().map(|(future, _)| *future).collect()
            }
            _ if is_limit(id) => body.arguments(id).to_vec(),
            _ => Vec::new(),
        });
        futures
            .flat_map(|future| body.makers(future))
            .any(|maker| body.contains(maker, self.expr))
    }
}
