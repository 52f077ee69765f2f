//! One `[[owner]]` table.

use retry_policy::reader::{Error, Table, Value};
use semver::VersionReq;

use super::pattern::{Argument, CallPattern, is_path};
use crate::analysis::{Attempts, OwnerKind};
use crate::glob::glob_matches;
use crate::workspace::Dependency;

/// The keys of an `[[owner]]`.
pub const KEYS: [&str; 19] = [
    "name",
    "attempts",
    "functions",
    "operation",
    "inside",
    "package",
    "versions",
    "feature",
    "types",
    "methods",
    "awaited",
    "handles",
    "options",
    "layers",
    "settings",
    "defaults",
    "powers",
    "off",
    "reason",
];

/// A retrying crate, client or function.
#[derive(Debug)]
pub struct Entry {
    /// The bytes of its header.
    pub span: std::ops::Range<usize>,
    /// What reports call it.
    pub name: String,
    /// Library or client for a built-in entry, and declared for a user's.
    pub kind: OwnerKind,
    /// The count when nothing sets another.
    pub attempts: Attempts,
    /// Whole item paths, for an entry without a package.
    pub paths: Vec<String>,
    /// Functions of the package whose calls retry.
    pub functions: Vec<CallPattern>,
    /// The argument that is called again; a method's receiver is the first.
    pub operation: Option<usize>,
    /// The functions of the workspace whose own owners have this count instead.
    pub inside: Vec<String>,
    /// Patterns for the packages that it describes.
    packages: Vec<String>,
    versions: Option<VersionReq>,
    feature: Option<String>,
    /// The types, traits and functions that a client comes from. `Fn` is any closure or function.
    pub types: Vec<String>,
    /// The methods of a client, or of what it leads to, that retry.
    pub methods: Vec<String>,
    /// Whether every method whose result is awaited retries.
    pub awaited: bool,
    /// Awaited methods that give another handle of the client, not a response.
    pub handles: Vec<String>,
    /// The types that can carry settings to a client.
    pub options: Vec<String>,
    /// The calls that add retries to a client that has none.
    pub layers: Vec<CallPattern>,
    /// The calls and fields that set the count.
    pub settings: Vec<(CallPattern, Count)>,
    /// The calls that start a client with another count, which any setting overrides.
    pub defaults: Vec<(CallPattern, Attempts)>,
    /// A schedule that raises its first wait to a power.
    pub powers: Option<Powers>,
    /// Code that turns the retries off.
    pub off: Option<String>,
}

/// What a setting makes the count.
#[derive(Clone, Copy, Debug)]
pub enum Count {
    /// The setting's `n`, plus this.
    Given(u64),
    /// This, unless an argument sets another.
    Fixed(Attempts),
    /// What it was, but no longer unlimited: the setting is a time limit or the like.
    Limited,
}

/// The calls of a schedule whose n-th wait is `factor · baseⁿ` milliseconds.
#[derive(Debug)]
pub struct Powers {
    /// Takes the base.
    pub base: CallPattern,
    /// Takes the factor.
    pub factor: CallPattern,
    /// Limit the wait.
    pub caps: Vec<CallPattern>,
}

impl Entry {
    pub(super) fn read(table: &Table<'_>, is_built_in: bool) -> Result<Self, Error> {
        table.check_keys(&KEYS)?;
        let text = |key| table.optional(key, |value| value.string().map(String::from));
        let names = |key| list(table, key, |value| value.string().map(String::from));
        let written = match table.get("package") {
            Some(one) if one.as_str().is_some() => Vec::from_iter(text("package")?),
            _ => names("package")?,
        };
        let packages: Vec<_> = written
            .iter()
            .map(|package| package.replace('-', "_"))
            .collect();
        let operation = table
            .optional("operation", |value| value.count(0, 255))?
            .map(|index| index as usize);
        let inside = list(table, "inside", item_path)?;
        let (paths, functions) = match packages.is_empty() {
            false => (Vec::new(), list(table, "functions", pattern)?),
            true => (list(table, "functions", item_path)?, Vec::new()),
        };
        let entry = Self {
            span: table.span(),
            name: text("name")?
                .or_else(|| written.iter().chain(&paths).chain(&inside).next().cloned())
                .unwrap_or_default(),
            kind: match (is_built_in, operation) {
                (false, _) => OwnerKind::Declared,
                (true, Some(_)) => OwnerKind::Library,
                (true, None) => OwnerKind::Client,
            },
            attempts: attempts(&table.require("attempts")?)?,
            versions: table.optional("versions", |value| {
                value
                    .string()?
                    .parse()
                    .map_err(|error| value.error(format!("not a version requirement: {error}")))
            })?,
            feature: text("feature")?,
            types: names("types")?,
            methods: names("methods")?,
            awaited: table
                .optional("awaited", |value| value.boolean())?
                .unwrap_or(false),
            handles: names("handles")?,
            options: names("options")?,
            layers: list(table, "layers", pattern)?,
            settings: by_call(table, "settings", setting)?,
            defaults: by_call(table, "defaults", |value, _| attempts(value))?,
            powers: table.optional("powers", |value| powers(&value.table()?))?,
            off: text("off")?,
            paths,
            functions,
            operation,
            inside,
            packages,
        };
        text("reason")?;
        entry.check(table)?;
        Ok(entry)
    }

