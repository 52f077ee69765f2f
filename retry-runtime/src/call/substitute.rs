//! What `fallback = ...` may be in an async function: a future, a result, or an `Option` of either.

use std::future::{Ready, ready};
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

/// The value of a `fallback` expression. `Kind` is inferred, and only keeps the
/// implementations from overlapping.
#[diagnostic::on_unimplemented(
    message = "a fallback is a future, a `Result`, or an `Option` of either to decline",
    label = "this is `{Self}`"
)]
pub trait Substitute<Kind> {
    /// The future that produces it.
    type Future: Future;

    /// Makes it a future, if it is not one yet.
    fn start(self) -> Self::Future;
}

/// The `Kind` of a future.
pub enum Awaited {}

/// The `Kind` of a `Result`.
pub enum AtHand {}

#[diagnostic::do_not_recommend]
impl<F: IntoFuture> Substitute<Awaited> for F {
    type Future = F::IntoFuture;

    fn start(self) -> Self::Future {
        self.into_future()
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> Substitute<AtHand> for Result<T, E> {
    type Future = Ready<Self>;

    fn start(self) -> Self::Future {
        ready(self)
    }
}

#[diagnostic::do_not_recommend]
impl<Kind, S: Substitute<Kind>> Substitute<Option<Kind>> for Option<S> {
    type Future = Optional<S::Future>;

    fn start(self) -> Self::Future {
        Optional {
            future: self.map(S::start),
        }
    }
}

pin_project! {
    /// Produces `None` at once if there is no future.
    pub struct Optional<F> {
        #[pin]
        future: Option<F>,
    }
}

impl<F: Future> Future for Optional<F> {
    type Output = Option<F::Output>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        match self.project().future.as_pin_mut() {
            Some(future) => future.poll(context).map(Some),
            None => Poll::Ready(None),
        }
    }
}
