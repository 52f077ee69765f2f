//! Each misuse gives one error, on the tokens at fault.

use std::fs;
use std::path::Path;

/// One test, because both sets of cases need the `retry.toml` of trybuild's one scratch package.
#[test]
fn misuses() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let package = target.join("tests/trybuild").join(env!("CARGO_PKG_NAME"));
    fs::create_dir_all(&package).unwrap();
    for cases in ["tests/compile/invalid_file", "tests/compile/ui"] {
        fs::copy(format!("{cases}/policies.toml"), package.join("retry.toml")).unwrap();
        trybuild::TestCases::new().compile_fail(format!("{cases}/*.rs"));
    }
}
