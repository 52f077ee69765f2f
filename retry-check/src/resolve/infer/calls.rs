//! Types calls, and infers the generic arguments of what they call.

use super::paths::Named;
use super::{Inferrer, Target};
use crate::lower::Name;
use crate::lower::facts::TypeRef;
use crate::lower::tree::{Expr, ExprId};
use crate::resolve::names::{Container, FnId, Foreign, Namespace, named};
use crate::resolve::types::{Fit, Kind, Lineage, Member, Signature, Solver, TraitKey, Ty};

/// Methods of the standard library's derived and blanket impls.
const UNIVERSAL: [&str; 18] = [
    "as_ref",
    "borrow",
    "borrow_mut",
    "clone_from",
    "cmp",
    "eq",
    "fmt",
    "hash",
    "into",
    "into_iter",
    "max",
    "min",
    "ne",
    "partial_cmp",
    "source",
    "to_string",
    "try_into",
    "type_id",
];

/// Methods that hand on a foreign value, whether or not it is in a `Result` or an `Option`.
const PASS_THROUGH: [&str; 12] = [
    "as_mut",
    "as_ref",
    "context",
    "expect",
    "inspect_err",
    "into",
    "map_err",
    "ok",
    "ok_or",
    "ok_or_else",
    "unwrap",
    "with_context",
];

