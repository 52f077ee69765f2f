//! Answers questions about traits: what implements them, and what their associated types are.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;

use super::table::TraitBounds;
use super::{Kind, Lineage, TraitKey, Ty, Types};
use crate::lower::Name;
use crate::resolve::names::{FnId, Foreign, ImplId, named};

/// Impls can refer to one another without end, so each question gets this much room.
const MAX_DEPTH: u32 = 48;
const MAX_STEPS: u32 = 2000;

const MAX_DEREFS: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    #[default]
    Maybe,
    Yes,
}

pub struct Solver<'a> {
    pub types: &'a Types,
    /// What may be assumed of generic parameters.
    predicates: &'a [(Ty, Ty)],
    depth: Cell<u32>,
    steps: Cell<u32>,
    /// The types, each with a bound or a projection, that are being asked about.
    open_questions: RefCell<Vec<(Ty, Ty)>>,
}

impl<'a> Solver<'a> {
    pub fn new(types: &'a Types, predicates: &'a [(Ty, Ty)]) -> Self {
        Self {
            types,
            predicates,
            depth: Cell::new(0),
            steps: Cell::new(0),
            open_questions: RefCell::default(),
        }
    }

    fn deeper<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        let depth = self.depth.get();
        let steps = if depth == 0 { 0 } else { self.steps.get() };
        if depth > MAX_DEPTH || steps > MAX_STEPS {
            return T::default();
        }
        self.steps.set(steps + 1);
        self.depth.set(depth + 1);
        let answer = work();
        self.depth.set(depth);
        answer
    }

    /// Gives no answer to a question that is being answered. A blanket impl asks the same again of
    /// its `Self`, and one for a container does of contents that are unknown.
    fn once<T: Default>(&self, question: (Ty, Ty), work: impl FnOnce() -> T) -> T {
        if self.open_questions.borrow().contains(&question) {
            return T::default();
        }
        self.open_questions.borrow_mut().push(question);
        let answer = self.deeper(work);
        self.open_questions.borrow_mut().pop();
        answer
    }

    /// Replaces generic parameters, and resolves the projections that this makes known.
    pub fn instantiate(&self, ty: &Ty, generics: &[Ty]) -> Ty {
        match ty.kind() {
            _ if !ty.is_generic() => *ty,
            Kind::Param(index) => *Ty::at(generics, index as usize),
            Kind::Projection(name) => self.project_in(
                &self.instantiate(ty.argument(0), generics),
                &ty.argument(1).substitute(generics),
                name,
            ),
            _ => ty.map(|argument| self.instantiate(argument, generics)),
        }
    }

    /// The bounds of a generic parameter, a projection or a `dyn`, with their supertraits.
    pub fn bounds_of(&self, ty: &Ty) -> Vec<Ty> {
        let mut bounds: Vec<Ty> = match ty.kind() {
            Kind::Dyn => ty.bounds().cloned().collect(),
            _ if ty.is_generic() => self
                .predicates
                .iter()
                .filter(|(subject, _)| subject == ty)
                .map(|(_, bound)| *bound)
                .collect(),
            _ => return Vec::new(),
        };
        if let Kind::Projection(name) = ty.kind() {
            let base = ty.argument(0);
            for bound in self.deeper(|| self.bounds_of(base)) {
                self.in_trait(base, &bound, &mut bounds, |all| named(&all.of_types, name));
            }
        }
        let mut next = 0;
        while let Some(bound) = bounds
            .get(next)
            .filter(|_| next < MAX_DEPTH as usize)
            .cloned()
        {
            self.in_trait(ty, &bound, &mut bounds, |all| all.of_self.iter());
            next += 1;
        }
        bounds
    }

    /// Adds the bounds that `read` finds in the definition of the trait that `subject` is bound by.
    fn in_trait<Found: Iterator<Item = &'a Ty>>(
        &self,
        subject: &Ty,
        bound: &Ty,
        bounds: &mut Vec<Ty>,
        read: impl FnOnce(&'a TraitBounds) -> Found,
    ) {
        let Kind::Bound(TraitKey::Read(id)) = bound.kind() else {
            return;
        };
        let arguments: SmallVec<[_; 4]> = [subject]
            .into_iter()
            .chain(bound.trait_arguments())
            .copied()
            .collect();
        for found in read(self.types.trait_bounds(id)) {
            let found = found.substitute(&arguments);
            if !bounds.contains(&found) {
                bounds.push(found);
            }
        }
    }

    /// The associated type `name` of `ty`. The prelude adds three: `Owned` is what a reference
    /// refers to, `Success` what a `Result` holds and `Contents` what a cell does, or else the type.
    pub fn project(&self, ty: &Ty, name: Name) -> Ty {
        let known = &self.types.known;
        match (ty.kind(), name.as_str()) {
            (Kind::Unknown | Kind::Never, _) => return Ty::UNKNOWN,
            (Kind::Ref { .. }, "Owned" | "Target") => return *ty.argument(0),
            (Kind::Adt(adt), "Success") if adt == known.result => return *ty.argument(0),
            (Kind::Adt(adt), "Contents")
                if self.types.is_prelude(adt) && self.types.names[adt].name == "RefCell" =>
            {
                return *ty.argument(0);
            }
            (_, "Owned" | "Success" | "Contents") => return *ty,
            (Kind::Derived(lineage), "Output") if !lineage.method.is_empty() => {
                return Kind::Derived(Lineage {
                    awaited: lineage.method,
                    ..lineage
                })
                .into();
            }
            (Kind::Derived(_), _) => return *ty,
            // The prelude's locks give their guard at once, whatever awaiting the contents would give.
            (Kind::Adt(adt), "Output") if adt == known.guard => return *ty,
            (Kind::Closure(..), "Output") => return *ty.argument(0),
            (Kind::Function(id), "Output") => {
                return self
                    .deeper(|| self.instantiate(&self.types.signature(id).result, ty.arguments()));
            }
            (Kind::Constructor(adt, _), "Output") => {
                return Ty::new(Kind::Adt(adt), ty.arguments().iter().cloned());
            }
            (Kind::ForeignValue(function), "Output") => return Self::result_of(function),
            _ => {}
        }
        let question = (*ty, Kind::Projection(name).into());
        if let Some(found) = self.once(question, || self.associated_type(ty, name)) {
            return found;
        }
        match ty.kind() {
            Kind::Param(_) | Kind::Projection(_) => Ty::new(Kind::Projection(name), [*ty]),
            Kind::Dyn => ty
                .behind()
                .filter(|behind| behind.kind() == Kind::Hidden)
                .map_or(Ty::UNKNOWN, |hidden| {
                    self.deeper(|| self.project(hidden.argument(0), name))
                }),
            Kind::Foreign(foreign) if name == known.output => {
                Kind::Derived(Lineage::of(foreign)).into()
            }
            _ => match self
                .deref(ty)
                .map(|inner| self.deeper(|| (self.project(&inner, name), inner)))
            {
                Some((found, inner)) if found != inner => found,
                // Awaiting what is not known to be a future leaves it as it is.
                _ if name == known.output => *ty,
                _ => Ty::UNKNOWN,
            },
        }
    }

    /// `<ty as bound>::name`, where the bound may be unknown.
    fn project_in(&self, ty: &Ty, bound: &Ty, name: Name) -> Ty {
        let of_impl = || {
            let Kind::Bound(key) = bound.kind() else {
                return None;
            };
            let (id, generics) = self.select(key, ty, bound.trait_arguments()).pop()?;
            self.deeper(|| self.type_in_impl(id, name, &generics))
        };
        of_impl().unwrap_or_else(|| self.project(ty, name))
    }

    /// The type of what a foreign function returns.
    pub fn result_of(function: Foreign) -> Ty {
        let root = if function.parent.is_empty() {
            function
        } else {
            function.holder()
        };
        Kind::Derived(Lineage::of(root)).into()
    }

    /// What a bound or an impl says the associated type is.
    fn associated_type(&self, ty: &Ty, name: Name) -> Option<Ty> {
        let bounds = self.bounds_of(ty);
        if let Some(bound) = bounds.iter().find_map(|bound| bound.binding(name)) {
            return Some(self.resolve_projections(bound));
        }
        let types = self.types;
        let declaring = types.traits_declaring(name);
        if bounds.iter().any(|bound| matches!(bound.kind(), Kind::Bound(TraitKey::Read(id)) if declaring.contains(&id))) {
            return None;
        }
        let own_traits = declaring
            .iter()
            .map(|&id| TraitKey::Read(id))
            .filter(|&key| types.is_own_trait(key));
        let blanket = own_traits.flat_map(|key| types.impls_of_for(key, ty));
        // An element is not what awaiting or calling a collection gives.
        let indexing = Some(TraitKey::Read(types.known.index));
        let direct = types
            .impls_with(ty, name)
            .iter()
            .filter(|&&id| name != types.known.output || types.header(id).trait_key() != indexing)
            .map(|&id| (id, Fit::Maybe));
        direct
            .chain(blanket.map(|id| (id, Fit::Yes)))
            .find_map(|(id, needed)| {
                named(&types.names[id].types, name).next()?;
                let (_, generics) = self.apply(id, ty, &[]).filter(|(fit, _)| *fit >= needed)?;
                self.type_in_impl(id, name, &generics)
            })
    }

    fn type_in_impl(&self, id: ImplId, name: Name, generics: &[Ty]) -> Option<Ty> {
        let declared = named(&self.types.header(id).types, name).next()?;
        Some(self.instantiate(declared, generics))
    }

    /// What an operator's trait gives for these operands.
    pub fn output_of(&self, key: TraitKey, left: &Ty, right: &Ty) -> Option<Ty> {
        let with = |operand: &[Ty]| self.select(key, left, operand).into_iter().next();
        // References to the right operand are not always tracked.
        let (id, generics) = with(std::slice::from_ref(right)).or_else(|| with(&[]))?;
        self.type_in_impl(id, self.types.known.output, &generics)
    }

    /// The generic arguments of an impl's `function`, from those of the trait's `declared`.
    pub fn arguments_in_impl(
        &self,
        function: FnId,
        of_impl: &[Ty],
        declared: FnId,
        generics: &[Ty],
    ) -> Vec<Ty> {
        let types = self.types;
        let (signature, declaration) = (types.signature(function), types.signature(declared));
        let own = (declaration.inherited..declaration.generics.len())
            .map(|index| *Ty::at(generics, index));
        let mut arguments: Vec<_> = of_impl.iter().cloned().chain(own).collect();
        arguments.resize(signature.generic_count(), Ty::UNKNOWN);
        let parameters = signature
            .parameters
            .iter()
            .zip(&declaration.parameters)
            .skip(usize::from(signature.has_receiver));
        for (parameter, given) in parameters.filter(|(parameter, _)| parameter.is_generic()) {
            self.unify(
                parameter,
                &self.instantiate(given, generics),
                &mut arguments,
            );
        }
        arguments
    }

    /// Resolves projections, and leaves generic parameters as they are.
    pub fn resolve_projections(&self, ty: &Ty) -> Ty {
        match ty.kind() {
            _ if !ty.has_projection() => *ty,
            Kind::Projection(name) => self.deeper(|| {
                self.project_in(
                    &self.resolve_projections(ty.argument(0)),
                    ty.argument(1),
                    name,
                )
            }),
            _ => ty.map(|argument| self.resolve_projections(argument)),
        }
    }

    pub fn deref(&self, ty: &Ty) -> Option<Ty> {
        let known = &self.types.known;
        let is_deref = |bound: &Ty| bound.kind() == Kind::Bound(TraitKey::Read(known.deref));
        match ty.kind() {
            Kind::Foreign(_) if *ty == known.string => Some(*known.text.argument(0)),
            Kind::Param(_)
                if self
                    .predicates
                    .iter()
                    .any(|(subject, bound)| is_deref(bound) && subject == ty) =>
            {
                Some(self.project(ty, known.target))
            }
            Kind::Ref { .. } => Some(*ty.argument(0)),
            // Most types lead nowhere, and this is asked at every step of every method call.
            Kind::Adt(_)
                if !ty.is_generic()
                    && self.types.impls_with(ty, known.target).is_empty()
                    && self.types.traits_declaring(known.target).len() == 1 =>
            {
                None
            }
            Kind::Adt(_) | Kind::Param(_) | Kind::Projection(_) | Kind::Dyn => {
                self.deeper(|| self.associated_type(ty, self.types.known.target))
            }
            _ => None,
        }
    }

    /// `ty`, and all that it dereferences to.
    pub fn autoderef(&self, ty: &Ty) -> impl Iterator<Item = Ty> {
        std::iter::successors(Some(*ty), |ty| self.deref(ty)).take(MAX_DEREFS)
    }

    /// Whether `actual` has the shape of `pattern`, whose generic parameters go into `generics`.
    pub fn unify(&self, pattern: &Ty, actual: &Ty, generics: &mut [Ty]) -> Fit {
        match (pattern.kind(), actual.kind()) {
            (Kind::Param(index), _) => {
                if let Some(slot) = generics.get_mut(index as usize) {
                    *slot = slot.refine(actual);
                }
                Fit::Yes
            }
            (Kind::Unknown, _) => Fit::Yes,
            (Kind::Projection(_), _) | (_, Kind::Unknown | Kind::Never) => Fit::Maybe,
            // The standard library's constructors give their own type, or a result that holds it.
            (Kind::Foreign(foreign), Kind::Derived(lineage))
                if foreign.krate == "std" && lineage == Lineage::of(foreign) =>
            {
                Fit::Yes
            }
            (Kind::Foreign(_), Kind::Foreign(_))
                if *actual == self.types.known.integer && pattern.is_integer() =>
            {
                Fit::Maybe
            }
            (Kind::Foreign(foreign), Kind::Derived(lineage))
                if foreign.krate == lineage.root.krate =>
            {
                Fit::Maybe
            }
            (Kind::Adt(adt), Kind::Derived(_)) if self.types.is_prelude(adt) => Fit::Maybe,
            (Kind::Dyn, Kind::Dyn) if pattern.argument(0).kind() == actual.argument(0).kind() => {
                Fit::Yes
            }
            (Kind::Dyn, _) => Fit::No,
            (Kind::Tuple, Kind::Tuple) if pattern.arguments().len() != actual.arguments().len() => {
                Fit::No
            }
            (own, theirs) if own == theirs => {
                self.unify_all(pattern.arguments(), actual.arguments(), generics)
            }
            _ => Fit::No,
        }
    }

    fn unify_all(&self, patterns: &[Ty], actual: &[Ty], generics: &mut [Ty]) -> Fit {
        patterns
            .iter()
            .zip(actual)
            .map(|(pattern, actual)| self.unify(pattern, actual, generics))
            .min()
            .unwrap_or(Fit::Yes)
    }

    /// How well an impl suits a type and its trait's arguments, and its generic arguments if so.
    pub fn apply(&self, id: ImplId, ty: &Ty, trait_arguments: &[Ty]) -> Option<(Fit, Vec<Ty>)> {
        let header = self.types.header(id);
        let mut generics = vec![Ty::UNKNOWN; header.generics.len()];
        let written_arguments = header.bound.as_ref().map_or(&[][..], Ty::trait_arguments);
        let mut fit = self
            .unify(&header.self_type, ty, &mut generics)
            .min(self.unify_all(written_arguments, trait_arguments, &mut generics));
        for (subject, bound) in &header.predicates {
            if fit == Fit::No {
                break;
            }
            let subject = self.instantiate(subject, &generics);
            fit = fit.min(self.implements(&subject, &bound.substitute(&generics)));
            self.learn_bindings(&subject, bound, &mut generics);
        }
        (fit != Fit::No).then_some((fit, generics))
    }

    /// Fills the generic arguments that `subject: Bound<Name = T>` decides.
    pub fn learn_bindings(&self, subject: &Ty, bound: &Ty, generics: &mut [Ty]) {
        for binding in bound.arguments().iter().filter(|part| part.is_generic()) {
            if let Kind::Binding(name) = binding.kind() {
                self.unify(binding.argument(0), &self.project(subject, name), generics);
            }
        }
    }

    /// The impls of a trait for a type that suit it best.
    pub fn select(&self, key: TraitKey, ty: &Ty, trait_arguments: &[Ty]) -> Vec<(ImplId, Vec<Ty>)> {
        let suited: Vec<_> = self
            .types
            .impls_of_for(key, ty)
            .filter_map(|id| Some((id, self.apply(id, ty, trait_arguments)?)))
            .collect();
        let best = suited
            .iter()
            .map(|(_, (fit, _))| *fit)
            .max()
            .unwrap_or(Fit::No);
        // What is not known of the type or the arguments could be what suits a lesser one.
        let is_vague = [ty].into_iter().chain(trait_arguments).any(Ty::is_blank);
        suited
            .into_iter()
            .filter(|(_, (fit, _))| is_vague || *fit == best)
            .map(|(id, (_, generics))| (id, generics))
            .collect()
    }

    pub fn implements(&self, ty: &Ty, bound: &Ty) -> Fit {
        let Kind::Bound(key) = bound.kind() else {
            return Fit::Maybe;
        };
        if ty.is_blank() {
            return Fit::Maybe;
        }
        self.once((*ty, *bound), || self.best_fit(ty, key, bound))
    }

    fn best_fit(&self, ty: &Ty, key: TraitKey, bound: &Ty) -> Fit {
        let types = self.types;
        if self
            .bounds_of(ty)
            .iter()
            .any(|own| own.kind() == bound.kind())
            || ty.is_callable() && key == TraitKey::Read(types.known.callable)
        {
            return Fit::Yes;
        }
        if let (Kind::Dyn, Kind::Hidden) = (ty.kind(), ty.argument(0).kind()) {
            return self.implements(ty.argument(0).argument(0), bound);
        }
        let mut written = Fit::No;
        for (fit, _) in types
            .impls_of_for(key, ty)
            .filter_map(|id| self.apply(id, ty, bound.trait_arguments()))
        {
            written = written.max(fit);
            if fit == Fit::Yes {
                break;
            }
        }
        match key {
            _ if written == Fit::Yes || types.is_own_trait(key) => written,
            // The standard library passes these on through pointers, and nothing derives them.
            TraitKey::Read(id)
                if !types.names[id].types.is_empty() && types.names[id].name != "IntoIterator" =>
            {
                match (self.deref(ty), ty.kind()) {
                    (Some(inner), _) => self.implements(&inner, bound),
                    (None, Kind::Foreign(_) | Kind::Derived(_)) => Fit::Maybe,
                    (None, _) => written,
                }
            }
            _ => Fit::Maybe,
        }
    }
}
