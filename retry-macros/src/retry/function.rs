//! The annotated function. Its body stays as tokens, so a half-typed one is no obstacle.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Result, Signature, Token, Visibility, braced, token};

pub(super) struct Function {
    outer_attributes: Vec<Attribute>,
    visibility: Visibility,
    pub(super) signature: Signature,
    braces: token::Brace,
    inner_attributes: Vec<Attribute>,
    pub(super) statements: TokenStream,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let outer_attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        let signature: Signature = input
            .parse()
            .map_err(|_| Error::new(Span::call_site(), "`#[retry]` goes on a function"))?;
        if input.peek(Token![;]) {
            let message = "`#[retry]` needs a body to repeat; put it on each implementation";
            return Err(Error::new(signature.ident.span(), message));
        }
        let body;
        Ok(Self {
            outer_attributes,
            visibility,
            signature,
            braces: braced!(body in input),
            inner_attributes: body.call(Attribute::parse_inner)?,
            statements: body.parse()?,
        })
    }
}

impl Function {
    /// The name of each outer attribute, without its module.
    pub(super) fn attribute_names(&self) -> impl Iterator<Item = &syn::Ident> {
        let paths = self.outer_attributes.iter().map(Attribute::path);
        paths.filter_map(|path| Some(&path.segments.last()?.ident))
    }

    pub(super) fn body_span(&self) -> Span {
        self.braces.span.join()
    }

    /// The function as written, but for its statements.
    pub(super) fn with_body(&self, statements: TokenStream) -> TokenStream {
        let Self {
            outer_attributes,
            visibility,
            signature,
            inner_attributes,
            ..
        } = self;
        let mut tokens = quote!(#(#outer_attributes)* #visibility #signature);
        self.braces.surround(&mut tokens, |body| {
            quote!(#(#inner_attributes)* #statements).to_tokens(body);
        });
        tokens
    }
}
