//! Finds the function that a method call or an associated path names, in the compiler's order.

use smallvec::{SmallVec, smallvec};

use super::{Fit, Kind, Lineage, Solver, TraitKey, Ty};
use crate::lower::Name;
use crate::resolve::names::{Container, FnId, ImplId, ModuleId, TraitId, named};

/// A function, with what its receiver or path says of its generic arguments.
pub struct Member {
    /// One for each configuration that defines it.
    pub functions: SmallVec<[FnId; 1]>,
    pub generics: Vec<Ty>,
}

/// Where a call is written, which decides the traits in scope.
#[derive(Clone, Copy)]
struct Caller {
    module: ModuleId,
    container: Container,
}

impl Solver<'_> {
    /// The method that `receiver.name(..)` calls, if the workspace or the prelude defines it.
    pub fn method(
        &self,
        receiver: &Ty,
        name: Name,
        module: ModuleId,
        container: Container,
    ) -> Option<Member> {
        let mut steps: SmallVec<[_; 6]> = self.autoderef(receiver).collect();
        // A `dyn` parameter is read as a generic one, but keeps the impls written for the `dyn`.
        if let Some(last) = steps
            .last()
            .filter(|last| matches!(last.kind(), Kind::Param(_)))
        {
            let object = Ty::new(Kind::Dyn, self.bounds_of(last));
            steps.extend((!self.types.impls_for(&object).is_empty()).then_some(object));
        }
        let takes_self = |member: &Member| self.types.signature(member.functions[0]).has_receiver;
        let values = || {
            steps
                .iter()
                .filter(|step| !matches!(step.kind(), Kind::Ref { .. }))
        };
        let inherent: Vec<_> = values()
            .flat_map(|step| self.inherent(step, name))
            .filter(|member| takes_self(member) && self.is_visible(member, module))
            .collect();
        let forwarded: Vec<_> = values()
            .flat_map(|step| self.of_foreign_traits(step, name))
            .filter(takes_self)
            .collect();
        let traits = self.types.traits_declaring(name);
        if inherent.is_empty() && forwarded.is_empty() && traits.is_empty() {
            return None;
        }
        let mut doubtful = None;
        for step in &steps {
            for borrow in [None, Some(false), Some(true)] {
                let adjusted = borrow.map_or(*step, |mutable| step.reference(mutable));
                let accepting = |members: &[Member]| {
                    let mut accepted = members
                        .iter()
                        .filter_map(|member| self.accept(member, &adjusted));
                    let mut first = accepted.next()?;
                    let is_twin = |other: &Member| {
                        self.self_type_of(other.functions[0])
                            == self.self_type_of(first.functions[0])
                    };
                    let twins: Vec<_> = accepted
                        .filter(is_twin)
                        .flat_map(|twin| twin.functions)
                        .collect();
                    first.functions.extend(twins);
                    Some(first)
                };
                if let Some(found) = accepting(&inherent) {
                    return Some(found);
                }
                let mut best =
                    self.trait_method(traits, name, &adjusted, Caller { module, container });
                if !matches!(&best, Some((Fit::Yes, member)) if !self.is_prelude(member)) {
                    best = accepting(&forwarded)
                        .map(|member| (Fit::Yes, member))
                        .or(best);
                }
                match best {
                    Some((Fit::Yes, found)) => return Some(found),
                    // A blanket impl for a wrapper may not apply, and then the contents answer.
                    Some((_, found)) => doubtful = doubtful.or(Some(found)),
                    None => {}
                }
            }
        }
        // Pinning is not tracked.
        let is_pinned = |member: &Member| {
            Ty::at(&self.types.signature(member.functions[0]).parameters, 0).kind()
                == Kind::Adt(self.types.known.pin)
        };
        doubtful.or_else(|| inherent.into_iter().chain(forwarded).find(is_pinned))
    }

    /// A private method is passed over for one further along.
    fn is_visible(&self, member: &Member, viewer: ModuleId) -> bool {
        let names = &self.types.names;
        let function = &names[member.functions[0]];
        !matches!(function.container, Container::Impl(_))
            || self.is_prelude(member)
            || names.sees(viewer, function.visible_in)
    }

    /// The function or constant that `ty::name` names.
    pub fn associated(
        &self,
        ty: &Ty,
        name: Name,
        module: ModuleId,
        container: Container,
    ) -> Option<Member> {
        let types = self.types;
        let mut inherent = self.inherent(ty, name).into_iter();
        if let Some(mut first) = inherent.next() {
            let twins: Vec<_> = inherent
                .filter(|other| {
                    self.self_type_of(other.functions[0]) == self.self_type_of(first.functions[0])
                })
                .collect();
            first
                .functions
                .extend(twins.into_iter().flat_map(|twin| twin.functions));
            return Some(first);
        }
        let in_scope = types
            .traits_declaring(name)
            .iter()
            .filter(|&&id| types.is_in_scope(id, module, container));
        let candidates = in_scope.filter_map(|&id| {
            let fit = self.implements(ty, &Kind::Bound(TraitKey::Read(id)).into());
            let is_foreign = matches!(
                ty.kind(),
                Kind::Foreign(_) | Kind::Derived(_) | Kind::Unknown
            );
            let suits = fit == Fit::Yes || fit == Fit::Maybe && !is_foreign;
            Some((fit, self.of_trait(id, name, ty, &[]).filter(|_| suits)?))
        });
        let best = candidates
            .min_by_key(|(fit, member)| (std::cmp::Reverse(*fit), self.is_prelude(member)));
        match best {
            Some((Fit::Yes, member)) => Some(member),
            _ => self
                .of_foreign_traits(ty, name)
                .into_iter()
                .next()
                .or(best.map(|(_, member)| member)),
        }
    }

    /// The function `name` of a trait or of one of its supertraits, for `subject`.
    pub fn of_bound(&self, subject: &Ty, bounds: &[Ty], name: Name) -> Option<Member> {
        bounds.iter().find_map(|bound| match bound.kind() {
            Kind::Bound(TraitKey::Read(id)) => {
                self.of_trait(id, name, subject, bound.trait_arguments())
            }
            _ => None,
        })
    }

    /// The functions `name` that `ty` has from traits that do not declare them in sight.
    pub fn of_foreign_traits(&self, ty: &Ty, name: Name) -> Vec<Member> {
        let types = self.types;
        let is_undeclared = |id: ImplId| match types.header(id).trait_key() {
            Some(TraitKey::Read(owner)) => {
                named(&types.names[owner].functions, name).next().is_none()
            }
            _ => types.header(id).bound.is_some(),
        };
        self.of_impls(ty, name, is_undeclared)
    }

    /// The foreign type or trait behind a value, through pointers.
    pub fn lineage(&self, ty: &Ty) -> Option<Lineage> {
        self.autoderef(ty).find_map(|step| match step.kind() {
            Kind::Derived(lineage) => Some(lineage),
            Kind::Foreign(foreign) => Some(Lineage {
                may_be_own: self.types.has_own_part(&step),
                ..Lineage::of(foreign)
            }),
            Kind::ForeignValue(value) => self.lineage(&Self::result_of(value)),
            _ => self
                .bounds_of(&step)
                .iter()
                .find_map(|bound| match bound.kind() {
                    Kind::Bound(TraitKey::Foreign(foreign)) => Some(Lineage::of(foreign)),
                    _ => None,
                }),
        })
    }

    fn inherent(&self, ty: &Ty, name: Name) -> Vec<Member> {
        let is_inherent = |id| self.types.header(id).bound.is_none();
        let (mut found, bounds) = (self.of_impls(ty, name, is_inherent), self.bounds_of(ty));
        if let (Kind::Adt(adt), Some(first)) = (ty.kind(), found.first_mut()) {
            for &twin in self.types.twins.get(&adt).into_iter().flatten() {
                let twin = Ty::new(Kind::Adt(twin), ty.arguments().iter().cloned());
                first.functions.extend(
                    self.of_impls(&twin, name, is_inherent)
                        .into_iter()
                        .flat_map(|member| member.functions),
                );
            }
        }
        found.extend(self.of_bound(ty, &bounds, name));
        found
    }

    fn of_impls(&self, ty: &Ty, name: Name, is_wanted: impl Fn(ImplId) -> bool) -> Vec<Member> {
        let mut found = Vec::new();
        for &id in self.types.impls_with(ty, name) {
            let functions: SmallVec<_> = named(&self.types.names[id].functions, name)
                .copied()
                .collect();
            if functions.is_empty() || !is_wanted(id) {
                continue;
            }
            let is_on_reference =
                matches!(self.types.header(id).self_type.kind(), Kind::Ref { .. });
            let subject = if is_on_reference {
                Ty::new(
                    self.types.header(id).self_type.kind(),
                    [*ty.without_references()],
                )
            } else {
                *ty
            };
            found.extend(self.apply(id, &subject, &[]).map(|(fit, generics)| {
                (
                    fit,
                    Member {
                        functions,
                        generics,
                    },
                )
            }));
        }
        found.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
        found.into_iter().map(|(_, member)| member).collect()
    }

    fn of_trait(
        &self,
        id: TraitId,
        name: Name,
        subject: &Ty,
        trait_arguments: &[Ty],
    ) -> Option<Member> {
        let function = *named(&self.types.names[id].functions, name).next()?;
        Some(Member {
            functions: smallvec![function],
            generics: [subject]
                .into_iter()
                .chain(trait_arguments)
                .cloned()
                .collect(),
        })
    }

    /// The member, if its `self` parameter has the type `receiver`.
    fn accept(&self, member: &Member, receiver: &Ty) -> Option<Member> {
        let signature = self.types.signature(member.functions[0]);
        let written = *signature.parameters.first()?;
        let declared = written.or_argument(&member.generics);
        let contents = match written.kind() {
            Kind::Param(_) => *declared.argument(0),
            _ => written.argument(0).or_argument(&member.generics),
        };
        let is_wrapped =
            written != signature.self_type || matches!(declared.kind(), Kind::Ref { .. });
        let fits = declared.kind() == receiver.kind()
            && (!is_wrapped || contents.kind() == receiver.argument(0).kind());
        fits.then(|| Member {
            functions: member.functions.clone(),
            generics: member.generics.clone(),
        })
    }

    fn trait_method(
        &self,
        traits: &[TraitId],
        name: Name,
        receiver: &Ty,
        caller: Caller,
    ) -> Option<(Fit, Member)> {
        let types = self.types;
        let candidates = traits
            .iter()
            .filter(|&&id| types.is_in_scope(id, caller.module, caller.container))
            .filter_map(|&id| {
                let mut member = self.of_trait(id, name, &Ty::UNKNOWN, &[])?;
                let signature = types.signature(member.functions[0]);
                let declared = signature
                    .parameters
                    .first()
                    .filter(|_| signature.has_receiver)?;
                if self.unify(declared, receiver, &mut member.generics) != Fit::Yes {
                    return None;
                }
                let (key, subject) = (TraitKey::Read(id), &member.generics[0]);
                let fit = self.implements(subject, &Kind::Bound(key).into());
                let suits = match fit {
                    Fit::Yes => true,
                    // Without a type, only an impl for every type is more than a matching name.
                    Fit::Maybe if subject.without_references().is_blank() => {
                        types.is_own_trait(key) && types.is_for_every_type(key)
                    }
                    Fit::Maybe => types.is_own_trait(key),
                    Fit::No => false,
                };
                suits.then_some((fit, member))
            });
        candidates.min_by_key(|(fit, member)| (std::cmp::Reverse(*fit), self.is_prelude(member)))
    }

    /// Whether it is one of the stand-ins for basic crates.
    pub fn is_prelude(&self, member: &Member) -> bool {
        self.types
            .names
            .is_prelude(self.types.names[member.functions[0]].module)
    }

    fn self_type_of(&self, function: FnId) -> &Ty {
        &self.types.signature(function).self_type
    }
}
