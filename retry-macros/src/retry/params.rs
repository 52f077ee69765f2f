//! The variables that a function's parameters bind.

use syn::ext::IdentExt;
use syn::{Attribute, FnArg, Ident, Pat, ReceiverKind, Signature, Stmt, Token, Type};

use super::types::unwrapped;

/// What `#[async_trait]` renames `self` to.
const RENAMED_SELF: &str = "__self";

pub(super) struct Param {
    /// The variable that the body uses.
    pub(super) variable: Ident,
    pub(super) mutability: Option<Token![mut]>,
    pub(super) passing: Passing,
    /// Its `#[cfg]` attributes.
    pub(super) conditions: Vec<Attribute>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    Value,
    SharedReference,
    MutableReference,
}

impl Param {
    /// The name that the user wrote.
    pub(super) fn name(&self) -> String {
        if self.is_renamed_self() {
            return "self".to_owned();
        }
        self.variable.unraw().to_string()
    }

    pub(super) fn is_renamed_self(&self) -> bool {
        self.variable == RENAMED_SELF
    }

    pub(super) fn is_among(&self, names: &[Ident]) -> bool {
        names.iter().any(|name| name.unraw() == self.name())
    }
}

pub(super) fn of_signature(signature: &Signature) -> Vec<Param> {
    let mut params = Vec::new();
    for input in &signature.inputs {
        match input {
            FnArg::Receiver(receiver) => params.push(Param {
                variable: Ident::new("self", receiver.self_token.span),
                mutability: receiver.mutability,
                passing: match &receiver.kind {
                    ReceiverKind::Reference(_, _, Some(_)) => Passing::MutableReference,
                    ReceiverKind::Reference(..) => Passing::SharedReference,
                    ReceiverKind::Typed(_, ty) => passing_of(ty),
                    _ => Passing::Value,
                },
                conditions: conditions(&receiver.attrs),
            }),
            FnArg::Typed(input) => {
                collect(&input.pat, passing_of(&input.ty), &input.attrs, &mut params);
            }
        }
    }
    params
}

/// `#[async_trait]` moves patterns and `mut` from the signature to `let`s before the body.
pub(super) fn of_async_trait(signature: &Signature, prelude: &[Stmt]) -> Vec<Param> {
    let mut params = Vec::new();
    for statement in prelude {
        if let Stmt::Local(local) = statement {
            collect(&local.pat, Passing::Value, &local.attrs, &mut params);
        }
    }
    for declared in of_signature(signature) {
        if declared.passing == Passing::Value {
            continue;
        }
        match params
            .iter_mut()
            .find(|param| param.name() == declared.name())
        {
            // It writes `let mut __self` for `&mut self` too.
            Some(rebound) => (rebound.passing, rebound.mutability) = (declared.passing, None),
            None => params.push(declared),
        }
    }
    params
}

fn passing_of(ty: &Type) -> Passing {
    match unwrapped(ty) {
        Type::Reference(reference) if reference.mutability.is_some() => Passing::MutableReference,
        Type::Reference(_) => Passing::SharedReference,
        _ => Passing::Value,
    }
}

fn conditions(attributes: &[Attribute]) -> Vec<Attribute> {
    let is_condition = |attribute: &&Attribute| attribute.path().is_ident("cfg");
    attributes.iter().filter(is_condition).cloned().collect()
}

fn collect(pattern: &Pat, passing: Passing, attributes: &[Attribute], params: &mut Vec<Param>) {
    let parts: Vec<&Pat> = match pattern {
        Pat::Ident(binding) => {
            params.push(Param {
                variable: binding.ident.clone(),
                mutability: binding.mutability,
                passing: if binding.by_ref.is_some() {
                    Passing::Value
                } else {
                    passing
                },
                conditions: conditions(attributes),
            });
            binding.subpat.iter().map(|(_, part)| &**part).collect()
        }
        Pat::Or(pattern) => pattern.cases.first().into_iter().collect(),
        Pat::Paren(pattern) => vec![&pattern.pat],
        Pat::Reference(pattern) => vec![&pattern.pat],
        Pat::Slice(pattern) => pattern.elems.iter().collect(),
        Pat::Struct(pattern) => pattern.fields.iter().map(|field| &*field.pat).collect(),
        Pat::Tuple(pattern) => pattern.elems.iter().collect(),
        Pat::TupleStruct(pattern) => pattern.elems.iter().collect(),
        _ => Vec::new(),
    };
    for part in parts {
        collect(part, Passing::Value, attributes, params);
    }
}
