//! A wide search passes over the code that cannot lead to an owner.
//!
//! Every other test that reads findings also checks that such a search loses none of them.

use std::fmt::Write;

use crate::fixture::Fixture;

/// One owner over another, beside enough helpers for the search to be wide. Each helper has a call
/// that is not resolved.
fn wide() -> Fixture {
    let mut code = r#"
#[retry_runtime::retry(policy = "two")]
async fn outer() -> std::io::Result<()> { helpers(); middle().await }
async fn middle() -> std::io::Result<()> { last().await }
async fn last() -> std::io::Result<()> { inner().await }
#[retry_runtime::retry(policy = "three")]
async fn inner() -> std::io::Result<()> { Ok(()) }
"#
    .to_owned();
    let (text, mut calls) = ("x".repeat(10_000), String::new());
    for index in 0..50 {
        writeln!(code, "fn helper_{index}() {{ generated(\"{text}\"); }}").unwrap();
        write!(calls, "helper_{index}();").unwrap();
    }
    Fixture::new(&format!("{code}fn helpers() {{ {calls} }}"))
}

#[test]
fn a_wide_search_reads_less_and_finds_the_same() {
    let fixture = wide();
    assert_eq!(
        fixture.findings(),
        ["nested-retry app::outer > app::inner = 6"]
    );
    assert_eq!(fixture.json(&[])["coverage"]["unresolved_calls"], 0);
    assert!(
        fixture
            .run(&[])
            .out
            .contains("`--unresolved` lists those inside owners")
    );
}

#[test]
fn listing_unresolved_calls_reads_all_that_an_owner_runs() {
    let report = wide().json(&["--unresolved"]);
    assert_eq!(report["unresolved"].as_array().unwrap().len(), 50);
}
