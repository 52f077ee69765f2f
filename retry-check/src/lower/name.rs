//! Identifiers that are as cheap to copy and compare as a number.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::intern::{Interner, Recent};

/// An interned identifier. The default is the empty one.
#[derive(Clone, Copy)]
pub struct Name(&'static Spelling);

struct Spelling {
    text: &'static str,
    hash: u32,
}

/// The same on every run, so that tables of names are walked in one order.
pub(super) fn hash(text: &str) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish() as u32
}

impl Name {
    pub fn new(text: &str) -> Self {
        static ALL: Interner<Spelling> = Interner::new();
        thread_local!(static RECENT: Recent<Spelling> = const { Recent::new() });
        if text.is_empty() {
            return Self::default();
        }
        let hash = hash(text);
        let spell = || Spelling {
            text: String::from(text).leak(),
            hash,
        };
        RECENT.with(|recent| Self(ALL.get(recent, hash, |known| known.text == text, spell)))
    }

    pub fn as_str(&self) -> &'static str {
        self.0.text
    }
}

impl Default for Name {
    fn default() -> Self {
        static EMPTY: Spelling = Spelling { text: "", hash: 0 };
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
        state.write_u32(self.0.hash);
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
