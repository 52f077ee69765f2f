//! Which expressions of a function run in another task.

use rustc_hash::FxHashMap;

use crate::lower::tree::{Body, Expr, ExprId};
use crate::lower::{Mention, Name};
use crate::resolve::Program;
use crate::resolve::infer::Target;
use crate::resolve::names::FnId;
use crate::resolve::types::{Kind, TraitKey, Ty};

/// Where code runs, relative to its caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Task {
    pub is_spawned: bool,
    /// Whether the caller goes on without waiting for the task.
    pub is_detached: bool,
    /// Whether it was spawned without `propagate`.
    pub loses_scope: bool,
}

impl Task {
    pub fn then(self, next: Self) -> Self {
        Self {
            is_spawned: self.is_spawned || next.is_spawned,
            is_detached: self.is_detached || next.is_detached,
            loses_scope: self.loses_scope || next.loses_scope,
        }
    }
}

/// The spawns of one function.
pub struct Tasks {
    /// Each is filed under its call and under its maker.
    spawns: FxHashMap<ExprId, Vec<Spawn>>,
}

#[derive(Clone, Copy)]
struct Spawn {
    call: ExprId,
    /// An expression that makes what it runs.
    maker: ExprId,
    task: Task,
}

impl Program {
    /// The name of the foreign or prelude function that `call` runs.
    pub fn foreign_name(&self, function: FnId, call: ExprId) -> Option<Name> {
        let names = self.names();
        match self.inference(function).target(call)? {
            Target::Function(functions, _) if names.is_prelude(names[functions[0]].module) => {
                Some(names[functions[0]].name)
            }
            Target::Foreign(Some(foreign)) => Some(foreign.name),
            Target::Foreign(None) | Target::Unresolved => self.body(function).name(call),
            _ => None,
        }
    }
}

impl Body {
    /// `expr`, and the initializers of the locals that it is made from by wrapping alone.
    pub fn makers(&self, expr: ExprId) -> Vec<ExprId> {
        let mut makers = vec![expr];
        let mut inner = Some(expr);
        while let Some(next) = inner {
            inner = match &self[next] {
                Expr::Local(local) => self
                    .initializer(*local)
                    .inspect(|&value| makers.push(value)),
                Expr::Ref { to, .. } => Some(*to),
                Expr::Method { arguments, .. } => arguments.first().copied(),
                Expr::Call { arguments, .. } | Expr::Macro { arguments, .. }
                    if arguments.len() == 1 =>
                {
                    Some(arguments[0])
                }
                _ => None,
            };
        }
        makers
    }

    /// Whether `inner` is part of the future or closure that `maker` makes, not finished before.
    pub fn runs_later(&self, maker: ExprId, inner: ExprId) -> bool {
        let around = self.ancestors(inner).take_while(|&id| id <= maker);
        self.contains(maker, inner)
            && around.fold(true, |is_later, id| match self[id] {
                Expr::Await(_) | Expr::Try(_) => false,
                Expr::Async(_) | Expr::Closure(_) => true,
                _ => is_later,
            })
    }
}

impl Tasks {
    pub(super) fn of(program: &Program, function: FnId) -> Self {
        let body = program.body(function);
        let is_named = |call, test: fn(&str) -> bool| {
            program
                .foreign_name(function, call)
                .is_some_and(|name| test(&name))
        };
        let mut spawns: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (spawn, _) in body
            .all()
            .filter(|(_, expr)| matches!(expr, Expr::Call { .. } | Expr::Method { .. }))
        {
            let is_method = matches!(body[spawn], Expr::Method { .. });
            let given = body.arguments(spawn)[usize::from(is_method)..]
                .last()
                .copied();
            let foreign = given.filter(|_| is_named(spawn, |name| name.starts_with("spawn")));
            let Some((work, gives_handle)) = foreign
                .map(|work| (work, true))
                .or_else(|| own_spawn(program, function, spawn))
            else {
                continue;
            };
            let makers = body.makers(work);
            let propagates = makers
                .iter()
                .flat_map(|&maker| body.within(maker))
                .any(|(id, _)| is_named(id, |name| name == "propagate"));
            let task = Task {
                is_spawned: true,
                is_detached: !gives_handle || !is_joined(body, spawn),
                loses_scope: !propagates,
            };
            for maker in makers {
                for key in [spawn, maker] {
                    spawns.entry(key).or_default().push(Spawn {
                        call: spawn,
                        maker,
                        task,
                    });
                }
            }
        }
        Self { spawns }
    }

