//! Who calls a function, and with which generic arguments.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Call, CallGraph, Instance, Usage};
use crate::lower::tree::{Expr, ExprId};
use crate::resolve::infer::Target;
use crate::resolve::names::{Container, FnId};
use crate::resolve::types::{Kind, Solver, Ty};

/// Beyond this many callers up, or instances of one function, the open instance stands for the rest.
const MAX_HEIGHT: usize = 64;
const MAX_INSTANCES: usize = 1 << 16;

impl CallGraph {
    /// The calls that can run `function`, in order.
    pub fn callers(&self, function: FnId) -> &[Call] {
        let known = &self.callers[function.0 as usize];
        // Found outside the cell: a thread that waits for others takes up their work, and could
        // come to wait for itself.
        known.get().unwrap_or_else(|| {
            let users = self.possible_users(function, Usage::Call).into_par_iter();
            let calls: Vec<_> = users
                .flat_map_iter(|caller| self.calls_of(function, caller))
                .collect();
            known.get_or_init(|| calls.into())
        })
    }

    /// The calls in `caller` that can run `function`.
    fn calls_of(&self, function: FnId, caller: FnId) -> impl Iterator<Item = Call> {
        let (program, names) = (&self.program, self.program.names());
        let (name, body) = (names[function].name, program.body(caller));
        let is_free = names[function].container == Container::Module;
        let arity = program.types.signature(function).parameters.len();
        // Checked before the types, which take far longer to find. A free function may be renamed.
        let has_its_form = move |&(id, expr): &(ExprId, &Expr)| match expr {
            Expr::Call { arguments, .. } if is_free => arguments.len() == arity,
            Expr::Call { arguments, .. } | Expr::Method { arguments, .. } => {
                arguments.len() == arity && body.name(id) == Some(name)
            }
            _ => false,
        };
        let runs_it = move |&expr: &ExprId| {
            let target = program.inference(caller).target(expr);
            matches!(target, Some(Target::Function(functions, _)) if names[functions[0]].name == name)
                && self
                    .callees(&self.open_instance(caller), expr)
                    .code
                    .iter()
                    .any(|code| code.instance.function == function)
        };
        let candidates = body.all().filter(has_its_form).map(|(id, _)| id);
        candidates.filter(runs_it).map(move |expr| Call {
            function: caller,
            expr,
        })
    }

    /// The functions that name `function` without calling it, and the type of each such path.
    fn uses_as_value(&self, function: FnId) -> impl Iterator<Item = (FnId, &Ty)> {
        let name = self.program.names()[function].name;
        self.possible_users(function, Usage::Value)
            .into_iter()
            .flat_map(move |holder| {
                let body = self.program.body(holder);
                let is_called = move |id| {
                    body.parent(id).is_some_and(
                        |call| matches!(body[call], Expr::Call { callee, .. } if callee == id),
                    )
                };
                body.all()
                    .filter(move |&(id, expr)| {
                        matches!(expr, Expr::Path(path) if path.name() == name) && !is_called(id)
                    })
                    .map(move |(id, _)| (holder, self.program.inference(holder).ty(id)))
                    .filter(move |(_, ty)| ty.kind() == Kind::Function(function))
            })
    }

    /// The function as the workspace uses it, or else as anything might.
    pub fn instances(&self, function: FnId) -> Vec<Instance> {
        self.instances_above(function, 0, &mut FxHashMap::default())
    }

    fn instances_above(
        &self,
        function: FnId,
        height: usize,
        known: &mut FxHashMap<FnId, Vec<Instance>>,
    ) -> Vec<Instance> {
        let open = vec![self.open_instance(function)];
        if height > MAX_HEIGHT
            || !self
                .program
                .types
                .signature(function)
                .steers
                .contains(&true)
        {
            return open;
        }
        if let Some(instances) = known.get(&function) {
            return instances.clone();
        }
        // A function that is met again on the way up adds nothing by calling itself.
        known.insert(function, Vec::new());
        let (mut instances, mut seen) = (Vec::new(), FxHashSet::default());
        for call in self.callers(function) {
            let passes_own = matches!(self.program.inference(call.function).target(call.expr), Some(Target::Function(_, generics)) if generics.iter().any(Ty::is_generic));
            let callers = if passes_own {
                self.instances_above(call.function, height + 1, known)
            } else {
                vec![self.open_instance(call.function)]
            };
            let called = callers
                .iter()
                .flat_map(|caller| self.callees(caller, call.expr).code)
                .map(|code| code.instance);
            instances.extend(
                called.filter(|instance| {
                    instance.function == function && seen.insert(instance.clone())
                }),
            );
        }
        for (holder, ty) in self.uses_as_value(function) {
            let holders = if ty.is_generic() {
                self.instances_above(holder, height + 1, known)
            } else {
                vec![self.open_instance(holder)]
            };
            let solver = Solver::new(&self.program.types, &[]);
            let used = holders.iter().map(|holder| {
                self.instance(
                    function,
                    solver.instantiate(ty, &holder.generics).arguments(),
                )
            });
            instances.extend(used.filter(|instance| seen.insert(instance.clone())));
        }
        if instances.is_empty() || instances.len() > MAX_INSTANCES {
            instances.truncate(MAX_INSTANCES);
            instances.extend(open);
        }
        known.insert(function, instances.clone());
        instances
    }
}
