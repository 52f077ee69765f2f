//! Puts together what two sources say about a type.

use smallvec::SmallVec;

use super::{Kind, Ty, Types};
use crate::resolve::names::AdtId;

/// The wrappers whose contents cannot be exchanged through a shared reference.
const FIXED_CONTENTS: [&str; 11] = [
    "Arc", "Async", "Box", "HashMap", "Iter", "LazyLock", "Option", "Pin", "Rc", "Result", "Vec",
];

impl Ty {
    /// Fills the unknown parts of this type from `other`.
    pub fn refine(&self, other: &Self) -> Self {
        match (self.kind(), other.kind()) {
            _ if self == other => *self,
            (Kind::Never, Kind::Unknown) => *self,
            (Kind::Unknown | Kind::Never, _) => *other,
            (Kind::Derived(_), Kind::Adt(_) | Kind::Tuple) => *other,
            (own, theirs) if own == theirs && own != Kind::Dyn => self.zip(other, Self::refine),
            _ => *self,
        }
    }

    fn zip(&self, other: &Self, mut merge: impl FnMut(&Self, &Self) -> Self) -> Self {
        let count = self.arguments().len().max(other.arguments().len());
        let merged: SmallVec<[_; 6]> = (0..count)
            .map(|index| merge(self.argument(index), other.argument(index)))
            .collect();
        if *merged == *self.arguments() {
            *self
        } else {
            Self::new(self.kind(), merged)
        }
    }

    fn with_hidden(&self, hidden: impl IntoIterator<Item = Self>) -> Self {
        let bounds = self.bounds().filter(|_| self.kind() == Kind::Dyn).cloned();
        Self::new(Kind::Dyn, bounds.chain([Self::new(Kind::Hidden, hidden)]))
    }

    /// The types that a value of this one can really have.
    fn members(&self) -> &[Self] {
        match (self.kind(), self.behind()) {
            (Kind::Never, _) => &[],
            (Kind::Dyn, Some(hidden)) if hidden.kind() == Kind::Hidden => hidden.arguments(),
            _ => std::slice::from_ref(self),
        }
    }
}

impl Types {
    /// The type of a value that is one or the other. Types that differ were coerced to a `dyn`.
    pub fn join(&self, left: &Ty, right: &Ty) -> Ty {
        let is_own = |ty: &Ty| {
            ty.is_callable() || matches!(ty.kind(), Kind::Adt(adt) if !self.is_prelude(adt))
        };
        let either = |shape: &Ty| {
            let added = right
                .members()
                .iter()
                .filter(|member| !left.members().contains(member));
            shape.with_hidden(left.members().iter().chain(added).cloned())
        };
        match (left.kind(), right.kind()) {
            _ if left == right => *left,
            (Kind::Never, _) => *right,
            (_, Kind::Never) => *left,
            (Kind::Dyn, _) => either(left),
            (_, Kind::Dyn) => either(right),
            (Kind::Unknown, _) => *right,
            (own, theirs) if own == theirs => left.zip(right, |left, right| self.join(left, right)),
            _ if is_own(left) && is_own(right) => either(left),
            _ => left.refine(right),
        }
    }

    /// `declared`, with a note on each `dyn` of what a value of type `actual` puts behind it.
    pub fn narrow(&self, declared: &Ty, actual: &Ty) -> Ty {
        match declared.kind() {
            _ if !declared.has_dyn() => *declared,
            Kind::Dyn => declared.with_hidden(actual.members().iter().cloned()),
            Kind::Adt(adt) if !self.has_fixed_contents(adt) => *declared,
            _ if actual.kind() == Kind::Never => declared.map(|part| self.narrow(part, actual)),
            kind if kind == actual.kind()
                || matches!((kind, actual.kind()), (Kind::Ref { .. }, Kind::Ref { .. })) =>
            {
                declared.zip(actual, |part, given| self.narrow(part, given))
            }
            _ => declared.map(|part| self.narrow(part, &Ty::UNKNOWN)),
        }
    }

    fn has_fixed_contents(&self, adt: AdtId) -> bool {
        self.is_prelude(adt) && FIXED_CONTENTS.contains(&self.names[adt].name.as_str())
    }
}
