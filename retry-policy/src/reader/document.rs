//! Typed access to a TOML document, with errors that point at the text.

use std::time::Duration;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::quoted;
use super::{Error, Span, suggest};
use crate::{MAX_DURATION, format_duration};

/// A parsed TOML text.
#[derive(Debug)]
pub struct Document<'t> {
    text: &'t str,
    root: DeTable<'t>,
}

/// A table of a [`Document`].
#[derive(Clone, Debug)]
pub struct Table<'d> {
    text: &'d str,
    span: Span,
    entries: &'d DeTable<'d>,
}

/// A value of a [`Document`], with the key that it stands under.
#[derive(Clone, Debug)]
pub struct Value<'d> {
    text: &'d str,
    key: &'d str,
    key_span: Span,
    value: &'d Spanned<DeValue<'d>>,
}

impl<'t> Document<'t> {
    /// Parses `text`, which may start with a byte order mark.
    pub fn parse(text: &'t str) -> Result<Self, Error> {
        match DeTable::parse(text) {
            Ok(root) => Ok(Self {
                text,
                root: root.into_inner(),
            }),
            Err(error) => {
                let message = format!("invalid TOML: {}", error.message());
                Err(Error::new(text, error.span().unwrap_or_default(), message))
            }
        }
    }

    /// The top-level table.
    pub fn root(&self) -> Table<'_> {
        Table {
            text: self.text,
            span: 0..0,
            entries: &self.root,
        }
    }
}

impl<'d> Table<'d> {
    /// Its header or, if it is written inline, all of it.
    pub fn span(&self) -> Span {
        self.span.clone()
    }

    /// A fault of the table as a whole.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.text, self.span(), message)
    }

    /// Its values, in the order of the file.
    pub fn entries(&self) -> Vec<Value<'d>> {
        let mut values: Vec<_> = self.entries.iter().map(|entry| self.value(entry)).collect();
        values.sort_by_key(|value| value.key_span.start);
        values
    }

    /// The value under `key`.
    pub fn get(&self, key: &str) -> Option<Value<'d>> {
        self.entries
            .get_key_value(key)
            .map(|entry| self.value(entry))
    }

    /// The value under `key`, or an error that says it is missing.
    pub fn require(&self, key: &str) -> Result<Value<'d>, Error> {
        self.get(key)
            .ok_or_else(|| self.error(format!("missing key `{key}`")))
    }

    /// What `read` makes of the value under `key`, if there is one.
    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Value<'d>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.get(key).as_ref().map(read).transpose()
    }

    /// Refuses the first key that is not among `known`.
    pub fn check_keys(&self, known: &[&str]) -> Result<(), Error> {
        match self
            .entries()
            .iter()
            .find(|value| !known.contains(&value.key))
        {
            Some(value) => Err(value
                .key_error(format!("unknown key {}", quoted(value.key)))
                .with_help(suggest(value.key, known.iter().copied()))),
            None => Ok(()),
        }
    }

    fn value(
        &self,
        (key, value): (
            &'d Spanned<toml::de::DeString<'d>>,
            &'d Spanned<DeValue<'d>>,
        ),
    ) -> Value<'d> {
        Value {
            text: self.text,
            key: key.get_ref(),
            key_span: key.span(),
            value,
        }
    }
}

