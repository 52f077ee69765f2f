//! A future is at most 256 bytes larger than that of the same function without the attribute,
//! beyond the user's own values that it has to keep.

#![expect(clippy::too_many_arguments, reason = "that is what is measured")]

use std::future::pending;
use std::hint::black_box;
use std::path::Path;

use retry_runtime::{Class, Error, Limits, TimedOut, retry};
use retry_tests::Fault;
use tokio::sync::oneshot;
use tokio::task::yield_now;

const MAX_GROWTH: usize = 256;

struct Bulky(#[expect(dead_code, reason = "only its size matters")] [u64; 128]);

impl From<TimedOut> for Bulky {
    fn from(_: TimedOut) -> Self {
        Self([0; 128])
    }
}

async fn work<const BUFFER: usize, E>(arguments: impl Sized) -> Result<u64, E> {
    let buffer = [0_u8; BUFFER];
    yield_now().await;
    black_box((&buffer, arguments));
    Ok(0)
}

async fn decline<E>(_: &E) -> Option<Result<u64, E>> {
    None
}

/// Compares a method under `#[retry(policy = "three", $arguments)]` with a bare one.
macro_rules! check {
    (
        [$($arguments:tt)*] ($($receiver:tt)*) ($($name:ident: $type:ty = $value:expr),*)
        -> $inner:ty as $outer:ty $body:block keeping $kept:expr
    ) => {{
        struct Client(String);
        impl Client {
            #[allow(unused_variables, reason = "a parameter may serve only the attribute")]
            async fn bare($($receiver)*, $($name: $type),*) -> Result<u64, $inner> $body

            #[retry(policy = "three", $($arguments)*)]
            async fn retried($($receiver)*, $($name: $type),*) -> Result<u64, $outer> $body
        }
        let bare = size_of_val(&Client(String::new()).bare($($value),*));
        let retried = size_of_val(&Client(String::new()).retried($($value),*));
        let shape = stringify!([$($arguments)*] ($($receiver)*, $($type),*) -> $outer);
        assert!(retried <= bare + MAX_GROWTH + $kept, "{bare} and {retried} bytes: {shape}");
    }};
}

/// Small and large bodies and errors. `$kept` is the size of an error that the call must hold.
macro_rules! check_bodies {
    ($arguments:tt $receiver:tt $params:tt => $used:expr, keeping |$error:ident| $kept:expr) => {
        check_bodies!(@ $arguments $receiver $params => $used, $error $kept, 0, Fault, Fault);
        check_bodies!(@ $arguments $receiver $params => $used, $error $kept, 4096, Fault, Fault);
        check_bodies!(@ $arguments $receiver $params => $used, $error $kept, 0, Bulky, Bulky);
        check_bodies!(@ $arguments $receiver $params => $used, $error $kept, 64, Bulky, Error<Bulky>);
    };
    (@ $arguments:tt $receiver:tt $params:tt => $used:expr, $error:ident $kept:expr,
        $buffer:literal, $inner:ty, $outer:ty) => {
        check!($arguments $receiver $params -> $inner as $outer {
            work::<$buffer, $inner>($used).await
        } keeping {
            let $error = size_of::<$outer>();
            $kept
        })
    };
}

/// No parameter but the receiver, then seven more by value, by reference and of every kind.
macro_rules! check_parameters {
    ($arguments:tt, keeping |$error:ident| $kept:expr) => {
        check_bodies!($arguments (&self) () => &self.0, keeping |$error| $kept);
        check_bodies!($arguments (self) (
            a: String = String::new(), b: Vec<u8> = vec![], c: u64 = 0, d: [u8; 300] = [0; 300],
            e: bool = true, f: Option<String> = None, g: u128 = 0
        ) => (&self.0, &a, &b, &c, &d, &e, &f, &g), keeping |$error| $kept);
        check_bodies!($arguments (&self) (
            a: &str = "", b: &str = "", c: &[u8] = &[], d: &Path = Path::new(""),
            e: &dyn Fn() = &|| (), f: &str = "", g: &u64 = &0
        ) => (&self.0, &a, &b, &c, &d, &e, &f, &g), keeping |$error| $kept);
        check_bodies!($arguments (&mut self) (
            a: &str = "", b: String = String::new(), c: u32 = 0, d: &mut Vec<u8> = &mut vec![],
            e: &[u8] = &[], f: Option<u64> = None, g: &u64 = &0
        ) => (&mut self.0, &a, &b, &c, &d, &e, &f, &g), keeping |$error| $kept);
    };
}

#[test]
fn without_optional_arguments() {
    check_parameters!([], keeping | _error | 0);
}

#[test]
fn with_arguments_that_keep_nothing() {
    check_parameters!(
        [
            limits = Limits::new().max_attempts(2),
            classify = |_| Class::Throttled,
            on_retry = |_, _, _| (),
            idempotent = false
        ],
        keeping | _error | 0
    );
}

/// The last error is kept through a wait that may be cancelled, and a fallback that may decline.
#[test]
fn with_every_argument() {
    check_parameters!(
        [
            limits = Limits::new().max_attempts(2),
            classify = |_| Class::Throttled,
            on_retry = |_, _, _| (),
            cancel_on = pending::<()>(),
            fallback = |error| decline(error)
        ],
        keeping | error | error
    );
}

#[test]
fn with_a_signal_and_copies() {
    check!([limits = Limits::new(), cancel_on = stop, clone(a, b), keep(c)] (&mut self) (
        a: String = String::new(), b: Vec<u8> = vec![], c: u64 = 0, d: &str = "", e: &str = "",
        f: u8 = 0, stop: oneshot::Receiver<()> = oneshot::channel().1
    ) -> Fault as Fault {
        work::<0, Fault>((&mut self.0, &a, &b, &c, &d, &e, &f)).await
    } keeping size_of::<(String, Vec<u8>)>());
}

/// A bare function keeps no parameter that it has passed on, but the next attempt needs them.
#[test]
fn with_parameters_that_are_passed_on() {
    check!([limits = Limits::new()] (&self) (
        a: &str = "", b: &str = "", c: &[u8] = &[], d: u64 = 0, e: u64 = 0, f: &u8 = &0, g: u8 = 0
    ) -> Fault as Fault {
        work::<0, Fault>((&self.0, a, b, c, d, e, f, g)).await
    } keeping size_of::<(&Client, &str, &str, &[u8], u64, u64, &u8, u8)>());
}
