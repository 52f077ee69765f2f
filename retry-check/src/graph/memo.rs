//! Remembers answers that several threads ask for.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

pub struct Memo<Key, Answer>(Mutex<FxHashMap<Key, Answer>>);

impl<Key, Answer> Default for Memo<Key, Answer> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Eq + Hash, Answer: Clone> Memo<Key, Answer> {
    /// No lock is held while `find` runs, so it may ask again, and two threads may both run it.
    pub fn get(&self, key: Key, find: impl FnOnce() -> Answer) -> Answer {
        let table = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = table().get(&key) {
            return known.clone();
        }
        let answer = find();
        table().entry(key).or_insert(answer).clone()
    }
}
