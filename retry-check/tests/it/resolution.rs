//! Where calls go, on the cases in `samples/resolution`.
//!
//! Every case can use `common.rs`, and is checked twice: with `#[a]` standing for a `#[retry]` and
//! `#[b]` for nothing, and the other way round. A heading `== name` says that the outer owner
//! reaches `a` and never `b`, so the second check is its clean twin; `== name: verdict, verdict`
//! gives the two results outright. A line `> body` or `>(parameters) | body` is the outer owner.

use rayon::prelude::*;

use crate::fixture::Fixture;

const COMMON: &str = include_str!("samples/resolution/common.rs");
const RETRY: &str = r#"#[retry_runtime::retry(policy = "three")]"#;
const OUTER: &str = r#"#[retry_runtime::retry(policy = "two")]"#;

fn expand(line: &str) -> String {
    let (parameters, body) = match line.strip_prefix('>') {
        None => return format!("{line}\n"),
        Some(rest) if rest.starts_with('(') => rest[1..].split_once(") | ").unwrap(),
        Some(body) => ("", body),
    };
    format!("#[outer] async fn outer({parameters}) -> R {{ {body} }}\n")
}

fn verdict(case: &str, retrying: &str, plain: &str) -> String {
    let code: String = case.lines().map(expand).collect();
    let code = format!("{COMMON}{code}")
        .replace(retrying, RETRY)
        .replace(plain, "")
        .replace("#[outer]", OUTER);
    let mut verdicts: Vec<_> = Fixture::new(&code)
        .findings()
        .into_iter()
        .map(|finding| match finding.split_once(' ').unwrap() {
            ("nested-retry", rest) => format!("nested {}", rest.rsplit(' ').next().unwrap()),
            ("possible-nested-retry", _) => "possible".into(),
            _ => finding,
        })
        .collect();
    verdicts.sort();
    verdicts.dedup();
    if verdicts.is_empty() {
        return "clean".into();
    }
    verdicts.join(" and ")
}

fn check(table: &str) {
    let cases: Vec<_> = table.split("== ").skip(1).collect();
    assert!(!cases.is_empty());
    let mistake = |case: &&str| {
        let (heading, code) = case.split_once('\n').unwrap();
        let (name, expected) = heading
            .split_once(": ")
            .unwrap_or((heading, "nested 6, clean"));
        let found = [verdict(code, "#[a]", "#[b]"), verdict(code, "#[b]", "#[a]")].join(", ");
        (found != expected).then(|| format!("{name}: {found} (expected {expected})"))
    };
    let mistakes: Vec<_> = cases.par_iter().filter_map(mistake).collect();
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
}

#[test]
fn types_pass_through_values() {
    check(include_str!("samples/resolution/values.txt"));
}

#[test]
fn code_is_reached_without_being_named() {
    check(include_str!("samples/resolution/unnamed.txt"));
}

#[test]
fn traits_follow_the_compilers_precedence() {
    check(include_str!("samples/resolution/traits.txt"));
}

#[test]
fn closures_and_futures_count_where_they_run() {
    check(include_str!("samples/resolution/closures.txt"));
}

#[test]
fn names_follow_modules_imports_and_macros() {
    check(include_str!("samples/resolution/names.txt"));
}

/// The compiler disagrees with each of these verdicts; a case that changes belongs in another table.
#[test]
fn known_gaps_stay_as_they_are() {
    check(include_str!("samples/resolution/gaps.txt"));
}
