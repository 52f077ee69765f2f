//! The user's own error types, collected at link time so that a chain's links can be downcast.

use std::error::Error;
use std::marker::PhantomData;

pub use inventory::submit;

use super::chain::{self, Link, Recogniser};
use super::{Classify, Failure};

/// One registered error type.
pub struct Registration(pub Recogniser);

inventory::collect!(Registration);

pub(super) fn recognisers() -> impl Iterator<Item = Recogniser> {
    inventory::iter::<Registration>
        .into_iter()
        .map(|registration| registration.0)
}

/// Stands for `E` in method lookup, which tells whether `E` can be a link at all: a type may derive
/// `Classify` without being a `std::error::Error`.
pub struct Candidate<E>(pub PhantomData<E>);

impl<E: Classify + Error + 'static> Candidate<E> {
    /// Classifies `link` if it is an `E`. Where its bounds hold, this hides [`NeverALink`].
    pub fn recognise(&self, link: &Link) -> Option<Failure> {
        chain::recognise::<E>(link)
    }
}

/// The fallback for a type that is no `std::error::Error`.
pub trait NeverALink {
    /// Recognises nothing.
    fn recognise(&self, _link: &Link) -> Option<Failure> {
        None
    }
}

impl<E: Classify> NeverALink for Candidate<E> {}

/// Makes an error type recognisable inside `anyhow::Error`, `eyre::Report`, `Box<dyn Error>` and
/// other errors' sources.
///
/// `#[derive(Classify)]` does this by itself. Call it for a hand-written implementation, and for
/// each instance of a generic error.
///
/// ```
/// use retry_runtime::{Class, Classify, Failure};
///
/// #[derive(Debug, thiserror::Error)]
/// #[error("the queue is full")]
/// struct QueueFull;
///
/// impl Classify for QueueFull {
///     fn classify(&self) -> Failure {
///         Failure::throttled()
///     }
/// }
/// retry_runtime::register!(QueueFull);
///
/// let boxed: Box<dyn std::error::Error> = Box::new(QueueFull);
/// assert_eq!(boxed.classify().class(), Class::Throttled);
/// ```
#[macro_export]
macro_rules! register {
    ($error:ty) => {
        $crate::__classify::registry::submit! {
            $crate::__classify::registry::Registration(|link| {
                #[allow(unused_imports)]
                use $crate::__classify::registry::NeverALink as _;
                $crate::__classify::registry::Candidate::<$error>(::core::marker::PhantomData)
                    .recognise(link)
            })
        }
    };
}
