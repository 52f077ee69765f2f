//: tryhard = "0.5"
use std::time::Duration;
use tryhard::RetryFutureConfig;

async fn schedules(retries: u32) {
    tryhard::retry_fn(fetch).retries(3).await; //~ 4
    tryhard::retry_fn(|| fetch()) //~ 11
        .retries(10)
        .exponential_backoff(Duration::from_millis(10))
        .max_delay(Duration::from_secs(1))
        .await;
    let config = RetryFutureConfig::new(5).fixed_backoff(Duration::from_secs(1));
    tryhard::retry_fn(fetch).with_config(config).await; //~ 6
    tryhard::retry_fn(fetch).retries(retries).await; //~ unknown
    tryhard::retry_fn(fetch).retries(0).await; //~ 1
}
