//! The words with which code tells a failure from a success.
//!
//! They are here because the outline uses them too, to skip loops that test nothing.

/// Stands among a body's mentions if one of its loops can test for failure.
pub const TESTING_LOOP: &str = "<testing loop>";

/// Stands among a macro's mentions if it can test for failure.
pub const FAILURE_TEST: &str = "<failure test>";

/// Whether a variant or a status constant stands for a failure.
pub fn is_failing_variant(name: &str) -> bool {
    const STATUSES: [&str; 7] = [
        "BAD_GATEWAY",
        "GATEWAY_TIMEOUT",
        "INTERNAL_SERVER_ERROR",
        "REQUEST_TIMEOUT",
        "SERVICE_UNAVAILABLE",
        "TOO_MANY_REQUESTS",
        "UNAUTHORIZED",
    ];
    name == "Err"
        || STATUSES.contains(&name)
        || ["Retry", "Retriable", "Transient", "Throttl", "RateLimited"]
            .iter()
            .any(|start| name.starts_with(start))
}

pub fn is_failing_status(code: u64) -> bool {
    matches!(code, 401 | 408 | 429 | 500..=504)
}

/// For a function that judges a result, the answer that means failure.
pub fn failing_answer(name: &str) -> Option<bool> {
    let is_question = ["is_", "should_", "can_", "needs_"]
        .iter()
        .any(|start| name.starts_with(start))
        || name.ends_with("able");
    let is_negated = name.contains("_no") || name.contains("_un");
    match name {
        "is_success" | "success" => Some(false),
        "is_server_error" => Some(true),
        _ => (is_question
            && !is_negated
            && [
                "retry",
                "retri",
                "transient",
                "throttl",
                "rate_limit",
                "temporary",
            ]
            .iter()
            .any(|word| name.contains(word)))
        .then_some(true),
    }
}

/// Whether a list holds what a batch call did not get done.
pub fn names_leftovers(name: &str) -> bool {
    name.contains("unprocessed") || name.starts_with("failed")
}

/// Whether an error is one with which a working service refuses a request. No client retries these.
pub fn names_refusal(name: &str) -> bool {
    const WORDS: [&str; 14] = [
        "Concurrent",
        "Conflict",
        "Deadlock",
        "Exists",
        "Expired",
        "Mismatch",
        "NotFound",
        "NotMatch",
        "Precondition",
        "Race",
        "Serialization",
        "Stale",
        "UNAUTHORIZED",
        "Unauthorized",
    ];
    WORDS.iter().any(|word| name.contains(word))
}

/// Whether an `Option` of this name holds the error that a reply carries.
pub fn names_error(name: &str) -> bool {
    name == "error" || name.ends_with("_error") && !name.starts_with("last")
}

/// Whether a word in a loop can be part of a test for failure.
pub(super) fn can_test(word: &str) -> bool {
    matches!(
        word,
        "Ok" | "Break"
            | "Continue"
            | "ok"
            | "err"
            | "is_ok"
            | "is_err"
            | "is_ok_and"
            | "is_err_and"
            | "is_break"
            | "is_continue"
    ) || match word.as_bytes()[0] {
        b'A'..=b'Z' => is_failing_variant(word),
        b'0'..=b'9' => word.parse().is_ok_and(is_failing_status),
        _ => {
            word.len() > 4
                && (failing_answer(word).is_some() || names_leftovers(word) || names_error(word))
        }
    }
}

/// Whether a macro is one of the common ones that neither test a result nor leave a loop with it.
pub fn is_plain_macro(name: &str) -> bool {
    ["assert", "debug", "eprint", "print", "write"]
        .iter()
        .any(|start| name.starts_with(start))
        || matches!(
            name,
            "anyhow"
                | "bail"
                | "cfg"
                | "ensure"
                | "error"
                | "format"
                | "info"
                | "json"
                | "matches"
                | "panic"
                | "select"
                | "todo"
                | "trace"
                | "unreachable"
                | "vec"
                | "warn"
        )
}
