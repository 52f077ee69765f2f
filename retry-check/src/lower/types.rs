//! Lowers paths, types and generics.

use syn::punctuated::Punctuated;
use syn::{
    GenericArgument, GenericParam, PathArguments, ReturnType, Token, Type, TypeParamBound,
    WherePredicate,
};

use super::facts::{Arguments, Generics, Path, Segment, TypeRef};
use super::source::{Source, name};
use super::{Name, Pos};

pub fn path(path: &syn::Path, qualified: Option<&syn::QSelf>, source: &Source) -> Path {
    let segment = |segment: &syn::PathSegment| Segment {
        name: name(&segment.ident),
        arguments: match &segment.arguments {
            PathArguments::None => None,
            PathArguments::AngleBracketed(list) => Some(Box::new(arguments(list, source))),
            PathArguments::Parenthesized(call) => {
                Some(callable(&call.inputs, &call.output, source))
            }
        },
    };
    Path {
        qualified: qualified.map(|qualified| Box::new(type_ref(&qualified.ty, source))),
        global: path.leading_colon.is_some()
            && qualified.is_none_or(|qualified| qualified.position > 0),
        segments: path.segments.iter().map(segment).collect(),
        pos: path
            .segments
            .last()
            .map(|last| source.pos(last.ident.span()))
            .unwrap_or_default(),
    }
}

pub fn arguments(list: &syn::AngleBracketedGenericArguments, source: &Source) -> Arguments {
    let mut lowered = Arguments {
        types: Vec::with_capacity(list.args.len()),
        bindings: Vec::new(),
    };
    for argument in &list.args {
        match argument {
            GenericArgument::Type(ty) => lowered.types.push(type_ref(ty, source)),
            GenericArgument::Const(value) => lowered.types.push(constant(value)),
            GenericArgument::AssocType(binding) => lowered
                .bindings
                .push((name(&binding.ident), type_ref(&binding.ty, source))),
            GenericArgument::Constraint(constraint) => {
                lowered.bindings.push((
                    name(&constraint.ident),
                    TypeRef::Bounds(bounds(&constraint.bounds, source)),
                ));
            }
            _ => {}
        }
    }
    lowered
}

/// A literal argument stands as a foreign type of that name, so that `On<true>` is not `On<false>`.
fn constant(value: &syn::Expr) -> TypeRef {
    let text = match value {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Bool(flag),
            ..
        }) => flag.value.to_string(),
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Int(number),
            ..
        }) => number.base10_digits().to_owned(),
        _ => return TypeRef::Infer,
    };
    TypeRef::Path(Path::of(
        [Name::new("core"), Name::new(&text)],
        Pos::default(),
    ))
}

fn callable(
    inputs: &Punctuated<syn::NamedArg, Token![,]>,
    returns: &ReturnType,
    source: &Source,
) -> Box<Arguments> {
    Box::new(Arguments {
        types: inputs
            .iter()
            .map(|input| type_ref(&input.ty, source))
            .collect(),
        bindings: vec![(Name::new("Output"), output(returns, source))],
    })
}

pub fn output(returns: &ReturnType, source: &Source) -> TypeRef {
    match returns {
        ReturnType::Default => TypeRef::Tuple(Vec::new()),
        ReturnType::Type(_, ty) => type_ref(ty, source),
    }
}

pub fn type_ref(ty: &Type, source: &Source) -> TypeRef {
    let boxed = |ty| Box::new(type_ref(ty, source));
    match ty {
        Type::Path(ty) => TypeRef::Path(path(&ty.path, ty.qself.as_ref(), source)),
        Type::Reference(ty) => TypeRef::Ref {
            mutable: ty.mutability.is_some(),
            to: boxed(&ty.elem),
        },
        Type::Ptr(ty) => TypeRef::Ref {
            mutable: false,
            to: boxed(&ty.elem),
        },
        Type::Array(ty) => TypeRef::Slice(boxed(&ty.elem)),
        Type::Slice(ty) => TypeRef::Slice(boxed(&ty.elem)),
        Type::Tuple(ty) => TypeRef::Tuple(
            ty.elems
                .iter()
                .map(|element| type_ref(element, source))
                .collect(),
        ),
        Type::ImplTrait(ty) => TypeRef::Bounds(bounds(&ty.bounds, source)),
        Type::TraitObject(ty) => TypeRef::Bounds(bounds(&ty.bounds, source)),
        Type::FnPtr(ty) => {
            let mut bound = Path::of(["core", "ops", "Fn"].map(Name::new), Pos::default());
            bound.segments[2].arguments = Some(callable(&ty.inputs, &ty.output, source));
            TypeRef::Bounds(vec![bound])
        }
        Type::Group(ty) => type_ref(&ty.elem, source),
        Type::Paren(ty) => type_ref(&ty.elem, source),
        Type::Never(_) => TypeRef::Never,
        _ => TypeRef::Infer,
    }
}

pub fn bounds(bounds: &Punctuated<TypeParamBound, Token![+]>, source: &Source) -> Vec<Path> {
    let lower = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) if bound.maybe.is_none() => {
            Some(path(&bound.path, None, source))
        }
        _ => None,
    };
    bounds.iter().filter_map(lower).collect()
}

/// The type that is just this name.
pub fn named(name: Name) -> TypeRef {
    TypeRef::Path(Path::of([name], Pos::default()))
}

pub fn generics(generics: &syn::Generics, source: &Source) -> Generics {
    let mut lowered = Generics::default();
    for parameter in &generics.params {
        match parameter {
            GenericParam::Type(parameter) => {
                let name = name(&parameter.ident);
                lowered.parameters.push((
                    name,
                    parameter
                        .default
                        .as_ref()
                        .map(|(_, ty)| type_ref(ty, source)),
                ));
                lowered.predicates.extend(
                    bounds(&parameter.bounds, source)
                        .into_iter()
                        .map(|bound| (named(name), bound)),
                );
            }
            GenericParam::Const(parameter) => {
                lowered.parameters.push((name(&parameter.ident), None))
            }
            GenericParam::Lifetime(_) => {}
        }
    }
    for predicate in generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates)
    {
        if let WherePredicate::Type(predicate) = predicate {
            let subject = type_ref(&predicate.bounded_ty, source);
            lowered.predicates.extend(
                bounds(&predicate.bounds, source)
                    .into_iter()
                    .map(|bound| (subject.clone(), bound)),
            );
        }
    }
    lowered
}
