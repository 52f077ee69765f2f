//! The count of a client or a library's call, from what is set wherever it can have been built.

mod runaway;
mod search;

use rustc_hash::FxHashMap;

use super::{Basis, Form, Reading, Site};
use crate::analysis::{Attempts, Doubt};
use crate::catalogue::Entry;
use crate::graph::{Call, CallGraph, MAX_STEPS, Reach, Tracer, Value};
use crate::lower::Pos;
use crate::lower::tree::{Expr, ExprId};
use crate::resolve::infer::Target;
use crate::resolve::names::FnId;

/// What one way of building the value comes to.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Set(Attempts, FnId, Pos),
    /// It is built here, and nothing sets the count.
    Default(Attempts, FnId, Pos),
    Unseen,
}

struct Search<'a> {
    tracer: Tracer<'a>,
    entry: &'a Entry,
    /// The call being read; all of its arguments but the operation can configure it.
    site: Call,
    known: FxHashMap<Value, Vec<Outcome>>,
    /// How many values may be looked at.
    budget: usize,
    has_met_layer: bool,
}

/// `None` if it is no owner or, when it is read again along some calls, if those do not settle it.
pub fn read(
    graph: &CallGraph,
    entry: &Entry,
    site: &Site<'_>,
    function: FnId,
    frames: &[Call],
    reach: Reach<'_>,
) -> Option<Reading> {
    let program = &graph.program;
    let body = program.body(function);
    // A client is read once, but read again for each owner that reaches it.
    let is_reread = matches!(reach, Reach::Along(_));
    let mut search = Search {
        tracer: Tracer::new(graph, reach),
        entry,
        site: Call {
            function,
            expr: site.expr,
        },
        known: FxHashMap::default(),
        has_met_layer: false,
        budget: if is_reread { MAX_STEPS / 16 } else { MAX_STEPS },
    };
    let at_site = Value::within(frames, function, site.expr);
    // Settings can follow the call, as in `retry_fn(f).retries(3)`.
    let is_receiver = |inner: ExprId| {
        body.parent(inner).filter(|&outer| {
            matches!(body[outer], Expr::Method { .. })
                && body.arguments(outer)[0] == inner
                && matches!(
                    program.inference(function).target(outer),
                    Some(Target::Foreign(None))
                )
        })
    };
    let last = std::iter::successors(Some(site.expr), |&inner| is_receiver(inner))
        .last()
        .unwrap_or(site.expr);
    let outcomes = match entry.settings.is_empty() && entry.defaults.is_empty() {
        true => vec![Outcome::Default(entry.attempts, function, site.pos)],
        false => search.outcomes(&at_site.beside(last)),
    };

    if is_reread && search.known.len() > search.budget {
        return None;
    }

    let is_library = entry.operation.is_some();
    let count = |outcome: &Outcome| match *outcome {
        Outcome::Set(attempts, ..) | Outcome::Default(attempts, ..) => attempts,
        // Whoever supplies a schedule chooses its length.
        Outcome::Unseen if is_library => Attempts::Unknown,
        Outcome::Unseen => entry.attempts,
    };
    let retrying: Vec<_> = outcomes
        .iter()
        .filter(|outcome| count(outcome) != Attempts::Limited(1))
        .collect();
    if entry.attempts == Attempts::Limited(1)
        && !(search.has_met_layer && has_setting(&outcomes))
        && !entry.layers.is_empty()
    {
        return is_reread.then(|| Reading::new(entry.attempts, String::new()));
    }
    let decisive = retrying
        .iter()
        .copied()
        .max_by_key(|outcome| (count(outcome).rank(), **outcome != Outcome::Unseen))
        .or(outcomes.first())
        .unwrap_or(&Outcome::Unseen);
    let attempts = match count(decisive) {
        // Another way of building it has a limit, so this may not be the one in use.
        Attempts::Unbounded
            if outcomes
                .iter()
                .any(|outcome| count(outcome) != Attempts::Unbounded) =>
        {
            Attempts::Unknown
        }
        attempts => attempts,
    };
    let name = &entry.name;
    let mut reading = Reading::new(
        attempts,
        match decisive {
            Outcome::Set(Attempts::Limited(1), ..) => {
                format!("{name}, with its retries turned off")
            }
            Outcome::Set(Attempts::Unknown, ..) => {
                format!("{name}, with a limit that cannot be read")
            }
            Outcome::Set(..) => format!("{name}, with a count set where it is built"),
            Outcome::Default(..) => format!("{name}, by default"),
            Outcome::Unseen => format!("{name}, whose settings are out of sight"),
        },
    );
    reading.basis = match decisive {
        Outcome::Set(..) => Basis::Setting,
        Outcome::Default(..) => Basis::Code,
        Outcome::Unseen => Basis::Assumption,
    };
    let own_place = program.place(function, site.pos);
    let ordered = retrying
        .iter()
        .copied()
        .filter(|outcome| *outcome != decisive)
        .chain([decisive]);
    for outcome in ordered {
        if let Outcome::Set(_, function, pos) | Outcome::Default(_, function, pos) = *outcome {
            reading
                .origins
                .extend(Some(program.place(function, pos)).filter(|place| *place != own_place));
        }
    }
    let reason = match retrying.iter().all(|outcome| **outcome == Outcome::Unseen) {
        _ if retrying.is_empty() || is_library => None,
        true => Some(
            "where this client is built is out of sight, and its retries may be turned off there",
        ),
        false if retrying.len() < outcomes.len() => {
            Some("this client is built in several places, and not all of them retry")
        }
        false => None,
    };
    reading.doubt = reason
        .filter(|_| matches!(site.form, Form::Call(..)))
        .map(|reason| Doubt {
            place: own_place,
            reason: reason.to_owned(),
        });
    reading.runaway_waits = entry
        .powers
        .as_ref()
        .and_then(|powers| search.runaway(powers, &at_site, attempts));
    Some(reading)
}

fn has_setting(outcomes: &[Outcome]) -> bool {
    outcomes
        .iter()
        .any(|outcome| matches!(outcome, Outcome::Set(..)))
}
