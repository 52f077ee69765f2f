//! Follows a value backwards to the expressions that make it.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::writes::given_for;
use super::{Call, CallGraph};
use crate::lower::STORING;
use crate::lower::tree::{Body, Expr, ExprId, LocalId, Origin, Pat, never_returns};
use crate::resolve::infer::{Field, Target};
use crate::resolve::names::FnId;
use crate::resolve::types::{Kind, Ty};

/// How many steps one question may take before the rest counts as unseen.
pub const MAX_STEPS: usize = 4000;
const MAX_NESTING: usize = 12;

/// The calls that led into a function, outermost first.
pub type Frames = Rc<[Call]>;

/// An expression, or a part of its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub function: FnId,
    pub expr: ExprId,
    pub frames: Frames,
    /// The way to the part that is wanted, last step first.
    parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Part {
    Field(Field),
    Element(usize),
}

pub enum Source {
    /// The expression makes the value itself.
    Origin,
    /// It is one of these; none if the expression has no value.
    From(Vec<Value>),
    Unseen,
}

/// How far to look for a value that a function is handed.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// Only through the frames, so that what is found is certain.
    Frames,
    /// At every caller, and at every write of a field, whichever object it is for.
    Everywhere,
    /// At these calls where there are any, and object by object where that can be seen.
    Along(&'a FxHashSet<Call>),
}

pub struct Tracer<'a> {
    pub graph: &'a CallGraph,
    reach: Reach<'a>,
}

impl Value {
    pub fn new(function: FnId, expr: ExprId) -> Self {
        Self::within(&[], function, expr)
    }

    pub fn within(frames: &[Call], function: FnId, expr: ExprId) -> Self {
        Self {
            function,
            expr,
            frames: frames.into(),
            parts: Vec::new(),
        }
    }

    /// The whole value of another expression of the same function.
    pub fn beside(&self, expr: ExprId) -> Self {
        Self {
            function: self.function,
            expr,
            frames: self.frames.clone(),
            parts: Vec::new(),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.parts.is_empty()
    }

    fn at(&self, expr: ExprId) -> Self {
        Self {
            expr,
            ..self.clone()
        }
    }

    fn each(&self, exprs: impl IntoIterator<Item = ExprId>) -> Source {
        Source::From(exprs.into_iter().map(|expr| self.at(expr)).collect())
    }

    fn elsewhere(&self, call: Call, frames: &[Call]) -> Self {
        Self {
            function: call.function,
            expr: call.expr,
            frames: frames.into(),
            parts: self.parts.clone(),
        }
    }

    /// What the wanted part of the wanted part is in.
    fn outer(&self, expr: ExprId, parts: impl IntoIterator<Item = Part>) -> Self {
        let mut outer = self.at(expr);
        outer.parts.extend(parts);
        outer
    }

    fn inner(&self, expr: ExprId) -> Self {
        let mut inner = self.at(expr);
        inner.parts.pop();
        inner
    }
}

impl<'a> Tracer<'a> {
    pub fn new(graph: &'a CallGraph, reach: Reach<'a>) -> Self {
        Self { graph, reach }
    }

    /// Every expression that can make the value; `None` stands for those out of sight.
    pub fn origins(&self, value: Value) -> impl Iterator<Item = Option<Value>> {
        let (mut pending, mut seen) = (
            std::collections::VecDeque::from([value]),
            FxHashSet::default(),
        );
        std::iter::from_fn(move || {
            while let Some(value) = pending.pop_front() {
                if !seen.insert(value.clone()) {
                    continue;
                }
                match if seen.len() > MAX_STEPS {
                    Source::Unseen
                } else {
                    self.step(&value)
                } {
                    Source::Origin => return Some(Some(value)),
                    Source::From(sources) => pending.extend(sources),
                    Source::Unseen => return Some(None),
                }
            }
            None
        })
    }

    pub fn step(&self, value: &Value) -> Source {
        let is_too_deep = value.parts.len() > MAX_NESTING || value.frames.len() > 2 * MAX_NESTING;
        let source = if is_too_deep {
            Source::Unseen
        } else {
            self.source(value)
        };
        match (source, value.parts.last()) {
            // The object is out of sight, but what is ever stored in its field is not.
            (Source::Origin | Source::Unseen, Some(&Part::Field(field)))
                if !matches!(self.reach, Reach::Frames) =>
            {
                self.stored_in(field, &value.inner(value.expr))
            }
            (Source::Origin, Some(_)) => Source::Unseen,
            (source, _) => source,
        }
    }

