//! Each public function makes one call through a retrying crate, written as its users write it.
//! The tests run the function and ask the checker about this same source.

pub mod with_aws;
pub mod with_backon;
pub mod with_object_store;
pub mod with_reqwest_retry;
pub mod with_tokio_retry;
pub mod with_tower;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// An operation that counts its attempts and fails until it has had [`Self::PATIENCE`] of them.
#[derive(Clone, Default)]
pub struct Operation(Arc<AtomicU64>);

impl Operation {
    /// A caller that makes this many attempts is taken never to give up.
    pub const PATIENCE: u64 = 1000;

    /// Makes one attempt.
    pub fn attempt(&self) -> io::Result<()> {
        if self.0.fetch_add(1, SeqCst) + 1 < Self::PATIENCE {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        Ok(())
    }

    /// The attempts made so far.
    pub fn attempts(&self) -> u64 {
        self.0.load(SeqCst)
    }
}
