//! The patterns and tests that tell a failure from a success.

use super::pass::{Pass, States, bound, map, valued};
use super::state::{Exit, Known, State};
use crate::lower::tree::{Expr, ExprId, Operator, Pat};
use crate::lower::{Name, failures};

/// The variants of one type, for those whose patterns say which is which.
const FAMILIES: [[&str; 2]; 4] = [
    ["Ok", "Err"],
    ["Break", "Continue"],
    ["Some", "None"],
    ["Ready", "Pending"],
];

/// Errors that ask for the call to be made later or under another name. Nothing has gone wrong.
const BENIGN: [&str; 14] = [
    "AddrInUse",
    "AlreadyExists",
    "EAGAIN",
    "EEXIST",
    "EINTR",
    "EWOULDBLOCK",
    "Empty",
    "Incomplete",
    "Interrupted",
    "Lagged",
    "NotReady",
    "Pending",
    "WantRead",
    "WouldBlock",
];

/// Methods that keep a result's variant.
const KEEPS_VARIANT: [&str; 13] = [
    "as_mut",
    "as_ref",
    "clone",
    "context",
    "inspect",
    "inspect_err",
    "into",
    "into_diagnostic",
    "map",
    "map_err",
    "with_context",
    "wrap_err",
    "wrap_err_with",
];

fn alternatives<'p>(pattern: &'p Pat, out: &mut Vec<&'p Pat>) {
    match pattern {
        Pat::Or(choices) => choices.iter().for_each(|choice| alternatives(choice, out)),
        Pat::Bind(_, Some(inner)) | Pat::Ref(inner) | Pat::Typed(inner, _) => {
            alternatives(inner, out)
        }
        _ => out.push(pattern),
    }
}

/// The name that a pattern gives a variant or a status code.
fn name_of(pattern: &Pat) -> Option<Name> {
    match pattern {
        Pat::Variant(path, _) => Some(path.name()),
        Pat::Integer(code) if failures::is_failing_status(*code) => {
            Some(Name::new("SERVICE_UNAVAILABLE"))
        }
        _ => None,
    }
}

/// The forms that `value` can have as far as the patterns look, and whether each is a failure.
fn shapes(value: &Known, patterns: &[&Pat], is_outermost: bool) -> Vec<(Known, bool)> {
    let mut flat = Vec::new();
    patterns
        .iter()
        .for_each(|pattern| alternatives(pattern, &mut flat));
    let written: Vec<_> = flat.iter().filter_map(|pattern| name_of(pattern)).collect();
    let family = FAMILIES.iter().find(|family| {
        written.iter().all(|name| family.contains(&name.as_str())) && !written.is_empty()
    });
    let mut names: Vec<_> = match (value, family) {
        (Known::Variant(name, _), _) => vec![*name],
        (Known::Nothing, Some(family)) => family.iter().map(|name| Name::new(name)).collect(),
        (Known::Nothing, None) => written
            .iter()
            .copied()
            .filter(|name| failures::is_failing_variant(name))
            .collect(),
        _ => Vec::new(),
    };
    names.dedup();
    let mut all = Vec::new();
    for name in names {
        let inner = if let Known::Variant(_, inner) = value {
            (**inner).clone()
        } else {
            Known::Nothing
        };
        if failures::is_failing_variant(&name)
            || name == "Continue" && family.is_some() && is_outermost
        {
            all.push((Known::variant(&name, inner), true));
            continue;
        }
        let fields = flat.iter().filter_map(|pattern| match pattern {
            Pat::Variant(path, fields) if path.name() == name && fields.len() == 1 => {
                Some(&fields[0].1)
            }
            _ => None,
        });
        let inside = shapes(&inner, &fields.collect::<Vec<_>>(), false);
        all.extend(
            inside
                .into_iter()
                .map(|(inner, is_failure)| (Known::variant(&name, inner), is_failure)),
        );
    }
    if *value == Known::Nothing && family.is_none() && !all.is_empty() {
        all.push((Known::Other, false));
    }
    let tells_nothing = *value == Known::Nothing && all.iter().all(|(_, is_failure)| !is_failure);
    if all.is_empty() || tells_nothing {
        vec![(value.clone(), false)]
    } else {
        all
    }
}

