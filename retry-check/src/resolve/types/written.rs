//! Gives meaning to types and bounds as they are written.

use std::cell::Cell;

use super::{Kind, TraitKey, Ty};
use crate::lower::Name;
use crate::lower::facts::{Generics, Path, Segment, TypeRef};
use crate::resolve::names::{Def, Definitions, ModuleId, Namespace};

/// Bounds that lead to no method worth following.
const MARKERS: [&str; 19] = [
    "Any",
    "Clone",
    "Copy",
    "Debug",
    "Deserialize",
    "DeserializeOwned",
    "Display",
    "Eq",
    "Error",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "RefUnwindSafe",
    "Send",
    "Serialize",
    "Sized",
    "Sync",
    "Unpin",
];

/// How many aliases and defaults one written type may unfold; they can be circular.
const MAX_UNFOLDINGS: u32 = 256;

/// What the names in a type can stand for.
#[derive(Clone, Copy)]
pub struct TypeScope<'a> {
    pub names: &'a Definitions,
    pub module: ModuleId,
    pub generics: &'a [Name],
    pub self_type: &'a Ty,
}

/// Where arguments that are left out are inferred, and where they take their defaults.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Type,
    Expression,
}

impl Generics {
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.parameters.iter().map(|(name, _)| *name)
    }
}

