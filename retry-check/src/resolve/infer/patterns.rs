//! Gives the locals of a pattern their types.

use super::{Field, Inferrer};
use crate::lower::Name;
use crate::lower::facts::Path;
use crate::lower::tree::Pat;
use crate::resolve::names::Foreign;
use crate::resolve::types::{Kind, Solver, Ty};

/// The index of each pattern among the `count` things that they take apart, allowing for `..`.
fn positions<'p>(
    patterns: impl ExactSizeIterator<Item = &'p Pat>,
    count: usize,
) -> impl Iterator<Item = (usize, &'p Pat)> {
    let skipped = (count + 1).saturating_sub(patterns.len());
    patterns.scan(0, move |next, pattern| {
        let index = *next;
        *next += if matches!(pattern, Pat::Rest) {
            skipped
        } else {
            1
        };
        Some((index, pattern))
    })
}

impl Inferrer<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pat, ty: &Ty) {
        match pattern {
            Pat::Bind(local, inner) => {
                let slot = &mut self.locals[local.0 as usize];
                *slot = slot.refine(ty);
                inner.iter().for_each(|inner| self.pattern(inner, ty));
            }
            Pat::Typed(inner, written) => {
                let declared = self.written(written);
                // The caller's own generic parameter says more than the `dyn` that stands for it.
                let ty = if declared.has_dyn() && ty.is_generic() {
                    *ty
                } else {
                    declared.refine(ty)
                };
                self.pattern(inner, &ty);
            }
            Pat::Ref(inner) => self.pattern(
                inner,
                if matches!(ty.kind(), Kind::Ref { .. }) {
                    ty.argument(0)
                } else {
                    ty
                },
            ),
            Pat::Or(choices) => choices.iter().for_each(|choice| self.pattern(choice, ty)),
            Pat::Tuple(elements) => {
                let ty = ty.without_references();
                for (index, element) in
                    positions(elements.iter(), ty.arguments().len().max(elements.len()))
                {
                    match ty.kind() {
                        Kind::Tuple => self.pattern(element, ty.argument(index)),
                        Kind::Derived(_) => self.pattern(element, ty),
                        _ => self.pattern(element, &Ty::UNKNOWN),
                    }
                }
            }
            Pat::Slice(elements) => {
                let element = self.solver.project(ty, self.types.known.item);
                for pattern in elements {
                    let is_rest = matches!(pattern, Pat::Bind(_, Some(inner)) if matches!(**inner, Pat::Rest));
                    self.pattern(pattern, if is_rest { ty } else { &element });
                }
            }
            Pat::Variant(path, fields) if !fields.is_empty() => {
                self.variant_pattern(path, fields, ty)
            }
            Pat::Variant(..)
            | Pat::Wild
            | Pat::Rest
            | Pat::Integer(_)
            | Pat::Bool(_)
            | Pat::Other => {}
        }
    }

    fn variant_pattern(&mut self, path: &Path, fields: &[(Option<Name>, Pat)], scrutinee: &Ty) {
        let Some((written, adt, variant)) = self.variant_of(path) else {
            let is_foreign = self.solver.lineage(scrutinee);
            let ty = is_foreign.map_or(Ty::UNKNOWN, |lineage| Kind::Derived(lineage).into());
            return fields
                .iter()
                .for_each(|(_, field)| self.pattern(field, &ty));
        };
        let scrutinee = scrutinee.without_references();
        let is_prelude = self.types.is_prelude(adt);
        if is_prelude && scrutinee.kind() != written.kind() {
            // The prelude blurs `Option` and `Result`, and leaves some out.
            let contents = match scrutinee.kind() {
                Kind::Derived(_) if path.name() == "Err" => Solver::result_of(Foreign::std()),
                _ if path.name() == "Err" => Ty::UNKNOWN,
                _ => self.unwrapped(scrutinee),
            };
            return fields
                .iter()
                .for_each(|(_, field)| self.pattern(field, &contents));
        }
        let whole = if scrutinee.kind() == written.kind() {
            scrutinee
        } else {
            &written
        };
        let declared = &self.types.names[adt].facts.variants[variant as usize].fields;
        for ((index, field), (name, _)) in
            positions(fields.iter().map(|(_, field)| field), declared.len()).zip(fields)
        {
            let Some(name) = name.or(declared.get(index).map(|(name, _)| *name)) else {
                continue;
            };
            if !is_prelude {
                field.walk(&mut |inner| {
                    if let Pat::Bind(local, _) = inner {
                        self.found
                            .bound_fields
                            .insert(*local, Field { adt, variant, name });
                    }
                });
            }
            let ty = self
                .types
                .field_type(adt, variant, name)
                .unwrap_or_default();
            self.pattern(field, &self.solver.instantiate(&ty, whole.arguments()));
        }
    }
}
