//! Which functions can have a client in hand, judged without reading their bodies.
//!
//! A client's methods have names such as `get` and `send`, which most functions mention. But a
//! value of its type must come from somewhere: a path to the type, a parameter, a field or a call.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::catalogued::any_matches;
use crate::catalogue::Entry;
use crate::graph::{CallGraph, Usage};
use crate::lower::facts::{Generics, Path, TypeRef};
use crate::lower::{Name, Uses};
use crate::resolve::infer::Field;
use crate::resolve::names::{
    Adt, AdtId, Def, Definitions, FnId, Glob, ModuleId, Namespace, Target,
};

/// Aliases of aliases are followed this far.
const MAX_ROUNDS: usize = 8;

struct Carriers<'a> {
    graph: &'a CallGraph,
    names: &'a Definitions,
    entry: &'a Entry,
    /// The names of the client's types and crates, as the workspace writes them.
    foreign: FxHashSet<Name>,
    /// The workspace's aliases, newtypes and traits that stand for a client.
    own: FxHashSet<Name>,
    /// By [`ModuleId`]: whether a glob import could bring in a client's type under any name.
    has_glob: FixedBitSet,
}

/// By [`FnId`]: whether the function can have one of the entry's clients.
pub fn find(graph: &CallGraph, entry: &Entry) -> FixedBitSet {
    let names = graph.program.names();
    let mut carriers = Carriers {
        graph,
        names,
        entry,
        foreign: FxHashSet::default(),
        own: FxHashSet::default(),
        has_glob: FixedBitSet::with_capacity(names.modules.len()),
    };
    carriers.add_foreign_names();
    for _ in 0..MAX_ROUNDS {
        let before = carriers.own.len();
        let found = carriers.own_names();
        carriers.own.extend(found);
        if carriers.own.len() == before {
            break;
        }
    }
    let naming = carriers.mentioning_a_type(Uses::IN_BODY);
    let sources = [
        naming,
        carriers.by_signature(),
        carriers.by_field(),
        carriers.by_container(),
    ];
    let mut all = FixedBitSet::with_capacity(names.functions.len());
    all.extend(sources.iter().flatten().map(|function| function.0 as usize));
    all
}

