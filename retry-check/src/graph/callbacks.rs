//! The closures, futures and iterators that a call runs besides its own target.

use smallvec::SmallVec;

use super::callees::MAX_FACTORIES;
use super::{CallGraph, Instance};
use crate::lower::tree::{Expr, ExprId};
use crate::resolve::infer::Target;
use crate::resolve::names::Container;
use crate::resolve::types::{Kind, Ty};

impl CallGraph {
    /// The functions, futures and iterators that a call sets going, apart from its own target.
    pub fn callbacks(&self, caller: &Instance, expr: ExprId) -> SmallVec<[ExprId; 2]> {
        let mut values = self.functions_given(caller, expr);
        values.extend(self.driven_at(caller, expr));
        values
    }

    /// The values of the workspace's own future and iterator types that a call uses, or makes for use.
    pub fn driven_at<'g>(
        &'g self,
        caller: &'g Instance,
        expr: ExprId,
    ) -> impl Iterator<Item = ExprId> {
        let (program, resolver) = (&self.program, self.resolver(caller));
        let (body, types) = (program.body(caller.function), &program.types);
        let inference = program.inference(caller.function);
        let is_consumed = move |value: ExprId| {
            body.parent(value).is_some_and(|user| match &body[user] {
                Expr::Await(_) | Expr::Loop(_) | Expr::Select(_) => true,
                Expr::Macro { name, .. } => name.ends_with("join"),
                _ => false,
            })
        };
        let is_used = move |value: ExprId| match (value == expr, inference.target(expr)) {
            (true, _) => {
                is_consumed(expr)
                    || body.all().any(|(id, user)| {
                        matches!(user, Expr::Local(local) if body.initializer(*local) == Some(expr))
                            && is_consumed(id)
                    })
            }
            // The prelude asks for the output or the items of what it runs.
            (false, Some(Target::Function(functions, _)))
                if types.names.is_prelude(types.names[functions[0]].module) =>
            {
                let (known, function) = (&types.known, &types.names[functions[0]]);
                matches!(function.container, Container::Trait(owner) if owner == known.iterator || owner == known.awaitable)
                    || function.container == Container::Module
                        && types.signature(functions[0]).result.has_projection()
            }
            _ => false,
        };
        let candidates = body.arguments(expr).iter().copied().chain([expr]);
        candidates.filter(move |&value| {
            !resolver.drivers(inference.ty(value)).is_empty() && is_used(value)
        })
    }

    /// The arguments that a call of foreign code is taken to call in turn.
    fn functions_given(&self, caller: &Instance, expr: ExprId) -> SmallVec<[ExprId; 2]> {
        let (program, resolver) = (&self.program, self.resolver(caller));
        let (body, types) = (program.body(caller.function), &program.types);
        let modelled = match program.inference(caller.function).target(expr) {
            Some(Target::Function(functions, _))
                if types.names.is_prelude(types.names[functions[0]].module) =>
            {
                Some(functions[0])
            }
            Some(Target::Foreign(Some(function)))
                if function.krate == "std" && function.name == "drop" =>
            {
                return SmallVec::new();
            }
            Some(Target::Foreign(None))
                if body.name(expr).is_some_and(|name| name == "then_some") =>
            {
                return SmallVec::new();
            }
            Some(Target::Foreign(_) | Target::Unresolved) => None,
            _ if matches!(body[expr], Expr::Macro { name, .. } if name != "vec") => None,
            _ => return SmallVec::new(),
        };
        let calls_parameter = |index: usize| {
            modelled.is_none_or(|function| {
                let (signature, name) = (types.signature(function), types.names[function].name);
                let parameter = Ty::at(&signature.parameters, index);
                parameter.is_blank()
                    || name.starts_with("spawn")
                    || signature.callable_bound(types, parameter).is_some()
            })
        };
        let is_function = |argument: ExprId| {
            let is_candidate = |ty: &Ty| {
                ty.any(&mut |part| {
                    matches!(
                        part.kind(),
                        Kind::Closure(..) | Kind::Function(_) | Kind::Param(_) | Kind::Dyn
                    )
                })
            };
            is_candidate(program.inference(caller.function).ty(argument))
                && resolver
                    .solver
                    .autoderef(&resolver.type_of(argument))
                    .any(|step| {
                        resolver.members(&step, MAX_FACTORIES).iter().any(|member| {
                            matches!(member.kind(), Kind::Closure(..) | Kind::Function(_))
                        })
                    })
        };
        let arguments = body.arguments(expr).iter().copied().enumerate();
        arguments
            .filter(|&(index, argument)| calls_parameter(index) && is_function(argument))
            .map(|(_, argument)| argument)
            .collect()
    }
}
