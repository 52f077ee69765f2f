//: futures-retry = "0.6"
use futures_retry::{FutureRetry, RetryPolicy, StreamRetryExt};

fn handle(_: std::io::Error) -> RetryPolicy<std::io::Error> {
    RetryPolicy::Repeat
}

async fn future() {
    FutureRetry::new(move || fetch(), handle).await; //~ unknown
}

// A stream goes on to its next item after an error, and repeats nothing.
fn stream(items: futures::stream::BoxStream<'static, std::io::Result<u8>>) {
    items.retry(handle);
}
