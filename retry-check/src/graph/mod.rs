//! Who calls what, and where values come from.
//!
//! No edge is found ahead. Each question lowers and types the few functions that could answer it.

mod callbacks;
mod callees;
mod callers;
mod constants;
mod declarations;
mod exports;
mod flow;
mod holders;
mod listing;
mod memo;
mod mentions;

mod slots;
mod tasks;
mod users;
mod writes;

use std::sync::OnceLock;

use smallvec::SmallVec;

pub use callees::{Callees, Choice};
pub use declarations::{Declaration, all as all_declarations};
pub use holders::{Hold, Holders};

pub use flow::{MAX_STEPS, Reach, Source, Tracer, Value};
pub use mentions::Words;
pub use slots::Callables;
pub use tasks::{Task, Tasks};
pub use users::Usage;

use crate::lower::tree::ExprId;
use crate::resolve::Program;
use crate::resolve::names::FnId;
use crate::resolve::types::{Kind, Ty};

pub struct CallGraph {
    pub program: Program,
    mentions: mentions::Index,
    declarations: declarations::Declarations,
    exports: exports::Exports,
    holders: holders::Known,
    callers: Vec<OnceLock<Box<[Call]>>>,
    tasks: Vec<OnceLock<Box<Tasks>>>,
    writes: writes::Writes,
}

/// An expression in a function, usually a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Call {
    pub function: FnId,
    pub expr: ExprId,
}

/// A function with those of its generic arguments that can decide where its calls go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub function: FnId,
    pub generics: SmallVec<[Ty; 2]>,
}

/// What a call runs: a function, or a closure inside one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    pub instance: Instance,
    pub closure: Option<ExprId>,
}

impl CallGraph {
    pub fn new(program: Program) -> Self {
        let names = program.names();
        let count = names.functions.len();
        let ((declarations, exports), mentions) = rayon::join(
            || (declarations::by_name(names), exports::Exports::find(names)),
            || mentions::Index::new(names),
        );
        Self {
            program,
            mentions,
            declarations,
            exports,
            holders: holders::Known::default(),
            callers: (0..count).map(|_| OnceLock::new()).collect(),
            tasks: (0..count).map(|_| OnceLock::new()).collect(),
            writes: writes::Writes::default(),
        }
    }

    pub fn tasks(&self, function: FnId) -> &Tasks {
        self.tasks[function.0 as usize].get_or_init(|| Box::new(Tasks::of(&self.program, function)))
    }

    pub fn instance(&self, function: FnId, generics: &[Ty]) -> Instance {
        let signature = self.program.types.signature(function);
        let argument = |(index, &steers): (usize, &bool)| match Ty::at(generics, index) {
            _ if !steers => Ty::UNKNOWN,
            given if !given.is_blank() && !given.is_generic() => *given,
            // Its bounds are all that is known of it.
            _ => {
                let own = signature
                    .predicates
                    .iter()
                    .filter(|(subject, _)| subject.kind() == Kind::Param(index as u32));
                Ty::new(Kind::Dyn, own.map(|(_, bound)| bound.kind().into()))
            }
        };
        Instance {
            function,
            generics: signature.steers.iter().enumerate().map(argument).collect(),
        }
    }

    /// The function as any caller might use it.
    pub fn open_instance(&self, function: FnId) -> Instance {
        self.instance(function, &[])
    }
}
