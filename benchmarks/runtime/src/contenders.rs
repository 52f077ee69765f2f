//! Each crate with four attempts, doubling waits, a timeout per attempt and a deadline.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use retry_runtime::retry;
use tokio::time::{Sleep, sleep, timeout};
use tower::{Service, ServiceBuilder};

use crate::work::{Answer, Fault, Work};

const RETRIES: u32 = 3;
const BASE_DELAY: Duration = Duration::from_millis(10);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);
const DEADLINE: Duration = Duration::from_secs(60);

pub trait Contender: 'static {
    /// Whether it is left to the caller to try again.
    const MAY_FAIL: bool = false;

    fn call(work: &impl Work) -> impl Future<Output = Answer> + Send;
}

/// No retries and no timeouts: the cost of the operation and the scheduler alone.
pub struct Bare;

impl Contender for Bare {
    const MAY_FAIL: bool = true;

    fn call(work: &impl Work) -> impl Future<Output = Answer> + Send {
        work.attempt()
    }
}

pub struct Attribute;

impl Contender for Attribute {
    #[retry(policy = "plain")]
    async fn call(work: &impl Work) -> Answer {
        work.attempt().await
    }
}

pub struct Budgeted;

impl Contender for Budgeted {
    #[retry(policy = "budgeted")]
    async fn call(work: &impl Work) -> Answer {
        work.attempt().await
    }
}

/// Fails once, so that the budget is no longer full and each success has to write to it.
#[retry(policy = "budgeted", limits = retry_runtime::Limits::new().max_attempts(1))]
pub fn spend_a_token() -> Answer {
    Err(Fault::Busy)
}

async fn timed_attempt(work: &impl Work) -> Answer {
    timeout(ATTEMPT_TIMEOUT, work.attempt())
        .await
        .unwrap_or(Err(Fault::TimedOut))
}

const BACKON: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(BASE_DELAY)
    .with_max_times(RETRIES as usize);

/// What a peer costs when it is given no timeout and no deadline.
pub struct UntimedBackon;

impl Contender for UntimedBackon {
    async fn call(work: &impl Work) -> Answer {
        (|| work.attempt()).retry(BACKON).await
    }
}

pub struct Backon;

impl Contender for Backon {
    async fn call(work: &impl Work) -> Answer {
        let retried = (|| timed_attempt(work)).retry(BACKON);
        timeout(DEADLINE, retried)
            .await
            .unwrap_or(Err(Fault::TimedOut))
    }
}

pub struct TokioRetry;

impl Contender for TokioRetry {
    async fn call(work: &impl Work) -> Answer {
        let waits = (0..RETRIES).map(|retry| BASE_DELAY * (1 << retry));
        let retried = tokio_retry::Retry::start(waits, || timed_attempt(work));
        timeout(DEADLINE, retried)
            .await
            .unwrap_or(Err(Fault::TimedOut))
    }
}

pub struct Tryhard;

impl Contender for Tryhard {
    async fn call(work: &impl Work) -> Answer {
        let retried = tryhard::retry_fn(|| timed_attempt(work))
            .retries(RETRIES)
            .exponential_backoff(BASE_DELAY);
        timeout(DEADLINE, retried)
            .await
            .unwrap_or(Err(Fault::TimedOut))
    }
}

pub struct Tower;

#[derive(Clone)]
struct Doubling {
    retries: u32,
}

impl<E> tower::retry::Policy<(), u64, E> for Doubling {
    type Future = Sleep;

    fn retry(&mut self, (): &mut (), result: &mut Result<u64, E>) -> Option<Sleep> {
        self.retries += 1;
        (result.is_err() && self.retries <= RETRIES)
            .then(|| sleep(BASE_DELAY * (1 << (self.retries - 1))))
    }

    fn clone_request(&mut self, (): &()) -> Option<()> {
        Some(())
    }
}

impl Contender for Tower {
    // Its own timeout layer boxes each error, so tokio's is used, as for the others.
    async fn call(work: &impl Work) -> Answer {
        let mut service = ServiceBuilder::new()
            .retry(Doubling { retries: 0 })
            .service_fn(|()| timed_attempt(work));
        timeout(DEADLINE, service.call(()))
            .await
            .unwrap_or(Err(Fault::TimedOut))
    }
}
