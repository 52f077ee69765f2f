//! `#[retry]`: parse the arguments and the function, look up the policy, validate, expand.

mod args;
mod body;
mod expand;
mod function;
mod params;
mod policies;
mod site;
mod tokens;
mod types;
mod validate;

use proc_macro2::TokenStream;
use quote::quote;
use syn::Error;

use args::Args;
use function::Function;
use policies::Chosen;

/// The function is always emitted, so that one mistake gives one error and editors still see it.
pub(crate) fn attribute(args: TokenStream, item: TokenStream) -> TokenStream {
    try_attribute(args, item.clone()).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}

fn try_attribute(args: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let args = Args::parse(args)?;
    let function: Function = syn::parse2(item)?;
    let body = body::locate(&function)?;
    validate::check_shape(&args, &function, &body)?;

    // These faults leave the expansion possible, and a body may compile only when expanded.
    let (chosen, fault) = match policies::choose(&args.policy) {
        Ok(chosen) => {
            let fault = validate::check_safety(&args, &body, &chosen.policy()).err();
            (chosen, fault)
        }
        Err(error) => (Chosen::Placeholder, Some(error)),
    };
    let fault = fault.map(Error::into_compile_error);
    let block = expand::retry_loop(&args, &body, &chosen);
    Ok(function.with_body(body.replace(quote!(#fault #block))))
}
