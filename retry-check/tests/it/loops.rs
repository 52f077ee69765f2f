//! Hand-written loops and helpers: which are owners, and how their nestings are graded.

use crate::marks::{assert_samples, package};

const COMMON: &str = "
use std::io::Result;
async fn send() -> Result<()> { todo!() }
async fn inner() -> Result<()> { for _ in 0..3 { if send().await.is_ok() { break; } } Ok(()) }
";

const ERROR: &[&str] = &["nested-retry app::outer > app::inner = 6"];
const WARNING: &[&str] = &["possible-nested-retry app::outer > app::inner = 6"];
const CLEAN: &[&str] = &[];

#[track_caller]
fn check(source: &str, expected: &[&str]) {
    assert_eq!(
        package("", &format!("{COMMON}{source}")).findings(),
        expected
    );
}

/// Checks a loop of two attempts with this body.
#[track_caller]
fn check_pass(pass: &str, items: &str, expected: &[&str]) {
    check(
        &format!("async fn outer() -> Result<()> {{ for _ in 0..2 {{ {pass} }} Ok(()) }}\n{items}"),
        expected,
    );
}

/// Checks a loop of two attempts around `middle`.
#[track_caller]
fn check_through(items: &str, expected: &[&str]) {
    check_pass("if middle().await.is_ok() { break; }", items, expected);
}

#[test]
fn each_sample_has_the_owners_that_it_marks() {
    assert_samples("loops");
}

#[test]
fn only_the_retried_call_is_an_error() {
    check_pass("if inner().await.is_ok() { break; }", "", ERROR);
    check_pass(
        "let pending = inner(); if pending.await.is_ok() { break; }",
        "",
        ERROR,
    );
    check_pass(
        "if let Err(e) = inner().await { println!(\"{e}\"); continue; } break;",
        "",
        ERROR,
    );
    check_pass(
        "inner().await?; if send().await.is_ok() { break; }",
        "",
        WARNING,
    );
    check_pass(
        "if send().await.is_ok() { break; } let _ = inner().await;",
        "",
        WARNING,
    );
    check_pass(
        "if send().await.is_ok() { inner().await?; break; }",
        "",
        CLEAN,
    );
}

#[test]
fn a_failure_that_is_not_passed_up_is_a_doubt() {
    check_through(
        "async fn middle() -> Result<()> { inner().await?; send().await }",
        ERROR,
    );
    check_through(
        "async fn middle() -> Result<()> { if let Err(e) = inner().await { println!(\"{e}\"); } send().await }",
        WARNING,
    );
}

#[test]
fn a_failure_that_is_turned_into_success_is_a_doubt() {
    let middle = |handler| {
        format!(
            "async fn middle() -> Result<()> {{ match inner().await {{ Ok(()) => {{}} Err(e) => {handler} }} send().await }}"
        )
    };
    check_through(&middle("return Err(e),"), ERROR);
    check_through(&middle("return Ok(()),"), WARNING);
}

#[test]
fn a_call_that_an_argument_decides_is_a_doubt() {
    let items = |body| {
        format!(
            "async fn middle() -> Result<()> {{ put(&[], false).await }} async fn put(data: &[u8], is_large: bool) -> Result<()> {{ {body} }}"
        )
    };
    check_through(
        &items("if data.is_empty() { return Ok(()); } inner().await"),
        ERROR,
    );
    check_through(
        &items("if data.len() > 9 { inner().await } else { send().await }"),
        ERROR,
    );
    check_through(
        &items("if is_large { inner().await } else { send().await }"),
        WARNING,
    );
    check_through(
        &items("if !is_large { return send().await; } inner().await"),
        WARNING,
    );
}

#[test]
fn restarting_a_service_is_a_doubt() {
    check_through(
        "async fn middle() -> Result<()> { loop { if std::env::args().len() > 1 { return Ok(()); } inner().await?; } }",
        WARNING,
    );
}

#[test]
fn a_file_of_two_crates_gives_each_finding_once() {
    let shared = format!(
        "{COMMON} async fn outer() {{ for _ in 0..2 {{ if inner().await.is_ok() {{ break; }} }} }}"
    );
    let fixture = package(
        "",
        &format!(
            "mod shared;\n//- src/shared.rs\n{shared}\n//- src/bin/tool.rs\n#[path = \"../shared.rs\"] mod shared;"
        ),
    );
    assert_eq!(
        fixture.findings(),
        ["nested-retry app::shared::outer > app::shared::inner = 6"]
    );
}

#[test]
fn a_loop_that_retries_only_a_refusal_is_a_doubt() {
    let pass = |variant| {
        format!("match middle().await {{ Err(Failure::{variant}) => continue, _ => break }}")
    };
    let items = "enum Failure { Conflict, Network }
        async fn middle() -> std::result::Result<(), Failure> { inner().await.map_err(|_| Failure::Network) }";
    check_pass(&pass("Network"), items, ERROR);
    check_pass(&pass("Conflict"), items, WARNING);
}

