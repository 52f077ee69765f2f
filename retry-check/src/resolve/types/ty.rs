//! A type, as far as it is known.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::intern::{Interner, Recent};
use crate::lower::Name;
use crate::lower::tree::ExprId;
use crate::resolve::names::{AdtId, FnId, Foreign, TraitId};

/// A type with more parts or levels than these keeps only its head, so that none grows for ever.
const MAX_SIZE: u32 = 1000;
const MAX_DEPTH: u32 = 48;

/// A head and its arguments, interned. The default is the unknown type.
#[derive(Clone, Copy, Debug)]
pub struct Ty(&'static Parts);

#[derive(Debug)]
struct Parts {
    kind: Kind,
    arguments: &'static [Ty],
    size: u32,
    depth: u32,
    is_generic: bool,
    has_dyn: bool,
    has_blank: bool,
    has_projection: bool,
}

static UNKNOWN: Parts = Parts {
    kind: Kind::Unknown,
    arguments: &[],
    size: 0,
    depth: 0,
    is_generic: false,
    has_dyn: false,
    has_blank: true,
    has_projection: false,
};

/// The head of a type. The last four are not types, but parts of [`Kind::Dyn`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Unknown,
    /// Of what has no value, such as the contents of `None`.
    Never,
    Adt(AdtId),
    Foreign(Foreign),
    /// Of a value that foreign code returned.
    Derived(Lineage),
    Ref {
        mutable: bool,
    },
    Tuple,
    /// A generic parameter of the item that the type is written in.
    Param(u32),
    /// An associated type of the first argument; a second is the trait, to tell namesakes apart.
    Projection(Name),
    /// `dyn` or `impl`: bounds, and then perhaps what is behind them.
    Dyn,
    /// Its output, and then the generic arguments of the function that holds it.
    Closure(FnId, ExprId),
    /// A function as a value, with its generic arguments.
    Function(FnId),
    Constructor(AdtId, u32),
    /// A foreign function or constant.
    ForeignValue(Foreign),
    /// A trait with its type arguments, and then its bindings.
    Bound(TraitKey),
    /// `Name = Type`.
    Binding(Name),
    /// Every type that can be behind a `dyn`.
    Hidden,
    /// What a function, with these generic arguments, puts behind the n-th `dyn` of its result.
    Returned(FnId, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TraitKey {
    Read(TraitId),
    Foreign(Foreign),
}

/// How a value came from a foreign type, which is all that is known of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lineage {
    /// The type, trait or function that the chain of calls starts from.
    pub root: Foreign,
    /// The last method called; empty if there is none.
    pub method: Name,
    /// The last method whose result was awaited; empty if there is none.
    pub awaited: Name,
    /// Whether a type of the workspace went in, so that one may have come out.
    pub may_be_own: bool,
}

impl Lineage {
    pub fn of(root: Foreign) -> Self {
        Self {
            root,
            method: Name::default(),
            awaited: Name::default(),
            may_be_own: false,
        }
    }
}

impl From<Kind> for Ty {
    fn from(kind: Kind) -> Self {
        Self::of_parts(kind, &[])
    }
}

impl Default for Ty {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Ty {}

impl Hash for Ty {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Ty {
    pub const UNKNOWN: Self = Self(&UNKNOWN);

    pub fn new(kind: Kind, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::of_parts(kind, &SmallVec::<[_; 6]>::from_iter(arguments))
    }

    fn of_parts(kind: Kind, arguments: &[Self]) -> Self {
        static ALL: Interner<Parts> = Interner::new();
        thread_local!(static RECENT: Recent<Parts> = const { Recent::new() });
        if kind == Kind::Unknown {
            return Self::UNKNOWN;
        }
        let parts = || arguments.iter().map(|argument| argument.0);
        let size = 1 + parts().map(|part| part.size).sum::<u32>();
        let depth = 1 + parts().map(|part| part.depth).max().unwrap_or(0);
        if size > MAX_SIZE || depth > MAX_DEPTH {
            return Self::of_parts(kind, &vec![Self::UNKNOWN; arguments.len()]);
        }
        let is_projection = matches!(kind, Kind::Projection(_));
        let make = || Parts {
            kind,
            arguments: arguments.to_vec().leak(),
            size,
            depth,
            is_generic: is_projection
                || matches!(kind, Kind::Param(_))
                || parts().any(|part| part.is_generic),
            has_dyn: kind == Kind::Dyn || parts().any(|part| part.has_dyn),
            has_blank: kind == Kind::Never || parts().any(|part| part.has_blank),
            has_projection: is_projection || parts().any(|part| part.has_projection),
        };
        let hash = FxBuildHasher.hash_one((kind, arguments)) as u32;
        let is_same = |known: &Parts| known.kind == kind && known.arguments == arguments;
        RECENT.with(|recent| Self(ALL.get(recent, hash, is_same, make)))
    }

    pub fn reference(self, mutable: bool) -> Self {
        Self::of_parts(Kind::Ref { mutable }, &[self])
    }

    /// `Param(0)` to `Param(count - 1)`.
    pub fn parameters(count: usize) -> impl Iterator<Item = Self> {
        (0..count as u32).map(|index| Kind::Param(index).into())
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    pub fn arguments(&self) -> &'static [Self] {
        self.0.arguments
    }

    pub fn argument(&self, index: usize) -> &'static Self {
        Self::at(self.arguments(), index)
    }

    /// The unknown type if `index` is past the end.
    pub fn at(types: &[Self], index: usize) -> &Self {
        types.get(index).unwrap_or(&Self::UNKNOWN)
    }

    pub fn depth(&self) -> u32 {
        self.0.depth
    }

    /// Whether nothing is known of it yet.
    pub fn is_blank(&self) -> bool {
        matches!(self.kind(), Kind::Unknown | Kind::Never)
    }

    /// Whether it holds a generic parameter or a projection.
    pub fn is_generic(&self) -> bool {
        self.0.is_generic
    }

    pub fn has_dyn(&self) -> bool {
        self.0.has_dyn
    }

    /// Whether nothing is known yet of some part of it.
    pub fn has_blank(&self) -> bool {
        self.0.has_blank
    }

    pub fn has_projection(&self) -> bool {
        self.0.has_projection
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.kind(), Kind::Foreign(ty) if ty.krate == "std" && ty.name.starts_with(['u', 'i']))
    }

    pub fn is_callable(&self) -> bool {
        matches!(
            self.kind(),
            Kind::Closure(..) | Kind::Function(_) | Kind::Constructor(..) | Kind::ForeignValue(_)
        )
    }

    pub fn without_references(&self) -> &Self {
        match self.kind() {
            Kind::Ref { .. } => self.argument(0).without_references(),
            _ => self,
        }
    }

    pub fn map(&self, change: impl FnMut(&Self) -> Self) -> Self {
        let changed: SmallVec<[_; 6]> = self.arguments().iter().map(change).collect();
        if *changed == *self.arguments() {
            *self
        } else {
            Self::of_parts(self.kind(), &changed)
        }
    }

    /// Whether `test` holds for it or for a part of it.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.arguments().iter().any(|argument| argument.any(test))
    }

    /// Replaces generic parameters, and leaves projections as they are.
    pub fn substitute(&self, generics: &[Self]) -> Self {
        match self.kind() {
            _ if !self.is_generic() => *self,
            Kind::Param(index) => *Self::at(generics, index as usize),
            _ => self.map(|argument| argument.substitute(generics)),
        }
    }

    /// This type, or the argument for it if it is a generic parameter. Its parts stay as they are.
    pub fn or_argument(self, generics: &[Self]) -> Self {
        match self.kind() {
            Kind::Param(index) => *Self::at(generics, index as usize),
            _ => self,
        }
    }

    /// The bounds of a `dyn`.
    pub fn bounds(&self) -> impl Iterator<Item = &Self> {
        self.arguments()
            .iter()
            .filter(|part| matches!(part.kind(), Kind::Bound(_)))
    }

    /// The [`Kind::Hidden`] or [`Kind::Returned`] of a `dyn`.
    pub fn behind(&self) -> Option<&Self> {
        self.arguments()
            .last()
            .filter(|last| matches!(last.kind(), Kind::Hidden | Kind::Returned(..)))
    }

    /// The type arguments of a bound.
    pub fn trait_arguments(&self) -> &[Self] {
        let all = self.arguments();
        &all[..all
            .iter()
            .position(|part| matches!(part.kind(), Kind::Binding(_)))
            .unwrap_or(all.len())]
    }

    /// What a bound says its associated type `name` is.
    pub fn binding(&self, name: Name) -> Option<&Self> {
        self.arguments()
            .iter()
            .find(|part| part.kind() == Kind::Binding(name))
            .map(|binding| binding.argument(0))
    }

    /// Replaces each `dyn` that is not inside another, from left to right.
    pub fn replace_dyns(&self, replace: &mut impl FnMut(&Self) -> Self) -> Self {
        match self.kind() {
            _ if !self.has_dyn() => *self,
            Kind::Dyn => replace(self),
            _ => self.map(|argument| argument.replace_dyns(replace)),
        }
    }
}
