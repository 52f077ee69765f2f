//! What valid files mean.

use retry_policy::Class::{Conflict, Missing, Throttled, Unavailable, Unreachable};
use retry_policy::reader::{PolicyFile, unknown_policy_help};
use retry_policy::{Attempts, Backoff, Budget, ClassSet, Jitter, Nested, Policy};

use crate::{declare, ms, secs};

const SAMPLE: &str = include_str!("samples/every-key.toml");

#[test]
fn every_key_keeps_its_meaning_however_the_file_is_saved() {
    let fetch = Policy {
        attempts: Attempts::Limited(5),
        backoff: Backoff::Exponential {
            base: ms(100),
            factor: 1.5,
        },
        max_delay: Some(ms(250)),
        jitter: Jitter(0.2),
        attempt_timeout: Some(ms(300)),
        deadline: Some(ms(2500)),
        idempotent: true,
        retry_on: ClassSet::of(&[Throttled, Unavailable]),
        fallback_on: ClassSet::of(&[Throttled, Missing]),
        transient_messages: &["At Capacity".into(), "Überlastet".into()],
        survives: Some(ms(500)),
        nested: Nested::Defer,
        budget: Some(Budget {
            max_tokens: 10,
            token_ratio: 0.1,
        }),
    };
    let batch = Policy {
        attempts: Attempts::Unlimited,
        backoff: Backoff::Delays(&[secs(15), secs(90)]),
        deadline: Some(secs(3600)),
        idempotent: false,
        retry_on: ClassSet::of(&[Unreachable, Throttled, Conflict]),
        fallback_on: ClassSet::of(&[Unreachable, Throttled, Conflict, Missing]),
        ..Policy::ONCE
    };
    let windows = format!(
        "\u{feff}{}",
        SAMPLE.lines().collect::<Vec<_>>().join("\r\n")
    );
    for text in [SAMPLE, &windows] {
        let file = PolicyFile::parse(text).unwrap();
        let policies: Vec<_> = file
            .policies()
            .iter()
            .map(|declared| declared.policy())
            .collect();
        assert_eq!(policies, [fetch, batch]);

        let declared = file.get("fetch").unwrap();
        assert_eq!(&text[declared.span.clone()], "[policy.fetch]");
        assert_eq!(
            &text[declared.key_span("deadline").unwrap()],
            "deadline = \"2.5s\""
        );
        assert_eq!(declared.key_span("delays"), None);
    }
}

#[test]
fn defaults_are_doubling_with_full_jitter() {
    let expected = Policy {
        attempts: Attempts::Limited(3),
        backoff: Backoff::Exponential {
            base: ms(100),
            factor: 2.0,
        },
        ..Policy::ONCE
    };
    assert_eq!(declare("max_retries = 2").policy(), expected);
    assert_eq!(
        (expected.jitter, expected.retry_on),
        (Jitter::FULL, ClassSet::TRANSIENT)
    );
}

#[test]
fn one_attempt_needs_no_delay_in_any_table_syntax() {
    let keys = [
        "max_retries = 0",
        "attempt_timeout = '1s'",
        "deadline = '1s'",
        "idempotent = true",
    ];
    let inline = format!("policy = {{ once = {{ {} }} }}", keys.join(", "));
    let dotted = keys.map(|key| format!("policy.once.{key}\n")).concat();
    for text in [inline, dotted] {
        let file = PolicyFile::parse(&text).unwrap();
        assert_eq!(
            file.get("once").unwrap().policy().attempts,
            Attempts::Limited(1)
        );
    }
}

#[test]
fn transient_messages_match_in_any_case() {
    let file = PolicyFile::parse(SAMPLE).unwrap();
    let policy = file.get("fetch").unwrap().policy();
    assert!(policy.is_transient_message("error: model AT CAPACITY, try later"));
    assert!(policy.is_transient_message("Server überlastet"));
    assert!(!policy.is_transient_message("capacity must be positive"));
}

#[test]
fn an_unknown_policy_gets_the_nearest_name_or_the_way_to_declare_it() {
    let file = PolicyFile::parse(SAMPLE).unwrap();
    assert_eq!(
        unknown_policy_help("fecth", [&file]),
        "did you mean `fetch`?"
    );
    assert!(unknown_policy_help("db", [&file]).starts_with("expected one of `fetch`, `batch`; or"));
    assert!(unknown_policy_help("db", []).starts_with("declare `[policy.db]`"));
}

#[test]
fn a_name_in_both_files_is_refused() {
    let file = PolicyFile::parse(SAMPLE).unwrap();
    assert_eq!(
        file.check_distinct_from(&PolicyFile::default(), SAMPLE),
        Ok(())
    );
    let error = file.check_distinct_from(&file, SAMPLE).unwrap_err();
    assert_eq!(error.line, 3);
    assert_eq!(
        error.message,
        "policy `fetch` is also declared in the workspace's retry.toml"
    );
}
