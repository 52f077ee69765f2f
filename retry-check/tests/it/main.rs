//! The checker's tests, on small workspaces written inline.

mod fixture;
mod schema;
mod workspace;
