//! Cuts code into items. A function is only marked out; syn parses the small parts of the rest.

use std::ops::Range;

use smallvec::SmallVec;
use syn::Attribute;
use syn::parse::{Parse, ParseStream, Parser};

use super::extent::{Extent, Prefix};
use super::facts::*;
use super::outline::Outline;
use super::source::{Source, with_spans};
use super::tokens::{self, Token};
use super::{Fault, FileId, MacroRules, Name, Uses, attributes, declarations, mentions};

/// Lowers the items of a file.
pub fn file(text: &str, file: FileId, with_tests: bool) -> Items {
    let lower = || {
        let outline = &Outline::of_file(text, file)?;
        Splitter {
            outline,
            with_tests,
        }
        .items(outline.all())
    };
    with_spans(lower).into()
}

/// Lowers the items that a macro wrote, within [`with_spans`].
pub(super) fn token_items(tokens: &[Token], with_tests: bool) -> Result<Vec<Item>, Fault> {
    let text = tokens::joined(tokens);
    let outline = &Outline::of_tokens(tokens, &text)?;
    Splitter {
        outline,
        with_tests,
    }
    .items(outline.all())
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

#[derive(Clone, Copy)]
pub(super) struct Splitter<'a> {
    pub outline: &'a Outline<'a>,
    pub with_tests: bool,
}

/// The attributes of an item that can have a bearing.
struct Attributes {
    all: Vec<Attribute>,
    source: Source,
}

