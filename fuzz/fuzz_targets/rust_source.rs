//! Any source file, with any macros, gets a verdict. `seeds/rust_source` or any Rust files seed it.
#![no_main]

use retry_check::cli::Exit;

/// With these, attributes and the catalogue's owners are recognized.
const MANIFEST: &str = "[package]\nname = 'app'\nedition = '2024'\n[workspace]\n[dependencies]
aws-sdk-s3 = '1'\nbackon = '1'\nretry-runtime = '0.1'\ntokio = '1'\ntokio-retry = '0.3'";
const POLICY: &str = "[policy.p]\nmax_attempts = 2\nbase_delay = '1ms'
attempt_timeout = '1s'\ndeadline = 'none'\nidempotent = true";

libfuzzer_sys::fuzz_target!(
    init: {
        retry_fuzz::write("Cargo.toml", MANIFEST.as_bytes());
        retry_fuzz::write("retry.toml", POLICY.as_bytes());
    },
    |contents: &[u8]| {
        retry_fuzz::write("src/lib.rs", contents);
        assert_ne!(retry_fuzz::run(&[]), Exit::Unable);
    }
);
