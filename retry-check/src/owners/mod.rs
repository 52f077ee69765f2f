//! Finds the places that retry, with a file for each kind.
//!
//! A [`Site`] is the code that repeats. An owner is a site together with the calls that lead to
//! it from where its operation is given, which for a helper is another function.

mod attribute;
mod candidates;
mod carriers;
mod catalogued;
mod helper;
mod loops;
mod search;
mod settings;

use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

pub use loops::Repetition;
pub use search::find;

use crate::analysis::{Attempts, Attribute, Doubt, Owner, OwnerKind, Place, UnknownPolicy};
use crate::catalogue::Entry;
use crate::graph::{Call, CallGraph, Reach};
use crate::lower::Pos;
use crate::lower::tree::ExprId;
use crate::resolve::names::FnId;

pub struct Owners<'a> {
    pub graph: CallGraph,
    pub sites: FxHashMap<FnId, Sites<'a>>,
    pub placed: Vec<Placed>,
    /// The owners that stand at each call or loop; those of a whole function stand at its root.
    pub at: FxHashMap<Call, Vec<usize>>,
    pub unknown_policies: Vec<UnknownPolicy>,
}

/// The sites of one function.
#[derive(Default)]
pub struct Sites<'a> {
    pub all: Vec<Site<'a>>,
    /// For each call and loop that a retry loop repeats, the innermost such loop and how it does.
    pub claims: FxHashMap<ExprId, (usize, Repetition)>,
}

pub struct Site<'a> {
    pub expr: ExprId,
    pub pos: Pos,
    pub form: Form<'a>,
}

