//: again = "0.1"
use again::RetryPolicy;
use std::time::Duration;

async fn schedules() {
    again::retry(|| fetch()).await; //~ 6
    again::retry_if(fetch, |_: &std::io::Error| true).await; //~ 6
    RetryPolicy::default().retry(fetch).await; //~ 6
    let policy = RetryPolicy::exponential(Duration::from_millis(200)).with_max_retries(2).with_jitter(true);
    policy.retry_if(|| fetch(), |_: &std::io::Error| true).await; //~ 3
    RetryPolicy::fixed(Duration::from_secs(1)).with_max_retries(0).retry(fetch).await; //~ 1
}
