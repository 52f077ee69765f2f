//! Lowers the parts of items that hold types: signatures, fields, aliases and headers.

use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{FnArg, ReceiverKind, Token};

use super::facts::*;
use super::scope::Scope;
use super::source::{Source, intern, name, with_spans};
use super::tree::{Origin, Pat};
use super::{Fault, Name, attributes, patterns, types};

impl Function {
    /// Parses the head, which must not be done while other code is being lowered.
    pub fn head(&self) -> Result<Head, Fault> {
        with_spans(|| match self.is_value {
            true => self.head.parse(value_head),
            false => self.head.parse(function_head),
        })
    }
}

impl Code {
    fn parse<Parsed: Parse>(&self, lower: fn(&Parsed, &Source) -> Head) -> Result<Head, Fault> {
        let (source, stream) = self.lex()?;
        let parsed = syn::parse2(stream).map_err(|error| source.fault(&error))?;
        Ok(lower(&parsed, &source))
    }
}

fn value_head(ty: &syn::Type, source: &Source) -> Head {
    Head {
        output: types::type_ref(ty, source),
        ..Head::default()
    }
}

fn function_head(signature: &syn::Signature, source: &Source) -> Head {
    let mut head = Head {
        generics: types::generics(&signature.generics, source),
        output: types::output(&signature.output, source),
        parameters: Vec::with_capacity(signature.inputs.len()),

        ..Head::default()
    };
    let (mut scope, mut patterns) = (Scope::default(), Vec::with_capacity(signature.inputs.len()));
    for (index, input) in signature.inputs.iter().enumerate() {
        let first_local = scope.locals.len();
        let (ty, pattern) = match input {
            FnArg::Typed(typed) => (
                types::type_ref(&typed.ty, source),
                patterns::pattern(&typed.pat, &mut scope, source),
            ),
            FnArg::Receiver(receiver) => {
                head.has_receiver = true;
                let this = types::named(Name::new("Self"));
                let ty = match &receiver.kind {
                    ReceiverKind::Reference(_, _, mutable) => TypeRef::Ref {
                        mutable: mutable.is_some(),
                        to: Box::new(this),
                    },
                    ReceiverKind::Typed(_, ty) => types::type_ref(ty, source),
                    _ => this,
                };
                let local = scope.declare(Name::new("self"), 0, receiver.mutability.is_some());
                (ty, Pat::Bind(local, None))
            }
        };
        for local in &mut scope.locals[first_local..] {
            local.origin = Origin::Parameter(index);
        }
        head.parameters.push(ty);
        patterns.push(pattern);
    }
    head.bindings = Bindings {
        patterns: patterns.into(),
        locals: scope.locals.into(),
    };
    head
}

/// A struct, enum or union.
pub fn adt(definition: &syn::DeriveInput, source: &Source, with_tests: bool) -> Adt {
    let is_enabled = |attributes: &[syn::Attribute]| attributes::is_enabled(attributes, with_tests);
    let variant = |name, fields: &mut dyn Iterator<Item = &syn::Field>| {
        let mut variant = Variant {
            name,
            has_named_fields: false,
            public_fields: Vec::new(),
            fields: Vec::with_capacity(fields.size_hint().0),
        };
        for field in fields.filter(|field| is_enabled(&field.attrs)) {
            variant.has_named_fields = field.ident.is_some();
            let name = field
                .ident
                .as_ref()
                .map_or_else(|| intern(&variant.fields.len()), super::source::name);
            variant
                .public_fields
                .extend((!matches!(field.vis, syn::Visibility::Inherited)).then_some(name));
            variant
                .fields
                .push((name, types::type_ref(&field.ty, source)));
        }
        variant
    };
    Adt {
        is_enum: matches!(definition.data, syn::Data::Enum(_)),
        generics: types::generics(&definition.generics, source),
        variants: match &definition.data {
            syn::Data::Struct(it) => vec![variant(Name::default(), &mut it.fields.iter())],
            syn::Data::Union(it) => vec![variant(Name::default(), &mut it.fields.named.iter())],
            syn::Data::Enum(it) => {
                let enabled = it.variants.iter().filter(|each| is_enabled(&each.attrs));
                enabled
                    .map(|each| variant(name(&each.ident), &mut each.fields.iter()))
                    .collect()
            }
        },
    }
}

/// The parts of a `type` item. syn reads only the forms that are stable where the item stands.
pub struct TypeItem {
    generics: syn::Generics,
    bounds: Punctuated<syn::TypeParamBound, Token![+]>,
    ty: Option<syn::Type>,
}

impl Parse for TypeItem {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        input.parse::<Token![type]>()?;
        input.parse::<syn::Ident>()?;
        let (generics, mut bounds) = (input.parse()?, Punctuated::new());
        let mut has_more = input.parse::<Option<Token![:]>>()?.is_some();
        while has_more
            && !(input.peek(Token![where]) || input.peek(Token![=]) || input.peek(Token![;]))
        {
            bounds.push(input.parse()?);
            has_more = input.parse::<Option<Token![+]>>()?.is_some();
        }
        input.parse::<Option<syn::WhereClause>>()?;
        let ty = input
            .parse::<Option<Token![=]>>()?
            .map(|_| input.parse())
            .transpose()?;
        input.parse::<Option<syn::WhereClause>>()?;
        input.parse::<Token![;]>()?;
        Ok(Self {
            generics,
            bounds,
            ty,
        })
    }
}

pub fn alias(definition: &TypeItem, source: &Source) -> Alias {
    Alias {
        generics: types::generics(&definition.generics, source),
        bounds: types::bounds(&definition.bounds, source),
        ty: definition
            .ty
            .as_ref()
            .map(|ty| types::type_ref(ty, source))
            .unwrap_or_default(),
    }
}

pub fn impl_block(header: &syn::ItemImpl, source: &Source, items: Vec<Item>) -> Impl {
    Impl {
        generics: types::generics(&header.generics, source),
        trait_path: header
            .trait_
            .as_ref()
            .map(|(path, _)| types::path(path, None, source)),
        self_type: types::type_ref(&header.self_ty, source),
        items,
    }
}

pub fn trait_block(header: &syn::ItemTrait, source: &Source, items: Vec<Item>) -> Trait {
    let generics = trait_generics(&header.generics, &header.supertraits, source);
    Trait { generics, items }
}

/// `trait Name = Bounds;` is read as a trait with those supertraits, which every type implements.
pub fn trait_alias(alias: &syn::ItemTraitAlias, source: &Source) -> (Trait, Impl) {
    let subject = Name::new("Subject");
    let for_all = Impl {
        generics: Generics {
            parameters: vec![(subject, None)],
            predicates: Vec::new(),
        },
        trait_path: Some(Path::of(
            [name(&alias.ident)],
            source.pos(alias.ident.span()),
        )),
        self_type: types::named(subject),
        items: Vec::new(),
    };
    let generics = trait_generics(&alias.generics, &alias.bounds, source);
    (
        Trait {
            generics,
            items: Vec::new(),
        },
        for_all,
    )
}

fn trait_generics(
    written: &syn::Generics,
    supertraits: &Punctuated<syn::TypeParamBound, Token![+]>,
    source: &Source,
) -> Generics {
    let mut generics = types::generics(written, source);
    let supertraits = types::bounds(supertraits, source).into_iter();
    generics
        .predicates
        .extend(supertraits.map(|bound| (types::named(Name::new("Self")), bound)));
    generics
}
