//! Types struct literals and the calls of tuple structs and variants.

use super::paths::Named;
use super::{Inferrer, Target};
use crate::lower::Name;
use crate::lower::facts::Path;
use crate::lower::tree::ExprId;
use crate::resolve::names::{AdtId, Namespace};
use crate::resolve::types::{Kind, Solver, Ty};

impl Inferrer<'_> {
    pub(super) fn struct_literal(
        &mut self,
        id: ExprId,
        path: &Path,
        fields: &[(Name, ExprId)],
        rest: Option<ExprId>,
        expected: &Ty,
    ) -> Ty {
        let ty = match self.named(path, Namespace::Type) {
            Named::Constructor(ty, adt, variant) => {
                self.construct(id, (ty, adt, variant), fields, expected)
            }
            other => {
                fields
                    .iter()
                    .for_each(|(_, value)| _ = self.expr(*value, &Ty::UNKNOWN));
                match other {
                    Named::Foreign(foreign) => {
                        self.record(id, Target::Foreign(Some(foreign)));
                        if foreign.parent.is_empty() {
                            Kind::Foreign(foreign).into()
                        } else {
                            Solver::result_of(foreign)
                        }
                    }
                    _ => Ty::UNKNOWN,
                }
            }
        };
        match rest {
            Some(rest) => ty.refine(&self.expr(rest, &ty)),
            None => ty,
        }
    }

    pub(super) fn construct(
        &mut self,
        id: ExprId,
        (ty, adt, variant): (Ty, AdtId, u32),
        fields: &[(Name, ExprId)],
        expected: &Ty,
    ) -> Ty {
        let mut generics = ty.arguments().to_vec();
        let mut is_given = vec![false; generics.len()];
        for &(name, value) in fields {
            let declared = self
                .types
                .field_type(adt, variant, name)
                .unwrap_or_default();
            let hinted = Ty::new(ty.kind(), generics.iter().cloned()).refine(expected);
            let actual = self.expr(
                value,
                &self.solver.instantiate(&declared, hinted.arguments()),
            );
            self.coerce(&declared, &actual, &mut generics);
            for (index, is_given) in (0..).zip(&mut is_given) {
                *is_given |= declared.any(&mut |part| part.kind() == Kind::Param(index));
            }
        }
        self.record(id, Target::Constructor(adt, variant));
        let is_enum = self.types.names[adt].facts.is_enum;
        let argument = |(ty, is_given): (Ty, bool)| {
            if is_enum && !is_given && ty.is_blank() {
                Kind::Never.into()
            } else {
                ty
            }
        };
        let built = Ty::new(ty.kind(), generics.into_iter().zip(is_given).map(argument));
        if is_enum {
            built
        } else {
            built.refine(expected)
        }
    }
}
