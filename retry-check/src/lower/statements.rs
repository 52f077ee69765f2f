//! Lowers blocks and their statements.

use syn::{Attribute, Stmt};

use super::Pos;
use super::expressions::Lowerer;
use super::facts::ItemKind;
use super::inner_items::declares_items;
use super::items::token_items;
use super::source::name;
use super::tree::{Bind, Block, Expr, ExprId, Label};

impl Lowerer<'_> {
    pub(super) fn block(&mut self, block: &syn::Block, label: Option<&syn::Label>) -> ExprId {
        let items_at = block
            .stmts
            .iter()
            .any(declares_items)
            .then(|| self.source.pos(block.brace_token.span.open()));
        let enclosing = self.item_block;
        self.item_block = items_at.filter(|_| self.expansion_depth == 0).or(enclosing);
        let label = label.map(|label| self.scope.push_label(Some(name(&label.name.ident)), false));
        let aliases = self.aliases.len();
        let id = self.scoped(|this| this.statements(&block.stmts, label, items_at));
        self.aliases.truncate(aliases);
        if label.is_some() {
            self.scope.pop_label();
        }
        self.item_block = enclosing;
        id
    }

    /// A block whose locals stay in scope, as those of a macro used as a statement do.
    pub fn statements(
        &mut self,
        statements: &[Stmt],
        label: Option<Label>,
        items_at: Option<Pos>,
    ) -> ExprId {
        self.node(|this| {
            let mut block = Block {
                statements: Vec::with_capacity(statements.len()),
                tail: None,
                label,
                items_at,
            };
            for statement in statements {
                if let Stmt::Item(syn::Item::Fn(function)) = statement
                    && this.source.hygiene(function.sig.fn_token.span) != 0
                {
                    block
                        .statements
                        .push(this.node(|this| this.function_of_macro(function)));
                }
            }
            for statement in statements {
                let (id, is_value) = match statement {
                    Stmt::Local(local) if this.is_enabled(&local.attrs) => {
                        (this.node(|this| this.bind(local)), false)
                    }
                    Stmt::Expr(expr, semicolon) if this.is_enabled(attributes_of(expr)) => {
                        (this.expr(expr), semicolon.is_none())
                    }
                    Stmt::Macro(it) if this.is_enabled(&it.attrs) && !declares_items(statement) => {
                        (this.macro_call(&it.mac, true), it.semi_token.is_none())
                    }
                    Stmt::Item(syn::Item::Use(item))
                        if this.expansion_depth > 0 && this.is_enabled(&item.attrs) =>
                    {
                        let (first, last) = (item.use_token.span, item.semi_token.span);
                        let imports =
                            token_items(this.source.tokens_between(first, last), this.with_tests)
                                .into_iter()
                                .flatten();
                        this.aliases
                            .extend(imports.filter_map(|import| match import.kind {
                                ItemKind::Import(path) => Some((import.name, path)),
                                _ => None,
                            }));
                        continue;
                    }
                    _ => continue,
                };
                block.statements.extend(block.tail.take());
                if is_value {
                    block.tail = Some(id)
                } else {
                    block.statements.push(id)
                }
            }
            Expr::Block(Box::new(block))
        })
    }

    fn bind(&mut self, local: &syn::Local) -> Expr {
        let value = local.init.as_ref().map(|init| self.expr(&init.expr));
        let otherwise = local
            .init
            .as_ref()
            .and_then(|init| init.diverge.as_ref())
            .map(|(_, block)| self.expr(block));
        Expr::Bind(Box::new(Bind {
            pattern: self.pattern(&local.pat),
            value,
            otherwise,
        }))
    }
}

/// The attributes of an expression used as a statement.
fn attributes_of(expr: &syn::Expr) -> &[Attribute] {
    match expr {
        syn::Expr::Assign(it) => &it.attrs,
        syn::Expr::Await(it) => &it.attrs,
        syn::Expr::Block(it) => &it.attrs,
        syn::Expr::Call(it) => &it.attrs,
        syn::Expr::ForLoop(it) => &it.attrs,
        syn::Expr::If(it) => &it.attrs,
        syn::Expr::Loop(it) => &it.attrs,
        syn::Expr::Macro(it) => &it.attrs,
        syn::Expr::Match(it) => &it.attrs,
        syn::Expr::MethodCall(it) => &it.attrs,
        syn::Expr::Return(it) => &it.attrs,
        syn::Expr::Try(it) => &it.attrs,
        syn::Expr::Unsafe(it) => &it.attrs,
        syn::Expr::While(it) => &it.attrs,
        _ => &[],
    }
}
