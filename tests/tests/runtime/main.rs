//! The attribute and the runtime together, under a paused clock unless a test says otherwise.

mod arguments;
mod budget;
mod fallback;
mod harness;
mod hints;
mod manual;
mod nesting;
mod replay;
mod schedule;
mod shapes;
mod timers;

use retry_runtime::Error;
use retry_tests::Fault;

type Answer = Result<usize, Fault>;
type Detailed = Result<usize, Error<Fault>>;

/// Declares, for each policy, a function of that name which calls a service under it.
macro_rules! callers {
    ($($name:ident = $policy:literal),* $(,)?) => {$(
        #[retry_runtime::retry(policy = $policy)]
        async fn $name(service: &retry_tests::Service) -> crate::Detailed {
            service.call().await
        }
    )*};
}
use callers;
