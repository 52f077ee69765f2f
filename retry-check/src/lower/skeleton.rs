//! A file with everything left out that the item parser does not need.
//!
//! Parsing bodies is most of the cost of parsing Rust, and few of them matter. The skeleton has no
//! comments, test modules, tables of values or statements, and only the attributes that have a
//! bearing. Every token that remains is on its original line and column.

use std::ops::Range;

use super::calls_in_macros::is_inert;
use super::outline::Outline;
use super::weight::Shape;

struct Skeleton<'a> {
    outline: &'a Outline<'a>,
    with_tests: bool,
    looks_into_macros: bool,
    text: String,
    /// The end of the last token copied, in the file.
    copied: usize,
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

/// The text of the file's skeleton.
///
/// What looks like an item among a macro's arguments need not be Rust, so that can be left out.
pub fn of(outline: &Outline<'_>, with_tests: bool, looks_into_macros: bool) -> String {
    let mut skeleton = Skeleton {
        outline,
        with_tests,
        looks_into_macros,
        text: String::with_capacity(outline.text.len() / 3),
        copied: 0,
    };
    skeleton.items(0..outline.lexemes.len());
    skeleton.text
}

impl Skeleton<'_> {
    fn keep(&mut self, indices: Range<usize>) {
        let source = self.outline.text;
        for lexeme in &self.outline.lexemes[indices] {
            let gap = &source[self.copied..lexeme.start as usize];
            if !gap.is_empty() {
                let last_line = gap.rfind('\n').map_or(0, |at| at + 1);
                let newlines = gap[..last_line]
                    .bytes()
                    .filter(|&byte| byte == b'\n')
                    .count();
                self.text.extend(std::iter::repeat_n('\n', newlines));
                self.text.extend(gap[last_line..].chars().map(|_| ' '));
            }
            self.copied = lexeme.end as usize;
            self.text
                .push_str(&source[lexeme.start as usize..self.copied]);
        }
    }

    fn close(&self, open: usize) -> usize {
        self.outline.lexemes[open].close as usize
    }

    fn items(&mut self, indices: Range<usize>) {
        let outline = self.outline;
        let mut index = indices.start;
        while index < indices.end {
            let (kept, next) = match outline.word(index) {
                "fn" if let Some(brace) = self.body_after(index) => {
                    self.keep(index..brace + 1);
                    self.statements(brace);
                    (self.close(brace), self.close(brace) + 1)
                }
                "#" if let Some(brace) = self.test_module_after(index) => {
                    (self.close(brace) + 1, self.close(brace) + 1)
                }
                "#" if outline.word(index + 1) == "[" => {
                    let next = outline.after(index + 1);
                    (
                        if self.has_bearing(index + 2..next) {
                            index
                        } else {
                            next
                        },
                        next,
                    )
                }
                "!" => (index, self.end_of_macro(index)),
                // Attribute macros accept a visibility on an impl, and syn does not.
                "pub" if outline.word(outline.end_of_tree(index + 1, "(")) == "impl" => (
                    outline.end_of_tree(index + 1, "("),
                    outline.end_of_tree(index + 1, "("),
                ),
                "[" | "(" | "{" if self.is_table(index) => {
                    self.keep(index..index + 1);
                    (self.close(index), self.close(index) + 1)
                }
                _ => (index, index + 1),
            };
            self.keep(kept..next);
            index = next;
        }
    }

    /// Keeps the items among the statements of a block, and the inner blocks that have some.
    fn statements(&mut self, open: usize) {
        let (outline, close) = (self.outline, self.close(open));
        if !(open..close).any(|index| {
            matches!(
                outline.lexemes[index].shape,
                Shape::Name | Shape::PrefixKeyword
            ) && starts_item(outline.word(index))
        }) {
            return;
        }
        let mut index = open + 1;
        let mut is_at_start = outline.word(open) == "{";
        while index < close {
            let item_end = if is_at_start {
                self.end_of_item(index, close)
            } else {
                None
            };
            let next = item_end.unwrap_or_else(|| outline.after(index));
            match (item_end, outline.word(index)) {
                (Some(_), _) => self.items(index..next),
                (None, _)
                    if outline.word(index - 1) == "!"
                        && outline.is_name(index - 2)
                        && (!self.looks_into_macros || is_inert(outline.word(index - 2))) => {}
                (None, "{") => {
                    self.keep(index..index + 1);
                    self.statements(index);
                    self.keep(next - 1..next);
                }
                (None, "(" | "[") => self.statements(index),
                (None, _) => {}
            }
            is_at_start = outline.word(open) == "{" && matches!(outline.word(next - 1), ";" | "}");
            index = next;
        }
    }

    /// The index after the item that starts at `index`, if one does.
    fn end_of_item(&self, mut index: usize, limit: usize) -> Option<usize> {
        let outline = self.outline;
        loop {
            index = match outline.word(index) {
                "#" => outline.end_of_tree(index + 1, "["),
                "pub" => outline.end_of_tree(index + 1, "("),
                "async" | "unsafe" => index + 1,
                _ if outline.word(index + 1) == ":"
                    && outline.word(index + 2) == ":"
                    && outline.is_name(index)
                    && outline.word(index) != "use" =>
                {
                    index + 3
                }
                _ => break,
            };
        }
        let (keyword, next) = (outline.word(index), outline.word(index + 1));

        let is_macro = matches!(keyword, "macro_rules" | "lazy_static" | "thread_local");
        if !starts_item(keyword)
            || matches!(next, "=" | "," | "(" | "}")
            || next == "{" && keyword != "use"
            || is_macro != (next == "!")
            || next == ":" && keyword != "use"
        {
            return None;
        }
        let ends_with_brace = !matches!(keyword, "use" | "const" | "static" | "type")
            || keyword == "const" && matches!(next, "fn" | "unsafe" | "async");
        let mut trees = std::iter::successors(Some(index), |&at| {
            Some(outline.after(at)).filter(|&next| next < limit)
        });
        trees
            .find(|&at| outline.word(at) == ";" || ends_with_brace && outline.word(at) == "{")
            .map(|last| outline.after(last))
    }

    fn has_bearing(&self, attribute: Range<usize>) -> bool {
        let is_noted = |index| {
            matches!(
                self.outline.word(index),
                "cfg" | "path" | "macro_use" | "macro_export" | "test" | "bench" | "policy"
            )
        };
        attribute.into_iter().any(is_noted)
    }

    /// Whether the group is a long part of a constant's value, with no item in it.
    fn is_table(&self, open: usize) -> bool {
        let outline = self.outline;
        let is_value = open > 1
            && (outline.word(open - 1) == "="
                || outline.word(open - 1) == "&" && outline.word(open - 2) == "=");
        is_value
            && self.close(open) - open > 32
            && !(open..self.close(open)).any(|index| starts_item(outline.word(index)))
            && outline.word(self.close(open) + 1) == ";"
            && outline.word(open) != "("
    }

    /// The opening brace of the body of the function whose `fn` is at `keyword`.
    fn body_after(&self, keyword: usize) -> Option<usize> {
        let outline = self.outline;
        if !outline.is_name(keyword + 1) {
            return None;
        }
        let mut index = keyword + 2;
        loop {
            match outline.lexemes.get(index)?.shape {
                // A brace before `>` or `,` is a const argument in the signature.
                Shape::Open
                    if outline.word(index) == "{"
                        && !matches!(outline.word(outline.after(index)), ">" | ",") =>
                {
                    return Some(index);
                }
                Shape::Punct(b';') | Shape::Close { .. } => return None,
                _ if outline.word(index) == "fn" && outline.is_name(index + 1) => return None,
                _ => index = outline.after(index),
            }
        }
    }

    /// The opening brace of `#[cfg(test)] mod name {`, whose first `#` is at `hash`.
    fn test_module_after(&self, hash: usize) -> Option<usize> {
        let opening = ["[", "cfg", "(", "test", ")", "]", "mod"];
        let matches = opening
            .iter()
            .zip(hash + 1..)
            .all(|(word, index)| self.outline.word(index) == *word);
        let brace = hash + opening.len() + 2;
        // An attribute before it that was kept would be left without its item.
        let is_first = hash == 0 || self.outline.word(hash - 1) != "]";
        (!self.with_tests && matches && is_first && self.outline.word(brace) == "{")
            .then_some(brace)
    }

    /// The index after the arguments of the macro whose `!` is at `bang`; they are kept whole.
    fn end_of_macro(&self, bang: usize) -> usize {
        let outline = self.outline;
        let open = bang + 1 + usize::from(bang > 0 && outline.word(bang - 1) == "macro_rules");
        match outline.lexemes.get(open) {
            Some(lexeme)
                if lexeme.shape == Shape::Open && bang > 0 && outline.is_name(bang - 1) =>
            {
                outline.after(open)
            }
            _ => bang + 1,
        }
    }
}
