//! Fills in what a later use tells of an earlier value, as a push does of a `Vec::new()`.

use super::{Inferrer, Target};
use crate::lower::tree::{Expr, ExprId, Origin, Pat};
use crate::resolve::types::{Kind, Ty};

/// How many expressions back a use is followed.
const MAX_STEPS_BACK: u32 = 12;

impl Inferrer<'_> {
    /// Notes that the expression, already typed, is used as a `used`.
    pub(super) fn learn(&mut self, id: ExprId, used: &Ty) {
        if !used.is_blank() && self.found.ty(id).has_blank() {
            // One value put in a list does not say what is behind the `dyn` of the next.
            let used = used.replace_dyns(&mut |it| Ty::new(Kind::Dyn, it.bounds().cloned()));
            self.pass_back(id, &used, MAX_STEPS_BACK);
        }
    }

    fn pass_back(&mut self, id: ExprId, used: &Ty, steps: u32) {
        let (body, before) = (self.body, *self.found.ty(id));
        let mut after = self.filled(&before, used);
        let Some(steps) = steps.checked_sub(1).filter(|_| after != before) else {
            return;
        };
        match &body[id] {
            Expr::Local(local) => {
                let index = local.0 as usize;
                self.locals[index] = self.filled(&self.locals[index], &after);
                // The pattern's other locals learn too, as a receiver does from its sender.
                if let Origin::Pattern(origin) = body[*local].origin
                    && let Expr::Bind(bind) = &body[origin]
                    && let Some(value) = bind.value
                {
                    self.pass_back(value, &self.bound_by(&bind.pattern), steps);
                    self.pattern(&bind.pattern, &self.found.ty(value).clone());
                }
            }
            Expr::Ref { to, .. } => self.pass_back(*to, after.argument(0), steps),
            Expr::Await(inner) | Expr::Try(inner) => {
                let wrapper = self.found.ty(*inner);
                if *wrapper == before {
                    self.pass_back(*inner, &after, steps);
                } else if matches!(wrapper.kind(), Kind::Adt(_)) && *wrapper.argument(0) == before {
                    self.pass_back(*inner, &Ty::new(wrapper.kind(), [after]), steps);
                }
            }
            Expr::Tuple(elements) => {
                for (element, used) in elements.iter().zip(after.arguments()) {
                    self.pass_back(*element, used, steps);
                }
            }
            _ => {
                if let Some(Target::Function(functions, generics)) = self.found.target_mut(id) {
                    let signature = self.types.signature(functions[0]);
                    self.solver.unify(&signature.result, &after, generics);
                    let generics = generics.clone();
                    after = after.refine(&self.solver.instantiate(&signature.result, &generics));
                    for (argument, declared) in body.arguments(id).iter().zip(&signature.parameters)
                    {
                        let used = self.solver.instantiate(declared, &generics);
                        self.pass_back(*argument, &used, steps);
                    }
                }
            }
        }
        self.found.types[id.0 as usize] = after;
    }

    /// The type of what a pattern matches, as far as its locals tell.
    fn bound_by(&self, pattern: &Pat) -> Ty {
        match pattern {
            Pat::Bind(local, _) => self.locals[local.0 as usize],
            Pat::Typed(inner, _) => self.bound_by(inner),
            Pat::Tuple(all) if !all.iter().any(|each| matches!(each, Pat::Rest)) => {
                Ty::new(Kind::Tuple, all.iter().map(|each| self.bound_by(each)))
            }
            _ => Ty::UNKNOWN,
        }
    }

    /// `own` with its gaps filled from `used`, which it may have been dereferenced to.
    fn filled(&self, own: &Ty, used: &Ty) -> Ty {
        let (contents, target) = (own.argument(0), used.without_references());
        match own.kind() {
            Kind::Unknown | Kind::Never => own.refine(used),
            Kind::Ref { .. } => own.map(|inner| self.filled(inner, target)),
            kind if kind == target.kind() => own.refine(target),
            _ if !contents.is_blank() && self.solver.deref(own).as_ref() == Some(contents) => {
                own.refine(&Ty::new(own.kind(), [self.filled(contents, target)]))
            }
            _ => *own,
        }
    }
}
