//! Gives names and types their meaning.
//!
//! [`names`] builds the module tree and resolves paths, [`types`] knows signatures and impls, and
//! [`infer`] types one body. [`Program`] runs each of them only where an answer is asked for.

pub mod infer;
pub mod names;
mod program;
pub mod types;

pub use program::Program;
