//! What a rule reports.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::Rule;
use crate::analysis::{Attempts, OwnerId, Place, Step};
use crate::workspace::{ConfigId, PackageId, Workspace};

/// How serious a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// It fails the check.
    Error,
    /// It is only shown.
    Warning,
}

impl Level {
    /// Its name in reports and in `[rules]`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// One piece of trouble, with its evidence and remedies.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule that found it.
    pub rule: &'static Rule,
    /// How serious it is.
    pub level: Level,
    /// What is wrong, in a sentence that stands alone.
    pub message: String,
    /// Where it is reported.
    pub primary: Label,
    /// The way from there to the inner owner: each call, then that owner.
    pub trail: Vec<Label>,
    /// Other evidence, such as lines of `retry.toml`.
    pub related: Vec<Label>,
    /// The arithmetic and other remarks.
    pub notes: Vec<String>,
    /// What to do, best first.
    pub fixes: Vec<Fix>,
    /// What names it in waivers.
    pub key: Key,
    /// How bad it is, so that growth can be told.
    pub size: Size,
    /// The packages it concerns, for `--package`; none if it concerns all.
    pub packages: Vec<PackageId>,
    /// The `retry.toml` it is about, if it is about one rather than about code.
    pub config: Option<ConfigId>,
    /// The owners involved, or the users of the policy that it is about.
    pub owners: Vec<OwnerId>,
    /// The two owners, if one reaches the other.
    pub chain: Option<Chain>,
    /// The times, if a limit is passed.
    pub overrun: Option<Overrun>,
}

/// A remark on a piece of source.
#[derive(Clone, Debug)]
pub struct Label {
    /// Where it starts. Outside Rust code, `function` is empty.
    pub place: Place,
    /// How many characters it covers; `None` for the token that starts there.
    pub width: Option<usize>,
    /// The remark, which may be empty.
    pub text: String,
}

/// One way to be rid of a finding.
#[derive(Clone, Debug)]
pub struct Fix {
    /// What to do.
    pub advice: String,
    /// Lines to paste.
    pub paste: Vec<String>,
}

/// The identity of a finding. It holds no line, so it outlasts edits elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    /// The item path of the outer or only function; for unread code, the file.
    pub outer: Option<Arc<str>>,
    /// The item path of the inner function; for unread code, the cause.
    pub inner: Option<Arc<str>>,
    /// The policy's name.
    pub policy: Option<Arc<str>>,
}

/// The measures by which a finding can grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The attempts in all.
    pub attempts: Option<Attempts>,
    /// If those have no number, the product of the counts that have one.
    pub known_factor: u64,
    /// By how many milliseconds a time is missed.
    pub gap_ms: u64,
}

/// An owner that reaches another.
#[derive(Clone, Debug)]
pub struct Chain {
    /// The owner that makes the calls.
    pub outer: OwnerId,
    /// The owner that they reach.
    pub inner: OwnerId,
    /// The calls.
    pub path: Vec<Step>,
}

/// A call that can take longer than it is given.
#[derive(Clone, Copy, Debug)]
pub struct Overrun {
    /// How long it can take; `None` for ever.
    pub worst_case: Option<Duration>,
    /// How long it is given.
    pub limit: Duration,
}

impl Finding {
    pub(super) fn new(rule: &'static Rule, message: String, primary: Label) -> Self {
        Self {
            rule,
            level: rule.level.unwrap_or(Level::Warning),
            message,
            primary,
            trail: Vec::new(),
            related: Vec::new(),
            notes: Vec::new(),
            fixes: Vec::new(),
            key: Key::default(),
            size: Size::default(),
            packages: Vec::new(),
            config: None,
            owners: Vec::new(),
            chain: None,
            overrun: None,
        }
    }

    /// The primary label, the trail, then the other evidence.
    pub(crate) fn labels(&self) -> impl Iterator<Item = &Label> {
        [&self.primary]
            .into_iter()
            .chain(&self.trail)
            .chain(&self.related)
    }

    pub(crate) fn fix(
        &mut self,
        advice: impl Into<String>,
        paste: impl IntoIterator<Item = String>,
    ) {
        self.fixes.push(Fix {
            advice: advice.into(),
            paste: paste.into_iter().collect(),
        });
    }

    pub(super) fn overruns(&mut self, worst_case: Option<Duration>, limit: Duration) {
        let gap = worst_case.unwrap_or(Duration::MAX).saturating_sub(limit);
        self.size.gap_ms = super::wording::milliseconds(gap);
        self.overrun = Some(Overrun { worst_case, limit });
    }
}

impl Label {
    /// A remark on the token at `place`.
    pub(crate) fn new(place: &Place, text: impl Into<String>) -> Self {
        Self {
            place: place.clone(),
            width: None,
            text: text.into(),
        }
    }

    /// A remark on the bytes `span` of a `retry.toml`.
    pub(crate) fn in_config(
        workspace: &Workspace,
        config: ConfigId,
        span: Range<usize>,
        text: impl Into<String>,
    ) -> Self {
        let config = &workspace.configs[config.0];
        let line = config.lines.line_at(span.start);
        let line_start = config
            .lines
            .bytes_of(line)
            .map_or(span.start, |bytes| bytes.start);
        let count = |bytes| {
            config
                .text
                .get(bytes)
                .map_or(0, |text: &str| text.chars().count())
        };
        let place = Place {
            file: workspace.display_path(&config.path).into(),
            line,
            column: count(line_start..span.start) as u32,
            function: "".into(),
        };
        Self {
            place,
            width: Some(count(span)),
            text: text.into(),
        }
    }
}

impl Key {
    /// The parts that it has, by their names in `[[allow]]` and in the baseline.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [
            ("outer", &self.outer),
            ("inner", &self.inner),
            ("policy", &self.policy),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }
}

impl Size {
    /// The size of a nesting with these counts and this product.
    pub(super) fn of_attempts(total: Attempts, factors: &[Attempts]) -> Self {
        let known = factors.iter().filter_map(|factor| match (total, factor) {
            (Attempts::Unknown | Attempts::Unbounded, Attempts::Limited(count)) => Some(*count),
            _ => None,
        });
        let known_factor = known.reduce(u64::saturating_mul).unwrap_or(0);
        Self {
            attempts: Some(total),
            known_factor,
            gap_ms: 0,
        }
    }

    /// Orders sizes from small to large: a number, then unknown, then unbounded.
    pub(crate) fn rank(self) -> impl Ord + Copy {
        let attempts = match self.attempts {
            None => (0, 0),
            Some(Attempts::Limited(count)) => (1, count),
            Some(Attempts::Unknown) => (2, self.known_factor),
            Some(Attempts::Unbounded) => (3, self.known_factor),
        };
        (attempts, self.gap_ms)
    }
}
