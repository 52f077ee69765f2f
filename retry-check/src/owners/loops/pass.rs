//! Follows every way through one pass of a loop.

use std::mem::take;

use fixedbitset::FixedBitSet;

use super::Subject;
use super::state::{End, Exit, Known, State, merge};
use crate::lower::tree::{
    Arm, Block, Expr, ExprId, Head, Label, LocalId, Loop, Operator, Origin, Pat, never_returns,
};

pub(super) type States = Vec<State>;

pub(super) struct Pass<'a> {
    pub subject: Subject<'a>,
    /// The test whose success is noted.
    pub watched: Option<ExprId>,
    start: State,
    /// The value of an expression that the loop does not change.
    constants: Option<&'a dyn Fn(ExprId) -> Option<i128>>,
    ends: Vec<End>,
    /// The ways that wait for the end of an inner loop or block, and whether they break from it.
    jumps: Vec<(Label, bool, State)>,
    /// How far apart the sides of each comparison of numbers were.
    pub distances: Vec<(ExprId, i128)>,
}

impl<'a> Pass<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        let extent = subject.body.extent(subject.expr);
        let mut start = State::default();
        start.visited =
            FixedBitSet::with_capacity((extent.end().0 - extent.start().0 + 1) as usize);
        Self {
            subject,
            watched: None,
            start,
            constants: None,
            ends: Vec::new(),
            jumps: Vec::new(),
            distances: Vec::new(),
        }
    }

    pub fn watching(self, test: ExprId) -> Self {
        Self {
            watched: Some(test),
            ..self
        }
    }

    pub fn counting(
        mut self,
        locals: impl Iterator<Item = (LocalId, Known)>,
        constants: &'a dyn Fn(ExprId) -> Option<i128>,
    ) -> Self {
        locals.for_each(|(local, value)| self.start.set(local, value));
        Self {
            constants: Some(constants),
            ..self
        }
    }

    pub fn run(&mut self) -> Vec<End> {
        let Loop {
            head, body, label, ..
        } = self.subject.looping;
        let mut states = vec![self.start.clone()];
        if let Head::While(condition) = *head {
            let done;
            (states, done) = self.branch(condition, states);
            self.end(Exit::Leave(condition), done);
        }
        states = self.eval(*body, states);
        states.extend(self.landing(*label, false));
        for state in merge(states) {
            let exit = match *head {
                Head::While(condition) if !self.may_hold(condition, &state) => {
                    Exit::Leave(condition)
                }
                _ => Exit::Again,
            };
            self.ends.push(End { exit, state });
        }
        take(&mut self.ends)
    }

    fn may_hold(&mut self, condition: ExprId, state: &State) -> bool {
        let ended = self.ends.len();
        let (holds, _) = self.branch(condition, vec![state.clone()]);
        self.ends.truncate(ended);
        !holds.is_empty()
    }

    pub fn end(&mut self, exit: Exit, states: States) -> States {
        self.ends
            .extend(states.into_iter().map(|state| End { exit, state }));
        Vec::new()
    }

    fn landing(&mut self, label: Label, breaks: bool) -> States {
        self.jumps
            .extract_if(.., |(target, is_break, _)| {
                (*target, *is_break) == (label, breaks)
            })
            .map(|(.., state)| state)
            .collect()
    }

    fn jump(&mut self, at: ExprId, label: Label, breaks: bool, states: States) -> States {
        let is_target = |outer: ExprId| match &self.subject.body[outer] {
            Expr::Loop(looping) => looping.label == label,
            Expr::Block(block) => block.label == Some(label),
            _ => false,
        };
        match self
            .subject
            .body
            .ancestors(at)
            .find(|&outer| is_target(outer))
        {
            Some(target)
                if target < self.subject.expr || target == self.subject.expr && !breaks =>
            {
                self.jumps
                    .extend(states.into_iter().map(|state| (label, breaks, state)))
            }
            _ => drop(self.end(Exit::Leave(at), states)),
        }
        Vec::new()
    }

    /// The ways on which a condition holds, and those on which it does not.
    pub fn branch(&mut self, condition: ExprId, states: States) -> (States, States) {
        let (mut holds, mut fails) = (Vec::new(), Vec::new());
        for state in self.eval(condition, states) {
            match state.value {
                Known::Bool(true) => holds.push(state),
                Known::Bool(false) => fails.push(state),
                _ => {
                    holds.push(state.clone());
                    fails.push(state);
                }
            }
        }
        (holds, fails)
    }

    pub fn eval_all(&mut self, exprs: &[ExprId], states: States) -> States {
        let states = exprs
            .iter()
            .fold(states, |states, &expr| self.eval(expr, states));
        valued(states, &Known::Nothing)
    }

    pub fn eval(&mut self, id: ExprId, mut states: States) -> States {
        if states.is_empty() {
            return states;
        }
        let offset = (id.0 - self.subject.body.extent(self.subject.expr).start().0) as usize;
        states
            .iter_mut()
            .for_each(|state| state.visited.insert(offset));
        let mut states = self.compute(id, states);
        let may_be_constant = matches!(
            self.subject.body[id],
            Expr::Local(_)
                | Expr::Path(_)
                | Expr::Field(..)
                | Expr::Method { .. }
                | Expr::Call { .. }
        );
        if let Some(constants) = self
            .constants
            .filter(|_| may_be_constant && states.iter().any(|state| state.value == Known::Nothing))
            && let Some(number) = constants(id)
        {
            states = valued(states, &Known::Integer(number));
        }
        if states.len() > 1 {
            merge(states)
        } else {
            states
        }
    }

    fn compute(&mut self, id: ExprId, mut states: States) -> States {
        let body = self.subject.body;
        match &body[id] {
            Expr::Integer(number) => valued(states, &Known::Integer((*number).into())),
            Expr::Bool(value) => valued(states, &Known::Bool(*value)),
            Expr::Local(local) => map(states, |state| state.local(*local)),
            Expr::Path(path)
                if path.name().starts_with(char::is_uppercase)
                    && !path.name().chars().all(|letter| !letter.is_lowercase()) =>
            {
                valued(states, &Known::variant(&path.name(), Known::Nothing))
            }
            Expr::Call { .. } | Expr::Method { .. } => self.call(id, states),
            Expr::Macro {
                name, arguments, ..
            } => {
                let states = self.eval_all(arguments, states);
                match name.as_str() {
                    _ if never_returns(*name) => self.end(Exit::Panic, states),
                    "ensure" | "assert" => self.require(id, arguments.first().copied(), states),
                    _ => states,
                }
            }
            Expr::Ref { mutable: true, to } => {
                let mut states = self.eval(*to, states);
                if let Expr::Local(local) = body[*to] {
                    states
                        .iter_mut()
                        .for_each(|state| state.set(local, Known::Nothing));
                }
                states
            }
            Expr::Await(inner)
            | Expr::Ref { to: inner, .. }
            | Expr::Deref(inner)
            | Expr::Cast(inner, _) => self.eval(*inner, states),
            Expr::Try(inner) => {
                let is_residual = |state: &State| matches!(state.value, Known::Variant(name, _) if name == "Err" || name == "None");
                let (leaving, staying) =
                    self.eval(*inner, states).into_iter().partition(is_residual);
                self.end(Exit::Leave(id), leaving);
                map(staying, |state| {
                    if let Known::Variant(_, inner) = &state.value {
                        (**inner).clone()
                    } else {
                        Known::Nothing
                    }
                })
            }
            Expr::Not(operand) => map(self.eval(*operand, states), |state| {
                if let Known::Bool(value) = state.value {
                    Known::Bool(!value)
                } else {
                    Known::Nothing
                }
            }),
            &Expr::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let (holds, fails) = self.branch(left, states);
                let (decided, open) = if operator == Operator::Or {
                    (holds, fails)
                } else {
                    (fails, holds)
                };
                let mut states = valued(decided, &Known::Bool(operator == Operator::Or));
                states.extend(self.eval(right, open));
                states
            }
            &Expr::Binary(operator, left, right) => {
                let states = self.operate(operator, left, right, states);
                self.comparison(id, states)
            }
            &Expr::Assign {
                target,
                operator,
                value,
            } => {
                states = match operator {
                    Some(operator) => self.operate(operator, target, value, states),
                    None => self.eval(value, states),
                };
                for state in &mut states {
                    let assigned = take(&mut state.value);
                    match (&body[target], body.base_local(target)) {
                        (Expr::Local(local), _) => state.set(*local, assigned),
                        (Expr::Tuple(targets), _) => targets
                            .iter()
                            .filter_map(|&target| body.base_local(target))
                            .for_each(|local| state.set(local, Known::Nothing)),
                        (_, Some(local)) => state.set(local, Known::Nothing),
                        _ => {}
                    }
                }
                states
            }
            Expr::Block(block) => self.block(id, block, states),
            Expr::Bind(bind) => match (bind.value, bind.otherwise) {
                (None, _) => states,
                (Some(value), None) => self
                    .eval(value, states)
                    .into_iter()
                    .map(|state| bound(&bind.pattern, state))
                    .collect(),
                (Some(value), Some(otherwise)) => {
                    let (matched, unmatched) = self.test_pattern(value, &bind.pattern, states);
                    self.eval(otherwise, unmatched);
                    matched
                }
            },
            Expr::Let(pattern, value) => {
                let (matched, unmatched) = self.test_pattern(*value, pattern, states);
                valued(matched, &Known::Bool(true))
                    .into_iter()
                    .chain(valued(unmatched, &Known::Bool(false)))
                    .collect()
            }
            &Expr::If {
                condition,
                then,
                otherwise,
            } => {
                let (holds, fails) = self.branch(condition, states);
                let mut states = self.eval(then, holds);
                states.extend(match otherwise {
                    Some(otherwise) => self.eval(otherwise, fails),
                    None => valued(fails, &Known::Nothing),
                });
                self.leave_scope(id, states)
            }
            Expr::Match(scrutinee, arms) => {
                let states = self.matching(*scrutinee, arms, states);
                self.leave_scope(id, states)
            }
            Expr::Select(arms) => {
                let states = arms
                    .iter()
                    .fold(states, |states, (future, _)| self.eval(*future, states));
                let states = valued(states, &Known::Nothing);
                arms.iter()
                    .flat_map(|(_, arm)| self.eval(arm.body, states.clone()))
                    .collect()
            }
            Expr::Loop(inner) => self.inner_loop(id, inner, states),
            &Expr::Break(label, value) => {
                let states = if let Some(value) = value {
                    self.eval(value, states)
                } else {
                    valued(states, &Known::Nothing)
                };
                self.jump(id, label, true, states)
            }
            &Expr::Continue(label) => self.jump(id, label, false, states),
            Expr::Return(value) => {
                let states = self.eval_all(value.as_slice(), states);
                self.end(Exit::Leave(id), states)
            }
            // What these return is their own affair, but an async block's calls are this pass's.
            Expr::Closure(_) | Expr::Async(_) => {
                let first = body.extent(self.subject.expr).start().0;
                let inside = (body.extent(id).start().0 - first) as usize..(id.0 - first) as usize;
                states
                    .iter_mut()
                    .filter(|_| matches!(body[id], Expr::Async(_)))
                    .for_each(|state| state.visited.insert_range(inside.clone()));
                valued(self.forget_assigned(id, states), &Known::Nothing)
            }
            Expr::Struct { path, .. } => valued(
                self.eval_all(&body.children(id), states),
                &Known::variant(&path.name(), Known::Nothing),
            ),
            _ => self.eval_all(&body.children(id), states),
        }
    }

    /// `ensure!` and `assert!` leave unless their condition holds.
    fn require(&mut self, at: ExprId, condition: Option<ExprId>, states: States) -> States {
        let Some(condition) = condition else {
            return states;
        };
        let (holds, fails) = self.branch(condition, states);
        self.end(
            if self
                .subject
                .body
                .name(at)
                .is_some_and(|name| name == "ensure")
            {
                Exit::Leave(at)
            } else {
                Exit::Panic
            },
            fails,
        );
        holds
    }

    pub fn operate(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        states: States,
    ) -> States {
        let (comparison, mut states) = (right, self.eval(left, states));
        states
            .iter_mut()
            .for_each(|state| state.operands.push(take(&mut state.value)));
        let mut states = self.eval(right, states);
        for state in &mut states {
            state.value = match (state.operands.pop(), &state.value) {
                (Some(Known::Integer(left)), &Known::Integer(right)) => {
                    self.distances.extend(
                        (operator != Operator::Add).then_some((comparison, (left - right).abs())),
                    );
                    arithmetic(operator, left, right)
                }
                _ => Known::Nothing,
            };
        }
        states
    }

    fn block(&mut self, id: ExprId, block: &Block, states: States) -> States {
        let mut states = block.statements.iter().fold(states, |states, &statement| {
            let states = self.eval(statement, states);
            merge(valued(states, &Known::Nothing))
        });
        states = match block.tail {
            Some(tail) => self.eval(tail, states),
            None => valued(states, &Known::Nothing),
        };
        states.extend(
            block
                .label
                .into_iter()
                .flat_map(|label| self.landing(label, true)),
        );
        self.leave_scope(id, states)
    }

    fn leave_scope(&self, scope: ExprId, mut states: States) -> States {
        let body = self.subject.body;
        let is_inside = |local: LocalId, _: &Known| matches!(body[local].origin, Origin::Pattern(origin) if body.contains(scope, origin));
        states.iter_mut().for_each(|state| state.forget(is_inside));
        states
    }

    fn forget_assigned(&self, scope: ExprId, mut states: States) -> States {
        for (_, expr) in self.subject.body.within(scope) {
            if let Expr::Assign { target, .. } = *expr
                && let Some(local) = self.subject.body.base_local(target)
            {
                states
                    .iter_mut()
                    .for_each(|state| state.set(local, Known::Nothing));
            }
        }
        states
    }

    /// An inner loop is taken to run once or, unless it has no other end, not at all.
    fn inner_loop(&mut self, id: ExprId, inner: &Loop, states: States) -> States {
        let states = self.forget_assigned(id, states);
        let (entering, mut after) = match inner.head {
            Head::Forever => (states, Vec::new()),
            Head::While(condition) => self.branch(condition, states),
            Head::For(_, source) => {
                let states = self.eval(source, states);
                (states.clone(), states)
            }
        };
        let mut finished = self.eval(inner.body, entering);
        finished.extend(self.landing(inner.label, false));
        if !matches!(inner.head, Head::Forever) {
            after.extend(finished);
        }
        let mut after = valued(after, &Known::Nothing);
        after.extend(self.landing(inner.label, true));
        self.leave_scope(id, after)
    }

    fn matching(&mut self, scrutinee: ExprId, arms: &[Arm], states: States) -> States {
        let patterns: Vec<_> = arms.iter().map(|arm| &arm.pattern).collect();
        let mut pending = self.split(scrutinee, &patterns, states);
        let mut done = Vec::new();
        for arm in arms {
            let mut entering;
            (entering, pending) = self.sort(&arm.pattern, pending);
            if let Some(guard) = arm.guard {
                entering
                    .iter_mut()
                    .for_each(|state| state.operands.push(state.value.clone()));
                let (mut holds, mut fails) = self.branch(guard, entering);
                holds
                    .iter_mut()
                    .chain(&mut fails)
                    .for_each(|state| state.value = state.operands.pop().unwrap_or_default());
                fails
                    .iter_mut()
                    .for_each(|state| (state.is_benign, state.is_refusal) = (false, false));
                pending = merge(pending.into_iter().chain(fails).collect());
                entering = holds;
            }
            done.extend(self.eval(arm.body, entering));
        }
        done
    }

    fn test_pattern(
        &mut self,
        scrutinee: ExprId,
        pattern: &Pat,
        states: States,
    ) -> (States, States) {
        let states = self.split(scrutinee, &[pattern], states);
        self.sort(pattern, states)
    }
}

