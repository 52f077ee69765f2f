//! `#[derive(Classify)]`.

mod attr;
mod expand;
mod model;

use proc_macro2::TokenStream;
use syn::DeriveInput;

/// Expands the derive. After a mistake it still implements the trait, so the one error stands alone.
pub(crate) fn derive(input: TokenStream) -> TokenStream {
    let input: DeriveInput = match syn::parse2(input) {
        Ok(input) => input,
        Err(error) => return error.to_compile_error(),
    };
    match model::ErrorType::read(&input) {
        Ok(error_type) => expand::implementation(&input, &error_type),
        Err(error) => expand::stub(&input, &error),
    }
}
