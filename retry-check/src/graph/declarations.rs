//! Where each type is written outside functions.

use rustc_hash::FxHashMap;

use crate::lower::Name;
use crate::lower::facts::Path;
use crate::resolve::infer::Field;
use crate::resolve::names::{AdtId, AliasId, Definitions, ImplId, ModuleId, TraitId};

/// Something that has a type written in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declaration {
    Alias(AliasId),
    /// A field, by its variant and its place there.
    Field(AdtId, u32, u32),
    /// The bounds and defaults of a type's generic parameters.
    Generics(AdtId),
    /// An impl's `Self` and its bounds.
    Impl(ImplId),
    /// An impl's associated types, and the arguments of its trait.
    Associated(ImplId),
    /// A trait itself, its supertraits, and the bounds of its parameters and associated types.
    Trait(TraitId),
}

/// The declarations in which each name is written.
pub type Declarations = FxHashMap<Name, Vec<Declaration>>;

pub fn by_name(names: &Definitions) -> Declarations {
    let mut found = Declarations::default();
    for declaration in all(names) {
        declaration.walk(names, &mut |path| {
            for segment in &path.segments {
                let listed = found.entry(segment.name).or_default();
                listed.extend((listed.last() != Some(&declaration)).then_some(declaration));
            }
        });
    }
    found
}

/// Every declaration but the prelude's.
pub fn all(names: &Definitions) -> impl Iterator<Item = Declaration> {
    let ids = |count: usize| 0..count as u32;
    let of_adt = move |adt: AdtId| {
        let variants = (0..).zip(&names[adt].facts.variants);
        let fields = variants.flat_map(move |(index, variant)| {
            ids(variant.fields.len()).map(move |field| Declaration::Field(adt, index, field))
        });
        fields.chain([Declaration::Generics(adt)])
    };
    let of_impl = |id| [Declaration::Impl(id), Declaration::Associated(id)];
    (ids(names.adts.len()).map(AdtId).flat_map(of_adt))
        .chain(ids(names.impls.len()).map(ImplId).flat_map(of_impl))
        .chain(ids(names.aliases.len()).map(|id| Declaration::Alias(AliasId(id))))
        .chain(ids(names.traits.len()).map(|id| Declaration::Trait(TraitId(id))))
        .filter(|declaration| !names.is_prelude(declaration.module(names)))
}

impl Declaration {
    pub fn module(self, names: &Definitions) -> ModuleId {
        match self {
            Self::Alias(id) => names[id].module,
            Self::Field(id, ..) | Self::Generics(id) => names[id].module,
            Self::Impl(id) | Self::Associated(id) => names[id].module,
            Self::Trait(id) => names[id].module,
        }
    }

    pub fn field(self, names: &Definitions) -> Option<Field> {
        let Self::Field(adt, variant, index) = self else {
            return None;
        };
        let name = names[adt].facts.variants[variant as usize].fields[index as usize].0;
        Some(Field { adt, variant, name })
    }

    /// Visits every path in it.
    pub fn walk(self, names: &Definitions, visit: &mut dyn FnMut(&Path)) {
        match self {
            Self::Alias(id) => {
                names[id].ty.walk(visit);
                names[id].generics.walk(visit);
            }
            Self::Field(id, variant, index) => {
                let (_, ty) = &names[id].facts.variants[variant as usize].fields[index as usize];
                ty.walk(visit);
            }
            Self::Generics(id) => names[id].facts.generics.walk(visit),
            Self::Impl(id) => {
                names[id].self_type.walk(visit);
                names[id].generics.walk(visit);
            }
            Self::Associated(id) => {
                names[id].types.iter().for_each(|(_, ty)| ty.walk(visit));
                // A conversion's other end is in the signature of its function.
                let given = names[id].trait_path.iter();
                given
                    .filter(|path| !matches!(path.name().as_str(), "From" | "TryFrom"))
                    .for_each(|path| path.walk_arguments(visit));
            }
            Self::Trait(id) => {
                visit(&Path::of([names[id].name], Default::default()));
                names[id].generics.walk(visit);
                let bounds = names[id].types.iter().flat_map(|(_, bounds)| bounds);
                bounds.for_each(|bound| bound.walk(visit));
            }
        }
    }
}