/// Whether the pattern matches the value; `None` if it may.
fn fits(pattern: &Pat, value: &Known) -> Option<bool> {
    let all_of = |mut each: Box<dyn Iterator<Item = Option<bool>> + '_>| {
        each.try_fold(Some(true), |all, one| {
            if one == Some(false) {
                Err(())
            } else {
                Ok(all.and(one))
            }
        })
        .unwrap_or(Some(false))
    };
    match (pattern, value) {
        (Pat::Wild | Pat::Rest | Pat::Bind(_, None), _) => Some(true),
        (Pat::Bind(_, Some(inner)) | Pat::Ref(inner) | Pat::Typed(inner, _), _) => {
            fits(inner, value)
        }
        // A range of statuses, such as `500..=599`.
        (Pat::Or(range), Known::Other)
            if let [start @ Pat::Integer(_), Pat::Other] = &range[..] =>
        {
            fits(start, value)
        }
        (Pat::Or(choices), _) => all_of(Box::new(
            choices
                .iter()
                .map(|choice| fits(choice, value).map(|fits| !fits)),
        ))
        .map(|none| !none),
        (Pat::Tuple(elements), _) => all_of(Box::new(
            elements
                .iter()
                .map(|element| fits(element, &Known::Nothing)),
        )),
        (Pat::Bool(wanted), Known::Bool(given)) => Some(wanted == given),
        (Pat::Integer(wanted), Known::Integer(given)) => Some(i128::from(*wanted) == *given),
        (Pat::Variant(path, fields), Known::Variant(name, inner)) if path.name() == *name => {
            all_of(Box::new(fields.iter().map(|(_, field)| {
                fits(
                    field,
                    if fields.len() == 1 {
                        inner
                    } else {
                        &Known::Nothing
                    },
                )
            })))
        }
        (Pat::Integer(_), Known::Variant(name, _)) if name_of(pattern) == Some(*name) => None,
        (Pat::Variant(..) | Pat::Integer(_), Known::Variant(..)) => Some(false),
        (_, Known::Other)
            if name_of(pattern).is_some_and(|name| failures::is_failing_variant(&name)) =>
        {
            Some(false)
        }
        _ => None,
    }
}

