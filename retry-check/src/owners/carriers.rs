//! Which functions can have a client in hand: the places where its type is written, followed by
//! [`Holders`].

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::catalogued::any_matches;
use crate::catalogue::Entry;
use crate::graph::{CallGraph, Declaration, Hold, Holders, all_declarations};
use crate::lower::facts::Path;
use crate::lower::{Name, Uses};
use crate::resolve::names::{Def, Definitions, FnId, Glob, ModuleId, Namespace, Target};

struct Carriers<'a> {
    names: &'a Definitions,
    entry: &'a Entry,
    /// The names of the client's types and crates, as the workspace writes them.
    foreign: FxHashSet<Name>,
    /// By [`ModuleId`]: whether a glob import could bring in a client's type under any name.
    has_glob: FixedBitSet,
}

/// By [`FnId`]: whether the function can have one of the entry's clients.
pub fn find(graph: &CallGraph, entry: &Entry) -> FixedBitSet {
    let names = graph.program.names();
    let mut carriers = Carriers {
        names,
        entry,
        foreign: FxHashSet::default(),
        has_glob: FixedBitSet::with_capacity(names.modules.len()),
    };
    carriers.add_foreign_names();
    let (mut declarations, mut signatures) = (Vec::<Declaration>::new(), Vec::new());
    let mut holders = Holders::new(graph, Hold::Value);
    for &name in &carriers.foreign {
        declarations.extend(graph.declarations(name));
        signatures.extend(graph.mentioning(&name, Uses::IN_SIGNATURE));
        holders.add_functions(graph.mentioning(&name, Uses::IN_BODY));
    }
    if !carriers.has_glob.is_clear() {
        let has_glob = |module: ModuleId| carriers.has_glob.contains(module.0 as usize);
        declarations.extend(all_declarations(names).filter(|it| has_glob(it.module(names))));
        let functions = names.written_functions();
        signatures.extend(functions.filter_map(|(id, it)| has_glob(it.module).then_some(id)));
    }
    for declaration in declarations {
        let (module, mut is_written) = (declaration.module(names), false);
        declaration.walk(names, &mut |path| {
            is_written |= carriers.is_client(path, module)
        });
        if is_written {
            holders.add_declaration(declaration);
        }
    }
    signatures.sort_unstable();
    signatures.dedup();
    signatures.retain(|&function| carriers.is_in_signature(function));
    holders.add_signatures(signatures);
    holders.finish()
}

impl Carriers<'_> {
    fn is_in_signature(&self, function: FnId) -> bool {
        // Reading the function reports what is wrong with it.
        let Ok(head) = self.names[function].facts.head() else {
            return true;
        };
        let mut is_written = false;
        let mut visit =
            |path: &Path| is_written |= self.is_client(path, self.names[function].module);
        head.generics.walk(&mut visit);
        let types = head.parameters.iter().chain([&head.output]);
        types.for_each(|ty| ty.walk(&mut visit));
        is_written
    }

    fn add_foreign_names(&mut self) {
        let (names, types) = (self.names, &self.entry.types);
        let externs = names.crates.iter().flat_map(|krate| &krate.externs);
        let crates: FxHashSet<_> = externs
            .filter(
                |(_, def)| matches!(def, Def::Foreign(foreign) if self.entry.is_of(&foreign.krate)),
            )
            .map(|(name, _)| *name)
            .collect();
        let is_from_client = |path: &Path| {
            path.segments
                .first()
                .is_some_and(|first| crates.contains(&first.name))
        };
        self.foreign
            .extend(types.iter().map(|name| Name::new(name)));
        if types.iter().any(|name| name.contains('*')) {
            self.foreign.extend(&crates);
            for (index, module) in names.modules.iter().enumerate() {
                self.has_glob.set(
                    index,
                    module
                        .globs
                        .iter()
                        .any(|glob: &Glob| is_from_client(&glob.path)),
                );
                let imports =
                    module.bindings.values().flatten().filter_map(|binding| {
                        match &binding.target {
                            Target::Import(path) => Some(path),
                            Target::Def(_) => None,
                        }
                    });
                let clients =
                    imports.filter(|path| is_from_client(path) && any_matches(types, &path.name()));
                self.foreign.extend(clients.map(Path::name));
            }
        }
        let renamed: Vec<_> = self
            .foreign
            .iter()
            .flat_map(|&name| names.other_names(name))
            .collect();
        self.foreign
            .extend(renamed.into_iter().filter(|&name| name != "_"));
    }

    fn is_client(&self, path: &Path, module: ModuleId) -> bool {
        let is_client = |def: &Def| matches!(def, Def::Foreign(it) if self.entry.is_of(&it.krate) && any_matches(&self.entry.types, &it.name));
        let may_be = self.has_glob.contains(module.0 as usize)
            || (path.segments.iter()).any(|segment| self.foreign.contains(&segment.name));
        may_be && (self.names.resolve(module, path, Namespace::Type).0.iter()).any(is_client)
    }
}
