//: again = "0.1"
//: aws-sdk-s3 = "1"
//: backoff = "0.4"
//: backon = "1"
//: jobs = "1"
//: object_store = "0.14"
//: opendal = "0.59"
//: redis = "1"
//: retry = "2"
//: tokio-retry = "0.3"
//: tower = "0.5"
//: tryhard = "0.5"
// The catalogue's names, where they belong to the workspace or to another crate.

struct Retry;
struct RetryLayer;
struct RetryPolicy;
struct Client;

impl Retry {
    fn spawn(_: u8, _: impl Fn()) {}
}

impl RetryLayer {
    fn new() -> Self {
        Self
    }
}

impl RetryPolicy {
    fn retry(&self, _: impl Fn()) {}
}

impl Client {
    async fn send(&self) {}
}

mod backoff {
    pub fn retry(_: u8, _: impl Fn()) {}
}

fn retry(_: u8, _: impl Fn()) {}

async fn own(operator: opendal::Operator) {
    Retry::spawn(3, || ());
    RetryPolicy.retry(|| ());
    Client.send().await;
    backoff::retry(3, || ());
    retry(3, || ());
    operator.layer(RetryLayer::new()).read("p").await;
}

async fn foreign(job: jobs::Job, client: jobs::Client, store: jobs::ObjectStore, operator: opendal::Operator) {
    job.retries(3).retry(jobs::ExponentialBackoff::default());
    jobs::Retry::spawn(3, || ());
    jobs::retry(3, || ());
    jobs::retry_fn(|| ()).retries(3);
    client.with_retry_policy(jobs::RetryPolicy::default()).send().await;
    store.get("p").await;
    operator.layer(jobs::RetryLayer::new()).read("p").await;
}

// Each `RetryLayer` belongs to its own crate.
async fn layers(operator: opendal::Operator) {
    operator.layer(opendal::layers::RetryLayer::new()).read("p").await; //~ 4
    tower::retry::RetryLayer::new(RetryPolicy); //~ unknown
}
