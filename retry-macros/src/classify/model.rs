//! Decides how each variant is classified, and refuses a type that leaves this open.

use proc_macro2::Span;
use retry_policy::Class;
use syn::{Data, DeriveInput, Error, Field, Fields, Ident, Member, Path, Result, Type};

use super::attr::{Attrs, Place, Rule, choices};

pub(super) struct ErrorType<'a> {
    /// The path given by `crate = ...`.
    pub(super) runtime: Option<Path>,
    pub(super) cases: Vec<Case<'a>>,
}

/// One variant of an enum, or the whole of a struct.
pub(super) struct Case<'a> {
    pub(super) variant: Option<&'a Ident>,
    pub(super) verdict: Verdict<'a>,
    pub(super) retry_after: Option<FieldRef<'a>>,
}

pub(super) enum Verdict<'a> {
    Class(Class),
    OfField(FieldRef<'a>),
    With(Path),
}

#[derive(Clone)]
pub(super) struct FieldRef<'a> {
    pub(super) member: Member,
    pub(super) ty: &'a Type,
}

impl<'a> ErrorType<'a> {
    pub(super) fn read(input: &'a DeriveInput) -> Result<Self> {
        let Attrs { rule, runtime, .. } = Attrs::parse(&input.attrs, Place::Type)?;
        let cases = match &input.data {
            Data::Struct(data) => vec![Case::read(&input.ident, &data.fields, rule, None)?],
            Data::Enum(data) => {
                let cases = data.variants.iter().map(|variant| {
                    let own = Attrs::parse(&variant.attrs, Place::Variant)?.rule;
                    let case = Case::read(&variant.ident, &variant.fields, own, rule.as_ref())?;
                    Ok(Case {
                        variant: Some(&variant.ident),
                        ..case
                    })
                });
                cases.collect::<Result<_>>()?
            }
            Data::Union(data) => {
                let message = "`Classify` can be derived for an enum or a struct, not a union";
                return Err(Error::new(data.union_token.span, message));
            }
        };
        Ok(Self { runtime, cases })
    }
}

impl<'a> Case<'a> {
    fn read(
        name: &Ident,
        fields: &'a Fields,
        own: Option<Rule>,
        default: Option<&Rule>,
    ) -> Result<Self> {
        let (mut retry_after, mut transparent) = (None, None);
        for (field, member) in fields.iter().zip(fields.members()) {
            let attrs = Attrs::parse(&field.attrs, Place::Field)?;
            let field = FieldRef {
                member,
                ty: &field.ty,
            };
            if let Some(span) = attrs.retry_after {
                mark(&mut retry_after, &field, span, "retry_after")?;
            }
            if let Some(Rule::Transparent(span)) = attrs.rule {
                if matches!(own, Some(Rule::Class(_) | Rule::With(_))) {
                    let message =
                        format!("`{name}` already has a class, so it cannot take one from a field");
                    return Err(Error::new(span, message));
                }
                mark(&mut transparent, &field, span, "transparent")?;
            }
        }
        let verdict = match (transparent, own.or_else(|| default.cloned())) {
            (Some(field), _) => Verdict::OfField(field),
            (None, Some(Rule::Class(class))) => Verdict::Class(class),
            (None, Some(Rule::With(function))) => Verdict::With(function),
            (None, Some(Rule::Transparent(span))) => {
                Verdict::OfField(source_field(name, fields, span)?)
            }
            (None, None) => {
                let message = format!(
                    "`{name}` has no class; add `#[classify(...)]` with {}",
                    choices()
                );
                return Err(Error::new(name.span(), message));
            }
        };
        Ok(Self {
            variant: None,
            verdict,
            retry_after,
        })
    }
}

fn mark<'a>(
    slot: &mut Option<FieldRef<'a>>,
    field: &FieldRef<'a>,
    span: Span,
    word: &str,
) -> Result<()> {
    match slot.replace(field.clone()) {
        Some(_) => Err(Error::new(span, format!("only one field can be `{word}`"))),
        None => Ok(()),
    }
}

/// The field that `transparent` means: the only one, or the one that thiserror takes as the source.
fn source_field<'a>(name: &Ident, fields: &'a Fields, span: Span) -> Result<FieldRef<'a>> {
    let find = |is_source: &dyn Fn(&Field) -> bool| {
        let (field, member) = fields
            .iter()
            .zip(fields.members())
            .find(|(field, _)| is_source(field))?;
        Some(FieldRef {
            member,
            ty: &field.ty,
        })
    };
    let is_marked = |field: &Field| {
        field
            .attrs
            .iter()
            .any(|attr| attr.path().is_ident("source") || attr.path().is_ident("from"))
    };
    find(&|field| fields.len() == 1 || is_marked(field))
        .or_else(|| find(&|field| field.ident.as_ref().is_some_and(|name| name == "source")))
        .ok_or_else(|| {
            let message = if fields.is_empty() {
                format!("`{name}` has no field to take its class from")
            } else {
                format!("`{name}` has several fields; put `#[classify(transparent)]` on the one that gives the class")
            };
            Error::new(span, message)
        })
}
