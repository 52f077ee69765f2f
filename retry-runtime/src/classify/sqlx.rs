//! Classes of `sqlx::Error`, by SQLSTATE where the database answered.

use sqlx::Error;
use sqlx::error::{DatabaseError, ErrorKind};

use super::{Classify, Failure, TimedOut};

impl Classify for Error {
    fn classify(&self) -> Failure {
        match self {
            Self::Database(error) => error.classify(),
            Self::Io(error) => error.classify(),
            Self::PoolTimedOut => Failure::throttled(),
            // These arise after the statement has run.
            Self::RowNotFound => Failure::missing().with_perhaps_applied(),
            Self::ColumnIndexOutOfBounds { .. }
            | Self::ColumnNotFound(_)
            | Self::ColumnDecode { .. }
            | Self::Decode(_)
            | Self::WorkerCrashed => Failure::permanent().with_perhaps_applied(),
            Self::Configuration(_)
            | Self::InvalidArgument(_)
            | Self::Tls(_)
            | Self::TypeNotFound { .. }
            | Self::Encode(_)
            | Self::PoolClosed => Failure::permanent(),
            _ => Failure::unclassified(),
        }
    }
}

impl Classify for dyn DatabaseError {
    fn classify(&self) -> Failure {
        // Every driver names constraint violations, even one whose codes are not SQLSTATEs.
        if self.kind() != ErrorKind::Other {
            return Failure::permanent();
        }
        self.code()
            .map_or(Failure::unclassified(), |code| by_sqlstate(&code))
    }
}

/// Whole codes are matched because classes 08, 40 and 57 also hold permanent ones, such as a
/// protocol violation and a dropped database.
fn by_sqlstate(code: &str) -> Failure {
    match code {
        // serialization_failure, deadlock_detected, lock_not_available
        "40001" | "40P01" | "55P03" => Failure::conflict(),
        // The connection could not be made or was rejected; cannot_connect_now.
        "08001" | "08004" | "57P03" => Failure::unreachable(),
        // too_many_connections
        "53300" => Failure::throttled(),
        // The connection broke, or the outcome of a statement or a commit is unknown.
        "08000" | "08003" | "08006" | "08007" | "40003" => Failure::unavailable(),
        // The server ended the session: shutdown, crash, idle for too long.
        "57P01" | "57P02" | "57P05" | "25P03" => Failure::unavailable(),
        // query_canceled, which is what statement_timeout raises
        "57014" => Failure::timeout(),
        // The "general error" of ODBC-style drivers says nothing, nor does a code of another scheme.
        _ if code == "HY000" || code.len() != 5 => Failure::unclassified(),
        _ => Failure::permanent(),
    }
}

impl From<TimedOut> for Error {
    fn from(timed_out: TimedOut) -> Self {
        Self::Io(timed_out.into())
    }
}
