//! What can be told about a type from how it is written.

use syn::{GenericArgument, Path, PathArguments, Type, TypeParamBound, parse_quote};

/// The type without the parentheses, or the invisible ones of a `macro_rules!` fragment.
pub(super) fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => unwrapped(&group.elem),
        Type::Paren(paren) => unwrapped(&paren.elem),
        _ => ty,
    }
}

/// The output of `impl Future`, `Pin<Box<dyn Future>>` or `BoxFuture`.
pub(super) fn future_output(ty: &Type) -> Option<&Type> {
    let bounds = match unwrapped(ty) {
        Type::ImplTrait(ty) => &ty.bounds,
        Type::TraitObject(ty) => &ty.bounds,
        Type::Path(ty) => {
            let argument = type_arguments(&ty.path).last()?;
            return match ty.path.segments.last()?.ident.to_string().as_str() {
                "Pin" | "Box" => future_output(argument),
                "BoxFuture" | "LocalBoxFuture" => Some(argument),
                _ => None,
            };
        }
        _ => return None,
    };
    bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) if bound.path.segments.last()?.ident == "Future" => {
            arguments(&bound.path).find_map(|argument| match argument {
                GenericArgument::AssocType(output) => Some(&output.ty),
                _ => None,
            })
        }
        _ => None,
    })
}

/// Whether no alias could make this a `Result`.
pub(super) fn is_surely_no_result(ty: &Type) -> bool {
    !matches!(
        unwrapped(ty),
        Type::Path(_) | Type::Macro(_) | Type::Verbatim(_)
    )
}

/// Whether this is `Result<T, impl Trait>`, whose error type only the body decides.
pub(super) fn has_opaque_error(ty: &Type) -> bool {
    let Type::Path(ty) = unwrapped(ty) else {
        return false;
    };
    matches!(type_arguments(&ty.path).nth(1), Some(Type::ImplTrait(_)))
}

/// Replaces each `impl Trait` with `_`, so that the type can be written in an expression.
pub(super) fn erase_impl_trait(ty: &mut Type) {
    match ty {
        Type::ImplTrait(_) => *ty = parse_quote!(_),
        Type::Array(ty) => erase_impl_trait(&mut ty.elem),
        Type::Group(ty) => erase_impl_trait(&mut ty.elem),
        Type::Paren(ty) => erase_impl_trait(&mut ty.elem),
        Type::Ptr(ty) => erase_impl_trait(&mut ty.elem),
        Type::Reference(ty) => erase_impl_trait(&mut ty.elem),
        Type::Slice(ty) => erase_impl_trait(&mut ty.elem),
        Type::Tuple(ty) => ty.elems.iter_mut().for_each(erase_impl_trait),
        Type::Path(ty) => erase_in_path(&mut ty.path),
        Type::TraitObject(ty) => {
            for bound in &mut ty.bounds {
                if let TypeParamBound::Trait(bound) = bound {
                    erase_in_path(&mut bound.path);
                }
            }
        }
        _ => {}
    }
}

fn erase_in_path(path: &mut Path) {
    for segment in &mut path.segments {
        if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
            for argument in &mut arguments.args {
                match argument {
                    GenericArgument::Type(ty) => erase_impl_trait(ty),
                    GenericArgument::AssocType(binding) => erase_impl_trait(&mut binding.ty),
                    _ => {}
                }
            }
        }
    }
}

fn arguments(path: &Path) -> impl Iterator<Item = &GenericArgument> {
    let last = path.segments.last().map(|segment| &segment.arguments);
    let arguments = match last {
        Some(PathArguments::AngleBracketed(arguments)) => Some(&arguments.args),
        _ => None,
    };
    arguments.into_iter().flatten()
}

fn type_arguments(path: &Path) -> impl Iterator<Item = &Type> {
    arguments(path).filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}
