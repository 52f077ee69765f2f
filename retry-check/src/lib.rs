//! Finds nested retries and policies that cannot fit their deadline.

pub mod analysis;
mod analyze;
pub mod catalogue;
pub mod cli;
mod glob;
mod graph;
mod intern;
mod lower;
mod owners;
pub mod plan;
mod reach;
pub mod report;
mod resolve;
pub mod rules;
pub mod waivers;
pub mod workspace;

pub use analyze::{Breadth, analyze, analyze_with, calls};
