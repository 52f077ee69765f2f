//! The workspace's code, lowered and typed one function at a time as it is asked for.

use std::sync::OnceLock;

use super::infer::{self, Inference};
use super::names::{self, Definitions, FnId, MacrosOf};
use super::types::{Solver, Types};
use crate::analysis::Place;
use crate::lower::tree::Body;
use crate::lower::{self, Pos};
use crate::workspace::Workspace;

pub struct Program {
    pub types: Types,
    bodies: Vec<OnceLock<Box<Body>>>,
    inferences: Vec<OnceLock<Box<Inference>>>,
    paths: Vec<OnceLock<std::sync::Arc<str>>>,
}

impl Program {
    pub fn read(workspace: &Workspace) -> Self {
        fn empty<T>(count: usize) -> Vec<OnceLock<T>> {
            (0..count).map(|_| OnceLock::new()).collect()
        }
        let types = Types::new(names::collect(workspace));
        let count = types.names.functions.len();
        Self {
            types,
            bodies: empty(count),
            inferences: empty(count),
            paths: empty(count),
        }
    }

    pub fn names(&self) -> &Definitions {
        &self.types.names
    }

    pub fn body(&self, id: FnId) -> &Body {
        let names = self.names();
        self.bodies[id.0 as usize].get_or_init(|| {
            Box::new(lower::body(
                &names[id].facts,
                &MacrosOf(names, id),
                names.crate_of(id).with_tests,
            ))
        })
    }

    /// Inference needs no other function's, so threads that wait here cannot wait for each other.
    pub fn inference(&self, id: FnId) -> &Inference {
        self.inferences[id.0 as usize]
            .get_or_init(|| Box::new(infer::infer(&self.types, id, self.body(id))))
    }

    /// The bodies that were asked for.
    pub fn lowered(&self) -> impl Iterator<Item = (FnId, &Body)> {
        (0..)
            .map(FnId)
            .zip(&self.bodies)
            .filter_map(|(id, body)| Some((id, &**body.get()?)))
    }

    /// The inferences that were asked for.
    pub fn inferred(&self) -> impl Iterator<Item = &Inference> {
        self.inferences
            .iter()
            .filter_map(|inference| inference.get().map(|inference| &**inference))
    }

    /// Answers questions about the types inside a function.
    pub fn solver(&self, id: FnId) -> Solver<'_> {
        Solver::new(&self.types, &self.types.signature(id).predicates)
    }

    pub fn path(&self, id: FnId) -> std::sync::Arc<str> {
        self.paths[id.0 as usize]
            .get_or_init(|| self.names().function_path(id).into())
            .clone()
    }

    /// Where `pos` is in a function; for code that a macro wrote, where the macro is called.
    pub fn place(&self, id: FnId, mut pos: Pos) -> Place {
        while pos.expansion != 0
            && let Some(expansion) = self.body(id).expansion_at(pos)
        {
            pos = expansion.call;
        }
        self.place_in(self.path(id), pos)
    }

    pub fn place_in(&self, function: std::sync::Arc<str>, pos: Pos) -> Place {
        self.names().place_in(function, pos)
    }
}
