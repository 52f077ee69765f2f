//: tokio-retry2 = "0.9"
use std::time::Duration;
use tokio_retry2::strategy::{ExponentialFactorBackoff, FixedInterval, MaxInterval};
use tokio_retry2::{Retry, RetryError, RetryIf};

async fn schedules() {
    let attempt = || async { fetch().await.map_err(RetryError::transient) };
    let waits = || FixedInterval::from_millis(10);
    Retry::spawn(waits(), attempt).await; //~ unlimited
    Retry::spawn(ExponentialFactorBackoff::from_millis(10, 2.0).take(3), attempt).await; //~ 4
    Retry::spawn_notify(waits().take(2), attempt, |_: &_, _| ()).await; //~ 3
    RetryIf::spawn(waits().take(0), attempt, |_: &_| true, |_: &_, _| ()).await; //~ 1
    Retry::spawn(waits().max_duration(Duration::from_secs(9)), attempt).await; //~ unknown
    Retry::spawn(waits().take(5).max_duration(Duration::from_secs(9)), attempt).await; //~ 6
    Retry::spawn(waits().max_interval(9000).take(5), attempt).await; //~ 6
}
