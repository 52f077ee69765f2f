//! The module tree, and what each path names.

mod collect;
mod definitions;
mod files;
mod foreign;
mod globs;
mod lookup;
mod macros;
mod twins;

pub use collect::collect;
pub use definitions::*;
pub use foreign::Foreign;
pub use lookup::Namespace;
pub use macros::MacrosOf;
