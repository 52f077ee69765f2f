//: tower = { version = "0.5", features = ["retry", "util", "timeout"] }
use std::time::Duration;
use tower::retry::{Retry, RetryLayer};
use tower::{Service, ServiceBuilder, ServiceExt, service_fn};

struct Attempts(usize);

async fn by_builder() {
    let mut service = ServiceBuilder::new().retry(Attempts(3)).timeout(Duration::from_secs(1)).service(service_fn(echo));
    service.ready().await.unwrap().call(1).await; //~ unknown
}

async fn by_layer() {
    let service = ServiceBuilder::new()
        .layer(RetryLayer::new(Attempts(3)))
        .service_fn(echo);
    service.oneshot(1).await; //~ unknown
}

async fn by_wrapping() {
    let mut service = Retry::new(Attempts(3), service_fn(echo));
    service.call(1).await; //~ unknown
}

// No call of this one is in sight, so the layer itself is listed.
fn handed_on() -> impl Sized {
    ServiceBuilder::new().retry(Attempts(3)) //~ unknown
}

async fn without() {
    ServiceBuilder::new().timeout(Duration::from_secs(1)).service_fn(echo).oneshot(1).await;
}

async fn echo(request: u8) -> std::io::Result<u8> {
    Ok(request)
}