impl Inferrer<'_> {
    pub(super) fn call(
        &mut self,
        id: ExprId,
        callee: ExprId,
        arguments: &[ExprId],
        expected: &Ty,
    ) -> Ty {
        let Expr::Path(path) = &self.body[callee] else {
            return self.call_value(id, callee, arguments);
        };
        match self.named(path, Namespace::Value) {
            Named::Member(member) if self.types.names[member.functions[0]].facts.is_value => {
                self.call_value(id, callee, arguments)
            }
            Named::Member(member) => self.call_member(id, member, None, arguments, expected),
            Named::Constructor(ty, adt, variant) => {
                let names = self.types.names[adt].facts.variants[variant as usize]
                    .fields
                    .iter()
                    .map(|(name, _)| *name);
                let fields: Vec<_> = names
                    .chain(std::iter::repeat(Name::default()))
                    .zip(arguments.iter().copied())
                    .collect();
                self.construct(id, (ty, adt, variant), &fields, expected)
            }
            Named::Foreign(function) => {
                let given = self.untyped(arguments);
                self.record(id, Target::Foreign(Some(function)));
                if matches!(function.parent.as_str(), "Clone" | "ToOwned") {
                    return *Ty::at(&given, 0).without_references();
                }
                let turbofish = path.segments.last().map_or(&[][..], |last| last.types());
                self.own_result(turbofish)
                    .unwrap_or_else(|| Solver::result_of(function))
            }
            Named::Nothing => {
                self.untyped(arguments);
                self.record(id, Target::Unresolved);
                Ty::UNKNOWN
            }
        }
    }

    fn untyped(&mut self, arguments: &[ExprId]) -> Vec<Ty> {
        arguments
            .iter()
            .map(|argument| self.expr(*argument, &Ty::UNKNOWN))
            .collect()
    }

    /// A foreign `parse::<Own>()` gives an `Own`, in a wrapper or not, and a guard acts as either.
    fn own_result(&self, turbofish: &[TypeRef]) -> Option<Ty> {
        let ty = self.written(turbofish.last()?);
        self.types
            .has_own_part(&ty)
            .then(|| Ty::new(Kind::Adt(self.types.known.guard), [ty]))
    }

    /// A method of a foreign value gives another, and hands one to any closure that it takes.
    fn foreign_method(
        &mut self,
        id: ExprId,
        name: Name,
        turbofish: &[TypeRef],
        arguments: &[ExprId],
        lineage: Lineage,
    ) -> Ty {
        let is_unsure = lineage.may_be_own
            && !lineage.method.is_empty()
            && self.types.is_method_name(name)
            && !PASS_THROUGH.contains(&name.as_str())
            && !UNIVERSAL.contains(&name.as_str());
        self.record(
            id,
            if is_unsure {
                Target::Unresolved
            } else {
                Target::Foreign(None)
            },
        );
        let handed = if name.contains("err") {
            Solver::result_of(Foreign::std())
        } else {
            Kind::Derived(Lineage {
                method: name,
                ..lineage
            })
            .into()
        };
        let callback = Ty::new(
            Kind::Dyn,
            [Ty::new(
                Kind::Bound(TraitKey::Read(self.types.known.callable)),
                [handed],
            )],
        );
        let given: Vec<_> = arguments
            .iter()
            .map(|&argument| {
                self.expr(
                    argument,
                    if self.is_untyped_closure(argument) {
                        &callback
                    } else {
                        Ty::at(&[], 0)
                    },
                )
            })
            .collect();
        let mapped = || {
            let (known, first) = (&self.types.known, given.first()?);
            let output = || {
                first
                    .is_callable()
                    .then(|| self.solver.project(first, known.output))
            };
            let (wrapper, contents) = match name.as_str() {
                "then_some" => (known.option, *first),
                "map" | "then" => (known.mapped, output()?),
                "and_then" | "filter_map" | "find_map" | "map_while" => {
                    (known.mapped, self.unwrapped(&output()?))
                }
                _ => return None,
            };
            let is_own = self.types.has_own_part(&contents);
            is_own.then(|| Ty::new(Kind::Adt(wrapper), [contents]))
        };
        let method = if PASS_THROUGH.contains(&name.as_str()) {
            lineage.method
        } else {
            name
        };
        self.own_result(turbofish)
            .or_else(mapped)
            .unwrap_or_else(|| Kind::Derived(Lineage { method, ..lineage }).into())
    }

    fn call_value(&mut self, id: ExprId, callee: ExprId, arguments: &[ExprId]) -> Ty {
        let callable = Kind::Bound(TraitKey::Read(self.types.known.callable));
        let is_waiting =
            matches!(self.body[callee], Expr::Local(local) if self.waiting.contains_key(&local));
        let callee = if is_waiting || matches!(self.body[callee], Expr::Closure(_)) {
            let bound = Ty::new(callable, self.untyped(arguments));
            self.expr(callee, &Ty::new(Kind::Dyn, [bound]))
        } else {
            let callee = self.expr(callee, &Ty::UNKNOWN);
            let bound = self.callable_bound(&callee);
            for (index, argument) in arguments.iter().enumerate() {
                self.expr(*argument, Ty::at(bound.trait_arguments(), index));
            }
            callee
        };
        let is_known = self
            .solver
            .autoderef(&callee)
            .last()
            .is_some_and(|last| !last.is_blank());
        self.record(
            id,
            if is_known {
                Target::Value
            } else {
                Target::Unresolved
            },
        );
        let is_guard =
            |step: &Ty| step.without_references().kind() == Kind::Adt(self.types.known.guard);
        let callee = self.solver.autoderef(&callee).find(|step| !is_guard(step));
        self.solver
            .project(&callee.unwrap_or_default(), self.types.known.output)
    }

    pub(super) fn method_call(
        &mut self,
        id: ExprId,
        name: Name,
        turbofish: &[TypeRef],
        arguments: &[ExprId],
        expected: &Ty,
    ) -> Ty {
        let is_unwrapped = matches!(name.as_str(), "unwrap" | "expect") && !expected.is_blank();
        let hint = if is_unwrapped {
            Ty::new(Kind::Adt(self.types.known.result), [*expected])
        } else {
            Ty::UNKNOWN
        };
        let receiver = self.expr(arguments[0], &hint);
        let container = self.types.names[self.function].container;
        let method = |name| self.solver.method(&receiver, name, self.module, container);
        // A foreign value may be a pointer that one of the workspace's traits is implemented for, but
        // hardly if the call does not fit.
        let fits = |member: &Member| {
            self.types.signature(member.functions[0]).parameters.len() == arguments.len()
                || !matches!(receiver.without_references().kind(), Kind::Derived(_))
                || self.solver.is_prelude(member)
        };
        let is_slicing = name == "get"
            && matches!(arguments, [_, index] if matches!(self.body[*index], Expr::Range { .. }));
        let slicing = is_slicing.then(|| method(Name::new("get_range"))).flatten();
        if let Some(member) = slicing
            .filter(|member| self.solver.is_prelude(member))
            .or_else(|| method(name).filter(fits))
        {
            return self.call_member(
                id,
                self.complete(member, turbofish),
                Some(arguments[0]),
                &arguments[1..],
                expected,
            );
        }
        if name == "into"
            && let Some(conversion) = self.conversion(&receiver, expected)
        {
            self.record(id, conversion);
            return *expected;
        }
        if let Some(lineage) = self.solver.lineage(&receiver) {
            return self.foreign_method(id, name, turbofish, &arguments[1..], lineage);
        }
        self.untyped(&arguments[1..]);
        let is_foreign = UNIVERSAL.contains(&name.as_str())
            || match self
                .solver
                .autoderef(&receiver)
                .last()
                .unwrap_or_default()
                .kind()
            {
                Kind::Unknown | Kind::Never | Kind::Projection(_) => {
                    !self.types.is_method_name(name)
                }
                Kind::Adt(adt) => {
                    self.types.is_prelude(adt)
                        || self.solver.autoderef(&receiver).count() > 2
                            && !self.types.is_method_name(name)
                }
                _ => true,
            };
        self.record(
            id,
            if is_foreign {
                Target::Foreign(None)
            } else {
                Target::Unresolved
            },
        );
        match name.as_str() {
            "to_string" => self.types.known.string,
            question if question.starts_with("is_") || question.starts_with("contains") => {
                self.types.known.boolean
            }
            // The prelude leaves out the `Result` of some calls, so there may be nothing to unwrap.
            "unwrap" | "expect" | "as_ref" => receiver,
            "into" if expected.kind() != Kind::Unknown && !expected.has_dyn() => *expected,
            _ => self.own_result(turbofish).unwrap_or_default(),
        }
    }

    /// The workspace's `From` impl that an `into` runs.
    fn conversion(&self, source: &Ty, wanted: &Ty) -> Option<Target> {
        if source.is_blank() || !self.types.has_own_part(wanted) {
            return None;
        }
        let (from, source) = (
            TraitKey::Read(self.types.known.from),
            std::slice::from_ref(source),
        );
        let [(id, generics)] = &self.solver.select(from, wanted, source)[..] else {
            return None;
        };
        let function = self.types.names[*id].functions.first()?.1;
        Some(Target::Function([function].into(), generics[..].into()))
    }

    fn call_member(
        &mut self,
        id: ExprId,
        Member {
            functions,
            mut generics,
        }: Member,
        receiver: Option<ExprId>,
        arguments: &[ExprId],
        expected: &Ty,
    ) -> Ty {
        let signature = self.types.signature(functions[0]);
        let parameters = signature
            .parameters
            .get(usize::from(receiver.is_some())..)
            .unwrap_or_default();
        let mut hints = vec![Ty::UNKNOWN; generics.len()];
        if !expected.is_blank() {
            self.solver.unify(&signature.result, expected, &mut hints);
        }
        // Closures come last, because the other arguments give their parameters a type.
        let (closures, others): (Vec<_>, Vec<_>) = arguments
            .iter()
            .enumerate()
            .partition(|&(_, &argument)| self.is_untyped_closure(argument));
        for (position, (index, &argument)) in others.iter().chain(&closures).copied().enumerate() {
            if position >= others.len() {
                self.learn_from_bounds(signature, &mut generics);
            }
            let parameter = Ty::at(parameters, index);
            let known: Vec<_> = generics
                .iter()
                .zip(&hints)
                .map(|(known, hint)| known.refine(hint))
                .collect();
            let mut wanted = self.expected_argument(signature, parameter, &known);
            if position >= others.len() && !wanted.has_dyn() {
                // `Fn` may be a supertrait of the bound.
                let bounds = Solver::new(self.types, &signature.predicates)
                    .bounds_of(parameter.without_references());
                if !bounds.is_empty() {
                    wanted = self.solver.instantiate(&Ty::new(Kind::Dyn, bounds), &known);
                }
            }
            let actual = self.expr(argument, &wanted);
            self.coerce(parameter, &actual, &mut generics);
        }
        self.learn_from_bounds(signature, &mut generics);
        for (slot, hint) in generics.iter_mut().zip(&hints) {
            *slot = slot.refine(hint);
        }
        self.learn_collection(signature, &mut generics);
        if let Some(receiver) = receiver
            .filter(|&receiver| signature.inherited > 0 && self.found.ty(receiver).has_blank())
        {
            self.learn(receiver, &signature.self_type.substitute(&generics));
        }
        let result = self
            .result_in_impl(functions[0], &generics)
            .unwrap_or_else(|| self.solver.instantiate(&signature.result, &generics));
        self.record(id, Target::Function(functions, generics.into()));
        result
    }

    /// What a trait's function returns in the one impl that suits, which says more than the trait.
    fn result_in_impl(&self, declared: FnId, generics: &[Ty]) -> Option<Ty> {
        let (types, subject) = (self.types, generics.first()?);
        let Container::Trait(owner) = types.names[declared].container else {
            return None;
        };
        let (key, signature) = (TraitKey::Read(owner), types.signature(declared));
        let is_open = |part: &Ty| matches!(part.kind(), Kind::Projection(_) | Kind::Dyn);
        if !types.is_own_trait(key)
            || !matches!(subject.kind(), Kind::Adt(_))
            || !signature.output.any(&mut |part| is_open(part))
        {
            return None;
        }
        let [(id, of_impl)] = &self
            .solver
            .select(key, subject, &generics[1..signature.inherited])[..]
        else {
            return None;
        };
        let function = *named(&types.names[*id].functions, types.names[declared].name).next()?;
        let arguments = self
            .solver
            .arguments_in_impl(function, of_impl, declared, generics);
        Some(
            self.solver
                .instantiate(&types.signature(function).result, &arguments),
        )
    }

    fn is_untyped_closure(&self, argument: ExprId) -> bool {
        match &self.body[argument] {
            Expr::Closure(_) => true,
            Expr::Local(local) => self.waiting.contains_key(local),
            Expr::Ref { to, .. } => self.is_untyped_closure(*to),
            _ => false,
        }
    }

    /// A parameter's type, with `dyn Fn(..)` for a generic parameter that has such a bound.
    fn expected_argument(&self, signature: &Signature, parameter: &Ty, generics: &[Ty]) -> Ty {
        match (
            signature.callable_bound(self.types, parameter),
            parameter.kind(),
        ) {
            (Some(bound), Kind::Param(_)) => {
                Ty::new(Kind::Dyn, [self.solver.instantiate(bound, generics)])
            }
            (Some(_), _) => parameter.map(|part| self.expected_argument(signature, part, generics)),
            (None, _) => self.solver.instantiate(parameter, generics),
        }
    }

    /// Learns generic arguments from a value passed for `declared`, dereferenced as far as needed.
    pub(super) fn coerce(&self, declared: &Ty, actual: &Ty, generics: &mut [Ty]) {
        match (declared.kind(), actual.kind()) {
            _ if !declared.is_generic() => {}
            (Kind::Ref { .. }, Kind::Ref { .. }) => {
                self.coerce(declared.argument(0), actual.argument(0), generics)
            }
            (Kind::Ref { .. }, _) => self.coerce(declared.argument(0), actual, generics),
            _ => {
                _ = self
                    .solver
                    .autoderef(actual)
                    .any(|step| self.solver.unify(declared, &step, generics) != Fit::No)
            }
        }
    }

    fn learn_from_bounds(&self, signature: &Signature, generics: &mut [Ty]) {
        let is_open = |generics: &[Ty], bound: &Ty| {
            bound.any(&mut |part| matches!(part.kind(), Kind::Param(index) if Ty::at(generics, index as usize).has_blank()))
        };
        // `Fut: Future<Output = T>` may be written before the `F: Fn() -> Fut` that it depends on.
        for (subject, bound) in signature
            .predicates
            .iter()
            .chain(signature.predicates.iter().rev())
        {
            let Kind::Bound(key) = bound.kind() else {
                continue;
            };
            if !is_open(generics, bound) {
                continue;
            }
            let subject = self.solver.instantiate(subject, generics);
            if subject.is_blank() {
                continue;
            }
            self.solver.learn_bindings(&subject, bound, generics);
            if bound.trait_arguments().is_empty()
                || key == TraitKey::Read(self.types.known.callable)
            {
                continue;
            }
            let own_bound = || {
                self.solver
                    .bounds_of(&subject)
                    .into_iter()
                    .find(|own| own.kind() == bound.kind())
            };
            let only_impl = || match &self.solver.select(
                key,
                &subject,
                bound.substitute(generics).trait_arguments(),
            )[..]
            {
                [(id, arguments)] => {
                    Some(self.types.header(*id).bound.as_ref()?.substitute(arguments))
                }
                _ => None,
            };
            let is_in_sight =
                self.types.is_own_trait(key) || matches!(subject.kind(), Kind::Adt(_));
            if let Some(actual) = own_bound().or_else(|| is_in_sight.then(only_impl)?) {
                bound
                    .trait_arguments()
                    .iter()
                    .zip(actual.trait_arguments())
                    .for_each(|(declared, actual)| {
                        _ = self.solver.unify(declared, actual, generics)
                    });
            }
        }
    }

    /// Fills in the `_` of `collect::<Vec<_>>()` and its kin.
    fn learn_collection(&self, signature: &Signature, generics: &mut [Ty]) {
        let from_iterator = Kind::Bound(TraitKey::Read(self.types.known.from_iterator));
        for (subject, bound) in signature
            .predicates
            .iter()
            .filter(|(_, bound)| bound.kind() == from_iterator)
        {
            if let Kind::Param(index) = subject.kind() {
                let item = self.solver.instantiate(bound.argument(0), generics);
                generics[index as usize] = self.collected(&generics[index as usize], &item);
            }
        }
    }

    fn collected(&self, collection: &Ty, item: &Ty) -> Ty {
        let known = &self.types.known;
        let kind = collection.kind();
        collection.refine(&match kind {
            Kind::Unknown => Ty::new(Kind::Adt(known.vec), [*item]),
            Kind::Adt(adt) if adt == known.result || adt == known.option => Ty::new(
                kind,
                [self.collected(collection.argument(0), &self.unwrapped(item))],
            ),
            Kind::Adt(adt) if !self.types.is_prelude(adt) => return *collection,
            _ if collection.arguments().len() == 2 && item.kind() == Kind::Tuple => {
                Ty::new(kind, item.arguments().iter().cloned())
            }
            _ if collection.arguments().len() == 1 => Ty::new(kind, [*item]),
            _ => return *collection,
        })
    }
}