/// Gives the pattern's locals what is known of their parts of the value.
pub(super) fn bound(pattern: &Pat, mut state: State) -> State {
    fn bind(pattern: &Pat, value: &Known, state: &mut State) {
        match (pattern, value) {
            (Pat::Bind(local, inner), _) => {
                state.set(*local, value.clone());
                inner.iter().for_each(|inner| bind(inner, value, state));
            }
            (Pat::Typed(inner, _) | Pat::Ref(inner), _) => bind(inner, value, state),
            (Pat::Variant(_, fields), Known::Variant(_, inner)) if fields.len() == 1 => {
                bind(&fields[0].1, inner, state)
            }
            _ => {}
        }
    }
    bind(pattern, &state.value.clone(), &mut state);
    state
}

pub(super) fn valued(states: States, value: &Known) -> States {
    map(states, |_| value.clone())
}

pub(super) fn map(mut states: States, value: impl Fn(&State) -> Known) -> States {
    states
        .iter_mut()
        .for_each(|state| state.value = value(state));
    states
}

fn arithmetic(operator: Operator, left: i128, right: i128) -> Known {
    let number = |result: Option<i128>| result.map_or(Known::Nothing, Known::Integer);
    match operator {
        Operator::Equal => Known::Bool(left == right),
        Operator::NotEqual => Known::Bool(left != right),
        Operator::Less => Known::Bool(left < right),
        Operator::LessOrEqual => Known::Bool(left <= right),
        Operator::Greater => Known::Bool(left > right),
        Operator::GreaterOrEqual => Known::Bool(left >= right),
        Operator::Add => number(
            left.checked_add(right)
                .filter(|sum| sum.unsigned_abs() < 1 << 100),
        ),
        Operator::Subtract => number(
            left.checked_sub(right)
                .filter(|difference| difference.unsigned_abs() < 1 << 100),
        ),
        _ => Known::Nothing,
    }
}
