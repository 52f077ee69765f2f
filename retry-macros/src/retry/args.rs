//! The attribute's arguments.

use proc_macro2::{Span, TokenStream};
use retry_policy::reader::suggest;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, Parser};
use syn::{
    Error, Expr, Ident, LitBool, LitStr, Path, Result, Token, parenthesized, parse_quote, token,
};

const NAMES: [&str; 10] = [
    "policy",
    "classify",
    "fallback",
    "limits",
    "on_retry",
    "cancel_on",
    "idempotent",
    "clone",
    "keep",
    "crate",
];

pub(super) struct Args {
    pub(super) policy: LitStr,
    pub(super) classify: Option<Expr>,
    pub(super) fallback: Option<Expr>,
    pub(super) limits: Option<Expr>,
    pub(super) on_retry: Option<Expr>,
    pub(super) cancel_on: Option<Expr>,
    pub(super) idempotent: Option<LitBool>,
    pub(super) clone: Vec<Ident>,
    pub(super) keep: Vec<Ident>,
    /// The path of `retry-runtime`.
    pub(super) runtime: Path,
}

impl Args {
    pub(super) fn parse(tokens: TokenStream) -> Result<Self> {
        const NEEDS_POLICY: &str = "name a policy from retry.toml: `#[retry(policy = \"NAME\")]`";
        if let Ok(name) = syn::parse2::<LitStr>(tokens.clone()) {
            return Err(Error::new(name.span(), NEEDS_POLICY));
        }
        let (mut policy, mut idempotent, mut runtime) = (None, None, None);
        let (mut classify, mut fallback, mut limits) = (None, None, None);
        let (mut on_retry, mut cancel_on) = (None, None);
        let (mut clone, mut keep) = (Vec::new(), Vec::new());
        let parser = syn::meta::parser(|meta| {
            let name = meta.path.require_ident()?.to_string();
            match name.as_str() {
                "policy" => set(&mut policy, &meta),
                "classify" => set(&mut classify, &meta),
                "fallback" => set(&mut fallback, &meta),
                "limits" => set(&mut limits, &meta),
                "on_retry" => set(&mut on_retry, &meta),
                "cancel_on" => set(&mut cancel_on, &meta),
                "idempotent" => set(&mut idempotent, &meta),
                "crate" => set(&mut runtime, &meta),
                "clone" => extend(&mut clone, &meta),
                "keep" => extend(&mut keep, &meta),
                _ => Err(meta.error(unknown(&name))),
            }
        });
        parser.parse2(tokens)?;
        Ok(Self {
            policy: policy.ok_or_else(|| Error::new(Span::call_site(), NEEDS_POLICY))?,
            classify,
            fallback,
            limits,
            on_retry,
            cancel_on,
            idempotent,
            clone,
            keep,
            runtime: runtime.unwrap_or_else(|| parse_quote!(::retry_runtime)),
        })
    }
}

fn unknown(name: &str) -> String {
    if retry_policy::reader::POLICY_KEYS.contains(&name) {
        format!("`{name}` belongs in retry.toml; `limits = ...` can lower limits at run time")
    } else {
        format!("unknown argument `{name}`; {}", suggest(name, NAMES))
    }
}

fn set<T: Parse>(slot: &mut Option<T>, meta: &ParseNestedMeta<'_>) -> Result<()> {
    let name = meta.path.require_ident()?;
    if slot.is_some() {
        return Err(meta.error(format!("`{name}` is given twice")));
    }
    if !meta.input.peek(Token![=]) {
        return Err(meta.error(format!("expected `{name} = ...`")));
    }
    *slot = Some(meta.value()?.parse()?);
    Ok(())
}

fn extend(names: &mut Vec<Ident>, meta: &ParseNestedMeta<'_>) -> Result<()> {
    if !meta.input.peek(token::Paren) {
        let name = meta.path.require_ident()?;
        return Err(meta.error(format!("expected `{name}(PARAMETER, ...)`")));
    }
    let list;
    parenthesized!(list in meta.input);
    names.extend(list.parse_terminated(Ident::parse_any, Token![,])?);
    Ok(())
}
