//! The locals and labels in scope while a body is lowered.

use rustc_hash::FxHashMap;

use super::Name;
use super::tree::{ExprId, Label, Local, LocalId, Origin};

#[derive(Default)]
pub struct Scope {
    pub locals: Vec<Local>,
    /// The innermost local of each name and expansion.
    visible: FxHashMap<(Name, u32), LocalId>,
    /// Each of those in the order declared, with the one that it hides.
    declared: Vec<((Name, u32), Option<LocalId>)>,
    /// Enclosing loops and labelled blocks, innermost last; the flag marks a loop.
    labels: Vec<(Option<Name>, Label, bool)>,
    label_count: u32,
}

impl Scope {
    pub fn declare(&mut self, name: Name, hygiene: u32, mutable: bool) -> LocalId {
        let id = LocalId(self.locals.len() as u32);
        self.locals.push(Local {
            name,
            mutable,
            origin: Origin::Pattern(ExprId(0)),
        });
        let hidden = self.visible.insert((name, hygiene), id);
        self.declared.push(((name, hygiene), hidden));
        id
    }

    /// A macro's own local or, failing that, one visible where it was defined.
    pub fn find(&self, name: Name, hygiene: u32, sees_caller: bool) -> Option<LocalId> {
        let innermost = |hygiene| self.visible.get(&(name, hygiene)).copied();
        innermost(hygiene).or_else(|| innermost(0).filter(|_| sees_caller))
    }

    /// A value for [`Self::leave`].
    pub fn enter(&self) -> usize {
        self.declared.len()
    }

    pub fn leave(&mut self, entered: usize) {
        for (key, hidden) in self.declared.drain(entered..).rev() {
            match hidden {
                Some(outer) => self.visible.insert(key, outer),
                None => self.visible.remove(&key),
            };
        }
    }

    pub fn push_label(&mut self, name: Option<Name>, is_loop: bool) -> Label {
        self.label_count += 1;
        let label = Label(self.label_count);
        self.labels.push((name, label, is_loop));
        label
    }

    pub fn pop_label(&mut self) {
        self.labels.pop();
    }

    /// Where a `break` or `continue` goes.
    pub fn target(&self, name: Option<Name>) -> Label {
        let is_target = |&&(written, _, is_loop): &&(Option<Name>, Label, bool)| {
            if name.is_some() {
                written == name
            } else {
                is_loop
            }
        };
        self.labels
            .iter()
            .rev()
            .find(is_target)
            .map_or(Label(0), |&(_, label, _)| label)
    }
}
