//! What the attribute does at build time, shown with real compilations.

mod errors;
mod rebuild;
