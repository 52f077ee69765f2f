//! Writes the loop around the user's block. Every decision is left to the runtime's `Call`.
//!
//! The loop is inline, around one block that borrows the parameters. A helper that took an async
//! closure would lose `Send`.

use proc_macro2::{Delimiter, Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Lifetime};

use super::args::Args;
use super::body::Body;
use super::params::{Param, Passing};
use super::policies::Chosen;
use super::{site, tokens, types};

pub(super) fn retry_loop(args: &Args, body: &Body, chosen: &Chosen) -> TokenStream {
    let runtime = &args.runtime;
    let expansion = Expansion {
        args,
        body,
        private: quote!(#runtime::__private),
        call: local("__retry_call"),
        shape: local("__retry_shape"),
        errors: local("__retry_errors"),
        error: local("__retry_error"),
        pause: local("__retry_pause"),
        body_type: local("__retry_body_type"),
        retrying: Lifetime::new("'__retry_retrying", Span::mixed_site()),
    };
    expansion.whole(chosen)
}

/// A variable that the user's code cannot see.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// Puts errors on the user's `tokens`, while lints still know the code as a macro's.
fn at(tokens: &impl Spanned) -> Span {
    Span::call_site().located_at(tokens.span())
}

/// A borrow that decides how an async attempt captures a parameter. Being unreachable, it does not
/// need `mut`, so the body still does.
fn capture(param: &Param, block: &TokenStream) -> TokenStream {
    let Param {
        variable,
        conditions,
        passing,
        ..
    } = param;
    match passing {
        // A shared capture needs `Sync` to be `Send`, and a mutable one does not.
        Passing::Value | Passing::MutableReference => {
            quote!(#(#conditions)* let _ = &mut #variable;)
        }
        // A reference to a `&str` is half the size of a copy. An unused one keeps its warning.
        Passing::SharedReference
            if variable != "self" && tokens::mentions(block.clone(), variable) =>
        {
            quote!(#(#conditions)* let _ = &#variable;)
        }
        Passing::SharedReference => quote!(),
    }
}

struct Expansion<'a> {
    args: &'a Args,
    body: &'a Body,
    private: TokenStream,
    call: Ident,
    shape: Ident,
    errors: Ident,
    error: Ident,
    pause: Ident,
    body_type: Ident,
    /// The block that is left when no attempt follows.
    retrying: Lifetime,
}

impl Expansion<'_> {
    fn whole(&self, chosen: &Chosen) -> TokenStream {
        let Self {
            private,
            call,
            shape,
            errors,
            error,
            pause,
            body_type,
            retrying,
            ..
        } = self;
        let site = site::site(self.args, chosen, !self.body.is_async);
        let (limits_binding, limits) = self.limits();
        let pinned_signal = self.signal().map(|Param { variable, .. }| {
            let signal = local("__retry_signal");
            let future =
                quote_spanned!(at(variable)=> ::core::future::IntoFuture::into_future(#variable));
            quote!(let mut #signal = ::core::pin::pin!(#future);)
        });
        let shape_value = self.shape(chosen);
        let (attempt, judge) = (self.attempt(), self.judge());
        let on_retry = self.args.on_retry.as_ref().map(|hook| {
            let (span, hook) = (at(hook), self.expression(hook));
            self.pause_or_break(quote_spanned!(span=> (&mut #call).consult(#pause, &#error, #hook)))
        });
        let pause_or_break = self.pause_or_break(judge);
        let wait = self.wait();
        let fallback = self
            .args
            .fallback
            .as_ref()
            .map(|fallback| self.fallback(fallback));
        let value = local("__retry_value");
        let attempts = Lifetime::new("'__retry_attempts", Span::mixed_site());
        // One variable holds the error from first to last: the future would have room for each.
        quote! {
            #[allow(unused_imports)]
            use #private::{declared as __retry_declared, methods::*};
            let #shape = #shape_value;
            let #errors = #shape.errors();
            #limits_binding
            #pinned_signal
            let mut #call = #private::Call::new(#site, #limits);
            #private::Call::start(&mut #call);
            #attempts: loop {
                let #body_type = #private::BodyType(#shape);
                let mut #error = match #attempt {
                    ::core::result::Result::Ok(#value) => return #shape.ok(#value),
                    ::core::result::Result::Err(#error) => #error,
                };
                #retrying: {
                    #pause_or_break
                    #on_retry
                    #wait
                    continue #attempts;
                }
                #fallback
                return #shape.err(#private::Call::give_up(&mut #call, #errors, #error));
            }
        }
    }

    /// The value whose type says what the body returns, and how a timeout becomes an error.
    fn shape(&self, chosen: &Chosen) -> TokenStream {
        let private = &self.private;
        let policy = chosen.policy();
        let has_limit = policy.attempt_timeout.is_some() || policy.deadline.is_some();
        let can_time_out = self.body.is_async && (has_limit || self.args.limits.is_some());
        let mut output = self.body.output.clone();
        types::erase_impl_trait(&mut output);
        let span = at(&self.body.output);
        let returns = quote_spanned!(span=> __retry_declared::<#output>().returns());
        match (types::has_opaque_error(&self.body.output), can_time_out) {
            // Method lookup would take an error type that is not yet known for `Error<_>`.
            (true, true) => quote_spanned!(span=> #private::ChoosePlain::shape(#returns)),
            (true, false) => quote_spanned!(span=> #private::ChooseUntimed::shape(&#returns)),
            (false, true) => quote_spanned!(span=> #returns.shape().timed()),
            (false, false) => quote_spanned!(span=> #returns.shape()),
        }
    }

    /// The statement that evaluates `limits`, and the argument that lends them to the call.
    fn limits(&self) -> (TokenStream, TokenStream) {
        let Some(limits) = &self.args.limits else {
            return (quote!(), quote!(::core::option::Option::None));
        };
        let (runtime, variable) = (&self.args.runtime, local("__retry_limits"));
        let value = self.expression(limits);
        let value = quote_spanned!(at(limits)=> ::core::convert::Into::into(#value));
        (
            quote!(let #variable: #runtime::Limits = #value;),
            quote!(::core::option::Option::Some(&#variable)),
        )
    }

    /// The parameter that is itself the `cancel_on` future. It is pinned once, to serve every wait.
    fn signal(&self) -> Option<&Param> {
        let Expr::Path(expression) = self.args.cancel_on.as_ref()? else {
            return None;
        };
        let name = std::slice::from_ref(expression.path.get_ident()?);
        self.body.params.iter().find(|param| param.is_among(name))
    }

    /// The parameters that are left to the attempts.
    fn params(&self) -> impl Iterator<Item = &Param> {
        let signal = self.signal().map(|signal| &signal.variable);
        let params = self.body.params.iter();
        params.filter(move |param| Some(&param.variable) != signal)
    }

    fn attempt(&self) -> TokenStream {
        let Self {
            private,
            call,
            shape,
            body_type,
            ..
        } = self;
        let mut users_block = self.body.block();
        let mut copies = TokenStream::new();
        for param in self.params() {
            copies.extend(self.copy_for_attempt(param, &mut users_block));
        }
        let params = self.params().filter(|_| self.body.is_async);
        let captures = params.map(|param| capture(param, &users_block));

        let block = quote! {
            #[allow(unreachable_code)]
            if false {
                // Gives `?` its target type before the body is checked.
                return #body_type.result();
                #(#captures)*
            }
            #copies
            #[allow(unused_braces)]
            #users_block
        };
        let block = tokens::group(Delimiter::Brace, at(&users_block), block);
        if self.body.is_async {
            quote!(#private::Call::attempt(&mut #call, #shape, async #block).await)
        } else {
            quote!(#private::Call::attempt_blocking(&mut #call, #shape, || #block))
        }
    }

    /// The attempt's own copy of a parameter, which the body may consume.
    fn copy_for_attempt(&self, param: &Param, block: &mut TokenStream) -> TokenStream {
        let Param {
            variable,
            mutability,
            conditions,
            passing,
        } = param;
        if !param.is_among(&self.args.clone) {
            let can_reborrow =
                *passing == Passing::MutableReference && mutability.is_none() && variable != "self";
            return if can_reborrow {
                quote!(#(#conditions)* #[allow(unused_variables)] let #variable = &mut *#variable;)
            } else {
                quote!()
            };
        }
        let mut copy = variable.clone();
        if variable == "self" {
            copy = local("__retry_self");
            *block = tokens::rename_self(std::mem::take(block), &copy);
        }
        // Borrowing the original with its `mut` keeps that from being reported as unused.
        let clone =
            quote_spanned!(at(variable)=> ::core::clone::Clone::clone(&#mutability #variable));
        quote!(#(#conditions)* let #mutability #copy = #clone;)
    }

    /// Classifies the error; gives the next wait if there is one.
    fn judge(&self) -> TokenStream {
        let Self {
            call,
            errors,
            error,
            ..
        } = self;
        let inner = local("__retry_inner");
        let classify = match &self.args.classify {
            None => quote!((&&&&#errors.probe()).__classifier()),
            Some(closure @ Expr::Closure(_)) => self.expression(closure),
            // Calling it here lets the error coerce, as to `&dyn Error`.
            Some(function) => {
                let span = at(function);
                let function = self.expression(function);
                quote_spanned!(span=> |#inner| (#function)(#inner))
            }
        };
        let text = quote!((&&&&&#errors.probe()).__describer());
        let span = self.args.classify.as_ref().map_or_else(Span::call_site, at);
        quote_spanned!(span=> (&mut #call).judge(#errors, &mut #error, #classify, #text))
    }

    fn pause_or_break(&self, decision: TokenStream) -> TokenStream {
        let Self {
            pause, retrying, ..
        } = self;
        quote! {
            let ::core::option::Option::Some(#pause) = #decision else {
                break #retrying;
            };
        }
    }

    /// The error is kept through a wait only if the wait can end the call, since the future then
    /// needs it to be `Send`.
    fn wait(&self) -> TokenStream {
        let Self {
            private,
            call,
            pause,
            retrying,
            ..
        } = self;
        let waited = match &self.args.cancel_on {
            Some(cancel) => {
                let (span, signal) = (at(cancel), local("__retry_signal"));
                let cancel = match self.signal() {
                    Some(_) => quote!(&mut #signal),
                    None => self.expression(cancel),
                };
                let cancel = quote_spanned!(span=> async { let _ = (#cancel).await; });
                quote!(#private::Call::wait_unless(&mut #call, #pause, #cancel).await)
            }
            None if self.body.is_async => {
                return quote!(#private::Call::start_wait(&mut #call, #pause););
            }
            None => quote!(#private::Call::wait_blocking(&mut #call, #pause)),
        };
        quote!(if !#waited { break #retrying; })
    }

    /// Returns if the fallback succeeds, and replaces the error if it fails.
    fn fallback(&self, fallback: &Expr) -> TokenStream {
        let Self {
            private,
            call,
            shape,
            error,
            ..
        } = self;
        let mut substitute = self.expression(fallback);
        if let Expr::Closure(_) = fallback {
            substitute = quote_spanned!(at(fallback)=> #private::lend(&#error, #substitute));
        }
        let answer = if self.body.is_async {
            quote_spanned!(at(fallback)=> (&mut #call).fallback(#shape, || #substitute).await)
        } else {
            quote_spanned!(at(fallback)=> (&mut #call).fallback_blocking(#shape, || #substitute))
        };
        let judge = self.judge();
        let (value, result) = (local("__retry_value"), local("__retry_answer"));
        quote! {
            if #private::Call::begin_fallback(&mut #call) {
                // Clippy would have a closure replaced by the function it calls, which is no fallback.
                #[allow(clippy::redundant_closure)]
                let #result = #answer;
                match #result {
                    ::core::option::Option::None => {}
                    ::core::option::Option::Some(::core::result::Result::Ok(#value)) => {
                        return #shape.ok(#value);
                    }
                    ::core::option::Option::Some(::core::result::Result::Err(#value)) => {
                        #error = #value;
                        #judge;
                    }
                }
            }
        }
    }

    /// An argument's expression, as it must be written where the user's block stands.
    fn expression(&self, expression: &Expr) -> TokenStream {
        let expression = expression.to_token_stream();
        match self
            .body
            .params
            .iter()
            .find(|param| param.is_renamed_self())
        {
            Some(receiver) => tokens::rename_self(expression, &receiver.variable),
            None => expression,
        }
    }
}
