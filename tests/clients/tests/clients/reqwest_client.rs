//! reqwest under `#[retry]`.

use std::time::{Duration, Instant};

use reqwest::redirect::Policy;
use retry_runtime::http::{Client, HttpError, error_for_status};
use retry_runtime::{Class, Classify, Failure, retry};

use crate::ClosedPort;
use crate::http_server::{Reply, Server, ok, reply};

fn builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy()
}

fn client() -> Client {
    Client::new(builder()).unwrap()
}

async fn get_once(url: &str) -> Result<String, HttpError> {
    let http = client();
    Ok(http.send(http.get(url)).await?.text().await?)
}

async fn post_once(url: &str) -> Result<String, HttpError> {
    let http = client();
    Ok(http
        .send(http.post(url).body("pay 5"))
        .await?
        .text()
        .await?)
}

#[retry(policy = "read")]
async fn get(url: &str) -> Result<String, HttpError> {
    get_once(url).await
}

#[retry(policy = "write")]
async fn post(url: &str, attempts: &mut u32) -> Result<String, HttpError> {
    *attempts += 1;
    post_once(url).await
}

/// As most code is written: a plain client, and its errors in an `anyhow::Error`.
#[retry(policy = "write")]
async fn post_plainly(url: &str) -> anyhow::Result<()> {
    builder()
        .build()?
        .post(url)
        .body("pay 5")
        .send()
        .await?
        .error_for_status()?;
    Ok(())
}

fn redirect(status: u16, location: &str) -> Reply {
    reply(status, &[&format!("location: {location}")], "")
}

fn cut_short() -> Reply {
    Reply::Close("HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\n[1, 2".to_owned())
}

#[tokio::test]
async fn a_refused_connection_is_retried_even_for_a_post() {
    let (closed, mut attempts) = (ClosedPort::new(), 0);
    let error = post(&closed.url(), &mut attempts).await.unwrap_err();
    assert_eq!((error.classify(), attempts), (Failure::unreachable(), 3));
    assert!(error.reqwest_error().unwrap().is_connect());
}

#[tokio::test]
async fn a_failed_lookup_is_unreachable() {
    struct NoNames;
    impl reqwest::dns::Resolve for NoNames {
        fn resolve(&self, _: reqwest::dns::Name) -> reqwest::dns::Resolving {
            Box::pin(async { Err("no such name".into()) })
        }
    }
    let http = Client::new(builder().dns_resolver(NoNames)).unwrap();
    let error = http
        .send(http.get("http://service.invalid/"))
        .await
        .unwrap_err();
    assert_eq!(error.classify(), Failure::unreachable());
}

#[tokio::test]
async fn a_body_cut_short_is_retried_only_when_idempotent() {
    let server = Server::start([cut_short(), ok()]).await;
    assert_eq!(get(&server.url).await.unwrap(), "done");

    let server = Server::start([cut_short(), ok()]).await;
    let error = post(&server.url, &mut 0).await.unwrap_err();
    assert_eq!(error.classify().class(), Class::Unavailable);
    assert_eq!(server.requests(), ["POST"]);
}

#[tokio::test]
async fn cut_json_is_transient_and_wrong_json_is_permanent() {
    let server = Server::start([cut_short(), reply(200, &[], "[1, 2")]).await;
    for class in [Class::Unavailable, Class::Permanent] {
        let response = client().get(&server.url).send().await.unwrap();
        let failure = response.json::<Vec<u8>>().await.unwrap_err().classify();
        assert_eq!(failure, Failure::new(class).with_perhaps_applied());
    }
}

#[tokio::test]
async fn a_hang_is_cut_off_and_retried() {
    #[retry(policy = "impatient_read")]
    async fn get(url: &str) -> Result<String, HttpError> {
        get_once(url).await
    }
    let server = Server::start([Reply::Hang(String::new()), ok()]).await;
    assert_eq!(get(&server.url).await.unwrap(), "done");
    assert_eq!(server.requests(), ["GET", "GET"]);
}

#[tokio::test]
async fn reqwests_own_timeout_is_a_timeout() {
    let server = Server::start([Reply::Hang(String::new())]).await;
    let http = client();
    let error = http
        .send(http.get(&server.url).timeout(Duration::from_millis(50)))
        .await;
    assert_eq!(error.unwrap_err().classify(), Failure::timeout());
}

#[tokio::test]
async fn a_post_that_was_applied_and_never_answered_is_sent_once() {
    #[retry(policy = "impatient_write")]
    async fn post(url: &str) -> Result<String, HttpError> {
        post_once(url).await
    }
    for (silence, class) in [
        (Reply::Hang(String::new()), Class::Timeout),
        (Reply::Close(String::new()), Class::Unavailable),
    ] {
        let server = Server::start([silence, ok()]).await;
        assert_eq!(
            post(&server.url).await.unwrap_err().classify().class(),
            class
        );
        assert_eq!(server.requests(), ["POST"]);
    }
}