    fn source(&self, value: &Value) -> Source {
        let program = &self.graph.program;
        let body = program.body(value.function);
        let broken = |label| {
            body.within(value.expr).filter_map(move |(_, expr)| {
                if let Expr::Break(target, given) = expr {
                    given.filter(|_| Some(*target) == label)
                } else {
                    None
                }
            })
        };
        match &body[value.expr] {
            Expr::Local(local) => self.local(value, *local),
            Expr::Field(base, name) => {
                let is_tuple = || {
                    let solver = program.solver(value.function);
                    let mut steps = solver.autoderef(program.inference(value.function).ty(*base));
                    steps.any(|step| step.kind() == Kind::Tuple)
                };
                let element = || name.parse().ok().filter(|_| is_tuple()).map(Part::Element);
                let field = program.field_at(value.function, value.expr);
                let part = field.map(Part::Field).or_else(element);
                match (part, self.reach) {
                    (Some(Part::Field(field)), Reach::Everywhere) => self.stored_in(field, value),
                    (Some(part), _) => Source::From(vec![value.outer(*base, [part])]),
                    (None, _) => Source::Unseen,
                }
            }
            Expr::Index(..) if matches!(self.reach, Reach::Frames) => Source::Unseen,
            Expr::Ref { to: inner, .. }
            | Expr::Deref(inner)
            | Expr::Await(inner)
            | Expr::Try(inner)
            | Expr::Cast(inner, _)
            | Expr::Index(inner, _) => value.each([*inner]),
            Expr::Async(block) => value.each(body.results(*block)),
            Expr::Block(block) => value.each(
                block.tail.into_iter().chain(
                    block
                        .label
                        .into_iter()
                        .flat_map(|label| broken(Some(label))),
                ),
            ),
            Expr::Loop(looping) => value.each(broken(Some(looping.label))),
            Expr::If {
                then, otherwise, ..
            } => value.each([*then].into_iter().chain(*otherwise)),
            Expr::Match(_, arms) => value.each(arms.iter().map(|arm| arm.body)),
            Expr::Select(arms) => value.each(arms.iter().map(|(_, arm)| arm.body)),
            Expr::Return(_) | Expr::Break(..) | Expr::Continue(_) => value.each([]),
            Expr::Macro { name, .. } if never_returns(*name) || *name == "bail" => value.each([]),
            Expr::Macro {
                name, arguments, ..
            } if *name == "vec" && !matches!(self.reach, Reach::Frames) => {
                value.each(arguments.iter().copied())
            }
            Expr::Array(elements) if !matches!(self.reach, Reach::Frames) => {
                value.each(elements.iter().copied())
            }
            Expr::Tuple(elements) => match value.parts.last() {
                Some(&Part::Element(index)) => Source::From(
                    elements
                        .get(index)
                        .map(|&element| value.inner(element))
                        .into_iter()
                        .collect(),
                ),
                _ => Source::Origin,
            },
            _ => self.named(value, body),
        }
    }

    fn named(&self, value: &Value, body: &Body) -> Source {
        let (program, names) = (&self.graph.program, self.graph.program.names());
        let results = |function: FnId, root: Option<ExprId>, frames: &[Call]| {
            let body = program.body(function);
            let root = root
                .and_then(|id| {
                    if let Expr::Closure(closure) = &body[id] {
                        Some(closure.body)
                    } else {
                        None
                    }
                })
                .unwrap_or(body.root);
            body.results(root)
                .into_iter()
                .map(|expr| value.elsewhere(Call { function, expr }, frames))
                .collect::<Vec<_>>()
        };
        match program.inference(value.function).target(value.expr) {
            Some(Target::Constant(constant))
                if names[*constant].container.is_final()
                    && names[*constant].facts.body.is_some() =>
            {
                Source::From(results(*constant, None, &[]))
            }
            // `Some(x)` and `Ok(x)` are as good as `x`, and `None` and `Err` hold nothing wanted.
            Some(&Target::Constructor(adt, variant)) if program.types.is_prelude(adt) => {
                match names[adt].facts.variants[variant as usize].name.as_str() {
                    "None" if matches!(self.reach, Reach::Frames) => Source::Origin,
                    "None" | "Err" => value.each([]),
                    _ => value.each(body.arguments(value.expr).iter().copied()),
                }
            }
            Some(&Target::Constructor(adt, variant)) => match value.parts.last() {
                Some(&Part::Field(field)) if (field.adt, field.variant) == (adt, variant) => {
                    match (given_for(body, value.expr, field), &body[value.expr]) {
                        (Some(given), _) => Source::From(vec![value.inner(given)]),
                        (None, Expr::Struct { rest, .. }) => value.each(*rest),
                        (None, _) => Source::Unseen,
                    }
                }
                Some(&Part::Field(field)) if field.adt == adt => value.each([]),
                _ => Source::Origin,
            },
            Some(Target::Function(..) | Target::Value) => {
                let callees = self
                    .graph
                    .callees(&self.graph.open_instance(value.function), value.expr);
                let frames: Vec<_> = value
                    .frames
                    .iter()
                    .copied()
                    .chain([Call {
                        function: value.function,
                        expr: value.expr,
                    }])
                    .collect();
                let is_guess = callees.choice.is_some_and(|choice| choice.is_open)
                    && matches!(self.reach, Reach::Frames);
                match program.inference(value.function).target(value.expr) {
                    _ if is_guess => Source::Unseen,
                    _ if !callees.code.is_empty() => Source::From(
                        callees
                            .code
                            .iter()
                            .flat_map(|code| {
                                results(
                                    code.instance.function,
                                    code.closure,
                                    if code.closure.is_some() { &[] } else { &frames },
                                )
                            })
                            .collect(),
                    ),
                    Some(Target::Function(functions, _))
                        if names.is_prelude(names[functions[0]].module) =>
                    {
                        self.through_prelude(value, body, functions[0])
                    }
                    _ => Source::Unseen,
                }
            }
            Some(Target::Constant(..) | Target::Unresolved) => Source::Unseen,
            Some(Target::Foreign(_)) | None => Source::Origin,
        }
    }

