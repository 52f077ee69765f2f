//: backoff = { version = "0.4", features = ["tokio"] }
use backoff::backoff::{Constant, Stop, Zero};
use backoff::{ExponentialBackoff, ExponentialBackoffBuilder};
use std::time::Duration;

async fn schedules() {
    let attempt = || async { Ok(fetch().await?) };
    backoff::future::retry(ExponentialBackoff::default(), attempt).await; //~ unknown
    backoff::future::retry_notify(ExponentialBackoff::default(), attempt, |_, _| ()).await; //~ unknown
    let endless = ExponentialBackoff { max_elapsed_time: None, ..Default::default() };
    backoff::future::retry(endless, attempt).await; //~ unlimited
    let endless = ExponentialBackoffBuilder::new().with_max_elapsed_time(None).build();
    backoff::future::retry(endless, attempt).await; //~ unlimited
    let mut endless = ExponentialBackoff::default();
    endless.max_elapsed_time = None;
    backoff::future::retry(endless, attempt).await; //~ unlimited
    let timed = ExponentialBackoffBuilder::new().with_max_elapsed_time(Some(Duration::from_secs(5))).build();
    backoff::future::retry(timed, attempt).await; //~ unknown
}

fn blocking() {
    let attempt = || read().map_err(backoff::Error::transient);
    backoff::retry(Constant::new(Duration::from_secs(1)), attempt); //~ unlimited
    backoff::retry(Zero {}, attempt); //~ unlimited
    backoff::retry(Stop {}, attempt); //~ 1
}
