//! Maps the spans of text handed to syn back to positions in files.

use std::cell::RefCell;
use std::fmt::{Display, Write};

use proc_macro2::{Ident, Span, TokenStream};

use super::facts::Code;
use super::tokens::{self, Kind, Token};

use super::{Fault, Name, Pos};

/// Where the text being parsed came from.
pub enum Source {
    /// A stretch of a file that starts here.
    Text(Pos),
    /// Tokens written one to a line, except that joint ones share theirs.
    Tokens(Vec<Token>, Vec<u32>),
}

impl Source {
    /// Lexes part of a file.
    pub fn of_text(text: &str, start: Pos) -> Result<(Self, TokenStream), Fault> {
        Self::Text(start).lex(text)
    }

    /// Lexes rearranged tokens again, since spans cannot be made any other way.
    pub fn of_tokens(tokens: Vec<Token>) -> Result<(Self, TokenStream), Fault> {
        tokens::check_depth(&tokens)?;
        let mut text = String::new();
        let mut first_on_line = Vec::with_capacity(tokens.len());

        let mut starts_line = true;
        for (index, token) in (0..).zip(&tokens) {
            // Rearranging must not join `/` and `*` into the start of a comment.
            if !starts_line && text.ends_with('/') && !token.is("=") {
                text.push(' ');
            }
            first_on_line.extend(starts_line.then_some(index));
            if token.kind == Kind::Literal {
                first_on_line.extend(token.text.matches('\n').map(|_| index));
            }
            text.push_str(&token.text);
            starts_line = !token.is_joint();
            text.extend(starts_line.then_some('\n'));
        }
        Self::Tokens(tokens, first_on_line).lex(&text)
    }

    fn lex(self, text: &str) -> Result<(Self, TokenStream), Fault> {
        match text.parse::<TokenStream>() {
            Ok(stream) => Ok((self, stream)),
            Err(error) => Err(Fault {
                pos: self.pos(error.span()),
                reason: "a malformed token".to_owned(),
            }),
        }
    }

    pub fn pos(&self, span: Span) -> Pos {
        let start = span.start();
        let (line, column) = (start.line as u32, start.column as u32);
        match self {
            Self::Text(origin) if line <= 1 => Pos {
                column: origin.column + column,
                ..*origin
            },
            Self::Text(origin) => Pos {
                line: origin.line + line - 1,
                column,
                ..*origin
            },
            Self::Tokens(tokens, _) => tokens
                .get(self.token_index(span))
                .map(|token| token.pos)
                .unwrap_or_default(),
        }
    }

    /// The expansion that wrote the token, which keeps a macro's locals apart from its caller's.
    pub fn hygiene(&self, span: Span) -> u32 {
        match self {
            Self::Text(_) => 0,
            Self::Tokens(..) => self.pos(span).expansion,
        }
    }

    /// The tokens, for a source of tokens.
    pub fn tokens(&self) -> &[Token] {
        match self {
            Self::Text(_) => &[],
            Self::Tokens(tokens, _) => tokens,
        }
    }

    /// The tokens from one span to another, with both, for a source of tokens.
    pub fn tokens_between(&self, first: Span, last: Span) -> &[Token] {
        self.tokens()
            .get(self.token_index(first)..=self.token_index(last))
            .unwrap_or_default()
    }

    /// What lies between the brackets of a macro call that was lexed from here.
    pub fn arguments(&self, call: &syn::Macro) -> Vec<Token> {
        let brackets = call.delimiter.span();
        match tokens::contents(self.tokens_between(brackets.open(), brackets.close())) {
            Some(arguments) => arguments.to_vec(),
            None => tokens::capture(call.tokens.clone(), self),
        }
    }

    /// The index of the token at `span`, for a source of tokens.
    fn token_index(&self, span: Span) -> usize {
        let Self::Tokens(_, first_on_line) = self else {
            return 0;
        };
        let start = span.start();
        // Whatever precedes a token on its line is punctuation, one character each.
        first_on_line
            .get(start.line.saturating_sub(1))
            .map_or(0, |&first| first as usize + start.column)
    }

    pub fn fault(&self, error: &syn::Error) -> Fault {
        Fault {
            pos: self.pos(error.span()),
            reason: error.to_string(),
        }
    }
}

impl Code {
    /// About how many bytes it would have as text.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text, _) => text.len(),
            Self::Tokens(tokens) => tokens.len() * 5,
        }
    }

    pub(super) fn lex(&self) -> Result<(Source, TokenStream), Fault> {
        match self {
            Self::Text(text, start) => Source::of_text(text, *start),
            Self::Tokens(tokens) => Source::of_tokens(tokens.to_vec()),
        }
    }
}

pub fn intern(token: &impl Display) -> Name {
    with_text(token, Name::new)
}

/// The identifier without its `r#`.
pub fn name(ident: &Ident) -> Name {
    with_text(ident, Name::of_identifier)
}

fn with_text(token: &impl Display, read: impl FnOnce(&str) -> Name) -> Name {
    thread_local!(static BUFFER: RefCell<String> = const { RefCell::new(String::new()) });
    BUFFER.with_borrow_mut(|buffer| {
        buffer.clear();
        write!(buffer, "{token}").expect("writing to a string cannot fail");
        read(buffer)
    })
}

/// Runs `lower`, then frees the text that this thread lexed. No span may outlive the call.
pub fn with_spans<T>(lower: impl FnOnce() -> T) -> T {
    let facts = lower();
    proc_macro2::extra::invalidate_current_thread_spans();
    facts
}
