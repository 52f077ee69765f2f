//! Types every expression but calls and paths.

use super::{Inferrer, Target};
use crate::lower::Name;
use crate::lower::facts::TypeRef;
use crate::lower::tree::{Arm, Bind, Block, Closure, Expr, ExprId, Head, Loop, Operator, Pat};
use crate::resolve::names::{AdtId, Foreign};
use crate::resolve::types::{Kind, TraitKey, Ty};

const UNKNOWN: &Ty = &Ty::UNKNOWN;

impl Inferrer<'_> {
    /// `expected` is a hint, used only for what the expression itself leaves open.
    pub(super) fn expr(&mut self, id: ExprId, expected: &Ty) -> Ty {
        let ty = self.compute(id, expected);
        self.found.types[id.0 as usize] = ty;
        ty
    }

    fn value(&mut self, id: ExprId) -> Ty {
        self.expr(id, UNKNOWN)
    }

    /// One of several expressions whose types are joined.
    pub(super) fn branch(&mut self, id: ExprId, expected: &Ty) -> Ty {
        let ty = self.expr(id, expected);
        // Otherwise a branch of unknown type would pass for one of the known ones.
        if expected.has_dyn() && ty.is_blank() {
            self.types.narrow(expected, &ty)
        } else {
            ty
        }
    }

    fn compute(&mut self, id: ExprId, expected: &Ty) -> Ty {
        let (body, known) = (self.body, &self.types.known);
        match &body[id] {
            Expr::Other => Ty::UNKNOWN,
            Expr::Integer(_) => self.types.known.integer,
            Expr::Bool(_) => self.types.known.boolean,
            Expr::Text(_) => self.types.known.text,
            Expr::Local(local) => {
                self.wake(*local, expected);
                self.found.types[id.0 as usize] = self.locals[local.0 as usize];
                if !expected.has_dyn() {
                    self.learn(id, expected);
                }
                *self.found.ty(id)
            }
            Expr::Path(path) => self.path_value(id, path, expected),
            Expr::Call {
                callee, arguments, ..
            } => self.call(id, *callee, arguments, expected),
            Expr::Method {
                name, arguments, ..
            } => self.method_call(id, *name, body.turbofish(id), arguments, expected),
            Expr::Macro {
                name, arguments, ..
            } => self.macro_call(*name, arguments, expected),
            Expr::Field(base, name) => {
                let base = self.value(*base);
                self.field(&base, *name)
            }
            Expr::Index(base, index) => self.index(*base, *index),
            Expr::Await(future) => {
                let future = self.expr(*future, &self.wrapped(known.future, expected));
                self.solver.project(&future, known.output)
            }
            Expr::Try(fallible) => {
                let fallible = self.expr(*fallible, &self.wrapped(known.result, expected));
                self.unwrapped(&fallible)
            }
            Expr::Ref { mutable, to } => self
                .expr(*to, expected.without_references())
                .reference(*mutable),
            Expr::Deref(pointer) => {
                let pointer = self.value(*pointer);
                self.solver.deref(&pointer).unwrap_or(pointer)
            }
            Expr::Not(operand) => self.value(*operand),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.value(*left), self.value(*right));
                let overloaded = |name| {
                    let key = TraitKey::Foreign(Foreign::std().child(Name::new(name)));
                    self.solver.output_of(key, &left, &right)
                };
                let is_own = matches!(left.without_references().kind(), Kind::Adt(_));
                let output = |name| is_own.then(|| overloaded(name)).flatten().unwrap_or(left);
                match operator {
                    Operator::Add => output("Add"),
                    Operator::Subtract => output("Sub"),
                    Operator::Multiply => output("Mul"),
                    Operator::Divide => output("Div"),
                    Operator::Other => left,
                    _ => self.types.known.boolean,
                }
            }
            Expr::Assign {
                target,
                operator,
                value,
            } => {
                let before = self.value(*target);
                let value = self.branch(*value, &before);
                if let (Expr::Local(local), None) = (&body[*target], operator) {
                    self.locals[local.0 as usize] = self.types.join(&before, &value);
                } else if operator.is_none() {
                    self.learn(*target, &value);
                }
                Kind::Tuple.into()
            }
            Expr::Cast(operand, written) => {
                let declared = self.written(written);
                let actual = self.expr(*operand, &declared);
                self.types.narrow(&declared, &actual).refine(&actual)
            }
            Expr::Tuple(elements) => {
                let expected = if expected.kind() == Kind::Tuple {
                    expected
                } else {
                    UNKNOWN
                };
                let elements: Vec<_> = elements
                    .iter()
                    .enumerate()
                    .map(|(index, element)| self.expr(*element, expected.argument(index)))
                    .collect();
                Ty::new(Kind::Tuple, elements)
            }
            Expr::Array(elements) => self.sequence(elements, expected),
            Expr::Struct { path, fields, rest } => {
                self.struct_literal(id, path, fields, *rest, expected)
            }
            Expr::Range { start, end, .. } => {
                start
                    .iter()
                    .chain(end)
                    .for_each(|bound| _ = self.value(*bound));
                Ty::new(Kind::Adt(known.iter), [self.types.known.integer])
            }
            Expr::Block(block) => self.block(block, expected),
            Expr::Bind(bind) => self.bind(bind),
            Expr::Let(pattern, value) => {
                let value = self.value(*value);
                self.pattern(pattern, &value);
                self.types.known.boolean
            }
            Expr::If {
                condition,
                then,
                otherwise,
            } => {
                self.value(*condition);
                let then = self.branch(*then, expected);
                otherwise.map_or(Kind::Tuple.into(), |otherwise| {
                    let otherwise = self.branch(otherwise, expected);
                    self.types.join(&then, &otherwise)
                })
            }
            Expr::Match(scrutinee, arms) => {
                let scrutinee = self.value(*scrutinee);
                arms.iter().fold(Kind::Never.into(), |joined, arm| {
                    self.arm(arm, &scrutinee, expected, &joined)
                })
            }
            Expr::Select(arms) => arms
                .iter()
                .fold(Kind::Never.into(), |joined, (future, arm)| {
                    let future = self.value(*future);
                    self.arm(
                        arm,
                        &self.solver.project(&future, known.output),
                        expected,
                        &joined,
                    )
                }),
            Expr::Loop(looping) => self.looping(looping),
            Expr::Break(label, value) => {
                let value = value.map_or(Kind::Tuple.into(), |value| self.value(value));
                let joined = self
                    .breaks
                    .get(label)
                    .map_or(value, |earlier| self.types.join(earlier, &value));
                self.breaks.insert(*label, joined);
                Kind::Never.into()
            }
            Expr::Continue(_) => Kind::Never.into(),
            Expr::Return(value) => {
                let value = value.map_or(Kind::Tuple.into(), |value| {
                    self.branch(value, &self.returns.0.clone())
                });
                self.returns.1 = self.types.join(&self.returns.1, &value);
                Kind::Never.into()
            }
            Expr::Closure(closure) => self.closure(id, closure, expected),
            Expr::Async(block) => {
                let output = self.returning(&self.awaited_hint(expected), *block);
                self.types.future_of(output)
            }
        }
    }

    fn wrapped(&self, wrapper: AdtId, expected: &Ty) -> Ty {
        if expected.is_blank() {
            Ty::UNKNOWN
        } else {
            Ty::new(Kind::Adt(wrapper), [*expected])
        }
    }

    fn awaited_hint(&self, expected: &Ty) -> Ty {
        Some(self.solver.project(expected, self.types.known.output))
            .filter(|output| output != expected)
            .unwrap_or_default()
    }

    /// What `?` makes of a value. The prelude leaves out some results, such as a lock's.
    pub(super) fn unwrapped(&self, fallible: &Ty) -> Ty {
        let known = &self.types.known;
        match fallible.kind() {
            Kind::Adt(adt) if [known.result, known.option, known.mapped].contains(&adt) => {
                *fallible.argument(0)
            }
            _ => *fallible,
        }
    }

    fn field(&self, base: &Ty, name: Name) -> Ty {
        let of_step = |step: Ty| match step.kind() {
            Kind::Adt(adt) if !self.types.is_prelude(adt) => Some(
                self.solver
                    .instantiate(&self.types.field_type(adt, 0, name)?, step.arguments()),
            ),
            Kind::Tuple => Some(*step.argument(name.parse().ok()?)),
            Kind::Derived(_) => Some(step),
            Kind::Foreign(foreign) => Some(crate::resolve::types::Solver::result_of(foreign)),
            _ => None,
        };
        // `State(inner).0` is the one field of a prelude type that code can name.
        let wrapped = || Some(*base.without_references().argument(0)).filter(|_| name == "0");
        self.solver
            .autoderef(base)
            .find_map(of_step)
            .or_else(wrapped)
            .unwrap_or_default()
    }

    fn index(&mut self, base: ExprId, index: ExprId) -> Ty {
        let (base, key) = (self.value(base), self.value(index));
        if matches!(self.body[index], Expr::Range { .. }) {
            return base;
        }
        let indexing = TraitKey::Read(self.types.known.index);
        let element = |step: Ty| self.solver.output_of(indexing, &step, &key);
        self.solver
            .autoderef(&base)
            .filter(|step| matches!(step.kind(), Kind::Adt(_)))
            .find_map(element)
            .unwrap_or_default()
    }

    fn sequence(&mut self, elements: &[ExprId], expected: &Ty) -> Ty {
        let vec = Kind::Adt(self.types.known.vec);
        let expected = if expected.kind() == vec {
            expected.argument(0)
        } else {
            UNKNOWN
        };
        let element = elements.iter().fold(Kind::Never.into(), |joined, element| {
            let element = self.branch(*element, expected);
            self.types.join(&joined, &element)
        });
        Ty::new(vec, [element])
    }

    fn macro_call(&mut self, name: Name, arguments: &[ExprId], expected: &Ty) -> Ty {
        if name == "vec" {
            // In `vec![x; n]` the join keeps the type of `x`.
            return self.sequence(arguments, expected);
        }
        let arguments: Vec<_> = arguments
            .iter()
            .map(|argument| self.value(*argument))
            .collect();
        let outputs = arguments
            .iter()
            .map(|future| self.solver.project(future, self.types.known.output));
        match name.as_str() {
            "join" => Ty::new(Kind::Tuple, outputs),
            "try_join" => Ty::new(
                Kind::Adt(self.types.known.result),
                [
                    Ty::new(Kind::Tuple, outputs.map(|output| self.unwrapped(&output))),
                    Ty::UNKNOWN,
                ],
            ),
            "pin" | "dbg" => *Ty::at(&arguments, 0),
            "ready" => *Ty::at(&arguments, 0).argument(0),
            "format" => self.types.known.string,
            _ if crate::lower::tree::never_returns(name) => Kind::Never.into(),
            _ => Ty::UNKNOWN,
        }
    }

    fn block(&mut self, block: &Block, expected: &Ty) -> Ty {
        let outer = self.module;
        self.module = block
            .items_at
            .and_then(|brace| self.types.names[self.function].block(brace))
            .unwrap_or(outer);
        let mut last = Ty::UNKNOWN;
        for &statement in &block.statements {
            last = self.value(statement);
        }
        let ty = match block.tail {
            Some(tail) => self.expr(tail, expected),
            None if last.kind() == Kind::Never => last,
            None => Kind::Tuple.into(),
        };
        self.module = outer;
        match block.label.and_then(|label| self.breaks.remove(&label)) {
            Some(broken) => self.types.join(&ty, &broken),
            None => ty,
        }
    }

    fn bind(&mut self, bind: &Bind) -> Ty {
        let (pattern, declared) = match &bind.pattern {
            Pat::Typed(pattern, written) => (&**pattern, self.written(written)),
            pattern => (pattern, Ty::UNKNOWN),
        };
        if let (Some(local), Some(value), Kind::Unknown) =
            (pattern.as_local(), bind.value, declared.kind())
            && matches!(&self.body[value], Expr::Closure(closure) if closure.parameters.iter().any(|parameter| !matches!(parameter, Pat::Typed(..))))
        {
            self.waiting.insert(local, (value, self.module));
            return Kind::Tuple.into();
        }
        let actual = bind
            .value
            .map_or(Kind::Never.into(), |value| self.expr(value, &declared));
        if let (Some(local), Some(value), Kind::Function(_)) =
            (pattern.as_local(), bind.value, actual.kind())
            && declared.is_blank()
            && matches!(self.body[value], Expr::Path(_))
            && actual.has_blank()
        {
            self.waiting.insert(local, (value, self.module));
            return Kind::Tuple.into();
        }
        let is_fixed = bind.value.is_some()
            && pattern
                .as_local()
                .is_some_and(|local| !self.body[local].mutable);
        // A mutable pointer to a closure is nearly always mutable only in order to be called.
        let is_callable = declared
            .any(&mut |part| part.kind() == Kind::Bound(TraitKey::Read(self.types.known.callable)))
            && actual.argument(0).is_callable();
        let declared = if is_fixed || is_callable {
            self.types.narrow(&declared, &actual)
        } else {
            declared
        };
        self.pattern(pattern, &declared.refine(&actual));
        if let Some(otherwise) = bind.otherwise {
            self.value(otherwise);
        }
        Kind::Tuple.into()
    }

    fn arm(&mut self, arm: &Arm, scrutinee: &Ty, expected: &Ty, joined: &Ty) -> Ty {
        self.pattern(&arm.pattern, scrutinee);
        if let Some(guard) = arm.guard {
            self.value(guard);
        }
        let ty = self.branch(arm.body, expected);
        self.types.join(joined, &ty)
    }

    fn looping(&mut self, looping: &Loop) -> Ty {
        match &looping.head {
            Head::Forever => {}
            Head::While(condition) => _ = self.value(*condition),
            Head::For(pattern, source) => {
                let source = self.value(*source);
                self.pattern(
                    pattern,
                    &self.solver.project(&source, self.types.known.item),
                );
            }
        }
        self.value(looping.body);
        match (self.breaks.remove(&looping.label), &looping.head) {
            (broken, Head::Forever) => broken.unwrap_or(Kind::Never.into()),
            _ => Kind::Tuple.into(),
        }
    }

    /// The `Fn` bound of a type, perhaps behind pointers; unknown if it has none.
    pub(super) fn callable_bound(&self, ty: &Ty) -> Ty {
        let callable = Kind::Bound(TraitKey::Read(self.types.known.callable));
        self.solver
            .autoderef(ty)
            .flat_map(|step| self.solver.bounds_of(&step))
            .find(|bound| bound.kind() == callable)
            .unwrap_or_default()
    }

    fn closure(&mut self, id: ExprId, closure: &Closure, expected: &Ty) -> Ty {
        let bound = self.callable_bound(expected);
        for (index, parameter) in closure.parameters.iter().enumerate() {
            self.pattern(parameter, Ty::at(bound.trait_arguments(), index));
        }
        let hint = bound.binding(self.types.known.output).unwrap_or(UNKNOWN);
        let hint = if closure.is_async {
            self.awaited_hint(hint)
        } else {
            *hint
        };
        let output = match &closure.output {
            TypeRef::Infer => self.returning(&hint, closure.body),
            written => {
                let declared = self.written(written);
                let actual = self.returning(&declared, closure.body);
                self.types.narrow(&declared, &actual).refine(&actual)
            }
        };
        let output = if closure.is_async {
            self.types.future_of(output)
        } else {
            output
        };
        Ty::new(
            Kind::Closure(self.function, id),
            [output]
                .into_iter()
                .chain(Ty::parameters(self.signature.generic_count())),
        )
    }

    pub(super) fn record(&mut self, id: ExprId, target: Target) {
        self.found.target_indices[id.0 as usize] = self.found.targets.len() as u32;
        self.found.targets.push(target);
    }
}
