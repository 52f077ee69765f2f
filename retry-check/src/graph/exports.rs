//! The modules through which a path can reach a free function.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lower::{Name, dollar_crate};
use crate::resolve::names::{Def, Definitions, FnId, ModuleId, Target};

/// The imports that code outside their module can use.
#[derive(Default)]
pub struct Exports {
    by_name: FxHashMap<Name, Vec<ModuleId>>,
    /// For each module, those that pass on all of its names.
    by_glob: FxHashMap<ModuleId, Vec<ModuleId>>,
    /// For each crate's root, what other crates call it.
    externs: FxHashMap<ModuleId, FxHashSet<Name>>,
}

impl Exports {
    pub fn find(names: &Definitions) -> Self {
        let mut exports = Self::default();
        for (id, module) in (0..).map(ModuleId).zip(&names.modules) {
            for (&name, bindings) in &module.bindings {
                let mut imports = bindings
                    .iter()
                    .filter(|it| matches!(it.target, Target::Import(_)));
                if imports.any(|import| import.visible_in != Some(id)) {
                    exports.by_name.entry(name).or_default().push(id);
                }
            }
            let globs = module.globs.iter().filter(|it| it.visible_in != Some(id));
            for source in globs.flat_map(|glob| glob.sources.iter().flatten()) {
                if let &Def::Module(source) = source {
                    exports.by_glob.entry(source).or_default().push(id);
                }
            }
        }
        for (&name, def) in names.crates.iter().flat_map(|krate| &krate.externs) {
            if let &Def::Module(root) = def {
                exports.externs.entry(root).or_default().insert(name);
            }
        }
        exports
    }

    /// The words that can stand before the function's name in a path, other than those of the
    /// modules around the path.
    pub fn qualifiers(&self, names: &Definitions, function: FnId) -> Vec<Name> {
        let importing = self
            .by_name
            .get(&names[function].name)
            .into_iter()
            .flatten();
        let mut pending: Vec<_> = importing.copied().chain([names[function].module]).collect();
        let (mut seen, mut words) = (FxHashSet::default(), Vec::new());
        while let Some(module) = pending.pop() {
            if seen.insert(module) {
                pending.extend(self.by_glob.get(&module).into_iter().flatten());
                words.push(names[module].name);
                words.extend(self.externs.get(&module).into_iter().flatten());
                // A macro's `$crate` is not the crate of its caller.
                if names[module].parent.is_none() {
                    words.extend([Name::new("crate"), dollar_crate(names[module].krate.0)]);
                }
            }
        }
        words
    }
}
