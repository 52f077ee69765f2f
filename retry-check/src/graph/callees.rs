//! What a call runs, once the generic arguments of its function are known.

use smallvec::SmallVec;

use super::{Call, CallGraph, Code, Instance, Reach, Tracer, Value};
use crate::lower::Name;
use crate::lower::tree::{Expr, ExprId};
use crate::resolve::infer::Target;
use crate::resolve::names::{Container, FnId, ImplId, TraitId, named};
use crate::resolve::types::{Fit, Kind, Member, Solver, TraitKey, Ty};

/// How many functions deep a `dyn` result is followed to the type behind it.
pub(super) const MAX_FACTORIES: u32 = 16;

/// The functions through which a future, a stream or an iterator does its work.
const DRIVERS: [&str; 4] = ["into_future", "next", "poll", "poll_next"];

/// The code that one call, or one closure given to foreign code, runs.
#[derive(Default)]
pub struct Callees {
    pub code: SmallVec<[Code; 1]>,
    /// `None` if each of them is run under some configuration.
    pub choice: Option<Choice>,
    pub is_unresolved: bool,
}

/// Which target runs is decided at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// Whether the targets are all of a trait's impls, for want of a type.
    pub is_open: bool,
    /// Whether there is a further target that is out of sight.
    pub has_unseen: bool,
    /// How many targets there are in sight.
    pub width: usize,
}

impl Callees {
    fn add(&mut self, code: Code) {
        if self.code.len() > 64 || !self.code.contains(&code) {
            self.code.push(code);
        }
    }

    fn choice(&mut self) -> &mut Choice {
        self.choice.get_or_insert_default()
    }
}

/// Resolves the calls of one instance.
pub(super) struct Resolver<'g> {
    graph: &'g CallGraph,
    pub(super) solver: Solver<'g>,
    caller: &'g Instance,
}

impl CallGraph {
    pub(super) fn resolver<'g>(&'g self, caller: &'g Instance) -> Resolver<'g> {
        Resolver {
            graph: self,
            solver: Solver::new(&self.program.types, &[]),
            caller,
        }
    }

    /// What the call `expr` itself runs.
    pub fn callees(&self, caller: &Instance, expr: ExprId) -> Callees {
        let (resolver, mut found) = (self.resolver(caller), Callees::default());
        match (
            self.program.inference(caller.function).target(expr),
            &self.program.body(caller.function)[expr],
        ) {
            (Some(Target::Function(functions, generics)), _) => {
                let generics: Vec<_> = generics
                    .iter()
                    .map(|ty| resolver.solver.instantiate(ty, &caller.generics))
                    .collect();
                functions
                    .iter()
                    .for_each(|&function| resolver.function(function, &generics, &mut found));
            }
            (Some(Target::Value), Expr::Call { callee, .. }) => {
                return self.invoked(caller, *callee);
            }
            (
                Some(Target::Foreign(None)),
                Expr::Method {
                    name, arguments, ..
                },
            ) => resolver.foreign_method(arguments[0], *name, &mut found),
            (Some(Target::Unresolved), _) => found.is_unresolved = true,
            _ => {}
        }
        found
    }

    /// What calling, awaiting or iterating the value of `expr` runs.
    pub fn invoked(&self, caller: &Instance, expr: ExprId) -> Callees {
        let (resolver, mut found) = (self.resolver(caller), Callees::default());
        resolver.invoke(&resolver.type_of(expr), &mut found);
        if !found.is_unresolved {
            return found;
        }
        // A `dyn Fn` has no impls to list, so its targets are whatever is stored in it.
        let origins: Vec<_> = Tracer::new(self, Reach::Everywhere)
            .origins(Value::new(caller.function, expr))
            .collect();
        let mut found = Callees::default();
        if origins.len() > 1 {
            found.choice();
        }
        for origin in &origins {
            match origin {
                Some(origin) => {
                    let holder = self.open_instance(origin.function);
                    let resolver = self.resolver(&holder);
                    resolver.invoke(&resolver.type_of(origin.expr), &mut found);
                }
                None => found.is_unresolved = true,
            }
        }
        if found.is_unresolved {
            found.choice().has_unseen = true;
        }
        found
    }

