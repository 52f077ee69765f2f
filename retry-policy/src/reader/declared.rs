//! One `[policy.NAME]` table.

use std::borrow::Cow;
use std::time::Duration;

use super::error::quoted;
use super::{Error, Span, Table, Value, nearest};
use crate::{Attempts, Backoff, Budget, Class, ClassSet, Jitter, Nested, Policy};

/// Every key of a policy's table.
pub const POLICY_KEYS: [&str; 17] = [
    "max_attempts",
    "max_retries",
    "backoff",
    "base_delay",
    "delays",
    "factor",
    "max_delay",
    "jitter",
    "attempt_timeout",
    "deadline",
    "idempotent",
    "retry_on",
    "transient_messages",
    "fallback_on",
    "survives",
    "nested",
    "budget",
];

/// A policy with its name and its place in the file.
#[derive(Clone, Debug)]
pub struct DeclaredPolicy {
    /// The `NAME` of `[policy.NAME]`.
    pub name: String,
    /// The table's header.
    pub span: Span,
    keys: Vec<(String, Span)>,
    /// The policy without its two lists, which it could only borrow.
    scalars: Policy<'static>,
    delays: Option<Vec<Duration>>,
    transient_messages: Vec<Cow<'static, str>>,
}

impl DeclaredPolicy {
    /// The policy, with defaults filled in.
    pub fn policy(&self) -> Policy<'_> {
        Policy {
            backoff: self
                .delays
                .as_deref()
                .map_or(self.scalars.backoff, Backoff::Delays),
            transient_messages: &self.transient_messages,
            ..self.scalars
        }
    }

    /// Where `key = value` is written, if the table has that key.
    pub fn key_span(&self, key: &str) -> Option<Span> {
        self.keys
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, span)| span.clone())
    }

    pub(super) fn read(entry: &Value<'_>) -> Result<Self, Error> {
        let name = entry.key();
        let table = entry.table().map_err(|error| {
            error.with_help("a policy's keys go under a header with its name: `[policy.NAME]`")
        })?;
        table.check_keys(&POLICY_KEYS)?;
        let required = |key: &str, help: &str| {
            table
                .get(key)
                .ok_or_else(|| missing(&table, name, &format!("`{key}`")).with_help(help))
        };

        let attempts = read_attempts(&table, name)?;
        let delays = table.optional("delays", |delays| read_delays(&table, delays))?;
        let needs_base = delays.is_none() && attempts.allows_more_than(1);
        let backoff = read_formula(&table, name, needs_base)?;
        let attempt_timeout = read_time_limit(&required(
            "attempt_timeout",
            "give the time limit of one attempt, such as \"5s\", or \"none\"",
        )?)?;
        let deadline = read_time_limit(&required(
            "deadline",
            "give the time limit of the whole call, such as \"30s\", or \"none\"",
        )?)?;
        let idempotent = required(
            "idempotent",
            "write `true` if a call that perhaps took effect may be repeated, else `false`",
        )?
        .boolean()?;

        let scalars = Policy {
            attempts,
            backoff,
            max_delay: table.optional("max_delay", Value::duration)?,
            jitter: table
                .optional("jitter", read_jitter)?
                .unwrap_or(Jitter::FULL),
            attempt_timeout,
            deadline,
            idempotent,
            retry_on: table
                .optional("retry_on", |list| read_classes(list, idempotent))?
                .unwrap_or(ClassSet::default_retry_on(idempotent)),
            fallback_on: table
                .optional("fallback_on", |list| read_classes(list, idempotent))?
                .unwrap_or(ClassSet::default_fallback_on(idempotent)),
            transient_messages: &[],
            survives: table.optional("survives", Value::duration)?,
            nested: table
                .optional("nested", read_nested)?
                .unwrap_or(Nested::Retry),
            budget: table.optional("budget", read_budget)?,
        };
        let key_and_span = |value: &Value<'_>| (value.key().to_owned(), value.entry_span());
        Ok(Self {
            name: name.to_owned(),
            span: table.span(),
            keys: table.entries().iter().map(key_and_span).collect(),
            scalars,
            delays,
            transient_messages: table
                .optional("transient_messages", read_messages)?
                .unwrap_or_default(),
        })
    }
}

fn missing(table: &Table<'_>, policy: &str, keys: &str) -> Error {
    table.error(format!("policy {} needs {keys}", quoted(policy)))
}

fn read_attempts(table: &Table<'_>, name: &str) -> Result<Attempts, Error> {
    const DIFFERENCE: &str = "`max_attempts` counts the first call and `max_retries` does not";
    let (value, uncounted) = match (table.get("max_attempts"), table.get("max_retries")) {
        (Some(attempts), None) => (attempts, 0),
        (None, Some(retries)) => (retries, 1),
        (Some(_), Some(retries)) => {
            return Err(retries
                .key_error("`max_attempts` and `max_retries` cannot both be set")
                .with_help(format!("keep one: {DIFFERENCE}")));
        }
        (None, None) => {
            let error = missing(table, name, "`max_attempts` or `max_retries`");
            return Err(error.with_help(DIFFERENCE));
        }
    };
    match value.as_str() {
        Some(text) if text.parse::<u64>().is_ok() => {
            Err(value.expected("a number").with_help("remove the quotes"))
        }
        Some(_) => value.choice(&[("unlimited", Attempts::Unlimited)]),
        None => match value.count(1 - uncounted, u32::MAX - uncounted) {
            Ok(count) => Ok(Attempts::Limited(count + uncounted)),
            Err(error) if value.as_count() == Some(0) => Err(error.with_help(DIFFERENCE)),
            Err(error) => Err(error.with_help("for no limit, write \"unlimited\"")),
        },
    }
}

