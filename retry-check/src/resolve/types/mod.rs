//! Types, signatures and impls.

mod merge;
mod probe;
mod signatures;
mod solver;
mod table;
mod ty;
mod written;

pub use probe::Member;
pub use signatures::Signature;
pub use solver::{Fit, Solver};
pub use table::{Header, Types};
pub use ty::{Kind, Lineage, TraitKey, Ty};
pub use written::TypeScope;
