//! The calls that one piece of code makes.

use rustc_hash::FxHashMap;

use super::setting::{Setting, WIDE};
use crate::analysis::Step;
use crate::graph::{Call, Callees, Choice, Code, Instance, Task, Tasks};
use crate::lower::tree::{Body, Expr, ExprId};
use crate::owners::{Attempt, Owners, Repetition};
use crate::resolve::infer::Target;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Code(Code),
    /// The attempt of an owner, by its index, in an instance of its site's function.
    Attempt(usize, Instance),
    /// What the `fallback` of an attribute runs.
    Fallback(Instance),
    /// The future given to a call of `timeout`.
    Timeout(Instance, ExprId),
}

#[derive(Clone)]
pub struct Edge<To> {
    pub to: To,
    pub call: Call,
    pub task: Task,
    /// For one of several targets of a call, which it shares with its neighbours in the list.
    pub choice: Option<Choice>,
    /// How the loop that this edge starts from repeats the call.
    pub repetition: Repetition,
    pub setting: Setting,
}

#[derive(Default)]
pub struct Expansion {
    pub edges: Vec<Edge<Key>>,
    pub unresolved: Vec<Step>,
}

struct Expander<'a> {
    owners: &'a Owners<'a>,
    instance: &'a Instance,
    body: &'a Body,
    tasks: &'a Tasks,
    operations: &'a Operations,
    /// The code being expanded, relative to which a call is in another task.
    region: ExprId,
    found: Expansion,
}

impl<To> Edge<To> {
    pub fn map<New>(self, change: impl FnOnce(To) -> New) -> Edge<New> {
        let Self {
            to,
            call,
            task,
            choice,
            repetition,
            setting,
        } = self;
        Edge {
            to: change(to),
            call,
            task,
            choice,
            repetition,
            setting,
        }
    }

    /// How many run-time choices must go this edge's way for it to be taken.
    pub fn forks(&self) -> u8 {
        let of_dispatch = match self.choice {
            Some(Choice { width, .. }) if width > WIDE => 2,
            Some(Choice {
                width: 2..,
                is_open: true,
                ..
            }) => 1,
            _ => 0,
        };
        u8::from(self.setting.is_in_one_variant) + of_dispatch
    }
}

impl Key {
    pub fn instance_mut(&mut self) -> &mut Instance {
        match self {
            Self::Code(Code { instance, .. })
            | Self::Attempt(_, instance)
            | Self::Fallback(instance)
            | Self::Timeout(instance, _) => instance,
        }
    }

    pub fn instance(&self) -> &Instance {
        match self {
            Self::Code(Code { instance, .. })
            | Self::Attempt(_, instance)
            | Self::Fallback(instance)
            | Self::Timeout(instance, _) => instance,
        }
    }
}

/// The instances of an owner's site that its calls lead to from `start`, with any choice on the way.
pub fn descend(
    owners: &Owners<'_>,
    owner: usize,
    start: &Instance,
) -> Vec<(Instance, Option<Choice>)> {
    let placed = &owners.placed[owner];
    let functions = placed
        .calls
        .iter()
        .skip(1)
        .map(|call| call.function)
        .chain([placed.site.0]);
    placed.calls.iter().zip(functions).fold(
        vec![(start.clone(), None)],
        |instances, (call, next)| {
            let step = |(instance, choice): (Instance, Option<Choice>)| {
                let callees = owners.graph.callees(&instance, call.expr);
                let is_partial = callees
                    .code
                    .iter()
                    .any(|code| code.instance.function != next);
                let choice = choice.or(callees.choice.map(|choice| Choice {
                    has_unseen: choice.has_unseen || is_partial,
                    ..choice
                }));
                callees
                    .code
                    .into_iter()
                    .filter(move |code| code.instance.function == next)
                    .map(move |code| (code.instance, choice))
            };
            instances.into_iter().flat_map(step).collect()
        },
    )
}

/// The operation that each call of a retrying library is given.
pub type Operations = FxHashMap<Call, ExprId>;

pub fn operations(owners: &Owners<'_>) -> Operations {
    let mut operations = Operations::default();
    for (&function, sites) in &owners.sites {
        for site in &sites.all {
            if let Attempt::Operation(operation) = site.attempt(&owners.graph, function) {
                operations
                    .entry(Call {
                        function,
                        expr: site.expr,
                    })
                    .or_insert(operation);
            }
        }
    }
    operations
}

pub fn expand(owners: &Owners<'_>, operations: &Operations, key: &Key) -> Expansion {
    let (program, instance) = (&owners.graph.program, key.instance());
    let function = instance.function;
    if let Key::Attempt(owner, _) = key
        && matches!(owners.attempt(*owner), Attempt::Hidden)
    {
        return Expansion::default();
    }
    let body = program.body(function);
    let mut expander = Expander {
        owners,
        instance,
        body,
        tasks: owners.graph.tasks(function),
        operations,
        region: body.root,
        found: Expansion::default(),
    };
    match key {
        Key::Code(Code {
            closure: Some(closure),
            ..
        }) => expander.walk_closure(*closure),
        Key::Code(_) => expander.enter(),
        Key::Fallback(_) => {
            if let Some(fallback) = body.fallback {
                expander.walk_outside_closures(fallback, None);
                expander.add(
                    fallback,
                    owners.graph.invoked(instance, fallback),
                    Repetition::Retried,
                );
            }
        }
        Key::Timeout(_, call) => {
            let future = body
                .arguments(*call)
                .last()
                .map(|&future| body.makers(future));
            future
                .into_iter()
                .flatten()
                .for_each(|maker| expander.walk_outside_closures(maker, None));
        }
        Key::Attempt(owner, _) => {
            let placed = &owners.placed[*owner];
            let site = owners.site(placed);
            match site.attempt(&owners.graph, function) {
                Attempt::Body => expander.walk_outside_closures(body.root, None),
                Attempt::Pass => expander.walk_outside_closures(site.expr, Some(placed.site.1)),
                Attempt::Operation(operation) => {
                    expander.region = operation;
                    expander.add(
                        site.expr,
                        owners.graph.invoked(instance, operation),
                        Repetition::Retried,
                    );
                }
                Attempt::Hidden => {}
            }
        }
    }
    expander.found
}

