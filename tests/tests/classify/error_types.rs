//! `#[retry]` reads an error of any type, by its class or by its text.

use std::error::Error;
use std::io::{self, ErrorKind};

use retry_runtime::{Classify, retry};

#[derive(Debug, thiserror::Error, Classify)]
#[error("slow down")]
#[classify(throttled)]
struct Busy;

#[derive(Debug, thiserror::Error)]
#[error("while working")]
struct Foreign(#[source] io::Error);

/// Like `eyre::Report` without its feature: no `Error` itself, but a way to one.
struct Report(Box<dyn Error>);

impl AsRef<dyn Error> for Report {
    fn as_ref(&self) -> &(dyn Error + 'static) {
        &*self.0
    }
}

/// How many attempts a function makes that always fails with this error.
macro_rules! attempts {
    ($error:expr => $type:ty) => {{
        #[retry(policy = "classified")]
        fn fail(attempts: &mut u32) -> Result<(), $type> {
            *attempts += 1;
            Err($error)
        }
        let mut attempts = 0;
        assert!(fail(&mut attempts).is_err());
        attempts
    }};
}

#[test]
fn a_transient_error_is_retried_in_every_container() {
    assert_eq!(attempts!(Busy => Busy), 3);
    assert_eq!(attempts!(io::Error::other(Busy) => io::Error), 3);
    assert_eq!(attempts!(Busy.into() => Box<dyn Error>), 3);
    assert_eq!(attempts!(Busy.into() => Box<dyn Error + Send + Sync>), 3);
    assert_eq!(
        attempts!(anyhow::Error::new(Busy).context("listing") => anyhow::Error),
        3
    );
    assert_eq!(attempts!(Report(Busy.into()) => Report), 3);
    assert_eq!(
        attempts!(Foreign(ErrorKind::BrokenPipe.into()) => Foreign),
        3
    );
    assert_eq!(
        attempts!(Foreign(ErrorKind::BrokenPipe.into()) => retry_runtime::Error<Foreign>),
        3
    );
}

#[test]
fn an_unrecognised_error_makes_one_attempt() {
    struct Opaque;
    assert_eq!(attempts!(Opaque => Opaque), 1);
    assert_eq!(attempts!("no" => &'static str), 1);
    assert_eq!(attempts!(anyhow::anyhow!("no") => anyhow::Error), 1);
    assert_eq!(attempts!(Foreign(io::Error::other("no")) => Foreign), 1);
}

#[test]
fn a_transient_message_is_found_anywhere_in_the_chain() {
    #[derive(Debug)]
    enum Code {
        Overloaded,
    }
    const TEXT: &str = "the model is OVERLOADED";
    assert_eq!(attempts!(TEXT.to_owned() => String), 3);
    assert_eq!(attempts!(Code::Overloaded => Code), 3);
    assert_eq!(attempts!(Foreign(io::Error::other(TEXT)) => Foreign), 3);
    assert_eq!(
        attempts!(Foreign(io::Error::other(TEXT)).into() => Box<dyn Error>),
        3
    );
    assert_eq!(
        attempts!(anyhow::anyhow!(TEXT).context("planning") => anyhow::Error),
        3
    );
}

#[test]
fn a_generic_error_is_read_by_its_bound() {
    #[retry(policy = "classified")]
    fn by_trait<E: Classify>(error: fn() -> E, attempts: &mut u32) -> Result<(), E> {
        *attempts += 1;
        Err(error())
    }
    #[retry(policy = "classified")]
    fn by_chain<E: Error + 'static>(error: fn() -> E, attempts: &mut u32) -> Result<(), E> {
        *attempts += 1;
        Err(error())
    }
    let mut attempts = 0;
    by_trait(|| Busy, &mut attempts).unwrap_err();
    by_chain(|| Busy, &mut attempts).unwrap_err();
    assert_eq!(attempts, 6);
}