impl<'d> Value<'d> {
    /// Its key; for an item of an array, the array's.
    pub fn key(&self) -> &'d str {
        self.key
    }

    /// Where its key is written.
    pub fn key_span(&self) -> Span {
        self.key_span.clone()
    }

    /// Where it is written.
    pub fn span(&self) -> Span {
        self.value.span()
    }

    /// From its key to its end: `deadline = "1s"`.
    pub fn entry_span(&self) -> Span {
        let span = self.span();
        self.key_span.start.min(span.start)..self.key_span.end.max(span.end)
    }

    /// A fault of the value.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.text, self.span(), message)
    }

    /// A fault of its key.
    pub fn key_error(&self, message: impl Into<String>) -> Error {
        Error::new(self.text, self.key_span(), message)
    }

    /// The fault of not being `what`, a phrase such as "a string".
    pub fn expected(&self, what: &str) -> Error {
        let found = match self.value.get_ref() {
            DeValue::Table(_) => "a table".to_owned(),
            DeValue::Array(_) => "an array".to_owned(),
            _ => quoted(self.text.get(self.span()).unwrap_or_default()),
        };
        self.error(format!("{} must be {what}, not {found}", quoted(self.key)))
    }

    /// The string, if it is one.
    pub fn as_str(&self) -> Option<&'d str> {
        self.value.get_ref().as_str()
    }

    /// The integer, if it is one and not negative.
    pub fn as_count(&self) -> Option<u64> {
        let integer = self.value.get_ref().as_integer()?;
        u64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    /// The integer or float, if it is a finite one and not negative.
    pub fn as_number(&self) -> Option<f64> {
        let number = match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse().ok()?,
            _ => self.as_count()? as f64,
        };
        (0.0..f64::INFINITY)
            .contains(&number)
            .then_some(number.abs())
    }

    /// Reads a string.
    pub fn string(&self) -> Result<&'d str, Error> {
        self.as_str().ok_or_else(|| self.expected("a string"))
    }

    /// Reads `true` or `false`.
    pub fn boolean(&self) -> Result<bool, Error> {
        self.value
            .get_ref()
            .as_bool()
            .ok_or_else(|| self.expected("`true` or `false`"))
    }

    /// Reads a whole number from `least` to `greatest`.
    pub fn count(&self, least: u32, greatest: u32) -> Result<u32, Error> {
        self.as_count()
            .and_then(|count| u32::try_from(count).ok())
            .filter(|count| (least..=greatest).contains(count))
            .ok_or_else(|| self.expected(&format!("a whole number from {least} to {greatest}")))
    }

    /// Reads one of the named choices.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Error> {
        let word = self.string()?;
        match choices.iter().find(|(name, _)| *name == word) {
            Some(&(_, choice)) => Ok(choice),
            None => Err(self
                .error(format!(
                    "unknown value {} for {}",
                    quoted(word),
                    quoted(self.key)
                ))
                .with_help(suggest(word, choices.iter().map(|(name, _)| *name)))),
        }
    }

    /// Reads a duration such as `"250ms"`.
    pub fn duration(&self) -> Result<Duration, Error> {
        let Some(text) = self.as_str() else {
            let error = self.expected("a duration with a unit, in quotes");
            return Err(match self.as_number() {
                Some(number) => error.with_help(format!("write \"{number}ms\" or \"{number}s\"")),
                None => error,
            });
        };
        parse_duration(text)
            .map_err(|reason| self.error(format!("invalid {}: {reason}", quoted(self.key))))
    }

    /// Reads a table.
    pub fn table(&self) -> Result<Table<'d>, Error> {
        let entries = self
            .value
            .get_ref()
            .as_table()
            .ok_or_else(|| self.expected("a table"))?;
        Ok(Table {
            text: self.text,
            span: self.span(),
            entries,
        })
    }

    /// Reads an array, or an array of tables.
    pub fn array(&self) -> Result<Vec<Self>, Error> {
        let items = self
            .value
            .get_ref()
            .as_array()
            .ok_or_else(|| self.expected("an array"))?;
        Ok(items
            .iter()
            .map(|value| Self {
                value,
                ..self.clone()
            })
            .collect())
    }
}

/// Reads a duration of at most 30 days, or says why `text` is none.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let shown = quoted(text);
    // humantime panics on a sum of terms that lands on exactly 2⁶⁴ seconds, so a term that is
    // above the limit by itself is refused before it is added to the others.
    let oversized_term = text
        .as_bytes()
        .chunk_by(|left, right| !left.is_ascii_alphabetic() || right.is_ascii_alphabetic())
        .filter_map(|term| humantime::parse_duration(str::from_utf8(term).ok()?).ok())
        .find(|&term| term > MAX_DURATION);
    match oversized_term.map_or_else(|| humantime::parse_duration(text), Ok) {
        Ok(duration) if duration <= MAX_DURATION => Ok(duration),
        Ok(_) => {
            let months = if text.contains('M') {
                " (`M` is months; minutes are `m`)"
            } else {
                ""
            };
            Err(format!(
                "{shown} is above the limit of {}{months}",
                format_duration(MAX_DURATION)
            ))
        }
        Err(humantime::DurationError::NumberOverflow) => {
            Err(format!("{shown} is too large, or finer than a nanosecond"))
        }
        Err(_) if text.trim().parse::<f64>().is_ok_and(f64::is_finite) => {
            Err(format!("{shown} needs a unit, such as `ms` or `s`"))
        }
        Err(_) => Err(format!(
            "{shown} is not a duration such as `250ms`, `1.5s` or `2m 30s`"
        )),
    }
}
