//! Where a body uses its locals, so that a question about one need not scan a long function.

use rustc_hash::FxHashSet;

use super::tree::{Body, Expr, ExprId, LocalId};

/// Each list is in order.
#[derive(Debug)]
pub struct Usage {
    uses: Vec<(LocalId, ExprId)>,
    assignments: Vec<(LocalId, ExprId)>,
    returns: Vec<ExprId>,
}

fn of_local(all: &[(LocalId, ExprId)], local: LocalId) -> impl DoubleEndedIterator<Item = ExprId> {
    let start = all.partition_point(|(each, _)| each.0 < local.0);
    let end = all.partition_point(|(each, _)| each.0 <= local.0);
    all[start..end].iter().map(|&(_, id)| id)
}

impl Body {
    fn usage(&self) -> &Usage {
        self.usage.get_or_init(|| {
            let (mut uses, mut assignments, mut returns) = (Vec::new(), Vec::new(), Vec::new());
            for (id, expr) in self.all() {
                match *expr {
                    Expr::Local(local) => uses.push((local, id)),
                    Expr::Assign { target, .. } => {
                        assignments.extend(self.base_local(target).map(|local| (local, id)))
                    }
                    Expr::Return(_) => returns.push(id),
                    _ => {}
                }
            }
            uses.sort_by_key(|(local, _)| local.0);
            assignments.sort_by_key(|(local, _)| local.0);
            Box::new(Usage {
                uses,
                assignments,
                returns,
            })
        })
    }

    /// The expressions that name `local`, in order.
    pub fn uses(&self, local: LocalId) -> impl DoubleEndedIterator<Item = ExprId> {
        of_local(&self.usage().uses, local)
    }

    /// The assignments to `local` or to a part of it, in order.
    pub fn assignments(&self, local: LocalId) -> impl DoubleEndedIterator<Item = ExprId> {
        of_local(&self.usage().assignments, local)
    }

    /// The expressions around `id`, and around the uses of each local that one of those initializes.
    pub fn consumers(&self, id: ExprId) -> impl Iterator<Item = (ExprId, &Expr)> {
        let (mut pending, mut seen) = (Vec::from_iter(self.parent(id)), FxHashSet::default());
        std::iter::from_fn(move || {
            let next = std::iter::from_fn(|| pending.pop()).find(|&next| seen.insert(next))?;
            pending.extend(self.parent(next));
            if let Expr::Bind(bind) = &self[next] {
                pending.extend(
                    bind.pattern
                        .as_local()
                        .into_iter()
                        .flat_map(|local| self.uses(local)),
                );
            }
            Some((next, &self[next]))
        })
    }

    /// Each `return` inside `id`, in order.
    pub fn returns(&self, id: ExprId) -> &[ExprId] {
        let (all, first) = (&self.usage().returns, *self.extent(id).start());
        &all[all.partition_point(|&each| each < first)..all.partition_point(|&each| each <= id)]
    }
}
