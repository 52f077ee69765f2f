//! Sends a request and knows whether it was redirected.

use std::cell::Cell;
use std::ops::Deref;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, RequestBuilder, Response};

use super::HttpError;
use super::error::Rejection;
use super::reqwest::Redirect;

/// An error's body is only an explanation, so a huge or stalled one must not hold up the verdict.
const MAX_BODY: usize = 64 * 1024;
const BODY_TIMEOUT: Duration = Duration::from_secs(2);

tokio::task_local! {
    /// Set by the redirect policy, which reqwest calls while the request's future is polled.
    static REDIRECT: Cell<Redirect>;
}

/// A `reqwest::Client` whose failures say whether the request can have taken effect.
///
/// A refused connection or a 429 proves that nothing happened only if it was not the second hop of
/// a redirect, and reqwest tells that to no one but the client's redirect policy. This client
/// listens there. It dereferences to `reqwest::Client` and is as cheap to clone.
///
/// ```no_run
/// use retry_runtime::http::{Client, HttpError};
///
/// async fn place_order(http: &Client, url: &str) -> Result<String, HttpError> {
///     let response = http.send(http.post(url).body("one espresso")).await?;
///     Ok(response.text().await?)
/// }
///
/// let http = Client::new(reqwest::Client::builder())?;
/// # Ok::<(), reqwest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Client(reqwest::Client);

impl Client {
    /// Builds the client with reqwest's default redirect policy, which replaces any that `builder`
    /// has. Pass another to [`Client::with_redirect_policy`].
    pub fn new(builder: ClientBuilder) -> reqwest::Result<Self> {
        Self::with_redirect_policy(builder, Policy::default())
    }

    /// Builds the client with this redirect policy.
    pub fn with_redirect_policy(builder: ClientBuilder, policy: Policy) -> reqwest::Result<Self> {
        let listener = Policy::custom(move |attempt| {
            // A request that does not go through `send` has no one to tell.
            let _ = REDIRECT.try_with(|redirect| redirect.set(Redirect::Yes));
            policy.redirect(attempt)
        });
        builder.redirect(listener).build().map(Self)
    }

    /// Sends the request with this client. No response, or a 4xx or 5xx one, is a classified error.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, HttpError> {
        let request = request.build()?;
        let exchange = async { (self.0.execute(request).await, REDIRECT.with(Cell::get)) };
        match REDIRECT.scope(Cell::new(Redirect::No), exchange).await {
            (Ok(response), redirect) => check(response, redirect).await,
            (Err(error), redirect) => Err(HttpError::transport(error, redirect)),
        }
    }
}

impl Deref for Client {
    type Target = reqwest::Client;

    fn deref(&self) -> &reqwest::Client {
        &self.0
    }
}

/// Like `Response::error_for_status`, but the error keeps `Retry-After`, the other headers and the body.
///
/// It suits a response from any client. Since that may have followed a redirect, a 429 is retried
/// only under an idempotent policy; [`Client::send`] has no such limit.
pub async fn error_for_status(response: Response) -> Result<Response, HttpError> {
    check(response, Redirect::Unknown).await
}

async fn check(mut response: Response, redirect: Redirect) -> Result<Response, HttpError> {
    let status = response.status();
    if !status.is_client_error() && !status.is_server_error() {
        return Ok(response);
    }
    let mut body = Vec::new();
    let read = async {
        while body.len() < MAX_BODY {
            let Ok(Some(chunk)) = response.chunk().await else {
                break;
            };
            body.extend_from_slice(&chunk[..chunk.len().min(MAX_BODY - body.len())]);
        }
    };
    let _ = tokio::time::timeout(BODY_TIMEOUT, read).await;
    let headers = std::mem::take(response.headers_mut());
    Err(HttpError::rejected(
        Rejection {
            url: response.url().clone(),
            status,
            headers,
            body,
        },
        redirect,
    ))
}
