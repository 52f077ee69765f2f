//! Tells from tokens alone that a function's loops cannot be retries, so that it is not parsed.
//!
//! A retry needs a test for failure and a way out on success. A macro of the workspace can supply
//! either, but which macros do is known only once every file is read.

use std::ops::Range;

use super::failures::{self, FAILURE_TEST, TESTING_LOOP};
use super::outline::Outline;
use super::tokens::{self, Token};
use super::weight::Shape;
use super::{Mention, Uses};

/// What a macro's definition can add to the loops of a function that calls it.
pub fn of_tokens(tokens: &[Token]) -> impl Iterator<Item = Mention> {
    let text = tokens::joined(tokens);
    let (has_loop, has_test) = Outline::of_tokens(tokens, &text).map_or((true, true), |outline| {
        // The test and the way out may be among its arguments.
        let is_loop = |keyword: usize| {
            let block = outline
                .block_of_loop(keyword..tokens.len())
                .unwrap_or(tokens.len());
            let is_given = || {
                (keyword..block).any(|at| outline.is_punct(at, b'$'))
                    && (keyword..block).any(|at| outline.word(at) == "in")
            };
            outline.may_repeat(keyword..block, keyword..outline.after(block)) || is_given()
        };
        (
            outline.loop_words(outline.all()).any(is_loop),
            outline.all().any(|at| outline.is_test(at)),
        )
    });
    [(has_loop, TESTING_LOOP), (has_test, FAILURE_TEST)]
        .into_iter()
        .filter(|&(is_there, _)| is_there)
        .map(|(_, word)| Mention::of(word))
}

fn is_pacing(word: &str) -> bool {
    word == "await" || word.starts_with("sleep")
}

impl Outline<'_> {
    /// Notes a loop that can be a retry, or else the macros that could make one of a loop.
    pub(super) fn note_loops(&self, body: Range<usize>, found: &mut Vec<Mention>) {
        let mut noted = 0;
        for keyword in self.loop_words(body.clone()) {
            let Some(block) = self
                .block_of_loop(keyword..body.end)
                .filter(|_| keyword >= noted)
            else {
                continue;
            };
            let whole = keyword..self.after(block);
            let macros = || whole.clone().filter(|&at| self.calls_macro(at));
            let has_exit = || {
                self.word(keyword) == "while"
                    || whole.clone().any(|at| self.is_exit(at))
                    || macros().any(|at| !failures::is_plain_macro(self.word(at)))
            };
            if !self.may_repeat(keyword..block, whole.clone()) || !has_exit() {
                continue;
            }
            if whole.clone().any(|at| self.is_test(at)) {
                return found.push(Mention::of(TESTING_LOOP));
            }
            found.extend(macros().map(|at| Mention::new(self.word(at), Uses::IN_LOOP)));
            noted = whole.end;
        }
    }

    /// The brace that opens the body of the loop that `indices` start with.
    fn block_of_loop(&self, indices: Range<usize>) -> Option<usize> {
        // A block in the loop's head is followed by more of the head.
        let is_body = |&at: &usize| {
            self.is_punct(at, b'{')
                && (at == indices.start + 1 && self.word(indices.start) == "loop"
                    || !matches!(
                        self.word(self.after(at)),
                        "." | "=" | "in" | "else" | "?" | "&" | "|" | "{"
                    ))
        };
        let head = self
            .trees(indices.clone())
            .take_while(|&at| !matches!(self.shape(at), Shape::Close { .. } | Shape::Punct(b';')));
        let mut last_brace = None;
        head.inspect(|&at| {
            last_brace = Some(at)
                .filter(|&at| self.is_punct(at, b'{'))
                .or(last_brace)
        })
        .find(is_body)
        .or(last_brace)
    }

    /// Going through a collection is a retry only if its items are ignored or are waits.
    fn may_repeat(&self, mut head: Range<usize>, mut whole: Range<usize>) -> bool {
        self.word(head.start) != "for"
            || self.is_punct(head.start + 1, b'_')
            || head.any(|at| self.is_punct(at, b'.') && self.is_punct(at + 1, b'.'))
            || whole
                .any(|at| matches!(self.first_byte(at), b'a' | b's') && is_pacing(self.word(at)))
    }

    fn is_exit(&self, index: usize) -> bool {
        self.shape(index) == Shape::PrefixKeyword
            && match self.word(index) {
                "return" => self.word(index + 1) != "Err",
                word => word == "break",
            }
    }

    fn is_test(&self, index: usize) -> bool {
        if !matches!(self.shape(index), Shape::Name | Shape::Literal) {
            return false;
        }
        let (word, before) = (self.word(index), self.word(index.wrapping_sub(1)));
        match word {
            // Lent to something that may judge it.
            "outcome" | "res" | "result" => before == "&",
            // These places make a result, and test none.
            "Ok" | "Err" => {
                let ends_expression =
                    matches!(self.word(self.after(index + 1)), ";" | "}" | "?" | ".");
                !matches!(before, "return" | "break" | ">" | "=")
                    && (before == ":" || !ends_expression)
            }
            // A local or a macro of such a name asks nothing.
            _ if word == "ok" || word == "err" || failures::names_error(word) => {
                before == "." || self.is_punct(index + 1, b'(')
            }
            _ => failures::can_test(word),
        }
    }
}
