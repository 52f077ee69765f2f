//! A tonic client under `#[retry]`, against an HTTP/2 server that follows a script.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use bytes::{Buf, BufMut, Bytes};
use http::HeaderMap;
use http::uri::PathAndQuery;
use retry_runtime::{Class, Classify, Failure, retry};
use tokio::net::{TcpListener, TcpStream};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::Endpoint;
use tonic::{Code, Request, Status};

use crate::ClosedPort;

/// Messages are plain bytes, which spares the tests a protobuf compiler.
struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, item: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(item);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}

/// The message "done", with its five-byte gRPC prefix.
const DONE: &[u8] = b"\0\0\0\0\x04done";

/// What the server does once it has read a whole request.
#[derive(Clone, Copy, Debug)]
enum Reply {
    Done,
    Fail(Code, Option<&'static str>),
    Hang,
    Disconnect,
    /// Ends the stream, without trailers, after this many bytes of the message.
    CutShort(usize),
    Reset,
}

struct Server {
    endpoint: Endpoint,
    calls: Arc<AtomicUsize>,
}

impl Server {
    /// Gives the first caller this reply, and later ones `Done`.
    async fn start(first: Reply) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap())
            .parse()
            .unwrap();
        let calls = Arc::<AtomicUsize>::default();
        let counter = Arc::clone(&calls);
        tokio::spawn(async move {
            loop {
                let (stream, _) = listener.accept().await.unwrap();
                tokio::spawn(serve(stream, first, Arc::clone(&counter)));
            }
        });
        Self { endpoint, calls }
    }

    fn calls(&self) -> usize {
        self.calls.load(Ordering::SeqCst)
    }
}

async fn serve(stream: TcpStream, first: Reply, calls: Arc<AtomicUsize>) -> Result<(), h2::Error> {
    let mut connection = h2::server::handshake(stream).await?;
    let Some((request, mut respond)) = connection.accept().await.transpose()? else {
        return Ok(());
    };
    let driver = tokio::spawn(async move { while let Some(Ok(_)) = connection.accept().await {} });
    let mut body = request.into_body();
    while body.data().await.transpose()?.is_some() {}

    let head = http::Response::builder().header("content-type", "application/grpc");
    match if calls.fetch_add(1, Ordering::SeqCst) == 0 {
        first
    } else {
        Reply::Done
    } {
        Reply::Done => {
            let mut stream = respond.send_response(head.body(()).unwrap(), false)?;
            stream.send_data(Bytes::from_static(DONE), false)?;
            stream.send_trailers(HeaderMap::from_iter([(
                "grpc-status".parse().unwrap(),
                0.into(),
            )]))?;
        }
        Reply::Fail(code, pushback) => {
            let head = pushback.iter().fold(head, |head, wait| {
                head.header("grpc-retry-pushback-ms", *wait)
            });
            respond.send_response(
                head.header("grpc-status", code as i32).body(()).unwrap(),
                true,
            )?;
        }
        Reply::CutShort(length) => {
            let mut stream = respond.send_response(head.body(()).unwrap(), false)?;
            stream.send_data(Bytes::from_static(&DONE[..length]), true)?;
        }
        Reply::Hang => std::future::pending().await,
        Reply::Disconnect => {
            driver.abort();
            let _ = driver.await;
        }
        Reply::Reset => respond.send_reset(h2::Reason::INTERNAL_ERROR),
    }
    Ok(())
}

async fn call_once(endpoint: &Endpoint) -> Result<Bytes, Status> {
    let mut client = tonic::client::Grpc::new(endpoint.connect_lazy());
    client
        .ready()
        .await
        .map_err(|error| Status::from_error(error.into()))?;
    let request = Request::new(Bytes::from_static(b"pay 5"));
    Ok(client
        .unary(request, PathAndQuery::from_static("/bank.Bank/Pay"), Raw)
        .await?
        .into_inner())
}

#[retry(policy = "impatient_read")]
async fn read(endpoint: &Endpoint) -> Result<Bytes, Status> {
    call_once(endpoint).await
}

