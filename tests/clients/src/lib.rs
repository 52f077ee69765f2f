//! Runs the examples in the manual's page on classification.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/classification.md")]
struct ClassificationPage;
