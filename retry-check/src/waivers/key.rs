//! A finding's key as `[[allow]]` entries and the baseline spell it.

use std::sync::Arc;

use retry_policy::reader::{Error, Table};

use crate::rules::{Key, wording};

pub(super) fn read(table: &Table<'_>) -> Result<Key, Error> {
    let part = |name| table.optional(name, |value| value.string().map(Arc::from));
    Ok(Key {
        outer: part("outer")?,
        inner: part("inner")?,
        policy: part("policy")?,
    })
}

/// `name = "value"` for each part that the key has.
pub(super) fn fields(key: &Key) -> impl Iterator<Item = String> {
    key.parts()
        .map(|(name, value)| format!("{name} = {}", wording::quoted(value)))
}
