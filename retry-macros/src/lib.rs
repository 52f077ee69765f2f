//! The retry attribute and the Classify derive of retry-runtime.

mod classify;
mod retry;

use proc_macro::TokenStream;

/// Retries a function under a policy from `retry.toml`. The body is one attempt.
///
/// The signature stays as written. The function may be async or blocking, and must return a
/// `Result`. Each expression below may use its parameters.
///
/// | Argument | Meaning |
/// |---|---|
/// | `policy = "name"` | Required: a `[policy.name]` beside the package's or the workspace's `Cargo.toml` |
/// | `classify = expr` | A function or closure from `&E` to a `Failure` or a `Class` |
/// | `fallback = expr` | Runs once when the call stops on a class in `fallback_on`. Gives the `Result`, or an `Option` of it to decline; in an async function, also a future of either or an `Option` of a future. A closure receives the error |
/// | `limits = expr` | `Limits` that lower the policy's at run time |
/// | `on_retry = expr` | Called before each wait with the error, the attempt's number and the wait. Returns `()`, a `Duration` or a `Decision` |
/// | `cancel_on = expr` | A future that ends a wait, never a running attempt. Evaluated for each wait, unless it is a parameter |
/// | `idempotent = false` | Neither retries nor falls back after a failure that perhaps took effect |
/// | `clone(a, b)` | Each attempt gets a fresh copy of these parameters |
/// | `keep(c)` | Changes to these `mut` parameters carry over to the next attempt |
/// | `crate = path` | The path of a renamed `retry-runtime` |
#[proc_macro_attribute]
pub fn retry(args: TokenStream, item: TokenStream) -> TokenStream {
    retry::attribute(args.into(), item.into()).into()
}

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
