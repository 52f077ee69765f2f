//! Classifying an error of unknown type by the first link of its chain that is recognised.

use std::error::Error;
use std::sync::Arc;
use std::{io, iter};

use super::opaque_reqwest::OpaqueReqwest;
use super::{Classified, Classify, Failure, TimedOut, registry, stopped};

/// One error in a chain of sources.
pub type Link = dyn Error + 'static;

/// Classifies a link if it is of one particular type.
pub type Recogniser = fn(&Link) -> Option<Failure>;

/// Far above any real chain. It ends the walk of an error that names itself as its source.
const MAX_LINKS: usize = 1024;

const BUILT_IN: &[Recogniser] = &[
    recognise::<io::Error>,
    recognise::<TimedOut>,
    recognise::<Classified>,
    recognise::<tokio::time::error::Elapsed>,
    #[cfg(feature = "hyper")]
    recognise::<hyper::Error>,
    #[cfg(feature = "reqwest")]
    recognise::<reqwest::Error>,
    #[cfg(feature = "reqwest")]
    recognise::<super::http::HttpError>,
    #[cfg(feature = "sqlx")]
    recognise::<sqlx::Error>,
    #[cfg(feature = "sqlx")]
    recognise::<Box<dyn sqlx::error::DatabaseError>>,
    #[cfg(feature = "tonic")]
    recognise::<tonic::Status>,
    #[cfg(feature = "tonic")]
    recognise::<tonic::ConnectError>,
    #[cfg(feature = "tonic")]
    recognise::<tonic::TimeoutExpired>,
];

/// The built-in classifier: the verdict of the outermost recognised error in `error`'s chain.
///
/// It knows `io::Error`, timeouts, every error that derives [`Classify`](trait@Classify), and the
/// crates whose features are on. Call it from a `classify = ...` closure for the cases that the
/// closure leaves alone; pass an `anyhow::Error` or a `Box<dyn Error>` as `error.as_ref()`.
///
/// ```
/// use std::io;
/// use retry_runtime::{Class, classify};
///
/// let error = io::Error::other(io::Error::from(io::ErrorKind::ConnectionReset));
/// assert_eq!(classify(&error).class(), Class::Unavailable);
/// ```
pub fn classify(error: &(dyn Error + 'static)) -> Failure {
    let mut is_in_request = false;
    for link in links(error) {
        let mut recognisers = BUILT_IN.iter().copied().chain(registry::recognisers());
        let by_type = recognisers.find_map(|recogniser| recogniser(link));
        let failure = match by_type.or_else(|| stopped::verdict(link)) {
            Some(failure) => failure,
            None => match OpaqueReqwest::read(link) {
                Some(OpaqueReqwest::Status(failure)) => return failure,
                Some(OpaqueReqwest::TimedOut) if is_in_request => Failure::timeout(),
                opaque => {
                    is_in_request |= matches!(opaque, Some(OpaqueReqwest::Request));
                    continue;
                }
            },
        };
        // A refused connection may have been the second hop of a redirect.
        return if is_in_request {
            failure.with_perhaps_applied()
        } else {
            failure
        };
    }
    if is_in_request {
        Failure::unavailable()
    } else {
        Failure::unclassified()
    }
}

/// Classifies what lies beneath a client's error.
#[cfg(any(feature = "reqwest", feature = "tonic"))]
pub(super) fn classify_cause(cause: Option<&Link>) -> Failure {
    cause.map_or(Failure::unclassified(), classify)
}

/// Classifies a failure to connect. Nothing was sent, whatever the cause, but some causes do not
/// pass: rustls reports a bad certificate as `InvalidData`.
#[cfg(any(feature = "reqwest", feature = "tonic"))]
pub(super) fn classify_connect(cause: Option<&Link>) -> Failure {
    match classify_cause(cause).class() {
        crate::Class::Permanent => Failure::permanent(),
        _ => Failure::unreachable(),
    }
}

/// `error` and its sources, outermost first.
pub(super) fn links(error: &Link) -> impl Iterator<Item = &Link> {
    iter::successors(Some(see_through(error)), |&link| {
        link.source().map(see_through)
    })
    .take(MAX_LINKS)
}

/// A shared `dyn Error` is a link of its own, whose `source()` would skip the error it holds.
fn see_through(link: &Link) -> &Link {
    match link.downcast_ref::<Arc<dyn Error + Send + Sync>>() {
        Some(shared) => see_through(&**shared),
        None => link,
    }
}

/// Finds an `E` in one link, also behind a `Box` or an `Arc`, which `source()` would skip.
fn downcast<E: Error + 'static>(link: &Link) -> Option<&E> {
    link.downcast_ref::<E>()
        .or_else(|| link.downcast_ref::<Box<E>>().map(Box::as_ref))
        .or_else(|| link.downcast_ref::<Arc<E>>().map(Arc::as_ref))
}

/// The [`Recogniser`] of `E`.
pub(super) fn recognise<E: Classify + Error + 'static>(link: &Link) -> Option<Failure> {
    downcast::<E>(link).map(E::classify)
}

/// The messages of `error` and all its sources, one a line.
pub(super) fn text(error: &dyn Error) -> String {
    let sources = error.source().into_iter().flat_map(links);
    sources.fold(error.to_string(), |text, source| {
        text + "\n" + &source.to_string()
    })
}

macro_rules! classify_by_chain {
    ($($object:ty),*) => {$(
        impl Classify for $object {
            fn classify(&self) -> Failure {
                classify(self)
            }
        }
    )*};
}

classify_by_chain!(dyn Error, dyn Error + Send, dyn Error + Send + Sync);
