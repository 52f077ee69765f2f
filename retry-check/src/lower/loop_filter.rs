//! Tells from tokens alone that a function's loops cannot be retries, so that it is not parsed.

use std::ops::Range;

use super::failures;
use super::outline::Outline;
use super::weight::Shape;

impl Outline<'_> {
    /// Whether a loop among these tokens has what a retry needs: a test, and a way out.
    pub(super) fn has_testing_loop(&self, indices: Range<usize>) -> bool {
        let mut index = indices.start;
        for keyword in self.loop_words(indices.clone()) {
            if keyword < index {
                continue;
            }
            index = keyword + 1;
            // A block in the loop's head is followed by more of the head.
            while index < indices.end {
                let shape = self.shape(index);
                let is_brace = self.word(index) == "{";
                index = self.after(index);
                if is_brace
                    && !matches!(
                        self.word(index),
                        "{" | "." | "=" | "in" | "else" | "?" | "&" | "|"
                    )
                    || matches!(shape, Shape::Close { .. })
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
        matches!(self.shape(index), Shape::Name | Shape::Literal)
            && !is_made
            && failures::can_test(word)
    }
}
