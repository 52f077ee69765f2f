//: persist = { package = "tokio-retry", version = "0.3" }
//: s3 = { package = "aws-sdk-s3", version = "1.168" }
//: backoff = { package = "exponential-backoff", version = "2" }
use persist::{Retry as Again, strategy::*};

async fn calls(client: &s3::Client) {
    Again::start(FixedInterval::from_millis(5).take(2), fetch).await; //~ 3
    client.list_buckets().send().await; //~ 3
    backoff::retry(3, fetch);
}
