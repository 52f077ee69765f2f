//! Any file of incidents gives a plan or a message.
//!
//! `retry-check/tests/plan/samples` seeds it.
#![no_main]

use retry_check::cli::Exit;

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    let file = retry_fuzz::write("incidents", contents);
    let exit = retry_fuzz::run(&[
        "plan",
        "--jitter=none",
        "--target=99%",
        "--incidents",
        &file,
    ]);
    assert_ne!(exit, Exit::Failed);
});
