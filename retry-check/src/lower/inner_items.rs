//! Finds the items that are declared inside a body.

use proc_macro2::{Delimiter, TokenTree};
use syn::visit::Visit;

use super::facts::ItemBlock;
use super::items::ItemLowerer;
use super::skeleton::starts_item;

impl ItemLowerer<'_> {
    /// The blocks with items in whatever `visit` shows to the finder.
    pub fn item_blocks(&self, visit: impl FnOnce(&mut BlockFinder<'_>)) -> Vec<ItemBlock> {
        let mut finder = BlockFinder {
            lowerer: self,
            blocks: Vec::new(),
            enclosing: None,
        };
        visit(&mut finder);
        finder.blocks
    }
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
            .is_some_and(|last| last.ident == "lazy_static" || last.ident == "thread_local"),
        _ => false,
    }
}

/// Collects the items declared inside a body.
pub(super) struct BlockFinder<'a> {
    lowerer: &'a ItemLowerer<'a>,
    blocks: Vec<ItemBlock>,
    enclosing: Option<usize>,
}

impl Visit<'_> for BlockFinder<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        if call
            .path
            .segments
            .last()
            .is_some_and(|last| !super::calls_in_macros::is_inert(&last.ident.to_string()))
        {
            self.visit_token_stream(&call.tokens);
        }
    }

    fn visit_token_stream(&mut self, arguments: &proc_macro2::TokenStream) {
        for tree in arguments.clone() {
            let TokenTree::Group(group) = &tree else {
                continue;
            };
            let has_item = group.delimiter() == Delimiter::Brace && group.stream().into_iter().any(|inner| matches!(inner, TokenTree::Ident(word) if starts_item(&word.to_string())));
            match has_item.then(|| syn::parse2::<syn::Block>(tree.clone().into())) {
                Some(Ok(block)) => self.visit_block(&block),
                _ => self.visit_token_stream(&group.stream()),
            }
        }
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let parent = self.enclosing;
        if block.stmts.iter().any(declares_items) {
            let mut items = Vec::new();
            for statement in block
                .stmts
                .iter()
                .filter(|statement| declares_items(statement))
            {
                match statement {
                    syn::Stmt::Item(item) => self.lowerer.item(item, &mut items),
                    syn::Stmt::Macro(it) => self.lowerer.macro_call(&it.attrs, &it.mac, &mut items),
                    _ => {}
                }
            }
            self.enclosing = Some(self.blocks.len());
            self.blocks.push(ItemBlock {
                pos: self.lowerer.source.pos(block.brace_token.span.open()),
                parent,
                items,
            });
        }
        syn::visit::visit_block(self, block);
        self.enclosing = parent;
    }
}
