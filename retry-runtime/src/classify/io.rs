//! Classes of `std::io::Error`.

use std::io::{Error, ErrorKind};

use super::{Classify, Failure, classify};

/// The standard library gives a failed `getaddrinfo` no kind of its own, only this message.
const FAILED_LOOKUP: &str = "failed to lookup address information";

/// Winsock's `WSAHOST_NOT_FOUND`, `WSATRY_AGAIN` and `WSANO_DATA`.
const FAILED_LOOKUP_ON_WINDOWS: [i32; 3] = [11001, 11002, 11004];

impl Classify for Error {
    fn classify(&self) -> Failure {
        use ErrorKind::*;
        match self.kind() {
            ConnectionRefused | AddrNotAvailable => Failure::unreachable(),
            // An established connection reports these too, after it has sent data.
            HostUnreachable | NetworkUnreachable | NetworkDown => {
                Failure::unreachable().with_perhaps_applied()
            }
            ConnectionReset
            | ConnectionAborted
            | BrokenPipe
            | NotConnected
            | UnexpectedEof
            | Interrupted
            | ResourceBusy
            | ExecutableFileBusy
            | StaleNetworkFileHandle => Failure::unavailable(),
            // Unix reports a blocking socket's read timeout as `WouldBlock`.
            TimedOut | WouldBlock => Failure::timeout(),
            Deadlock => Failure::conflict(),
            NotFound => Failure::missing(),
            PermissionDenied | AlreadyExists | InvalidInput | InvalidData | InvalidFilename
            | Unsupported | StorageFull | QuotaExceeded | FileTooLarge | ReadOnlyFilesystem
            | NotADirectory | IsADirectory | DirectoryNotEmpty | NotSeekable | CrossesDevices
            | TooManyLinks | ArgumentListTooLong => Failure::permanent(),
            _ if is_failed_lookup(self) => Failure::unreachable(),
            // `source()` would skip the payload.
            _ => self
                .get_ref()
                .map_or(Failure::unclassified(), |payload| classify(payload)),
        }
    }
}

fn is_failed_lookup(error: &Error) -> bool {
    match error.raw_os_error() {
        Some(code) => cfg!(windows) && FAILED_LOOKUP_ON_WINDOWS.contains(&code),
        None => error.to_string().starts_with(FAILED_LOOKUP),
    }
}
