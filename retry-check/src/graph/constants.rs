//! Reads the numbers that the code fixes. What it does not fix is unknown, never guessed.

use std::cell::Cell;
use std::time::Duration;

use super::flow::MAX_STEPS;
use super::{CallGraph, Reach, Tracer, Value};
use crate::lower::tree::{Expr, Operator};
use crate::resolve::types::Kind;

struct Evaluator<'g> {
    tracer: Tracer<'g>,
    fuel: Cell<usize>,
}

impl CallGraph {
    /// The value of a whole number, or a duration's nanoseconds, if every way to it agrees.
    pub fn number(&self, value: Value) -> Option<u128> {
        Evaluator {
            tracer: Tracer::new(self, Reach::Frames),
            fuel: Cell::new(MAX_STEPS / 16),
        }
        .number(value)
    }

    pub fn duration(&self, value: Value) -> Option<Duration> {
        self.number(value)
            .and_then(|nanoseconds| nanoseconds.try_into().ok())
            .map(Duration::from_nanos)
    }

    /// The one expression that makes the value, if there is just one.
    pub fn only_origin(&self, value: Value) -> Option<Value> {
        let tracer = Tracer::new(self, Reach::Frames);
        let mut origins = tracer.origins(value);
        origins.next()?.filter(|_| origins.next().is_none())
    }
}

impl Evaluator<'_> {
    fn number(&self, value: Value) -> Option<u128> {
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        let mut numbers = self
            .tracer
            .origins(value)
            .map(|origin| self.of_origin(&origin?));
        let first = numbers.next()??;
        numbers.all(|other| other == Some(first)).then_some(first)
    }

    fn of_origin(&self, origin: &Value) -> Option<u128> {
        let program = &self.tracer.graph.program;
        let body = program.body(origin.function);
        let operand = |expr| self.number(origin.beside(expr));
        let argument = |index: usize| operand(*body.arguments(origin.expr).get(index)?);
        let name = match &body[origin.expr] {
            Expr::Integer(number) => return Some(u128::from(*number)),
            Expr::Text(text) => return text.parse().ok(),
            &Expr::Binary(operator, left, right) => {
                return arithmetic(operator, operand(left)?, operand(right)?);
            }
            Expr::Path(_) => {
                let Kind::ForeignValue(constant) =
                    program.inference(origin.function).ty(origin.expr).kind()
                else {
                    return None;
                };
                return match (constant.parent.as_str(), constant.name.as_str()) {
                    ("u8", "MAX") => Some(u8::MAX.into()),
                    ("u16", "MAX") => Some(u16::MAX.into()),
                    (_, "MAX") if constant.krate == "std" => Some(u64::MAX.into()),
                    ("Duration", "ZERO") => Some(0),
                    _ => None,
                };
            }
            _ => program.foreign_name(origin.function, origin.expr)?,
        };
        let scaled = |nanoseconds: u128| argument(0)?.checked_mul(nanoseconds);
        match name.as_str() {
            "from_hours" => scaled(3_600_000_000_000),
            "from_mins" => scaled(60_000_000_000),
            "from_secs" => scaled(1_000_000_000),
            "from_millis" => scaled(1_000_000),
            "from_micros" => scaled(1_000),
            "from_nanos" | "into" | "try_into" | "unwrap" | "expect" => argument(0),
            "from" | "try_from" | "new" | "get" if self.is_integer_conversion(origin) => {
                argument(0)
            }
            "min" => Some(argument(0)?.min(argument(1)?)),
            "max" => Some(argument(0)?.max(argument(1)?)),
            "saturating_add" => argument(0)?.checked_add(argument(1)?),
            "saturating_sub" => Some(argument(0)?.saturating_sub(argument(1)?)),
            "len" => {
                let list = self
                    .tracer
                    .graph
                    .only_origin(origin.beside(*body.arguments(origin.expr).first()?))?;
                if let Expr::Array(elements) = &program.body(list.function)[list.expr] {
                    Some(elements.len() as u128)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// Whether a call of one argument belongs to an integer type, `NonZero` ones included.
    fn is_integer_conversion(&self, call: &Value) -> bool {
        let program = &self.tracer.graph.program;
        let Kind::Derived(lineage) = program.inference(call.function).ty(call.expr).kind() else {
            return false;
        };
        let ty = lineage.root.name;
        lineage.root.krate == "std"
            && (ty.starts_with("NonZero") || ty.starts_with(['u', 'i']))
            && program.body(call.function).arguments(call.expr).len() == 1
    }
}

fn arithmetic(operator: Operator, left: u128, right: u128) -> Option<u128> {
    match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Divide => left.checked_div(right),
        _ => None,
    }
}
