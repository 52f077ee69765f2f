//! `#[derive(Classify)]`.

use std::io::{self, ErrorKind};
use std::time::Duration;

use retry_runtime::{Class, Classify, Failure};

const SECOND: Duration = Duration::from_secs(1);

fn reset() -> io::Error {
    ErrorKind::ConnectionReset.into()
}

#[test]
fn every_class_has_an_attribute() {
    #[derive(Classify)]
    enum Error {
        #[classify(unreachable)]
        A,
        #[classify(throttled)]
        B(),
        #[classify(conflict)]
        C {},
        #[classify(unavailable)]
        D,
        #[classify(timeout)]
        E,
        #[classify(missing)]
        F,
        #[classify(permanent)]
        G,
        #[classify(unclassified)]
        H,
    }
    use Error::*;
    assert_eq!(
        [A, B(), C {}, D, E, F, G, H].map(|error| error.classify()),
        Class::ALL.map(Failure::new)
    );
}

#[test]
fn the_types_attribute_is_the_default_of_its_variants() {
    #[derive(Classify)]
    #[classify(permanent)]
    enum Error {
        BadKey,
        #[classify(throttled)]
        Busy,
        Io(#[classify(transparent)] io::Error),
    }
    assert_eq!(Error::BadKey.classify(), Failure::permanent());
    assert_eq!(Error::Busy.classify(), Failure::throttled());
    assert_eq!(Error::Io(reset()).classify(), Failure::unavailable());
}

#[test]
fn a_field_gives_the_servers_hint() {
    #[derive(Classify)]
    #[classify(throttled)]
    struct Busy(#[classify(retry_after)] Duration);

    #[derive(Classify)]
    struct Relayed {
        #[classify(transparent)]
        busy: Busy,
        #[classify(retry_after)]
        wait: Option<Duration>,
    }
    let hint = |wait| {
        Relayed {
            busy: Busy(SECOND),
            wait,
        }
        .classify()
        .retry_after()
    };
    assert_eq!(hint(Some(2 * SECOND)), Some(2 * SECOND));
    assert_eq!(hint(None), Some(SECOND));
}

#[test]
fn transparent_finds_the_source_among_several_fields() {
    #[derive(Debug, thiserror::Error, Classify)]
    #[classify(transparent)]
    enum Error {
        #[error("reading {path}")]
        Named {
            path: &'static str,
            source: io::Error,
        },
        #[error("reading {0}")]
        Marked(&'static str, #[source] io::Error),
        #[error(transparent)]
        Report(anyhow::Error),
        #[error(transparent)]
        Boxed(Box<Error>),
    }
    for error in [
        Error::Named {
            path: "a",
            source: reset(),
        },
        Error::Marked("a", reset()),
        Error::Report(anyhow::Error::new(reset()).context("reading")),
        Error::Boxed(Box::new(Error::Marked("a", reset()))),
    ] {
        assert_eq!(error.classify(), Failure::unavailable(), "{error:?}");
    }
}

#[test]
fn a_function_can_decide() {
    #[derive(Classify)]
    #[classify(with = Self::by_code)]
    struct Exit(i32);

    impl Exit {
        fn by_code(&self) -> Failure {
            if self.0 == 75 {
                Failure::unavailable()
            } else {
                Failure::permanent()
            }
        }
    }
    assert_eq!(
        [Exit(75).classify(), Exit(1).classify()],
        [Failure::unavailable(), Failure::permanent()]
    );
}

#[test]
fn generics_and_lifetimes() {
    #[derive(Classify)]
    #[classify(transparent)]
    enum Error<'a, E, const N: usize>
    where
        E: Send,
    {
        Owned(Box<E>),
        Borrowed(&'a io::Error),
    }
    type Concrete<'a> = Error<'a, Failure, 1>;
    assert_eq!(
        Concrete::Owned(Box::new(Failure::conflict())).classify(),
        Failure::conflict()
    );
    assert_eq!(
        Concrete::Borrowed(&reset()).classify(),
        Failure::unavailable()
    );
}

#[test]
fn an_empty_enum_derives() {
    #[derive(Classify)]
    enum Never {}
    assert_eq!(None::<Never>.map(|never| never.classify()), None);
}

mod hostile_surroundings {
    #![no_implicit_prelude]
    #![forbid(unsafe_code)]

    use ::retry_runtime as renamed;

    #[derive(renamed::Classify)]
    #[classify(crate = renamed, throttled)]
    pub struct Failure {
        #[classify(retry_after)]
        pub r#in: ::std::time::Duration,
    }
}

#[test]
fn the_expansion_needs_nothing_in_scope() {
    let failure = hostile_surroundings::Failure { r#in: SECOND }.classify();
    assert_eq!(failure, Failure::throttled().with_retry_after(SECOND));
}

#[test]
fn each_misuse_is_one_error() {
    trybuild::TestCases::new().compile_fail("tests/classify/ui/*.rs");
}
