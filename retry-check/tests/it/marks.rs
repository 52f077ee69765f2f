//! Samples of source whose lines are marked with the owners expected there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::fixture::{Fixture, default_policies};

/// What the samples give a library to repeat. Both retry, so that each library has a finding.
const OPERATIONS: &str = r#"
#[retry_runtime::retry(policy = "two")]
async fn fetch() -> std::io::Result<()> { Ok(()) }
#[retry_runtime::retry(policy = "two")]
pub fn read() -> std::io::Result<()> { Ok(()) }
"#;

/// A package with these `[[owner]]` tables. Each `//:` line of its source is a dependency.
pub fn package(tables: &str, source: &str) -> Fixture {
    let dependencies = source
        .lines()
        .filter_map(|line| line.trim().strip_prefix("//:"));
    let fixture = Fixture::new(source);
    fixture.write("retry.toml", format!("{}{tables}", default_policies()));
    fixture.write(
        "Cargo.toml",
        format!(
            "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2024'\n[workspace]\n\
             [dependencies]\nanyhow = '1'\nfutures = '0.3'\nretry-runtime = '0.1'\ntokio = '1'\n\
             url = '2'\n{}",
            dependencies.collect::<Vec<_>>().join("\n")
        ),
    );
    fixture
}

pub fn count(owner: &Value) -> String {
    match owner["attempts"].as_u64() {
        Some(attempts) => attempts.to_string(),
        None if owner["unbounded"] == true => "unlimited".into(),
        None => "unknown".into(),
    }
}

/// Where the owners differ from the sample's `//~ count` marks, one of which ends each owner's line.
pub fn faults(tables: &str, sample: &str) -> Vec<String> {
    let report = package(tables, &format!("{sample}{OPERATIONS}")).json(&[]);
    let findings = report["findings"].as_array().unwrap();
    let (mut found, mut faults) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for owner in report["owners"].as_array().unwrap() {
        let line = owner["line"].as_u64().unwrap();
        let nests =
            |finding: &Value| finding["rule"] == "nested-retry" && finding["outer"] == *owner;
        if owner["kind"] == "library" && count(owner) != "1" && !findings.iter().any(nests) {
            faults.push(format!("{line}: its operation is not followed"));
        }
        if owner["kind"] != "attribute" {
            found.entry(line).or_default().push(count(owner));
        }
    }
    for (line, text) in (1..).zip(sample.lines()) {
        let marked = Vec::from_iter(text.split_once("//~ ").map(|(_, count)| count));
        let found = found.remove(&line).unwrap_or_default();
        if found != marked {
            faults.push(format!("{line}: found {found:?} at {}", text.trim()));
        }
    }
    faults
}

/// The files of a directory under `samples`.
pub fn samples(directory: &str) -> Vec<(PathBuf, String)> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/it/samples")
        .join(directory);
    let paths = directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

#[track_caller]
pub fn assert_samples(directory: &str) {
    let mut all = Vec::new();
    for (path, sample) in samples(directory) {
        let name = path.file_name().unwrap().to_string_lossy();
        let faults = faults("", &sample);
        all.extend(faults.iter().map(|fault| format!("{name}:{fault}")));
    }
    assert!(all.is_empty(), "\n{}", all.join("\n"));
}