    /// How `expr` runs, relative to the code of `region`.
    pub fn at(&self, body: &Body, region: ExprId, expr: ExprId) -> Task {
        let outwards = std::iter::once(expr).chain(body.ancestors(expr));
        outwards
            .take_while(|_| !self.spawns.is_empty())
            .filter_map(|outer| self.spawns.get(&outer))
            .flatten()
            .filter(|spawn| {
                body.contains(region, spawn.call)
                    && (spawn.call == expr || body.runs_later(spawn.maker, expr))
            })
            .fold(Task::default(), |task, spawn| task.then(spawn.task))
    }
}

/// What a call of the workspace's own spawning function runs, and whether it gives a handle.
///
/// A function that is not async can run a future only by blocking on it, returning it or spawning
/// it, so its signature tells. One that returns a `JoinHandle` has spawned something of its own.
fn own_spawn(program: &Program, function: FnId, call: ExprId) -> Option<(ExprId, bool)> {
    let (types, body) = (&program.types, program.body(function));
    let Some(Target::Function(functions, _)) = program.inference(function).target(call) else {
        return None;
    };
    let (callee, signature) = (&types.names[functions[0]], types.signature(functions[0]));
    if types.names.is_prelude(callee.module) {
        return None;
    }
    let is_named = |ty: &Ty, name: &str| match ty.kind() {
        Kind::Adt(adt) => types.is_prelude(adt) && types.names[adt].name == name,
        Kind::Bound(TraitKey::Read(id)) => {
            !types.is_own_trait(TraitKey::Read(id)) && types.names[id].name == name
        }
        _ => false,
    };
    let returns = |name| signature.result.any(&mut |part| is_named(part, name));
    let future = signature.predicates.iter().find(|(subject, bound)| {
        is_named(bound, "Future") && signature.parameters.contains(subject)
    });
    let Some((future, bound)) = future.filter(|_| !returns("Async") && !returns("Future")) else {
        return (returns("JoinHandle") && !callee.facts.is_async && !is_joined(body, call))
            .then_some((call, false));
    };
    let is_output = |ty: &Ty| {
        *ty == Ty::new(Kind::Projection(types.known.output), [*future])
            || Some(ty) == bound.binding(types.known.output) && ty.is_generic()
    };
    let result = &signature.result;
    let blocks = is_output(result)
        || result.kind() == Kind::Adt(types.known.result) && is_output(result.argument(0))
        || callee.facts.mentions.has(Mention::of("block_on"));
    let wraps = result.arguments().contains(future) || result == future;
    let work = *body.arguments(call).get(
        signature
            .parameters
            .iter()
            .position(|parameter| parameter == future)?,
    )?;
    (!blocks && !wraps).then(|| {
        (
            work,
            returns("JoinHandle") || result.any(&mut |part| is_output(part)),
        )
    })
}

/// Whether something waits for the task, as far as this function shows.
fn is_joined(body: &Body, spawn: ExprId) -> bool {
    let set = body
        .arguments(spawn)
        .first()
        .filter(|_| matches!(body[spawn], Expr::Method { .. }))
        .and_then(|&receiver| body.base_local(receiver));
    let is_drained = |used| {
        let call = body
            .ancestors(used)
            .find(|&outer| body.base_local(outer).is_none());
        call.is_some_and(|call| matches!(&body[call], Expr::Method { name, arguments, .. } if (name.starts_with("join") || *name == "wait") && body.contains(arguments[0], used)))
    };
    set.is_some_and(|set| body.uses(set).rev().any(is_drained)) || is_waited_for(body, spawn, 4)
}

fn is_waited_for(body: &Body, handle: ExprId, patience: u32) -> bool {
    let Some(parent) = body.parent(handle) else {
        return true;
    };
    let later_use = |local| {
        patience > 0
            && body
                .uses(local)
                .rev()
                .take_while(|&id| id > parent)
                .any(|id| is_waited_for(body, id, patience - 1))
    };
    match &body[parent] {
        Expr::Await(_)
        | Expr::Macro { .. }
        | Expr::Select(_)
        | Expr::Closure(_)
        | Expr::Loop(_)
        | Expr::Return(_) => true,
        Expr::Method { name, .. } if *name == "join" => true,
        Expr::Method {
            name, arguments, ..
        } if arguments[0] != handle && (name.starts_with("push") || *name == "insert") => {
            body.base_local(arguments[0]).is_some_and(later_use)
        }
        Expr::Bind(bind) => bind.pattern.as_local().is_some_and(later_use),
        Expr::Block(block) if block.tail != Some(handle) => false,
        Expr::Assign { .. } | Expr::Struct { .. } => false,
        _ => is_waited_for(body, parent, patience),
    }
}
