//! Carries the running attempt into another task or thread.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;
use retry_policy::ClassSet;

use super::{Ledger, Scope};

/// Keeps `future` part of the running attempt after it is spawned.
///
/// Annotated functions that it calls inherit the attempt's expiry, and what they apply keeps the
/// attempt from being replayed. Call it in the attempt, not inside the spawned future:
/// `tokio::spawn(propagate(work))`. Outside any attempt it changes nothing.
///
/// # Panics
///
/// If the task outlives the attempt and the attempt is replayed, a function that is not idempotent
/// refuses to start in it. That function returns [`TimedOut`](crate::TimedOut) or, if its error
/// type cannot hold one, panics.
pub fn propagate<F: IntoFuture>(future: F) -> Propagate<F::IntoFuture> {
    Propagate {
        future: future.into_future(),
        carried: Carried::capture(),
    }
}

/// [`propagate`] for a closure given to `spawn_blocking` or `std::thread::spawn`.
pub fn propagate_blocking<R>(work: impl FnOnce() -> R) -> impl FnOnce() -> R {
    let mut carried = Carried::capture();
    move || carried.run(work)
}

pin_project! {
    /// The future of [`propagate`].
    #[must_use = "futures do nothing unless polled"]
    pub struct Propagate<F> {
        #[pin]
        future: F,
        carried: Carried,
    }
}

impl<F: Future> Future for Propagate<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.carried.run(|| this.future.poll(context))
    }
}

struct Carried {
    scope: Option<Scope>,
    ledger: Option<Arc<Ledger>>,
    #[cfg(feature = "testing")]
    harness: Option<crate::testing::Harness>,
}

impl Carried {
    fn capture() -> Self {
        Self {
            scope: super::current().map(|scope| Scope {
                // Nothing says that a spawned task's failure reaches the attempt.
                retried: ClassSet::EMPTY,
                is_propagated: true,
                ..scope
            }),
            ledger: super::current_ledger(),
            #[cfg(feature = "testing")]
            harness: crate::testing::Harness::current(),
        }
    }

    fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        #[cfg(feature = "testing")]
        let _installed = self.harness.as_ref().map(crate::testing::Harness::install);
        match &mut self.scope {
            Some(scope) => super::enter(scope, &mut self.ledger, work),
            None => work(),
        }
    }
}
