//! The retry attribute and the Classify derive of retry-runtime.

mod classify;

use proc_macro::TokenStream;

/// Implements `Classify`, and makes the error recognisable inside `anyhow::Error` and its kin.
///
/// Each variant, or the type as a default for its variants, takes one of these:
///
/// | Attribute | The class is |
/// |---|---|
/// | `#[classify(throttled)]` | The one named: `unreachable`, `throttled`, `conflict`, `unavailable`, `timeout`, `missing`, `permanent` or `unclassified` |
/// | `#[classify(transparent)]` | That of the only field, of the source field, or of the field this is put on |
/// | `#[classify(with = function)]` | What `function(&self)` returns |
///
/// `#[classify(retry_after)]` marks a `Duration` or `Option<Duration>` field as the wait that the
/// server asked for. `#[classify(crate = path)]` on the type names a renamed `retry-runtime`.
#[proc_macro_derive(Classify, attributes(classify))]
pub fn derive_classify(input: TokenStream) -> TokenStream {
    classify::derive(input.into()).into()
}
