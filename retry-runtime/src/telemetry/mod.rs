//! One [`Record`] per call, sent to `tracing`, to your [`Observer`]s and to a call log.
//!
//! While nothing listens, no record is built and a call pays for two atomic loads.

pub(crate) mod events;
#[cfg(feature = "call-log")]
mod json;
#[cfg(feature = "call-log")]
mod log;
mod observer;
mod record;
mod watch;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};

#[cfg(feature = "call-log")]
pub use log::CallLog;
pub use observer::{Observer, Registration, observe};
pub use record::{AttemptRecord, MAX_RECORDED_ATTEMPTS, Notes, Outcome, Record};
pub(crate) use watch::Watch;

/// How many observers and test harnesses exist.
static LISTENERS: AtomicUsize = AtomicUsize::new(0);
static INCLUDE_ERROR_TEXT: AtomicBool = AtomicBool::new(false);

/// Puts each failed attempt's error text in records, for the whole process.
///
/// It is left out by default because errors often quote URLs, keys and user data.
pub fn include_error_text(include: bool) {
    INCLUDE_ERROR_TEXT.store(include, Relaxed);
}

/// Makes calls look for listeners for as long as it lives.
pub(crate) struct Listening(());

impl Listening {
    pub(crate) fn new() -> Self {
        LISTENERS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        LISTENERS.fetch_sub(1, Relaxed);
    }
}

/// False if surely nothing wants a call's span or record.
#[inline]
pub(crate) fn may_be_watched() -> bool {
    anything_listens(LevelFilter::INFO)
}

/// False if surely nothing wants a call's record.
#[inline]
pub(crate) fn may_be_recording() -> bool {
    anything_listens(LevelFilter::DEBUG)
}

#[inline]
fn anything_listens(level: LevelFilter) -> bool {
    LISTENERS.load(Relaxed) > 0 || (level <= STATIC_MAX_LEVEL && level <= LevelFilter::current())
}
