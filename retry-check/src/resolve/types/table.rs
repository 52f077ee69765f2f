//! Indexes impls and traits, and remembers signatures.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use smallvec::SmallVec;

use super::{Kind, Signature, TraitKey, Ty, TypeScope};
use crate::lower::Name;
use crate::lower::facts::Variant;
use crate::resolve::names::{
    AdtId, Container, Def, Definitions, Foreign, ImplId, ModuleId, Namespace, TraitId,
};

pub struct Types {
    pub names: Definitions,
    pub known: Known,
    headers: Vec<Header>,
    pub(super) signatures: Vec<OnceLock<Box<Signature>>>,
    /// For each variant of a type, the types of its fields.
    fields: Vec<OnceLock<Vec<Box<[Ty]>>>>,
    trait_bounds: Vec<OnceLock<TraitBounds>>,
    impls_by_head: FxHashMap<Head, Vec<ImplId>>,
    /// By the name of a function or type in them.
    impls_by_member: ImplsByMember,
    impls_by_trait: FxHashMap<TraitKey, Vec<ImplId>>,
    impls_by_both: FxHashMap<(TraitKey, Head), Vec<ImplId>>,
    /// The traits that declare a function or type of each name.
    traits_by_member: FxHashMap<Name, Vec<TraitId>>,
    method_names: FxHashSet<Name>,
    /// See [`Definitions::twin_types`].
    pub(super) twins: FxHashMap<AdtId, Vec<AdtId>>,
}

type ImplsByMember = FxHashMap<(Head, Name), SmallVec<[ImplId; 2]>>;

/// What an impl says, apart from its functions.
pub struct Header {
    pub generics: Vec<Name>,
    pub self_type: Ty,
    /// `None` for an inherent impl; unknown for a trait that is not followed.
    pub bound: Option<Ty>,
    pub predicates: Vec<(Ty, Ty)>,
    /// Its associated types.
    pub types: Vec<(Name, Ty)>,
}

/// What a trait demands, in terms of `Self` and then its own generic parameters.
pub struct TraitBounds {
    pub of_self: Vec<Ty>,
    /// Each associated type with one of its bounds.
    pub of_types: Vec<(Name, Ty)>,
}

/// The items of the prelude that the language itself refers to.
pub struct Known {
    pub future: AdtId,
    pub guard: AdtId,
    pub iter: AdtId,
    pub mapped: AdtId,
    pub option: AdtId,
    pub pin: AdtId,
    pub result: AdtId,
    pub vec: AdtId,
    pub callable: TraitId,
    pub awaitable: TraitId,
    pub deref: TraitId,
    pub from: TraitId,
    pub from_iterator: TraitId,
    pub index: TraitId,
    pub iterator: TraitId,
    pub item: Name,
    pub output: Name,
    pub target: Name,
    pub boolean: Ty,
    /// Of a literal, which can be any integer.
    pub integer: Ty,
    pub string: Ty,
    pub text: Ty,
}

/// What impls are filed under: the outermost constructor behind any references.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Any,
    Adt(AdtId),
    Foreign(Foreign),
    Dyn(TraitKey),
    Tuple,
    Never,
    Unknown,
    /// Of a value that foreign code returned.
    Derived,
    /// Of a closure, a function, or a `dyn` of nothing but markers.
    Other,
}

impl Head {
    pub fn of(ty: &Ty) -> Self {
        let ty = ty.without_references();
        match (ty.kind(), ty.argument(0).kind()) {
            (Kind::Param(_) | Kind::Projection(_), _) => Self::Any,
            (Kind::Dyn, Kind::Bound(key)) => Self::Dyn(key),
            (Kind::Adt(id), _) => Self::Adt(id),
            (Kind::Foreign(it), _) => Self::Foreign(it),
            (Kind::Tuple, _) => Self::Tuple,
            (Kind::Never, _) => Self::Never,
            (Kind::Unknown, _) => Self::Unknown,
            (Kind::Derived(_), _) => Self::Derived,
            _ => Self::Other,
        }
    }
}

impl Header {
    pub fn trait_key(&self) -> Option<TraitKey> {
        match self.bound.as_ref()?.kind() {
            Kind::Bound(key) => Some(key),
            _ => None,
        }
    }
}

