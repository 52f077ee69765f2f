//! What the calls and locals of a loop are for: work, waiting, counting or passing a value on.

use super::Subject;
use crate::lower::tree::{Expr, ExprId, LocalId, Operator, Origin};
use crate::lower::{Name, failures};
use crate::resolve::infer::Target;
use crate::resolve::types::Kind;

/// Calls that take the next item of something, so that no two passes handle the same.
pub(super) const CONSUMING: [&str; 12] = [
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
pub(super) const LOCAL: [&str; 24] = [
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
pub(super) const WAITING: [&str; 9] = [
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
pub(super) const ADAPTERS: [&str; 17] = [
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

/// Whether `name` is one of the verbs, alone or with a suffix as in `recv_timeout`.
pub(super) fn is_one_of(verbs: &[&str], name: Name) -> bool {
    verbs.iter().any(|verb| {
        name.strip_prefix(verb)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
    })
}

impl Subject<'_> {
    pub(super) fn is_written_call(&self, id: ExprId) -> bool {
        matches!(self.body[id], Expr::Call { .. } | Expr::Method { .. })
    }

    pub(super) fn is_adapter(&self, call: ExprId) -> bool {
        self.body.name(call).is_some_and(|name| {
            ADAPTERS.contains(&name.as_str())
                || name.starts_with("is_")
                || name.starts_with(char::is_uppercase)
                || failures::failing_answer(&name).is_some()
        })
    }

    /// Whether it is a call that can do something, as opposed to passing a value along.
    pub(super) fn is_work(&self, id: ExprId) -> bool {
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
    pub(super) fn is_incidental(&self, call: ExprId, test: ExprId) -> bool {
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
    pub(super) fn is_deferred(&self, id: ExprId) -> bool {
        self.body
            .ancestors(id)
            .take_while(|&outer| outer < self.expr)
            .any(|outer| matches!(self.body[outer], Expr::Closure(_) | Expr::Async(_)))
    }

    pub(super) fn is_given_function(&self, call: ExprId) -> bool {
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

    pub(super) fn is_local(&self, call: ExprId, test: ExprId) -> bool {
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
}
