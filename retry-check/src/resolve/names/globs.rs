//! Says which of a module's glob imports can supply a name, so that a lookup need not try them all.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Def, Definitions, Defs, Foreign, Glob, ModuleId, Namespace};
use crate::lower::Name;

/// Up to this many globs, trying each is quicker than listing their names.
const FEW: usize = 8;

/// Globs are given by their index in the module.
#[derive(Default)]
pub struct GlobIndex {
    /// Those that import from foreign code, or from a module with globs that this one can see.
    relays: Vec<u32>,
    /// Those whose source binds each name itself.
    by_name: OnceLock<FxHashMap<Name, SmallVec<[u32; 2]>>>,
    /// The foreign modules that are imported whole, directly or through relays.
    foreign: OnceLock<Vec<Foreign>>,
}

impl Glob {
    fn sources(&self) -> impl Iterator<Item = Def> {
        self.sources.iter().flatten().copied()
    }
}

impl Definitions {
    /// Finds what each glob imports from, once every module is known.
    pub(super) fn resolve_globs(&mut self) {
        let resolve = |(index, module): (usize, &super::Module)| {
            let id = ModuleId(index as u32);
            let leads_on = |source: &Def| match *source {
                Def::Module(source) => {
                    let mut globs = self[source].globs.iter();
                    globs.any(|glob| self.sees(id, glob.visible_in))
                }
                other => matches!(other, Def::Foreign(_)),
            };
            let globs = module.globs.iter();
            let sources: Vec<_> = globs.map(|glob| self.glob_sources(id, glob)).collect();
            let relays = (0..)
                .zip(&sources)
                .filter(|(_, all)| all.iter().any(leads_on));
            let relays: Vec<_> = relays.map(|(index, _)| index).collect();
            (sources, relays)
        };
        let resolved: Vec<_> = self.modules.par_iter().enumerate().map(resolve).collect();
        for (module, (sources, relays)) in self.modules.iter_mut().zip(resolved) {
            module.glob_index.relays = relays;
            for (glob, sources) in module.globs.iter_mut().zip(sources) {
                glob.sources = Some(sources);
            }
        }
    }

    /// The globs of `module` that may supply `name`, in the order written.
    pub(super) fn globs_for(&self, module: ModuleId, name: Name) -> SmallVec<[&Glob; FEW]> {
        let (globs, index) = (&self[module].globs, &self[module].glob_index);
        if globs.len() <= FEW || !self.is_complete {
            return globs.iter().collect();
        }
        let binding = index
            .by_name
            .get_or_init(|| self.globs_by_name(globs))
            .get(&name);
        let mut chosen: SmallVec<[_; FEW]> =
            binding.into_iter().flatten().chain(&index.relays).collect();
        chosen.sort_unstable();
        chosen.dedup();
        chosen.into_iter().map(|&at| &globs[at as usize]).collect()
    }

    fn globs_by_name(&self, globs: &[Glob]) -> FxHashMap<Name, SmallVec<[u32; 2]>> {
        let mut by_name: FxHashMap<_, SmallVec<_>> = FxHashMap::default();
        for (index, glob) in (0..).zip(globs) {
            let mut add = |name| by_name.entry(name).or_default().push(index);
            for source in glob.sources() {
                match source {
                    Def::Module(source) => self[source].bindings.keys().for_each(|&name| add(name)),
                    Def::Adt(adt) => self[adt].facts.variants.iter().for_each(|it| add(it.name)),
                    _ => {}
                }
            }
        }
        by_name
    }

    /// What `name` would be in each foreign module that a glob brings into `module`.
    pub(super) fn through_foreign_globs(
        &self,
        module: ModuleId,
        name: Name,
        namespace: Namespace,
    ) -> Defs {
        if !self.is_complete {
            return Defs::new();
        }
        let parents = self[module]
            .glob_index
            .foreign
            .get_or_init(|| self.foreign_globs(module));
        parents
            .iter()
            .map(|&parent| self.foreign_child(parent, name, namespace))
            .collect()
    }

    fn foreign_globs(&self, module: ModuleId) -> Vec<Foreign> {
        let (mut pending, mut seen, mut parents) = (vec![module], FxHashSet::default(), Vec::new());
        while let Some(next) = pending.pop() {
            let relays = self[next]
                .glob_index
                .relays
                .iter()
                .map(|&at| &self[next].globs[at as usize]);
            for source in relays
                .filter(|glob| self.sees(module, glob.visible_in))
                .flat_map(Glob::sources)
            {
                match source {
                    Def::Module(source) if seen.insert(source) => pending.push(source),
                    Def::Foreign(parent) => parents.push(parent),
                    _ => {}
                }
            }
        }
        // Whatever matters in a basic crate has a stand-in, so the others are the likelier.
        parents.sort_by_key(|parent| parent.is_basic());
        parents
    }
}
