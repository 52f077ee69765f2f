//! Lowers macro calls that stand where items do.

use syn::parse::{ParseStream, Parser};

use super::facts::*;
use super::fragments::Fragment;
use super::items::token_items;
use super::macro_rules::{
    MAX_EXPANSION_DEPTH, MAX_EXPANSION_TOKENS, NO_RULE, Unexpanded, WritesRetry, hidden_retry,
    over_limit,
};

use super::source::{Source, with_spans};
use super::tokens::{Kind, Token, contents, trees};
use super::weight::TOO_DEEP;
use super::{Fault, MacroRules, Name};

/// How to read a macro's expansion.
#[derive(Clone, Copy)]
pub struct Context {
    /// Whether `cfg(test)` is possible.
    pub with_tests: bool,
    /// Whether the items belong to a trait or an impl.
    pub associated: bool,
}

/// Expands a call of a macro of the crate `home`. `spent` counts the tokens of related calls.
pub fn expand_items(
    call: &MacroCall,
    rules: &MacroRules,
    home: u32,
    depth: u32,
    spent: &mut usize,
    context: Context,
    writes_retry: WritesRetry<'_>,
) -> Items {
    if *spent > MAX_EXPANSION_TOKENS {
        // A related call has reported it.
        return Items::default();
    }
    let mut budget = if depth > MAX_EXPANSION_DEPTH {
        0
    } else {
        MAX_EXPANSION_TOKENS - *spent
    };
    let expansion = rules.expand(&call.arguments, home, 0, &mut budget);
    *spent = MAX_EXPANSION_TOKENS - budget;
    match expansion {
        Ok(tokens) => {
            let items = with_spans(|| token_items(&tokens, context.with_tests));
            or_nothing(items, &call.path, &tokens, writes_retry)
        }
        Err(Unexpanded::NoRuleMatches) => {
            hidden_retry(&call.path, &call.arguments, NO_RULE, writes_retry)
                .map_or(Ok(Vec::new()), Err)
                .into()
        }
        Err(Unexpanded::OverLimit) => {
            *spent = usize::MAX;
            Err(Fault {
                pos: call.path.pos,
                reason: over_limit(call.path.name()),
            })
            .into()
        }
    }
}

/// The items among the arguments of a macro from outside the workspace, such as `cfg_if!`.
pub fn foreign_macro_items(
    call: &MacroCall,
    context: Context,
    writes_retry: WritesRetry<'_>,
) -> Items {
    let arguments = &call.arguments[..];
    let tokens = match call.path.name().as_str() {
        "cfg_if" | "cfg_select" => {
            let branches = trees(arguments).filter(|tree| tree[0].is("{"));
            branches.filter_map(contents).flatten().copied().collect()
        }
        "lazy_static" => trees(arguments)
            .filter(|tree| !tree[0].is("ref"))
            .flatten()
            .copied()
            .collect(),
        "thread_local" | "task_local" => local_keys(call),
        "paste" => super::paste::pasted(arguments),
        _ => arguments.to_vec(),
    };
    let items = with_spans(|| {
        check_items(&tokens, context).and_then(|()| token_items(&tokens, context.with_tests))
    });
    or_nothing(items, &call.path, &tokens, writes_retry)
}

/// Rewrites each `static NAME: T = value` as `static NAME: std::LocalKey<T> = value;`.
fn local_keys(call: &MacroCall) -> Vec<Token> {
    let token = |kind, text: &str| Token {
        kind,
        text: Name::new(text),
        pos: call.path.pos,
    };
    let (word, punctuation) = (
        |text| token(Kind::Word, text),
        |text| token(Kind::Punct { joint: false }, text),
    );
    let all: Vec<_> = trees(&call.arguments).collect();
    let mut tokens = Vec::new();
    for declaration in all.split(|tree| tree[0].is(";")) {
        let Some(colon) = declaration.iter().position(|tree| tree[0].is(":")) else {
            continue;
        };
        let (name, rest) = declaration.split_at(colon + 1);
        let rest = rest.concat();
        let (ty, value) = rest.split_at(Fragment::Type.length(&rest).unwrap_or(0));
        tokens.extend(name.concat());
        tokens.extend([
            word("std"),
            token(Kind::Punct { joint: true }, ":"),
            punctuation(":"),
            word("LocalKey"),
            punctuation("<"),
        ]);
        tokens.extend(ty);
        tokens.push(punctuation(">"));
        // A task's key has no value.
        let zero = [punctuation("="), token(Kind::Literal, "0")];
        tokens.extend(if value.is_empty() { &zero } else { value });
        tokens.push(punctuation(";"));
    }
    tokens
}

/// The file that `include!("path")` names.
pub fn included_path(call: &MacroCall) -> Option<String> {
    let [literal] = &call.arguments[..] else {
        return None;
    };
    let read = || {
        syn::parse_str::<syn::LitStr>(&literal.text)
            .ok()
            .map(|path| path.value())
    };
    (call.path.name() == "include").then(|| with_spans(read))?
}

/// Fails unless the tokens are items. A function's are otherwise parsed only when it is needed.
fn check_items(tokens: &[Token], context: Context) -> Result<(), Fault> {
    let check = |input: ParseStream<'_>| {
        while !input.is_empty() {
            if input.parse::<Option<syn::Token![;]>>()?.is_some() {
            } else if context.associated {
                input.parse::<syn::ImplItem>()?;
            } else {
                input.parse::<syn::Item>()?;
            }
        }
        Ok(())
    };
    let (source, stream) = Source::of_tokens(tokens.to_vec())?;
    check.parse2(stream).map_err(|error| source.fault(&error))
}

/// Tokens that are not items give none: a macro inside them may have a grammar of its own.
fn or_nothing(
    items: Result<Vec<Item>, Fault>,
    call: &Path,
    tokens: &[Token],
    writes_retry: WritesRetry<'_>,
) -> Items {
    let items = items.or_else(|fault| {
        if fault.reason == TOO_DEEP {
            return Err(fault);
        }
        let cause = format!("it does not read as items ({})", fault.reason);
        hidden_retry(call, tokens, &cause, writes_retry).map_or(Ok(Vec::new()), Err)
    });
    items.into()
}
