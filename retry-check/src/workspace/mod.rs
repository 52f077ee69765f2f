//! Finds and reads a Cargo workspace: its manifests, lock file, `retry.toml` files and sources.

mod configs;
mod error;
mod files;
mod lines;
mod load;
mod lock;
mod manifest;
mod members;
mod model;
mod sources;

pub use error::Error;
pub use files::{MAX_FILE_BYTES, read_source};
pub(crate) use files::{read_module, read_optional, replace_file};
pub use lines::LineIndex;
pub use model::*;
