//! Types the expressions of one body in a single forward pass, and finds what each call names.
//!
//! Generic parameters stay opaque here. What they stand for is put in when the call graph is built.

mod calls;
mod constructors;
mod expressions;
mod hindsight;
mod paths;
mod patterns;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::names::{AdtId, Definitions, FnId, Foreign, ModuleId};
use super::types::{Kind, Signature, Solver, Ty, TypeScope, Types};
use crate::lower::Name;
use crate::lower::facts::TypeRef;
use crate::lower::tree::{Body, Expr, ExprId, Label, LocalId};

pub struct Inference {
    types: Box<[Ty]>,
    /// For each expression, its index in `targets`, or one beyond them.
    target_indices: Box<[u32]>,
    targets: Vec<Target>,
    /// The locals that a pattern binds to a field of one of the workspace's types.
    pub bound_fields: FxHashMap<LocalId, Field>,
    /// The declared result, with a note on each `dyn` of what the body puts behind it.
    pub returned: Ty,
    pub counts: CallCounts,
}

#[derive(Clone, Copy, Default)]
pub struct CallCounts {
    pub all: usize,
    pub unresolved: usize,
}

/// What a call, a path or a struct literal names.
#[derive(Clone, Debug)]
pub enum Target {
    /// A function of the workspace or the prelude, one for each configuration that defines it.
    Function(SmallVec<[FnId; 1]>, Box<[Ty]>),
    /// Whatever the callee expression holds.
    Value,
    Constant(FnId),
    Constructor(AdtId, u32),
    /// Foreign code: a function, or (`None`) a method.
    Foreign(Option<Foreign>),
    Unresolved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field {
    pub adt: AdtId,
    pub variant: u32,
    pub name: Name,
}

impl Field {
    /// Whether code has to write a word to get at it, which it need not for the `.0` of a struct.
    pub fn has_word(self, names: &Definitions) -> bool {
        let adt = &names[self.adt].facts;
        adt.is_enum || adt.variants[0].has_named_fields
    }

    /// The fields of every variant of a type.
    pub fn all_of(names: &Definitions, adt: AdtId) -> impl Iterator<Item = Self> {
        let variants = (0..).zip(&names[adt].facts.variants);
        variants.flat_map(move |(variant, it)| {
            it.fields
                .iter()
                .map(move |&(name, _)| Self { adt, variant, name })
        })
    }
}

impl Inference {
    pub fn ty(&self, id: ExprId) -> &Ty {
        &self.types[id.0 as usize]
    }

    pub fn target(&self, id: ExprId) -> Option<&Target> {
        self.targets
            .get(self.target_indices[id.0 as usize] as usize)
    }

    fn target_mut(&mut self, id: ExprId) -> Option<&mut Target> {
        self.targets
            .get_mut(self.target_indices[id.0 as usize] as usize)
    }
}

struct Inferrer<'a> {
    types: &'a Types,
    solver: Solver<'a>,
    function: FnId,
    signature: &'a Signature,
    body: &'a Body,
    module: ModuleId,
    locals: Vec<Ty>,
    found: Inference,
    /// What the innermost function, closure or async block should return, and what it does.
    returns: (Ty, Ty),
    breaks: FxHashMap<Label, Ty>,
    /// Closures kept in locals, which wait for their first use to learn their parameters' types.
    waiting: FxHashMap<LocalId, (ExprId, ModuleId)>,
}

pub fn infer(types: &Types, function: FnId, body: &Body) -> Inference {
    let signature = types.signature(function);
    let mut inferrer = Inferrer {
        types,
        solver: Solver::new(types, &signature.predicates),
        function,
        signature,
        body,
        module: types.names[function].module,
        locals: vec![Ty::UNKNOWN; body.locals.len()],
        found: Inference {
            types: vec![Ty::UNKNOWN; body.nodes.len()].into(),
            target_indices: vec![u32::MAX; body.nodes.len()].into(),
            targets: Vec::with_capacity(body.nodes.len() / 3),
            bound_fields: FxHashMap::default(),
            returned: Ty::UNKNOWN,
            counts: CallCounts::default(),
        },
        returns: Default::default(),
        breaks: FxHashMap::default(),
        waiting: FxHashMap::default(),
    };
    for (pattern, ty) in body.parameters.iter().zip(&signature.parameters) {
        inferrer.pattern(pattern, &inferrer.solver.resolve_projections(ty));
    }
    let output = inferrer.solver.resolve_projections(&signature.output);
    let returned = inferrer.returning(&output, body.root);
    inferrer.found.returned = types.narrow(&output, &returned);
    if let Some(fallback) = body.fallback {
        inferrer.expr(fallback, &Ty::UNKNOWN);
    }
    inferrer.finish_waiting();
    let mut found = inferrer.found;
    found.targets.shrink_to_fit();
    for (id, _) in body
        .all()
        .filter(|(_, expr)| matches!(expr, Expr::Call { .. } | Expr::Method { .. }))
    {
        match found.target(id) {
            Some(Target::Constructor(..)) => continue,
            Some(Target::Unresolved) => found.counts.unresolved += 1,
            _ => {}
        }
        found.counts.all += 1;
    }
    found
}

impl Inferrer<'_> {
    fn scope(&self) -> TypeScope<'_> {
        TypeScope {
            names: &self.types.names,
            module: self.module,
            generics: &self.signature.generics,
            self_type: &self.signature.self_type,
        }
    }

    fn written(&self, written: &TypeRef) -> Ty {
        self.solver.resolve_projections(&self.scope().ty(written))
    }

    /// The type of what the body of a function, closure or async block returns.
    fn returning(&mut self, expected: &Ty, body: ExprId) -> Ty {
        let outer = std::mem::replace(&mut self.returns, (*expected, Kind::Never.into()));
        let last = self.branch(body, expected);
        let (_, early) = std::mem::replace(&mut self.returns, outer);
        self.types.join(&early, &last)
    }

    /// Types the closures that nothing used.
    fn finish_waiting(&mut self) {
        while !self.waiting.is_empty() {
            let mut locals: Vec<_> = self.waiting.keys().copied().collect();
            locals.sort_unstable();
            locals
                .into_iter()
                .for_each(|local| self.wake(local, &Ty::UNKNOWN));
        }
    }

    /// Types the closure in `local`, unless that is done.
    fn wake(&mut self, local: LocalId, expected: &Ty) {
        if let Some((closure, module)) = self.waiting.remove(&local) {
            let here = std::mem::replace(&mut self.module, module);
            self.locals[local.0 as usize] = self.expr(closure, expected);
            self.module = here;
        }
    }
}
