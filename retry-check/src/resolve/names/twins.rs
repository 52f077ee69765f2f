//! Types of one name of which a `cfg` picks one.

use rustc_hash::FxHashMap;

use super::{AdtId, Def, Definitions, ModuleId, Namespace};

impl Definitions {
    /// For the type that such a name is read as, the others that it can stand for.
    pub fn twin_types(&self) -> FxHashMap<AdtId, Vec<AdtId>> {
        let mut twins: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut pair = |defs: &[Def]| {
            let mut adts = defs.iter().filter_map(|def| match def {
                Def::Adt(adt) => Some(*adt),
                _ => None,
            });
            let Some(first) = adts.next() else { return };
            for other in
                adts.filter(|&other| other != first && self[other].name == self[first].name)
            {
                twins.entry(first).or_default().push(other);
            }
        };
        for (id, module) in (0..).map(ModuleId).zip(&self.modules) {
            for (&name, _) in module.bindings.iter().filter(|(_, all)| all.len() > 1) {
                let defs = self.remembered(id, name, Namespace::Type);
                pair(&defs);
                let [Def::Module(first), Def::Module(second), ..] = defs[..] else {
                    continue;
                };
                for &inner in self[first].bindings.keys() {
                    let of = |each| self.remembered(each, inner, Namespace::Type);
                    pair(&[&of(first)[..], &of(second)[..]].concat());
                }
            }
        }
        for others in twins.values_mut() {
            others.sort_unstable();
            others.dedup();
        }
        twins
    }
}
