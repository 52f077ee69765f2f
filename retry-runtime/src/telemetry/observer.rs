//! The process-wide list of those who want records.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError, RwLock};

use super::{Listening, Record, events};

/// Receives the record of every call. Any `Fn(&Record)` is one.
pub trait Observer: Send + Sync + 'static {
    /// Runs on the caller's thread as the call ends, so it should be quick and must not block.
    ///
    /// A panic is caught and does not fail the call. Annotated functions called from here are not
    /// reported to observers.
    fn record(&self, record: &Record);
}

impl<F: Fn(&Record) + Send + Sync + 'static> Observer for F {
    fn record(&self, record: &Record) {
        self(record);
    }
}

/// Replaced whole on each change, so that no lock is held while an observer runs.
static OBSERVERS: RwLock<Option<Arc<[Arc<Entry>]>>> = RwLock::new(None);

struct Entry {
    observer: Box<dyn Observer>,
    _listening: Listening,
}

/// Sends `observer` the record of every call that starts from now on, in the whole process.
pub fn observe(observer: impl Observer) -> Registration {
    let entry = Arc::new(Entry {
        observer: Box::new(observer),
        _listening: Listening::new(),
    });
    edit_observers(|entries| entries.push(Arc::clone(&entry)));
    Registration(entry)
}

/// An observer's place in the list. Dropping this leaves the observer there.
pub struct Registration(Arc<Entry>);

impl Registration {
    /// Stops sending records to the observer.
    pub fn remove(self) {
        edit_observers(|entries| entries.retain(|entry| !Arc::ptr_eq(entry, &self.0)));
    }
}

fn edit_observers(edit: impl FnOnce(&mut Vec<Arc<Entry>>)) {
    let mut observers = OBSERVERS.write().unwrap_or_else(PoisonError::into_inner);
    let mut entries = observers.as_deref().unwrap_or_default().to_vec();
    edit(&mut entries);
    *observers = Some(entries.into());
}

pub(super) fn notify(record: &Record) {
    thread_local!(static NOTIFYING: Cell<bool> = const { Cell::new(false) });
    // An observer that ships records with an annotated function would otherwise never return.
    if NOTIFYING.replace(true) {
        return;
    }
    let observers = OBSERVERS
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .clone();
    for entry in observers.as_deref().unwrap_or_default() {
        if catch_unwind(AssertUnwindSafe(|| entry.observer.record(record))).is_err() {
            events::observer_panicked(record);
        }
    }
    NOTIFYING.set(false);
}
