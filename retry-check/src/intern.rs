//! Keeps one copy of each distinct value, so that equal values are equal pointers.
//!
//! The copies are never freed. A check makes few that it does not need until its end.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;

const SHARDS: usize = 64;
const RECENT_SLOTS: usize = 1 << 14;

/// The values of one type, with their hashes.
pub struct Interner<T: 'static>([Mutex<HashTable<(u32, &'static T)>>; SHARDS]);

/// The values that one thread asked for last. Most are asked for again soon, and the shared table
/// takes a lock and misses the processor's cache.
pub struct Recent<T: 'static>([Cell<Option<(u32, &'static T)>>; RECENT_SLOTS]);

impl<T> Recent<T> {
    pub const fn new() -> Self {
        Self([const { Cell::new(None) }; RECENT_SLOTS])
    }
}

impl<T> Interner<T> {
    pub const fn new() -> Self {
        Self([const { Mutex::new(HashTable::new()) }; SHARDS])
    }

    /// The value with this hash that passes `is_wanted`; `make` gives it if it is new.
    pub fn get(
        &self,
        recent: &Recent<T>,
        hash: u32,
        is_wanted: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> &'static T {
        let is_entry = |&(own, value): &(u32, &T)| own == hash && is_wanted(value);
        let slot = &recent.0[hash as usize % RECENT_SLOTS];
        if let Some((_, value)) = slot.get().filter(is_entry) {
            return value;
        }
        // The table reads both ends of a hash, and the shard is chosen by its middle.
        let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let mut shard = self.0[(hash >> 19) as usize % SHARDS]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let entry = *shard
            .entry(widened(hash), is_entry, |&(hash, _)| widened(hash))
            .or_insert_with(|| (hash, Box::leak(Box::new(make()))))
            .get();
        slot.set(Some(entry));
        entry.1
    }
}
