//! What the code around a call says about whether, and to what effect, it is made.
//!
//! A `#[retry]` states that its whole body is repeated, so none of this weakens a finding under
//! one. Under an owner that was only inferred, it is what keeps remote possibilities out.

use crate::graph::Call;
use crate::lower::tree::{Arm, Body, Expr, ExprId, Pat, never_returns};
use crate::resolve::Program;
use crate::resolve::types::Kind;

/// A way with more forks than this is not followed. Values are not tracked, so beyond it most
/// ways pass a request of one kind into the code for another.
pub const MAX_FORKS: u8 = 3;

/// A way of this many calls, of which this many are conditional or dispatched, is a doubt.
pub const REMOTE: (usize, usize) = (5, 2);

/// A choice among more impls than this counts as two forks.
pub const WIDE: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Setting {
    /// Whether it is in one branch of an `if` or a `match`.
    pub is_conditional: bool,
    /// Whether it is made for only some variants of one of the workspace's enums.
    pub is_in_one_variant: bool,
    /// Whether its failure is logged or dropped, other than by the loop that retries it.
    pub is_ignored: bool,
    /// Whether the receiver is never seen to hold the type of this target.
    pub is_ruled_out: bool,
}

impl Setting {
    pub fn of(program: &Program, Call { function, expr }: Call, region: ExprId) -> Self {
        let body = program.body(function);
        let selects_variant = |outer: ExprId| {
            let Expr::Match(scrutinee, arms) = &body[outer] else {
                return false;
            };
            let ty = program
                .inference(function)
                .ty(*scrutinee)
                .without_references();
            // The prelude's pointers and `Option` are looked through, but not an error.
            let ty = if matches!(ty.kind(), Kind::Adt(adt) if program.types.is_prelude(adt) && adt != program.types.known.result)
            {
                ty.argument(0).without_references()
            } else {
                ty
            };
            let is_enum = ty.is_blank()
                || matches!(ty.kind(), Kind::Foreign(_) | Kind::Derived(_))
                || matches!(ty.kind(), Kind::Adt(adt) if !program.types.is_prelude(adt));
            let is_variant = |pattern: &Pat| {
                matches!(pattern, Pat::Variant(path, _) if path.segments.len() > 1)
                    || matches!(pattern, Pat::Or(_))
            };
            is_enum
                && arms.len() > 1
                && arms
                    .get(arms.partition_point(|arm| arm.body < expr))
                    .is_some_and(|arm| is_variant(&arm.pattern) && body.contains(arm.body, expr))
        };
        let is_in_one_variant = body
            .ancestors(expr)
            .take_while(|&outer| outer <= region)
            .any(selects_variant);
        let is_branch = |outer: ExprId| matches!(body[outer], Expr::If { condition: tested, .. } | Expr::Match(tested, _) if !body.contains(tested, expr));
        let is_conditional = body
            .ancestors(expr)
            .take_while(|&outer| outer <= region)
            .any(is_branch);
        Self {
            is_conditional,
            is_in_one_variant,
            is_ignored: !matches!(body[region], Expr::Loop(_)) && is_ignored(body, expr),
            is_ruled_out: false,
        }
    }
}

fn is_ignored(body: &Body, call: ExprId) -> bool {
    let is_failure =
        |pattern: &Pat| matches!(pattern, Pat::Variant(path, _) if path.name() == "Err");
    // Logging it or keeping it for a report does not fail the function.
    let goes_on = |handler: ExprId| {
        !body.within(handler).any(|(id, expr)| match expr {
            Expr::Return(Some(value)) => body.name(*value).is_none_or(|name| name != "Ok"),
            Expr::Return(None) | Expr::Break(..) | Expr::Try(_) | Expr::Assign { .. } => true,
            Expr::Macro { name, .. } => never_returns(*name),
            _ => body.name(id).is_some_and(|name| name == "Err"),
        })
    };
    let mut value = call;
    while let Some(user) = body.parent(value) {
        value = match &body[user] {
            Expr::Await(_) => user,
            Expr::Method { name, arguments, .. } if arguments[0] == value && matches!(name.as_str(), "map_err" | "inspect_err" | "context" | "with_context" | "instrument") => user,
            Expr::Method { name, arguments, .. } if arguments[0] == value && *name == "ok" => return body.parent(user).is_some_and(|block| matches!(&body[block], Expr::Block(block) if block.tail != Some(user))),
            Expr::Match(tested, arms) if *tested == value => {
    let mut handlers = arms.iter().filter(|arm| is_failure(&arm.pattern)).peekable();
    let hands_on = |arm: &Arm| !is_failure(&arm.pattern) && !matches!(arm.pattern, Pat::Variant(..));
    let has_no_value = |arm: &Arm| matches!(&body[arm.body], Expr::Return(_) | Expr::Continue(_) | Expr::Macro { .. }) || matches!(&body[arm.body], Expr::Block(block) if block.tail.is_none());
    return handlers.peek().is_some() && handlers.all(|arm| goes_on(arm.body) && has_no_value(arm)) && !arms.iter().any(hands_on);
}
Expr::Bind(bind) => return matches!(bind.pattern, Pat::Wild),
            Expr::Let(pattern, _) => return is_failure(pattern) && body.parent(user).is_some_and(|test| matches!(body[test], Expr::If { then, otherwise: None, .. } if goes_on(then))),
            _ => return false,
        };
    }
    false
}