impl Carriers<'_> {
    fn mentioning_a_type(&self, uses: Uses) -> Vec<FnId> {
        let types = self.foreign.iter().chain(&self.own);
        types
            .flat_map(|name| self.graph.mentioning(name, uses))
            .collect()
    }

    /// The functions that are given a client, and the users of those that hand one out.
    fn by_signature(&self) -> Vec<FnId> {
        let mut candidates = self.mentioning_a_type(Uses::IN_SIGNATURE);
        let under_globs = self
            .names
            .written_functions()
            .filter(|(_, function)| self.has_glob.contains(function.module.0 as usize));
        candidates.extend(under_globs.map(|(id, _)| id));
        candidates.sort_unstable();
        candidates.dedup();
        let mut found = Vec::new();
        for id in candidates {
            let module = self.names[id].module;
            // Reading the function reports what is wrong with it.
            let Ok(head) = self.names[id].facts.head() else {
                found.push(id);
                continue;
            };
            let is_in_bounds = self.is_in_bounds(&head.generics, module);
            let mut holding = head
                .parameters
                .iter()
                .filter(|ty| self.is_in(ty, module))
                .peekable();
            found.extend((is_in_bounds || holding.peek().is_some()).then_some(id));
            let is_handed_to_closure =
                is_in_bounds || holding.any(|ty| matches!(ty, TypeRef::Bounds(_)));
            if is_handed_to_closure || self.is_in(&head.output, module) {
                found.extend(
                    [Usage::Call, Usage::Value]
                        .into_iter()
                        .flat_map(|usage| self.graph.possible_users(id, usage)),
                );
            }
        }
        found
    }

    /// The functions that read a field with a client in it, or take apart what has the field.
    fn by_field(&self) -> Vec<FnId> {
        let mut found = Vec::new();
        for (id, adt) in (0..).map(AdtId).zip(&self.names.adts) {
            let is_in_bounds = self.is_in_bounds(&adt.facts.generics, adt.module);
            for (index, variant) in (0..).zip(&adt.facts.variants) {
                let holding = variant
                    .fields
                    .iter()
                    .filter(|(_, ty)| is_in_bounds || self.is_in(ty, adt.module));
                for &(name, _) in holding {
                    found.extend(self.graph.possible_accesses(
                        Field {
                            adt: id,
                            variant: index,
                            name,
                        },
                        Uses::FIELD,
                    ));
                }
            }
        }
        found
    }

    /// The functions of the impls and traits whose `Self` or generic parameters can be a client.
    fn by_container(&self) -> Vec<FnId> {
        let impls = self.names.impls.iter().filter(|it| {
            self.is_in(&it.self_type, it.module) || self.is_in_bounds(&it.generics, it.module)
        });
        let traits = self
            .names
            .traits
            .iter()
            .filter(|it| self.is_in_bounds(&it.generics, it.module));
        let functions = impls
            .flat_map(|it| &it.functions)
            .chain(traits.flat_map(|it| &it.functions));
        functions.map(|&(_, function)| function).collect()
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

    fn own_names(&self) -> Vec<Name> {
        let names = self.names;
        let aliases = names
            .aliases
            .iter()
            .filter(|alias| self.is_in(&alias.ty, alias.module))
            .map(|alias| alias.name);
        let is_newtype = |adt: &&Adt| {
            !adt.facts.is_enum
                && adt.facts.variants.iter().any(|variant| {
                    !variant.has_named_fields
                        && variant
                            .fields
                            .iter()
                            .any(|(_, ty)| self.is_in(ty, adt.module))
                })
        };
        let traits = names
            .traits
            .iter()
            .filter(|it| self.is_in_bounds(&it.generics, it.module))
            .map(|it| it.name);
        // `type Target = Client` makes one of the whole type, and any other of the associated one.
        let associated = names.impls.iter().flat_map(|block| {
            let holding = block
                .types
                .iter()
                .filter(|(_, ty)| self.is_in(ty, block.module));
            holding.map(|(name, _)| match &block.self_type {
                TypeRef::Path(path) if *name == "Target" => path.name(),
                _ => *name,
            })
        });
        aliases
            .chain(names.adts.iter().filter(is_newtype).map(|adt| adt.name))
            .chain(traits)
            .chain(associated)
            .collect()
    }

    fn is_in_bounds(&self, generics: &Generics, module: ModuleId) -> bool {
        generics
            .predicates
            .iter()
            .any(|(_, bound)| self.is_in_path(bound, module))
    }

    fn is_in(&self, ty: &TypeRef, module: ModuleId) -> bool {
        match ty {
            TypeRef::Infer | TypeRef::Never => false,
            TypeRef::Path(path) => self.is_in_path(path, module),
            TypeRef::Ref { to: inner, .. } | TypeRef::Slice(inner) => self.is_in(inner, module),
            TypeRef::Tuple(elements) => elements.iter().any(|element| self.is_in(element, module)),
            TypeRef::Bounds(bounds) => bounds.iter().any(|bound| self.is_in_path(bound, module)),
        }
    }

    fn is_in_path(&self, path: &Path, module: ModuleId) -> bool {
        let is_client = |def: &Def| matches!(def, Def::Foreign(it) if self.entry.is_of(&it.krate) && any_matches(&self.entry.types, &it.name));
        let mut arguments = path
            .segments
            .iter()
            .filter_map(|segment| segment.arguments.as_ref())
            .flat_map(|given| {
                given
                    .types
                    .iter()
                    .chain(given.bindings.iter().map(|(_, ty)| ty))
            });
        self.own.contains(&path.name())
            || (path
                .segments
                .iter()
                .any(|segment| self.foreign.contains(&segment.name))
                || self.has_glob.contains(module.0 as usize))
                && self
                    .names
                    .resolve(module, path, Namespace::Type)
                    .0
                    .iter()
                    .any(is_client)
            || arguments.any(|argument| self.is_in(argument, module))
    }
}
