use std::io;

use backon::{ConstantBuilder, ExponentialBuilder, Retryable};

use crate::Operation;

pub async fn by_default(operation: &Operation) -> io::Result<()> {
    (|| async { operation.attempt() })
        .retry(ExponentialBuilder::default())
        .await
}

pub async fn with_a_count(operation: &Operation) -> io::Result<()> {
    let backoff = ExponentialBuilder::default().with_max_times(5);
    (|| async { operation.attempt() }).retry(backoff).await
}

pub async fn switched_off(operation: &Operation) -> io::Result<()> {
    let backoff = ExponentialBuilder::default().with_max_times(0);
    (|| async { operation.attempt() }).retry(backoff).await
}

pub async fn without_limit(operation: &Operation) -> io::Result<()> {
    let backoff = ConstantBuilder::default().without_max_times();
    (|| async { operation.attempt() }).retry(backoff).await
}
