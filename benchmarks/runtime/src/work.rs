//! The operations that are retried.

use std::future::poll_fn;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::Poll;
use std::{error, fmt};

use retry_runtime::{Classify, TimedOut};

#[derive(Debug, Classify)]
pub enum Fault {
    #[classify(throttled)]
    Busy,
    #[classify(timeout)]
    TimedOut,
}

impl From<TimedOut> for Fault {
    fn from(_: TimedOut) -> Self {
        Self::TimedOut
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl error::Error for Fault {}

pub type Answer = Result<u64, Fault>;

pub trait Work: Default + Send + Sync + 'static {
    fn attempt(&self) -> impl Future<Output = Answer> + Send;
}

#[derive(Default)]
pub struct Ready;

impl Work for Ready {
    async fn attempt(&self) -> Answer {
        black_box(Ok(1))
    }
}

/// Goes through the scheduler once, as a call does whose answer comes from the network.
#[derive(Default)]
pub struct PendingOnce;

impl Work for PendingOnce {
    async fn attempt(&self) -> Answer {
        let mut polled = false;
        poll_fn(|context| {
            if std::mem::replace(&mut polled, true) {
                return Poll::Ready(black_box(Ok(1)));
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await
    }
}

/// Like [`PendingOnce`], but the scheduler also turns its timer driver before the task runs again.
#[derive(Default)]
pub struct YieldsOnce;

impl Work for YieldsOnce {
    async fn attempt(&self) -> Answer {
        tokio::task::yield_now().await;
        black_box(Ok(1))
    }
}

#[derive(Default)]
pub struct FailsThreeTimes(AtomicU32);

impl Work for FailsThreeTimes {
    async fn attempt(&self) -> Answer {
        match self.0.fetch_add(1, Relaxed) % 4 {
            3 => Ok(1),
            _ => Err(Fault::Busy),
        }
    }
}
