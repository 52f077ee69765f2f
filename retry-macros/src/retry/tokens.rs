//! Searching and editing token trees.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};

pub(super) fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub(super) fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

/// Whether `name` stands anywhere among the tokens, outside their strings.
pub(super) fn mentions(stream: TokenStream, name: &Ident) -> bool {
    stream.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

pub(super) fn as_block(token: &TokenTree) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}

pub(super) fn group(delimiter: Delimiter, span: Span, stream: TokenStream) -> Group {
    let mut group = Group::new(delimiter, stream);
    group.set_span(span);
    group
}

/// A group deep inside some tokens, and the way back out.
pub(super) struct Cursor {
    pub(super) group: Group,
    /// The tokens inside the group.
    pub(super) tokens: Vec<TokenTree>,
    /// The tokens of each enclosing group, outermost first, and which of them was entered.
    enclosing: Vec<(Vec<TokenTree>, usize)>,
}

impl Cursor {
    pub(super) fn new(group: Group) -> Self {
        Self {
            tokens: group.stream().into_iter().collect(),
            group,
            enclosing: Vec::new(),
        }
    }

    /// Moves into the token at `index`, if it is a group.
    pub(super) fn enter(&mut self, index: usize) -> bool {
        let Some(TokenTree::Group(group)) = self.tokens.get(index) else {
            return false;
        };
        self.group = group.clone();
        let inner = group.stream().into_iter().collect();
        self.enclosing
            .push((std::mem::replace(&mut self.tokens, inner), index));
        true
    }

    /// Moves into the first group, this one included, in whose tokens `find` finds something.
    pub(super) fn search<T>(&mut self, find: &impl Fn(&[TokenTree]) -> Option<T>) -> Option<T> {
        if let Some(found) = find(&self.tokens) {
            return Some(found);
        }
        let group = self.group.clone();
        for index in 0..self.tokens.len() {
            if self.enter(index) {
                if let Some(found) = self.search(find) {
                    return Some(found);
                }
                (self.tokens, self.group) = (self.enclosing.pop()?.0, group.clone());
            }
        }
        None
    }

    /// All the tokens, with those of this group replaced.
    pub(super) fn replace(self, replacement: TokenStream) -> TokenStream {
        let levels = self.enclosing.into_iter().rev();
        levels.fold(replacement, |inner, (mut tokens, index)| {
            if let TokenTree::Group(entered) = &tokens[index] {
                tokens[index] = group(entered.delimiter(), entered.span(), inner).into();
            }
            tokens.into_iter().collect()
        })
    }
}

/// Renames the value `self`, leaving `self::path`, imports and nested functions alone.
pub(super) fn rename_self(stream: TokenStream, name: &Ident) -> TokenStream {
    let mut tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut in_item = None;
    for index in 0..tokens.len() {
        let (token, next) = (&tokens[index], tokens.get(index + 1));
        if let Some(is_function) = in_item {
            if is_punct(token, ';') || (is_function && as_block(token).is_some()) {
                in_item = None;
            }
            continue;
        }
        match (token, next) {
            (_, Some(TokenTree::Ident(_))) if is_word(token, "fn") => in_item = Some(true),
            _ if is_word(token, "use") => in_item = Some(false),
            (_, Some(TokenTree::Punct(colon)))
                if is_word(token, "self")
                    && (colon.as_char(), colon.spacing()) == (':', Spacing::Joint) => {}
            _ if is_word(token, "self") => {
                let mut renamed = name.clone();
                renamed.set_span(name.span().located_at(token.span()));
                tokens[index] = renamed.into();
            }
            (TokenTree::Group(inner), _) => {
                let renamed = rename_self(inner.stream(), name);
                tokens[index] = group(inner.delimiter(), inner.span(), renamed).into();
            }
            _ => {}
        }
    }
    tokens.into_iter().collect()
}
