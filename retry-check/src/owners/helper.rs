//! Moves the owner of a retrying function to each call that gives it its operation or its count.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Attempt, Form, Site, Sites};
use crate::graph::{Call, CallGraph};
use crate::lower::tree::{Body, Expr, ExprId, LocalId, Origin};
use crate::resolve::infer::Target;
use crate::resolve::names::FnId;
use crate::resolve::types::{Kind, Ty};

/// How many forwarding functions deep a helper is followed.
const MAX_FORWARDS: usize = 8;

/// What a function's caller supplies to a retry.
#[derive(Default)]
struct Supplied {
    /// The parameters that hold the operation or the count.
    parameters: Vec<usize>,
    /// Whether one of them is a closure or function, and not just a number or a job object.
    has_callable: bool,
}

pub struct Helpers<'a, 's> {
    pub graph: &'a CallGraph,
    pub sites: &'a FxHashMap<FnId, Sites<'s>>,
}

impl Body {
    /// The locals that `exprs` use, and those that these are made from, in no order.
    pub fn locals_behind(&self, exprs: impl IntoIterator<Item = ExprId>) -> FxHashSet<LocalId> {
        let (mut pending, mut locals): (Vec<_>, _) =
            (exprs.into_iter().collect(), FxHashSet::default());
        while let Some(next) = pending.pop() {
            for (_, expr) in self.within(next) {
                if let Expr::Local(local) = *expr
                    && locals.insert(local)
                {
                    pending.extend(self.scrutinee(local));
                }
            }
        }
        locals
    }
}

impl Helpers<'_, '_> {
    /// For each owner of the site, the calls that lead to it; none if it stays where it is.
    pub fn chains(&self, function: FnId, index: usize) -> Vec<Vec<Call>> {
        let site = &self.sites[&function].all[index];
        let mut chains = Vec::new();
        self.lift(
            function,
            site.expr,
            self.supplied_to(function, site),
            &mut Vec::new(),
            &mut chains,
        );
        chains
    }

    fn supplied_to(&self, function: FnId, site: &Site<'_>) -> Supplied {
        let body = self.graph.program.body(function);
        match (&site.form, site.attempt(self.graph, function)) {
            (Form::Loop(found), _) => {
                let mut supplied = self.supplied(function, &found.attempt, true);
                let limits = found
                    .limits
                    .iter()
                    .filter_map(|&limit| self.number_parameter(body, limit));
                supplied
                    .parameters
                    .extend(limits.filter(|&index| self.is_integer(function, index)));
                supplied
            }
            (_, Attempt::Operation(operation)) => self.supplied(function, &[operation], false),
            _ => Supplied::default(),
        }
    }

    /// The parameter that a limit is, give or take arithmetic.
    fn number_parameter(&self, body: &Body, limit: ExprId) -> Option<usize> {
        let mut parameters = body.locals_behind([limit]).into_iter().filter_map(|local| {
            if let Origin::Parameter(index) = body[local].origin {
                Some(index)
            } else {
                None
            }
        });
        parameters.next().filter(|_| parameters.next().is_none())
    }

    fn is_integer(&self, function: FnId, index: usize) -> bool {
        let parameter = self
            .graph
            .program
            .types
            .signature(function)
            .parameters
            .get(index);
        parameter.is_some_and(Ty::is_integer)
    }

    /// The parameters that `exprs` call: closures and, if `with_jobs`, values of a generic type.
    fn supplied(&self, function: FnId, exprs: &[ExprId], with_jobs: bool) -> Supplied {
        let program = &self.graph.program;
        let (body, types) = (program.body(function), &program.types);
        let signature = types.signature(function);
        let is_called_on = |ty: &Ty| {
            let is_own_generic = matches!(ty.kind(), Kind::Param(index) if (signature.inherited..signature.generics.len()).contains(&(index as usize)));
            let calls_it = |(id, _): (ExprId, &Expr)| matches!(program.inference(function).target(id), Some(Target::Function(functions, generics)) if !types.names[functions[0]].container.is_final() && !types.names.is_prelude(types.names[functions[0]].module) && generics[0] == *ty);
            is_own_generic
                && exprs
                    .iter()
                    .flat_map(|&expr| body.within(expr))
                    .any(calls_it)
        };
        let mut supplied = Supplied::default();
        for local in body.locals_behind(exprs.iter().copied()) {
            let Origin::Parameter(index) = body[local].origin else {
                continue;
            };
            let parameter = &signature.parameters[index];
            let is_callable = signature.callable_bound(types, parameter).is_some();
            supplied.has_callable |= is_callable;
            if is_callable || with_jobs && is_called_on(parameter.without_references()) {
                supplied.parameters.push(index);
            }
        }
        supplied
    }

    /// `inner` holds the calls below `function`, innermost first, and `expr` is the outermost.
    fn lift(
        &self,
        function: FnId,
        expr: ExprId,
        supplied: Supplied,
        inner: &mut Vec<Call>,
        chains: &mut Vec<Vec<Call>>,
    ) {
        let moves = !supplied.parameters.is_empty()
            && inner.len() < MAX_FORWARDS
            && !self.is_inside_another(function, expr);
        let is_new = |call: &&Call| {
            call.function != function && inner.iter().all(|below| below.function != call.function)
        };
        let callers: Vec<_> = if moves {
            self.graph
                .callers(function)
                .iter()
                .filter(is_new)
                .copied()
                .collect()
        } else {
            Vec::new()
        };
        if callers.is_empty() {
            chains.push(inner.iter().rev().copied().collect());
        }
        for call in callers {
            let body = self.graph.program.body(call.function);
            let given: Vec<_> = supplied
                .parameters
                .iter()
                .filter_map(|&index| body.arguments(call.expr).get(index).copied())
                .collect();
            let mut forwarded = self.supplied(call.function, &given, false);
            if !supplied.has_callable {
                let is_passed_on = |&argument: &ExprId| {
                    if let Expr::Local(local) = body[argument]
                        && let Origin::Parameter(index) = body[local].origin
                    {
                        Some(index)
                    } else {
                        None
                    }
                };
                forwarded.parameters.extend(
                    given
                        .iter()
                        .filter_map(is_passed_on)
                        .filter(|&index| self.is_integer(call.function, index)),
                );
            }
            inner.push(call);
            self.lift(call.function, call.expr, forwarded, inner, chains);
            inner.pop();
        }
    }

    /// An owner that moved out of another's attempt would no longer be seen inside it.
    fn is_inside_another(&self, function: FnId, expr: ExprId) -> bool {
        let body = self.graph.program.body(function);
        let is_whole_function =
            |site: &Site<'_>| matches!(site.form, Form::Attribute(..) | Form::Function(_));
        let is_claimed = self.sites.get(&function).is_some_and(|sites| {
            sites.claims.contains_key(&expr) || sites.all.iter().any(is_whole_function)
        });
        is_claimed
            || body
                .ancestors(expr)
                .any(|outer| matches!(body[outer], Expr::Closure(_)))
    }
}
