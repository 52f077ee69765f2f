//! Writes a function's policy as a constant.

use std::time::Duration;

use proc_macro2::TokenStream;
use quote::quote;
use retry_policy::{Attempts, Backoff, Budget, Nested, Policy};

use super::args::Args;
use super::policies::Chosen;

/// An expression for the `&'static Site` of the function that it stands in.
pub(super) fn site(args: &Args, chosen: &Chosen, is_blocking: bool) -> TokenStream {
    let (runtime, name) = (&args.runtime, &args.policy);
    let mut policy = chosen.policy();
    if args
        .idempotent
        .as_ref()
        .is_some_and(|idempotent| !idempotent.value)
    {
        policy = policy.not_idempotent();
    }
    let policy = constant(&policy);
    let (file_hash, has_fallback) = (chosen.file_hash(), args.fallback.is_some());
    let paths = chosen.paths().map(|path| path.to_string_lossy());
    quote!({
        use #runtime::__private as __retry;
        // Tells Cargo to rebuild when a file changes. The bytes stay out of the program.
        #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#paths);)*
        enum __RetryMarker {}
        static __RETRY_SITE: __retry::Site = __retry::Site::new(
            #policy,
            #name,
            #file_hash,
            #is_blocking,
            #has_fallback,
            ::core::any::type_name::<__RetryMarker>,
        );
        &__RETRY_SITE
    })
}

fn constant(policy: &Policy<'_>) -> TokenStream {
    let Policy {
        attempts,
        backoff,
        max_delay,
        jitter,
        attempt_timeout,
        deadline,
        idempotent,
        retry_on,
        fallback_on,
        transient_messages,
        survives,
        nested,
        budget,
    } = *policy;
    let attempts = match attempts {
        Attempts::Limited(count) => quote!(Limited(#count)),
        Attempts::Unlimited => quote!(Unlimited),
    };
    let backoff = backoff_variant(backoff);
    let [max_delay, attempt_timeout, deadline, survives] =
        [max_delay, attempt_timeout, deadline, survives].map(|limit| option(limit.map(duration)));
    let jitter = jitter.0;
    let (retry_on, fallback_on) = (retry_on.bits(), fallback_on.bits());
    let nested = match nested {
        Nested::Retry => quote!(Retry),
        Nested::Defer => quote!(Defer),
    };
    let budget = option(budget.map(
        |Budget {
             max_tokens,
             token_ratio,
         }| {
            quote!(__retry::Budget { max_tokens: #max_tokens, token_ratio: #token_ratio })
        },
    ));
    quote!(__retry::Policy {
        attempts: __retry::Attempts::#attempts,
        backoff: __retry::Backoff::#backoff,
        max_delay: #max_delay,
        jitter: __retry::Jitter(#jitter),
        attempt_timeout: #attempt_timeout,
        deadline: #deadline,
        idempotent: #idempotent,
        retry_on: __retry::ClassSet::from_bits(#retry_on),
        fallback_on: __retry::ClassSet::from_bits(#fallback_on),
        transient_messages: &[#(__retry::Cow::Borrowed(#transient_messages)),*],
        survives: #survives,
        nested: __retry::Nested::#nested,
        budget: #budget,
    })
}

fn backoff_variant(backoff: Backoff<'_>) -> TokenStream {
    let with_base = |variant: TokenStream, base, rest: TokenStream| {
        let base = duration(base);
        quote!(#variant { base: #base, #rest })
    };
    match backoff {
        Backoff::Exponential { base, factor } => {
            with_base(quote!(Exponential), base, quote!(factor: #factor))
        }
        Backoff::Fixed { base } => with_base(quote!(Fixed), base, quote!()),
        Backoff::Linear { base } => with_base(quote!(Linear), base, quote!()),
        Backoff::Fibonacci { base } => with_base(quote!(Fibonacci), base, quote!()),
        Backoff::Delays(delays) => {
            let delays = delays.iter().copied().map(duration);
            quote!(Delays(&[#(#delays),*]))
        }
    }
}

fn duration(duration: Duration) -> TokenStream {
    let (seconds, nanoseconds) = (duration.as_secs(), duration.subsec_nanos());
    quote!(::core::time::Duration::new(#seconds, #nanoseconds))
}

fn option(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
