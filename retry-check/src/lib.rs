//! Finds nested retries and policies that cannot fit their deadline.

pub mod analysis;
pub mod workspace;
