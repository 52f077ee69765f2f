//! What each crate really does, against what the checker says of the same source.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{LazyLock, Once};

use catalogue_tests::*;
use serde_json::Value;

/// The attempts of one call.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Count {
    Exactly(u64),
    Unbounded,
    /// The checker sees an owner, but cannot read its count.
    Unknown,
}

static OWNERS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let output = Command::new(env!("CARGO"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args([
            "run",
            "--quiet",
            "--manifest-path=../../retry-check/Cargo.toml",
        ])
        .args(["--", "owners", "--format=json"])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    report["owners"].as_array().unwrap().clone()
});

/// What the checker reports for a function of this package. Without an owner, it makes one attempt.
fn reported(function: &str) -> Count {
    let path = format!("catalogue_tests::{}", function.replace(' ', ""));
    let owners: Vec<_> = OWNERS
        .iter()
        .filter(|owner| owner["function"] == *path)
        .collect();
    match owners[..] {
        [] => Count::Exactly(1),
        [owner] if owner["unbounded"] == true => Count::Unbounded,
        [owner] => owner["attempts"]
            .as_u64()
            .map_or(Count::Unknown, Count::Exactly),
        _ => panic!("one call has several owners: {owners:#?}"),
    }
}

async fn against_operation<T>(call: impl AsyncFnOnce(&Operation) -> T) -> Count {
    let operation = Operation::default();
    call(&operation).await;
    match operation.attempts() {
        Operation::PATIENCE => Count::Unbounded,
        attempts => Count::Exactly(attempts),
    }
}

/// Gives `call` the address of a server on loopback that answers every request with 503.
async fn against_server<T>(call: impl AsyncFnOnce(&str) -> T) -> Count {
    static TLS: Once = Once::new();
    #[allow(
        deprecated,
        reason = "no connection uses TLS, and ring is the quickest provider to build"
    )]
    TLS.call_once(|| {
        rustls::crypto::ring::default_provider()
            .install_default()
            .unwrap()
    });

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    against_operation(async |operation| {
        let operation = operation.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming() {
                let _counted = operation.attempt();
                refuse(&connection.unwrap());
            }
        });
        call(&url).await
    })
    .await
}

fn refuse(mut connection: &TcpStream) {
    let mut request = BufReader::new(connection);
    let head = request
        .by_ref()
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty());
    let length_in = |line: String| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    };
    let length = head.filter_map(length_in).last().unwrap_or(0);
    request.read_exact(&mut vec![0; length]).unwrap();
    let answer =
        "HTTP/1.1 503 Service Unavailable\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";
    connection.write_all(answer.as_bytes()).unwrap();
}

/// One test for each line: the function really makes this count, and the checker reports it.
macro_rules! agree {
    ($($test:ident: $against:ident($function:path) => $count:expr;)*) => {$(
        #[tokio::test(start_paused = true)]
        async fn $test() {
            assert_eq!($against($function).await, $count, "the real crate");
            assert_eq!(reported(stringify!($function)), $count, "the checker");
        }
    )*};
}

agree! {
    backon_by_default: against_operation(with_backon::by_default) => Count::Exactly(4);
    backon_with_a_count: against_operation(with_backon::with_a_count) => Count::Exactly(6);
    backon_switched_off: against_operation(with_backon::switched_off) => Count::Exactly(1);
    backon_without_limit: against_operation(with_backon::without_limit) => Count::Unbounded;

    tokio_retry_by_default: against_operation(with_tokio_retry::by_default) => Count::Unbounded;
    tokio_retry_with_a_count: against_operation(with_tokio_retry::with_a_count) => Count::Exactly(6);
    tokio_retry_switched_off: against_operation(with_tokio_retry::switched_off) => Count::Exactly(1);

    tower_without_the_layer: against_operation(with_tower::without_the_layer) => Count::Exactly(1);

    reqwest_without_the_layer: against_server(with_reqwest_retry::without_the_layer) => Count::Exactly(1);
    reqwest_with_a_count: against_server(with_reqwest_retry::with_a_count) => Count::Exactly(6);
    reqwest_switched_off: against_server(with_reqwest_retry::switched_off) => Count::Exactly(1);

    object_store_by_default: against_server(with_object_store::by_default) => Count::Exactly(11);
    object_store_with_a_count: against_server(with_object_store::with_a_count) => Count::Exactly(6);
    object_store_switched_off: against_server(with_object_store::switched_off) => Count::Exactly(1);

    aws_by_default: against_server(with_aws::by_default) => Count::Exactly(3);
    aws_with_a_count: against_server(with_aws::with_a_count) => Count::Exactly(5);
    aws_switched_off: against_server(with_aws::switched_off) => Count::Exactly(1);
}

#[tokio::test]
async fn tower_retries_as_its_policy_decides_and_the_checker_does_not_guess() {
    assert_eq!(
        against_operation(with_tower::with_a_policy).await,
        Count::Exactly(6)
    );
    assert_eq!(reported("with_tower::with_a_policy"), Count::Unknown);
}