impl Splitter<'_> {
    pub fn items(&self, indices: Range<usize>) -> Result<Vec<Item>, Fault> {
        let (outline, mut items) = (self.outline, Vec::new());
        let mut index = indices.start;
        while index < indices.end {
            if outline.is_punct(index, b';') {
                index += 1;
            } else if outline.is_punct(index, b'#') && outline.is_punct(index + 1, b'!') {
                let attribute = index..outline.after(index + 2).min(indices.end);
                index = attribute.end;
                if self.has_bearing(attribute.clone())
                    && !attributes::is_enabled(
                        &self.parse_with(&[attribute], Attribute::parse_inner)?.0,
                        self.with_tests,
                    )
                {
                    return Ok(Vec::new());
                }
            } else {
                let extent = self.extent(self.prefix(index), indices.end)?;
                index = extent.end;
                self.item(&extent, &mut items)?;
            }
        }
        Ok(items)
    }

    /// Adds the item unless its attributes switch it off.
    pub fn item(&self, extent: &Extent, out: &mut Vec<Item>) -> Result<(), Fault> {
        let (outline, prefix) = (self.outline, &extent.prefix);
        let (keyword, last) = (prefix.keyword, extent.last);
        let attributes = self.attributes(prefix)?;
        if !attributes::is_enabled(&attributes.all, self.with_tests) {
            return Ok(());
        }
        let (mut name, visibility) = (keyword + 1, self.visibility(prefix));
        let whole = keyword..extent.end;
        // The item without what its block holds.
        let shell = [keyword..last + 1, extent.end - 1..extent.end];
        let kind = match outline.word(keyword) {
            _ if let Some(bang) = self.macro_bang(keyword) => {
                name = bang - 1;
                ItemKind::MacroCall(Box::new(MacroCall {
                    path: Path {
                        global: outline.is_colons(keyword),
                        ..self.path(keyword..bang)
                    },
                    arguments: outline.capture(outline.inside(last))?.into(),
                }))
            }
            "macro_rules" => {
                name += 1;
                ItemKind::MacroRules {
                    rules: Box::new(MacroRules::parse(&outline.capture(outline.inside(last))?)),
                    exported: attributes::has(&attributes.all, "macro_export"),
                }
            }
            "use" => return self.imports(keyword + 1..last, &visibility, out),
            "fn" => {
                let body = outline.is_open(last).then_some(last..extent.end);
                let function = self.function(keyword..last, body, &attributes)?;
                ItemKind::Function(Box::new(Function {
                    is_async: prefix.is_async,
                    // A builder's attribute leaves its callers with other arguments to give.
                    as_method: (function.as_method).map(|own| {
                        if prefix.has_attributes {
                            own | Uses::method(0)
                        } else {
                            own
                        }
                    }),
                    ..function
                }))
            }
            "const" | "static" => {
                name += usize::from(outline.word(name) == "mut");
                let equals = self.equals_sign(name..last);
                let ty = (name + 2).min(equals.unwrap_or(last))..equals.unwrap_or(last);
                let function = self.function(ty, equals.map(|at| at + 1..last), &attributes)?;
                ItemKind::Function(Box::new(Function {
                    is_value: true,
                    ..function
                }))
            }
            "struct" | "enum" | "union" => {
                let (definition, source) = self.parse(&self.without_idle_attributes(whole))?;
                ItemKind::Adt(Box::new(declarations::adt(
                    &definition,
                    &source,
                    self.with_tests,
                )))
            }
            "type" => {
                let (definition, source) = self.parse(&[whole])?;
                ItemKind::Alias(Box::new(declarations::alias(&definition, &source)))
            }
            "mod" if last != name + 1 => return outline.expected("`;` or `{`", name + 1),
            "mod" => ItemKind::Module(Box::new(self.module(last, &attributes.all)?)),
            "impl" if outline.is_open(last) => {
                name = keyword;
                let (header, source) = self.parse(&shell)?;
                let syn::Item::Impl(header) = header else {
                    return Ok(());
                };
                ItemKind::Impl(Box::new(declarations::impl_block(
                    &header,
                    &source,
                    self.items(outline.inside(last))?,
                )))
            }
            "trait" if outline.is_open(last) => {
                let (header, source) = self.parse(&shell)?;
                let members = self.items(outline.inside(last))?;
                ItemKind::Trait(Box::new(declarations::trait_block(
                    &header, &source, members,
                )))
            }
            "trait" => {
                let (alias, source) = self.parse(&[whole])?;
                let (definition, for_all) = declarations::trait_alias(&alias, &source);
                out.push(Item {
                    name: Name::default(),
                    visibility: Visibility::Private,
                    pos: outline.pos(name),
                    kind: ItemKind::Impl(Box::new(for_all)),
                });
                ItemKind::Trait(Box::new(definition))
            }
            "extern" if outline.word(name) == "crate" => {
                let target = self.name(name + 1);
                name = last - 1;
                ItemKind::ExternCrate {
                    target,
                    macro_use: attributes::has(&attributes.all, "macro_use"),
                }
            }
            _ => return Ok(()),
        };
        if !outline.is_name(name) && !matches!(kind, ItemKind::Impl(_)) {
            return outline.expected("a name", name);
        }
        out.push(Item {
            name: self.name(name),
            visibility,
            pos: outline.pos(name),
            kind,
        });
        Ok(())
    }

    pub fn name(&self, index: usize) -> Name {
        Name::of_identifier(self.outline.word(index))
    }

    /// The path that the names among these tokens spell.
    fn path(&self, indices: Range<usize>) -> Path {
        let pos = self.outline.pos(indices.end - 1);
        Path::of(self.names(indices), pos)
    }

    fn names(&self, indices: Range<usize>) -> impl Iterator<Item = Name> {
        indices
            .filter(|&index| self.outline.is_name(index))
            .map(|index| self.name(index))
    }

    fn parse<T: Parse>(&self, stretches: &[Range<usize>]) -> Result<(T, Source), Fault> {
        self.parse_with(stretches, T::parse)
    }

    pub fn parse_with<T>(
        &self,
        stretches: &[Range<usize>],
        parser: fn(ParseStream<'_>) -> syn::Result<T>,
    ) -> Result<(T, Source), Fault> {
        let (source, stream) = self.outline.lex(stretches)?;
        let parsed = parser
            .parse2(stream)
            .map_err(|error| source.fault(&error))?;
        Ok((parsed, source))
    }

    fn attributes(&self, prefix: &Prefix) -> Result<Attributes, Fault> {
        let (all, source) = match &prefix.attributes[..] {
            [] => (Vec::new(), Source::Text(Default::default())),
            stretches => self.parse_with(stretches, Attribute::parse_outer)?,
        };
        Ok(Attributes { all, source })
    }

    /// The stretches between the attributes that have no bearing.
    fn without_idle_attributes(&self, indices: Range<usize>) -> SmallVec<[Range<usize>; 2]> {
        let (outline, mut stretches, mut start) = (self.outline, SmallVec::new(), indices.start);
        for hash in indices.clone().filter(|&at| outline.is_punct(at, b'#')) {
            let attribute = hash..outline.after(hash + 1);
            if hash >= start
                && outline.is_punct(hash + 1, b'[')
                && !self.has_bearing(attribute.clone())
            {
                stretches.push(start..hash);
                start = attribute.end;
            }
        }
        stretches.push(start..indices.end);
        stretches
    }

    fn visibility(&self, prefix: &Prefix) -> Visibility {
        match &prefix.visibility {
            None => Visibility::Private,
            Some(restriction) if restriction.is_empty() => Visibility::Public,
            Some(restriction) => Visibility::Within(self.names(restriction.clone()).collect()),
        }
    }

    fn function(
        &self,
        head: Range<usize>,
        body: Option<Range<usize>>,
        attributes: &Attributes,
    ) -> Result<Function, Fault> {
        let outline = self.outline;
        let mut policies = Vec::new();
        attributes::each_possible(&attributes.all, self.with_tests, &mut |meta, _| {
            policies.extend(attributes::policy_attribute(meta, &attributes.source));
        });
        let mut words = outline.mentions(head.clone(), body.clone().unwrap_or_default());
        let fallbacks = policies
            .iter()
            .filter_map(|policy| policy.fallback.as_deref());
        words.extend(fallbacks.flat_map(mentions::of_tokens));
        Ok(Function {
            is_value: false,
            is_async: false,
            as_method: outline.as_method(head.clone()),
            head: outline.code(head),
            body: body.clone().map(|body| outline.code(body)),
            mentions: words.into_iter().collect(),
            blocks: self.item_blocks(body.unwrap_or_default())?,
            attributes: policies,
        })
    }

    fn module(&self, last: usize, attributes: &[Attribute]) -> Result<Module, Fault> {
        let inline = self
            .outline
            .is_open(last)
            .then(|| self.items(self.outline.inside(last)));
        let mut module = Module {
            inline: inline.transpose()?,
            paths: Vec::new(),
            conditional: false,
            default_path: true,
            macro_use: attributes::has(attributes, "macro_use"),
        };
        attributes::each_possible(attributes, self.with_tests, &mut |meta, certain| {
            module.conditional |= meta.path().is_ident("cfg");
            if let Some(path) = attributes::path_value(meta) {
                module.paths.push(path);
                module.default_path &= !certain;
            }
        });
        Ok(module)
    }
}