impl Expander<'_> {
    fn call(&self, expr: ExprId) -> Call {
        Call {
            function: self.instance.function,
            expr,
        }
    }

    fn push(
        &mut self,
        targets: impl IntoIterator<Item = Key>,
        expr: ExprId,
        choice: Option<Choice>,
        repetition: Repetition,
    ) {
        let mut targets = targets.into_iter().peekable();
        if targets.peek().is_none() {
            return;
        }
        let (call, task) = (self.call(expr), self.tasks.at(self.body, self.region, expr));
        let setting = Setting::of(&self.owners.graph.program, call, self.region);
        self.found.edges.extend(targets.map(|to| Edge {
            to,
            call,
            task,
            choice,
            repetition,
            setting,
        }));
    }

    /// A function that retries as a whole leads to its attempt, and any other to its calls.
    fn enter(&mut self) {
        let (owners, root) = (self.owners, self.body.root);
        let is_whole = |&&owner: &&usize| {
            owners.placed[owner].calls.is_empty() && matches!(owners.attempt(owner), Attempt::Body)
        };
        let whole: Vec<_> = owners
            .at
            .get(&self.call(root))
            .into_iter()
            .flatten()
            .filter(is_whole)
            .collect();
        for &owner in &whole {
            self.push(
                [Key::Attempt(*owner, self.instance.clone())],
                root,
                None,
                Repetition::Retried,
            );
        }
        match (whole.is_empty(), self.body.fallback) {
            (true, _) => self.walk_outside_closures(root, None),
            (false, Some(fallback)) => self.push(
                [Key::Fallback(self.instance.clone())],
                fallback,
                None,
                Repetition::Retried,
            ),
            (false, None) => {}
        }
    }

    fn walk_closure(&mut self, closure: ExprId) {
        if let Expr::Closure(closure) = &self.body[closure] {
            self.walk_outside_closures(closure.body, None);
        }
    }

    /// Adds the calls in `region` that belong to the loop `site`, or else to no loop inside it.
    fn walk_outside_closures(&mut self, region: ExprId, site: Option<usize>) {
        let body = self.body;
        let sites = self.owners.sites.get(&self.instance.function);
        self.region = region;
        let (first, mut next) = (
            body.extent(region).start().0,
            region.0 + u32::from(site.is_none()),
        );
        let mut own = Vec::new();
        while next > first {
            next -= 1;
            let id = ExprId(next);
            match body[id] {
                Expr::Closure(_) => next = body.extent(id).start().0,
                Expr::Call { .. } | Expr::Method { .. } | Expr::Macro { .. } | Expr::Loop(_) => {
                    let claim = sites.and_then(|sites| {
                        sites.claims.get(&id).filter(|(claimant, _)| {
                            body.contains(region, sites.all[*claimant].expr)
                        })
                    });
                    if claim.map(|&(claimant, _)| claimant) == site {
                        own.push((
                            id,
                            claim.map_or(Repetition::Retried, |&(_, repetition)| repetition),
                        ));
                    }
                }
                _ => {}
            }
        }
        own.into_iter()
            .rev()
            .for_each(|(id, repetition)| self.visit(id, repetition));
    }

    fn visit(&mut self, id: ExprId, repetition: Repetition) {
        let (owners, graph, function) = (self.owners, &self.owners.graph, self.instance.function);
        let mut is_client = false;
        for &owner in owners.at.get(&self.call(id)).into_iter().flatten() {
            match owners.attempt(owner) {
                Attempt::Body => continue,
                Attempt::Hidden => is_client = true,
                _ => {}
            }
            for (instance, choice) in descend(owners, owner, self.instance) {
                self.push([Key::Attempt(owner, instance)], id, choice, repetition);
            }
        }
        // A helper's other closures, such as the one that judges an error, are not its attempt.
        let is_given_function = matches!(
            graph.program.inference(function).target(id),
            Some(Target::Value)
        ) && matches!(self.body[id], Expr::Call { callee, .. } if matches!(self.body[callee], Expr::Local(local) if self.body.scrutinee(local).is_none()));
        if is_client
            || matches!(self.body[id], Expr::Loop(_))
            || is_given_function && repetition == Repetition::Aside
        {
            return;
        }
        let operation = self.operations.get(&self.call(id)).copied();
        if operation.is_none() {
            self.add(id, graph.callees(self.instance, id), repetition);
        }
        for callback in graph
            .callbacks(self.instance, id)
            .into_iter()
            .filter(|&callback| Some(callback) != operation)
        {
            self.add(id, graph.invoked(self.instance, callback), repetition);
        }
    }

    fn add(&mut self, id: ExprId, callees: Callees, repetition: Repetition) {
        if callees.is_unresolved
            && let Some(pos) = self.body.pos(id)
        {
            let callee = self
                .body
                .name(id)
                .map_or("(an expression)", |name| name.as_str())
                .into();
            self.found.unresolved.push(Step {
                place: self.owners.graph.program.place(self.instance.function, pos),
                callee,
            });
        }
        let choice = callees.choice.map(|choice| Choice {
            has_unseen: choice.has_unseen || callees.is_unresolved,
            width: callees.code.len(),
            ..choice
        });
        self.push(
            callees.code.into_iter().map(Key::Code),
            id,
            choice,
            repetition,
        );
    }
}
