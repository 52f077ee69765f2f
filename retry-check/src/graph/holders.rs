//! Which functions can have a value of some type in hand, judged without reading their bodies.
//!
//! Methods have names such as `get` and `send`, which most functions mention. But a value must come
//! from somewhere: a path to its type, a parameter, a field or a call.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{self, Declaration, Declarations};
use super::{CallGraph, Usage};
use crate::lower::{Name, Uses};
use crate::resolve::infer::Field;
use crate::resolve::names::{Container, FnId, ImplId};
use crate::resolve::types::{Kind, TraitKey, Ty};

/// What has been worked out so far.
#[derive(Default)]
pub struct Known {
    declarations: OnceLock<Declarations>,
    holders: Mutex<FxHashMap<Name, Arc<[FnId]>>>,
}

/// Follows a type from where it is written to the functions that can come by it.
pub struct Holders<'g> {
    graph: &'g CallGraph,
    /// The names of the types and traits that give it without a word of its own being written.
    names: FxHashSet<Name>,
    pending: Vec<Name>,
    signatures: Vec<FnId>,
    found: Vec<FnId>,
}

impl CallGraph {
    pub fn declarations(&self, name: Name) -> &[Declaration] {
        let all = &self.holders.declarations;
        let all = all.get_or_init(|| declarations::by_name(self.program.names()));
        all.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The functions that can have a value of a type, or of a trait, of this name, in order.
    pub fn holders(&self, name: Name) -> Arc<[FnId]> {
        let table = || (self.holders.holders.lock()).unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = table().get(&name) {
            return Arc::clone(known);
        }
        let mut holders = Holders::new(self);
        holders.add_name(name);
        let holders = holders.finish().into();
        Arc::clone(table().entry(name).or_insert(holders))
    }

    /// The functions that can read the field, in order.
    pub fn possible_readers(&self, field: Field) -> Vec<FnId> {
        match field.has_word(self.program.names()) {
            true => self.possible_accesses(field, Uses::FIELD),
            false => self.holders(self.program.names()[field.adt].name).to_vec(),
        }
    }

    /// A type or trait of the workspace that is part of every `Self` of the impl, and its name.
    pub fn subject(&self, id: ImplId) -> Option<(Kind, Name)> {
        self.own_part(&self.program.types.header(id).self_type)
    }

    /// The first type or trait of the workspace in `ty`, and its name.
    pub fn own_part(&self, ty: &Ty) -> Option<(Kind, Name)> {
        let (types, mut found) = (&self.program.types, None);
        ty.any(&mut |part: &Ty| {
            let name = match part.kind() {
                Kind::Adt(adt) if !types.is_prelude(adt) => types.names[adt].name,
                Kind::Bound(key @ TraitKey::Read(id)) if types.is_own_trait(key) => {
                    types.names[id].name
                }
                _ => return false,
            };
            found = Some((part.kind(), name));
            true
        });
        found
    }
}

impl<'g> Holders<'g> {
    pub fn new(graph: &'g CallGraph) -> Self {
        Self {
            graph,
            names: FxHashSet::default(),
            pending: Vec::new(),
            signatures: Vec::new(),
            found: Vec::new(),
        }
    }

    /// Whoever has something of this name has the type.
    fn add_name(&mut self, name: Name) {
        if name != "_" && self.names.insert(name) {
            self.pending.push(name);
        }
    }

    pub fn add_functions(&mut self, functions: impl IntoIterator<Item = FnId>) {
        self.found.extend(functions);
    }

    /// The type is in the signatures of these functions.
    pub fn add_signatures(&mut self, functions: impl IntoIterator<Item = FnId>) {
        self.signatures.extend(functions);
    }

    /// The type is written in the declaration.
    pub fn add_declaration(&mut self, declaration: Declaration) {
        let (graph, names) = (self.graph, self.graph.program.names());
        match declaration {
            Declaration::Alias(id) => self.add_name(names[id].name),
            Declaration::Generics(id) => self.add_name(names[id].name),
            Declaration::Field(id, ..) => match declaration.field(names) {
                Some(field) if field.has_word(names) => {
                    self.found.extend(graph.possible_readers(field));
                }
                _ => self.add_name(names[id].name),
            },
            Declaration::Impl(id) => self.add_members(&names[id].functions),
            Declaration::Associated(id) => match graph.subject(id) {
                Some((_, subject)) => self.add_name(subject),
                None => {
                    self.add_members(&names[id].functions);
                    let associated = names[id].types.iter();
                    associated.for_each(|&(name, _)| self.add_name(name));
                }
            },
            Declaration::Trait(id) => {
                self.add_name(names[id].name);
                self.add_members(&names[id].functions);
            }
        }
    }

    fn add_members(&mut self, members: &[(Name, FnId)]) {
        self.found.extend(members.iter().map(|&(_, id)| id));
    }

    /// All of the functions, in order.
    pub fn finish(mut self) -> Vec<FnId> {
        let (graph, names) = (self.graph, self.graph.program.names());
        while let Some(name) = self.pending.pop() {
            let renamed = names.renames.get(&name).into_iter().flatten();
            renamed.for_each(|&other| self.add_name(other));
            for &declaration in graph.declarations(name) {
                self.add_declaration(declaration);
            }

            self.found.extend(graph.mentioning(&name, Uses::IN_BODY));
            self.add_signatures(graph.mentioning(&name, Uses::IN_SIGNATURE));
        }
        self.signatures.sort_unstable();
        self.signatures.dedup();
        // Even a parameter can tell a caller's value its type. The users of the type's own functions
        // have it already.
        let is_own = |function: FnId| matches!(names[function].container, Container::Impl(id) if graph.subject(id).is_some_and(|(_, subject)| self.names.contains(&subject)));
        for &function in &self.signatures {
            self.found.push(function);
            if !is_own(function) {
                self.found.extend(graph.users_by_name(function, Usage::Any));
            }
        }
        self.found.sort_unstable();
        self.found.dedup();
        self.found
    }
}
