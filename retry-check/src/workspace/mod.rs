//! Everything that touches the file system.

mod model;

pub use model::*;
