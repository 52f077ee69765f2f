//! What the code around a call says about whether, and to what effect, it is made.
//!
//! A `#[retry]` states that its whole body is repeated, so none of this weakens a finding under
//! one. Under an owner that was only inferred, it is what keeps remote possibilities out.

use crate::graph::Call;
use crate::lower::tree::{Arm, Body, Expr, ExprId, LocalId, Operator, Origin, Pat, never_returns};
use crate::resolve::Program;
use crate::resolve::types::Kind;

/// A way with more forks than this is not followed. Values are not tracked, so beyond it most
/// ways pass a request of one kind into the code for another.
pub const MAX_FORKS: u8 = 3;

/// A `timeout` is taken to end a foreign retry only on a way with at most this many forks.
pub const MAX_FORKS_UNDER_TIMEOUT: u8 = 1;

/// A way of this many calls, of which this many are conditional or dispatched, is a doubt.
pub const REMOTE: (usize, usize) = (5, 2);

/// How many of a block's first statements are searched for an early return.
const MAX_GUARDS: usize = 16;

/// A choice among more impls than this counts as two forks.
pub const WIDE: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Setting {
    /// Whether an argument of its function decides if it is made.
    pub is_optional: bool,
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
            is_optional: region == body.root && is_optional(body, expr),
            is_conditional,
            is_in_one_variant,
            is_ignored: !matches!(body[region], Expr::Loop(_)) && is_ignored(body, expr),
            is_ruled_out: false,
        }
    }
}

fn is_optional(body: &Body, call: ExprId) -> bool {
    let is_option = |condition: ExprId| {
        // A size or a threshold varies with the data, so both of its branches do occur.
        if matches!(
            body[condition],
            Expr::Binary(
                Operator::Less
                    | Operator::LessOrEqual
                    | Operator::Greater
                    | Operator::GreaterOrEqual,
                ..
            )
        ) {
            return false;
        }
        let locals = body.locals_behind([condition]);
        let is_given = |&local: &LocalId| {
            matches!(body[local].origin, Origin::Parameter(_)) && body[local].name != "self"
        };
        // What has to be waited for or can fail is an outcome, whatever it was asked with.
        let is_outcome = |source: ExprId| {
            body.within(source)
                .any(|(_, expr)| matches!(expr, Expr::Await(_) | Expr::Try(_)))
        };
        locals.iter().any(is_given)
            && !locals
                .iter()
                .filter_map(|&local| body.scrutinee(local))
                .chain([condition])
                .any(is_outcome)
    };
    // A shortcut that returns the work of another call, as opposed to a guard against bad input.
    let is_shortcut = |&statement: &ExprId| match body[statement] {
        Expr::If {
            condition,
            then,
            otherwise: None,
        } => {
            let mut returned = body.within(then).filter_map(|(_, expr)| {
                if let Expr::Return(value) = expr {
                    *value
                } else {
                    None
                }
            });
            returned.any(|value| {
                body.within(value)
                    .any(|(_, expr)| matches!(expr, Expr::Await(_)))
            }) && is_option(condition)
        }
        _ => false,
    };
    body.ancestors(call).any(|outer| match &body[outer] {
        Expr::If { condition, .. } => !body.contains(*condition, call) && !matches!(&body[*condition], Expr::Let(pattern, _) if pattern.names_only(|name| name == "Ok" || name == "Err")) && is_option(*condition),
        Expr::Block(block) => block.statements.iter().take_while(|&&statement| statement < call).take(MAX_GUARDS).any(is_shortcut),
        _ => false,
    })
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
            Expr::Method { name, arguments, .. } if arguments[0] == value && *name == "ok" => return body.is_statement(user),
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
