//! Classes of `tonic::Status`, and gRPC's retry pushback.

use std::error::Error as _;
use std::time::Duration;

use tonic::{Code, ConnectError, Status, TimeoutExpired};

use super::chain::{classify_cause, classify_connect};
use crate::{Class, Classify, Failure, TimedOut};

impl Classify for Status {
    fn classify(&self) -> Failure {
        // A status with a source was made up by the client, and its code is only a guess: a reset
        // connection is `Unknown`, a timeout `Cancelled`.
        let cause = classify_cause(self.source());
        let failure = match cause.class() {
            Class::Unclassified if self.source().is_some() => by_code(self).with_perhaps_applied(),
            Class::Unclassified => by_code(self),
            _ => cause,
        };
        with_pushback(failure, self)
    }
}

impl Classify for ConnectError {
    fn classify(&self) -> Failure {
        classify_connect(Some(&*self.0))
    }
}

impl Classify for TimeoutExpired {
    fn classify(&self) -> Failure {
        Failure::timeout()
    }
}

fn by_code(status: &Status) -> Failure {
    // tonic makes up a few statuses that have no source, and only the message sets them apart.
    let says = |start: &str| status.message().starts_with(start);
    match status.code() {
        // A tonic server noticed the client's timeout before the client did.
        Code::Cancelled if says("Timeout expired") => Failure::timeout(),
        // The response was cut short.
        Code::Internal if says("Unexpected EOF decoding stream") => Failure::unavailable(),
        Code::Unknown if says("protocol error: missing grpc-status") => Failure::unavailable(),
        // The response arrived, but was over the size limit.
        Code::ResourceExhausted if says("Error decompressing") => {
            Failure::permanent().with_perhaps_applied()
        }
        Code::Unavailable => Failure::unavailable(),
        Code::ResourceExhausted => Failure::throttled(),
        Code::Aborted => Failure::conflict(),
        Code::DeadlineExceeded => Failure::timeout(),
        Code::NotFound => Failure::missing(),
        Code::Cancelled | Code::Unknown | Code::Internal | Code::DataLoss => {
            Failure::permanent().with_perhaps_applied()
        }
        Code::Ok => Failure::unclassified(),
        Code::InvalidArgument
        | Code::AlreadyExists
        | Code::PermissionDenied
        | Code::FailedPrecondition
        | Code::OutOfRange
        | Code::Unimplemented
        | Code::Unauthenticated => Failure::permanent(),
    }
}

/// By gRPC proposal A6, a pushback that is negative or cannot be parsed means "do not retry".
fn with_pushback(failure: Failure, status: &Status) -> Failure {
    let Some(pushback) = status.metadata().get("grpc-retry-pushback-ms") else {
        return failure;
    };
    let milliseconds = pushback
        .to_str()
        .ok()
        .and_then(|text| text.parse::<i32>().ok());
    match milliseconds.and_then(|milliseconds| u64::try_from(milliseconds).ok()) {
        Some(milliseconds) => failure.with_retry_after(Duration::from_millis(milliseconds)),
        None => failure.with_retry_forbidden(),
    }
}

impl From<TimedOut> for Status {
    fn from(timed_out: TimedOut) -> Self {
        Self::deadline_exceeded(timed_out.to_string())
    }
}
