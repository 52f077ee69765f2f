//! Owned tokens that remember where they were written, for macros to rearrange.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use super::facts::Path;
use super::source::{Source, intern};
use super::weight::{Scale, Shape, TOO_DEEP};
use super::{Fault, Name, Pos};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Name,
    pub pos: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Literal,
    /// A joint one is followed directly by the next: `:` in `::`, or a lifetime's `'`.
    Punct {
        joint: bool,
    },
    /// `length` counts the tokens of the group, with both brackets.
    Open {
        length: u32,
        /// Whether the brackets only hold together an expression that a macro passes on.
        is_added: bool,
    },
    Close,
}

const DOLLAR_CRATE: &str = "__dollar_crate_";

/// The word that stands for `$crate` in a macro of the crate with this index.
pub fn dollar_crate(index: u32) -> Name {
    Name::new(&format!("{DOLLAR_CRATE}{index}"))
}

/// The index of the crate that an expanded `$crate` stands for.
pub fn dollar_crate_index(name: Name) -> Option<u32> {
    name.strip_prefix(DOLLAR_CRATE)?.parse().ok()
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    /// How many tokens the tree that starts here has.
    pub fn tree_length(&self) -> usize {
        match self.kind {
            Kind::Open { length, .. } => length as usize,
            _ => 1,
        }
    }

    pub fn is_joint(&self) -> bool {
        self.kind == Kind::Punct { joint: true }
    }

    pub fn shape(&self) -> Shape {
        match self.kind {
            Kind::Word => Shape::of_word(&self.text),
            Kind::Literal => Shape::Literal,
            Kind::Punct { joint: true } if self.is("|") => Shape::JointBar,
            Kind::Punct { .. } => Shape::Punct(self.text.as_bytes()[0]),
            Kind::Open { .. } => Shape::Open,
            Kind::Close => Shape::Close {
                brace: self.is("}"),
            },
        }
    }
}

/// Their text, with nothing between one and the next.
pub fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text.as_str()).collect()
}

/// Refuses tokens that nest too deeply to be parsed.
pub fn check_depth(tokens: &[Token]) -> Result<(), Fault> {
    let mut scale = Scale::default();
    let excess = tokens.iter().find(|token| !scale.accept(token.shape()));
    excess.map_or(Ok(()), |token| {
        Err(Fault {
            pos: token.pos,
            reason: TOO_DEEP.to_owned(),
        })
    })
}

/// Copies a stream that was lexed from `source`.
pub fn capture(stream: TokenStream, source: &Source) -> Vec<Token> {
    let mut tokens = Vec::new();
    append(stream, source, &mut tokens);
    tokens
}

fn append(stream: TokenStream, source: &Source, tokens: &mut Vec<Token>) {
    for tree in stream {
        let pos = source.pos(tree.span());
        let (kind, text) = match tree {
            TokenTree::Ident(ident) => (Kind::Word, intern(&ident)),
            TokenTree::Literal(literal) => (Kind::Literal, intern(&literal)),
            TokenTree::Punct(punct) => (
                Kind::Punct {
                    joint: punct.spacing() == Spacing::Joint,
                },
                intern(&punct),
            ),
            TokenTree::Group(group) => {
                let brackets = match group.delimiter() {
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                };
                enclose(tokens, brackets, pos, |tokens| {
                    append(group.stream(), source, tokens)
                });
                continue;
            }
        };
        tokens.push(Token { kind, text, pos });
    }
}

/// Appends a group whose contents `fill` writes.
pub fn enclose<T>(
    tokens: &mut Vec<Token>,
    (open, close): (&str, &str),
    pos: Pos,
    fill: impl FnOnce(&mut Vec<Token>) -> T,
) -> T {
    let start = tokens.len();
    tokens.push(Token {
        kind: Kind::Close,
        text: Name::new(open),
        pos,
    });
    let result = fill(tokens);
    tokens.push(Token {
        kind: Kind::Close,
        text: Name::new(close),
        pos,
    });
    tokens[start].kind = Kind::Open {
        length: (tokens.len() - start) as u32,
        is_added: false,
    };
    result
}

/// The outermost trees of `tokens`: single tokens and whole groups.
pub fn trees(mut tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    std::iter::from_fn(move || tokens.split_off(..tokens.first()?.tree_length()))
}

/// What lies between the brackets, if `tree` is a group.
pub fn contents(tree: &[Token]) -> Option<&[Token]> {
    match tree {
        [open, inside @ .., _] if open.tree_length() == tree.len() => Some(inside),
        _ => None,
    }
}

/// The path and the arguments, if the tokens are one macro call and nothing else.
pub fn sole_call(tokens: &[Token]) -> Option<(Path, &[Token])> {
    let bang = tokens
        .iter()
        .position(|token| token.kind != Kind::Word && !token.is(":"))?;
    let (path, rest) = tokens.split_at(bang);
    let is_in_place =
        |(index, token): (usize, &Token)| (index % 3 == 0) == (token.shape() == Shape::Name);
    let is_call =
        rest[0].is("!") && path.len() % 3 == 1 && path.iter().enumerate().all(is_in_place);
    let arguments = contents(&rest[1..]).filter(|_| is_call)?;
    Some((
        Path::of(
            path.iter().step_by(3).map(|token| token.text),
            path[bang - 1].pos,
        ),
        arguments,
    ))
}

/// Each `#[retry(policy = ..)]` among the tokens, by the index of its `#`.
pub fn retry_attributes(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let is_attribute = |&index: &usize| {
        let has = |group: &[Token], word| group.iter().any(|token| token.is(word));
        tokens[index].is("#")
            && trees(&tokens[index + 1..]).next().is_some_and(|group| {
                group[0].is("[") && has(group, "retry") && has(group, "policy")
            })
    };
    (0..tokens.len()).filter(is_attribute)
}
