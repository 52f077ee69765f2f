//! Picks, at compile time, the best way to read an error of any type. For macro expansions only.
//!
//! Method lookup strips one reference at a time from `&&&&Probe(error)` and takes the first trait
//! whose bounds hold, so the traits below are in order of preference. This is how `anyhow::Error`
//! and `eyre::Report` are read without depending on either crate.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::time::Duration;

use super::{Classify, Failure, chain};

/// The [`Failure`] of a `&E`, for any `E` whose type is already known at this point.
#[doc(hidden)]
#[macro_export]
macro_rules! __failure_of {
    ($error:expr) => {{
        #[allow(unused_imports)]
        use $crate::__classify::dispatch::{
            FailureOfAny as _, FailureOfClassify as _, FailureOfError as _, FailureOfReport as _,
        };
        (&&&&$crate::__classify::dispatch::Probe($error)).__failure()
    }};
}

/// The text of a `&E` and all its sources as a `String`, for `transient_messages`.
#[doc(hidden)]
#[macro_export]
macro_rules! __text_of {
    ($error:expr) => {{
        #[allow(unused_imports)]
        use $crate::__classify::dispatch::{
            TextOfAny as _, TextOfDebug as _, TextOfDisplay as _, TextOfError as _,
            TextOfPointer as _,
        };
        (&&&&&$crate::__classify::dispatch::Probe($error)).__text()
    }};
}

/// The error being read.
pub struct Probe<'a, E: ?Sized>(pub &'a E);

macro_rules! preference {
    ($name:ident for $probe:ty where [$($bound:tt)*], $method:ident($error:pat_param) -> $output:ty $body:block) => {
        #[doc = concat!("Reads an error that is `", stringify!($($bound)*), "`.")]
        pub trait $name {
            /// Reads the error.
            fn $method(&self) -> $output;
        }

        impl<E: $($bound)*> $name for $probe {
            fn $method(&self) -> $output {
                let $error = self.0;
                $body
            }
        }
    };
}

preference!(FailureOfClassify for &&&Probe<'_, E> where [Classify + ?Sized],
    __failure(error) -> Failure { error.classify() });
preference!(FailureOfError for &&Probe<'_, E> where [Error + 'static],
    __failure(error) -> Failure { chain::classify(error) });
preference!(FailureOfReport for &Probe<'_, E> where [AsRef<dyn Error>],
    __failure(error) -> Failure { chain::classify(error.as_ref()) });
preference!(FailureOfAny for Probe<'_, E> where [?Sized],
    __failure(_) -> Failure { Failure::unclassified() });

preference!(TextOfError for &&&&Probe<'_, E> where [Error],
    __text(error) -> String { chain::text(error) });
preference!(TextOfPointer for &&&Probe<'_, E> where [std::ops::Deref<Target: Error>],
    __text(error) -> String { chain::text(&&**error) });
preference!(TextOfDisplay for &&Probe<'_, E> where [Display + ?Sized],
    __text(error) -> String { error.to_string() });
preference!(TextOfDebug for &Probe<'_, E> where [Debug + ?Sized],
    __text(error) -> String { format!("{error:?}") });
preference!(TextOfAny for Probe<'_, E> where [?Sized],
    __text(_) -> String { String::new() });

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
