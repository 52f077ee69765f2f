//! One fast pass over a file's tokens: where its brackets close, and which words a body mentions.

use std::cell::Cell;

use std::ops::Range;

use super::failures::{self, TESTING_LOOP};
use super::lexer::{Lexer, Refusal};
use super::weight::{Scale, Shape, TOO_DEEP};

/// The methods that store their last argument in their receiver.
pub const STORING: [&str; 4] = ["insert", "push", "replace", "set"];

/// The hash of a word. Two words may share one, which only costs a body being read in vain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mention(u32);

impl Mention {
    pub fn of(word: &str) -> Self {
        Self(super::name::hash(word))
    }

    /// Stands for this word as a field that is assigned to or stored in.
    pub fn as_written_field(self) -> Self {
        Self(!self.0)
    }

    /// Which of `count` buckets it is filed in.
    pub fn bucket(self, count: usize) -> usize {
        self.0 as usize % count
    }

    /// Sorted and without repeats.
    pub fn set(mentions: impl IntoIterator<Item = Self>) -> Box<[Self]> {
        let mut mentions: Vec<_> = mentions.into_iter().collect();
        mentions.sort_unstable();
        mentions.dedup();
        mentions.into()
    }
}

/// A token that is neither white space nor a comment.
#[derive(Clone, Copy)]
pub(super) struct Lexeme {
    pub(super) shape: Shape,
    pub(super) start: u32,
    pub(super) end: u32,
    /// For an opening bracket, the index of its partner.
    pub(super) close: u32,
}

/// A file's tokens and its outline.
pub struct Outline<'t> {
    pub(super) text: &'t str,
    pub(super) lexemes: Vec<Lexeme>,
    line_starts: Vec<usize>,
    /// The line, column and offset last asked for; generated code can be all on one line.
    cursor: Cell<(u32, u32, usize)>,
}

impl<'t> Outline<'t> {
    pub fn scan(text: &'t str) -> Result<Self, Refusal> {
        let mut lexemes: Vec<Lexeme> = Vec::with_capacity(text.len() / 6);
        let mut open = Vec::new();
        let mut scale = Scale::default();
        let mut lexer = Lexer::new(text);
        while let Some((shape, start, end)) = lexer.token()? {
            let refuse = |reason: &str| Err((start, reason.to_owned()));
            match shape {
                Shape::Open => open.push(lexemes.len()),
                Shape::Close { .. } => {
                    let bytes = text.as_bytes();
                    let pairs = |&index: &usize| {
                        matches!(
                            (bytes[lexemes[index].start as usize], bytes[start]),
                            (b'{', b'}') | (b'(', b')') | (b'[', b']')
                        )
                    };
                    let Some(partner) = open.pop().filter(pairs) else {
                        return refuse(&format!(
                            "unexpected closing delimiter `{}`",
                            &text[start..end]
                        ));
                    };
                    lexemes[partner].close = lexemes.len() as u32;
                }
                _ => {}
            }
            if !scale.accept(shape) {
                return refuse(TOO_DEEP);
            }
            lexemes.push(Lexeme {
                shape,
                start: start as u32,
                end: end as u32,
                close: 0,
            });
        }
        if let Some(&unclosed) = open.last() {
            return Err((
                lexemes[unclosed].start as usize,
                "this delimiter is never closed".to_owned(),
            ));
        }
        let line_starts = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        Ok(Self {
            text,
            lexemes,
            line_starts,
            cursor: Cell::default(),
        })
    }

    /// The byte offset of a line (from 1) and column (in characters, from 0).
    pub fn offset(&self, line: u32, column: u32) -> usize {
        let (known, start) = match self.cursor.get() {
            (last_line, known, start) if last_line == line => (known, start),
            _ => (0, self.line_starts[line as usize - 1]),
        };
        let (before, after) = self.text.split_at(start);
        let distance = column.abs_diff(known) as usize;
        let offset = if column < known {
            start
                - before
                    .chars()
                    .rev()
                    .take(distance)
                    .map(char::len_utf8)
                    .sum::<usize>()
        } else {
            start
                + after
                    .chars()
                    .take(distance)
                    .map(char::len_utf8)
                    .sum::<usize>()
        };
        self.cursor.set((line, column, offset));
        offset
    }

