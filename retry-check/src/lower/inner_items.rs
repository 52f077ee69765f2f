//! Finds the items that are declared inside a body, without parsing its statements.

use std::ops::Range;

use super::Fault;
use super::calls_in_macros::is_inert;
use super::extent::Extent;
use super::facts::ItemBlock;
use super::items::Splitter;
use super::outline::starts_item;

/// The macros whose calls declare items even among statements.
fn declares_statics(name: &str) -> bool {
    matches!(name, "lazy_static" | "thread_local")
}

/// Whether a statement adds to the items of its block.
pub(super) fn declares_items(statement: &syn::Stmt) -> bool {
    match statement {
        syn::Stmt::Item(_) => true,
        syn::Stmt::Macro(it) => it
            .mac
            .path
            .segments
            .last()
            .is_some_and(|last| declares_statics(&last.ident.to_string())),
        _ => false,
    }
}

/// Where a search for items is.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The innermost enclosing block with items.
    parent: Option<usize>,
    /// What looks like an item among a macro's arguments need not be Rust.
    is_in_macro: bool,
}

impl Splitter<'_> {
    /// The blocks with items among these tokens, outermost first.
    pub(super) fn item_blocks(&self, indices: Range<usize>) -> Result<Vec<ItemBlock>, Fault> {
        let mut blocks = Vec::new();
        self.search_groups(indices, Place::default(), &mut blocks)?;
        Ok(blocks)
    }

    fn search_groups(
        &self,
        indices: Range<usize>,
        place: Place,
        blocks: &mut Vec<ItemBlock>,
    ) -> Result<(), Fault> {
        let outline = self.outline;
        for open in outline.trees(indices).filter(|&at| outline.is_open(at)) {
            let inside = outline.inside(open);
            let is_call = open > 1 && self.macro_bang(open - 2) == Some(open - 1);
            if !outline.may_have_item(inside.clone()) || is_call && is_inert(outline.word(open - 2))
            {
                continue;
            }
            let place = Place {
                is_in_macro: place.is_in_macro || is_call,
                ..place
            };
            if outline.is_punct(open, b'{') && !is_call {
                self.search_block(open, place, blocks)?;
            } else {
                self.search_groups(inside, place, blocks)?;
            }
        }
        Ok(())
    }

    fn search_block(
        &self,
        open: usize,
        mut place: Place,
        blocks: &mut Vec<ItemBlock>,
    ) -> Result<(), Fault> {
        let (outline, inside) = (self.outline, self.outline.inside(open));
        let (mut items, mut has_items, mut statements) = (Vec::new(), false, Vec::new());
        let (mut start, mut index) = (inside.start, inside.start);
        while index < inside.end {
            let is_inner_attribute =
                |at: usize| outline.is_punct(at, b'#') && outline.is_punct(at + 1, b'!');
            let may_start =
                index == inside.start || matches!(outline.first_byte(index - 1), b';' | b'}');
            while may_start && is_inner_attribute(index) {
                index = outline.after(index + 2).min(inside.end);
            }
            match may_start
                .then(|| self.item_at(index..inside.end, place))
                .flatten()
            {
                Some(extent) => {
                    self.item(&extent, &mut items)?;
                    statements.push(start..index);
                    (has_items, start, index) = (true, extent.end, extent.end);
                }
                None => index = outline.after(index),
            }
        }
        statements.push(start..inside.end);
        if has_items {
            let parent = place.parent.replace(blocks.len());
            blocks.push(ItemBlock {
                pos: outline.pos(open),
                parent,
                items,
            });
        }
        statements
            .into_iter()
            .try_for_each(|between| self.search_groups(between, place, blocks))
    }

    /// The item that a statement is, if it is one.
    fn item_at(&self, indices: Range<usize>, place: Place) -> Option<Extent> {
        let outline = self.outline;
        let prefix = self.prefix(indices.start);
        let keyword = prefix.keyword;
        let (word, next) = (outline.word(keyword), outline.word(keyword + 1));
        let is_item = match self.macro_bang(keyword) {
            Some(bang) => declares_statics(outline.word(bang - 1)),
            None if word == "use" => true,
            // These words also begin expressions, and name fields and keys.
            None => {
                starts_item(word)
                    && !declares_statics(word)
                    && !matches!(next, "=" | "," | "(" | "{" | "}" | ":" | "|" | "move")
            }
        };
        let extent = is_item.then(|| self.extent(prefix, indices.end))?.ok()?;
        let whole = indices.start..extent.end;
        let is_rust = || self.parse_with(&[whole], syn::Block::parse_within).is_ok();
        (!place.is_in_macro || is_rust()).then_some(extent)
    }
}