#[test]
fn a_library_that_retries_only_a_refusal_is_a_doubt() {
    let source = |variant| {
        format!("//: backon = \"1\"
        use backon::Retryable;
        async fn outer() {{
            let twice = backon::ConstantBuilder::default().with_max_times(1);
            inner.retry(twice).when(|error| matches!(error.kind(), std::io::ErrorKind::{variant})).await;
        }}")
    };
    check(&source("TimedOut"), ERROR);
    check(&source("AlreadyExists"), WARNING);
}

#[test]
fn a_spawn_nests_if_it_is_joined() {
    check_through(
        "async fn middle() -> Result<()> { tokio::spawn(inner()).await? }",
        ERROR,
    );
    check_through(
        "async fn middle() -> Result<()> { let task = tokio::spawn(async { inner().await }); task.await? }",
        ERROR,
    );
    check_through(
        "async fn middle() -> Result<()> { tokio::spawn(inner()); send().await }",
        CLEAN,
    );
}

#[test]
fn the_workspaces_own_spawn_is_one_too() {
    let launch = "fn launch<F: Future + 'static>(future: F) -> u32 { todo!() }
        fn timed<F: Future>(future: F) -> impl Future<Output = F::Output> { future }
        fn start() -> tokio::task::JoinHandle<Result<()>> { tokio::spawn(inner()) }";
    for (body, expected) in [
        ("launch(inner()); send().await", CLEAN),
        ("timed(inner()).await", ERROR),
        ("start(); send().await", CLEAN),
        ("start().await?", ERROR),
    ] {
        check_through(
            &format!("{launch} async fn middle() -> Result<()> {{ {body} }}"),
            expected,
        );
    }
}

#[test]
fn an_impl_that_a_field_never_holds_is_not_reached() {
    let items = |held| {
        format!(
            "trait Store {{ async fn get(&self) -> Result<()>; }}
            struct Plain; impl Store for Plain {{ async fn get(&self) -> Result<()> {{ send().await }} }}
            struct Patient; impl Store for Patient {{ async fn get(&self) -> Result<()> {{ inner().await }} }}
            struct Cache {{ store: Box<dyn Store> }}
            async fn middle() -> Result<()> {{ Cache {{ store: Box::new({held}) }}.store.get().await }}"
        )
    };
    check_through(&items("Plain"), CLEAN);
    check_through(&items("Patient"), WARNING);
}

#[test]
fn a_way_through_many_variants_is_followed_only_from_an_attribute() {
    let dispatchers = |count: usize| {
        let level = |n| {
            format!(
                "async fn level{n}(kind: Kind) -> Result<()> {{ match kind {{ Kind::A => level{}(kind).await, Kind::B => Ok(()) }} }}\n",
                n + 1
            )
        };
        let levels: String = (0..count).map(level).collect();
        format!(
            "enum Kind {{ A, B }}\n{levels} async fn level{count}(_: Kind) -> Result<()> {{ inner().await }}\nasync fn middle() -> Result<()> {{ level0(Kind::B).await }}\n"
        )
    };
    check_through(&dispatchers(1), ERROR);
    check_through(&dispatchers(3), WARNING);
    check_through(&dispatchers(4), CLEAN);
    check(
        &(dispatchers(9)
            + "#[retry_runtime::retry(policy = \"two\")] async fn outer() -> Result<()> { middle().await }"),
        ERROR,
    );
}

#[test]
fn a_helper_nests_only_where_its_operation_does() {
    let helper = "async fn twice(operation: impl AsyncFn() -> Result<()>, report: impl AsyncFn() -> Result<()>) {
        for _ in 0..2 { if operation().await.is_ok() { return; } let _ = report().await; }
    }
    async fn plain() { twice(send, send).await }";
    check(
        &format!("{helper} async fn outer() {{ twice(async || inner().await, send).await }}"),
        ERROR,
    );
    check(
        &format!("{helper} async fn outer() {{ twice(send, inner).await }}"),
        CLEAN,
    );
    check(
        &format!("{helper} async fn outer() {{ let _ = inner().await; twice(send, send).await }}"),
        CLEAN,
    );
}

#[test]
fn a_helper_is_listed_through_its_forwarders_and_macros() {
    let source = "macro_rules! twice { ($operation:expr) => { for _ in 0..2 { if $operation.is_ok() { break; } } }; }
        fn forward(operation: impl Fn() -> Result<()>) { twice!(operation()); }
        fn caller() { forward(|| Ok(())) }";
    let report = package("", source).json(&[]);
    let owner = &report["owners"][0];
    let via: Vec<_> = owner["via"]
        .as_array()
        .unwrap()
        .iter()
        .map(|place| {
            (
                place["function"].as_str().unwrap(),
                place["line"].as_u64().unwrap(),
            )
        })
        .collect();
    assert_eq!(
        (owner["kind"].as_str(), owner["function"].as_str()),
        (Some("helper"), Some("app::caller"))
    );
    assert_eq!(via, [("app::forward", 2), ("app::twice!", 1)]);
}
