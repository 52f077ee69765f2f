//! Phrases and pasteable lines that several rules and reports share.

use std::borrow::Cow;
use std::time::Duration;

use retry_policy::{MAX_DURATION, format_duration};

use crate::analysis::{Attempts, Owner, OwnerKind};

/// `1 call`, `2 calls`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `3 attempts`, or what stands for the number.
pub fn attempts(attempts: Attempts) -> String {
    match attempts {
        Attempts::Limited(1) => "1 attempt".into(),
        Attempts::Limited(count) => format!("{count} attempts"),
        Attempts::Unknown => "an unknown number of attempts".into(),
        Attempts::Unbounded => "unlimited attempts".into(),
    }
}

/// A count as a factor of a product.
pub fn factor(attempts: Attempts) -> String {
    match attempts {
        Attempts::Limited(count) => count.to_string(),
        Attempts::Unknown => "unknown".into(),
        Attempts::Unbounded => "unbounded".into(),
    }
}

/// An owner's kind, as JSON spells it.
pub fn kind(kind: OwnerKind) -> &'static str {
    match kind {
        OwnerKind::Attribute => "attribute",
        OwnerKind::Library => "library",
        OwnerKind::Client => "client",
        OwnerKind::Loop => "loop",
        OwnerKind::Helper => "helper",
        OwnerKind::Declared => "declared",
    }
}

/// An owner's count and, for a `#[retry]`, its policy.
pub fn owner(owner: &Owner) -> String {
    let attempts = attempts(owner.attempts);
    match &owner.attribute {
        Some(attribute) => format!("{attempts} under policy `{}`", attribute.policy),
        None => attempts,
    }
}

/// Why a place is taken for an owner, unless an attribute says so.
pub fn evidence(owner: &Owner) -> Option<String> {
    // Every second piece stands between backticks.
    let pieces = owner.evidence.split('`').enumerate();
    let pieces = pieces.map(|(n, piece)| if n % 2 == 1 { item(piece) } else { piece });
    let is_foreign = owner.attribute.is_none();
    is_foreign.then(|| pieces.collect::<Vec<_>>().join("`"))
}

/// An item path for a sentence: a long one is cut to its last two segments.
pub fn item(path: &str) -> &str {
    const MAX_WHOLE: usize = 40;
    match path.rmatch_indices("::").nth(1) {
        Some((at, separator)) if path.len() > MAX_WHOLE => &path[at + separator.len()..],
        _ => path,
    }
}

/// Two item paths for one sentence, cut only if that keeps them apart.
pub fn pair<'a>(first: &'a str, second: &'a str) -> (&'a str, &'a str) {
    match item(first) == item(second) && first != second {
        true => (first, second),
        false => (item(first), item(second)),
    }
}

/// The arithmetic of a nesting; none if no factor is known.
pub fn product(factors: &[Attempts], total: Attempts) -> Option<String> {
    const SHOWN_FACTORS: usize = 12;
    if total == Attempts::Unknown && factors.iter().all(|&factor| factor == total) {
        return None;
    }
    let mut shown: Vec<_> = factors
        .iter()
        .take(SHOWN_FACTORS)
        .map(|&count| factor(count))
        .collect();
    if factors.len() > SHOWN_FACTORS {
        shown.push("…".into());
    }
    let shown = shown.join(" × ");
    Some(match total {
        Attempts::Limited(u64::MAX) => format!("{shown} = more attempts than can be counted"),
        Attempts::Limited(total) => format!("{shown} = {total} attempts"),
        Attempts::Unbounded if !factors.contains(&Attempts::Unbounded) => {
            format!("{shown} × … attempts, without bound")
        }
        Attempts::Unknown | Attempts::Unbounded => format!("{shown} attempts"),
    })
}

/// Whole milliseconds, rounded up, within the range of a TOML integer.
pub fn milliseconds(duration: Duration) -> u64 {
    duration
        .as_nanos()
        .div_ceil(1_000_000)
        .min(i64::MAX as u128) as u64
}

/// The line of `retry.toml` that sets a time limit, if it accepts one so long.
pub fn time_limit(key: &str, duration: Duration) -> Option<String> {
    (duration <= MAX_DURATION).then(|| format!("{key} = \"{}\"", format_duration(duration)))
}

/// `text` as a TOML string on one line, which Rust reads too unless it holds control characters.
pub fn quoted(text: &str) -> String {
    // TOML's basic strings are JSON's, except that they must escape DEL too.
    serde_json::Value::from(text)
        .to_string()
        .replace('\x7f', "\\u007f")
}

/// The header of a policy's table.
pub fn policy_header(name: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    match !name.is_empty() && name.chars().all(is_bare) {
        true => format!("[policy.{name}]"),
        false => format!("[policy.{}]", quoted(name)),
    }
}

/// `text` with line breaks, terminal escapes and direction overrides spelt out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_hidden =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_hidden) {
        return text.into();
    }
    let spell = |c: char| {
        if is_hidden(c) {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(spell).collect::<String>().into()
}