#[retry(policy = "impatient_write")]
async fn write(endpoint: &Endpoint, attempts: &mut u32) -> Result<Bytes, Status> {
    *attempts += 1;
    call_once(endpoint).await
}

#[tokio::test]
async fn a_refused_connection_is_retried_even_for_a_write() {
    let (closed, mut attempts) = (ClosedPort::new(), 0);
    let endpoint: Endpoint = closed.url().parse().unwrap();
    let status = write(&endpoint, &mut attempts).await.unwrap_err();
    assert_eq!((status.classify(), attempts), (Failure::unreachable(), 3));

    let eager = anyhow::Error::new(endpoint.connect().await.unwrap_err());
    assert_eq!(eager.classify(), Failure::unreachable());
}

#[tokio::test]
async fn an_ambiguous_failure_is_retried_only_when_idempotent() {
    for (reply, class) in [
        (Reply::Hang, Class::Timeout),
        (Reply::Disconnect, Class::Unavailable),
        (Reply::Reset, Class::Unavailable),
        (Reply::CutShort(DONE.len() - 2), Class::Unavailable),
        (Reply::CutShort(DONE.len()), Class::Unavailable),
        (Reply::Fail(Code::Unavailable, None), Class::Unavailable),
    ] {
        let server = Server::start(reply).await;
        assert_eq!(read(&server.endpoint).await.unwrap(), "done", "{reply:?}");
        assert_eq!(server.calls(), 2, "{reply:?}");

        let server = Server::start(reply).await;
        let status = write(&server.endpoint, &mut 0).await.unwrap_err();
        assert_eq!(
            (status.classify().class(), server.calls()),
            (class, 1),
            "{reply:?}: {status:?}"
        );
    }
}

#[tokio::test]
async fn tonics_own_timeout_is_a_timeout_though_its_code_is_cancelled() {
    let server = Server::start(Reply::Hang).await;
    let status = call_once(&server.endpoint.timeout(Duration::from_millis(50)))
        .await
        .unwrap_err();
    assert_eq!(
        (status.code(), status.classify()),
        (Code::Cancelled, Failure::timeout())
    );

    let as_a_server_sends_it = Status::cancelled(status.message());
    assert_eq!(as_a_server_sends_it.classify(), Failure::timeout());
}

#[tokio::test]
async fn codes_sent_by_the_server() {
    for (code, failure) in [
        (Code::ResourceExhausted, Failure::throttled()),
        (Code::Aborted, Failure::conflict()),
        (Code::DeadlineExceeded, Failure::timeout()),
        (Code::NotFound, Failure::missing()),
        (Code::Unauthenticated, Failure::permanent()),
        (Code::InvalidArgument, Failure::permanent()),
        (Code::Internal, Failure::permanent().with_perhaps_applied()),
        (Code::Cancelled, Failure::permanent().with_perhaps_applied()),
    ] {
        let server = Server::start(Reply::Fail(code, None)).await;
        let error = anyhow::Error::new(call_once(&server.endpoint).await.unwrap_err());
        assert_eq!(error.context("paying").classify(), failure, "{code:?}");
    }
}

#[tokio::test]
async fn pushback_delays_the_retry() {
    let server = Server::start(Reply::Fail(Code::ResourceExhausted, Some("200"))).await;
    let started = Instant::now();
    assert_eq!(write(&server.endpoint, &mut 0).await.unwrap(), "done");
    assert!(started.elapsed() >= Duration::from_millis(200));
}

#[tokio::test]
async fn a_negative_or_unreadable_pushback_forbids_the_retry() {
    for pushback in ["-1", "soon", "", "1.5", "2147483648"] {
        let server = Server::start(Reply::Fail(Code::Unavailable, Some(pushback))).await;
        let status = read(&server.endpoint).await.unwrap_err();
        assert!(status.classify().retry_forbidden(), "{pushback:?}");
        assert_eq!(server.calls(), 1, "{pushback:?}");
    }
}
