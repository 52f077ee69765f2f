//! The mistakes that the attribute catches itself, because it can explain them best.

use retry_policy::Policy;
use syn::{Error, Result};

use super::args::Args;
use super::body::Body;
use super::function::Function;

/// Refuses what cannot be expanded.
pub(super) fn check_shape(args: &Args, function: &Function, body: &Body) -> Result<()> {
    if let Some(constness) = function.signature.constness {
        return Err(Error::new(
            constness.span,
            "a `const fn` cannot wait, so it cannot retry",
        ));
    }
    if let Some(second) = function.attribute_names().find(|name| *name == "retry") {
        let message = "a second `#[retry]` would multiply the attempts of the first";
        return Err(Error::new(second.span(), message));
    }
    if let Some(future) = args.cancel_on.as_ref().filter(|_| !body.is_async) {
        let message = "`cancel_on` needs an async function; a blocking one can stop in `on_retry`";
        return Err(Error::new_spanned(future, message));
    }
    for name in args.clone.iter().chain(&args.keep) {
        let names = std::slice::from_ref(name);
        if !body.params.iter().any(|param| param.is_among(names)) {
            let message = format!("`{name}` is not a parameter of this function");
            return Err(Error::new(name.span(), message));
        }
    }
    if let Some(name) = args.keep.iter().find(|name| args.clone.contains(name)) {
        let message = format!("`{name}` cannot be in both `clone` and `keep`");
        return Err(Error::new(name.span(), message));
    }
    Ok(())
}

/// Refuses what could be expanded, but would repeat an effect or lose data.
pub(super) fn check_safety(args: &Args, body: &Body, policy: &Policy<'_>) -> Result<()> {
    if let Some(idempotent) = &args.idempotent
        && idempotent.value
        && !policy.idempotent
    {
        let name = args.policy.value();
        let message = format!("policy `{name}` is not idempotent, and a function cannot widen it");
        return Err(Error::new(idempotent.span, message));
    }
    let undecided = body.params.iter().find(|param| {
        param.mutability.is_some() && !param.is_among(&args.clone) && !param.is_among(&args.keep)
    });
    if let Some(param) = undecided {
        let name = param.name();
        let message = format!(
            "a retry would see what the failed attempt did to `{name}`; add `clone({name})` to \
             give each attempt a fresh copy, or `keep({name})` to carry changes over"
        );
        return Err(Error::new(param.variable.span(), message));
    }
    Ok(())
}
