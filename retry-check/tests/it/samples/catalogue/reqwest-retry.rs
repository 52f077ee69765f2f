//: reqwest = "0.13"
//: reqwest-middleware = "0.5"
//: reqwest-retry = "0.9"
//: reqwest-tracing = "0.7"
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use reqwest_retry::policies::ExponentialBackoff;
use reqwest_retry::{DefaultRetryableStrategy, RetryTransientMiddleware};
use reqwest_tracing::TracingMiddleware;
use std::time::Duration;

fn client(policy: ExponentialBackoff) -> ClientWithMiddleware {
    ClientBuilder::new(reqwest::Client::new())
        .with(RetryTransientMiddleware::new_with_policy(policy))
        .with(TracingMiddleware::default())
        .build()
}

async fn counts() {
    let minute = Duration::from_secs(60);
    client(ExponentialBackoff::builder().build_with_max_retries(3)).get("url").send().await; //~ 4
    client(ExponentialBackoff::builder().build_with_max_retries(0)).execute(todo!()).await; //~ 1
    let policy = ExponentialBackoff::builder().build_with_total_retry_duration_and_max_retries(minute, 5);
    let layer = RetryTransientMiddleware::new_with_policy_and_strategy(policy, DefaultRetryableStrategy);
    ClientBuilder::new(reqwest::Client::new()).with(layer).build().post("url").send().await; //~ 6
    let layer = RetryTransientMiddleware::new_with_policy(ExponentialBackoff::builder().build_with_total_retry_duration(minute));
    ClientBuilder::new(reqwest::Client::new()).with(layer).build().post("url").send().await; //~ unknown
}

pub async fn without_the_layer(given: &ClientWithMiddleware) {
    ClientBuilder::new(reqwest::Client::new()).with(TracingMiddleware::default()).build().get("url").send().await;
    given.get("url").send().await;
}
