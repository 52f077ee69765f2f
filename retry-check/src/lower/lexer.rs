//! Finds where tokens start and end, without building them.
//!
//! proc-macro2 allocates for every token, which alone would take most of the time that a whole
//! check may. Whatever is parsed later is lexed again by it, so this only has to agree with it on
//! where comments, literals and brackets are.

use super::weight::Shape;

/// A byte offset and what is wrong there.
pub type Refusal = (usize, String);

pub struct Lexer<'t> {
    text: &'t str,
    at: usize,
}

fn is_word_byte(byte: u8) -> bool {
    const IS_WORD: [bool; 256] = {
        let (mut table, mut index) = ([true; 256], 0);
        while index < 128 {
            table[index] = (index as u8).is_ascii_alphanumeric() || index as u8 == b'_';
            index += 1;
        }
        table
    };
    IS_WORD[usize::from(byte)]
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        let is_shebang = text
            .strip_prefix("#!")
            .is_some_and(|rest| !rest.trim_start().starts_with('['));
        let at = if is_shebang {
            text.find('\n').unwrap_or(text.len())
        } else {
            0
        };
        Self { text, at }
    }

    /// The next token that is not a comment, with its first byte and the one after its last.
    #[inline]
    pub fn token(&mut self) -> Result<Option<(Shape, usize, usize)>, Refusal> {
        loop {
            self.skip_space();
            let start = self.at;
            let Some(byte) = self.peek(0) else {
                return Ok(None);
            };
            let shape = match (byte, self.peek(1)) {
                (b'/', Some(b'/')) => {
                    let rest = &self.text[start..];
                    self.at += match memchr::memchr(b'\n', rest.as_bytes()) {
                        Some(length) => length,
                        None if rest.trim_end().contains('\r') => {
                            let reason = "lines end in a bare carriage return, so this comment hides the rest of the file";
                            return Err((start, reason.to_owned()));
                        }
                        None => rest.len(),
                    };
                    continue;
                }
                (b'/', Some(b'*')) => {
                    self.block_comment()
                        .ok_or((start, "unterminated block comment".to_owned()))?;
                    continue;
                }
                (b'"', _) => self.quoted(b'"'),
                (b'\'', _) => self.character_or_lifetime(),
                _ if is_word_byte(byte) => self.word(),
                _ => {
                    self.at += 1;
                    Some(match byte {
                        b'{' | b'(' | b'[' => Shape::Open,
                        b'}' | b')' | b']' => Shape::Close {
                            brace: byte == b'}',
                        },
                        b'|' if self.peek(0) == Some(b'|') => Shape::JointBar,
                        b'\\' | b'`' | ..b' ' | 0x7f => {
                            return Err((start, "a character that is not part of Rust".to_owned()));
                        }
                        _ => Shape::Punct(byte),
                    })
                }
            };
            return match shape {
                Some(shape) => Ok(Some((shape, start, self.at))),
                None => Err((start, "unterminated literal".to_owned())),
            };
        }
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest
            .iter()
            .position(|&byte| !test(byte))
            .unwrap_or(rest.len());
    }

    fn skip_space(&mut self) {
        while let Some(b' ' | b'\t'..=b'\r') = self.peek(0) {
            self.at += 1;
            // Indentation is a third of a file.
            while self.text.as_bytes()[self.at..].starts_with(b"    ") {
                self.at += 4;
            }
        }
    }

    fn block_comment(&mut self) -> Option<()> {
        let mut depth = 0_usize;
        loop {
            match (self.peek(0)?, self.peek(1)?) {
                (b'/', b'*') => depth += 1,
                (b'*', b'/') => depth -= 1,
                _ => {
                    self.at += 1;
                    continue;
                }
            }
            self.at += 2;
            if depth == 0 {
                return Some(());
            }
        }
    }

    fn quoted(&mut self, quote: u8) -> Option<Shape> {
        self.at += 1;
        loop {
            self.at += memchr::memchr2(quote, b'\\', &self.text.as_bytes()[self.at..])?;
            if self.peek(0)? == quote {
                self.at += 1;
                return Some(Shape::Literal);
            }
            self.peek(1)?;
            self.at += 2;
        }
    }

    fn character_or_lifetime(&mut self) -> Option<Shape> {
        let mut after = self.text[self.at + 1..].chars();
        if after.next()? == '\\' || after.next() == Some('\'') {
            return self.quoted(b'\'');
        }
        self.at += 1;
        self.skip_while(is_word_byte);
        Some(Shape::Name)
    }

    /// A name, a number, or a literal with a prefix.
    fn word(&mut self) -> Option<Shape> {
        let start = self.at;
        self.skip_while(is_word_byte);
        let word = &self.text[start..self.at];
        match (word, self.peek(0)) {
            ("b" | "c", Some(b'"')) => self.quoted(b'"'),
            ("b", Some(b'\'')) => self.quoted(b'\''),
            ("r" | "br" | "cr", Some(b'"' | b'#')) => self.raw(),
            _ if word.as_bytes()[0].is_ascii_digit() => Some(Shape::Literal),
            _ => Some(Shape::of_word(word)),
        }
    }

    /// What follows the `r` of a raw string or identifier.
    fn raw(&mut self) -> Option<Shape> {
        let first_hash = self.at;
        self.skip_while(|byte| byte == b'#');
        if self.peek(0) != Some(b'"') {
            self.skip_while(is_word_byte);
            return Some(Shape::Name);
        }
        let closing = format!("\"{}", &self.text[first_hash..self.at]);
        self.at += 1 + self.text[self.at + 1..].find(&closing)? + closing.len();
        Some(Shape::Literal)
    }
}
