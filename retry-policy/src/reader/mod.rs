//! Finds and reads `retry.toml`.
//!
//! ```
//! use retry_policy::Attempts;
//! use retry_policy::reader::PolicyFile;
//!
//! let file = PolicyFile::parse(
//!     r#"
//!     [policy.fetch]
//!     max_retries = 4
//!     base_delay = "100ms"
//!     attempt_timeout = "300ms"
//!     deadline = "5s"
//!     idempotent = true
//!     "#,
//! )?;
//! assert_eq!(file.get("fetch").unwrap().policy().attempts, Attempts::Limited(5));
//! # Ok::<(), retry_policy::reader::Error>(())
//! ```

mod declared;
mod document;
mod error;
mod file;
mod locate;
mod spelling;

pub use declared::{DeclaredPolicy, POLICY_KEYS};
pub use document::{Document, Table, Value, parse_duration};
pub use error::{Error, Span};
pub use file::{PolicyFile, TOP_LEVEL_KEYS, unknown_policy_help};
pub use locate::{
    FILE_NAME, MAX_FILE_BYTES, read_text, visible_files, visible_files_in, workspace_root,
};
pub use spelling::{nearest, suggest};
