//! Follows a client or a schedule back to where it is built, to read the count that is set there.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::catalogued::any_matches;
use super::{Form, Reading, Site};
use crate::analysis::{Attempts, Doubt};
use crate::catalogue::{Argument, CallPattern, Count, Entry, Powers};
use crate::glob::glob_matches;
use crate::graph::{Call, CallGraph, MAX_STEPS, Reach, Source, Tracer, Value};
use crate::lower::tree::{Body, Expr, ExprId, LocalId};
use crate::lower::{Name, Pos};
use crate::resolve::infer::Target;
use crate::resolve::names::FnId;
use crate::resolve::types::Kind;

/// A schedule runs away if its base is at least this, and a wait within its attempts this long.
const RUNAWAY_BASE: u128 = 10;
const RUNAWAY_WAIT: Duration = Duration::from_secs(60);

/// What one way of building the value comes to.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Set(Attempts, FnId, Pos),
    /// It is built here, and nothing sets the count.
    Default(FnId, Pos),
    Unseen,
}

struct Search<'a> {
    tracer: Tracer<'a>,
    entry: &'a Entry,
    /// The call being read; all of its arguments but the operation can configure it.
    site: Call,
    known: FxHashMap<Value, Vec<Outcome>>,
}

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
    let mut search = Search {
        tracer: Tracer::new(graph, reach),
        entry,
        site: Call {
            function,
            expr: site.expr,
        },
        known: FxHashMap::default(),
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
    let outcomes = search.outcomes(&at_site.beside(last));

    let is_library = entry.operation.is_some();
    let count = |outcome: &Outcome| match *outcome {
        Outcome::Set(attempts, ..) => attempts,
        // Whoever supplies a schedule chooses its length.
        Outcome::Unseen if is_library => Attempts::Unknown,
        Outcome::Default(..) | Outcome::Unseen => entry.attempts,
    };
    let retrying: Vec<_> = outcomes
        .iter()
        .filter(|outcome| count(outcome) != Attempts::Limited(1))
        .collect();
    let is_set = |outcome: &Outcome| matches!(outcome, Outcome::Set(..));
    if entry.attempts == Attempts::Limited(1)
        && !outcomes.iter().any(is_set)
        && !entry.layers.is_empty()
    {
        return None;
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
    let own_place = program.place(function, site.pos);
    let ordered = retrying
        .iter()
        .copied()
        .filter(|outcome| *outcome != decisive)
        .chain([decisive]);
    for outcome in ordered {
        if let Outcome::Set(_, function, pos) | Outcome::Default(function, pos) = *outcome {
            reading
                .origins
                .extend(Some(program.place(function, pos)).filter(|place| *place != own_place));
        }
    }
    let reason = match retrying.iter().all(|outcome| **outcome == Outcome::Unseen) {
        _ if retrying.is_empty() || is_library || entry.settings.is_empty() => None,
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

/// A call, path or field as a pattern sees it.
struct Use<'b> {
    holder: Name,
    name: Name,
    /// Without a method's receiver.
    arguments: &'b [ExprId],
    pos: Pos,
}

impl<'a> Search<'a> {
    fn outcomes(&mut self, value: &Value) -> Vec<Outcome> {
        if let Some(known) = self.known.get(value) {
            return known.clone();
        }
        if self.known.len() > MAX_STEPS {
            return vec![Outcome::Unseen];
        }
        self.known.insert(value.clone(), Vec::new());
        let mut outcomes = Vec::new();
        for outcome in self.search(value) {
            if !outcomes.contains(&outcome) {
                outcomes.push(outcome);
            }
        }
        self.known.insert(value.clone(), outcomes.clone());
        outcomes
    }

    fn search(&mut self, value: &Value) -> Vec<Outcome> {
        let body = self.body(value);
        let mut found = Vec::new();
        if value.is_whole() {
            if let Some(set) = self
                .use_at(value)
                .and_then(|used| self.setting(value, &used))
            {
                return set;
            }
            if let Expr::Local(local) = body[value.expr]
                && self.changes(value, local, &mut found)
            {
                return found;
            }
            if let (Some(_), Expr::Array(waits)) = (self.entry.operation, &body[value.expr]) {
                return vec![Outcome::Set(
                    Attempts::of(waits.len() as u128 + 1),
                    self.site.function,
                    self.site_pos(),
                )];
            }
        }
        let is_site = Call {
            function: value.function,
            expr: value.expr,
        } == self.site;
        match if is_site {
            Source::Origin
        } else {
            self.tracer.step(value)
        } {
            Source::From(sources) => sources
                .iter()
                .for_each(|source| found.extend(self.outcomes(source))),
            Source::Origin => found.extend(self.of_origin(value, is_site)),
            Source::Unseen => found.push(Outcome::Unseen),
        }
        found
    }

    fn body(&self, value: &Value) -> &'a Body {
        self.tracer.graph.program.body(value.function)
    }

    fn site_pos(&self) -> Pos {
        self.tracer
            .graph
            .program
            .body(self.site.function)
            .pos(self.site.expr)
            .unwrap_or_default()
    }

    /// The expression as a use of something foreign.
    fn use_at(&self, value: &Value) -> Option<Use<'a>> {
        let (program, body) = (&self.tracer.graph.program, self.body(value));
        let inference = program.inference(value.function);
        let arguments = body.arguments(value.expr);
        let (holder, name, arguments) = match (
            &body[value.expr],
            inference.target(value.expr),
            inference.ty(value.expr).kind(),
        ) {
            (_, Some(Target::Foreign(Some(item))), _) => (item.parent, item.name, arguments),
            (Expr::Path(_), _, Kind::ForeignValue(item)) => (item.parent, item.name, arguments),
            (Expr::Method { .. }, ..) => {
                let holder = program
                    .solver(value.function)
                    .lineage(inference.ty(arguments[0]))
                    .map(|lineage| lineage.root.name);
                (
                    holder.unwrap_or_default(),
                    program.foreign_name(value.function, value.expr)?,
                    &arguments[1..],
                )
            }
            (Expr::Call { .. }, ..) => (
                Name::default(),
                program.foreign_name(value.function, value.expr)?,
                arguments,
            ),
            _ => return None,
        };
        Some(Use {
            holder,
            name,
            arguments,
            pos: body.pos(value.expr)?,
        })
    }

    fn fits(&self, pattern: &CallPattern, value: &Value, used: &Use<'_>) -> bool {
        let graph = self.tracer.graph;
        let is_given = |literal: &str, argument: ExprId| {
            let Some(origin) = graph.only_origin(value.beside(argument)) else {
                return false;
            };
            match &self.body(&origin)[origin.expr] {
                Expr::Bool(given) => literal.parse() == Ok(*given),
                Expr::Text(given) => glob_matches(literal, given),
                Expr::Path(path) if path.name() == literal => true,
                _ => literal
                    .parse()
                    .is_ok_and(|number: u128| graph.number(origin) == Some(number)),
            }
        };
        let has_argument = |(wanted, &given): (&Argument, &ExprId)| !matches!(wanted, Argument::Literal(literal) if !is_given(literal, given));
        pattern.names(&used.holder, &used.name)
            && pattern.arguments.len() <= used.arguments.len()
            && pattern
                .arguments
                .iter()
                .zip(used.arguments)
                .all(has_argument)
    }

    /// What `used` sets the count to, if it is a setting.
    fn setting(&mut self, value: &Value, used: &Use<'_>) -> Option<Vec<Outcome>> {
        let (pattern, count) = self
            .entry
            .settings
            .iter()
            .find(|(pattern, _)| self.fits(pattern, value, used))?;
        let set = |attempts| Outcome::Set(attempts, value.function, used.pos);
        Some(match *count {
            Count::Given(extra) => {
                let given = used.arguments[pattern
                    .arguments
                    .iter()
                    .position(|argument| *argument == Argument::Count)?];
                vec![set(self
                    .tracer
                    .graph
                    .number(value.beside(given))
                    .map_or(Attempts::Unknown, |count| {
                        Attempts::of(count + u128::from(extra))
                    }))]
            }
            Count::Fixed(attempts) => {
                // A layer's own count may be set before it or in its arguments.
                let is_layer = self
                    .entry
                    .layers
                    .iter()
                    .any(|layer| layer.names(&used.holder, &used.name));
                let all = self.body(value).arguments(value.expr);
                let inner = self.of_arguments(
                    value,
                    if is_layer && self.body(value).name(value.expr) == Some(used.name) {
                        all
                    } else {
                        used.arguments
                    },
                    false,
                );
                let mut counts: Vec<_> = inner
                    .iter()
                    .filter_map(|outcome| {
                        if let Outcome::Set(attempts, ..) = outcome {
                            Some(set(*attempts))
                        } else {
                            None
                        }
                    })
                    .collect();
                if counts.is_empty() {
                    counts.push(set(attempts));
                }
                counts
            }
        })
    }

    /// Adds what statements such as `config.retries = 0;` set, and says if one always has run.
    fn changes(&mut self, value: &Value, local: LocalId, found: &mut Vec<Outcome>) -> bool {
        let body = self.body(value);
        for (id, expr) in body
            .within(body.root)
            .rev()
            .filter(|&(id, _)| body[local].mutable && id < value.expr)
        {
            let is_statement = body.parent(id).is_some_and(
                |parent| matches!(&body[parent], Expr::Block(block) if block.tail != Some(id)),
            );
            let set = match expr {
                Expr::Assign {
                    target,
                    operator: None,
                    value: given,
                } if body.base_local(*target) == Some(local) => match body[*target] {
                    Expr::Field(_, name) => self.of_field(
                        value,
                        name,
                        given,
                        body.pos(*given).unwrap_or(self.site_pos()),
                        value.function,
                    ),
                    _ => continue,
                },
                Expr::Method { .. } if is_statement => {
                    let chain = std::iter::successors(Some(id), |&call| {
                        body.arguments(call)
                            .first()
                            .copied()
                            .filter(|_| matches!(body[call], Expr::Method { .. }))
                    });
                    let chain: Vec<_> = chain.collect();
                    if body.base_local(chain[chain.len() - 1]) != Some(local) {
                        continue;
                    }
                    let of_call = |&call: &ExprId| {
                        let call = value.beside(call);
                        let used = self.use_at(&call)?;
                        self.setting(&call, &used).or_else(|| {
                            Some(self.of_arguments(&call, used.arguments, false))
                                .filter(|set| has_setting(set))
                        })
                    };
                    chain.iter().find_map(of_call).unwrap_or_default()
                }
                _ => continue,
            };
            if has_setting(&set) {
                found.extend(set);
                if body.always_precedes(id, value.expr) {
                    return true;
                }
            }
        }
        false
    }

    fn of_field(
        &mut self,
        value: &Value,
        name: Name,
        given: &ExprId,
        pos: Pos,
        function: FnId,
    ) -> Vec<Outcome> {
        let pos = if pos.file == self.tracer.graph.program.names()[function].pos.file {
            pos
        } else {
            self.tracer.graph.program.names()[function].pos
        };
        let used = Use {
            holder: Name::default(),
            name,
            arguments: std::slice::from_ref(given),
            pos,
        };
        self.setting(value, &used)
            .unwrap_or_else(|| self.of_arguments(value, used.arguments, false))
    }

    /// What the last argument that sets the count says, or else what they all do.
    fn of_arguments(
        &mut self,
        value: &Value,
        arguments: &[ExprId],
        are_all_related: bool,
    ) -> Vec<Outcome> {
        let mut all = Vec::new();
        for &argument in arguments.iter().rev() {
            if are_all_related || self.is_related(value, argument) {
                let outcomes = self.outcomes(&value.beside(argument));
                if has_setting(&outcomes) {
                    return outcomes;
                }
                all.extend(outcomes);
            }
        }
        all
    }

    /// Whether an argument's type can carry settings.
    fn is_related(&self, value: &Value, argument: ExprId) -> bool {
        let program = &self.tracer.graph.program;
        let solver = program.solver(value.function);
        program
            .inference(value.function)
            .ty(argument)
            .any(&mut |part| {
                let root = solver
                    .lineage(part)
                    .map(|lineage| lineage.root)
                    .filter(|root| !root.is_basic());
                root.is_some_and(|root| {
                    any_matches(&self.entry.options, &root.name)
                        || self.entry.is_of(&root.krate)
                            && any_matches(&self.entry.types, &root.name)
                })
            })
    }

    fn of_origin(&mut self, value: &Value, is_site: bool) -> Vec<Outcome> {
        let (program, body) = (&self.tracer.graph.program, self.body(value));
        let built = Outcome::Default(
            value.function,
            body.pos(value.expr)
                .unwrap_or(program.names()[value.function].pos),
        );
        let arguments = body.arguments(value.expr);
        let found = match (&body[value.expr], self.use_at(value)) {
            _ if is_site && self.entry.operation.is_some() => {
                let is_schedule = |&(index, &argument): &(usize, &ExprId)| {
                    Some(index) != self.entry.operation
                        && !program
                            .inference(value.function)
                            .ty(argument)
                            .any(&mut |part| {
                                matches!(part.kind(), Kind::Closure(..) | Kind::Function(_))
                            })
                };
                let schedule = arguments
                    .iter()
                    .enumerate()
                    .find(is_schedule)
                    .map(|(_, &argument)| argument);
                self.of_arguments(value, schedule.as_slice(), true)
            }
            (Expr::Struct { fields, rest, path }, Some(_)) => {
                let mut of_fields = fields.iter().map(|(name, given)| {
                    self.of_field(value, *name, given, path.pos, value.function)
                });
                of_fields
                    .find(|outcomes| has_setting(outcomes))
                    .unwrap_or_else(|| self.of_arguments(value, rest.as_slice(), false))
            }
            (Expr::Method { .. }, Some(used)) => {
                let given = self.of_arguments(value, used.arguments, false);
                let is_lent = is_site && !given.is_empty() && !self.is_related(value, arguments[0]);
                if has_setting(&given) || is_lent {
                    return given;
                }
                let mut earlier = self.outcomes(&value.beside(arguments[0]));
                if given.contains(&Outcome::Unseen) && !has_setting(&earlier) && !is_site {
                    earlier = vec![Outcome::Unseen];
                }
                return earlier;
            }
            (_, Some(used)) => self.of_arguments(value, used.arguments, false),
            _ => return vec![Outcome::Unseen],
        };
        if found.is_empty() { vec![built] } else { found }
    }

    /// The first waits of the site's schedule, if they grow far beyond what can have been meant.
    fn runaway(&self, powers: &Powers, site: &Value, attempts: Attempts) -> Option<Vec<Duration>> {
        let graph = self.tracer.graph;
        let schedule = *self.body(site).arguments(site.expr).first()?;
        let (mut value, mut factor) = (site.beside(schedule), 1);
        let base = loop {
            value = graph.only_origin(value)?;
            let used = self.use_at(&value)?;
            let given = || graph.number(value.beside(*used.arguments.first()?));
            let is = |pattern: &CallPattern| pattern.names(&used.holder, &used.name);
            let maps_freely = used.name == "map"
                && matches!(used.arguments, [f] if matches!(self.body(&value)[*f], Expr::Closure(_)));
            if powers.caps.iter().any(is) || maps_freely {
                return None;
            } else if is(&powers.base) {
                break given()?;
            } else if is(&powers.factor) {
                factor = given()?;
            }
            let receiver = self
                .body(&value)
                .arguments(value.expr)
                .first()
                .filter(|_| matches!(self.body(&value)[value.expr], Expr::Method { .. }))?;
            value = value.beside(*receiver);
        };
        let count = match attempts {
            Attempts::Limited(count) => count - 1,
            Attempts::Unknown => 3,
            Attempts::Unbounded => u64::MAX,
        };
        let wait = |power| {
            Duration::from_millis(
                base.saturating_pow(power)
                    .saturating_mul(factor)
                    .try_into()
                    .unwrap_or(u64::MAX),
            )
        };
        let last = (1..=count.min(8) as u32)
            .find(|&power| wait(power) >= RUNAWAY_WAIT)
            .filter(|&power| power > 1 && base >= RUNAWAY_BASE)?;
        Some((1..=last).map(wait).collect())
    }
}

fn has_setting(outcomes: &[Outcome]) -> bool {
    outcomes
        .iter()
        .any(|outcome| matches!(outcome, Outcome::Set(..)))
}
