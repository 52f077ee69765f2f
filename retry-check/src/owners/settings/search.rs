//! Follows a client or a schedule back to where it is built, noting the settings on the way.

use super::{Outcome, Search, has_setting};
use crate::analysis::Attempts;
use crate::catalogue::{Argument, CallPattern, Count};
use crate::glob::glob_matches;
use crate::graph::{Source, Value};
use crate::lower::tree::{Body, Expr, ExprId, LocalId};
use crate::lower::{Name, Pos};
use crate::owners::catalogued::any_matches;
use crate::resolve::infer::Target;
use crate::resolve::types::Kind;

/// A call, path or field as a pattern sees it.
pub(super) struct Use<'b> {
    /// Empty if it is not known.
    krate: Name,
    pub holder: Name,
    pub name: Name,
    /// Without a method's receiver.
    pub arguments: &'b [ExprId],
    pub pos: Pos,
}

impl<'a> Search<'a> {
    pub(super) fn outcomes(&mut self, value: &Value) -> Vec<Outcome> {
        if let Some(known) = self.known.get(value) {
            return known.clone();
        }
        if self.known.len() > self.budget {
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
            let waits = match &body[value.expr] {
                Expr::Array(waits) => Some(waits),
                // With two arguments it may be `vec![wait; n]`.
                Expr::Macro {
                    name, arguments, ..
                } if *name == "vec" && arguments.len() > 2 => Some(arguments),
                _ => None,
            };
            if let (Some(_), Some(waits)) = (self.entry.operation, waits) {
                return vec![Outcome::Set(
                    Attempts::of(waits.len() as u128 + 1),
                    self.site.function,
                    self.site_pos(),
                )];
            }
        }
        let is_site = self.is_site(value);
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

    fn is_site(&self, value: &Value) -> bool {
        (value.function, value.expr) == (self.site.function, self.site.expr)
    }

    pub(super) fn body(&self, value: &Value) -> &'a Body {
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
    pub(super) fn use_at(&self, value: &Value) -> Option<Use<'a>> {
        let (program, body) = (&self.tracer.graph.program, self.body(value));
        let inference = program.inference(value.function);
        let arguments = body.arguments(value.expr);
        // A declared helper of the workspace can take its count as an argument.
        let name = || {
            program
                .foreign_name(value.function, value.expr)
                .or_else(|| body.name(value.expr).filter(|_| self.is_site(value)))
        };
        let (krate, holder, name, arguments) = match (
            &body[value.expr],
            inference.target(value.expr),
            inference.ty(value.expr).kind(),
        ) {
            (_, Some(Target::Foreign(Some(item))), _) => {
                (item.krate, item.parent, item.name, arguments)
            }
            (Expr::Path(_), _, Kind::ForeignValue(item)) => {
                (item.krate, item.parent, item.name, arguments)
            }
            (Expr::Method { .. }, ..) => {
                let root = program
                    .solver(value.function)
                    .lineage(inference.ty(arguments[0]))
                    .map(|lineage| lineage.root);
                (
                    root.map(|root| root.krate).unwrap_or_default(),
                    root.map(|root| root.name).unwrap_or_default(),
                    name()?,
                    &arguments[1..],
                )
            }
            (Expr::Call { .. }, ..) => (Name::default(), Name::default(), name()?, arguments),
            _ => return None,
        };
        Some(Use {
            krate,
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
        let is_layer = self
            .entry
            .layers
            .iter()
            .any(|layer| layer.names(&used.holder, &used.name));
        // Several crates have a `RetryLayer`.
        if is_layer && !self.entry.is_of(&used.krate) {
            return None;
        }
        self.has_met_layer |= is_layer;
        let (pattern, count) = self
            .entry
            .settings
            .iter()
            .find(|(pattern, _)| self.fits(pattern, value, used))?;
        let set = |attempts| Outcome::Set(attempts, value.function, used.pos);
        Some(match *count {
            Count::Limited => {
                let stop = |outcome| match outcome {
                    Outcome::Set(Attempts::Unbounded, ..)
                    | Outcome::Default(Attempts::Unbounded, ..) => set(Attempts::Unknown),
                    other => other,
                };
                let earlier = self
                    .of_receiver(value)
                    .unwrap_or(vec![set(Attempts::Unknown)]);
                earlier.into_iter().map(stop).collect()
            }
            Count::Given(extra) => {
                if !self.entry.layers.is_empty() {
                    // The count means something only if the layer is added, which may be earlier.
                    self.of_receiver(value);
                }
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

    /// What holds before the call, if it is a method's.
    fn of_receiver(&mut self, call: &Value) -> Option<Vec<Outcome>> {
        let body = self.body(call);
        matches!(body[call.expr], Expr::Method { .. })
            .then(|| self.outcomes(&call.beside(body.arguments(call.expr)[0])))
    }

    /// Adds what statements such as `config.retries = 0;` set, and says if one always has run.
    fn changes(&mut self, value: &Value, local: LocalId, found: &mut Vec<Outcome>) -> bool {
        let body = self.body(value);
        for (id, expr) in body
            .within(body.root)
            .rev()
            .filter(|&(id, _)| body[local].mutable && id < value.expr)
        {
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
                    ),
                    _ => continue,
                },
                Expr::Method { .. } if body.is_statement(id) => {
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

    fn of_field(&mut self, value: &Value, name: Name, given: &ExprId, pos: Pos) -> Vec<Outcome> {
        let declared = self.tracer.graph.program.names()[value.function].pos;
        let pos = if pos.file == declared.file {
            pos
        } else {
            declared
        };
        let used = Use {
            krate: Name::default(),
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
        let used = self.use_at(value);
        let is_used = |pattern| {
            used.as_ref()
                .is_some_and(|used| self.fits(pattern, value, used))
        };
        let default = self.entry.defaults.iter().find(|(call, _)| is_used(call));
        let built = Outcome::Default(
            default.map_or(self.entry.attempts, |&(_, attempts)| attempts),
            value.function,
            body.pos(value.expr)
                .unwrap_or(program.names()[value.function].pos),
        );
        let arguments = body.arguments(value.expr);
        let found = match (&body[value.expr], used) {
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
                    .filter(is_schedule)
                    .map(|(_, &argument)| argument)
                    .min_by_key(|&argument| !self.is_related(value, argument));
                match self.of_arguments(value, schedule.as_slice(), true) {
                    found if found.is_empty() && schedule.is_some() => vec![Outcome::Unseen],
                    found => found,
                }
            }
            (Expr::Struct { fields, rest, path }, Some(_)) => {
                let mut of_fields = fields
                    .iter()
                    .map(|(name, given)| self.of_field(value, *name, given, path.pos));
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
            // A library's default says nothing of a schedule that another crate makes.
            (_, Some(used))
                if self.entry.operation.is_some()
                    && !self.entry.is_of(&used.krate)
                    && !self.is_related(value, value.expr) =>
            {
                return vec![Outcome::Unseen];
            }
            (_, Some(used)) => self.of_arguments(value, used.arguments, false),
            _ => return vec![Outcome::Unseen],
        };
        if found.is_empty() { vec![built] } else { found }
    }
}
