//! The annotated function. Its body stays as tokens, so a half-typed one is no obstacle.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Result, Signature, Token, Visibility, braced};

use super::tokens::group;

pub(super) struct Function {
    outer_attributes: Vec<Attribute>,
    visibility: Visibility,
    pub(super) signature: Signature,

    inner_attributes: Vec<Attribute>,
    /// The body, without its inner attributes.
    pub(super) block: Group,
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
        let written = input.cursor().token_tree();
        let body;
        let span = braced!(body in input).span.join();
        let inner_attributes = body.call(Attribute::parse_inner)?;
        let rebuilt = group(Delimiter::Brace, span, body.parse()?);
        let block = match written {
            // Only the original has a span for each brace, without which the compiler reports a
            // syntax error in the body twice.
            Some((TokenTree::Group(written), _))
                if written.delimiter() == Delimiter::Brace && inner_attributes.is_empty() =>
            {
                written
            }
            _ => rebuilt,
        };
        Ok(Self {
            outer_attributes,
            visibility,
            signature,
            inner_attributes,
            block,
        })
    }
}

impl Function {
    /// The name of each outer attribute, without its module.
    pub(super) fn attribute_names(&self) -> impl Iterator<Item = &syn::Ident> {
        let paths = self.outer_attributes.iter().map(Attribute::path);
        paths.filter_map(|path| Some(&path.segments.last()?.ident))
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
        let body = quote!(#(#inner_attributes)* #statements);
        let body = group(Delimiter::Brace, self.block.span(), body);
        quote!(#(#outer_attributes)* #visibility #signature #body)
    }
}
