//! Lowers patterns, declaring the locals they bind.

use syn::{Lit, Member};

use super::facts::Path;
use super::scope::Scope;
use super::source::{Source, intern, name};
use super::tree::{LocalId, Pat};
use super::{Name, types};

pub fn pattern(pattern: &syn::Pat, scope: &mut Scope, source: &Source) -> Pat {
    let first_local = scope.locals.len();
    Patterns {
        scope,
        source,
        first_local,
    }
    .lower(pattern)
}

pub fn member(member: &Member) -> Name {
    match member {
        Member::Named(ident) => name(ident),
        Member::Unnamed(index) => intern(&index.index),
    }
}

struct Patterns<'a> {
    scope: &'a mut Scope,
    source: &'a Source,
    first_local: usize,
}

impl Patterns<'_> {
    fn lower(&mut self, pattern: &syn::Pat) -> Pat {
        let source = self.source;
        let path = |path, qualified: &Option<syn::QSelf>| {
            Box::new(types::path(path, qualified.as_ref(), source))
        };
        match pattern {
            syn::Pat::Ident(binding) => self.binding(binding),
            syn::Pat::Wild(_) => Pat::Wild,
            syn::Pat::Rest(_) => Pat::Rest,
            syn::Pat::Lit(written) => literal(&written.lit),
            syn::Pat::Path(unit) => Pat::Variant(path(&unit.path, &unit.qself), Vec::new()),
            syn::Pat::TupleStruct(variant) => {
                let fields = variant
                    .elems
                    .iter()
                    .map(|field| (None, self.lower(field)))
                    .collect();
                Pat::Variant(path(&variant.path, &variant.qself), fields)
            }
            syn::Pat::Struct(variant) => {
                let fields = variant
                    .fields
                    .iter()
                    .map(|field| (Some(member(&field.member)), self.lower(&field.pat)))
                    .collect();
                Pat::Variant(path(&variant.path, &variant.qself), fields)
            }
            syn::Pat::Tuple(tuple) => Pat::Tuple(self.all(&tuple.elems)),
            syn::Pat::Slice(slice) => Pat::Slice(self.all(&slice.elems)),
            syn::Pat::Or(choice) => Pat::Or(self.all(&choice.cases)),
            syn::Pat::Reference(reference) => Pat::Ref(Box::new(self.lower(&reference.pat))),
            syn::Pat::Type(typed) => Pat::Typed(
                Box::new(self.lower(&typed.pat)),
                Box::new(types::type_ref(&typed.ty, source)),
            ),
            // It surely matches its start, and perhaps anything else.
            syn::Pat::Range(range) => match range.start.as_deref() {
                Some(syn::Expr::Lit(start)) => Pat::Or(vec![literal(&start.lit), Pat::Other]),
                _ => Pat::Other,
            },
            syn::Pat::Paren(inner) => self.lower(&inner.pat),
            syn::Pat::Guard(guarded) => self.lower(&guarded.pat),
            _ => Pat::Other,
        }
    }

    fn all<'p>(&mut self, patterns: impl IntoIterator<Item = &'p syn::Pat>) -> Vec<Pat> {
        patterns
            .into_iter()
            .map(|pattern| self.lower(pattern))
            .collect()
    }

    fn binding(&mut self, binding: &syn::PatIdent) -> Pat {
        let (name, span) = (name(&binding.ident), binding.ident.span());
        // The compiler warns of a capitalised local, so this is a constant or a unit variant.
        if name.starts_with(char::is_uppercase) && binding.subpat.is_none() {
            return Pat::Variant(
                Box::new(Path::of([name], self.source.pos(span))),
                Vec::new(),
            );
        }
        let hygiene = self.source.hygiene(span);
        // Each alternative of an or-pattern binds the same local.
        let earlier = self
            .scope
            .find(name, hygiene, false)
            .filter(|&LocalId(id)| id as usize >= self.first_local);
        let local = earlier.unwrap_or_else(|| {
            self.scope
                .declare(name, hygiene, binding.mutability.is_some())
        });
        Pat::Bind(
            local,
            binding
                .subpat
                .as_ref()
                .map(|(_, inner)| Box::new(self.lower(inner))),
        )
    }
}

fn literal(written: &Lit) -> Pat {
    match written {
        Lit::Bool(value) => Pat::Bool(value.value),
        Lit::Int(value) => value.base10_parse().map_or(Pat::Other, Pat::Integer),
        _ => Pat::Other,
    }
}
