use std::future::{Ready, ready};
use std::io;

use tower::retry::Policy;
use tower::{ServiceBuilder, ServiceExt};

use crate::Operation;

/// tower has no policy of its own: the count is whatever the user's code decides.
#[derive(Clone)]
struct RetriesLeft(u32);

impl Policy<(), (), io::Error> for RetriesLeft {
    type Future = Ready<()>;

    fn retry(&mut self, _: &mut (), result: &mut io::Result<()>) -> Option<Self::Future> {
        self.0 = self.0.checked_sub(1).filter(|_| result.is_err())?;
        Some(ready(()))
    }

    fn clone_request(&mut self, _: &()) -> Option<()> {
        Some(())
    }
}

pub async fn without_the_layer(operation: &Operation) -> io::Result<()> {
    let service = ServiceBuilder::new().service_fn(|()| ready(operation.attempt()));
    service.oneshot(()).await
}

pub async fn with_a_policy(operation: &Operation) -> io::Result<()> {
    let service = ServiceBuilder::new()
        .retry(RetriesLeft(5))
        .service_fn(|()| ready(operation.attempt()));
    service.oneshot(()).await
}
