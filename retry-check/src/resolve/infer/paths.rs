//! Finds what a path in an expression or a pattern names.

use super::{Inferrer, Target};
use crate::lower::facts::{Path, Segment};
use crate::lower::tree::ExprId;
use crate::resolve::names::{AdtId, Def, Foreign, Namespace};
use crate::resolve::types::{Kind, Member, Ty};

pub(super) enum Named {
    /// A function, constant or static.
    Member(Member),
    /// A variant or struct, with the type that it builds.
    Constructor(Ty, AdtId, u32),
    Foreign(Foreign),
    Nothing,
}

impl Inferrer<'_> {
    /// The type of a path that is not being called.
    pub(super) fn path_value(&mut self, id: ExprId, path: &Path, expected: &Ty) -> Ty {
        match self.named(path, Namespace::Value) {
            Named::Member(Member {
                functions,
                generics,
            }) if self.types.names[functions[0]].facts.is_value => {
                let ty = self
                    .solver
                    .instantiate(&self.types.signature(functions[0]).result, &generics);
                // Which of several definitions is compiled is not known, nor then is the value.
                if let [only] = functions[..] {
                    self.record(id, Target::Constant(only));
                }
                ty
            }
            Named::Member(Member {
                functions,
                mut generics,
            }) => {
                let (signature, bound) = (
                    self.types.signature(functions[0]),
                    self.callable_bound(expected),
                );
                for (declared, given) in signature.parameters.iter().zip(bound.trait_arguments()) {
                    self.coerce(declared, given, &mut generics);
                }
                functions
                    .iter()
                    .fold(Kind::Never.into(), |joined, &function| {
                        self.types.join(
                            &joined,
                            &Ty::new(Kind::Function(function), generics.iter().cloned()),
                        )
                    })
            }
            Named::Constructor(ty, adt, variant)
                if self.types.names[adt].facts.variants[variant as usize]
                    .fields
                    .is_empty() =>
            {
                self.record(id, Target::Constructor(adt, variant));
                self.without_values(&ty)
            }
            Named::Constructor(ty, adt, variant) => {
                let (mut generics, bound) =
                    (ty.arguments().to_vec(), self.callable_bound(expected));
                let fields = &self.types.names[adt].facts.variants[variant as usize].fields;
                for ((name, _), given) in fields.iter().zip(bound.trait_arguments()) {
                    let declared = self
                        .types
                        .field_type(adt, variant, *name)
                        .unwrap_or_default();
                    self.coerce(&declared, given, &mut generics);
                }
                Ty::new(Kind::Constructor(adt, variant), generics)
            }
            Named::Foreign(foreign) => Kind::ForeignValue(foreign).into(),
            Named::Nothing => Ty::UNKNOWN,
        }
    }

    /// Marks the arguments of a type just built that no field gave a value, as in `None`.
    pub(super) fn without_values(&self, ty: &Ty) -> Ty {
        ty.map(|argument| {
            if argument.is_blank() {
                Kind::Never.into()
            } else {
                *argument
            }
        })
    }

    /// The type, definition and variant that the path of a pattern or a struct literal names.
    pub(super) fn variant_of(&self, path: &Path) -> Option<(Ty, AdtId, u32)> {
        match self.named(path, Namespace::Type) {
            Named::Constructor(ty, adt, variant) => Some((ty, adt, variant)),
            _ => None,
        }
    }

    pub(super) fn named(&self, path: &Path, namespace: Namespace) -> Named {
        let (names, scope) = (&self.types.names, self.scope());
        let Some((last, leading)) = path.segments.split_last() else {
            return Named::Nothing;
        };
        let subject = path.qualified.as_ref().map(|subject| self.written(subject));
        let (base, used) = match (&subject, scope.local_type(path)) {
            (Some(subject), _) if leading.is_empty() => (*subject, 0),
            (_, Some(local)) => (local, 1),
            _ => {
                let (found, used) = names.resolve(self.module, path, namespace);
                match found.first() {
                    None => return Named::Nothing,
                    Some(Def::Function(_)) => {
                        let functions = found.iter().filter_map(|def| {
                            if let Def::Function(id) = def {
                                Some(*id)
                            } else {
                                None
                            }
                        });
                        return self.with_turbofish(
                            Member {
                                functions: functions.collect(),
                                generics: Vec::new(),
                            },
                            last,
                        );
                    }
                    Some(&def @ Def::Variant(adt, variant)) => {
                        let holder = leading
                            .last()
                            .filter(|_| last.arguments.is_none())
                            .unwrap_or(last);
                        return Named::Constructor(scope.named_type(def, holder), adt, variant);
                    }
                    Some(&Def::Foreign(foreign)) => {
                        // `<Own as Foreign>::name` is the workspace's function, if it has the impl.
                        let own = subject.and_then(|subject| {
                            self.solver
                                .of_foreign_traits(&subject, last.name)
                                .into_iter()
                                .next()
                        });
                        return own.map_or(Named::Foreign(foreign), |member| {
                            self.with_turbofish(member, last)
                        });
                    }
                    Some(&def @ Def::Trait(_)) => {
                        let bounds = self
                            .solver
                            .bounds_of(&scope.named_type(def, &path.segments[used - 1]));
                        let member =
                            self.solver
                                .of_bound(&subject.unwrap_or_default(), &bounds, last.name);
                        let is_basic =
                            matches!(def, Def::Trait(id) if names.is_prelude(names[id].module));
                        let otherwise = if is_basic {
                            Named::Foreign(Foreign::std().child(last.name))
                        } else {
                            Named::Nothing
                        };
                        return member
                            .map_or(otherwise, |member| self.with_turbofish(member, last));
                    }
                    Some(&def) => (
                        self.solver
                            .resolve_projections(&scope.named_type(def, &path.segments[used - 1])),
                        used,
                    ),
                }
            }
        };
        if used == path.segments.len() {
            return match base.kind() {
                Kind::Adt(adt) if !names[adt].facts.is_enum => Named::Constructor(base, adt, 0),
                Kind::Foreign(foreign) => Named::Foreign(foreign),
                _ => Named::Nothing,
            };
        }
        self.member_of(
            leading[used..].iter().fold(base, |base, segment| {
                self.solver.project(&base, segment.name)
            }),
            last,
        )
    }

    fn member_of(&self, ty: Ty, segment: &Segment) -> Named {
        let (names, name) = (&self.types.names, segment.name);
        if let Kind::Adt(adt) = ty.kind()
            && let Some(Def::Variant(_, variant)) = names.variant(adt, name)
        {
            return Named::Constructor(ty, adt, variant);
        }
        if let Some(member) =
            self.solver
                .associated(&ty, name, self.module, names[self.function].container)
        {
            return self.with_turbofish(member, segment);
        }
        match (ty.kind(), self.solver.lineage(&ty)) {
            (Kind::Adt(adt), _) if self.types.is_prelude(adt) => {
                Named::Foreign(Foreign::std().child(names[adt].name).child(name))
            }
            (Kind::Adt(_), _) | (_, None) => Named::Nothing,
            (_, Some(lineage)) => Named::Foreign(lineage.root.child(name)),
        }
    }

    fn with_turbofish(&self, member: Member, segment: &Segment) -> Named {
        Named::Member(self.complete(member, segment.types()))
    }

    /// Gives a member a slot for every generic parameter, and fills those that are written out.
    pub(super) fn complete(
        &self,
        mut member: Member,
        turbofish: &[crate::lower::facts::TypeRef],
    ) -> Member {
        let signature = self.types.signature(member.functions[0]);
        member.generics.resize(signature.inherited, Ty::UNKNOWN);
        member
            .generics
            .extend(turbofish.iter().map(|written| self.written(written)));
        member
            .generics
            .resize(signature.generic_count(), Ty::UNKNOWN);
        member
    }
}
