//! The tokens of a file or an expansion as a flat list, with each bracket paired.
//!
//! Parsing is most of the cost of reading Rust, and little of a workspace matters. The outline is
//! enough to cut code into pieces, which syn then parses as they are needed.

use std::cell::Cell;
use std::ops::Range;

use proc_macro2::TokenStream;

use super::facts::Code;
use super::lexer::Lexer;
use super::source::Source;
use super::tokens::{self, Token};
use super::weight::{Scale, Shape, TOO_DEEP};
use super::{Fault, FileId, Pos};

/// A token that is neither white space nor a comment.
#[derive(Clone, Copy)]
struct Lexeme {
    shape: Shape,
    first_byte: u8,
    start: u32,
    end: u32,
    /// The index after it or, for an opening bracket, after its partner.
    next: u32,
}

/// Tokens are given by their index. One past the end is an empty word.
pub struct Outline<'t> {
    text: &'t str,
    /// For an expansion, the token that each lexeme stands for.
    tokens: Option<&'t [Token]>,
    lexemes: Vec<Lexeme>,
    /// The keywords that can begin an item, and those that can begin a loop.
    item_words: Vec<u32>,
    loop_words: Vec<u32>,
    /// The offset that was last located; generated code can be all on one line.
    cursor: Cell<(usize, Pos)>,
}

/// Whether a word inside a body can begin an item.
pub fn starts_item(word: &str) -> bool {
    matches!(
        word,
        "use"
            | "fn"
            | "const"
            | "static"
            | "struct"
            | "enum"
            | "impl"
            | "trait"
            | "type"
            | "mod"
            | "macro_rules"
            | "extern"
            | "lazy_static"
            | "thread_local"
    )
}

impl<'t> Outline<'t> {
    fn empty(text: &'t str, file: FileId, capacity: usize) -> Self {
        let start = Pos {
            file,
            line: 1,
            ..Pos::default()
        };
        Self {
            text,
            tokens: None,
            lexemes: Vec::with_capacity(capacity),
            item_words: Vec::new(),
            loop_words: Vec::new(),
            cursor: Cell::new((0, start)),
        }
    }

    pub fn of_file(text: &'t str, file: FileId) -> Result<Self, Fault> {
        let mut outline = Self::empty(text, file, text.len() / 6);
        match outline.scan() {
            Ok(()) => Ok(outline),
            Err((offset, reason)) => Err(Fault {
                pos: outline.locate(offset),
                reason,
            }),
        }
    }

    /// `text` is what [`tokens::joined`] gives.
    pub fn of_tokens(tokens: &'t [Token], text: &'t str) -> Result<Self, Fault> {
        tokens::check_depth(tokens)?;
        let mut outline = Self::empty(text, FileId::default(), tokens.len());
        outline.tokens = Some(tokens);
        let mut start = 0;
        for token in tokens {
            outline.push(
                token.shape(),
                start..start + token.text.len(),
                token.tree_length(),
            );
            start += token.text.len();
        }
        Ok(outline)
    }

    fn scan(&mut self) -> Result<(), super::lexer::Refusal> {
        let (mut open, mut scale, mut lexer) =
            (Vec::new(), Scale::default(), Lexer::new(self.text));
        while let Some((shape, start, end)) = lexer.token()? {
            match shape {
                Shape::Open => open.push(self.lexemes.len()),
                Shape::Close { .. } => {
                    let closing = self.text.as_bytes()[start];
                    let pairs = |&index: &usize| {
                        matches!(
                            (self.first_byte(index), closing),
                            (b'{', b'}') | (b'(', b')') | (b'[', b']')
                        )
                    };
                    let Some(partner) = open.pop().filter(pairs) else {
                        return Err((
                            start,
                            format!("unexpected closing delimiter `{}`", char::from(closing)),
                        ));
                    };
                    self.lexemes[partner].next = self.lexemes.len() as u32 + 1;
                }
                _ => {}
            }
            if !scale.accept(shape) {
                return Err((start, TOO_DEEP.to_owned()));
            }
            self.push(shape, start..end, 1);
        }
        open.pop().map_or(Ok(()), |unclosed| {
            Err((
                self.lexemes[unclosed].start as usize,
                "this delimiter is never closed".to_owned(),
            ))
        })
    }