    /// A container's or pointer's function gives out what the arguments of that type put in.
    fn through_prelude(&self, value: &Value, body: &Body, function: FnId) -> Source {
        let types = &self.graph.program.types;
        let (signature, name) = (types.signature(function), types.names[function].name);
        let contents = |ty: &Ty| match ty.without_references() {
            result if result.kind() == Kind::Adt(types.known.result) => *result.argument(0),
            other => *other,
        };
        let result = contents(&signature.result);
        let carries = |ty: &Ty| {
            contents(ty).any(&mut |part| {
                matches!(part.kind(), Kind::Param(_)) && result.any(&mut |wanted| wanted == part)
            })
        };
        let mut sources = Vec::new();
        for (&argument, parameter) in body.arguments(value.expr).iter().zip(&signature.parameters) {
            let output = signature
                .callable_bound(types, parameter)
                .map(|bound| bound.binding(types.known.output).is_some_and(carries));
            match (
                output.or(name.starts_with("get_or_").then_some(parameter.is_blank())),
                &body[argument],
            ) {
                (Some(true), Expr::Closure(closure)) => sources.extend(body.results(closure.body)),
                // `.map(Arc::new)` hands on what the receiver holds.
                (Some(true), _)
                    if matches!(body[value.expr], Expr::Method { .. })
                        && !matches!(self.reach, Reach::Frames) =>
                {
                    sources.push(body.arguments(value.expr)[0])
                }
                (Some(true), _) => return Source::Unseen,
                (None, _) if carries(parameter) => sources.push(argument),
                _ => {}
            }
        }
        if name.ends_with("_or_default") || sources.is_empty() {
            return if name == "default" {
                Source::Origin
            } else {
                Source::Unseen
            };
        }
        value.each(sources)
    }

