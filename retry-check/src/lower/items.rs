//! Lowers items, leaving function bodies unparsed.

use proc_macro2::{Ident, Span};
use syn::visit::Visit;
use syn::{Attribute, FnArg, ImplItem, ReceiverKind, TraitItem, UseTree};

use super::facts::*;
use super::outline::Outline;
use super::scope::Scope;
use super::source::{Source, intern, name, with_spans};
use super::tree::{Origin, Pat};
use super::{
    Fault, FileId, MacroRules, Mention, Name, Pos, attributes, patterns, skeleton, tokens, types,
};

/// Lowers the items of a file.
pub fn file(text: &str, file: FileId, with_tests: bool) -> Items {
    let start = Pos {
        file,
        line: 1,
        column: 0,
        expansion: 0,
    };
    let lower = || {
        let outline = Outline::scan(text).map_err(|(offset, reason)| {
            let before = &text[..offset];
            let line = 1 + before.matches('\n').count() as u32;
            let column = before
                .chars()
                .rev()
                .take_while(|&character| character != '\n')
                .count() as u32;
            Fault {
                pos: Pos {
                    line,
                    column,
                    ..start
                },
                reason,
            }
        })?;
        let parse = |looks_into_macros| {
            let (source, stream) = Source::of_text(
                &skeleton::of(&outline, with_tests, looks_into_macros),
                start,
            )?;
            let parsed: syn::File = syn::parse2(stream).map_err(|error| source.fault(&error))?;
            Ok((source, parsed))
        };
        let (source, parsed) = parse(true).or_else(|_: Fault| parse(false))?;
        let lowerer = ItemLowerer {
            source: &source,
            file: Some(&outline),
            with_tests,
        };
        Ok(if attributes::is_enabled(&parsed.attrs, with_tests) {
            lowerer.items(&parsed.items)
        } else {
            Vec::new()
        })
    };
    with_spans(lower).into()
}

impl From<Result<Vec<Item>, Fault>> for Items {
    fn from(result: Result<Vec<Item>, Fault>) -> Self {
        match result {
            Ok(items) => Self {
                items,
                faults: Vec::new(),
            },
            Err(fault) => Self {
                items: Vec::new(),
                faults: vec![fault],
            },
        }
    }
}

pub(super) struct ItemLowerer<'a> {
    pub source: &'a Source,
    /// The file, unless the items come from a macro.
    pub file: Option<&'a Outline<'a>>,
    pub with_tests: bool,
}