    #[inline]
    fn push(&mut self, shape: Shape, bytes: Range<usize>, tree_length: usize) {
        let index = self.lexemes.len() as u32;
        if matches!(shape, Shape::Name | Shape::PrefixKeyword) {
            match &self.text[bytes.clone()] {
                "loop" | "while" | "for" => self.loop_words.push(index),
                word if starts_item(word) => self.item_words.push(index),
                _ => {}
            }
        }
        self.lexemes.push(Lexeme {
            shape,
            first_byte: self.text.as_bytes().get(bytes.start).copied().unwrap_or(0),
            start: bytes.start as u32,
            end: bytes.end as u32,
            next: index + tree_length as u32,
        });
    }

    pub fn all(&self) -> Range<usize> {
        0..self.lexemes.len()
    }

    pub fn word(&self, index: usize) -> &'t str {
        self.lexemes.get(index).map_or("", |lexeme| {
            &self.text[lexeme.start as usize..lexeme.end as usize]
        })
    }

    pub fn first_byte(&self, index: usize) -> u8 {
        self.lexemes
            .get(index)
            .map_or(0, |lexeme| lexeme.first_byte)
    }

    pub fn shape(&self, index: usize) -> Shape {
        self.lexemes
            .get(index)
            .map_or(Shape::Close { brace: true }, |lexeme| lexeme.shape)
    }

    pub fn is_name(&self, index: usize) -> bool {
        matches!(self.shape(index), Shape::Name)
    }

    pub fn is_open(&self, index: usize) -> bool {
        matches!(self.shape(index), Shape::Open)
    }

    pub fn is_punct(&self, index: usize, punctuation: u8) -> bool {
        self.first_byte(index) == punctuation
    }

    /// Whether the token is the name of a macro that is being called.
    pub fn calls_macro(&self, index: usize) -> bool {
        self.is_name(index) && self.is_punct(index + 1, b'!') && self.is_open(index + 2)
    }

    /// Whether `::` starts here.
    pub fn is_colons(&self, index: usize) -> bool {
        self.is_punct(index, b':') && self.is_punct(index + 1, b':')
    }

    /// The index after the token or the group at `index`.
    pub fn after(&self, index: usize) -> usize {
        self.lexemes
            .get(index)
            .map_or(index + 1, |lexeme| lexeme.next as usize)
    }

    /// What lies between the bracket at `open` and its partner.
    pub fn inside(&self, open: usize) -> Range<usize> {
        open + 1..self.after(open) - 1
    }

    /// The start of each outermost token or group.
    pub fn trees(&self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(indices.start), |&at| Some(self.after(at)))
            .take_while(move |&at| at < indices.end)
    }

    /// The [`Self::trees`] of a type or a signature that are not among generic arguments.
    pub fn outside_angles(&self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        let mut angles = 0;
        self.trees(indices).filter(move |&at| {
            match self.first_byte(at) {
                b'<' => angles += 1,
                b'>' if !self.is_punct(at - 1, b'-') => angles -= 1,
                _ => {}
            }
            angles == 0
        })
    }

    pub fn may_have_item(&self, indices: Range<usize>) -> bool {
        among(&self.item_words, indices).next().is_some()
    }

    pub fn loop_words(&self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        among(&self.loop_words, indices)
    }

    /// Where a token starts, or for one past the end where the last does.
    pub fn pos(&self, index: usize) -> Pos {
        let index = index.min(self.lexemes.len() - 1);
        match self.tokens {
            Some(tokens) => tokens[index].pos,
            None => self.locate(self.lexemes[index].start as usize),
        }
    }

    fn locate(&self, offset: usize) -> Pos {
        let (known, mut pos) = self.cursor.get();
        let characters = |bytes: Range<usize>| self.text[bytes].chars().count() as u32;
        let between = known.min(offset)..known.max(offset);
        let lines =
            memchr::memchr_iter(b'\n', &self.text.as_bytes()[between.clone()]).count() as u32;
        pos.line = if offset < known {
            pos.line - lines
        } else {
            pos.line + lines
        };
        pos.column = match lines {
            0 if offset < known => pos.column - characters(between),
            0 => pos.column + characters(between),
            _ => characters(self.text[..offset].rfind('\n').map_or(0, |at| at + 1)..offset),
        };
        self.cursor.set((offset, pos));
        pos
    }

    fn bytes(&self, indices: Range<usize>) -> Range<usize> {
        match self.lexemes.get(indices) {
            Some(all @ [first, ..]) => first.start as usize..all[all.len() - 1].end as usize,
            _ => 0..0,
        }
    }

    /// A copy of some tokens, to be parsed later.
    pub fn code(&self, indices: Range<usize>) -> Code {
        match self.tokens {
            Some(tokens) => Code::Tokens(tokens[indices].into()),
            None => Code::Text(
                self.text[self.bytes(indices.clone())].into(),
                self.pos(indices.start),
            ),
        }
    }

    /// Some stretches of tokens, in order, ready for syn. Comments are left out, since each line of
    /// documentation would become several tokens, but every token keeps its line and column.
    pub fn lex(&self, stretches: &[Range<usize>]) -> Result<(Source, TokenStream), Fault> {
        if let Some(tokens) = self.tokens {
            let indices = stretches.iter().cloned().flatten();
            return Source::of_tokens(indices.map(|index| tokens[index]).collect());
        }
        let first = stretches
            .iter()
            .cloned()
            .flatten()
            .next()
            .unwrap_or_default();
        let (mut text, mut copied) = (String::new(), self.bytes(first..first + 1).start);
        let mut copy = |bytes: Range<usize>| {
            let left_out = &self.text[copied..bytes.start];
            let last_line = left_out.rfind('\n').map_or(0, |at| at + 1);
            let lines = memchr::memchr_iter(b'\n', left_out.as_bytes()).count();
            text.extend(
                std::iter::repeat_n('\n', lines).chain(left_out[last_line..].chars().map(|_| ' ')),
            );
            copied = bytes.end;
            text.push_str(&self.text[bytes]);
        };
        for stretch in stretches.iter().filter(|stretch| !stretch.is_empty()) {
            let mut start = stretch.start;
            for next in stretch.start + 1..=stretch.end {
                if next == stretch.end || self.follows_comment(next) {
                    copy(self.bytes(start..next));
                    start = next;
                }
            }
        }
        Source::of_text(&text, self.pos(first))
    }

    fn follows_comment(&self, index: usize) -> bool {
        let gap = self.lexemes[index - 1].end as usize..self.lexemes[index].start as usize;
        gap.len() > 2 && self.text.as_bytes()[gap].contains(&b'/')
    }

    /// Some tokens, for a macro to rearrange.
    pub fn capture(&self, indices: Range<usize>) -> Result<Vec<Token>, Fault> {
        match self.tokens {
            Some(tokens) => Ok(tokens[indices].to_vec()),
            None => self
                .lex(&[indices])
                .map(|(source, stream)| tokens::capture(stream, &source)),
        }
    }

    pub fn expected<T>(&self, what: &str, index: usize) -> Result<T, Fault> {
        Err(Fault {
            pos: self.pos(index),
            reason: format!("expected {what}"),
        })
    }
}

fn among(sorted: &[u32], indices: Range<usize>) -> impl Iterator<Item = usize> {
    let first = sorted.partition_point(|&index| (index as usize) < indices.start);
    let later = sorted[first..].iter().map(|&index| index as usize);
    later.take_while(move |&index| index < indices.end)
}
