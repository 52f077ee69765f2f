//! Any text gives an error that can be underlined, or policies whose arithmetic holds.
//!
//! `retry-policy/tests/policy/samples` seeds it.
#![no_main]

use retry_policy::reader::PolicyFile;
use retry_policy::{Attempts, Fallback, Policy};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match PolicyFile::parse(text) {
        Ok(file) => {
            for declared in file.policies() {
                assert!(text.get(declared.span.clone()).is_some());
                check_arithmetic(declared.policy());
            }
        }
        Err(error) => {
            assert!(text.get(error.span.clone()).is_some());
            assert!(!error.to_string().contains(char::is_control));
        }
    }
});

fn check_arithmetic(policy: Policy<'_>) {
    for n in [1, 2, 100, u32::MAX] {
        let wait = policy.wait(n);
        assert!((wait.min..=wait.max).contains(&wait.sample(0.3)));
        assert!(wait.max <= policy.sum_of_waits(n).max);
    }
    let attempts = policy.attempts_that_fit(Fallback::None);
    let advised = Policy {
        attempts: Attempts::Limited(attempts),
        ..policy
    };
    assert!(attempts == 0 || advised.fits(Fallback::None));
    assert!(
        policy
            .deadline
            .is_none_or(|deadline| policy.least_horizon() < deadline)
    );
    assert!(policy.idempotent || policy == policy.not_idempotent());
}
