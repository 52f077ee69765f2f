//! Which functions can lead to an owner, so that a wide search can pass over the rest.
//!
//! They are found backwards from the owners, mostly by words, and may be too many but never too few.

mod reading;
mod spread;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::edges::Key;
use crate::Breadth;
use crate::graph::Instance;
use crate::lower::Name;
use crate::owners::Owners;
use crate::resolve::infer::Field;
use crate::resolve::names::{FnId, TraitId};
use crate::resolve::types::{Kind, TraitKey, Ty};

/// A search that is about to parse this much in one wave has about ten times as much to go.
const WIDE_WAVE_BYTES: usize = 150 << 10;

/// Finding the leads is given up once it has taken as long as this many such waves would.
const WAVES_ALLOWED: usize = 5;

/// Decides whether a search is worth narrowing, and then what it passes over.
pub enum Narrowing {
    Undecided,
    Forced,
    On(Leads),
    Off,
}

impl Narrowing {
    pub fn new(breadth: Breadth) -> Self {
        match breadth {
            Breadth::Fastest => Self::Undecided,
            Breadth::Complete => Self::Off,
            Breadth::Narrow => Self::Forced,
        }
    }

    pub fn before_wave<'k>(&mut self, owners: &Owners<'_>, wave: impl Iterator<Item = &'k Key>) {
        let program = &owners.graph.program;
        let allowance = match self {
            Self::Undecided => {
                let functions = wave.map(|key| key.instance().function);
                let unread: FxHashSet<_> = functions.filter(|&id| !program.is_read(id)).collect();
                let bytes: usize = unread
                    .iter()
                    .map(|&id| program.names()[id].facts.size())
                    .sum();
                if bytes < WIDE_WAVE_BYTES {
                    return;
                }
                bytes * WAVES_ALLOWED
            }
            Self::Forced => usize::MAX,
            Self::On(_) | Self::Off => return,
        };
        *self = spread::find(owners, allowance).map_or(Self::Off, Self::On);
    }

    pub fn is_on(&self) -> bool {
        matches!(self, Self::On(_))
    }

    pub fn keeps(&self, key: &Key) -> bool {
        match (self, key) {
            (Self::On(leads), Key::Code(code)) => leads.include(&code.instance),
            _ => true,
        }
    }
}

#[derive(Default)]
pub struct Leads {
    /// By [`FnId`].
    functions: FixedBitSet,
    /// The fields that can hold a closure that leads to an owner.
    slots: FxHashSet<Field>,
    /// The methods of the workspace's traits that do in some impl.
    methods: FxHashSet<(TraitId, Name)>,
    /// The types that do through a trait from elsewhere. Generic code can run such an impl without
    /// a word about it, so whoever gives it the type is the lead.
    types: FxHashSet<Kind>,
    /// The traits behind which any closure could be.
    callables: FxHashSet<TraitId>,
}

impl Leads {
    /// Whether the instance, or something that it is given, can lead to an owner.
    fn include(&self, instance: &Instance) -> bool {
        let mut leads = |part: &Ty| match part.kind() {
            Kind::Closure(function, _) | Kind::Returned(function, _) => self.has(function),
            Kind::Function(_) => true,
            Kind::Bound(TraitKey::Read(id)) if self.callables.contains(&id) => true,
            kind => self.types.contains(&kind),
        };
        self.has(instance.function) || instance.generics.iter().any(|ty| ty.any(&mut leads))
    }

    fn has(&self, function: FnId) -> bool {
        self.functions.contains(function.0 as usize)
    }

    fn has_type_in(&self, ty: &Ty) -> bool {
        !self.types.is_empty() && ty.any(&mut |part| self.types.contains(&part.kind()))
    }
}
