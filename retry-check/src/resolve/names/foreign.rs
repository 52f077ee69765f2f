//! Names from crates whose sources are not read.

use std::fmt;

use super::{Def, Definitions, Namespace, PRELUDE, Target};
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

/// A foreign path without its modules, which re-exports make unreliable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    /// The package's name, with underscores for hyphens.
    pub krate: Name,
    /// The type that holds the item; empty if a module does.
    pub parent: Name,
    /// Empty for the crate itself.
    pub name: Name,
}

impl Foreign {
    pub fn package(name: &str) -> Self {
        let krate = match name {
            "core" | "alloc" => Name::new("std"),
            _ if name.contains('-') => Name::new(&name.replace('-', "_")),
            _ => Name::new(name),
        };
        Self {
            krate,
            parent: Name::default(),
            name: Name::default(),
        }
    }

    pub fn child(self, name: Name) -> Self {
        let is_type =
            self.name.starts_with(char::is_uppercase) || BUILT_IN.contains(&self.name.as_str());
        Self {
            krate: self.krate,
            parent: if is_type { self.name } else { Name::default() },
            name,
        }
    }

    /// Whether it belongs to the standard library or a crate as basic.
    pub fn is_basic(self) -> bool {
        MODELLED.contains(&self.krate.as_str())
    }

    pub(super) fn built_in(name: Name) -> Option<Self> {
        BUILT_IN
            .contains(&name.as_str())
            .then(|| Self::package("std").child(name))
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