impl Pass<'_> {
    fn note(&self, test: ExprId, is_failure: bool, was_unknown: bool, state: &mut State) {
        match state.failure {
            _ if !is_failure => state.has_passed |= self.watched == Some(test),
            None => state.failure = Some(test),
            Some(_) => state.failed_twice |= was_unknown,
        }
    }

    /// Evaluates a scrutinee, with one way for each form of it that the patterns tell apart.
    pub(super) fn split(&mut self, scrutinee: ExprId, patterns: &[&Pat], states: States) -> States {
        let body = self.subject.body;
        let local = std::iter::successors(Some(scrutinee), |&expr| match &body[expr] {
            Expr::Ref { to: inner, .. } | Expr::Deref(inner) => Some(*inner),
            Expr::Method {
                name, arguments, ..
            } if *name == "as_ref" || *name == "as_mut" => Some(arguments[0]),
            _ => None,
        });
        let local = local.last().and_then(|expr| {
            if let Expr::Local(local) = body[expr] {
                Some(local)
            } else {
                None
            }
        });
        let is_optional = patterns
            .iter()
            .any(|pattern| name_of(pattern).is_some_and(|name| name == "Some"));
        let part = std::iter::successors(Some(scrutinee), |&expr| match &body[expr] {
            Expr::Ref { to, .. } => Some(*to),
            Expr::Method {
                name, arguments, ..
            } if *name == "take" || *name == "as_ref" => Some(arguments[0]),
            _ => None,
        });
        let is_reply_error = |part: ExprId| {
            !matches!(body[part], Expr::Local(_))
                && body
                    .name(part)
                    .is_some_and(|name| failures::names_error(&name))
        };
        if is_optional
            && part.last().is_some_and(is_reply_error)
            && self.subject.is_from_a_call(scrutinee)
        {
            let states = self.eval(scrutinee, states);
            return map(self.ask(scrutinee, true, states), |state| {
                match state.value {
                    Known::Bool(is_error) => {
                        Known::variant(if is_error { "Some" } else { "None" }, Known::Nothing)
                    }
                    _ => Known::Nothing,
                }
            });
        }
        let mut split = Vec::new();
        for state in self.eval(scrutinee, states) {
            if let Known::Integer(number) = state.value {
                patterns.iter().for_each(|pattern| {
                    pattern.walk(&mut |part| {
                        self.distances.extend(if let Pat::Integer(wanted) = part {
                            Some((scrutinee, (number - i128::from(*wanted)).abs()))
                        } else {
                            None
                        })
                    })
                });
            }
            for (shape, is_failure) in shapes(&state.value, patterns, true) {
                let mut next = state.clone();
                self.note(scrutinee, is_failure, shape != state.value, &mut next);
                local
                    .into_iter()
                    .for_each(|local| next.set(local, shape.clone()));
                split.push(next.with(shape));
            }
        }
        split
    }

    /// The ways on which the pattern may match, with its locals bound, and those on which it may not.
    pub(super) fn sort(&self, pattern: &Pat, states: States) -> (States, States) {
        let (mut matched, mut unmatched) = (Vec::new(), Vec::new());
        for state in states {
            let verdict = fits(pattern, &state.value);
            if verdict != Some(false) {
                let mut entering = bound(pattern, state.clone());
                if entering.failure.is_some() {
                    entering.is_benign |= pattern.names_only(|name| BENIGN.contains(&name));
                    entering.is_refusal |= pattern.names_only(failures::names_refusal);
                }
                matched.push(entering);
            }
            if verdict != Some(true) {
                unmatched.push(state);
            }
        }
        (matched, unmatched)
    }

    pub(super) fn call(&mut self, id: ExprId, states: States) -> States {
        let body = self.subject.body;
        let (name, arguments) = (body.name(id).unwrap_or_default(), body.arguments(id));
        let is_method = matches!(body[id], Expr::Method { .. });
        let variant = |name: &str| {
            Pat::Variant(
                Box::new(crate::lower::facts::Path::of(
                    [Name::new(name)],
                    Default::default(),
                )),
                Vec::new(),
            )
        };
        let is = |state: &State, name: &str| matches!(state.value, Known::Variant(own, _) if own == name);
        match (name.as_str(), arguments) {
            (
                "is_ok" | "is_err" | "is_break" | "is_continue" | "is_some" | "is_none",
                &[subject],
            ) if is_method => {
                let wanted = name[3..4].to_uppercase() + &name[4..];
                let states = self.split(subject, &[&variant(&wanted)], states);
                map(states, |state| {
                    if matches!(state.value, Known::Variant(..)) {
                        Known::Bool(is(state, &wanted))
                    } else {
                        Known::Nothing
                    }
                })
            }
            ("is_ok_and" | "is_err_and", &[subject, _]) if is_method => {
                let wanted = if name == "is_ok_and" { "Ok" } else { "Err" };
                map(self.split(subject, &[&variant(wanted)], states), |state| {
                    if is(state, wanted) {
                        Known::Nothing
                    } else {
                        Known::Bool(false)
                    }
                })
            }
            ("ok" | "err", &[subject]) if is_method => {
                let wanted = if name == "ok" { "Ok" } else { "Err" };
                map(self.split(subject, &[&variant(wanted)], states), |state| {
                    Known::variant(
                        if is(state, wanted) { "Some" } else { "None" },
                        Known::Nothing,
                    )
                })
            }
            (_, &[subject, ..]) if is_method && KEEPS_VARIANT.contains(&name.as_str()) => {
                let states = self.eval(subject, states);
                let states = arguments[1..]
                    .iter()
                    .filter(|&&argument| matches!(body[argument], Expr::Closure(_)))
                    .fold(states, |states, &closure| self.visit(closure, states));
                map(states, |state| match &state.value {
                    Known::Variant(variant, _) if name == "map" => {
                        Known::variant(variant, Known::Nothing)
                    }
                    other => other.clone(),
                })
            }
            ("saturating_add" | "wrapping_add", &[left, right]) => {
                self.operate(Operator::Add, left, right, states)
            }
            ("saturating_sub" | "checked_sub", &[left, right]) => map(
                self.operate(Operator::Subtract, left, right, states),
                |state| match state.value {
                    Known::Integer(number) if name == "saturating_sub" => {
                        Known::Integer(number.max(0))
                    }
                    Known::Integer(number) if number < 0 => Known::variant("None", Known::Nothing),
                    Known::Integer(number) => Known::variant("Some", Known::Integer(number)),
                    _ => Known::Nothing,
                },
            ),
            ("exit" | "abort", _) if !is_method => {
                let states = self.eval_all(arguments, states);
                self.end(Exit::Panic, states)
            }
            (_, &[only]) if !is_method && name.starts_with(char::is_uppercase) => {
                map(self.eval(only, states), |state| {
                    Known::variant(&name, state.value.clone())
                })
            }
            _ => {
                let mut states = self.eval_all(&body.children(id), states);
                // A method may change its receiver.
                if let Some(&Expr::Local(local)) = arguments
                    .first()
                    .filter(|_| is_method)
                    .map(|&receiver| &body[receiver])
                    && body[local].mutable
                {
                    states.iter_mut().for_each(|state| {
                        state.forget(|each, known| {
                            each == local && !matches!(known, Known::Integer(_))
                        })
                    });
                }
                match self.failing_answer(id, name) {
                    Some(answer) => self.ask(id, answer, states),
                    None if arguments
                        .iter()
                        .any(|&argument| self.subject.is_judged_elsewhere(argument)) =>
                    {
                        // Whatever judges a result that the loop returns is taken to accept a success.
                        let (failed, succeeded) = self
                            .ask(id, true, states)
                            .into_iter()
                            .partition(|state| state.failure.is_some());
                        self.end(Exit::Leave(id), succeeded);
                        valued(failed, &Known::Nothing)
                    }
                    None if !is_method && name.starts_with(char::is_uppercase) => {
                        valued(states, &Known::variant(&name, Known::Nothing))
                    }
                    None => states,
                }
            }
        }
    }

    /// Evaluates an expression for its effects, and keeps the value that each way had.
    fn visit(&mut self, expr: ExprId, mut states: States) -> States {
        states
            .iter_mut()
            .for_each(|state| state.operands.push(state.value.clone()));
        let mut states = self.eval(expr, states);
        states
            .iter_mut()
            .for_each(|state| state.value = state.operands.pop().unwrap_or_default());
        states
    }

    /// For a question about a result of this pass, the answer that means failure.
    fn failing_answer(&self, call: ExprId, name: Name) -> Option<bool> {
        let subject = self.subject;
        let arguments = subject.body.arguments(call);
        let is_about = |test: fn(&str) -> bool| {
            arguments.first().is_some_and(|&receiver| {
                subject
                    .body
                    .within(receiver)
                    .any(|(id, _)| subject.body.name(id).is_some_and(|name| test(&name)))
            })
        };
        let answer = if name == "is_empty" {
            is_about(failures::names_leftovers).then_some(false)
        } else {
            failures::failing_answer(&name)
        }?;
        arguments
            .iter()
            .any(|&argument| subject.is_from_a_call(argument))
            .then_some(answer)
    }

    /// Splits the ways that have not failed yet on a test whose `failing` answer means failure.
    fn ask(&self, test: ExprId, failing: bool, states: States) -> States {
        let mut split = Vec::new();
        for state in states {
            if state.failure.is_some() || state.value != Known::Nothing {
                split.push(state);
                continue;
            }
            for answer in [failing, !failing] {
                let mut next = state.clone().with(Known::Bool(answer));
                self.note(test, answer == failing, true, &mut next);
                split.push(next);
            }
        }
        split
    }

    /// Reads `status == TOO_MANY_REQUESTS` as a test, and `kind == WouldBlock` as benign.
    pub(super) fn comparison(&self, id: ExprId, states: States) -> States {
        let body = self.subject.body;
        let &Expr::Binary(operator, left, right) = &body[id] else {
            return states;
        };
        let equal = match operator {
            Operator::Equal | Operator::GreaterOrEqual => true,
            Operator::NotEqual | Operator::Less => false,
            _ => return states,
        };
        let sides = || [left, right].into_iter().flat_map(|side| body.within(side));
        let has_name = |test: &dyn Fn(&str) -> bool| {
            sides().any(|(id, _)| body.name(id).is_some_and(|name| test(&name)))
        };
        if has_name(&|name| BENIGN.contains(&name)) {
            let both = |state: State| {
                [State::clone(&state).with(Known::Bool(!equal)), {
                    let mut benign = state.with(Known::Bool(equal));
                    benign.is_benign |= benign.failure.is_some();
                    benign
                }]
            };
            return states.into_iter().flat_map(both).collect();
        }
        let is_code = matches!(body[right], Expr::Integer(code) if failures::is_failing_status(code))
            && has_name(&|name| name.contains("status") || name.contains("code"));
        let is_failure = is_code
            || matches!(&body[right], Expr::Path(path) if failures::is_failing_variant(&path.name()))
                && matches!(operator, Operator::Equal | Operator::NotEqual);
        if is_failure && self.subject.is_from_a_call(left) {
            self.ask(id, equal, states)
        } else {
            states
        }
    }
}
