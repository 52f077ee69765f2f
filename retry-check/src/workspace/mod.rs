//! Everything that touches the file system.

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
