//: tokio-retry = "0.3"
use std::time::Duration;
use tokio_retry::strategy::{ExponentialBackoff, FixedInterval, jitter};
use tokio_retry::{Retry, RetryIf};

fn strategy() -> impl Iterator<Item = Duration> {
    ExponentialBackoff::from_millis(2).factor(50).take(4).map(jitter)
}

async fn schedules(retries: usize, given: Vec<Duration>) {
    Retry::start(FixedInterval::from_millis(10), fetch).await; //~ unlimited
    Retry::spawn(FixedInterval::from_millis(10).map(jitter).take(3), || fetch()).await; //~ 4
    RetryIf::start(strategy(), fetch, |_: &std::io::Error| true).await; //~ 5
    RetryIf::spawn(strategy(), fetch, |_: &std::io::Error| true).await; //~ 5
    Retry::start(FixedInterval::from_millis(10).take(retries), fetch).await; //~ unknown
    Retry::start(given, fetch).await; //~ unknown
    Retry::start(vec![Duration::ZERO, Duration::from_secs(1), Duration::from_secs(5)], fetch).await; //~ 4
    Retry::start(vec![Duration::from_secs(1); 5], fetch).await; //~ unknown
    Retry::start([Duration::from_secs(1); 5], fetch).await; //~ unknown
    Retry::start([1, 5, 30].map(Duration::from_secs), fetch).await; //~ 4
    Retry::start((1..4).map(Duration::from_secs), fetch).await; //~ unknown
    Retry::start(std::iter::repeat_n(Duration::from_secs(1), 2), fetch).await; //~ 3
    Retry::start(FixedInterval::from_millis(10).take(0), fetch).await; //~ 1
    Retry::start(std::iter::repeat(Duration::from_secs(1)), fetch).await; //~ unlimited
    Retry::start(std::iter::from_fn(|| None), fetch).await; //~ unknown
    Retry::start(FixedInterval::from_millis(10).take_while(|_| true), fetch).await; //~ unknown
    Retry::start(std::iter::empty(), fetch).await; //~ 1
}