impl ItemLowerer<'_> {
    fn items<'i>(&self, items: impl IntoIterator<Item = &'i syn::Item>) -> Vec<Item> {
        let mut lowered = Vec::new();
        items
            .into_iter()
            .for_each(|item| self.item(item, &mut lowered));
        lowered
    }

    /// Adds a named item unless its attributes switch it off.
    fn add(
        &self,
        out: &mut Vec<Item>,
        attributes: &[Attribute],
        visibility: Option<&syn::Visibility>,
        ident: &Ident,
        kind: impl FnOnce() -> ItemKind,
    ) {
        if attributes::is_enabled(attributes, self.with_tests) {
            let visibility =
                visibility.map_or(Visibility::Public, |written| self.visibility(written));
            out.push(Item {
                name: name(ident),
                visibility,
                pos: self.source.pos(ident.span()),
                kind: kind(),
            });
        }
    }

    fn visibility(&self, visibility: &syn::Visibility) -> Visibility {
        match visibility {
            syn::Visibility::Public(_) => Visibility::Public,
            syn::Visibility::Restricted(within) => {
                Visibility::Within(types::path(&within.path, None, self.source))
            }
            syn::Visibility::Inherited => Visibility::Private,
        }
    }

    pub fn item(&self, item: &syn::Item, out: &mut Vec<Item>) {
        let source = self.source;
        match item {
            syn::Item::Fn(it) => self.add(out, &it.attrs, Some(&it.vis), &it.sig.ident, || {
                self.function(&it.attrs, &it.sig, Some(&it.block))
            }),
            syn::Item::Const(it) => self.add(out, &it.attrs, Some(&it.vis), &it.ident, || {
                self.value(
                    &it.ty,
                    Some((it.eq_token.span, &it.expr, it.semi_token.span)),
                )
            }),
            syn::Item::Static(it) => self.add(out, &it.attrs, Some(&it.vis), &it.ident, || {
                self.value(
                    &it.ty,
                    Some((it.eq_token.span, &it.expr, it.semi_token.span)),
                )
            }),
            syn::Item::Struct(it) => self.add(out, &it.attrs, Some(&it.vis), &it.ident, || {
                self.adt(
                    false,
                    &it.generics,
                    vec![self.variant(Name::default(), &it.fields)],
                )
            }),
            syn::Item::Union(it) => self.add(out, &it.attrs, Some(&it.vis), &it.ident, || {
                self.adt(
                    false,
                    &it.generics,
                    vec![self.variant(Name::default(), &it.fields.named)],
                )
            }),
            syn::Item::Enum(it) => self.add(out, &it.attrs, Some(&it.vis), &it.ident, || {
                let enabled = it
                    .variants
                    .iter()
                    .filter(|variant| attributes::is_enabled(&variant.attrs, self.with_tests));
                self.adt(
                    true,
                    &it.generics,
                    enabled
                        .map(|variant| self.variant(name(&variant.ident), &variant.fields))
                        .collect(),
                )
            }),
            syn::Item::Type(it) => self.add(out, &it.attrs, Some(&it.vis), &it.ident, || {
                self.alias(&it.generics, &it.ty)
            }),
            syn::Item::Mod(it) => {
                self.add(out, &it.attrs, Some(&it.vis), &it.ident, || self.module(it))
            }
            syn::Item::Trait(it) => {
                self.add(out, &it.attrs, Some(&it.vis), &it.ident, || self.trait_(it))
            }
            syn::Item::Impl(it) => self.add(
                out,
                &it.attrs,
                None,
                &Ident::new("_", it.impl_token.span),
                || {
                    let mut items = Vec::new();
                    it.items
                        .iter()
                        .for_each(|item| self.impl_item(item, &mut items));
                    ItemKind::Impl(Box::new(Impl {
                        generics: types::generics(&it.generics, source),
                        trait_path: it
                            .trait_
                            .as_ref()
                            .map(|(path, _)| types::path(path, None, source)),
                        self_type: types::type_ref(&it.self_ty, source),
                        items,
                    }))
                },
            ),
            syn::Item::ExternCrate(it) => {
                let ident = it.rename.as_ref().map_or(&it.ident, |(_, rename)| rename);
                self.add(out, &it.attrs, Some(&it.vis), ident, || {
                    ItemKind::ExternCrate {
                        target: name(&it.ident),
                        macro_use: attributes::has(&it.attrs, "macro_use"),
                    }
                });
            }
            syn::Item::Use(it) if attributes::is_enabled(&it.attrs, self.with_tests) => {
                self.import(it, &it.tree, &mut Vec::new(), out)
            }
            syn::Item::Macro(syn::ItemMacro {
                attrs,
                ident: Some(ident),
                mac,
                ..
            }) => self.add(out, attrs, None, ident, || ItemKind::MacroRules {
                rules: MacroRules::parse(&tokens::capture(mac.tokens.clone(), source)),
                exported: attributes::has(attrs, "macro_export"),
            }),
            syn::Item::Macro(it) => self.macro_call(&it.attrs, &it.mac, out),
            syn::Item::Verbatim(tokens) => self.declaration(tokens, out),
            _ => {}
        }
    }

    pub fn impl_item(&self, item: &ImplItem, out: &mut Vec<Item>) {
        match item {
            ImplItem::Fn(it) => self.add(out, &it.attrs, Some(&it.vis), &it.sig.ident, || {
                self.function(&it.attrs, &it.sig, Some(&it.block))
            }),
            ImplItem::Const(it) => self.add(out, &it.attrs, Some(&it.vis), &it.ident, || {
                self.value(
                    &it.ty,
                    Some((it.eq_token.span, &it.expr, it.semi_token.span)),
                )
            }),
            ImplItem::Type(it) => self.add(out, &it.attrs, None, &it.ident, || {
                self.alias(&it.generics, &it.ty)
            }),
            ImplItem::Macro(it) => self.macro_call(&it.attrs, &it.mac, out),
            ImplItem::Verbatim(tokens) => self.declaration(tokens, out),
            _ => {}
        }
    }

    /// A function without a body, as the prelude writes them.
    fn declaration(&self, tokens: &proc_macro2::TokenStream, out: &mut Vec<Item>) {
        if let Ok(it) = syn::parse2::<syn::TraitItemFn>(tokens.clone()) {
            self.add(out, &it.attrs, None, &it.sig.ident, || {
                self.function(&it.attrs, &it.sig, None)
            });
        }
    }

    fn trait_(&self, definition: &syn::ItemTrait) -> ItemKind {
        let mut generics = types::generics(&definition.generics, self.source);
        let supertraits = types::bounds(&definition.supertraits, self.source).into_iter();
        generics
            .predicates
            .extend(supertraits.map(|bound| (types::named(Name::new("Self")), bound)));
        let mut items = Vec::new();
        for item in &definition.items {
            let out = &mut items;
            match item {
                TraitItem::Fn(it) => self.add(out, &it.attrs, None, &it.sig.ident, || {
                    self.function(&it.attrs, &it.sig, it.default.as_ref())
                }),
                TraitItem::Const(it) => self.add(out, &it.attrs, None, &it.ident, || {
                    self.value(
                        &it.ty,
                        it.default
                            .as_ref()
                            .map(|(equals, value)| (equals.span, value, it.semi_token.span)),
                    )
                }),
                TraitItem::Type(it) => self.add(out, &it.attrs, None, &it.ident, || {
                    ItemKind::AssociatedType(types::bounds(&it.bounds, self.source))
                }),
                TraitItem::Macro(it) => self.macro_call(&it.attrs, &it.mac, out),
                _ => {}
            }
        }
        ItemKind::Trait(Box::new(Trait { generics, items }))
    }

    pub fn macro_call(&self, attributes: &[Attribute], call: &syn::Macro, out: &mut Vec<Item>) {
        self.add(
            out,
            attributes,
            None,
            &Ident::new("_", call.bang_token.span),
            || {
                let arguments = tokens::capture(call.tokens.clone(), self.source).into();
                ItemKind::MacroCall(MacroCall {
                    path: types::path(&call.path, None, self.source),
                    arguments,
                })
            },
        );
    }

    fn import(
        &self,
        item: &syn::ItemUse,
        tree: &UseTree,
        prefix: &mut Vec<Name>,
        out: &mut Vec<Item>,
    ) {
        let (last, binding) = match tree {
            UseTree::Path(step) => {
                prefix.push(name(&step.ident));
                self.import(item, &step.tree, prefix, out);
                prefix.pop();
                return;
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(item, tree, prefix, out));
            }
            UseTree::Name(leaf) => (Some(name(&leaf.ident)), None),
            UseTree::Rename(leaf) => (Some(name(&leaf.ident)), Some(name(&leaf.rename))),
            UseTree::Glob(_) => (None, None),
        };
        let pos = self.source.pos(item.use_token.span);
        let names = prefix
            .iter()
            .copied()
            .chain(last.filter(|last| *last != "self" || prefix.is_empty()));
        let path = Path {
            global: item.leading_colon.is_some(),
            ..Path::of(names, pos)
        };
        let name = binding.unwrap_or(path.name());
        let kind = if last.is_some() {
            ItemKind::Import(path)
        } else {
            ItemKind::Glob(path)
        };
        out.push(Item {
            name,
            visibility: self.visibility(&item.vis),
            pos,
            kind,
        });
    }

    fn module(&self, module: &syn::ItemMod) -> ItemKind {
        let inline = module.content.as_ref().map(|(_, items)| self.items(items));
        let macro_use = attributes::has(&module.attrs, "macro_use");
        let mut lowered = Module {
            inline,
            paths: Vec::new(),
            conditional: false,
            default_path: true,
            macro_use,
        };
        attributes::each_possible(&module.attrs, self.with_tests, &mut |meta, certain| {
            lowered.conditional |= meta.path().is_ident("cfg");
            if let Some(path) = attributes::path_value(meta) {
                lowered.paths.push(path);
                lowered.default_path &= !certain;
            }
        });
        ItemKind::Module(lowered)
    }

    fn alias(&self, generics: &syn::Generics, ty: &syn::Type) -> ItemKind {
        ItemKind::Alias(Box::new((
            types::generics(generics, self.source),
            types::type_ref(ty, self.source),
        )))
    }

    fn adt(&self, is_enum: bool, generics: &syn::Generics, variants: Vec<Variant>) -> ItemKind {
        ItemKind::Adt(Box::new(Adt {
            is_enum,
            generics: types::generics(generics, self.source),
            variants,
        }))
    }

    fn variant<'f>(&self, name: Name, fields: impl IntoIterator<Item = &'f syn::Field>) -> Variant {
        let mut variant = Variant {
            name,
            has_named_fields: false,
            fields: Vec::new(),
        };
        for field in fields
            .into_iter()
            .filter(|field| attributes::is_enabled(&field.attrs, self.with_tests))
        {
            variant.has_named_fields = field.ident.is_some();
            let name = field
                .ident
                .as_ref()
                .map_or_else(|| intern(&variant.fields.len()), super::source::name);
            variant
                .fields
                .push((name, types::type_ref(&field.ty, self.source)));
        }
        variant
    }

    /// A constant or static; its value stands between the two spans.
    fn value(&self, ty: &syn::Type, value: Option<(Span, &syn::Expr, Span)>) -> ItemKind {
        let mut function = Function {
            is_value: true,
            output: types::type_ref(ty, self.source),
            ..Function::default()
        };
        if let Some((equals, value, semicolon)) = value {
            function.blocks = self.item_blocks(|finder| finder.visit_expr(value));
            function.body = Some(self.body(equals, 1, semicolon, 0));
        }
        ItemKind::Function(Box::new(function))
    }

    fn function(
        &self,
        attributes: &[Attribute],
        signature: &syn::Signature,
        block: Option<&syn::Block>,
    ) -> ItemKind {
        let source = self.source;
        let mut function = Function {
            is_async: signature.asyncness.is_some(),
            generics: types::generics(&signature.generics, source),
            output: types::output(&signature.output, source),
            ..Function::default()
        };
        let (mut scope, mut bindings) = (Scope::default(), Vec::new());
        for input in &signature.inputs {
            let first_local = scope.locals.len();
            let (ty, binding) = match input {
                FnArg::Typed(typed) => (
                    types::type_ref(&typed.ty, source),
                    patterns::pattern(&typed.pat, &mut scope, source),
                ),
                FnArg::Receiver(receiver) => {
                    function.has_receiver = true;
                    let this = types::named(Name::new("Self"));
                    let ty = match &receiver.kind {
                        ReceiverKind::Reference(_, _, mutable) => TypeRef::Ref {
                            mutable: mutable.is_some(),
                            to: Box::new(this),
                        },
                        ReceiverKind::Typed(_, ty) => types::type_ref(ty, source),
                        _ => this,
                    };
                    (
                        ty,
                        Pat::Bind(
                            scope.declare(Name::new("self"), 0, receiver.mutability.is_some()),
                            None,
                        ),
                    )
                }
            };
            scope.locals[first_local..]
                .iter_mut()
                .for_each(|local| local.origin = Origin::Parameter(bindings.len()));
            function.parameters.push(ty);
            bindings.push(binding);
        }
        attributes::each_possible(attributes, self.with_tests, &mut |meta, _| {
            function
                .attributes
                .extend(attributes::policy_attribute(meta, source))
        });
        if let Some(block) = block {
            function.blocks = self.item_blocks(|finder| finder.visit_block(block));
            let braces = block.brace_token.span;
            let mut body = self.body(braces.open(), 0, braces.close(), 1);
            for fallback in function
                .attributes
                .iter()
                .filter_map(|attribute| attribute.fallback.as_ref())
            {
                body.mentions = Mention::set(
                    body.mentions
                        .iter()
                        .copied()
                        .chain(tokens::mentions(fallback)),
                );
            }
            function.body = Some(BodySource {
                parameters: bindings,
                locals: scope.locals,
                ..body
            });
        }
        ItemKind::Function(Box::new(function))
    }

    /// The code between two one-character tokens, each end moved past its token or not.
    fn body(&self, start: Span, past_start: usize, end: Span, past_end: usize) -> BodySource {
        let (code, mentions) = match (self.file, self.source) {
            (Some(outline), _) => {
                let (mut start, end) = (self.source.pos(start), self.source.pos(end));
                let bytes = outline.offset(start.line, start.column) + past_start
                    ..outline.offset(end.line, end.column) + past_end;
                start.column += past_start as u32;
                let mentions = Mention::set(outline.mentions(bytes.clone()));
                (Code::Text(outline.text[bytes].into(), start), mentions)
            }
            (None, source) => {
                let tokens = source
                    .tokens()
                    .get(source.token_index(start) + past_start..source.token_index(end) + past_end)
                    .unwrap_or_default();
                (
                    Code::Tokens(tokens.into()),
                    Mention::set(tokens::mentions(tokens)),
                )
            }
        };
        BodySource {
            code,
            parameters: Vec::new(),
            locals: Vec::new(),
            mentions,
        }
    }
}

/// What `item` imports, if it is a `use`.
pub(super) fn imports(item: &syn::Item, source: &Source) -> Vec<Item> {
    let lowerer = ItemLowerer {
        source,
        file: None,
        with_tests: false,
    };
    lowerer.items(Some(item).filter(|item| matches!(item, syn::Item::Use(_))))
}
