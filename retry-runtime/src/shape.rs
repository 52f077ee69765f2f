//! How a function's declared error type relates to the one its body returns.
//!
//! The attribute cannot see through a `Result` alias, so method lookup on [`Returns`] chooses:
//! inherent methods come first, then traits that take it by value, then by reference.

use std::marker::PhantomData;

use crate::classify::dispatch::Probe;
use crate::error::Ending;
use crate::{Error, Failure, TimedOut};

// The two checks below are bounds on `Self`, on the impl of a method. After a method that is not
// found, the compiler says nothing more about what came of it, so the user gets one error.

/// Holds for a [`Declared`] return type that the attribute accepts.
#[diagnostic::on_unimplemented(
    message = "`#[retry]` needs a function that returns a `Result`, not `{R}`",
    label = "not a `Result`"
)]
pub trait IsResult<R> {
    /// The [`Returns`] of its two halves.
    type Returns;
    /// The only value of that type.
    const RETURNS: Self::Returns;
}

impl<T, E> IsResult<Result<T, E>> for Declared<Result<T, E>> {
    type Returns = Returns<T, E>;
    const RETURNS: Returns<T, E> = Returns(PhantomData);
}

/// Holds for a shape that can report an attempt that was cut off.
#[diagnostic::on_unimplemented(
    message = "this call can time out, but `{E}` does not implement `From<retry_runtime::TimedOut>`",
    label = "give the error a variant that holds a `TimedOut`, or return `retry_runtime::Error<{E}>`"
)]
pub trait CanTimeOut<E> {}

impl<T, E> CanTimeOut<E> for Plain<T, E> {}
impl<T, E> CanTimeOut<E> for Wrapped<T, E> {}

/// Stands for the return type `Result<T, E>`.
pub struct Returns<T, E>(PhantomData<fn() -> (T, E)>);

/// Stands for the declared return type.
pub struct Declared<R>(PhantomData<fn() -> R>);

/// Starts the choice of a `Shape` for the return type `R`.
pub const fn declared<R>() -> Declared<R> {
    Declared(PhantomData)
}

impl<R> Declared<R>
where
    Self: IsResult<R>,
{
    /// Takes the `Result` apart.
    pub const fn returns(self) -> <Self as IsResult<R>>::Returns {
        Self::RETURNS
    }
}

impl<T, E> Returns<T, Error<E>> {
    /// The shape of the function.
    pub const fn shape(self) -> Wrapped<T, E> {
        Wrapped(PhantomData)
    }
}

/// Chooses `Plain` where it can: even without a time limit, a call may inherit one.
pub trait ChoosePlain<T, E>: Sized {
    /// The shape of the function.
    fn shape(self) -> Plain<T, E> {
        Plain(PhantomData)
    }
}

impl<T, E: From<TimedOut>> ChoosePlain<T, E> for Returns<T, E> {}

/// Chooses `Untimed` as the last resort.
pub trait ChooseUntimed<T, E>: Sized {
    /// The shape of the function.
    fn shape(self) -> Untimed<T, E> {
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

    /// The body's error as the function's.
    fn lift(error: Self::Inner) -> Self::Outer;

    /// The body's own error, unless the attempt was cut off.
    fn inner(error: &Self::Outer) -> Option<&Self::Inner>;

    /// Notes how the call ended, if the type has room for that.
    fn stamp(_error: &mut Self::Outer, _ending: Ending, _failure: Option<Failure>) {}
}

/// Gives the body its type. It is not `Copy`, so that the body captures it by value, in no bytes.
pub struct BodyType<S>(pub S);

impl<S: Shape> BodyType<S> {
    /// For a `return` that is never reached.
    pub fn result(self) -> Result<S::Value, S::Inner> {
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

        impl<T, E> $name<T, E> where Self: CanTimeOut<E> {
            /// Insists that a timeout can be reported.
            pub const fn timed(self) -> Self {
                self
            }
        }

        impl<T, E> $name<T, E> {
            /// The shape for code that sees only errors, which is then compiled once per error type.
            #[inline]
            pub fn errors(self) -> $name<(), E> {
                $name(PhantomData)
            }

            /// Stands for the body's error type.
            #[inline]
            pub fn probe(self) -> Probe<E> {
                Probe::NEW
            }

            /// `Ok`, but of no known type if choosing the shape has failed.
            #[inline]
            pub fn ok<F>(self, value: T) -> Result<T, F> {
                Ok(value)
            }

            /// `Err`, likewise.
            #[inline]
            pub fn err<F>(self, error: F) -> Result<T, F> {
                Err(error)
            }
        }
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
            fn lift(error: E) -> E { error }

            fn inner(error: &E) -> Option<&E> {
                Some(error)
            }
        }
    };
}

unwrapped_shape!(Plain where E: [From<TimedOut>], Some(E::from));
unwrapped_shape!(Untimed where E: [Sized], None);

impl<T, E> Shape for Wrapped<T, E> {
    type Value = T;
    type Inner = E;
    type Outer = Error<E>;

    const TIMED_OUT: Option<fn(TimedOut) -> Error<E>> = Some(|cut| Error::unjudged(Err(cut)));

    fn lift(error: E) -> Error<E> {
        Error::unjudged(Ok(error))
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
impl<T, E: From<TimedOut>> FallbackOutput<Plain<T, E>> for Result<T, E> {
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
        Some(self.map_err(Wrapped::<T, E>::lift))
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> FallbackOutput<Wrapped<T, E>> for Result<T, Error<E>> {
    fn into_answer(self) -> Option<Self> {
        Some(self)
    }
}