    /// Every type that is ever put behind the receiver of a call, if all can be seen.
    pub fn receiver_types(&self, call: Call) -> Option<Vec<Kind>> {
        let program = &self.program;
        let body = program.body(call.function);
        let receiver = *body
            .arguments(call.expr)
            .first()
            .filter(|_| matches!(body[call.expr], Expr::Method { .. }))?;
        let kinds_of = |origin: Option<Value>| {
            let origin = origin?;
            let ty = program.inference(origin.function).ty(origin.expr);
            let is_own = matches!(ty.kind(), Kind::Adt(adt) if !program.types.is_prelude(adt));
            is_own.then(|| {
                program
                    .solver(origin.function)
                    .autoderef(ty)
                    .map(|step| step.kind())
                    .collect::<Vec<_>>()
            })
        };
        let tracer = Tracer::new(self, Reach::Everywhere);
        let kinds = tracer
            .origins(Value::new(call.function, receiver))
            .map(kinds_of)
            .collect::<Option<Vec<_>>>()?
            .concat();
        (!kinds.is_empty() && !kinds.contains(&Kind::Dyn)).then_some(kinds)
    }

    /// Whether the instance can be a method of one of these types.
    pub fn is_method_of_any(&self, instance: &Instance, types: &[Kind]) -> bool {
        let subject = self
            .program
            .types
            .signature(instance.function)
            .self_type
            .substitute(&instance.generics);
        !matches!(subject.kind(), Kind::Adt(adt) if !self.program.types.is_prelude(adt))
            || types.contains(&subject.kind())
    }
}

