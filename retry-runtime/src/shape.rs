//! How a function's declared error type relates to the one its body returns.
//!
//! The attribute cannot see through a `Result` alias, so method lookup on [`Returns`] chooses:
//! inherent methods come first, then traits that take it by value, then by reference.

use std::marker::PhantomData;

use crate::error::Ending;
use crate::{Error, Failure, TimedOut};

/// A return type that the attribute accepts.
#[diagnostic::on_unimplemented(
    message = "`#[retry]` needs a function that returns a `Result`, not `{Self}`",
    label = "not a `Result`",
    note = "an attempt reports its failure by returning `Err`"
)]
pub trait IsResult {
    /// The type of a success.
    type Value;
    /// The type of a failure.
    type Error;
}

#[diagnostic::do_not_recommend]
impl<T, E> IsResult for Result<T, E> {
    type Value = T;
    type Error = E;
}

/// An error type that can say that an attempt was cut off.
#[diagnostic::on_unimplemented(
    message = "this call can time out, but `{Self}` cannot say so",
    label = "`{Self}` does not implement `From<retry_runtime::TimedOut>`",
    note = "add a variant that holds `retry_runtime::TimedOut`, or return `retry_runtime::Error<{Self}>`"
)]
pub trait HoldsTimeout {
    /// The error of an attempt that was cut off.
    fn hold(timed_out: TimedOut) -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<TimedOut>> HoldsTimeout for E {
    fn hold(timed_out: TimedOut) -> Self {
        timed_out.into()
    }
}

/// Stands for the return type `Result<T, E>`.
pub struct Returns<T, E>(PhantomData<fn() -> (T, E)>);

/// Starts the choice of a [`Shape`] for the return type `R`.
pub const fn returns<R: IsResult>() -> Returns<R::Value, R::Error> {
    Returns(PhantomData)
}

impl<T, E> Returns<T, Error<E>> {
    /// The shape of a function whose policy sets a time limit.
    pub const fn timed_shape(self) -> Wrapped<T, E> {
        Wrapped(PhantomData)
    }

    /// The shape of a function that has no time limit of its own.
    pub const fn any_shape(self) -> Wrapped<T, E> {
        Wrapped(PhantomData)
    }
}

/// Chooses [`Plain`], and insists that the error can hold a timeout.
pub trait ChooseTimed<T, E>: Sized {
    /// The shape of a function whose policy sets a time limit.
    fn timed_shape(self) -> Plain<T, E>
    where
        E: HoldsTimeout,
    {
        Plain(PhantomData)
    }
}

impl<T, E> ChooseTimed<T, E> for Returns<T, E> {}

/// Chooses [`Plain`] where it can, so that an inherited time limit is enforced.
pub trait ChoosePlain<T, E>: Sized {
    /// The shape of a function that has no time limit of its own.
    fn any_shape(self) -> Plain<T, E> {
        Plain(PhantomData)
    }
}

impl<T, E: From<TimedOut>> ChoosePlain<T, E> for Returns<T, E> {}

/// Chooses [`Untimed`] as the last resort.
pub trait ChooseUntimed<T, E>: Sized {
    /// The shape of a function that has no time limit of its own.
    fn any_shape(self) -> Untimed<T, E> {
        Untimed(PhantomData)
    }
}

impl<T, E> ChooseUntimed<T, E> for &Returns<T, E> {}

/// The conversions between what a body returns and what its function does.
pub trait Shape: Copy {
    /// The type of a success.
    type Value;
    /// The error that the body returns.
    type Inner;
    /// The error that the function returns.
    type Outer;

    /// Makes the error of an attempt that was cut off, if the type has one.
    const TIMED_OUT: Option<fn(TimedOut) -> Self::Outer>;

    /// The body's result as the function's.
    fn lift(result: Result<Self::Value, Self::Inner>) -> Result<Self::Value, Self::Outer>;

    /// The body's own error, unless the attempt was cut off.
    fn inner(error: &Self::Outer) -> Option<&Self::Inner>;

    /// Notes how the call ended, if the type has room for that.
    fn stamp(_error: &mut Self::Outer, _ending: Ending, _failure: Option<Failure>) {}

    /// Gives the body its type, from a `return` that is never reached.
    fn body_type(self) -> Result<Self::Value, Self::Inner> {
        unreachable!("only called to steer type inference")
    }
}

macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        pub struct $name<T, E>(PhantomData<fn() -> (T, E)>);

        impl<T, E> Clone for $name<T, E> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, E> Copy for $name<T, E> {}
    )*};
}

shapes! {
    /// The function returns its body's error, which can hold a timeout.
    Plain
    /// The function returns its body's error, which cannot hold a timeout.
    Untimed
    /// The function returns [`Error<E>`].
    Wrapped
}

macro_rules! unwrapped_shape {
    ($name:ident where E: [$($bound:tt)*], $timed_out:expr) => {
        impl<T, E: $($bound)*> Shape for $name<T, E> {
            type Value = T;
            type Inner = E;
            type Outer = E;

            const TIMED_OUT: Option<fn(TimedOut) -> E> = $timed_out;

            #[inline]
            fn lift(result: Result<T, E>) -> Result<T, E> {
                result
            }

            fn inner(error: &E) -> Option<&E> {
                Some(error)
            }
        }
    };
}

unwrapped_shape!(Plain where E: [HoldsTimeout], Some(E::hold));
unwrapped_shape!(Untimed where E: [Sized], None);

impl<T, E> Shape for Wrapped<T, E> {
    type Value = T;
    type Inner = E;
    type Outer = Error<E>;

    const TIMED_OUT: Option<fn(TimedOut) -> Error<E>> = Some(|cut| Error::unjudged(Err(cut)));

    #[inline]
    fn lift(result: Result<T, E>) -> Result<T, Error<E>> {
        result.map_err(|error| Error::unjudged(Ok(error)))
    }

    fn inner(error: &Error<E>) -> Option<&E> {
        error.last()
    }

    fn stamp(error: &mut Error<E>, ending: Ending, failure: Option<Failure>) {
        error.set_ending(ending, failure);
    }
}

/// What a fallback may produce.
#[diagnostic::on_unimplemented(
    message = "a fallback produces the function's `Result`, or an `Option` of it to decline",
    label = "this produces `{Self}`"
)]
pub trait FallbackOutput<S: Shape> {
    /// The function's result, or `None` if the fallback declined.
    fn into_answer(self) -> Answer<S>;
}

/// The result of a fallback that did not decline.
pub type Answer<S> = Option<Result<<S as Shape>::Value, <S as Shape>::Outer>>;

#[diagnostic::do_not_recommend]
impl<S: Shape, R: FallbackOutput<S>> FallbackOutput<S> for Option<R> {
    fn into_answer(self) -> Answer<S> {
        self?.into_answer()
    }
}

#[diagnostic::do_not_recommend]
impl<T, E: HoldsTimeout> FallbackOutput<Plain<T, E>> for Result<T, E> {
    fn into_answer(self) -> Option<Self> {
        Some(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> FallbackOutput<Untimed<T, E>> for Result<T, E> {
    fn into_answer(self) -> Option<Self> {
        Some(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> FallbackOutput<Wrapped<T, E>> for Result<T, E> {
    fn into_answer(self) -> Answer<Wrapped<T, E>> {
        Some(Wrapped::lift(self))
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> FallbackOutput<Wrapped<T, E>> for Result<T, Error<E>> {
    fn into_answer(self) -> Option<Self> {
        Some(self)
    }
}
