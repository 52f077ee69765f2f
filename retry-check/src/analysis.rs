//! What reading the code established. Rules turn this into findings.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::workspace::{ConfigId, PackageId};

/// The retry owners of a workspace and how they reach one another.
#[derive(Debug, Default)]
pub struct Analysis {
    /// Every owner, sorted by place.
    pub owners: Vec<Owner>,
    /// One entry per pair of adjacent owners.
    pub nestings: Vec<Nesting>,
    /// Functions declared not idempotent that an owner's attempt can send again.
    pub replays: Vec<Replay>,
    /// Owners that run under an enclosing time limit.
    pub enclosures: Vec<Enclosure>,
    /// Attributes that name no declared policy.
    pub unknown_policies: Vec<UnknownPolicy>,
    /// The `[[owner]]` tables that match nothing.
    pub unused_entries: Vec<Declaration>,
    /// Code that could not be read.
    pub unread: Vec<Unread>,
    /// Calls inside an owner's attempt whose target is not known.
    pub unresolved: Vec<Step>,
    /// Whether code that can lead to no owner was passed over, so that `unresolved` lacks its calls.
    pub is_narrowed: bool,
    /// How much was read and understood.
    pub coverage: Coverage,
}

/// A position in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// Relative to the workspace root where it lies inside it, with forward slashes.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 0.
    pub column: u32,
    /// The item path of the nearest enclosing function.
    pub function: Arc<str>,
}

/// An index into [`Analysis::owners`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OwnerId(pub usize);

/// A place that repeats an operation on failure.
#[derive(Clone, Debug)]
pub struct Owner {
    /// The attribute, the loop's keyword, or the name of the function, method or macro called.
    pub place: Place,
    /// The package that holds it.
    pub package: PackageId,
    /// How it retries.
    pub kind: OwnerKind,
    /// How many times it may try.
    pub attempts: Attempts,
    /// The helpers, loop or client construction behind it, outermost first.
    pub via: Vec<Place>,
    /// Why it is an owner and where its count comes from, as a phrase for people.
    pub evidence: String,
    /// The details of a `#[retry]`.
    pub attribute: Option<Attribute>,
    /// How to turn a client's or library's retries off.
    pub off_switch: Option<String>,
    /// The first waits of a foreign schedule that grows far beyond what was meant.
    pub runaway_waits: Option<Vec<Duration>>,
}

/// How an owner retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum OwnerKind {
    /// `#[retry]`.
    Attribute,
    /// A retry crate.
    Library,
    /// An SDK that retries by default, or a client with a retry layer.
    Client,
    /// A hand-written loop.
    Loop,
    /// A call of the workspace's own retrying function or macro.
    Helper,
    /// An `[[owner]]` in `retry.toml`.
    Declared,
}

/// How many times an owner may try, the first included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attempts {
    /// At most this many.
    Limited(u64),
    /// Something stops it, but no count can be read: a run-time setting or a time limit.
    Unknown,
    /// Neither attempts nor time are limited.
    Unbounded,
}

/// What a `#[retry]` says.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The policy's name.
    pub policy: String,
    /// The file that declares the policy.
    pub config: ConfigId,
    /// False if the policy or the attribute says so.
    pub idempotent: bool,
    /// What `fallback = ...` runs.
    pub fallback: Option<Fallback>,
}

/// The fallback of a `#[retry]`.
#[derive(Clone, Debug)]
pub struct Fallback {
    /// The nearest owners that it reaches; none if it makes a single attempt.
    pub owners: Vec<OwnerId>,
}

/// One call on the way from an owner's attempt to something it reaches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    /// The name being called.
    pub place: Place,
    /// The item path of what is called or, if that is not known, its name as written.
    pub callee: Arc<str>,
}

/// One owner's attempt reaches another owner. An inner owner that defers is not listed.
#[derive(Clone, Debug)]
pub struct Nesting {
    /// The owner whose attempt makes the calls.
    pub outer: OwnerId,
    /// The next owner on the way that makes several attempts. It may be `outer` itself.
    pub inner: OwnerId,
    /// A shortest chain of calls; empty if `inner` stands directly in the attempt.
    pub path: Vec<Step>,
    /// Why the attempts may not multiply; empty if they do.
    pub doubts: Vec<Doubt>,
    /// The counts along the chain with the greatest product that starts with this pair.
    pub factors: Vec<Attempts>,
    /// That product.
    pub total_attempts: Attempts,
}

/// A reason why a nesting may not multiply attempts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubt {
    /// The code in question.
    pub place: Place,
    /// What is uncertain, as a phrase for people.
    pub reason: String,
}

/// An owner's attempt reaches a function declared not idempotent, and nothing prevents a replay.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The owner that repeats.
    pub outer: OwnerId,
    /// The function that must not be repeated.
    pub inner: OwnerId,
    /// A shortest chain of calls.
    pub path: Vec<Step>,
    /// Whether the chain leaves the task without `propagate`.
    pub crosses_spawn: bool,
}

/// An owner that runs under a time limit set further out.
#[derive(Clone, Debug)]
pub struct Enclosure {
    /// What sets the limit.
    pub limit: Limit,
    /// The nearest owner inside it.
    pub inner: OwnerId,
    /// A shortest chain of calls.
    pub path: Vec<Step>,
}

/// A time limit around an owner.
#[derive(Clone, Debug)]
pub enum Limit {
    /// The attempt timeout of this `#[retry]`.
    Attempt(OwnerId),
    /// A call of `tokio::time::timeout`.
    Timeout {
        /// The call.
        place: Place,
        /// The package that holds it.
        package: PackageId,
        /// Its first argument, if that is a constant.
        duration: Option<Duration>,
    },
}

/// An attribute whose policy is not declared.
#[derive(Clone, Debug)]
pub struct UnknownPolicy {
    /// The policy's name in the attribute.
    pub place: Place,
    /// The package that holds it.
    pub package: PackageId,
    /// The name as written.
    pub name: String,
}

/// An `[[owner]]` table of a `retry.toml`.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// The file.
    pub config: ConfigId,
    /// The bytes of its header.
    pub span: Range<usize>,
    /// What reports call it.
    pub name: String,
}

/// Code that was not read, so that nothing can be said about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unread {
    /// The syntax error, or the declaration that leads to the code.
    pub place: Place,
    /// The cause, as a phrase for people.
    pub reason: String,
}

/// How much of the workspace was read and understood.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Source files parsed.
    pub files: usize,
    /// Calls examined.
    pub calls: usize,
    /// Those whose target is not known.
    pub unresolved_calls: usize,
}

/// A call, and what the checker takes it to name.
#[derive(Clone, Debug)]
pub struct ResolvedCall {
    /// The name being called.
    pub place: Place,
    /// That name.
    pub name: String,
    /// What it resolves to.
    pub resolution: Resolution,
}

/// What a call resolves to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// The function of the workspace with this item path; for a trait's, its declaration.
    Function(Arc<str>),
    /// The closure or function that a local, field or parameter holds.
    Value,
    /// Code outside the workspace.
    Foreign,
    /// Not known.
    Unresolved,
}
