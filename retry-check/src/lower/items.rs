//! Lowers items, leaving function bodies unparsed.

use proc_macro2::{Delimiter, Ident, Span, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::visit::Visit;
use syn::{Attribute, FnArg, ImplItem, ReceiverKind, TraitItem, UseTree};

use super::facts::*;
use super::macro_rules::{MAX_EXPANSION_DEPTH, MAX_EXPANSION_TOKENS, Unexpanded, over_limit};
use super::outline::Outline;
use super::scope::Scope;
use super::skeleton::{self, starts_item};
use super::source::{Source, intern, name, with_spans};
use super::tokens::{self, Kind, Token, contents, trees};
use super::tree::{Origin, Pat};
use super::{Fault, FileId, MacroRules, Mention, Name, Pos, attributes, patterns, types};

/// How to read a macro's expansion.
#[derive(Clone, Copy)]
pub struct Context {
    /// Whether `cfg(test)` is possible.
    pub with_tests: bool,
    /// Whether the items belong to a trait or an impl.
    pub associated: bool,
}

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

/// Expands a call of a macro of the crate `home`. `spent` counts the tokens of related calls.
pub fn expand_items(
    call: &MacroCall,
    rules: &MacroRules,
    home: u32,
    depth: u32,
    spent: &mut usize,
    context: Context,
) -> Items {
    if *spent > MAX_EXPANSION_TOKENS {
        // A related call has reported it.
        return Items::default();
    }
    let mut budget = if depth > MAX_EXPANSION_DEPTH {
        0
    } else {
        MAX_EXPANSION_TOKENS - *spent
    };
    let expansion = rules.expand(&call.arguments, home, 0, &mut budget);
    *spent = MAX_EXPANSION_TOKENS - budget;
    match expansion {
        Ok(tokens) => token_items(tokens, context).unwrap_or_else(|fault| Err(fault).into()),
        Err(Unexpanded::NoRuleMatches) => Items::default(),
        Err(Unexpanded::OverLimit) => {
            *spent = usize::MAX;
            Err(Fault {
                pos: call.path.pos,
                reason: over_limit(call.path.name()),
            })
            .into()
        }
    }
}

/// The items among the arguments of a macro from outside the workspace, such as `cfg_if!`.
pub fn foreign_macro_items(call: &MacroCall, context: Context) -> Items {
    let arguments = &call.arguments[..];
    let tokens = match call.path.name().as_str() {
        "cfg_if" | "cfg_select" => {
            let branches = trees(arguments).filter(|tree| tree[0].is("{"));
            branches.filter_map(contents).flatten().copied().collect()
        }
        "lazy_static" => trees(arguments)
            .filter(|tree| !tree[0].is("ref"))
            .flatten()
            .copied()
            .collect(),
        "paste" => super::paste::pasted(arguments),
        _ => arguments.to_vec(),
    };
    let mut items = token_items(tokens, context).unwrap_or_default();
    for item in items
        .items
        .iter_mut()
        .filter(|_| call.path.name().ends_with("_local"))
    {
        if let ItemKind::Function(value) = &mut item.kind {
            let mut key = Path::of(["std", "LocalKey"].map(Name::from), item.pos);
            let types = vec![std::mem::take(&mut value.output)];
            key.segments[1].arguments = Some(Box::new(Arguments {
                types,
                bindings: Vec::new(),
            }));
            value.output = TypeRef::Path(key);
        }
    }
    items
}

/// The file that `include!("path")` names.
pub fn included_path(call: &MacroCall) -> Option<String> {
    let [literal] = &call.arguments[..] else {
        return None;
    };
    let read = || {
        syn::parse_str::<syn::LitStr>(&literal.text)
            .ok()
            .map(|path| path.value())
    };
    (call.path.name() == "include").then(|| with_spans(read))?
}

/// Most steps of a recursive macro are one call, which needs no parser.
fn only_macro_call(tokens: &[Token]) -> Option<Item> {
    let bang = tokens.iter().take(16).position(|token| token.is("!"))?;
    let (path, rest) = (&tokens[..bang], &tokens[bang + 1..]);
    let (arguments, after) = rest.split_at_checked(rest.first()?.tree_length())?;
    let names = path.iter().step_by(3);
    let is_path = path.len() % 3 == 1
        && path.iter().enumerate().all(|(index, token)| {
            if index % 3 == 0 {
                token.kind == Kind::Word
            } else {
                token.is(":")
            }
        });
    if !is_path || !after.iter().all(|token| token.is(";")) {
        return None;
    }
    let path = Path::of(names.map(|token| token.text), path[bang - 1].pos);
    let (name, pos) = (Name::default(), path.pos);
    Some(Item {
        name,
        visibility: Visibility::Public,
        pos,
        kind: ItemKind::MacroCall(MacroCall {
            path,
            arguments: contents(arguments)?.into(),
        }),
    })
}

/// Tokens that are not items give none: a macro inside them may have a grammar of its own.
fn token_items(tokens: Vec<Token>, context: Context) -> Result<Items, Fault> {
    if let Some(call) = only_macro_call(&tokens) {
        return Ok(Ok(vec![call]).into());
    }
    with_spans(|| {
        let (source, stream) = Source::of_tokens(tokens)?;
        let lowerer = ItemLowerer {
            source: &source,
            file: None,
            with_tests: context.with_tests,
        };
        let parser = |input: ParseStream<'_>| {
            let mut items = Vec::new();
            while !input.is_empty() {
                if input.parse::<Option<syn::Token![;]>>()?.is_some() {
                } else if context.associated {
                    lowerer.impl_item(&input.parse()?, &mut items);
                } else {
                    lowerer.item(&input.parse()?, &mut items);
                }
            }
            Ok(items)
        };
        Ok(Items {
            items: parser.parse2(stream).unwrap_or_default(),
            faults: Vec::new(),
        })
    })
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

struct ItemLowerer<'a> {
    source: &'a Source,
    /// The file, unless the items come from a macro.
    file: Option<&'a Outline<'a>>,
    with_tests: bool,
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

    fn item(&self, item: &syn::Item, out: &mut Vec<Item>) {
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

    fn impl_item(&self, item: &ImplItem, out: &mut Vec<Item>) {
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
            .extend(supertraits.map(|bound| (types::named(Name::from("Self")), bound)));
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

    fn macro_call(&self, attributes: &[Attribute], call: &syn::Macro, out: &mut Vec<Item>) {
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
                    let this = types::named(Name::from("Self"));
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
                            scope.declare(Name::from("self"), 0, receiver.mutability.is_some()),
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

    fn item_blocks(&self, visit: impl FnOnce(&mut BlockFinder<'_>)) -> Vec<ItemBlock> {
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
struct BlockFinder<'a> {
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

/// What `item` imports, if it is a `use`.
pub(super) fn imports(item: &syn::Item, source: &Source) -> Vec<Item> {
    let lowerer = ItemLowerer {
        source,
        file: None,
        with_tests: false,
    };
    lowerer.items(Some(item).filter(|item| matches!(item, syn::Item::Use(_))))
}
