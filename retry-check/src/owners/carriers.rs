//! Which functions can have a client in hand, judged without reading their bodies.
//!
//! A client's methods have names such as `get` and `send`, which most functions mention. But a
//! value of its type must come from somewhere: a path to the type, a parameter, a field or a call.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::catalogued::any_matches;
use crate::catalogue::Entry;
use crate::graph::{CallGraph, Words};
use crate::lower::facts::{Generics, Head, Path, TypeRef};
use crate::lower::{Mention, Mentions, Name, Uses};
use crate::resolve::names::{
    Container, Def, Definitions, Function, Glob, ModuleId, Namespace, Target,
};

/// Aliases of aliases are followed this far.
const MAX_ROUNDS: usize = 8;

pub struct Carriers<'a> {
    names: &'a Definitions,
    entries: Vec<&'a Entry>,
    /// The names of the clients' types and crates, as the workspace writes them.
    foreign: FxHashSet<Name>,
    /// The workspace's aliases, newtypes and traits that stand for a client.
    own: FxHashSet<Name>,
    /// Those of both kinds, as a signature would mention them.
    in_signature: Mentions,
    /// Those, and the fields and functions that give a client.
    words: Option<Words>,
}

impl<'a> Carriers<'a> {
    pub fn find(graph: &'a CallGraph, entries: Vec<&'a Entry>) -> Self {
        let names = graph.program.names();
        let mut carriers = Self {
            names,
            entries,
            foreign: FxHashSet::default(),
            own: FxHashSet::default(),
            in_signature: Mentions::default(),
            words: None,
        };
        if carriers.entries.is_empty() {
            return carriers;
        }
        carriers.foreign = carriers.foreign_names();
        for _ in 0..MAX_ROUNDS {
            let before = carriers.own.len();
            let found = carriers.own_names();
            carriers.own.extend(found);
            if carriers.own.len() == before {
                break;
            }
        }
        let types = carriers.foreign.iter().chain(&carriers.own);
        carriers.in_signature = types
            .map(|name| Mention::new(name, Uses::IN_SIGNATURE))
            .collect();
        let fields = names.adts.par_iter().flat_map_iter(|adt| {
            let holding = adt
                .facts
                .variants
                .iter()
                .flat_map(|variant| variant.fields.iter().map(move |field| (variant, field)))
                .filter(|(_, (_, ty))| {
                    carriers.is_in(ty, adt.module)
                        || carriers.is_in_bounds(&adt.facts.generics, adt.module)
                });
            holding.map(|(variant, (field, _))| {
                if variant.has_named_fields {
                    *field
                } else {
                    variant.name
                }
            })
        });
        let functions = names.functions.par_iter().filter(|function| {
            carriers.head_of(function).is_some_and(|head| {
                carriers.is_in(&head.output, function.module)
                    || carriers.is_handed_to_closure(head, function.module)
            })
        });
        let given: Vec<_> = fields
            .chain(functions.map(|function| function.name))
            .collect();
        carriers.words = Some(
            graph.words(
                given
                    .iter()
                    .chain(&carriers.foreign)
                    .chain(&carriers.own)
                    .map(|name| name.as_str()),
                Uses::IN_BODY,
            ),
        );
        carriers
    }

    pub fn reach(&self, function: &Function) -> bool {
        let module = function.module;
        let is_in_head = |head: &Head| {
            head.parameters.iter().any(|ty| self.is_in(ty, module))
                || self.is_in_bounds(&head.generics, module)
        };
        let is_in_impl = || matches!(function.container, Container::Impl(id) if self.is_in(&self.names[id].self_type, module) || self.is_in_bounds(&self.names[id].generics, module));
        self.words.as_ref().is_some_and(|words| {
            words.are_in(function) || self.head_of(function).is_some_and(is_in_head) || is_in_impl()
        })
    }

    /// The function's head, unless its words show that no client is in it.
    fn head_of<'f>(&self, function: &'f Function) -> Option<&'f Head> {
        (self.in_signature.meet(&function.facts.mentions) || self.has_client_glob(function.module))
            .then(|| function.facts.head())
    }

    fn foreign_names(&self) -> FxHashSet<Name> {
        let is_type = |name: Name| {
            self.entries
                .iter()
                .any(|entry| any_matches(&entry.types, &name))
        };
        let is_client_crate = |def: &Def| matches!(def, Def::Foreign(foreign) if self.entries.iter().any(|entry| entry.is_of(&foreign.krate)));
        let crates: FxHashSet<_> = self
            .names
            .crates
            .iter()
            .flat_map(|krate| &krate.externs)
            .filter(|(_, def)| is_client_crate(def))
            .map(|(name, _)| *name)
            .collect();
        let written = self
            .entries
            .iter()
            .flat_map(|entry| &entry.types)
            .map(|name| Name::new(name));
        let mut foreign: FxHashSet<_> = written.collect();
        let has_patterns = self
            .entries
            .iter()
            .flat_map(|entry| &entry.types)
            .any(|name| name.contains('*'));
        foreign.extend(crates.iter().filter(|_| has_patterns));
        for (name, bindings) in self
            .names
            .modules
            .iter()
            .flat_map(|module| &module.bindings)
        {
            let imports = bindings.iter().filter_map(|binding| {
                if let Target::Import(path) = &binding.target {
                    Some(path)
                } else {
                    None
                }
            });
            if imports.into_iter().any(|path| {
                path.segments
                    .first()
                    .is_some_and(|first| crates.contains(&first.name))
                    && is_type(path.name())
                    || path.name() != *name && foreign.contains(&path.name())
            }) {
                foreign.insert(*name);
            }
        }
        foreign
    }

    fn own_names(&self) -> Vec<Name> {
        let names = self.names;
        let aliases = names
            .aliases
            .iter()
            .filter(|alias| self.is_in(&alias.ty, alias.module))
            .map(|alias| alias.name);
        let is_newtype = |adt: &&crate::resolve::names::Adt| {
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

    fn is_handed_to_closure(&self, head: &Head, module: ModuleId) -> bool {
        let in_bounds = |ty: &TypeRef| matches!(ty, TypeRef::Bounds(_)) && self.is_in(ty, module);
        self.is_in_bounds(&head.generics, module) || head.parameters.iter().any(in_bounds)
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

    /// Whether a glob import could bring in a client's type under any name that fits a pattern.
    fn has_client_glob(&self, module: ModuleId) -> bool {
        let is_client_glob = |glob: &Glob| {
            glob.path
                .segments
                .first()
                .is_some_and(|first| self.foreign.contains(&first.name))
        };
        self.names[module].globs.iter().any(is_client_glob)
    }

    fn is_in_path(&self, path: &Path, module: ModuleId) -> bool {
        let is_client = |def: &Def| matches!(def, Def::Foreign(it) if self.entries.iter().any(|entry| entry.is_of(&it.krate) && any_matches(&entry.types, &it.name)));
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
                || self.has_client_glob(module))
                && self
                    .names
                    .resolve(module, path, Namespace::Type)
                    .0
                    .iter()
                    .any(is_client)
            || arguments.any(|argument| self.is_in(argument, module))
    }
}