    fn local(&self, value: &Value, local: LocalId) -> Source {
        let program = &self.graph.program;
        let (body, inference) = (
            program.body(value.function),
            program.inference(value.function),
        );
        let mut sources = Vec::new();
        let may_change = body[local].mutable
            || body.scrutinee(local).is_none()
                && matches!(body[local].origin, Origin::Pattern(origin) if matches!(body[origin], Expr::Bind(_)));
        for id in body.assignments(local).rev().filter(|_| may_change) {
            let Expr::Assign {
                target,
                operator,
                value: assigned,
            } = body[id]
            else {
                continue;
            };
            let shares_loop = || {
                body.ancestors(id).any(|outer| {
                    matches!(body[outer], Expr::Loop(_)) && body.contains(outer, value.expr)
                })
            };
            let source = match (&body[target], value.parts.last()) {
                (Expr::Local(changed), _) if *changed == local => value.at(assigned),
                (Expr::Field(base, name), Some(Part::Field(field)))
                    if *name == field.name && body.base_local(*base) == Some(local) =>
                {
                    value.inner(assigned)
                }
                _ => continue,
            };
            if id > value.expr && !shares_loop() {
                continue;
            }
            if operator.is_some() {
                return Source::Unseen;
            }
            sources.push(source);
            if body.always_precedes(id, value.expr) {
                return Source::From(sources);
            }
        }
        let is_collection = matches!(inference.ty(value.expr).kind(), Kind::Adt(adt) if program.types.is_prelude(adt));
        if body[local].mutable && is_collection && !matches!(self.reach, Reach::Frames) {
            let stored = body.all().filter_map(|(_, expr)| match expr {
                Expr::Method {
                    name, arguments, ..
                } if STORING.contains(&name.as_str())
                    && matches!(body[arguments[0]], Expr::Local(used) if used == local) =>
                {
                    arguments[1..].last()
                }
                _ => None,
            });
            sources.extend(stored.map(|&stored| value.at(stored)));
        }
        let field = inference.bound_fields.get(&local);
        let first = match (body[local].origin, field) {
            (_, Some(&field)) if matches!(self.reach, Reach::Everywhere) => {
                self.stored_in(field, value)
            }
            (Origin::Parameter(index), _) => self.argument(
                &value.outer(value.expr, parts_to(&body.parameters[index], local, field)),
                index,
            ),
            (Origin::Pattern(origin), _) => match (&body[origin], body.scrutinee(local)) {
                (expr, Some(scrutinee)) => Source::From(vec![
                    value.outer(
                        scrutinee,
                        patterns_of(expr)
                            .into_iter()
                            .flat_map(|pattern| parts_to(pattern, local, field)),
                    ),
                ]),
                (Expr::Bind(_), None) => value.each([]),
                // The parameter of a closure given to `map` and its kin is what the receiver holds.
                _ => match body.parent(origin).filter(|&call| {
                    matches!(body[call], Expr::Method { .. })
                        && matches!(inference.target(call), Some(Target::Function(..)))
                        && program.foreign_name(value.function, call).is_some()
                }) {
                    Some(call) if !matches!(self.reach, Reach::Frames) => {
                        value.each([body.arguments(call)[0]])
                    }
                    _ => Source::Unseen,
                },
            },
        };
        match first {
            Source::From(first) => Source::From(sources.into_iter().chain(first).collect()),
            other => other,
        }
    }

    fn argument(&self, value: &Value, index: usize) -> Source {
        let given = |call: &Call, frames: &[Call]| {
            let expr = *self
                .graph
                .program
                .body(call.function)
                .arguments(call.expr)
                .get(index)?;
            Some(value.elsewhere(Call { expr, ..*call }, frames))
        };
        let calls: Vec<_> = match (value.frames.split_last(), self.reach) {
            (Some((call, outer)), _) => {
                return given(call, outer)
                    .map_or(Source::Unseen, |given| Source::From(vec![given]));
            }
            (None, Reach::Frames) => Vec::new(),
            (None, Reach::Everywhere) => self.graph.callers(value.function).iter().collect(),
            (None, Reach::Along(reached)) => {
                let all = self.graph.callers(value.function);
                let is_narrowed = all.iter().any(|call| reached.contains(call));
                all.iter()
                    .filter(|call| !is_narrowed || reached.contains(call))
                    .collect()
            }
        };
        match (calls.is_empty(), value.parts.last()) {
            (true, Some(&Part::Field(field))) if !matches!(self.reach, Reach::Frames) => {
                self.stored_in(field, &value.inner(value.expr))
            }
            (true, _) => Source::Unseen,
            (false, _) => Source::From(
                calls
                    .into_iter()
                    .filter_map(|call| given(call, &[]))
                    .collect(),
            ),
        }
    }

    fn stored_in(&self, field: Field, value: &Value) -> Source {
        match &self.graph.writes(field)[..] {
            [] => Source::Unseen,
            writes => Source::From(
                writes
                    .iter()
                    .map(|&write| value.elsewhere(write, &[]))
                    .collect(),
            ),
        }
    }
}

fn patterns_of(expr: &Expr) -> Vec<&Pat> {
    match expr {
        Expr::Bind(bind) => vec![&bind.pattern],
        Expr::Let(pattern, _) => vec![pattern],
        Expr::Match(_, arms) => arms.iter().map(|arm| &arm.pattern).collect(),
        _ => Vec::new(),
    }
}

/// The way from what `pattern` matches to `local`, last step first.
fn parts_to(pattern: &Pat, local: LocalId, field: Option<&Field>) -> Vec<Part> {
    if let Some(&field) = field {
        return if pattern.binds(local) {
            vec![Part::Field(field)]
        } else {
            Vec::new()
        };
    }
    let mut parts = Vec::new();
    pattern.walk(&mut |inner| {
        if let Pat::Tuple(elements) = inner {
            parts.extend(
                elements
                    .iter()
                    .position(|element| element.binds(local))
                    .map(Part::Element),
            );
        }
    });
    parts.reverse();
    parts
}
