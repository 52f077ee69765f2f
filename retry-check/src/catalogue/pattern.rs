//! How an entry names a call: `name`, `Type::name` or `Type::name(_, n)`.

use crate::glob::glob_matches;

/// A function, method, variant or field, and what its arguments must be.
#[derive(Clone, Debug)]
pub struct CallPattern {
    holder: Option<String>,
    /// The last segment.
    pub name: String,
    /// Those after a method's receiver; a field's value is its one argument.
    pub arguments: Vec<Argument>,
}

/// One argument of a [`CallPattern`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// `_`.
    Any,
    /// `n`, the count.
    Count,
    /// `true`, `None`, a number, or a string's text.
    Literal(String),
}

impl CallPattern {
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let (path, arguments) = match text.split_once('(') {
            Some((path, rest)) => (
                path,
                rest.strip_suffix(')').ok_or("its `(` is never closed")?,
            ),
            None => (text, ""),
        };
        let mut segments = path.rsplit("::");
        let name = segments.next().unwrap_or_default().to_owned();
        if !is_path(path) {
            return Err("expected a name such as `with_retries(n)` or `Config::disabled`");
        }
        let argument = |text: &str| match text.trim() {
            "_" => Argument::Any,
            "n" => Argument::Count,
            literal => Argument::Literal(literal.to_owned()),
        };
        let holder = segments.next().map(String::from);
        Ok(Self {
            holder,
            name,
            arguments: arguments.split_terminator(',').map(argument).collect(),
        })
    }

    /// Whether it names `name` of the type `holder`, which is empty for a free function.
    pub fn names(&self, holder: &str, name: &str) -> bool {
        glob_matches(&self.name, name)
            && self
                .holder
                .as_ref()
                .is_none_or(|own| glob_matches(own, holder))
    }

    /// The words that code must have, somewhere, to make such a call.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.holder
            .iter()
            .chain([&self.name])
            .map(String::as_str)
            .filter(|word| !word.contains('*'))
    }

    /// The type that it names, if any. Modules do not count: re-exports make them unreliable.
    pub fn holding_type(&self) -> Option<&str> {
        self.holder
            .as_deref()
            .filter(|own| !own.starts_with(char::is_lowercase))
    }

    /// Whether it names a free function, or one of exactly this type.
    pub fn names_function(&self, holder: &str, name: &str) -> bool {
        match self.holding_type() {
            Some(_) => !holder.is_empty() && self.names(holder, name),
            None => holder.is_empty() && glob_matches(&self.name, name),
        }
    }
}

pub(super) fn is_path(text: &str) -> bool {
    text.split("::").all(|segment| {
        !segment.is_empty()
            && segment
                .chars()
                .all(|character| character.is_alphanumeric() || "_*".contains(character))
    })
}
