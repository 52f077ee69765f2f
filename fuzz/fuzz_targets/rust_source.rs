//! Any source file, with any macros, gets a verdict. Any Rust files seed it.
#![no_main]

use retry_check::cli::Exit;

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    retry_fuzz::write("src/lib.rs", contents);
    assert_ne!(retry_fuzz::run(&[]), Exit::Unable);
});
