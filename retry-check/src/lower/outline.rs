//! One fast pass over a file's tokens that leaves out what the item parser does not need.
//!
//! Parsing bodies is most of the cost of parsing Rust, and few of them matter. The outline is the
//! file without comments, test modules and function bodies, with every remaining token on its
//! original line and column.

use std::hash::Hasher;
use std::ops::Range;

use super::failures::{self, TESTING_LOOP};
use super::lexer::{Lexer, Refusal};
use super::weight::{Scale, Shape, TOO_DEEP};

/// The hash of a word. Two words may share one, which only costs a body being read in vain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mention(u32);

impl Mention {
    pub fn of(word: &str) -> Self {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(word.as_bytes());
        Self(hasher.finish() as u32)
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
struct Lexeme {
    shape: Shape,
    start: u32,
    end: u32,
    /// For an opening bracket, the index of its partner.
    close: u32,
}

/// A file's tokens and its outline.
pub struct Outline<'t> {
    text: &'t str,
    lexemes: Vec<Lexeme>,
    line_starts: Vec<usize>,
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
        })
    }

    /// The text to parse for items.
    pub fn skeleton(&self, with_tests: bool) -> String {
        let mut skeleton = String::with_capacity(self.text.len() / 3);
        let mut copied = 0;
        let mut keep = |indices: Range<usize>| {
            for lexeme in &self.lexemes[indices] {
                let gap = &self.text[copied..lexeme.start as usize];
                let last_line = gap.rfind('\n').map_or(0, |at| at + 1);
                let newlines = gap[..last_line]
                    .bytes()
                    .filter(|&byte| byte == b'\n')
                    .count();
                skeleton.extend(std::iter::repeat_n('\n', newlines));
                skeleton.extend(gap[last_line..].chars().map(|_| ' '));
                skeleton.push_str(&self.text[lexeme.start as usize..lexeme.end as usize]);
                copied = lexeme.end as usize;
            }
        };
        let (mut kept, mut index) = (0, 0);
        while index < self.lexemes.len() {
            let hollow = match self.word(index) {
                "fn" => self
                    .body_after(index)
                    .filter(|&brace| !self.declares_items(brace)),
                "#" if !with_tests => self.test_module_after(index),
                "!" => {
                    index = self.end_of_macro(index);
                    continue;
                }
                // Attribute macros accept a visibility on an impl, and syn does not.
                "pub" if self.word(self.end_of_tree(index + 1, "(")) == "impl" => {
                    keep(kept..index);
                    kept = self.end_of_tree(index + 1, "(");
                    index = kept;
                    continue;
                }
                _ => None,
            };
            match hollow {
                Some(brace) => {
                    keep(kept..brace + 1);
                    kept = self.lexemes[brace].close as usize;
                    index = kept;
                }
                None => index += 1,
            }
        }
        keep(kept..self.lexemes.len());
        skeleton
    }

    /// The byte offset of a line (from 1) and column (in characters, from 0).
    pub fn offset(&self, line: u32, column: u32) -> usize {
        let start = self.line_starts[line as usize - 1];
        let rest = &self.text[start..];
        match rest.get(..column as usize) {
            Some(before) if before.is_ascii() => start + before.len(),
            _ => {
                start
                    + rest
                        .char_indices()
                        .nth(column as usize)
                        .map_or(rest.len(), |(at, _)| at)
            }
        }
    }

    /// The words in a range of bytes.
    pub fn mentions(&self, bytes: Range<usize>) -> impl Iterator<Item = Mention> {
        let index_of = |byte| {
            self.lexemes
                .partition_point(|lexeme| (lexeme.start as usize) < byte)
        };
        let indices = index_of(bytes.start)..index_of(bytes.end);
        let has_testing_loop = self.has_testing_loop(indices.clone());
        let words = indices
            .filter(|&index| self.is_name(index))
            .map(|index| self.word(index).trim_start_matches("r#"));
        words
            .chain(has_testing_loop.then_some(TESTING_LOOP))
            .map(Mention::of)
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
                index = if lexeme.shape == Shape::Open {
                    lexeme.close as usize + 1
                } else {
                    index + 1
                };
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
            if inside().any(is_exit) && inside().any(|at| self.is_test(at) || is_macro(at)) {
                return true;
            }
        }
        false
    }

    fn is_test(&self, index: usize) -> bool {
        let word = self.word(index);
        // `return Err(..)` and `=> Ok(..)` make a result, and test none.
        let is_made = matches!(word, "Ok" | "Err")
            && matches!(self.word(index - 1), "return" | "break" | ">" | "=");
        matches!(self.lexemes[index].shape, Shape::Name | Shape::Literal)
            && !is_made
            && failures::can_test(word)
    }

    fn word(&self, index: usize) -> &'t str {
        self.lexemes.get(index).map_or("", |lexeme| {
            &self.text[lexeme.start as usize..lexeme.end as usize]
        })
    }

    /// The index after the group at `index`, if one with this bracket starts there.
    fn end_of_tree(&self, index: usize, bracket: &str) -> usize {
        if self.word(index) == bracket {
            self.lexemes[index].close as usize + 1
        } else {
            index
        }
    }

    fn is_name(&self, index: usize) -> bool {
        self.lexemes
            .get(index)
            .is_some_and(|lexeme| lexeme.shape == Shape::Name)
    }

    /// The opening brace of the body of the function whose `fn` is at `keyword`.
    fn body_after(&self, keyword: usize) -> Option<usize> {
        if !self.is_name(keyword + 1) {
            return None;
        }
        let mut index = keyword + 2;
        loop {
            let lexeme = self.lexemes.get(index)?;
            index = match lexeme.shape {
                // A brace before `>` or `,` is a const argument in the signature.
                Shape::Open
                    if self.word(index) == "{"
                        && !matches!(self.word(lexeme.close as usize + 1), ">" | ",") =>
                {
                    return Some(index);
                }
                Shape::Open => lexeme.close as usize + 1,
                Shape::Punct(b';') | Shape::Close { .. } => return None,
                _ if self.word(index) == "fn" && self.is_name(index + 1) => return None,
                _ => index + 1,
            };
        }
    }

    fn declares_items(&self, brace: usize) -> bool {
        (brace..self.lexemes[brace].close as usize).any(|index| {
            matches!(
                self.lexemes[index].shape,
                Shape::Name | Shape::PrefixKeyword
            ) && starts_item(self.word(index))
        })
    }

    /// The opening brace of `#[cfg(test)] mod name {`, whose `#` is at `hash`.
    fn test_module_after(&self, hash: usize) -> Option<usize> {
        let opening = ["[", "cfg", "(", "test", ")", "]", "mod"];
        let matches = opening
            .iter()
            .zip(hash + 1..)
            .all(|(word, index)| self.word(index) == *word);
        let brace = hash + opening.len() + 2;
        (matches && self.word(brace) == "{").then_some(brace)
    }

    /// The index after the arguments of the macro whose `!` is at `bang`; they are kept whole.
    fn end_of_macro(&self, bang: usize) -> usize {
        let open = bang + 1 + usize::from(bang > 0 && self.word(bang - 1) == "macro_rules");
        match self.lexemes.get(open) {
            Some(lexeme) if lexeme.shape == Shape::Open && bang > 0 && self.is_name(bang - 1) => {
                lexeme.close as usize
            }
            _ => bang + 1,
        }
    }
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
