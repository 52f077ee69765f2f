//! Picks, at compile time, the best way to read an error of any type. For macro expansions only.
//!
//! Method lookup strips one reference at a time from `&&&&Probe<E>` and takes the first trait
//! whose bounds hold, so the traits below are in order of preference. This is how `anyhow::Error`
//! and `eyre::Report` are read without depending on either crate.
//!
//! The methods return functions, so that those are compiled once per error type, not per caller.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::marker::PhantomData;
use std::time::Duration;

use super::{Classify, Failure, chain};

/// The [`Failure`] of a `&E`, for any `E` whose type is already known at this point.
#[doc(hidden)]
#[macro_export]
macro_rules! __failure_of {
    ($error:ident) => {{
        #[allow(unused_imports)]
        use $crate::__classify::dispatch::methods::*;
        (&&&&$crate::__classify::dispatch::Probe::of($error)).__classifier()($error)
    }};
}

/// The traits of the lookup, without their names.
pub mod methods {
    pub use super::{
        FailureOfAny as _, FailureOfClassify as _, FailureOfError as _, FailureOfReport as _,
        TextOfAny as _, TextOfDebug as _, TextOfDisplay as _, TextOfError as _, TextOfPointer as _,
    };
}

/// Stands for the type of the error being read.
pub struct Probe<E: ?Sized>(PhantomData<fn(&E)>);

impl<E: ?Sized> Probe<E> {
    pub(crate) const NEW: Self = Self(PhantomData);

    /// The probe for the type of this error.
    pub const fn of(_: &E) -> Self {
        Self::NEW
    }
}

macro_rules! preference {
    ($name:ident for $probe:ty where [$($bound:tt)*], $method:ident($error:pat_param) -> $output:ty $body:block) => {
        #[doc = concat!("Reads an error that is `", stringify!($($bound)*), "`.")]
        pub trait $name<E: ?Sized> {
            /// The function that reads the error.
            fn $method(&self) -> fn(&E) -> $output;
        }

        impl<E: $($bound)*> $name<E> for $probe {
            #[inline]
            fn $method(&self) -> fn(&E) -> $output {
                |$error| $body
            }
        }
    };
}

preference!(FailureOfClassify for &&&Probe<E> where [Classify + ?Sized],
    __classifier(error) -> Failure { error.classify() });
preference!(FailureOfError for &&Probe<E> where [Error + 'static],
    __classifier(error) -> Failure { chain::classify(error) });
preference!(FailureOfReport for &Probe<E> where [AsRef<dyn Error>],
    __classifier(error) -> Failure { chain::classify(error.as_ref()) });
preference!(FailureOfAny for Probe<E> where [?Sized],
    __classifier(_) -> Failure { Failure::unclassified() });

// The text of the error and all its sources, for `transient_messages` and records.
preference!(TextOfError for &&&&Probe<E> where [Error],
    __describer(error) -> String { chain::text(error) });
preference!(TextOfPointer for &&&Probe<E> where [std::ops::Deref<Target: Error>],
    __describer(error) -> String { chain::text(&&**error) });
preference!(TextOfDisplay for &&Probe<E> where [Display + ?Sized],
    __describer(error) -> String { error.to_string() });
preference!(TextOfDebug for &Probe<E> where [Debug + ?Sized],
    __describer(error) -> String { format!("{error:?}") });
preference!(TextOfAny for Probe<E> where [?Sized],
    __describer(_) -> String { String::new() });

/// The type of a field marked `#[classify(retry_after)]`.
#[diagnostic::on_unimplemented(
    message = "a `retry_after` field is a `Duration` or an `Option<Duration>`, not `{Self}`",
    label = "not a wait"
)]
pub trait Wait {
    /// The wait, if the server gave one.
    fn get(&self) -> Option<Duration>;
}

#[diagnostic::do_not_recommend]
impl<W: Copy + Into<Option<Duration>>> Wait for W {
    fn get(&self) -> Option<Duration> {
        (*self).into()
    }
}
