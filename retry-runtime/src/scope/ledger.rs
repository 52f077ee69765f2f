//! What one attempt has done, shared with the tasks that it spawns.

use std::sync::{Arc, Mutex};

use crate::lock;
use crate::telemetry::Notes;

/// An attempt has a ledger only once something is written in it.
///
/// An effect is counted when a call that is not idempotent *starts*, here and in every enclosing
/// attempt, and taken back only if that call fails cleanly. So a call that is cut off, dropped or
/// leaked, or that panics, stays counted without running any code. Locks are taken outwards.
#[derive(Default)]
pub(crate) struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    effects: u64,
    /// The attempt is being replayed, so whatever is left of it must start no effect.
    replayed: bool,
    enclosing: Option<Arc<Ledger>>,
    notes: Notes,
}

impl Ledger {
    /// A ledger for an attempt inside the current one, if there is one.
    pub(crate) fn under_current() -> Option<Arc<Self>> {
        let enclosing = Some(super::current_ledger()?);
        let entries = Entries {
            enclosing,
            ..Entries::default()
        };
        Some(Arc::new(Self(Mutex::new(entries))))
    }

    /// Makes this ledger's effects, past and future, count in the current attempt too.
    #[cold]
    pub(crate) fn link_to_current(&self) {
        let mut entries = lock(&self.0);
        if entries.enclosing.is_none()
            && let Some(enclosing) = super::current_ledger()
        {
            enclosing.count(|effects| effects + entries.effects);
            entries.enclosing = Some(enclosing);
        }
    }

    /// Counts an effect that is about to start, unless an enclosing attempt is being replayed.
    pub(crate) fn claim_effect(&self) -> bool {
        let mut entries = lock(&self.0);
        let enclosing = entries.enclosing.as_deref();
        let granted = !entries.replayed && enclosing.is_none_or(Self::claim_effect);
        entries.effects += u64::from(granted);
        granted
    }

    /// Takes back a claimed effect that surely did not happen.
    pub(crate) fn withdraw_effect(&self) {
        self.count(|effects| effects - 1);
    }

    /// Counts an effect that has happened.
    pub(crate) fn add_effect(&self) {
        self.count(|effects| effects + 1);
    }

    pub(crate) fn has_effects(&self) -> bool {
        lock(&self.0).effects > 0
    }

    /// Says whether the attempt may be replayed and, if so, refuses its effects from now on.
    pub(crate) fn claim_replay(&self) -> bool {
        let mut entries = lock(&self.0);
        let granted = entries.effects == 0;
        entries.replayed |= granted;
        granted
    }

    pub(crate) fn with_notes<R>(&self, edit: impl FnOnce(&mut Notes) -> R) -> R {
        edit(&mut lock(&self.0).notes)
    }

    fn count(&self, change: impl Fn(u64) -> u64) {
        let mut entries = lock(&self.0);
        entries.effects = change(entries.effects);
        if let Some(enclosing) = &entries.enclosing {
            enclosing.count(change);
        }
    }
}