pub enum Form<'a> {
    Attribute(Attribute, Attempts),
    Loop(loops::RetryLoop),
    /// A call that an entry describes.
    Call(&'a Entry),
    /// The call that adds an entry's retries to a client.
    Layer(&'a Entry),
    /// A function of the workspace that an entry names.
    Function(&'a Entry),
}

/// What an owner repeats.
#[derive(Clone, Copy)]
pub enum Attempt {
    Body,
    /// The expressions that the site claims.
    Pass,
    /// A call of this argument.
    Operation(ExprId),
    /// Nothing that is in sight.
    Hidden,
}

/// An owner.
pub struct Placed {
    /// The function and the index of the site.
    pub site: (FnId, usize),
    /// The calls from the owner's place down to the site's function, outermost first.
    pub calls: Vec<Call>,
    pub owner: Owner,
    pub doubt: Option<Doubt>,
    basis: Basis,
}

/// What a site's code and the calls that lead to it say.
struct Reading {
    attempts: Attempts,
    evidence: String,
    /// Where a client is built or its count is set.
    origins: Vec<Place>,
    doubt: Option<Doubt>,
    runaway_waits: Option<Vec<Duration>>,
    basis: Basis,
}

/// What a count rests on.
#[derive(Clone, Copy, PartialEq)]
enum Basis {
    Code,
    /// A setting of a client.
    Setting,
    /// The default of a client that is built out of sight.
    Assumption,
}

impl Reading {
    fn new(attempts: Attempts, evidence: String) -> Self {
        Self {
            attempts,
            evidence,
            origins: Vec::new(),
            doubt: None,
            runaway_waits: None,
            basis: Basis::Code,
        }
    }
}

impl Owner {
    /// Whether it is a `#[retry]` that is declared not idempotent.
    pub(crate) fn forbids_replay(&self) -> bool {
        self.attribute
            .as_ref()
            .is_some_and(|attribute| !attribute.idempotent)
    }
}

impl Attempts {
    /// A count so large that it was written to mean no limit is none.
    fn of(count: u128) -> Self {
        u32::try_from(count)
            .ok()
            .filter(|&count| count < i32::MAX as u32)
            .map_or(Self::Unbounded, |count| Self::Limited(count.max(1).into()))
    }

    /// Orders counts by how much they can multiply.
    pub(crate) fn rank(self) -> (u8, u64) {
        match self {
            Self::Limited(count) => (0, count),
            Self::Unknown => (1, 0),
            Self::Unbounded => (2, 0),
        }
    }
}

impl Site<'_> {
    pub fn attempt(&self, graph: &CallGraph, function: FnId) -> Attempt {
        match &self.form {
            Form::Attribute(..) | Form::Function(_) => Attempt::Body,
            Form::Loop(_) => Attempt::Pass,
            Form::Call(entry) => {
                let operation = entry
                    .operation
                    .and_then(|index| graph.program.body(function).arguments(self.expr).get(index));
                operation.map_or(Attempt::Hidden, |&operation| Attempt::Operation(operation))
            }
            Form::Layer(_) => Attempt::Hidden,
        }
    }

    fn kind(&self) -> OwnerKind {
        match self.form {
            Form::Attribute(..) => OwnerKind::Attribute,
            Form::Loop(_) => OwnerKind::Loop,
            Form::Call(entry) | Form::Layer(entry) | Form::Function(entry) => entry.kind,
        }
    }

    /// `None` if it turns out not to retry.
    fn read(
        &self,
        graph: &CallGraph,
        function: FnId,
        frames: &[Call],
        reach: Reach<'_>,
    ) -> Option<Reading> {
        match &self.form {
            Form::Attribute(attribute, attempts) => Some(Reading::new(
                *attempts,
                format!("`#[retry]` with policy `{}`", attribute.policy),
            )),
            Form::Loop(found) => Some(found.read(graph, function, frames)),
            Form::Function(entry) => Some(Reading::new(
                entry.attempts,
                format!("declared as `{}`", entry.name),
            )),
            Form::Call(entry) | Form::Layer(entry) => {
                settings::read(graph, entry, self, function, frames, reach)
            }
        }
    }
}

impl<'a> Owners<'a> {
    pub fn site(&self, placed: &Placed) -> &Site<'a> {
        &self.sites[&placed.site.0].all[placed.site.1]
    }

    /// What the owner with this index repeats.
    pub fn attempt(&self, owner: usize) -> Attempt {
        let placed = &self.placed[owner];
        self.site(placed).attempt(&self.graph, placed.site.0)
    }

    /// Whether the owner with this index may make more than one attempt.
    pub fn retries(&self, owner: usize) -> bool {
        self.placed[owner].owner.attempts != Attempts::Limited(1)
    }

    /// Whether an entry describes some site, or names some function of the workspace.
    pub fn uses(&self, entry: &Entry) -> bool {
        let is_its = |site: &Site<'_>| matches!(site.form, Form::Call(own) | Form::Layer(own) | Form::Function(own) if std::ptr::eq(own, entry));
        let program = &self.graph.program;
        let is_corrected = |(id, _)| catalogued::any_matches(&entry.inside, &program.path(id));
        self.sites.values().flat_map(|sites| &sites.all).any(is_its)
            || !entry.inside.is_empty() && program.names().written_functions().any(is_corrected)
    }

    /// The doubt that arises if just one of two owners retries nothing but refusals.
    pub fn covers_other_errors(&self, outer: usize, inner: usize) -> Option<Doubt> {
        let [outer, inner] = [outer, inner].map(|index| &self.placed[index]);
        let is_narrow = |placed: &&Placed| match self.site(placed) {
            Site {
                form: Form::Loop(found),
                ..
            } => found.retries_only_refusals,
            Site {
                form: Form::Call(entry),
                expr,
                ..
            } => entry.operation.is_some_and(|operation| {
                catalogued::filters_for_refusals(
                    self.graph.program.body(placed.site.0),
                    *expr,
                    operation,
                )
            }),
            _ => false,
        };
        let narrow = [outer, inner]
            .into_iter()
            .find(is_narrow)
            .filter(|_| is_narrow(&outer) != is_narrow(&inner))?;
        let reason =
            "this retries only a refusal such as a conflict, so the two may cover different errors";
        Some(Doubt {
            place: self
                .graph
                .program
                .place(narrow.site.0, self.site(narrow).pos),
            reason: reason.to_owned(),
        })
    }

    /// The count of a doubtful client and what doubt remains, when it is reached by these calls.
    pub fn reread(&self, placed: &Placed, calls: &FxHashSet<Call>) -> (Attempts, Option<Doubt>) {
        let site = self.site(placed);
        if !self.depends_on_calls(placed) {
            return (placed.owner.attempts, placed.doubt.clone());
        }
        let reading = site.read(
            &self.graph,
            placed.site.0,
            &placed.calls,
            Reach::Along(calls),
        );
        reading
            .filter(|reading| reading.basis != Basis::Assumption)
            .map_or((placed.owner.attempts, placed.doubt.clone()), |reading| {
                (reading.attempts, reading.doubt)
            })
    }

    /// Whether [`Self::reread`] can give another answer for other calls.
    pub fn depends_on_calls(&self, placed: &Placed) -> bool {
        placed.doubt.is_some() && matches!(self.site(placed).form, Form::Call(..))
    }
}
