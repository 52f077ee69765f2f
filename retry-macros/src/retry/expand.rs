//! Writes the loop around the user's block. Every decision is left to the runtime's `Call`.
//!
//! The loop is inline, around one block that borrows the parameters. A helper that took an async
//! closure would lose `Send`.

use proc_macro2::{Delimiter, Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Expr;
use syn::spanned::Spanned;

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
        error: local("__retry_error"),
        pause: local("__retry_pause"),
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

struct Expansion<'a> {
    args: &'a Args,
    body: &'a Body,
    private: TokenStream,
    call: Ident,
    shape: Ident,
    error: Ident,
    pause: Ident,
}

impl Expansion<'_> {
    fn whole(&self, chosen: &Chosen) -> TokenStream {
        let Self {
            private,
            call,
            shape,
            error,
            pause,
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
        let (wait_with_error, wait_without_error) = self.waits();
        let fallback = self
            .args
            .fallback
            .as_ref()
            .map(|fallback| self.fallback(fallback));
        let value = local("__retry_value");
        quote! {
            let #shape = #shape_value;
            #limits_binding
            #pinned_signal
            let mut #call = #private::Call::new(#site, #limits);
            #private::Call::start(&mut #call);
            let #error = loop {
                let #pause = match #attempt {
                    ::core::result::Result::Ok(#value) => return #shape.ok(#value),
                    ::core::result::Result::Err(mut #error) => {
                        #pause_or_break
                        #on_retry
                        #wait_with_error
                    }
                };
                #wait_without_error
            };
            #fallback
            #shape.err(#private::Call::give_up(&mut #call, #shape, #error))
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
        let shape = match (types::has_opaque_error(&self.body.output), can_time_out) {
            // Method lookup would take an error type that is not yet known for `Error<_>`.
            (true, true) => quote_spanned!(span=> #private::ChoosePlain::shape(#returns)),
            (true, false) => quote_spanned!(span=> #private::ChooseUntimed::shape(&#returns)),
            (false, true) => quote_spanned!(span=> #returns.shape().timed()),
            (false, false) => quote_spanned!(span=> #returns.shape()),
        };
        quote!({
            #[allow(unused_imports)]
            use #private::{ChoosePlain as _, ChooseUntimed as _, declared as __retry_declared};
            #shape
        })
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
            ..
        } = self;
        let mut users_block = self.body.block();
        let mut copies = TokenStream::new();
        for param in self.params() {
            copies.extend(self.copy_for_attempt(param, &mut users_block));
        }
        // A shared capture needs `Sync` to be `Send`, and a mutable one does not. These borrows
        // decide the capture but, being unreachable, do not need `mut`, so the body still does.
        let owned = self
            .params()
            .filter(|param| param.passing != Passing::SharedReference);
        let captures = owned.filter(|_| self.body.is_async).map(|param| {
            let Param {
                variable,
                conditions,
                ..
            } = param;
            quote!(#(#conditions)* let _ = &mut #variable;)
        });

        let block = quote! {
            #[allow(unreachable_code)]
            if false {
                // Gives `?` its target type before the body is checked.
                return #shape.body_type();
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
            call, shape, error, ..
        } = self;
        let (runtime, inner) = (&self.args.runtime, local("__retry_inner"));
        let classify = match &self.args.classify {
            None => quote!(|#inner| #runtime::__failure_of!(#inner)),
            Some(closure @ Expr::Closure(_)) => self.expression(closure),
            // Calling it here lets the error coerce, as to `&dyn Error`.
            Some(function) => {
                let span = at(function);
                let function = self.expression(function);
                quote_spanned!(span=> |#inner| (#function)(#inner))
            }
        };
        let text = quote!(|#inner| #runtime::__text_of!(#inner));
        let span = self.args.classify.as_ref().map_or_else(Span::call_site, at);
        quote_spanned!(span=> (&mut #call).judge(#shape, &mut #error, #classify, #text))
    }

    fn pause_or_break(&self, decision: TokenStream) -> TokenStream {
        let Self { pause, error, .. } = self;
        quote! {
            let ::core::option::Option::Some(#pause) = #decision else {
                break #error;
            };
        }
    }

    /// What ends the arm that holds the error, and what follows it. The error is kept through a
    /// wait only if the wait can end the call, since the future then needs it to be `Send`.
    fn waits(&self) -> (TokenStream, TokenStream) {
        let Self {
            private,
            call,
            error,
            pause,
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
                return (
                    quote!(#pause),
                    quote!(#private::Call::wait(&mut #call, #pause).await;),
                );
            }
            None => quote!(#private::Call::wait_blocking(&mut #call, #pause)),
        };
        (quote!(if !#waited { break #error; }), quote!())
    }

    /// Rebinds the error to the one to give up with, unless the fallback succeeds.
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
        let (judge, value, result) = (
            self.judge(),
            local("__retry_value"),
            local("__retry_answer"),
        );
        quote! {
            let #error = if #private::Call::begin_fallback(&mut #call) {
                let #result = #answer;
                match #result {
                    ::core::option::Option::None => #error,
                    ::core::option::Option::Some(::core::result::Result::Ok(#value)) => {
                        return #shape.ok(#value);
                    }
                    ::core::option::Option::Some(::core::result::Result::Err(mut #error)) => {
                        #judge;
                        #error
                    }
                }
            } else {
                #error
            };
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