impl Resolver<'_> {
    pub(super) fn type_of(&self, expr: ExprId) -> Ty {
        self.solver.instantiate(
            self.graph.program.inference(self.caller.function).ty(expr),
            &self.caller.generics,
        )
    }

    fn add(&self, function: FnId, generics: &[Ty], found: &mut Callees) {
        if self.graph.program.names()[function].facts.body.is_some() {
            found.add(Code {
                instance: self.graph.instance(function, generics),
                closure: None,
            });
        }
    }

    /// The types that can be behind a `dyn`; a `dyn` among them could be anything.
    pub(super) fn members(&self, ty: &Ty, factories: u32) -> Vec<Ty> {
        let Some(behind) = ty.behind().filter(|_| ty.kind() == Kind::Dyn) else {
            return vec![*ty];
        };
        let open = || Ty::new(Kind::Dyn, ty.bounds().cloned());
        let members: Vec<_> = match behind.kind() {
            Kind::Returned(function, index) if factories > 0 => {
                let mut dyns = Vec::new();
                self.graph
                    .program
                    .inference(function)
                    .returned
                    .replace_dyns(&mut |dynamic| {
                        dyns.push(*dynamic);
                        Ty::UNKNOWN
                    });
                self.members(
                    &self
                        .solver
                        .instantiate(Ty::at(&dyns, index as usize), behind.arguments()),
                    factories / 2,
                )
            }
            Kind::Hidden => behind
                .arguments()
                .iter()
                .flat_map(|member| self.members(member, factories))
                .collect(),
            _ => Vec::new(),
        };
        if members.is_empty() {
            return vec![open()];
        }
        members
            .into_iter()
            .map(|member| if member.is_blank() { open() } else { member })
            .collect()
    }

    /// The workspace's functions that awaiting or iterating a value runs, with their arguments.
    pub(super) fn drivers(&self, ty: &Ty) -> Vec<Member> {
        let types = self.solver.types;
        let mut own = ty.without_references();
        while matches!(own.kind(), Kind::Adt(adt) if types.is_prelude(adt) && matches!(types.names[adt].name.as_str(), "Box" | "Pin"))
        {
            own = own.argument(0).without_references();
        }
        if !matches!(own.kind(), Kind::Adt(adt) if !types.is_prelude(adt)) {
            return Vec::new();
        }
        let keys = [types.known.awaitable, types.known.iterator].map(TraitKey::Read);
        let impls = keys
            .into_iter()
            .flat_map(|key| self.solver.select(key, own, &[]));
        impls
            .map(|(id, generics)| Member {
                functions: types.names[id]
                    .functions
                    .iter()
                    .filter(|(name, _)| DRIVERS.contains(&name.as_str()))
                    .map(|&(_, function)| function)
                    .collect(),
                generics,
            })
            .collect()
    }

    fn invoke(&self, ty: &Ty, found: &mut Callees) {
        match ty.kind() {
            Kind::Closure(function, closure) => found.add(Code {
                instance: self.graph.instance(function, &ty.arguments()[1..]),
                closure: Some(closure),
            }),
            Kind::Function(function) => self.function(function, ty.arguments(), found),
            Kind::Constructor(..) | Kind::ForeignValue(_) => {}
            Kind::Dyn if ty.behind().is_some() => {
                self.each_member(ty, found, |member, found| self.invoke(member, found))
            }
            _ => match self
                .solver
                .autoderef(ty)
                .find(|step| step.is_callable() || step.behind().is_some())
            {
                Some(inner) => self.invoke(&inner, found),
                None => {
                    let drivers = self.drivers(ty);
                    found.is_unresolved |= drivers.is_empty();
                    for Member {
                        functions,
                        generics,
                    } in &drivers
                    {
                        functions
                            .iter()
                            .for_each(|&function| self.add(function, generics, found));
                    }
                }
            },
        }
    }

    fn each_member(&self, ty: &Ty, found: &mut Callees, visit: impl Fn(&Ty, &mut Callees)) {
        let members = self.members(ty, MAX_FACTORIES);
        for member in &members {
            let before = found.code.len();
            visit(member, found);
            if members.len() > 1 {
                let runs_nothing_seen = found.code.len() == before
                    && !found
                        .code
                        .iter()
                        .any(|code| Some(code.instance.function) == self.function_of(member));
                found.choice().has_unseen |= runs_nothing_seen && member.is_callable();
            }
        }
    }

    fn function_of(&self, ty: &Ty) -> Option<FnId> {
        match ty.kind() {
            Kind::Closure(function, _) | Kind::Function(function) => Some(function),
            _ => None,
        }
    }

    fn function(&self, function: FnId, generics: &[Ty], found: &mut Callees) {
        match self.graph.program.names()[function].container {
            Container::Trait(owner) => {
                self.dispatch(owner, function, Ty::at(generics, 0), generics, found)
            }
            _ => self.add(function, generics, found),
        }
    }

    /// Finds the impls of a trait's function for `subject`.
    fn dispatch(
        &self,
        owner: TraitId,
        declared: FnId,
        subject: &Ty,
        generics: &[Ty],
        found: &mut Callees,
    ) {
        let (types, key) = (self.solver.types, TraitKey::Read(owner));
        let trait_arguments = generics
            .get(1..types.signature(declared).inherited)
            .unwrap_or_default();
        for step in self.solver.autoderef(subject) {
            let bounds = self.solver.bounds_of(&step);
            let is_object = step.kind() == Kind::Dyn
                && (bounds.is_empty()
                    || bounds.iter().any(|bound| bound.kind() == Kind::Bound(key)));
            if is_object && step.behind().is_some() {
                return self.each_member(&step, found, |member, found| {
                    self.dispatch(owner, declared, member, generics, found)
                });
            }
            let is_open = is_object || step.is_blank() || step.is_generic();
            if is_open && !types.is_own_trait(key) {
                return;
            }
            let mut impls = self.solver.select(
                key,
                if is_open { &Ty::UNKNOWN } else { &step },
                trait_arguments,
            );
            if is_open {
                let has_bounds = |id: ImplId| {
                    let ty = types.header(id).self_type.substitute(&[]);
                    let others = step.bounds().filter(|bound| matches!(bound.kind(), Kind::Bound(other) if other != key && types.is_own_trait(other)));
                    others
                        .into_iter()
                        .all(|bound| self.solver.implements(&ty, bound) != Fit::No)
                };
                impls.retain(|&(id, _)| self.is_worth_guessing(id) && has_bounds(id));
                found.choice().is_open = true;
                found.is_unresolved |= impls.is_empty();
                if impls.is_empty() {
                    return self.add(declared, generics, found);
                }
            } else if impls.len() > 1 {
                found.choice();
            }
            for (id, impl_generics) in &impls {
                self.in_impl(*id, impl_generics, declared, generics, found);
            }
            if !impls.is_empty() {
                return;
            }
        }
        // A procedural macro may have written the impl, and left the default in place.
        found.is_unresolved |=
            types.is_own_trait(key) && types.names[declared].facts.body.is_none();
        self.add(declared, generics, found);
    }

    /// A wrapper is not taken to wrap itself, and an impl for a pointer only hands the call on.
    fn is_worth_guessing(&self, id: ImplId) -> bool {
        let types = self.solver.types;
        let ty = &types.header(id).self_type;
        let is_pointer = matches!(ty.kind(), Kind::Ref { .. })
            || matches!(ty.kind(), Kind::Adt(adt) if types.is_prelude(adt) && self.solver.deref(ty).is_some());
        let forwards = is_pointer && matches!(ty.argument(0).kind(), Kind::Param(_) | Kind::Dyn);
        let caller = types.names[self.caller.function].container;
        let is_default_of_it = matches!(caller, Container::Trait(_))
            && ty.substitute(&[]).kind() == Ty::at(&self.caller.generics, 0).kind();
        !forwards && caller != Container::Impl(id) && !is_default_of_it
    }

    fn in_impl(
        &self,
        id: ImplId,
        impl_generics: &[Ty],
        declared: FnId,
        generics: &[Ty],
        found: &mut Callees,
    ) {
        let types = self.solver.types;
        let mut written = named(&types.names[id].functions, types.names[declared].name).peekable();
        if written.peek().is_none() {
            let subject = self
                .solver
                .instantiate(&types.header(id).self_type, impl_generics);
            let generics: Vec<_> = [subject]
                .into_iter()
                .chain(generics.iter().skip(1).cloned())
                .collect();
            return self.add(declared, &generics, found);
        }
        for &function in written {
            let arguments =
                self.solver
                    .arguments_in_impl(function, impl_generics, declared, generics);
            self.add(function, &arguments, found);
        }
    }

    /// A foreign trait's method on a generic or `dyn` receiver may be one of the workspace's.
    fn foreign_method(&self, receiver: ExprId, name: Name, found: &mut Callees) {
        let written = self
            .graph
            .program
            .inference(self.caller.function)
            .ty(receiver);
        if (written.is_generic() || written.has_dyn()) && self.solver.types.is_method_name(name) {
            self.foreign_method_of(&self.type_of(receiver), name, found);
        }
    }

    fn foreign_method_of(&self, ty: &Ty, name: Name, found: &mut Callees) {
        let types = self.solver.types;
        for step in self.solver.autoderef(ty) {
            if step.kind() == Kind::Dyn && step.behind().is_some() {
                return self.each_member(&step, found, |member, found| {
                    self.foreign_method_of(member, name, found)
                });
            }
            for bound in self.solver.bounds_of(&step) {
                let Kind::Bound(key @ TraitKey::Foreign(foreign)) = bound.kind() else {
                    continue;
                };
                // Any formatter or reader could be behind one of the basic traits.
                for &id in types
                    .impls_of(key)
                    .iter()
                    .filter(|&&id| !foreign.is_basic() && self.is_worth_guessing(id))
                {
                    named(&types.names[id].functions, name)
                        .for_each(|&function| self.add(function, &[], found));
                    *found.choice() = Choice {
                        is_open: true,
                        has_unseen: true,
                        width: 0,
                    };
                }
            }
            if let Some(member) = self.solver.of_foreign_traits(&step, name).first() {
                return member
                    .functions
                    .iter()
                    .for_each(|&function| self.add(function, &member.generics, found));
            }
        }
    }
}
