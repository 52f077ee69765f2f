//! Reads `cfg`, `cfg_attr` and the few other attributes that matter.

use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, Token};

use super::facts::PolicyAttribute;
use super::fragments::Fragment;
use super::source::Source;
use super::tokens::{self, Kind};

/// A `cfg` predicate's value: `None` if some configurations give true and others false.
struct Predicate(Option<bool>);

fn predicate(input: ParseStream<'_>, with_tests: bool) -> syn::Result<Predicate> {
    if let Some(literal) = input.parse::<Option<syn::LitBool>>()? {
        return Ok(Predicate(Some(literal.value)));
    }
    let list = match input.parse::<Meta>()? {
        Meta::Path(path) if path.is_ident("test") && !with_tests => {
            return Ok(Predicate(Some(false)));
        }
        Meta::List(list) => list,
        _ => return Ok(Predicate(None)),
    };
    let operands = list.parse_args_with(|input: ParseStream<'_>| {
        let mut operands = Vec::new();
        while !input.is_empty() {
            operands.push(predicate(input, with_tests)?.0);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(operands)
    })?;
    let decided_by = |value: bool| match (operands.contains(&Some(value)), operands.contains(&None))
    {
        (true, _) => Some(value),
        (false, true) => None,
        (false, false) => Some(!value),
    };
    Ok(Predicate(match list.path.get_ident() {
        Some(operator) if operator == "not" => decided_by(true).map(|value| !value),
        Some(operator) if operator == "any" => decided_by(true),
        Some(operator) if operator == "all" => decided_by(false),
        _ => None,
    }))
}

/// Whether code under `cfg(condition)` is compiled: always, never, or (`None`) sometimes.
pub fn evaluate(condition: TokenStream, with_tests: bool) -> Option<bool> {
    let parser = |input: ParseStream<'_>| {
        let value = predicate(input, with_tests)?;
        input.parse::<Option<Token![,]>>()?;
        Ok(value)
    };
    parser.parse2(condition).ok()?.0
}

/// Calls `visit` with each attribute that some configuration applies, and whether all of them do.
pub fn each_possible(
    attributes: &[Attribute],
    with_tests: bool,
    visit: &mut impl FnMut(&Meta, bool),
) {
    for attribute in attributes {
        unfold(&attribute.meta, true, with_tests, visit);
    }
}

fn unfold(meta: &Meta, certain: bool, with_tests: bool, visit: &mut impl FnMut(&Meta, bool)) {
    let list = match meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => list,
        _ => return visit(meta, certain),
    };
    let parsed = list.parse_args_with(|input: ParseStream<'_>| {
        let value = predicate(input, with_tests)?.0;
        input.parse::<Token![,]>()?;
        Ok((
            value,
            Punctuated::<Meta, Token![,]>::parse_terminated_with(input, Meta::parse)?,
        ))
    });
    if let Ok((value @ (None | Some(true)), inner)) = parsed {
        for meta in &inner {
            unfold(meta, certain && value.is_some(), with_tests, visit);
        }
    }
}

/// Whether some configuration compiles the code under these attributes.
pub fn is_enabled(attributes: &[Attribute], with_tests: bool) -> bool {
    let mut enabled = true;
    each_possible(attributes, with_tests, &mut |meta, certain| {
        let is_off = match meta {
            Meta::List(list) if list.path.is_ident("cfg") => {
                evaluate(list.tokens.clone(), with_tests) == Some(false)
            }
            _ => {
                !with_tests
                    && meta
                        .path()
                        .segments
                        .last()
                        .is_some_and(|last| last.ident == "test" || last.ident == "bench")
            }
        };
        enabled &= !(is_off && certain);
    });
    enabled
}

pub fn has(attributes: &[Attribute], name: &str) -> bool {
    let mut found = false;
    each_possible(attributes, true, &mut |meta, _| {
        found |= meta.path().is_ident(name)
    });
    found
}

/// The value of `#[path = "..."]`.
pub fn path_value(meta: &Meta) -> Option<String> {
    match meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            Expr::Lit(ExprLit {
                lit: Lit::Str(text),
                ..
            }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    }
}

/// Reads an attribute with a `policy = "..."` argument. Whose it is takes name resolution to say.
pub fn policy_attribute(meta: &Meta, source: &Source) -> Option<PolicyAttribute> {
    let Meta::List(list) = meta else { return None };
    let is_policy =
        |tree| matches!(tree, proc_macro2::TokenTree::Ident(ident) if ident == "policy");
    if !list.tokens.clone().into_iter().any(is_policy) {
        return None;
    }
    let arguments = tokens::capture(list.tokens.clone(), source);
    let (mut policy, mut narrows, mut fallback) = (None, false, None);
    let mut rest = &arguments[..];
    while let [key, equals, after @ ..] = rest {
        let value = if equals.is("=") { after } else { &rest[1..] };
        let (value, after) = value.split_at(Fragment::Expr.length(value).unwrap_or(0));
        match (key.text.as_str(), value) {
            ("policy", [literal]) if literal.kind == Kind::Literal => {
                policy = syn::parse_str::<syn::LitStr>(&literal.text)
                    .ok()
                    .map(|text| (text.value(), literal.pos));
            }
            ("idempotent", [flag]) => narrows = flag.is("false"),
            ("fallback", [_, ..]) => fallback = Some(value.into()),
            _ => {}
        }
        rest = after.get(1..).unwrap_or_default();
    }
    let (policy, policy_pos) = policy?;
    let path = super::types::path(&list.path, None, source);
    Some(PolicyAttribute {
        path,
        policy,
        policy_pos,
        narrows,
        fallback,
    })
}
