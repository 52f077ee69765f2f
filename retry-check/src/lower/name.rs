//! Identifiers that are as cheap to copy and compare as a number.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::intern::{Interner, Recent};

/// An interned identifier. The default is the empty one.
///
/// It is hashed by its address, so a table of names is walked in another order on each run.
#[derive(Clone, Copy)]
pub struct Name(&'static &'static str);

pub(super) fn hash(text: &str) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish() as u32
}

pub(super) fn without_raw_prefix(word: &str) -> &str {
    word.strip_prefix("r#").unwrap_or(word)
}

impl Name {
    /// The name that an identifier stands for, which leaves out its `r#`.
    pub(super) fn of_identifier(written: &str) -> Self {
        Self::new(without_raw_prefix(written))
    }

    pub fn new(text: &str) -> Self {
        static ALL: Interner<&str> = Interner::new();
        thread_local!(static RECENT: Recent<&str> = const { Recent::new() });
        if text.is_empty() {
            return Self::default();
        }
        let copy = || &*String::from(text).leak();
        RECENT.with(|recent| Self(ALL.get(recent, hash(text), |known| *known == text, copy)))
    }

    pub fn as_str(&self) -> &'static str {
        self.0
    }
}

impl Default for Name {
    fn default() -> Self {
        static EMPTY: &str = "";
        Self(&EMPTY)
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Name {}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), out)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self)
    }
}
