//! Classification without any third-party client: the derive, chains and `io::Error`.

mod chains;
mod derive;
mod error_types;
