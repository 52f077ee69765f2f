//! What is known at one point of one way through a loop.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::lower::Name;
use crate::lower::tree::{ExprId, LocalId};

/// Beyond this many ways, those that differ only in their flags become one.
const MAX_WAYS: usize = 48;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Known {
    #[default]
    Nothing,
    Bool(bool),
    Integer(i128),
    /// A variant, and what it holds.
    Variant(Name, Rc<Known>),
    /// Some variant that none of the patterns names.
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    /// The value of the expression just evaluated.
    pub value: Known,
    /// The left operands of the operators being evaluated.
    pub operands: SmallVec<[Known; 1]>,
    locals: SmallVec<[(LocalId, Known); 2]>,
    /// The first test that failed.
    pub failure: Option<ExprId>,
    pub failed_twice: bool,
    /// Whether the failure is one that means "not now", such as `WouldBlock`.
    pub is_benign: bool,
    /// Whether the failure is known to be a refusal, such as a conflict.
    pub is_refusal: bool,
    /// Whether the test being watched succeeded.
    pub has_passed: bool,
    /// The expressions evaluated, counted from the loop's first.
    pub visited: FixedBitSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Again,
    /// By this `break`, `return` or condition.
    Leave(ExprId),
    Panic,
}

pub struct End {
    pub exit: Exit,
    pub state: State,
}

impl Known {
    pub fn variant(name: &str, inner: Self) -> Self {
        Self::Variant(Name::new(name), Rc::new(inner))
    }
}

impl State {
    pub fn with(mut self, value: Known) -> Self {
        self.value = value;
        self
    }

    pub fn local(&self, local: LocalId) -> Known {
        self.locals
            .iter()
            .find(|(each, _)| *each == local)
            .map(|(_, known)| known.clone())
            .unwrap_or_default()
    }

    pub fn set(&mut self, local: LocalId, known: Known) {
        self.locals.retain(|(each, _)| *each != local);
        if known != Known::Nothing {
            let index = self.locals.partition_point(|(each, _)| *each < local);
            self.locals.insert(index, (local, known));
        }
    }

    pub fn forget(&mut self, is_gone: impl Fn(LocalId, &Known) -> bool) {
        self.locals.retain(|(local, known)| !is_gone(*local, known));
    }

    fn is_like(&self, other: &Self) -> bool {
        let flags = |state: &Self| {
            (
                state.failure,
                state.failed_twice,
                state.is_benign,
                state.is_refusal,
                state.has_passed,
            )
        };
        flags(self) == flags(other)
            && self.value == other.value
            && self.locals == other.locals
            && self.operands == other.operands
    }
}

/// Makes one of the ways that nothing later can tell apart.
pub fn merge(mut states: Vec<State>) -> Vec<State> {
    if states.len() > MAX_WAYS {
        states
            .iter_mut()
            .for_each(|state| state.forget(|_, known| !matches!(known, Known::Integer(_))));
    }
    let mut merged: Vec<State> = Vec::with_capacity(states.len());
    for state in states {
        let is_full = merged.len() >= 4 * MAX_WAYS;
        match merged.iter_mut().find(|earlier| earlier.is_like(&state)) {
            Some(earlier) => earlier.visited.union_with(&state.visited),
            None if is_full && state.failure.is_some() => {}
            None => merged.push(state),
        }
    }
    merged.truncate(8 * MAX_WAYS);
    merged
}