    /// The words in a range of bytes.
    pub fn mentions(&self, bytes: Range<usize>) -> impl Iterator<Item = Mention> {
        let index_of = |byte| {
            self.lexemes
                .partition_point(|lexeme| (lexeme.start as usize) < byte)
        };
        let indices = index_of(bytes.start)..index_of(bytes.end);
        let has_testing_loop = self.has_testing_loop(indices.clone());
        let changed: Vec<_> = indices
            .clone()
            .filter(|&index| self.is_written_field(index))
            .collect();
        let words = indices
            .filter(|&index| self.is_name(index))
            .map(|index| self.word(index).trim_start_matches("r#"));
        let written = changed
            .into_iter()
            .map(|index| Mention::of(self.word(index)).as_written_field());
        words
            .chain(has_testing_loop.then_some(TESTING_LOOP))
            .map(Mention::of)
            .chain(written)
    }

    /// Whether the token is the `name` of `.name = ..` or of `.name.push(..)` and its kin.
    fn is_written_field(&self, index: usize) -> bool {
        let is = |at: usize, punctuation| {
            self.lexemes
                .get(at)
                .is_some_and(|lexeme| lexeme.shape == Shape::Punct(punctuation))
        };
        index > 0
            && is(index - 1, b'.')
            && (is(index + 1, b'=') && !is(index + 2, b'=')
                || is(index + 1, b'.') && STORING.contains(&self.word(index + 2)))
    }

    /// Whether a loop among these tokens has what a retry needs: a test, and a way out.
    fn has_testing_loop(&self, indices: Range<usize>) -> bool {
        let mut index = indices.start;
        while index < indices.end {
            let keyword = index;
            index += 1;
            if !matches!(self.word(keyword), "loop" | "while" | "for") {
                continue;
            }
            // A block in the loop's head is followed by more of the head.
            while index < indices.end {
                let lexeme = self.lexemes[index];
                let is_brace = self.word(index) == "{";
                index = self.after(index);
                if is_brace
                    && !matches!(
                        self.word(index),
                        "{" | "." | "=" | "in" | "else" | "?" | "&" | "|"
                    )
                    || matches!(lexeme.shape, Shape::Close { .. })
                {
                    break;
                }
            }
            let inside = || keyword..index.min(indices.end);
            // A macro may be the workspace's, and hold either.
            let is_macro = |at: usize| {
                self.word(at + 1) == "!"
                    && self.is_name(at)
                    && !failures::is_plain_macro(self.word(at))
            };
            let is_exit =
                |at: usize| matches!(self.word(at), "while" | "break" | "return") || is_macro(at);
            // Going through a collection is a retry only if its items are ignored or are waits.
            let is_counted = |at: usize| {
                self.word(at) == "." && self.word(at + 1) == "."
                    || self.word(at).starts_with("sleep")
                    || self.word(at) == "await"
            };
            let may_repeat = self.word(keyword) != "for"
                || self.word(keyword + 1).starts_with('_')
                || inside().any(|at| {
                    is_counted(at)
                        || self.word(at) == "loop"
                        || self.word(at) == "while"
                        || self.word(at) == "for" && self.word(at + 1).starts_with('_')
                });
            if may_repeat
                && inside().any(is_exit)
                && inside().any(|at| self.is_test(at) || is_macro(at))
            {
                return true;
            }
        }
        false
    }

    fn is_test(&self, index: usize) -> bool {
        let word = self.word(index);
        if matches!(word, "outcome" | "res" | "result") {
            // Lent to something that may judge it.
            return self.word(index - 1) == "&";
        }
        // `return Err(..)` and `=> Ok(..)` make a result, and test none.
        let is_made = matches!(word, "Ok" | "Err")
            && matches!(self.word(index - 1), "return" | "break" | ">" | "=");
        matches!(self.lexemes[index].shape, Shape::Name | Shape::Literal)
            && !is_made
            && failures::can_test(word)
    }

    pub(super) fn word(&self, index: usize) -> &'t str {
        self.lexemes.get(index).map_or("", |lexeme| {
            &self.text[lexeme.start as usize..lexeme.end as usize]
        })
    }

    /// The index after the token or the group at `index`.
    pub(super) fn after(&self, index: usize) -> usize {
        let lexeme = self.lexemes[index];
        if lexeme.shape == Shape::Open {
            lexeme.close as usize + 1
        } else {
            index + 1
        }
    }

    /// The index after the group at `index`, if one with this bracket starts there.
    pub(super) fn end_of_tree(&self, index: usize, bracket: &str) -> usize {
        if self.word(index) == bracket {
            self.lexemes[index].close as usize + 1
        } else {
            index
        }
    }

    pub(super) fn is_name(&self, index: usize) -> bool {
        self.lexemes
            .get(index)
            .is_some_and(|lexeme| lexeme.shape == Shape::Name)
    }
}
