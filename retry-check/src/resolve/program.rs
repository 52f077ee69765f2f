//! The workspace's code, lowered and typed one function at a time as it is asked for.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::infer::{self, CallCounts, Field, Inference};
use super::names::{self, Definitions, FnId, MacrosOf};
use super::types::{Kind, Solver, Types};
use crate::analysis::Place;
use crate::lower::tree::{Body, Expr, ExprId};
use crate::lower::{self, Fault, Pos};
use crate::workspace::Workspace;

pub struct Program {
    pub types: Types,
    bodies: Vec<OnceLock<Box<Body>>>,
    inferences: Vec<OnceLock<Box<Inference>>>,
    paths: Vec<OnceLock<std::sync::Arc<str>>>,
    /// The calls of the functions that were forgotten.
    forgotten: FxHashMap<FnId, CallCounts>,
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
            forgotten: FxHashMap::default(),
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
                &self.types.signature(id).bindings,
                &MacrosOf(names, id),
                names.crate_of(id).with_tests,
            ))
        })
    }

    /// Whether the body has been parsed and is still kept.
    pub fn is_read(&self, id: FnId) -> bool {
        self.bodies[id.0 as usize].get().is_some()
    }

    /// Inference needs no other function's, so threads that wait here cannot wait for each other.
    pub fn inference(&self, id: FnId) -> &Inference {
        self.inferences[id.0 as usize]
            .get_or_init(|| Box::new(infer::infer(&self.types, id, self.body(id))))
    }

    /// Frees bodies and their types. One that is asked for again is read again, and then stays.
    pub fn forget(&mut self, functions: impl IntoIterator<Item = FnId>) {
        let mut freed = Vec::new();
        for id in functions {
            let (body, inference) = (
                &mut self.bodies[id.0 as usize],
                &mut self.inferences[id.0 as usize],
            );
            if let Some(counts) = inference.get().map(|inference| inference.counts)
                && body.get().is_some_and(|body| body.faults.is_empty())
                && self.forgotten.insert(id, counts).is_none()
            {
                freed.push((body.take(), inference.take()));
            }
        }
        freed.into_par_iter().with_min_len(16).for_each(drop);
    }

    /// What could not be parsed of the signatures and bodies that were asked for.
    pub fn faults(&self) -> impl Iterator<Item = (FnId, &Fault)> {
        let bodies = (0..)
            .map(FnId)
            .zip(&self.bodies)
            .filter_map(|(id, body)| Some((id, body.get()?)));
        let in_bodies =
            bodies.flat_map(|(id, body)| body.faults.iter().map(move |fault| (id, fault)));
        self.types.signature_faults().chain(in_bodies)
    }

    /// For each function that was typed.
    pub fn call_counts(&self) -> impl Iterator<Item = CallCounts> {
        (0..)
            .map(FnId)
            .zip(&self.inferences)
            .filter_map(|(id, inference)| {
                inference
                    .get()
                    .map(|it| it.counts)
                    .or_else(|| self.forgotten.get(&id).copied())
            })
    }

    /// The field of one of the workspace's structs that the expression is, if it is one.
    pub fn field_at(&self, id: FnId, expr: ExprId) -> Option<Field> {
        let Expr::Field(base, name) = self.body(id)[expr] else {
            return None;
        };
        let solver = self.solver(id);
        let mut steps = solver.autoderef(self.inference(id).ty(base));
        steps.find_map(|step| match step.kind() {
            Kind::Adt(adt) if !self.types.is_prelude(adt) => {
                self.types.field_type(adt, 0, name).map(|_| Field {
                    adt,
                    variant: 0,
                    name,
                })
            }
            _ => None,
        })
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
