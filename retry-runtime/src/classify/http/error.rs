//! A failed HTTP exchange, with everything the server said.

use std::{error, fmt};

use http::{HeaderMap, StatusCode};
use reqwest::Url;

use super::classify_response;
use super::reqwest::{Redirect, of_last_hop};
use crate::{Classify, Failure, TimedOut};

/// How much of the body the message shows: enough for an API's JSON error, not a whole HTML page.
const BODY_IN_MESSAGE: usize = 1024;

/// A request that got no response, or one with a 4xx or 5xx status.
///
/// It converts from `reqwest::Error` and [`TimedOut`], so it can be the error type of a `#[retry]`
/// function.
#[derive(Debug)]
pub struct HttpError {
    failure: Failure,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    Rejected(Box<Rejection>),
    Transport(reqwest::Error),
    TimedOut(TimedOut),
}

/// A response with an error status.
pub(super) struct Rejection {
    pub(super) url: Url,
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

impl HttpError {
    pub(super) fn rejected(rejection: Rejection, redirect: Redirect) -> Self {
        let failure = redirect.qualify(classify_response(rejection.status, &rejection.headers));
        Self {
            failure,
            cause: Cause::Rejected(Box::new(rejection)),
        }
    }

    pub(super) fn transport(mut error: reqwest::Error, redirect: Redirect) -> Self {
        // reqwest prints the whole URL, and keys travel in its query.
        if let Some(url) = error.url_mut() {
            url.set_query(None);
        }
        Self {
            failure: redirect.qualify(of_last_hop(&error)),
            cause: Cause::Transport(error),
        }
    }

    /// The response's status, if one arrived.
    pub fn status(&self) -> Option<StatusCode> {
        self.rejection()
            .map(|rejection| rejection.status)
            .or_else(|| self.reqwest_error()?.status())
    }

    /// The response's headers, if one arrived.
    pub fn headers(&self) -> Option<&HeaderMap> {
        self.rejection().map(|rejection| &rejection.headers)
    }

    /// The response's body: its first 64 KiB, as far as they arrived within two seconds.
    pub fn body(&self) -> &[u8] {
        self.rejection().map_or(&[], |rejection| &rejection.body)
    }

    /// The error from reqwest, if that is what failed. Its URL has no query.
    pub fn reqwest_error(&self) -> Option<&reqwest::Error> {
        match &self.cause {
            Cause::Transport(error) => Some(error),
            Cause::Rejected(_) | Cause::TimedOut(_) => None,
        }
    }

    fn rejection(&self) -> Option<&Rejection> {
        match &self.cause {
            Cause::Rejected(rejection) => Some(rejection),
            Cause::Transport(_) | Cause::TimedOut(_) => None,
        }
    }
}

impl Classify for HttpError {
    fn classify(&self) -> Failure {
        self.failure
    }
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        Self::transport(error, Redirect::Unknown)
    }
}

impl From<TimedOut> for HttpError {
    fn from(timed_out: TimedOut) -> Self {
        Self {
            failure: timed_out.classify(),
            cause: Cause::TimedOut(timed_out),
        }
    }
}

impl fmt::Display for HttpError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Rejected(rejection) => rejection.fmt(formatter),
            Cause::Transport(error) => error.fmt(formatter),
            Cause::TimedOut(timed_out) => timed_out.fmt(formatter),
        }
    }
}

impl error::Error for HttpError {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        self.reqwest_error()?.source()
    }
}

/// Leaves out the query and the headers, where keys and cookies travel.
impl fmt::Display for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "HTTP {}", self.status.as_u16())?;
        if let Some(reason) = self.status.canonical_reason() {
            write!(formatter, " {reason}")?;
        }
        write!(
            formatter,
            " from {}{}",
            self.url.origin().ascii_serialization(),
            self.url.path()
        )?;
        match self.body[..self.body.len().min(BODY_IN_MESSAGE)].trim_ascii() {
            [] => Ok(()),
            body => write!(formatter, ": {}", String::from_utf8_lossy(body)),
        }
    }
}

impl fmt::Debug for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), formatter)
    }
}
