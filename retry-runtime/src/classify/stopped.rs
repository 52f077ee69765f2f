//! The verdict that an [`Error<E>`](crate::Error) carries, read from a link of unknown type.
//!
//! A generic type cannot be downcast and `Error::provide` is unstable, so its `source()` leaves
//! the verdict here. That also reaches through wrappers which forward `source()`.

use std::cell::Cell;

use super::Failure;
use super::chain::Link;

thread_local! {
    static OFFERED: Cell<Option<Failure>> = const { Cell::new(None) };
}

/// Called from `source()`.
pub(crate) fn offer(failure: Failure) {
    OFFERED.set(Some(failure));
}

/// What the call that returned this error made of it, its `classify` and its policy included.
pub(super) fn verdict(link: &Link) -> Option<Failure> {
    OFFERED.set(None);
    link.source();
    OFFERED.take()
}