#[tokio::test]
async fn a_post_redirected_to_a_closed_port_is_sent_once() {
    let closed = ClosedPort::new();
    for status in [301, 302, 303, 307, 308] {
        let server = Server::start([redirect(status, &closed.url())]).await;
        let error = post(&server.url, &mut 0).await.unwrap_err();
        assert_eq!(
            error.classify(),
            Failure::unreachable().with_perhaps_applied()
        );
        assert_eq!(server.requests(), ["POST"], "{status}");

        post_plainly(&server.url).await.unwrap_err();
        assert_eq!(server.requests(), ["POST", "POST"], "{status}");
    }
}

#[tokio::test]
async fn a_get_redirected_to_a_closed_port_is_retried() {
    let closed = ClosedPort::new();
    let server = Server::start([redirect(302, &closed.url()), ok()]).await;
    assert_eq!(get(&server.url).await.unwrap(), "done");
}

#[tokio::test]
async fn a_post_redirected_to_its_own_url_and_throttled_there_is_sent_once() {
    let script = [redirect(303, "/"), reply(429, &[], ""), ok()];
    let server = Server::start(script.clone()).await;
    assert_eq!(
        post(&server.url, &mut 0)
            .await
            .unwrap_err()
            .classify()
            .class(),
        Class::Throttled
    );
    assert_eq!(server.requests(), ["POST", "GET"]);

    let server = Server::start(script).await;
    post_plainly(&server.url).await.unwrap_err();
    assert_eq!(server.requests(), ["POST", "GET"]);
}

#[tokio::test]
async fn a_redirected_post_is_not_sent_to_the_fallback() {
    #[retry(policy = "write", fallback = post_once(spare))]
    async fn post(url: &str, spare: &str) -> Result<String, HttpError> {
        post_once(url).await
    }
    let closed = ClosedPort::new();
    let server = Server::start([redirect(303, &closed.url())]).await;
    let spare = Server::start([ok()]).await;
    post(&server.url, &spare.url).await.unwrap_err();
    assert!(spare.requests().is_empty());
    assert_eq!(post(&closed.url(), &spare.url).await.unwrap(), "done");
}

/// The same holds when the `reqwest` feature is off, or the error is from another version.
#[tokio::test]
async fn a_reqwest_error_that_cannot_be_downcast_gets_the_same_verdict() {
    #[derive(Debug, thiserror::Error)]
    #[error(transparent)]
    struct Opaque(reqwest::Error);

    async fn compare(request: reqwest::RequestBuilder, expected: Failure) {
        let exchange = async { request.send().await?.error_for_status()?.bytes().await };
        let error = exchange.await.unwrap_err();
        assert_eq!(error.classify(), expected, "{error:?}");
        assert_eq!(retry_runtime::classify(&Opaque(error)), expected);
    }
    let closed = ClosedPort::new();
    compare(
        client().get(closed.url()),
        Failure::unreachable().with_perhaps_applied(),
    )
    .await;
    for (reply, expected) in [
        (
            reply(429, &[], ""),
            Failure::throttled().with_perhaps_applied(),
        ),
        (reply(503, &[], ""), Failure::unavailable()),
        (reply(404, &[], ""), Failure::missing()),
        (reply(401, &[], ""), Failure::permanent()),
        (Reply::Close(String::new()), Failure::unavailable()),
        (cut_short(), Failure::unavailable()),
    ] {
        compare(client().get(Server::start([reply]).await.url), expected).await;
    }
    for sent in ["", "HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\n"] {
        let server = Server::start([Reply::Hang(sent.to_owned())]).await;
        compare(
            client().get(server.url).timeout(Duration::from_millis(100)),
            Failure::timeout(),
        )
        .await;
    }
}

#[tokio::test]
async fn the_clients_redirect_policy_is_obeyed() {
    let server = Server::start([redirect(302, "/again")]).await;
    let http = Client::with_redirect_policy(builder(), Policy::none()).unwrap();
    assert_eq!(
        http.send(http.get(&server.url)).await.unwrap().status(),
        302
    );

    let endless = get(&server.url).await.unwrap_err();
    assert_eq!(
        endless.classify(),
        Failure::permanent().with_perhaps_applied()
    );
}

#[tokio::test]
async fn a_throttled_post_waits_for_each_form_of_hint() {
    let sent = "date: Sun, 06 Nov 1994 08:49:36 GMT";
    let mut calls = tokio::task::JoinSet::new();
    for hint in [
        "retry-after: 1",
        "retry-after-ms: 1000",
        "retry-after: Sun, 06 Nov 1994 08:49:37 GMT",
        "retry-after: Sunday, 06-Nov-94 08:49:37 GMT",
        "retry-after: Sun Nov  6 08:49:37 1994",
    ] {
        calls.spawn(async move {
            let server = Server::start([reply(429, &[sent, hint], ""), ok()]).await;
            let started = Instant::now();
            assert_eq!(post(&server.url, &mut 0).await.unwrap(), "done");
            assert!(started.elapsed() >= Duration::from_secs(1), "{hint}");
        });
    }
    calls.join_all().await;
}