impl Known {
    fn find(names: &Definitions) -> Self {
        let basic = |name| Ty::from(Kind::Foreign(Foreign::std().child(Name::new(name))));
        let def = |name| names.in_prelude(Name::new(name), Namespace::Type);
        let adt = |name| {
            if let Some(Def::Adt(id)) = def(name) {
                id
            } else {
                unreachable!("the prelude declares `{name}`")
            }
        };
        let trait_ = |name| {
            if let Some(Def::Trait(id)) = def(name) {
                id
            } else {
                unreachable!("the prelude declares `{name}`")
            }
        };
        Self {
            future: adt("Async"),
            guard: adt("Guard"),
            iter: adt("Iter"),
            mapped: adt("Mapped"),
            option: adt("Option"),
            pin: adt("Pin"),
            result: adt("Result"),
            vec: adt("Vec"),
            callable: trait_("Fn"),
            awaitable: trait_("Future"),
            deref: trait_("Deref"),
            from: trait_("From"),
            from_iterator: trait_("FromIterator"),
            index: trait_("Index"),
            iterator: trait_("Iterator"),
            item: Name::new("Item"),
            output: Name::new("Output"),
            target: Name::new("Target"),
            boolean: basic("bool"),
            integer: basic("integer"),
            string: basic("String"),
            text: basic("str").reference(false),
        }
    }
}

fn impls_by_member(names: &Definitions, headers: &[Header]) -> ImplsByMember {
    let mut all =
        ImplsByMember::with_capacity_and_hasher(names.functions.len(), Default::default());
    for (id, header) in (0..).map(ImplId).zip(headers) {
        let functions = names[id].functions.iter().map(|(name, _)| name);
        for &name in functions.chain(header.types.iter().map(|(name, _)| name)) {
            let impls = all.entry((Head::of(&header.self_type), name)).or_default();
            impls.extend((impls.last() != Some(&id)).then_some(id));
        }
    }
    all
}

impl Types {
    pub fn new(names: Definitions) -> Self {
        let header = |block: &crate::resolve::names::Impl| {
            let generics: Vec<_> = block.generics.names().collect();
            let scope = TypeScope {
                names: &names,
                module: block.module,
                generics: &generics,
                self_type: &Ty::UNKNOWN,
            };
            let self_type = scope.ty(&block.self_type);
            let scope = TypeScope {
                self_type: &self_type,
                ..scope
            };
            let bound = block
                .trait_path
                .as_ref()
                .map(|path| scope.bound(path).unwrap_or_default());
            let predicates = scope.predicates(&block.generics).collect();
            let types = block
                .types
                .iter()
                .map(|(name, written)| (*name, scope.ty(written)))
                .collect();
            Header {
                generics,
                self_type,
                bound,
                predicates,
                types,
            }
        };
        let headers: Vec<_> = names.impls.par_iter().map(header).collect();
        let (impls_by_member, (method_names, twins)) = rayon::join(
            || impls_by_member(&names, &headers),
            || {
                let members = names
                    .written_functions()
                    .filter(|(_, function)| function.container != Container::Module);
                (
                    members.map(|(_, function)| function.name).collect(),
                    names.twin_types(),
                )
            },
        );
        let mut types = Self {
            known: Known::find(&names),
            headers,
            signatures: names.functions.iter().map(|_| OnceLock::new()).collect(),
            fields: names.adts.iter().map(|_| OnceLock::new()).collect(),
            trait_bounds: names.traits.iter().map(|_| OnceLock::new()).collect(),
            impls_by_head: FxHashMap::default(),
            impls_by_member,
            impls_by_trait: FxHashMap::default(),
            impls_by_both: FxHashMap::default(),
            traits_by_member: FxHashMap::default(),
            twins,
            method_names,
            names,
        };
        for (id, header) in (0..).map(ImplId).zip(&types.headers) {
            let head = Head::of(&header.self_type);
            types.impls_by_head.entry(head).or_default().push(id);
            if let Some(key) = header.trait_key() {
                types.impls_by_trait.entry(key).or_default().push(id);
                types.impls_by_both.entry((key, head)).or_default().push(id);
            }
        }
        for (id, definition) in (0..).map(TraitId).zip(&types.names.traits) {
            let members = definition
                .functions
                .iter()
                .map(|(name, _)| name)
                .chain(definition.types.iter().map(|(name, _)| name));
            members.for_each(|name| types.traits_by_member.entry(*name).or_default().push(id));
        }
        types
    }

    pub fn header(&self, id: ImplId) -> &Header {
        &self.headers[id.0 as usize]
    }

    /// The impls written for the head of `ty`, which leaves out blanket impls.
    pub fn impls_for(&self, ty: &Ty) -> &[ImplId] {
        match Head::of(ty) {
            Head::Any | Head::Unknown => &[],
            head => self.impls_by_head.get(&head).map_or(&[], Vec::as_slice),
        }
    }

    /// Those of [`Self::impls_for`] that have a function or type of this name.
    pub fn impls_with(&self, ty: &Ty, name: Name) -> &[ImplId] {
        match Head::of(ty) {
            Head::Any | Head::Unknown => &[],
            head => self
                .impls_by_member
                .get(&(head, name))
                .map_or(&[], |impls| impls),
        }
    }

