//! Finds where an item's parts start and end, from its tokens alone.

use std::ops::Range;

use super::Fault;
use super::items::Splitter;
use super::weight::Shape;

/// What stands before the word that says what an item is.
pub(super) struct Prefix {
    /// The attributes that can have a bearing.
    pub attributes: Vec<Range<usize>>,
    /// Whether it has any at all.
    pub has_attributes: bool,
    /// What a `pub` restricts it to, if it has one.
    pub visibility: Option<Range<usize>>,
    pub is_async: bool,
    /// That word, or the start of a macro's path.
    pub keyword: usize,
}

/// Where the parts of an item are.
pub(super) struct Extent {
    pub prefix: Prefix,
    /// The `;` or the opening bracket of the group that it ends with.
    pub last: usize,
    pub end: usize,
}

impl Splitter<'_> {
    pub fn prefix(&self, mut index: usize) -> Prefix {
        let (outline, mut attributes, mut visibility) = (self.outline, Vec::new(), None);
        let has_attributes = outline.is_punct(index, b'#');
        while outline.is_punct(index, b'#') && outline.is_punct(index + 1, b'[') {
            let attribute = index..outline.after(index + 1);
            index = attribute.end;
            attributes.extend(Some(attribute).filter(|it| self.has_bearing(it.clone())));
        }
        if outline.word(index) == "pub" {
            let is_restricted = outline.is_punct(index + 1, b'(');
            visibility = Some(if is_restricted {
                outline.inside(index + 1)
            } else {
                0..0
            });
            index = if is_restricted {
                outline.after(index + 1)
            } else {
                index + 1
            };
        }
        let first_qualifier = index;
        while self.is_qualifier(index) {
            index += 1;
        }
        Prefix {
            attributes,
            has_attributes,
            visibility,
            is_async: (first_qualifier..index).any(|at| outline.word(at) == "async"),
            keyword: index,
        }
    }

    /// Marks out an item, which must end by `limit`.
    pub fn extent(&self, prefix: Prefix, limit: usize) -> Result<Extent, Fault> {
        let (outline, index) = (self.outline, prefix.keyword);
        let rest = index..limit;
        let last = match outline.word(index) {
            _ if let Some(bang) = self.macro_bang(index) => Some(bang + 1),
            "macro_rules" if outline.is_punct(index + 1, b'!') => {
                Some(index + 3).filter(|&open| outline.is_open(open))
            }
            "use" | "const" | "static" | "type" => {
                outline.trees(rest).find(|&at| outline.is_punct(at, b';'))
            }
            "fn" | "struct" | "enum" | "union" | "impl" | "trait" | "mod" | "extern" | "macro" => {
                self.block_or_semicolon(rest)
            }
            _ => return outline.expected("an item", index),
        };
        // Code that is parsed later, or never, must not swallow the next function.
        let starts_function = |at| outline.word(at) == "fn" && outline.is_name(at + 1);
        let is_alone = |&last: &usize| {
            last < limit
                && (outline.word(index) == "use"
                    || !outline.trees(index + 1..last).any(starts_function))
        };
        let Some(last) = last.filter(is_alone) else {
            return outline.expected("this item to end with `;` or a block", index);
        };
        Ok(Extent {
            prefix,
            last,
            end: outline.after(last),
        })
    }

    pub fn has_bearing(&self, mut attribute: Range<usize>) -> bool {
        attribute.any(|index| {
            matches!(
                self.outline.word(index),
                "cfg" | "path" | "macro_use" | "macro_export" | "test" | "bench" | "policy"
            )
        })
    }

    fn is_qualifier(&self, index: usize) -> bool {
        let outline = self.outline;
        let is_followed_by_word =
            matches!(outline.shape(index + 1), Shape::Name | Shape::PrefixKeyword);
        match outline.word(index) {
            "async" | "unsafe" | "safe" | "default" | "auto" => is_followed_by_word,
            "const" => matches!(
                outline.word(index + 1),
                "fn" | "async" | "unsafe" | "extern" | "impl" | "trait"
            ),
            "extern" => {
                outline.word(index + 1) == "fn"
                    || outline.shape(index + 1) == Shape::Literal && outline.word(index + 2) == "fn"
            }
            _ => {
                outline.shape(index) == Shape::Literal
                    && outline.word(index.wrapping_sub(1)) == "extern"
            }
        }
    }

    /// The `!` of the macro call whose path starts at `index`.
    pub fn macro_bang(&self, mut index: usize) -> Option<usize> {
        let outline = self.outline;
        index += 2 * usize::from(outline.is_colons(index));
        while outline.is_name(index) && outline.is_colons(index + 1) {
            index += 3;
        }
        outline.calls_macro(index).then_some(index + 1)
    }

    fn block_or_semicolon(&self, indices: Range<usize>) -> Option<usize> {
        let outline = self.outline;
        // A brace can also hold a const argument, or the arguments of a macro that makes a type.
        let is_block = |at: usize| {
            outline.is_punct(at, b'{')
                && !matches!(outline.first_byte(outline.after(at)), b'>' | b',')
                && self.macro_bang(at.saturating_sub(2)) != Some(at - 1)
        };
        outline
            .trees(indices)
            .find(|&at| outline.is_punct(at, b';') || is_block(at))
    }

    /// The `=` that ends the type of a constant.
    pub fn equals_sign(&self, indices: Range<usize>) -> Option<usize> {
        let mut outermost = self.outline.outside_angles(indices);
        outermost.find(|&at| self.outline.is_punct(at, b'='))
    }
}
