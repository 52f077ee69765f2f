//! Finds the user's own block, which attributes that expanded earlier may have wrapped.
//!
//! Their wrappers move the parameters, so the loop has to go inside them.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::{Block, Error, Result, ReturnType, Type};

use super::function::Function;
use super::params::{self, Param};
use super::tokens::{Cursor, as_block, is_punct, is_word};
use super::types;

pub(super) struct Body {
    pub(super) is_async: bool,
    /// What the user declared that a call produces.
    pub(super) output: Type,
    pub(super) params: Vec<Param>,
    cursor: Cursor,
}

impl Body {
    /// The user's block, braces included.
    pub(super) fn block(&self) -> TokenStream {
        self.cursor.group.to_token_stream()
    }

    /// The function's statements, with the user's replaced.
    pub(super) fn replace(self, statements: TokenStream) -> TokenStream {
        self.cursor.replace(statements)
    }
}

pub(super) fn locate(function: &Function) -> Result<Body> {
    const NEEDS_RESULT: &str = "`#[retry]` needs a function that returns a `Result`";
    let signature = &function.signature;
    let fault = |message| Error::new(signature.ident.span(), message);
    let ReturnType::Type(_, declared) = &signature.output else {
        return Err(fault(NEEDS_RESULT));
    };
    let returned_future = types::future_output(declared).filter(|_| signature.asyncness.is_none());
    let output = returned_future.unwrap_or(declared);
    if types::is_surely_no_result(output) {
        return Err(Error::new_spanned(output, NEEDS_RESULT));
    }

    let mut cursor = Cursor::new(function.block.clone());
    let is_async_trait = signature
        .generics
        .lifetimes()
        .any(|param| param.lifetime.ident == "async_trait");
    let params = if returned_future.is_none() {
        Some(params::of_signature(signature))
    } else if is_async_trait {
        enter_async_trait(&mut cursor).map(|prelude| params::of_async_trait(signature, &prelude))
    } else {
        enter_async_block(&mut cursor).then(|| params::of_signature(signature))
    };
    let params = params.ok_or_else(|| {
        fault("`#[retry]` cannot find one attempt in this body; write an `async fn`, or make the whole body one `async move` block")
    })?;
    if !enter_instrumented(&mut cursor) {
        return Err(fault(
            "`#[retry]` cannot find one attempt in this body; put it above `#[instrument]`",
        ));
    }
    Ok(Body {
        is_async: signature.asyncness.is_some() || returned_future.is_some(),
        output: output.clone(),
        params,
        cursor,
    })
}

/// `Box::pin(async move { PRELUDE let __ret: TYPE = { BODY }; __ret })`; returns the prelude.
fn enter_async_trait(cursor: &mut Cursor) -> Option<Vec<syn::Stmt>> {
    let (start, block) = cursor.search(&|tokens: &[TokenTree]| {
        let start = tokens
            .windows(2)
            .position(|pair| is_word(&pair[0], "let") && is_word(&pair[1], "__ret"))?;
        let end = start
            + tokens[start..]
                .iter()
                .position(|token| is_punct(token, ';'))?;
        as_block(&tokens[end - 1]).map(|_| (start, end - 1))
    })?;
    let prelude = cursor.tokens[..start].iter().cloned().collect();
    let prelude = Block::parse_within.parse2(prelude).ok()?;
    cursor.enter(block).then_some(prelude)
}

/// `async move { BODY }`, perhaps inside `Box::pin(..)` or followed by `.boxed()`.
fn enter_async_block(cursor: &mut Cursor) -> bool {
    if let [path @ .., pin, TokenTree::Group(_)] = &cursor.tokens[..]
        && is_word(pin, "pin")
        && path
            .iter()
            .all(|token| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':'))
    {
        cursor.enter(cursor.tokens.len() - 1);
    }
    let [asyncness, capture, block, rest @ ..] = &cursor.tokens[..] else {
        return false;
    };
    let is_whole_body = match rest {
        [_, method, _] => is_word(method, "boxed") || is_word(method, "boxed_local"),
        _ => rest.is_empty(),
    };
    is_word(asyncness, "async")
        && is_word(capture, "move")
        && as_block(block).is_some()
        && is_whole_body
        && cursor.enter(2)
}

/// `let __tracing_attr_span ...; ... { if false { let __tracing_attr_fake_return ... } { BODY } }`.
/// False if `#[instrument]` has expanded to anything else.
fn enter_instrumented(cursor: &mut Cursor) -> bool {
    let declares = |block: &TokenTree, name| {
        as_block(block).is_some_and(|block| {
            block
                .stream()
                .into_iter()
                .any(|token| is_word(&token, name))
        })
    };
    let is_instrumented = |tokens: &[TokenTree]| match tokens {
        // A blocking function's span is declared inside a block, after an `#[allow]`.
        [pound, _, block] if is_punct(pound, '#') => declares(block, "__tracing_attr_span"),
        _ => tokens
            .iter()
            .any(|token| is_word(token, "__tracing_attr_span")),
    };
    while is_instrumented(&cursor.tokens) {
        let block = cursor.search(&|tokens: &[TokenTree]| match tokens {
            [.., fake_return, _] if declares(fake_return, "__tracing_attr_fake_return") => {
                Some(tokens.len() - 1)
            }
            _ => None,
        });
        if !block.is_some_and(|block| cursor.enter(block)) {
            return false;
        }
    }
    true
}
