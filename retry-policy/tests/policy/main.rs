//! The arithmetic of schedules and the reading of `retry.toml`.

mod bad_input;
mod locate;
mod properties;
mod reading;
mod schedules;

use std::time::Duration;

use retry_policy::reader::{DeclaredPolicy, PolicyFile};

/// A file whose policy `p` has these lines, and plain values for the required keys they leave out.
fn file_with(lines: &str) -> String {
    let required = [
        (&["max_attempts", "max_retries"][..], "max_attempts = 3"),
        (&["base_delay", "delays"], "base_delay = '100ms'"),
        (&["attempt_timeout"], "attempt_timeout = 'none'"),
        (&["deadline"], "deadline = 'none'"),
        (&["idempotent"], "idempotent = true"),
    ];
    let added = required
        .iter()
        .filter(|(keys, _)| !keys.iter().any(|key| lines.contains(key)));
    added.fold(format!("[policy.p]\n{lines}\n"), |text, (_, line)| {
        text + line + "\n"
    })
}

fn declare(lines: &str) -> DeclaredPolicy {
    PolicyFile::parse(&file_with(lines)).unwrap().policies()[0].clone()
}

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}
