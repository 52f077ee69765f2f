//! The checker's tests, on small workspaces written inline.

mod catalogue;
mod cli;
mod fixture;
mod leads;
mod limits;
mod loops;
mod manual;
mod marks;
mod reports;
mod resolution;
mod rules;
mod schema;
mod waivers;
mod workspace;
