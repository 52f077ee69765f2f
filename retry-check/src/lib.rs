//! Finds nested retries and policies that cannot fit their deadline.

pub mod analysis;
pub mod cli;
pub mod plan;
pub mod report;
pub mod rules;
pub mod waivers;
pub mod workspace;
