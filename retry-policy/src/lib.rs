//! Retry policies, their schedule arithmetic and the `retry.toml` reader.
//!
//! The attribute, the runtime, the checker and the planner all take their numbers from here, so
//! they cannot disagree. Arithmetic saturates at [`Duration::MAX`](std::time::Duration::MAX), and
//! nothing takes time in proportion to a count of attempts.
//!
//! ```
//! use retry_policy::{Attempts, Backoff, Fallback, Jitter, Policy};
//! use std::time::Duration;
//!
//! const FETCH: Policy = Policy {
//!     attempts: Attempts::Limited(5),
//!     backoff: Backoff::Exponential { base: Duration::from_millis(100), factor: 2.0 },
//!     max_delay: Some(Duration::from_millis(250)),
//!     jitter: Jitter::NONE,
//!     attempt_timeout: Some(Duration::from_millis(300)),
//!     deadline: Some(Duration::from_secs(1)),
//!     ..Policy::ONCE
//! };
//! assert_eq!(FETCH.worst_case(Fallback::None), Some(Duration::from_millis(2300)));
//! assert!(!FETCH.fits(Fallback::None));
//! ```

mod backoff;
mod bounds;
mod budget;
mod class;
mod duration;
mod policy;
#[cfg(feature = "reader")]
pub mod reader;
mod wait;

pub use backoff::Backoff;
pub use bounds::Fallback;
pub use budget::Budget;
pub use class::{Class, ClassSet};
pub use duration::{MAX_DURATION, format_duration};
pub use policy::{Attempts, Nested, Policy};
pub use wait::{Jitter, MAX_HINT_WITHOUT_DEADLINE, WaitRange};
