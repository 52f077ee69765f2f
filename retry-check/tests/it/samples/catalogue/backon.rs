//: backon = "1.7"
use backon::{BlockingRetryable, ConstantBuilder, ExponentialBuilder, FibonacciBuilder, Retryable, RetryableWithContext};
use std::time::Duration;

const SHORT: ExponentialBuilder = ExponentialBuilder::new().with_max_times(2);

fn patient() -> FibonacciBuilder {
    FibonacciBuilder::default().with_max_times(9).with_jitter()
}

async fn schedules(times: usize) {
    fetch.retry(ExponentialBuilder::default()).await; //~ 4
    fetch.retry(&ExponentialBuilder::default()).await; //~ 4
    fetch.retry(SHORT).await; //~ 3
    fetch.retry(patient()).await; //~ 10
    fetch.retry(ConstantBuilder::default().with_max_times(0)).await; //~ 1
    fetch.retry(ConstantBuilder::default().with_max_times(times)).await; //~ unknown
    fetch.retry(ExponentialBuilder::default().without_max_times()).await; //~ unlimited
    fetch.retry(ExponentialBuilder::default().without_max_times().with_total_delay(Some(Duration::from_secs(9)))).await; //~ unknown
    fetch.retry(ExponentialBuilder::default().with_total_delay(Some(Duration::from_secs(9)))).await; //~ 4
    fetch.retry(std::iter::repeat(Duration::from_secs(1)).take(6)).await; //~ 7
    fetch.retry(vec![Duration::from_secs(1); 9].into_iter()).await; //~ unknown
    fetch.retry([Duration::from_secs(1), Duration::from_secs(5)].into_iter()).await; //~ 3
}

async fn operations() {
    (|| async { fetch().await })
        .retry(SHORT) //~ 3
        .sleep(tokio::time::sleep)
        .when(|error| error.to_string() == "busy")
        .notify(|error, wait| eprintln!("{error} {wait:?}"))
        .await;
    read.retry(SHORT).call(); //~ 3
    let attempt = |context: u8| async move { (context, fetch().await) };
    attempt.retry(SHORT).context(0).await; //~ 3
    Retryable::retry(fetch, SHORT).await; //~ 3
}
