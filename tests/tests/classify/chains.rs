//! The built-in classifier on chains of sources.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use retry_runtime::{Class, Classify, ClassifyAs, Failure, TimedOut, classify};

type BoxError = Box<dyn Error + Send + Sync>;

#[derive(Debug, thiserror::Error, Classify)]
#[error("slow down")]
#[classify(throttled)]
struct Busy;

/// An error that nothing recognises, with a source.
#[derive(Debug, thiserror::Error)]
#[error("while working")]
struct Wrapper<E>(#[source] E);

#[test]
fn io_kinds() {
    for (kind, failure) in [
        (ErrorKind::ConnectionRefused, Failure::unreachable()),
        (
            ErrorKind::HostUnreachable,
            Failure::unreachable().with_perhaps_applied(),
        ),
        (ErrorKind::ConnectionReset, Failure::unavailable()),
        (ErrorKind::UnexpectedEof, Failure::unavailable()),
        (ErrorKind::WouldBlock, Failure::timeout()),
        (ErrorKind::Deadlock, Failure::conflict()),
        (ErrorKind::NotFound, Failure::missing()),
        (ErrorKind::PermissionDenied, Failure::permanent()),
        (ErrorKind::Other, Failure::unclassified()),
    ] {
        assert_eq!(io::Error::from(kind).classify(), failure, "{kind:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_lookup_is_unreachable() {
    use std::net::ToSocketAddrs;

    // The resolver refuses an empty name without asking the network.
    assert_eq!(
        ("", 80).to_socket_addrs().unwrap_err().classify(),
        Failure::unreachable()
    );
}

#[test]
fn a_derived_error_is_found_under_every_wrapper() {
    let wrapped: [BoxError; 7] = [
        Busy.into(),
        Wrapper(Wrapper(Busy)).into(),
        Wrapper(Box::new(Busy)).into(),
        Wrapper(Arc::new(Busy)).into(),
        Wrapper(Arc::new(Busy) as Arc<dyn Error + Send + Sync>).into(),
        io::Error::other(io::Error::other(Busy)).into(),
        anyhow::Error::new(Busy).context("listing").into(),
    ];
    for error in wrapped {
        assert_eq!(error.classify(), Failure::throttled(), "{error:?}");
        let report = anyhow::Error::from_boxed(error).context("rendering");
        assert_eq!(report.classify(), Failure::throttled(), "{report:?}");
    }
}

#[test]
fn the_outermost_recognised_error_decides() {
    #[derive(Debug, thiserror::Error, Classify)]
    #[error("gave up")]
    #[classify(permanent)]
    struct GaveUp(#[source] Busy);

    assert_eq!(classify(&Wrapper(GaveUp(Busy))), Failure::permanent());
}

#[test]
fn an_instance_of_a_generic_error_can_be_registered() {
    #[derive(Debug, thiserror::Error, Classify)]
    #[error("lost to {0}")]
    #[classify(conflict)]
    struct Lost<T>(T);
    retry_runtime::register!(Lost<u8>);

    assert_eq!(classify(&Lost(1_u8)), Failure::conflict());
    assert_eq!(classify(&Lost(1_u16)), Failure::unclassified());
}

#[test]
fn an_error_that_is_its_own_source_is_unclassified() {
    #[derive(Debug)]
    struct Loop;
    impl std::fmt::Display for Loop {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("again")
        }
    }
    impl Error for Loop {
        fn source(&self) -> Option<&(dyn Error + 'static)> {
            Some(self)
        }
    }
    assert_eq!(classify(&Loop), Failure::unclassified());
}

#[test]
fn an_ad_hoc_class_overrides_the_errors_own_and_keeps_the_error() {
    let error = Err::<(), _>(Busy)
        .classify_as(Class::Permanent)
        .unwrap_err();
    assert_eq!(error.to_string(), "slow down");
    assert!(error.get_ref().is::<Busy>());
    assert_eq!(classify(&Wrapper(error)), Failure::permanent());
}

#[tokio::test(start_paused = true)]
async fn timeouts() {
    let timed_out = TimedOut::new(Duration::from_millis(300));
    assert_eq!(timed_out.to_string(), "attempt timed out after 300ms");
    assert_eq!(classify(&Wrapper(timed_out)), Failure::timeout());
    assert_eq!(io::Error::from(timed_out).kind(), ErrorKind::TimedOut);

    let elapsed = tokio::time::timeout(Duration::ZERO, std::future::pending::<()>()).await;
    assert_eq!(classify(&Wrapper(elapsed.unwrap_err())), Failure::timeout());
}