#[tokio::test]
async fn an_enormous_hint_ends_the_call_at_once() {
    #[retry(policy = "no_deadline")]
    async fn get_without_deadline(url: &str) -> Result<String, HttpError> {
        get_once(url).await
    }
    for value in [
        "18446744073709551615",
        &"9".repeat(400),
        "Fri, 31 Dec 9999 23:59:59 GMT",
    ] {
        let server = Server::start([reply(429, &[&format!("retry-after: {value}")], "")]).await;
        assert_eq!(get(&server.url).await.unwrap_err().status().unwrap(), 429);
        assert_eq!(
            get_without_deadline(&server.url)
                .await
                .unwrap_err()
                .status()
                .unwrap(),
            429
        );
        assert_eq!(server.requests().len(), 2, "{value}");
    }
}

#[tokio::test]
async fn a_malformed_hint_leaves_the_policys_own_wait() {
    let server = Server::start([reply(503, &["retry-after: -1"], ""), ok()]).await;
    assert_eq!(get(&server.url).await.unwrap(), "done");
}

#[tokio::test]
async fn a_permanent_status_or_the_servers_refusal_makes_one_attempt() {
    for refusal in [
        reply(401, &[], ""),
        reply(404, &[], ""),
        reply(503, &["x-should-retry: false"], ""),
    ] {
        let server = Server::start([refusal, ok()]).await;
        get(&server.url).await.unwrap_err();
        assert_eq!(server.requests(), ["GET"]);
    }
}

#[tokio::test]
async fn the_error_keeps_the_response_but_prints_no_secret() {
    let headers = ["retry-after: 7", "set-cookie: secret"];
    let server = Server::start([reply(429, &headers, "insufficient_quota\n")]).await;
    let response = client()
        .get(format!("{}v1?key=secret", server.url))
        .send()
        .await
        .unwrap();
    let error = error_for_status(response).await.unwrap_err();

    let wait = Duration::from_secs(7);
    assert_eq!(
        error.classify(),
        Failure::throttled()
            .with_retry_after(wait)
            .with_perhaps_applied()
    );
    assert_eq!(error.headers().unwrap()["set-cookie"], "secret");
    assert_eq!(error.body(), b"insufficient_quota\n");
    let message = format!(
        "HTTP 429 Too Many Requests from {}v1: insufficient_quota",
        server.url
    );
    assert_eq!(error.to_string(), message);
    assert!(!format!("{error:?}").contains("secret"));
}

#[tokio::test]
async fn a_connection_error_prints_no_query() {
    let server = Server::start([Reply::Close(String::new())]).await;
    let url = format!("{}v1?key=secret", server.url);
    let error = get_once(&url).await.unwrap_err();
    let printed = format!("{error} {error:?}");
    assert!(printed.contains("/v1") && !printed.contains("secret"));
}

#[tokio::test]
async fn a_huge_or_stalled_error_body_does_not_change_the_verdict() {
    let stalled = Reply::Hang("HTTP/1.1 429 \r\ncontent-length: 100\r\n\r\nslow".to_owned());
    let server = Server::start([reply(429, &[], &"x".repeat(1 << 20)), stalled]).await;
    for kept in [64 * 1024, "slow".len()] {
        let error = get_once(&server.url).await.unwrap_err();
        assert_eq!(
            (error.classify(), error.body().len()),
            (Failure::throttled(), kept)
        );
    }
}

#[tokio::test]
async fn a_bad_url_or_a_server_that_speaks_no_http_is_permanent() {
    assert_eq!(
        get_once("not a url").await.unwrap_err().classify(),
        Failure::permanent()
    );
    let server = Server::start([Reply::Close("220 mail ready\r\n".to_owned())]).await;
    assert_eq!(
        get_once(&server.url).await.unwrap_err().classify().class(),
        Class::Permanent
    );
}

#[tokio::test]
async fn the_verdict_survives_anyhow_and_eyre() {
    let server = Server::start([reply(429, &["retry-after: 7"], "")]).await;
    let expected = Failure::throttled().with_retry_after(Duration::from_secs(7));
    let fail = async || get_once(&server.url).await.unwrap_err();
    assert_eq!(
        anyhow::Error::new(fail().await)
            .context("listing")
            .classify(),
        expected
    );
    assert_eq!(
        eyre::Report::new(fail().await)
            .wrap_err("listing")
            .classify(),
        expected
    );
    let boxed: Box<dyn std::error::Error + Send + Sync> = fail().await.into();
    assert_eq!(eyre::eyre!(boxed).wrap_err("listing").classify(), expected);
}
