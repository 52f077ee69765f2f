//! Which functions can have a value of some type in hand, judged without reading their bodies.
//!
//! Methods have names such as `get` and `send`, which most functions mention. But a value must come
//! from somewhere: a path to its type, a parameter, a field or a call.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::declarations::Declaration;
use super::memo::Memo;
use super::{CallGraph, Usage};
use crate::lower::{Name, Uses};
use crate::resolve::infer::Field;
use crate::resolve::names::{Container, FnId, ImplId};
use crate::resolve::types::{Kind, TraitKey, Ty};

/// What has been worked out so far, for each name.
#[derive(Default)]
pub struct Known {
    near: Memo<(Name, Hold), Arc<Near>>,
    all: Memo<(Name, Hold), Arc<[FnId]>>,
}

/// How a function comes by a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hold {
    /// It can write a path to it, perhaps through an alias or a generic parameter.
    Path,
    /// By that, or from a field or a call.
    Value,
}

/// Follows a type from where it is written to the functions that can come by it.
pub struct Holders<'g> {
    graph: &'g CallGraph,
    hold: Hold,
    near: Near,
}

#[derive(Default)]
struct Near {
    functions: Vec<FnId>,
    /// The names of the types and traits that give it without a word of its own being written.
    names: Vec<Name>,
}

impl CallGraph {
    pub fn declarations(&self, name: Name) -> &[Declaration] {
        self.declarations.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The functions that can have a value of a type, or of a trait, of this name, in order.
    pub fn holders(&self, name: Name, hold: Hold) -> Arc<[FnId]> {
        self.holders.all.get((name, hold), || {
            let mut holders = Holders::new(self, hold);
            holders.add_name(name);
            holders.finish().ones().map(|id| FnId(id as u32)).collect()
        })
    }

    fn near(&self, name: Name, hold: Hold) -> Arc<Near> {
        self.holders.near.get((name, hold), || {
            let mut holders = Holders::new(self, hold);
            holders.add_name(name);
            let renamed = self.program.names().renames.get(&name);
            (renamed.into_iter().flatten()).for_each(|&other| holders.add_name(other));
            for &declaration in self.declarations(name) {
                holders.add_declaration(declaration);
            }
            holders.add_functions(self.mentioning(&name, Uses::IN_BODY));
            holders.add_signatures(self.mentioning(&name, Uses::IN_SIGNATURE));
            holders.near.functions.sort_unstable();
            holders.near.functions.dedup();
            holders.near.functions.shrink_to_fit();
            Arc::new(holders.near)
        })
    }

    /// The functions that can read the field.
    pub fn possible_readers(&self, field: Field) -> Vec<FnId> {
        let names = self.program.names();
        let holders = self.holders(names[field.adt].name, Hold::Value);
        let mut readers = self.possible_accesses(field, Uses::FIELD);
        if !field.has_word(names) {
            readers.extend(self.mentioning(&field.name, Uses::FIELD));
        }
        readers.retain(|reader| holders.binary_search(reader).is_ok());
        readers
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
    pub fn new(graph: &'g CallGraph, hold: Hold) -> Self {
        Self {
            graph,
            hold,
            near: Near::default(),
        }
    }

    /// Whoever has something of this name has the type.
    fn add_name(&mut self, name: Name) {
        self.near.names.extend((name != "_").then_some(name));
    }

    pub fn add_functions(&mut self, functions: impl IntoIterator<Item = FnId>) {
        self.near.functions.extend(functions);
    }

    /// The type is in the signatures of these functions. Even a parameter can tell a caller's value
    /// its type.
    pub fn add_signatures(&mut self, functions: Vec<FnId>) {
        let (graph, names) = (self.graph, self.graph.program.names());
        let giving = FxHashSet::from_iter(self.near.names.iter().copied());
        // The users of such a type's own functions have it already.
        let is_own = |function: FnId| matches!(names[function].container, Container::Impl(id) if graph.subject(id).is_some_and(|(_, subject)| giving.contains(&subject)));
        for function in functions {
            self.near.functions.push(function);
            if self.hold == Hold::Value && !is_own(function) {
                self.add_functions(graph.users_by_name(function, Usage::Any));
            }
        }
    }

    /// The type is written in the declaration.
    pub fn add_declaration(&mut self, declaration: Declaration) {
        let (graph, names) = (self.graph, self.graph.program.names());
        match declaration {
            Declaration::Alias(id) => self.add_name(names[id].name),
            Declaration::Generics(id) => self.add_name(names[id].name),
            Declaration::Field(..) if self.hold == Hold::Path => {}
            Declaration::Field(id, ..) => match declaration.field(names) {
                Some(field) if field.has_word(names) => {
                    self.add_functions(graph.possible_accesses(field, Uses::FIELD));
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
        self.add_functions(members.iter().map(|&(_, id)| id));
    }

    /// By [`FnId`]: whether the function is one of them.
    pub fn finish(self) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(self.graph.program.names().functions.len());
        let (mut seen, mut pending) = (FxHashSet::default(), vec![Arc::new(self.near)]);
        while let Some(near) = pending.pop() {
            found.extend(near.functions.iter().map(|function| function.0 as usize));
            let new = near.names.iter().filter(|&&name| seen.insert(name));
            pending.extend(new.map(|&name| self.graph.near(name, self.hold)));
        }
        found
    }
}
