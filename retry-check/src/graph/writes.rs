//! Finds what the workspace stores in a field.

use std::sync::Arc;

use rayon::prelude::*;

use super::memo::Memo;
use super::{Call, CallGraph};
use crate::lower::tree::{Body, Expr, ExprId};
use crate::lower::{STORING, Uses};
use crate::resolve::infer::{Field, Target};
use crate::resolve::names::FnId;
use crate::resolve::types::Kind;

/// The expressions stored in each field, found once.
pub type Writes = Memo<Field, Arc<[Call]>>;

impl CallGraph {
    /// The expressions whose value is put in `field`, of whichever object.
    pub(super) fn writes(&self, field: Field) -> Arc<[Call]> {
        self.writes.get(field, || {
            let functions = self.possible_accesses(field, Uses::WRITTEN).into_par_iter();
            let writes = functions.flat_map_iter(|function| self.writes_in(function, field));
            writes.collect::<Vec<_>>().into()
        })
    }

    /// The functions that can name `field` in a constructor or a pattern, or after a dot in one of
    /// these ways, in order.
    pub fn possible_accesses(&self, field: Field, after_dot: Uses) -> Vec<FnId> {
        let names = self.program.names();
        let adt = &names[field.adt];
        let variant = &adt.facts.variants[field.variant as usize];
        let mut functions = match adt.facts.is_enum {
            true => self.mentioning(&variant.name, Uses::APPLIED),
            false => self.naming(field.adt, Uses::APPLIED),
        };
        let is_private = !adt.facts.is_enum && !variant.public_fields.contains(&field.name);
        let visible_in = is_private.then(|| names.named_module(adt.module));
        let can_use = |&function: &FnId| names.can_use(function, adt.module, visible_in);
        functions.retain(can_use);
        if variant.has_named_fields && !functions.is_empty() {
            let words = self.words([field.name.as_str()], Uses::NAMED);
            functions.retain(|&function| words.are_in(&names[function]));
        }
        if variant.has_named_fields && !adt.facts.is_enum {
            functions.extend(
                self.mentioning(&field.name, after_dot)
                    .into_iter()
                    .filter(can_use),
            );
        }
        functions.sort();
        functions.dedup();
        functions
    }

    pub fn writes_in(&self, function: FnId, field: Field) -> Vec<Call> {
        let program = &self.program;
        let mut writes = Vec::new();

        let body = program.body(function);
        let is_holder = |base| {
            program
                .solver(function)
                .autoderef(program.inference(function).ty(base))
                .any(|step| step.kind() == Kind::Adt(field.adt))
        };
        let is_the_field = |place| matches!(body[place], Expr::Field(base, name) if name == field.name && is_holder(base));
        let builds_it = |id| matches!(program.inference(function).target(id), Some(&Target::Constructor(adt, variant)) if (adt, variant) == (field.adt, field.variant));
        for (id, expr) in body.all() {
            let written = match expr {
                Expr::Struct { .. } | Expr::Call { .. } => {
                    given_for(body, id, field).filter(|_| builds_it(id))
                }
                Expr::Assign { target, value, .. } => is_the_field(*target).then_some(*value),
                Expr::Method {
                    name, arguments, ..
                } if STORING.contains(&name.as_str()) && arguments.len() > 1 => {
                    (is_the_field(arguments[0]) && program.foreign_name(function, id).is_some())
                        .then(|| arguments[arguments.len() - 1])
                }
                _ => None,
            };
            writes.extend(written.map(|expr| Call { function, expr }));
        }
        writes
    }
}

/// What a struct literal or a constructor's call gives for a field.
pub(super) fn given_for(body: &Body, constructor: ExprId, field: Field) -> Option<ExprId> {
    match &body[constructor] {
        Expr::Struct { fields, .. } => fields
            .iter()
            .find(|(name, _)| *name == field.name)
            .map(|&(_, value)| value),
        _ => body
            .arguments(constructor)
            .get(field.name.parse::<usize>().ok()?)
            .copied(),
    }
}
