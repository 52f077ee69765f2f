//! Names from crates whose sources are not read.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::LazyLock;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Def, Definitions, Namespace, PRELUDE, Target};
use crate::intern::{Interner, Recent};
use crate::lower::Name;

/// The crates whose containers, iterators and futures `prelude.rs` stands in for.
const MODELLED: [&str; 30] = [
    "std",
    "actix_web",
    "ahash",
    "anyhow",
    "arc_swap",
    "arrayvec",
    "async_lock",
    "async_once_cell",
    "async_std",
    "axum",
    "crossbeam_channel",
    "dashmap",
    "flume",
    "fnv",
    "futures",
    "futures_core",
    "futures_lite",
    "futures_util",
    "fxhash",
    "hashbrown",
    "indexmap",
    "itertools",
    "once_cell",
    "parking_lot",
    "rayon",
    "retry_runtime",
    "rustc_hash",
    "smallvec",
    "tokio",
    "tokio_stream",
];

/// What is in scope everywhere and has no stand-in.
const BUILT_IN: [&str; 35] = [
    "bool",
    "char",
    "str",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
    "f32",
    "f64",
    "String",
    "Send",
    "Sync",
    "Sized",
    "Unpin",
    "Copy",
    "Clone",
    "Drop",
    "Eq",
    "PartialEq",
    "Ord",
    "PartialOrd",
    "ToString",
    "ToOwned",
    "Extend",
    "drop",
    "size_of",
    "size_of_val",
];

/// A foreign path without its modules, which re-exports make unreliable. It is interned.
#[derive(Clone, Copy, Debug)]
pub struct Foreign(&'static ForeignPath);

#[derive(Debug)]
pub struct ForeignPath {
    /// The package's name, with underscores for hyphens.
    pub krate: Name,
    /// The type that holds the item; empty if a module does.
    pub parent: Name,
    /// Empty for the crate itself.
    pub name: Name,
    is_basic: bool,
    is_type: bool,
}

impl Deref for Foreign {
    type Target = ForeignPath;

    fn deref(&self) -> &ForeignPath {
        self.0
    }
}

impl PartialEq for Foreign {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Foreign {}

impl Hash for Foreign {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Foreign {
    fn new(krate: Name, parent: Name, name: Name) -> Self {
        static ALL: Interner<ForeignPath> = Interner::new();
        thread_local!(static RECENT: Recent<ForeignPath> = const { Recent::new() });
        let key = (krate, parent, name);
        let is_same = |known: &ForeignPath| (known.krate, known.parent, known.name) == key;
        let make = || ForeignPath {
            krate,
            parent,
            name,
            is_basic: MODELLED.contains(&krate.as_str()),
            is_type: name.starts_with(char::is_uppercase) || BUILT_IN.contains(&name.as_str()),
        };
        let hash = FxBuildHasher.hash_one(key) as u32;
        RECENT.with(|recent| Self(ALL.get(recent, hash, is_same, make)))
    }

    pub fn package(name: &str) -> Self {
        let krate = match name {
            "core" | "alloc" => Name::new("std"),
            _ => Name::new(&name.replace('-', "_")),
        };
        Self::new(krate, Name::default(), Name::default())
    }

    /// The standard library.
    pub fn std() -> Self {
        static STD: LazyLock<Foreign> = LazyLock::new(|| Foreign::package("std"));
        *STD
    }

    pub fn child(self, name: Name) -> Self {
        let parent = if self.is_type {
            self.name
        } else {
            Name::default()
        };
        Self::new(self.krate, parent, name)
    }

    /// The type that holds it; the crate, if a module does.
    pub fn holder(self) -> Self {
        Self::new(self.krate, Name::default(), self.parent)
    }

    /// Whether it belongs to the standard library or a crate as basic.
    pub fn is_basic(self) -> bool {
        self.is_basic
    }

    pub(super) fn built_in(name: Name) -> Option<Self> {
        static ALL: LazyLock<FxHashMap<Name, Foreign>> = LazyLock::new(|| {
            let names = BUILT_IN.into_iter().map(Name::new);
            names
                .map(|name| (name, Foreign::std().child(name)))
                .collect()
        });
        ALL.get(&name).copied()
    }
}

impl fmt::Display for Foreign {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.krate)?;
        [self.parent, self.name]
            .iter()
            .filter(|name| !name.is_empty())
            .try_for_each(|name| write!(out, "::{name}"))
    }
}

impl Definitions {
    /// `parent::name`, or the prelude's stand-in for it.
    pub(super) fn foreign_child(&self, parent: Foreign, name: Name, namespace: Namespace) -> Def {
        let child = parent.child(name);
        // Nearly every crate has an alias of this name.
        let is_modelled = child.parent.is_empty() && (child.is_basic() || name == "Result");
        let name = match (parent.name.as_str(), name.as_str()) {
            ("watch", "channel") => Name::new("watch_channel"),
            ("array", "from_fn") => Name::new("array_from_fn"),
            _ => name,
        };
        let stand_in = is_modelled
            .then(|| self.in_prelude(name, namespace))
            .flatten();
        stand_in.unwrap_or(Def::Foreign(child))
    }

    pub fn in_prelude(&self, name: Name, namespace: Namespace) -> Option<Def> {
        let root = self[PRELUDE].root;
        self[root]
            .bindings
            .get(&name)?
            .iter()
            .find_map(|binding| match &binding.target {
                Target::Def(def) => self.fits(*def, namespace).then_some(*def),
                Target::Import(path) => match (
                    self.in_prelude(path.segments[0].name, Namespace::Type),
                    path.segments.get(1),
                ) {
                    (Some(Def::Adt(adt)), Some(variant)) => self.variant(adt, variant.name),
                    _ => self.in_prelude(path.name(), namespace),
                },
            })
    }
}