    pub fn impls_of(&self, key: TraitKey) -> &[ImplId] {
        self.impls_by_trait.get(&key).map_or(&[], Vec::as_slice)
    }

    /// The impls of a trait that could be for `ty`.
    pub fn impls_of_for(&self, key: TraitKey, ty: &Ty) -> impl Iterator<Item = ImplId> {
        let filed = |head| {
            self.impls_by_both
                .get(&(key, head))
                .map_or(&[][..], Vec::as_slice)
        };
        let (own, blanket) = match Head::of(ty) {
            Head::Unknown | Head::Never | Head::Derived => (self.impls_of(key), &[][..]),
            _ if self.is_own_trait(key) && *ty.without_references() == self.known.integer => {
                (self.impls_of(key), &[][..])
            }
            Head::Any => (&[][..], filed(Head::Any)),
            head => (filed(head), filed(Head::Any)),
        };
        own.iter().chain(blanket).copied()
    }

    pub fn traits_declaring(&self, name: Name) -> &[TraitId] {
        self.traits_by_member.get(&name).map_or(&[], Vec::as_slice)
    }

    /// Whether some impl or trait of the workspace has a function of this name.
    pub fn is_method_name(&self, name: Name) -> bool {
        self.method_names.contains(&name)
    }

    pub fn is_prelude(&self, adt: AdtId) -> bool {
        self.names.is_prelude(self.names[adt].module)
    }

    pub fn has_own_part(&self, ty: &Ty) -> bool {
        ty.any(&mut |part| matches!(part.kind(), Kind::Adt(adt) if !self.is_prelude(adt)))
    }

    /// Whether the trait is the workspace's own, so that all of its impls are in sight.
    pub fn is_own_trait(&self, key: TraitKey) -> bool {
        matches!(key, TraitKey::Read(id) if !self.names.is_prelude(self.names[id].module))
    }

    /// Whether the trait has a blanket impl that asks for none of the workspace's traits.
    pub fn is_for_every_type(&self, key: TraitKey) -> bool {
        let is_own = |(_, bound): &(Ty, Ty)| matches!(bound.kind(), Kind::Bound(key) if self.is_own_trait(key));
        self.impls_of_for(key, &Kind::Param(0).into())
            .any(|id| !self.header(id).predicates.iter().any(is_own))
    }

    /// Whether code in this module and container may call the trait's methods.
    pub fn is_in_scope(&self, id: TraitId, module: ModuleId, container: Container) -> bool {
        let is_being_implemented = matches!(container, Container::Impl(block) if self.header(block).trait_key() == Some(TraitKey::Read(id)));
        is_being_implemented || self.names.is_trait_in_scope(module, id)
    }

    /// The type of a variant's field, in terms of the generic parameters of the whole.
    pub fn field_type(&self, adt: AdtId, variant: u32, name: Name) -> Option<Ty> {
        let definition = &self.names[adt];
        let variants = &definition.facts.variants;
        let mut fields = variants.get(variant as usize)?.fields.iter();
        let index = fields.position(|(field, _)| *field == name)?;
        let all = self.fields[adt.0 as usize].get_or_init(|| {
            let generics: Vec<_> = definition.facts.generics.names().collect();
            let scope = TypeScope {
                names: &self.names,
                module: definition.module,
                generics: &generics,
                self_type: &Ty::new(Kind::Adt(adt), Ty::parameters(generics.len())),
            };
            let types =
                |variant: &Variant| variant.fields.iter().map(|(_, ty)| scope.ty(ty)).collect();
            variants.iter().map(types).collect()
        });
        Some(all[variant as usize][index])
    }

    pub fn trait_bounds(&self, id: TraitId) -> &TraitBounds {
        self.trait_bounds[id.0 as usize].get_or_init(|| {
            let definition = &self.names[id];
            let generics: Vec<_> = [Name::new("Self")]
                .into_iter()
                .chain(definition.generics.names())
                .collect();
            let scope = TypeScope {
                names: &self.names,
                module: definition.module,
                generics: &generics,
                self_type: &Ty::UNKNOWN,
            };
            let of_self = scope
                .predicates(&definition.generics)
                .filter(|(subject, _)| subject.kind() == Kind::Param(0));
            let of_types = definition.types.iter().flat_map(|(name, paths)| {
                paths
                    .iter()
                    .filter_map(|path| Some((*name, scope.bound(path)?)))
            });
            TraitBounds {
                of_self: of_self.map(|(_, bound)| bound).collect(),
                of_types: of_types.collect(),
            }
        })
    }

    pub fn future_of(&self, output: Ty) -> Ty {
        Ty::new(Kind::Adt(self.known.future), [output])
    }
}
