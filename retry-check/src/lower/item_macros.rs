//! Lowers macro calls that stand where items do.

use syn::parse::{ParseStream, Parser};

use super::facts::*;
use super::items::ItemLowerer;
use super::macro_rules::{
    MAX_EXPANSION_DEPTH, MAX_EXPANSION_TOKENS, NO_RULE, Unexpanded, WritesRetry, hidden_retry,
    over_limit,
};
use super::source::{Source, with_spans};
use super::tokens::{Kind, Token, contents, trees};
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
        Ok(tokens) => token_items(&call.path, tokens, context, writes_retry).into(),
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
        // The last semicolon may be left out, and a task's key has no value.
        "thread_local" | "task_local" => {
            let punctuation = |text| Token {
                kind: Kind::Punct { joint: false },
                text: Name::new(text),
                pos: call.path.pos,
            };
            let zero = Token {
                kind: Kind::Literal,
                ..punctuation("0")
            };
            let all: Vec<_> = trees(arguments).collect();
            let declarations = all
                .split(|tree| tree[0].is(";"))
                .filter(|declaration| !declaration.is_empty());
            let completed = declarations.flat_map(|declaration| {
                let value = (call.path.name() == "task_local").then(|| [punctuation("="), zero]);
                declaration
                    .concat()
                    .into_iter()
                    .chain(value.into_iter().flatten())
                    .chain([punctuation(";")])
            });
            completed.collect()
        }
        "paste" => super::paste::pasted(arguments),
        _ => arguments.to_vec(),
    };
    let mut items = Items::from(token_items(&call.path, tokens, context, writes_retry));
    for item in items
        .items
        .iter_mut()
        .filter(|_| call.path.name().ends_with("_local"))
    {
        if let ItemKind::Function(value) = &mut item.kind {
            let mut key = Path::of(["std", "LocalKey"].map(Name::new), item.pos);
            let types = vec![std::mem::take(&mut value.output)];
            key.segments[1].arguments = Some(Box::new(Arguments {
                types,
                bindings: Vec::new(),
            }));
            value.output = TypeRef::Path(key);
        }
    }
    items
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

/// Most steps of a recursive macro are one call, which needs no parser.
fn only_macro_call(tokens: &[Token]) -> Option<Item> {
    let bang = tokens.iter().take(16).position(|token| token.is("!"))?;
    let (path, rest) = (&tokens[..bang], &tokens[bang + 1..]);
    let (arguments, after) = rest.split_at_checked(rest.first()?.tree_length())?;
    let names = path.iter().step_by(3);
    let is_path = path.len() % 3 == 1
        && path.iter().enumerate().all(|(index, token)| {
            if index % 3 == 0 {
                token.kind == Kind::Word
            } else {
                token.is(":")
            }
        });
    if !is_path || !after.iter().all(|token| token.is(";")) {
        return None;
    }
    let path = Path::of(names.map(|token| token.text), path[bang - 1].pos);
    let (name, pos) = (Name::default(), path.pos);
    Some(Item {
        name,
        visibility: Visibility::Public,
        pos,
        kind: ItemKind::MacroCall(MacroCall {
            path,
            arguments: contents(arguments)?.into(),
        }),
    })
}

/// Tokens that are not items give none: a macro inside them may have a grammar of its own.
fn token_items(
    call: &Path,
    tokens: Vec<Token>,
    context: Context,
    writes_retry: WritesRetry<'_>,
) -> Result<Vec<Item>, Fault> {
    if let Some(call) = only_macro_call(&tokens) {
        return Ok(vec![call]);
    }
    with_spans(|| {
        let (source, stream) = Source::of_tokens(tokens)?;
        let lowerer = ItemLowerer {
            source: &source,
            file: None,
            with_tests: context.with_tests,
        };
        let parser = |input: ParseStream<'_>| {
            let mut items = Vec::new();
            while !input.is_empty() {
                if input.parse::<Option<syn::Token![;]>>()?.is_some() {
                } else if context.associated {
                    lowerer.impl_item(&input.parse()?, &mut items);
                } else {
                    lowerer.item(&input.parse()?, &mut items);
                }
            }
            Ok(items)
        };
        parser.parse2(stream).or_else(|error| {
            let cause = format!("it does not read as items ({error})");
            hidden_retry(call, source.tokens(), &cause, writes_retry).map_or(Ok(Vec::new()), Err)
        })
    })
}
