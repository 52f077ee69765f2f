use std::io;

use tokio_retry::Retry;
use tokio_retry::strategy::FixedInterval;

use crate::Operation;

pub async fn by_default(operation: &Operation) -> io::Result<()> {
    Retry::start(FixedInterval::from_millis(10), || async {
        operation.attempt()
    })
    .await
}

pub async fn with_a_count(operation: &Operation) -> io::Result<()> {
    let strategy = FixedInterval::from_millis(10).take(5);
    Retry::start(strategy, || async { operation.attempt() }).await
}

pub async fn switched_off(operation: &Operation) -> io::Result<()> {
    let strategy = FixedInterval::from_millis(10).take(0);
    Retry::start(strategy, || async { operation.attempt() }).await
}
