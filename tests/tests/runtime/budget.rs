//! The retry budget. Each test has a policy to itself, since balances last as long as the process.

use std::sync::Arc;

use retry_runtime::{Class, Stop};
use retry_tests::{Service, Step};
use tokio::task::JoinSet;

use crate::callers;

callers!(
    one = "budgeted",
    another = "budgeted",
    crowd = "budgeted_crowd"
);

#[tokio::test(start_paused = true)]
async fn functions_share_their_policys_tokens_and_successes_refill_them() {
    let failing = Service::failing(Class::Unavailable);
    let summary =
        |result: crate::Detailed| result.map_err(|error| (error.stop(), error.attempts()));
    // Permanent failures cost nothing.
    for _ in 0..20 {
        one(&Service::failing(Class::Permanent)).await.unwrap_err();
    }
    // Of ten tokens, failures 1 to 4 may be retried and the 5th not.
    assert_eq!(summary(one(&failing).await), Err((Stop::Exhausted, 3)));
    assert_eq!(summary(another(&failing).await), Err((Stop::Budget, 2)));
    for _ in 0..11 {
        one(&Service::new([Step::Succeed])).await.unwrap();
    }
    assert_eq!(summary(another(&failing).await), Err((Stop::Budget, 2)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_failing_calls_add_no_more_retries_than_the_tokens_allow() {
    let service = Arc::new(Service::failing(Class::Unavailable));
    let call = |service: Arc<Service>| async move { crowd(&service).await };
    let calls: JoinSet<_> = (0..1000).map(|_| call(Arc::clone(&service))).collect();
    assert!(calls.join_all().await.iter().all(Result::is_err));
    // Retries stop once half of the 100 tokens are gone.
    assert!(
        (1001..=1049).contains(&service.calls()),
        "{} calls",
        service.calls()
    );
}
