//! Parses the `#[classify(...)]` attributes of one type, variant or field.

use proc_macro2::Span;
use retry_policy::Class;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Path, Result};

/// How a type or a variant gets its class.
#[derive(Clone)]
pub(super) enum Rule {
    Class(Class),
    /// From one of its fields.
    Transparent(Span),
    /// From a function of the whole error.
    With(Path),
}

/// Where an attribute stands, which decides what it may say.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Type,
    Variant,
    Field,
}

#[derive(Default)]
pub(super) struct Attrs {
    pub(super) rule: Option<Rule>,
    pub(super) retry_after: Option<Span>,
    pub(super) runtime: Option<Path>,
}

impl Attrs {
    pub(super) fn parse(attributes: &[Attribute], place: Place) -> Result<Self> {
        let mut attrs = Self::default();
        for attribute in attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("classify"))
        {
            attribute.parse_nested_meta(|word| attrs.add(&word, place))?;
        }
        Ok(attrs)
    }

    fn add(&mut self, word: &ParseNestedMeta<'_>, place: Place) -> Result<()> {
        let span = word.path.span();
        let name = word.path.require_ident()?.to_string();
        let rule = match (name.as_str(), place) {
            ("crate", Place::Type) => {
                self.runtime = Some(word.value()?.parse()?);
                return Ok(());
            }
            ("crate", _) => return Err(Error::new(span, "`crate = ...` goes on the type")),
            ("retry_after", Place::Field) => {
                self.retry_after = Some(span);
                return Ok(());
            }
            ("retry_after", _) => {
                return Err(Error::new(
                    span,
                    "`retry_after` goes on the field that holds the wait",
                ));
            }
            ("transparent", _) => Rule::Transparent(span),
            (_, Place::Field) => {
                let message = "a field takes `retry_after` or `transparent`; a class goes on the variant or the type";
                return Err(Error::new(span, message));
            }
            ("with", _) => Rule::With(word.value()?.parse()?),
            _ => Rule::Class(Class::from_name(&name).ok_or_else(|| {
                Error::new(
                    span,
                    format!("unknown class `{name}`; expected {}", choices()),
                )
            })?),
        };
        match self.rule.replace(rule) {
            Some(_) => Err(Error::new(
                span,
                "the class is already given; an error has only one",
            )),
            None => Ok(()),
        }
    }
}

/// What may stand on a type or a variant, for messages.
pub(super) fn choices() -> String {
    let classes = Class::ALL.map(|class| format!("`{class}`")).join(", ");
    format!("{classes}, `transparent` or `with = function`")
}
