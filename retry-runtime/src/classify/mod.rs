//! Turns errors into [`Failure`]s, which are all that the retry decision looks at.

mod ad_hoc;
mod chain;
pub mod dispatch;
mod failure;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "hyper")]
mod hyper;
mod io;
mod opaque_reqwest;
pub mod registry;
mod reports;
#[cfg(feature = "sqlx")]
mod sqlx;
pub(crate) mod stopped;
mod timed_out;
#[cfg(feature = "tonic")]
mod tonic;

use std::convert::Infallible;
use std::rc::Rc;
use std::sync::Arc;

pub use ad_hoc::{Classified, ClassifyAs};
pub use chain::classify;
pub use failure::Failure;
pub use timed_out::TimedOut;

/// An error that knows what it means for a retry.
///
/// Usually derived. After writing an implementation by hand, call [`register!`](crate::register)
/// so that the error is also recognised inside an `anyhow::Error` or another error's sources.
pub trait Classify {
    /// The class of this error, with anything the server said about retrying.
    fn classify(&self) -> Failure;
}

impl Classify for Failure {
    fn classify(&self) -> Failure {
        *self
    }
}

impl Classify for Infallible {
    fn classify(&self) -> Failure {
        match *self {}
    }
}

macro_rules! classify_through_pointer {
    ($($pointer:ty),*) => {$(
        impl<E: Classify + ?Sized> Classify for $pointer {
            fn classify(&self) -> Failure {
                E::classify(self)
            }
        }
    )*};
}

classify_through_pointer!(&E, Box<E>, Rc<E>, Arc<E>);