fn read_delays(table: &Table<'_>, list: &Value<'_>) -> Result<Vec<Duration>, Error> {
    let formula_keys = ["backoff", "base_delay", "factor"];
    if let Some(other) = formula_keys.into_iter().find_map(|key| table.get(key)) {
        return Err(other
            .key_error(format!("`{}` and `delays` cannot both be set", other.key()))
            .with_help("`delays` lists the waits in place of a formula"));
    }
    let items = list.array()?;
    if items.is_empty() {
        return Err(list.error("`delays` needs at least one duration"));
    }
    items.iter().map(Value::duration).collect()
}

fn read_formula(
    table: &Table<'_>,
    name: &str,
    needs_base: bool,
) -> Result<Backoff<'static>, Error> {
    let base = table.optional("base_delay", Value::duration)?;
    if base.is_none() && needs_base {
        return Err(missing(table, name, "`base_delay` or `delays`")
            .with_help("give the first wait, such as `base_delay = \"100ms\"`"));
    }
    let base = base.unwrap_or_default();
    let factor = table.optional("factor", |factor| {
        let number = factor.as_number().filter(|&number| number >= 1.0);
        number.ok_or_else(|| factor.expected("a finite number of at least 1"))
    })?;
    let exponential = Backoff::Exponential {
        base,
        factor: factor.unwrap_or(2.0),
    };
    let Some(kind) = table.get("backoff") else {
        return Ok(exponential);
    };
    let backoff = kind.choice(&[
        ("exponential", exponential),
        ("fixed", Backoff::Fixed { base }),
        ("linear", Backoff::Linear { base }),
        ("fibonacci", Backoff::Fibonacci { base }),
    ])?;
    match table.get("factor") {
        Some(factor) if backoff != exponential => Err(factor
            .key_error(format!("{} backoff has no `factor`", kind.string()?))
            .with_help("remove it, or write `backoff = \"exponential\"`")),
        _ => Ok(backoff),
    }
}

fn read_jitter(value: &Value<'_>) -> Result<Jitter, Error> {
    if value
        .as_str()
        .is_some_and(|text| !text.contains(|character: char| character.is_ascii_digit()))
    {
        let names = [
            ("full", Jitter::FULL),
            ("equal", Jitter::EQUAL),
            ("none", Jitter::NONE),
        ];
        return value.choice(&names);
    }
    let fraction = value.as_number().filter(|&fraction| fraction <= 1.0);
    fraction
        .map(Jitter)
        .ok_or_else(|| value.expected("\"full\", \"equal\", \"none\" or a number from 0 to 1"))
}

fn read_time_limit(value: &Value<'_>) -> Result<Option<Duration>, Error> {
    const NO_LIMIT: &str = "for no limit, write \"none\"";
    let means_none = |text| nearest(text, ["none", "unlimited", "never", "off"]).is_some();
    // Tested first, because making an error counts the lines above it.
    if value.as_str() == Some("none") {
        return Ok(None);
    }
    match (value.as_str(), value.duration()) {
        (_, Ok(Duration::ZERO)) => Err(value.expected("above zero").with_help(NO_LIMIT)),
        (Some(text), Err(error)) if means_none(text) => Err(error.with_help(NO_LIMIT)),
        (_, limit) => limit.map(Some),
    }
}

fn read_classes(list: &Value<'_>, idempotent: bool) -> Result<ClassSet, Error> {
    let key = list.key();
    let names = Class::ALL.map(|class| (class.name(), class));
    list.array()?.iter().try_fold(ClassSet::EMPTY, |set, item| {
        let class = item.choice(&names)?;
        if key == "retry_on" && !ClassSet::RETRYABLE.contains(class) {
            return Err(item
                .error(format!(
                    "`retry_on` lists `{class}`, which is never retried"
                ))
                .with_help("give the errors that can pass a transient class instead"));
        }
        if class.perhaps_took_effect() && !idempotent {
            return Err(item
                .error(format!(
                    "`{key}` lists `{class}`, which perhaps took effect, but `idempotent = false`"
                ))
                .with_help(
                    "remove it, or write `idempotent = true` if the call is safe to repeat",
                ));
        }
        Ok(set.with(class))
    })
}

fn read_messages(list: &Value<'_>) -> Result<Vec<Cow<'static, str>>, Error> {
    let read = |item: &Value<'_>| match item.string()? {
        text if text.trim().is_empty() => {
            Err(item.error("a blank text in `transient_messages` would match nearly every error"))
        }
        text => Ok(Cow::Owned(text.to_owned())),
    };
    list.array()?.iter().map(read).collect()
}

fn read_nested(value: &Value<'_>) -> Result<Nested, Error> {
    value.choice(&[("defer", Nested::Defer), ("retry", Nested::Retry)])
}

fn read_budget(value: &Value<'_>) -> Result<Budget, Error> {
    let table = value.table()?;
    table.check_keys(&["max_tokens", "token_ratio"])?;
    let max_tokens = table.require("max_tokens")?.count(1, Budget::MAX_TOKENS)?;
    let ratio = table.require("token_ratio")?;
    let token_ratio = ratio
        .as_number()
        .filter(|&ratio| ratio >= Budget::MIN_TOKEN_RATIO)
        .ok_or_else(|| {
            ratio.expected(&format!("a number of at least {}", Budget::MIN_TOKEN_RATIO))
        })?;
    Ok(Budget {
        max_tokens,
        token_ratio,
    })
}
