//! Any `retry.toml` is checked and planned, or refused.
//!
//! `retry-policy/tests/policy/samples` seeds it.
#![no_main]

use retry_check::cli::Exit;

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    retry_fuzz::write("retry.toml", contents);
    if retry_fuzz::run(&[]) != Exit::Unable {
        retry_fuzz::run(&["plan", "--outage=10m", "--fan-out=16", "--clients=3"]);
    }
});
