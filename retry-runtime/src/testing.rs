//! Injects failures into annotated functions, and shows what they did about them.
//!
//! This module exists only with the `testing` feature, which belongs under `[dev-dependencies]`.
//! Even then it acts only on code that runs under a [`Harness`]: there is no environment variable
//! and no process-wide switch, so tests running side by side do not affect each other.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::marker::PhantomData;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use crate::site::Site;
use crate::telemetry::{Listening, Record};
use crate::{Failure, lock};

thread_local! {
    static INSTALLED: RefCell<Option<Harness>> = const { RefCell::new(None) };
}

/// Steers and records the annotated functions that run under it. Clones share their state.
///
/// Functions are named by the end of their path: `fetch`, `Client::fetch` or `app::Client::fetch`.
#[derive(Clone)]
pub struct Harness(Arc<Mutex<State>>);

struct State {
    failures: Vec<(String, VecDeque<Failure>)>,
    jitter: Option<fastrand::Rng>,
    skips_waits: bool,
    records: Vec<Record>,
    _listening: Listening,
}

impl Harness {
    /// A harness that only records.
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(State {
            failures: Vec::new(),
            jitter: None,
            skips_waits: false,
            records: Vec::new(),
            _listening: Listening::new(),
        })))
    }

    /// Makes the next attempts of `function` fail, one for each [`Class`](crate::Class) or
    /// [`Failure`], without running its body.
    ///
    /// The error value of such an attempt is made from a [`TimedOut`](crate::TimedOut). If the
    /// error type cannot hold one, the wait after it is skipped, `on_retry` is not called, and a
    /// failure that ends the call panics.
    #[must_use]
    pub fn fail(self, function: &str, failures: impl IntoIterator<Item: Into<Failure>>) -> Self {
        let failures = failures.into_iter().map(Into::into).collect();
        lock(&self.0).failures.push((function.to_owned(), failures));
        self
    }

    /// Makes jitter repeat from run to run.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        lock(&self.0).jitter = Some(fastrand::Rng::with_seed(seed));
        self
    }

    /// Makes waits take no real time, for tests that cannot pause tokio's clock. They are still
    /// recorded, and still count against their call's deadline.
    #[must_use]
    pub fn skip_waits(self) -> Self {
        lock(&self.0).skips_waits = true;
        self
    }

    /// Runs `future` under the harness, along with what it hands to [`propagate`](crate::propagate).
    pub async fn run<F: IntoFuture>(&self, future: F) -> F::Output {
        let mut future = pin!(future.into_future());
        poll_fn(|context| {
            let _installed = self.install();
            future.as_mut().poll(context)
        })
        .await
    }

    /// Puts everything on this thread under the harness until the guard is dropped: blocking
    /// functions, and every task of a plain `#[tokio::test]`.
    pub fn install(&self) -> Installed {
        Installed {
            previous: INSTALLED.replace(Some(self.clone())),
            _this_thread: PhantomData,
        }
    }

    /// The records of the calls that have ended, in that order.
    pub fn records(&self) -> Vec<Record> {
        lock(&self.0).records.clone()
    }

    /// The record of the one call of `function`.
    ///
    /// # Panics
    ///
    /// If no such call has ended, or several have.
    #[track_caller]
    pub fn record(&self, function: &str) -> Record {
        let records = self.records();
        let named = |record: &&Record| is_named(record.function, function);
        match records.iter().filter(named).collect::<Vec<_>>()[..] {
            [record] => record.clone(),
            ref found => {
                let all: Vec<_> = records.iter().map(|record| record.function).collect();
                panic!(
                    "expected one call of `{function}`, found {} among {all:?}",
                    found.len()
                )
            }
        }
    }

    /// How many injected failures no attempt has taken. A misspelt name leaves them all.
    pub fn unused_failures(&self) -> usize {
        lock(&self.0)
            .failures
            .iter()
            .map(|(_, failures)| failures.len())
            .sum()
    }

    pub(crate) fn current() -> Option<Self> {
        INSTALLED
            .try_with(|installed| installed.borrow().clone())
            .ok()?
    }

    pub(crate) fn next_failure(&self, site: &Site) -> Option<Failure> {
        (lock(&self.0).failures.iter_mut())
            .filter(|(name, _)| is_named(site.function(), name))
            .find_map(|(_, failures)| failures.pop_front())
    }

    pub(crate) fn uniform(&self) -> Option<f64> {
        Some(lock(&self.0).jitter.as_mut()?.f64())
    }

    pub(crate) fn skips_waits(&self) -> bool {
        lock(&self.0).skips_waits
    }

    pub(crate) fn keep(&self, record: Record) {
        lock(&self.0).records.push(record);
    }
}

impl Default for Harness {
    fn default() -> Self {
        Self::new()
    }
}

/// The guard of [`Harness::install`].
#[must_use = "the harness is removed when this is dropped"]
pub struct Installed {
    previous: Option<Harness>,
    _this_thread: PhantomData<*const ()>,
}

impl Drop for Installed {
    fn drop(&mut self) {
        INSTALLED.set(self.previous.take());
    }
}

fn is_named(path: &str, name: &str) -> bool {
    path.strip_suffix(name)
        .is_some_and(|module| module.is_empty() || module.ends_with("::"))
}
