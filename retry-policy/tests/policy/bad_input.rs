//! Each fault is underlined where it stands, with its reason.

use retry_policy::reader::PolicyFile;

use crate::file_with;

#[track_caller]
fn assert_file_refused(text: &str, underlined: &str, words: &str) {
    let error = PolicyFile::parse(text).unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
    assert_eq!(&text[error.span.clone()], underlined, "{error}");
    assert!(
        text.lines()
            .nth(error.line - 1)
            .unwrap()
            .contains(underlined),
        "{error:?}"
    );
}

#[track_caller]
fn assert_refused(lines: &str, underlined: &str, words: &str) {
    assert_file_refused(&file_with(lines), underlined, words);
}

#[test]
fn misspellings_get_the_nearest_spelling() {
    assert_refused(
        "max_atempts = 3",
        "max_atempts",
        "did you mean `max_attempts`?",
    );
    assert_refused("max-delay = '1s'", "max-delay", "did you mean `max_delay`?");
    assert_refused(
        "timeout = '1s'",
        "timeout",
        "did you mean `attempt_timeout`?",
    );
    assert_refused(
        "colour = 1",
        "colour",
        "expected one of `max_attempts`, `max_retries`",
    );
    assert_refused("backoff = 'Linear'", "'Linear'", "did you mean `linear`?");
    assert_refused("jitter = 'ful'", "'ful'", "did you mean `full`?");
    assert_refused(
        "retry_on = ['conflict', 'throtled']",
        "'throtled'",
        "mean `throttled`?",
    );
    assert_refused(
        "max_retries = 'unlimted'",
        "'unlimted'",
        "did you mean `unlimited`?",
    );
    assert_refused("deadline = 'unlimited'", "'unlimited'", "write \"none\"");
    assert_refused(
        "budget = { max_token = 1 }",
        "max_token",
        "did you mean `max_tokens`?",
    );
    assert_file_refused("[policies.p]", "policies", "did you mean `policy`?");
}

#[test]
fn durations_need_a_unit_and_a_sane_size() {
    assert_refused("base_delay = 100", "100", "write \"100ms\" or \"100s\"");
    assert_refused("base_delay = '100'", "'100'", "needs a unit");
    assert_refused("delays = ['1s', '-1s']", "'-1s'", "is not a duration");
    assert_refused(
        "survives = '10M'",
        "'10M'",
        "above the limit of 30d (`M` is months",
    );
    assert_refused(
        "deadline = '30d 1ns'",
        "'30d 1ns'",
        "above the limit of 30d",
    );
    assert_refused("attempt_timeout = '0s'", "'0s'", "must be above zero");
}

#[test]
fn durations_that_overflow_are_refused() {
    for (duration, words) in [
        ("'18446744073709551615s 1000000000ns'", "above the limit"),
        ("'500ms 18446744073709551615.5s'", "above the limit"),
        ("'99999999999999999999999h'", "too large"),
    ] {
        assert_refused(&format!("deadline = {duration}"), duration, words);
    }
}

#[test]
fn numbers_must_be_in_range() {
    for factor in ["nan", "inf", "-2", "0.5", "'2'"] {
        assert_refused(
            &format!("factor = {factor}"),
            factor,
            "a finite number of at least 1",
        );
    }
    for jitter in ["nan", "1.5", "-0.1", "true", "'0.2'"] {
        assert_refused(
            &format!("jitter = {jitter}"),
            jitter,
            "a number from 0 to 1",
        );
    }
    for count in ["-1", "2.5", "4294967295", "99999999999999999999999"] {
        assert_refused(
            &format!("max_retries = {count}"),
            count,
            "from 0 to 4294967294",
        );
    }
    assert_refused("max_attempts = 0", "0", "counts the first call");
    assert_refused("max_attempts = '3'", "'3'", "remove the quotes");
    assert_refused(
        "budget = { max_tokens = 0, token_ratio = 1 }",
        "0",
        "from 1 to",
    );
    assert_refused(
        "budget = { max_tokens = 9, token_ratio = 1e-4 }",
        "1e-4",
        "at least 0.001",
    );
}

#[test]
fn keys_that_contradict_each_other_are_refused() {
    assert_refused(
        "max_attempts = 3\nmax_retries = 2",
        "max_retries",
        "cannot both be set",
    );
    assert_refused(
        "delays = ['1s']\nbase_delay = '1s'",
        "base_delay",
        "cannot both be set",
    );
    assert_refused(
        "backoff = 'linear'\nfactor = 3",
        "factor",
        "linear backoff has no `factor`",
    );
    assert_refused("retry_on = ['permanent']", "'permanent'", "never retried");
    assert_refused("retry_on = ['missing']", "'missing'", "never retried");
    for key in ["retry_on", "fallback_on"] {
        for class in ["'unavailable'", "'timeout'", "'unclassified'"] {
            let lines = format!("idempotent = false\n{key} = [{class}]");
            assert_refused(&lines, class, "perhaps took effect");
        }
    }
}

#[test]
fn each_required_key_is_asked_for() {
    let whole = file_with("");
    for line in whole.lines().skip(2) {
        let key = line.split(' ').next().unwrap();
        let words = format!("policy `p` needs `{key}`");
        assert_file_refused(&whole.replace(line, ""), "[policy.p]", &words);
    }
}

#[test]
fn wrong_shapes_are_named() {
    assert_refused("delays = []", "[]", "at least one duration");
    assert_refused("retry_on = 'timeout'", "'timeout'", "must be an array");
    assert_refused("transient_messages = [' ']", "' '", "blank text");
    assert_refused("idempotent = 'yes'", "'yes'", "must be `true` or `false`");
    assert_file_refused("max_attempts = 3", "max_attempts", "`[policy.NAME]`");
    assert_file_refused("[policy]\nmax_attempts = 3", "3", "`[policy.NAME]`");
    assert_file_refused("[[policy]]", "[[policy]]", "`[policy.NAME]`");
    assert_file_refused("[policy.p]\n[policy.p]", "p", "invalid TOML: duplicate key");
}

#[test]
fn deep_nesting_is_refused() {
    for text in [
        format!("a = {}", "[".repeat(100_000)),
        format!("{}a = 1", "a.".repeat(100_000)),
    ] {
        assert!(
            PolicyFile::parse(&text)
                .unwrap_err()
                .message
                .starts_with("invalid TOML")
        );
    }
}

#[test]
fn a_message_stays_one_short_line_whatever_the_key() {
    let key = format!("\"a\\n\\u001b{}\" = 1", "é".repeat(100_000));
    let message = PolicyFile::parse(&file_with(&key)).unwrap_err().message;
    assert!(
        message.starts_with(r"unknown key `a\n\u{1b}éé") && message.len() < 200,
        "{message}"
    );
}