    fn check(&self, table: &Table<'_>) -> Result<(), Error> {
        let needs_package = [
            "versions", "feature", "types", "methods", "awaited", "handles", "layers",
        ];
        if let Some(value) = needs_package
            .iter()
            .find_map(|key| table.get(key))
            .filter(|_| self.packages.is_empty())
        {
            return Err(value.key_error(format!(
                "`{}` describes a dependency, so it needs `package`",
                value.key()
            )));
        }
        if self.types.is_empty() == (self.awaited || !self.methods.is_empty()) {
            return Err(table.error("`types` goes together with `methods` or `awaited = true`"));
        }
        if self.paths.is_empty()
            && self.functions.is_empty()
            && self.inside.is_empty()
            && self.types.is_empty()
        {
            return Err(table
                .error("an `[[owner]]` names what retries with `functions`, `types` or `inside`"));
        }
        Ok(())
    }

    /// Whether it holds for a package with these dependencies; `None` if they do not say.
    pub(super) fn suits(&self, dependencies: &[Dependency]) -> Option<bool> {
        if self.packages.is_empty() {
            return Some(true);
        }
        let named = dependencies
            .iter()
            .filter(|dependency| self.is_of(&dependency.package_name.replace('-', "_")));
        let suits = |dependency: &Dependency| {
            let has_version = self
                .versions
                .as_ref()
                .zip(dependency.version.as_ref())
                .is_none_or(|(versions, version)| {
                    versions.matches(&semver::Version::new(
                        version.major,
                        version.minor,
                        version.patch,
                    ))
                });
            has_version
                && self.feature.as_ref().is_none_or(|feature| {
                    dependency
                        .features
                        .iter()
                        .any(|on| on == feature || on == "default")
                })
        };
        named.map(suits).max()
    }

    /// Whether it describes the crate of this name.
    pub fn is_of(&self, krate: &str) -> bool {
        self.packages
            .iter()
            .any(|package| glob_matches(package, krate))
    }
}

fn list<T>(
    table: &Table<'_>,
    key: &str,
    read: impl Fn(&Value<'_>) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    Ok(table
        .optional(key, |value| value.array()?.iter().map(&read).collect())?
        .unwrap_or_default())
}

/// A table whose keys are calls.
fn by_call<T>(
    table: &Table<'_>,
    key: &str,
    read: impl Fn(&Value<'_>, &CallPattern) -> Result<T, Error>,
) -> Result<Vec<(CallPattern, T)>, Error> {
    let entry = |value: &Value<'_>| {
        let call = CallPattern::parse(value.key()).map_err(|reason| value.key_error(reason))?;
        read(value, &call).map(|meaning| (call, meaning))
    };
    Ok(table
        .optional(key, |value| {
            value.table()?.entries().iter().map(entry).collect()
        })?
        .unwrap_or_default())
}

fn item_path(value: &Value<'_>) -> Result<String, Error> {
    let path = value.string()?.replace('-', "_");
    let is_whole = is_path(&path) && path.contains("::") && !path.starts_with("crate::");
    if is_whole {
        Ok(path)
    } else {
        Err(value.error("expected an item path that starts with a crate's name, such as `billing::Gateway::charge`"))
    }
}

fn pattern(value: &Value<'_>) -> Result<CallPattern, Error> {
    CallPattern::parse(value.string()?).map_err(|reason| value.error(reason))
}

fn attempts(value: &Value<'_>) -> Result<Attempts, Error> {
    match value.as_str() {
        Some(_) => value.choice(&[
            ("unknown", Attempts::Unknown),
            ("unlimited", Attempts::Unbounded),
        ]),
        None => value
            .count(1, u32::MAX)
            .map(|count| Attempts::Limited(count.into())),
    }
}

fn setting(value: &Value<'_>, call: &CallPattern) -> Result<Count, Error> {
    let count = match value.as_str().map(|text| text.replace(' ', "")).as_deref() {
        Some("n+1") => Count::Given(1),
        Some("n") => Count::Given(0),
        Some(_) => value.choice(&[
            ("n", Count::Given(0)),
            ("n+1", Count::Given(1)),
            ("limited", Count::Limited),
            ("unknown", Count::Fixed(Attempts::Unknown)),
            ("unlimited", Count::Fixed(Attempts::Unbounded)),
        ])?,
        None => Count::Fixed(attempts(value)?),
    };
    if matches!(count, Count::Given(_)) && !call.arguments.contains(&Argument::Count) {
        return Err(value.key_error(format!(
            "say which argument is the count, as in `{}(n)`",
            call.name
        )));
    }
    Ok(count)
}

fn powers(table: &Table<'_>) -> Result<Powers, Error> {
    table.check_keys(&["base", "factor", "caps"])?;
    Ok(Powers {
        base: pattern(&table.require("base")?)?,
        factor: pattern(&table.require("factor")?)?,
        caps: list(table, "caps", pattern)?,
    })
}
