//! Decides from a function's typed body whether it uses what is known to lead to an owner.

use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashSet;

use super::Leads;
use crate::graph::{Call, CallGraph, Callables, Code, Instance};
use crate::lower::tree::{Expr, ExprId};
use crate::owners::Owners;
use crate::resolve::infer::{Field, Target};
use crate::resolve::names::{Container, FnId};
use crate::resolve::types::{Kind, Ty};

/// Beyond this many instances, generic code is taken to run the impls of a type that it is given.
const MAX_FOLLOWED: usize = 64;

pub struct Reader<'a> {
    pub owners: &'a Owners<'a>,
    pub graph: &'a CallGraph,
    pub callables: &'a Callables<'a>,
    pub leads: &'a Leads,
    /// The size of the generic code that was followed, which counts as work.
    pub followed_bytes: &'a AtomicUsize,
}

impl Reader<'_> {
    pub fn is_lead(&self, function: FnId) -> bool {
        let program = &self.graph.program;
        let mut hides_type = |part: &Ty| {
            part.behind()
                .is_some_and(|behind| self.leads.has_type_in(behind))
        };
        self.uses_lead(function, program.body(function).all().map(|(id, _)| id))
            || program.inference(function).returned.any(&mut hides_type)
    }

    /// Whether the function can put a closure that leads to an owner in the field, or give one to
    /// another of its suppliers.
    pub fn fills(&self, function: FnId, field: Field, suppliers: &[FnId]) -> bool {
        if !self.leads.has(function) {
            return false;
        }
        let (graph, program) = (self.graph, &self.graph.program);
        let (body, inference) = (program.body(function), program.inference(function));
        let instance = graph.open_instance(function);
        let is_supplier = |code: &Code| suppliers.binary_search(&code.instance.function).is_ok();
        let calls = body.all().map(|(id, _)| id).filter(|&call| {
            matches!(inference.target(call), Some(Target::Function(..)))
                && graph.callees(&instance, call).code.iter().any(is_supplier)
        });
        let written = graph.writes_in(function, field);
        let mut given = (calls.flat_map(|call| body.arguments(call)))
            .chain(written.iter().map(|write| &write.expr));
        let mut may_lead = |part: &Ty| match part.kind() {
            Kind::Closure(holder, closure) if holder == function => self.is_in(function, closure),
            Kind::Unknown | Kind::Param(_) => true,
            _ => self.is_callable(part),
        };
        given.any(|&value| inference.ty(value).any(&mut may_lead)) && self.has_closure(function)
    }

    /// Whether the expression calls a value whose type, such as another crate's alias, does not
    /// show that it can be called.
    pub fn is_opaque_call(&self, function: FnId, expr: ExprId) -> bool {
        let (program, body) = (&self.graph.program, self.graph.program.body(function));
        let Expr::Call { callee, .. } = body[expr] else {
            return false;
        };
        let solver = program.solver(function);
        let is_shown = |step: Ty| {
            step.is_callable()
                || solver
                    .bounds_of(&step)
                    .iter()
                    .any(|bound| self.callables.include(bound))
        };
        // A path is a word, and asking for its type would have the body typed.
        !matches!(body[callee], Expr::Path(_))
            && !solver
                .autoderef(program.inference(function).ty(callee))
                .any(is_shown)
    }

    /// Whether the function keeps a closure, or a function as a value, that leads to an owner.
    fn has_closure(&self, function: FnId) -> bool {
        let (graph, program) = (self.graph, &self.graph.program);
        let (body, inference) = (program.body(function), program.inference(function));
        let instance = graph.open_instance(function);

        body.all().any(|(id, expr)| {
            let is_kept = || {
                !(body.parent(id))
                    .is_some_and(|call| graph.callbacks(&instance, call).contains(&id))
            };
            match expr {
                Expr::Field(..) | Expr::Local(_) => self.reads_slot(function, id),
                Expr::Closure(_) => is_kept() && self.is_in(function, id),
                Expr::Path(_) | Expr::Call { .. } | Expr::Method { .. } => {
                    self.has_callable_part(inference.ty(id))
                        && is_kept()
                        && self.uses_lead(function, [id].into_iter())
                }
                _ => false,
            }
        })
    }

    fn is_callable(&self, part: &Ty) -> bool {
        part.is_callable() || self.callables.include(part)
    }

    fn has_callable_part(&self, ty: &Ty) -> bool {
        ty.any(&mut |part| self.is_callable(part))
    }

    /// Whether a closure uses a lead, or may have captured one.
    fn is_in(&self, function: FnId, closure: ExprId) -> bool {
        let program = &self.graph.program;
        let (body, inference) = (program.body(function), program.inference(function));

        let is_captured = |(id, expr)| {
            matches!(expr, &Expr::Local(_)) && self.has_callable_part(inference.ty(id))
        };
        self.uses_lead(function, body.within(closure).map(|(id, _)| id))
            || body.within(closure).any(is_captured)
    }

    fn uses_lead(&self, function: FnId, mut exprs: impl Iterator<Item = ExprId>) -> bool {
        let (instance, mut followed) = (self.graph.open_instance(function), FxHashSet::default());
        exprs.any(|expr| {
            self.names_lead(function, expr) || self.runs_lead(&instance, expr, &mut followed)
        })
    }

    /// Whether the expression is an owner, or names a lead in a way that its targets do not show.
    fn names_lead(&self, function: FnId, expr: ExprId) -> bool {
        let (program, leads) = (&self.graph.program, self.leads);
        let (names, inference) = (program.names(), program.inference(function));
        let is_method = |declared: FnId| matches!(names[declared].container, Container::Trait(id) if leads.methods.contains(&(id, names[declared].name)));
        let mut is_named = |part: &Ty| matches!(part.kind(), Kind::Function(id) if leads.has(id) || is_method(id) || leads.has_type_in(part));
        self.owners.at.contains_key(&Call { function, expr })
            || self.reads_slot(function, expr)
            || match (inference.target(expr), &program.body(function)[expr]) {
                // The open instance takes no wrapper to wrap itself, which another instance may.
                (Some(Target::Function(functions, generics)), _) => {
                    generics.iter().any(Ty::is_generic) && is_method(functions[0])
                }
                (Some(&Target::Constant(id)), _) => leads.has(id) || is_method(id),
                (_, Expr::Path(_)) => inference.ty(expr).any(&mut is_named),
                _ => false,
            }
    }

    fn reads_slot(&self, function: FnId, expr: ExprId) -> bool {
        let program = &self.graph.program;
        let field = match program.body(function)[expr] {
            _ if self.leads.slots.is_empty() => None,
            Expr::Local(local) => program
                .inference(function)
                .bound_fields
                .get(&local)
                .copied(),
            _ => program.field_at(function, expr),
        };
        field.is_some_and(|field| self.leads.slots.contains(&field))
    }

    /// Whether the expression runs a lead, itself or through the generic code that it gives a type to.
    fn runs_lead(
        &self,
        caller: &Instance,
        expr: ExprId,
        followed: &mut FxHashSet<Instance>,
    ) -> bool {
        let (graph, program) = (self.graph, &self.graph.program);
        let (body, inference) = (
            program.body(caller.function),
            program.inference(caller.function),
        );
        let mut targets = match (inference.target(expr), &body[expr]) {
            // The slots and the instances account for the other values.
            (Some(Target::Value), _) if !self.is_opaque_call(caller.function, expr) => {
                Default::default()
            }
            (_, Expr::Call { .. } | Expr::Method { .. } | Expr::Macro { .. }) => {
                graph.callees(caller, expr).code
            }
            _ => return false,
        };
        if !self.leads.types.is_empty() {
            let driven = graph.driven_at(caller, expr);
            targets.extend(driven.flat_map(|value| graph.invoked(caller, value).code));
        }
        targets.into_iter().any(|Code { instance, .. }| {
            let exprs = || {
                let size = program.names()[instance.function].facts.size();
                self.followed_bytes.fetch_add(size, Ordering::Relaxed);
                program.body(instance.function).all()
            };
            self.leads.has(instance.function)
                || instance
                    .generics
                    .iter()
                    .any(|ty| self.leads.has_type_in(ty))
                    && followed.insert(instance.clone())
                    && (followed.len() > MAX_FOLLOWED
                        || exprs().any(|(id, _)| self.runs_lead(&instance, id, followed)))
        })
    }
}
