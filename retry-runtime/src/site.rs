//! What is fixed about one annotated function.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use retry_policy::{ClassSet, Policy, WaitRange};

use crate::budget::Balance;
use crate::clock::{Clock, Nanos};

/// The static that the attribute declares inside each function.
pub struct Site {
    pub(crate) policy: Policy<'static>,
    pub(crate) policy_name: &'static str,
    pub(crate) clock: Clock,
    pub(crate) has_fallback: bool,
    pub(crate) attempt_timeout: Nanos,
    pub(crate) deadline: Nanos,
    /// The classes that get another attempt: none if there is only one.
    pub(crate) retried: ClassSet,
    /// Tells apart policies of one name in different files.
    file_hash: u64,
    /// The name of a type declared in the function, which is the only way to learn its path.
    marker_name: fn() -> &'static str,
    function: OnceLock<String>,
    first_waits: OnceLock<Box<[WaitRange]>>,
    balance: OnceLock<&'static Balance>,
    warned: AtomicU8,
}

/// What a site warns about only once.
#[derive(Clone, Copy)]
pub(crate) enum Warning {
    Unclassified = 1,
    Nested = 2,
    Clamped = 4,
}

impl Site {
    /// Describes a function. All arguments come from the attribute.
    pub const fn new(
        policy: Policy<'static>,
        policy_name: &'static str,
        file_hash: u64,
        blocking: bool,
        has_fallback: bool,
        marker_name: fn() -> &'static str,
    ) -> Self {
        Self {
            policy_name,
            clock: if blocking {
                Clock::System
            } else {
                Clock::Tokio
            },
            attempt_timeout: Nanos::of_limit(policy.attempt_timeout),
            deadline: Nanos::of_limit(policy.deadline),
            retried: if policy.attempts.allows_more_than(1) {
                policy.retry_on
            } else {
                ClassSet::EMPTY
            },
            has_fallback,
            policy,
            file_hash,
            marker_name,
            function: OnceLock::new(),
            first_waits: OnceLock::new(),
            balance: OnceLock::new(),
            warned: AtomicU8::new(0),
        }
    }

    /// The function as `crate::module::Type::name`.
    pub(crate) fn function(&self) -> &str {
        self.function
            .get_or_init(|| function_path((self.marker_name)()))
    }

    /// The policy's wait `n`. The first few are remembered, since each takes a power to compute.
    pub(crate) fn wait(&self, n: u32) -> WaitRange {
        let first = self
            .first_waits
            .get_or_init(|| (0..8).map(|n| self.policy.wait(n)).collect());
        first
            .get(n as usize)
            .copied()
            .unwrap_or_else(|| self.policy.wait(n))
    }

    /// The balance of the policy's budget, if it has one.
    pub(crate) fn balance(&self) -> Option<&'static Balance> {
        let budget = self.policy.budget?;
        let shared = || Balance::shared(self.file_hash, self.policy_name, budget);
        Some(self.balance.get_or_init(shared))
    }

    /// True the first time only.
    pub(crate) fn should_warn(&self, warning: Warning) -> bool {
        let bit = warning as u8;
        // The plain load keeps threads from contending for the cache line on every call.
        self.warned.load(Relaxed) & bit == 0 && self.warned.fetch_or(bit, Relaxed) & bit == 0
    }
}

/// Reduces `<app::Client<_> as app::Store>::get::{{closure}}::Marker` to `app::Client::get`.
fn function_path(marker: &str) -> String {
    let segments: Vec<&str> = split_outside_brackets(marker, "::").collect();
    let mut path: Vec<String> = Vec::new();
    for segment in &segments[..segments.len() - 1] {
        match segment.strip_prefix('<').and_then(|s| s.strip_suffix('>')) {
            Some(qualified) => path = vec![without_generics(self_type(qualified))],
            None if segment.starts_with('{') => {}
            None => path.push(without_generics(segment)),
        }
    }
    path.join("::")
}

/// The type in `Type as Trait`, `impl Trait for Type` or `impl Type`; the trait of a blanket impl.
fn self_type(qualified: &str) -> &str {
    let sides: Vec<&str> = match qualified.strip_prefix("impl ") {
        Some(header) => {
            let mut sides: Vec<&str> = split_outside_brackets(header, " for ").collect();
            sides.reverse();
            sides
        }
        None => split_outside_brackets(qualified, " as ").collect(),
    };
    let named = sides.into_iter().find(|side| *side != "_");
    named.unwrap_or(qualified)
}

fn without_generics(path: &str) -> String {
    path.split('<').next().unwrap_or(path).to_owned()
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> impl Iterator<Item = &'a str> {
    let mut start = 0;
    let balanced = |part: &str| {
        part.matches('<').count() + part.matches("->").count() == part.matches('>').count()
    };
    text.match_indices(separator)
        .map(|(index, _)| index)
        .chain([text.len()])
        .filter_map(move |end| {
            let part = &text[start..end];
            (balanced(part) || end == text.len()).then(|| {
                start = end + separator.len();
                part
            })
        })
}

#[cfg(test)]
mod tests {
    use super::function_path;

    #[test]
    fn names_the_function_as_the_checker_does() {
        for (marker, function) in [
            ("app::get::{{closure}}::M", "app::get"),
            ("app::Client<_>::get::M", "app::Client::get"),
            ("<app::C<fn() -> u8> as app::S>::get::M", "app::C::get"),
            ("app::m::<impl app::C<_>>::get::M", "app::C::get"),
            ("app::<impl app::S for dep::C>::get::M", "dep::C::get"),
            ("<_ as app::Ext>::get::{{closure}}::M", "app::Ext::get"),
        ] {
            assert_eq!(function_path(marker), function);
        }
    }
}
