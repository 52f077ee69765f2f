//! Writes the `Classify` implementation and the type's registration.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Generics, Path, parse_quote};

use super::attr::{Attrs, Place};
use super::model::{Case, ErrorType, Verdict};

pub(super) fn implementation(input: &DeriveInput, error_type: &ErrorType<'_>) -> TokenStream {
    let runtime = runtime_path(error_type.runtime.clone());
    let mut generics = input.generics.clone();
    for case in &error_type.cases {
        // Without the bound, a generic field would be unclassified whatever it is instantiated with.
        if let Verdict::OfField(field) = &case.verdict
            && mentions_type_parameter(field.ty.to_token_stream(), &input.generics)
        {
            let ty = field.ty;
            generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(#ty: #runtime::Classify));
        }
    }
    let arms = error_type.cases.iter().map(|case| arm(case, &runtime));
    let name = &input.ident;
    let mut tokens = trait_impl(name, &generics, &runtime, quote!(match *self { #(#arms)* }));
    // Only a concrete type can be the target of a downcast.
    if generics.params.is_empty() {
        tokens.extend(quote!(#runtime::register!(#name);));
    }
    tokens
}

pub(super) fn stub(input: &DeriveInput, error: &Error) -> TokenStream {
    let mut tokens = error.to_compile_error();
    let renamed = Attrs::parse(&input.attrs, Place::Type)
        .ok()
        .and_then(|attrs| attrs.runtime);
    let runtime = runtime_path(renamed);
    tokens.extend(trait_impl(
        &input.ident,
        &input.generics,
        &runtime,
        quote!(#runtime::Failure::unclassified()),
    ));
    tokens
}

fn runtime_path(renamed: Option<Path>) -> Path {
    renamed.unwrap_or_else(|| parse_quote!(::retry_runtime))
}

fn trait_impl(name: &Ident, generics: &Generics, runtime: &Path, body: TokenStream) -> TokenStream {
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        #[allow(deprecated)]
        impl #parameters #runtime::Classify for #name #arguments #where_clause {
            fn classify(&self) -> #runtime::Failure {
                #body
            }
        }
    }
}

fn arm(case: &Case<'_>, runtime: &Path) -> TokenStream {
    let mut bindings = Vec::new();
    let source = Ident::new("__source", Span::mixed_site());
    let mut failure = match &case.verdict {
        Verdict::Class(class) => {
            let constructor = format_ident!("{}", class.name());
            quote!(#runtime::Failure::#constructor())
        }
        Verdict::With(function) => {
            let this = quote!(self);
            quote_spanned!(function.span()=> #function(#this))
        }
        Verdict::OfField(field) => {
            let member = &field.member;
            bindings.push(quote!(#member: ref #source));
            quote!(#runtime::__failure_of!(#source))
        }
    };
    if let Some(field) = &case.retry_after {
        // A field of the wrong type is reported on that type.
        let wait = Ident::new("__wait", Span::mixed_site().located_at(field.ty.span()));
        let member = &field.member;
        bindings.push(quote!(#member: ref #wait));
        failure = quote!(#runtime::Failure::with_retry_after(#failure, #runtime::__classify::dispatch::Wait::get(#wait)));
    }
    let variant = case.variant.map(|variant| quote!(::#variant));
    quote!(Self #variant { #(#bindings,)* .. } => #failure,)
}

fn mentions_type_parameter(tokens: TokenStream, generics: &Generics) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => generics
            .type_params()
            .any(|parameter| parameter.ident == name),
        TokenTree::Group(group) => mentions_type_parameter(group.stream(), generics),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}