impl TypeScope<'_> {
    pub fn ty(&self, written: &TypeRef) -> Ty {
        self.lower(written, &Cell::new(MAX_UNFOLDINGS))
    }

    /// `None` for a marker or a name that is not known.
    pub fn bound(&self, path: &Path) -> Option<Ty> {
        self.lower_bound(path, &Cell::new(MAX_UNFOLDINGS))
    }

    /// Each subject with one of its bounds.
    pub fn predicates(&self, generics: &Generics) -> impl Iterator<Item = (Ty, Ty)> {
        generics
            .predicates
            .iter()
            .filter_map(|(subject, bound)| Some((self.ty(subject), self.bound(bound)?)))
    }

    /// The generic parameter or `Self` that a path starts with.
    pub fn local_type(&self, path: &Path) -> Option<Ty> {
        let first = path
            .segments
            .first()
            .filter(|_| !path.global && path.qualified.is_none())?
            .name;
        match self.generics.iter().rposition(|&name| name == first) {
            Some(index) => Some(Kind::Param(index as u32).into()),
            None => (first == "Self").then_some(*self.self_type),
        }
    }

    /// The type that `segment` of a path in an expression names.
    pub fn named_type(&self, def: Def, segment: &Segment) -> Ty {
        self.of_def(
            def,
            segment,
            Position::Expression,
            &Cell::new(MAX_UNFOLDINGS),
        )
    }

    fn lower(&self, written: &TypeRef, fuel: &Cell<u32>) -> Ty {
        match written {
            TypeRef::Infer => Ty::UNKNOWN,
            TypeRef::Never => Kind::Never.into(),
            TypeRef::Ref { mutable, to } => self.lower(to, fuel).reference(*mutable),
            TypeRef::Slice(element) => self.prelude_type("Vec", self.lower(element, fuel)),
            TypeRef::Tuple(elements) => Ty::new(
                Kind::Tuple,
                elements.iter().map(|element| self.lower(element, fuel)),
            ),
            TypeRef::Bounds(bounds) => Ty::new(
                Kind::Dyn,
                bounds
                    .iter()
                    .filter_map(|bound| self.lower_bound(bound, fuel)),
            ),
            TypeRef::Path(path) => self.lower_path(path, fuel),
        }
    }

    fn prelude_type(&self, name: &str, contents: Ty) -> Ty {
        match self.names.in_prelude(Name::new(name), Namespace::Type) {
            Some(Def::Adt(adt)) => Ty::new(Kind::Adt(adt), [contents]),
            _ => Ty::UNKNOWN,
        }
    }

    fn lower_path(&self, path: &Path, fuel: &Cell<u32>) -> Ty {
        let (base, used) = match (&path.qualified, self.local_type(path)) {
            (Some(subject), _) => {
                let (subject, used) = (
                    self.lower(subject, fuel),
                    path.segments.len().saturating_sub(1),
                );
                if matches!(subject.kind(), Kind::Adt(_)) {
                    let owner = Path {
                        qualified: None,
                        segments: path.segments[..used].into(),
                        ..*path
                    };
                    let bound = self.lower_bound(&owner, fuel).unwrap_or_default();
                    return Ty::new(Kind::Projection(path.name()), [subject, bound]);
                }
                (subject, used)
            }
            (None, Some(local)) => (local, 1),
            (None, None) => match self.names.resolve(self.module, path, Namespace::Type) {
                (found, _) if found.is_empty() => return Ty::UNKNOWN,
                (found, used) => (
                    self.of_def(found[0], &path.segments[used - 1], Position::Type, fuel),
                    used,
                ),
            },
        };
        path.segments[used..].iter().fold(base, |base, segment| {
            Ty::new(Kind::Projection(segment.name), [base])
        })
    }

    fn of_def(&self, def: Def, segment: &Segment, position: Position, fuel: &Cell<u32>) -> Ty {
        let given = || {
            segment
                .types()
                .iter()
                .map(|argument| self.lower(argument, fuel))
        };
        let unfold = |module, generics: &Generics, written: &TypeRef, arguments: &[Ty]| {
            let Some(left) = fuel.get().checked_sub(1) else {
                return Ty::UNKNOWN;
            };
            fuel.set(left);
            let generics: Vec<_> = generics.names().collect();
            TypeScope {
                module,
                generics: &generics,
                self_type: &Ty::UNKNOWN,
                ..*self
            }
            .lower(written, fuel)
            .substitute(arguments)
        };
        let complete = |module, generics: &Generics| {
            let mut arguments: Vec<_> = given().take(generics.parameters.len()).collect();
            for (_, default) in &generics.parameters[arguments.len()..] {
                let default = default.as_ref().filter(|_| position == Position::Type);
                arguments.push(default.map_or(Ty::UNKNOWN, |default| {
                    unfold(module, generics, default, &arguments)
                }));
            }
            arguments
        };
        match def {
            Def::Adt(id) | Def::Variant(id, _) => Ty::new(
                Kind::Adt(id),
                complete(self.names[id].module, &self.names[id].facts.generics),
            ),
            Def::Alias(id) => {
                let alias = &self.names[id];
                unfold(
                    alias.module,
                    &alias.generics,
                    &alias.ty,
                    &complete(alias.module, &alias.generics),
                )
            }
            Def::Trait(id) => Ty::new(
                Kind::Dyn,
                [Ty::new(Kind::Bound(TraitKey::Read(id)), given())],
            ),
            Def::Foreign(foreign) => Ty::new(Kind::Foreign(foreign), given()),
            Def::Module(_) | Def::Function(_) | Def::Macro(_) => Ty::UNKNOWN,
        }
    }

    fn lower_bound(&self, path: &Path, fuel: &Cell<u32>) -> Option<Ty> {
        let (found, used) = self.names.resolve(self.module, path, Namespace::Type);
        let segment = path
            .segments
            .last()
            .filter(|_| used == path.segments.len())?;
        let is_named = |id, name| {
            self.names.in_prelude(Name::new(name), Namespace::Type) == Some(Def::Trait(id))
        };
        let (key, is_async) = match *found.first()? {
            Def::Trait(id) if is_named(id, "AsyncFn") => {
                match self.names.in_prelude(Name::new("Fn"), Namespace::Type)? {
                    Def::Trait(callable) => (TraitKey::Read(callable), true),
                    _ => return None,
                }
            }
            Def::Trait(id) => (TraitKey::Read(id), false),
            Def::Foreign(foreign) if !MARKERS.contains(&foreign.name.as_str()) => {
                (TraitKey::Foreign(foreign), false)
            }
            _ => return None,
        };
        let types = segment
            .types()
            .iter()
            .map(|argument| self.lower(argument, fuel));
        let bindings = segment
            .arguments
            .iter()
            .flat_map(|arguments| &arguments.bindings)
            .map(|(name, written)| {
                let ty = self.lower(written, fuel);
                Ty::new(
                    Kind::Binding(*name),
                    [if is_async {
                        self.prelude_type("Async", ty)
                    } else {
                        ty
                    }],
                )
            });
        Some(Ty::new(Kind::Bound(key), types.chain(bindings)))
    }
}
