//! `cargo retry-check plan`, through the command line.

mod call_log;
mod incidents;
mod manual;
mod outage;
mod pictures;
mod schedule;
mod workspace;

use std::fs;

use retry_check::cli::{self, Console, Exit};
use serde_json::Value;
use tempfile::TempDir;

/// Waits of 15, 30, 60, 120, 240 and 480 seconds.
const LONG: &str = "--base-delay 15s --max-retries 6";

/// A directory with files. In a command line, `@name` stands for the path of one.
struct Files(TempDir);

impl Files {
    fn new(files: &[(&str, &str)]) -> Self {
        let directory = TempDir::with_prefix("mon dépôt ").unwrap();
        for (name, text) in files {
            let path = directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(directory)
    }

    /// A package with this `retry.toml`.
    fn package(policies: &str) -> Self {
        let manifest = "[package]\nname = 'app'\nedition = '2024'\n[workspace]";
        Self::new(&[
            ("Cargo.toml", manifest),
            ("src/lib.rs", ""),
            ("retry.toml", policies),
        ])
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.0.path().join(name), text).unwrap();
        self
    }

    fn run(&self, line: &str) -> (Exit, String, String) {
        let line = format!("cargo-retry-check --manifest-path @Cargo.toml {line}");
        let arguments = line
            .split_whitespace()
            .map(|word| match word.strip_prefix('@') {
                Some(name) => self.0.path().join(name),
                None => word.into(),
            });
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let mut console = Console::plain(&mut out, &mut err);
        let exit = cli::run(arguments, &mut console);
        (
            exit,
            String::from_utf8(out).unwrap(),
            String::from_utf8(err).unwrap(),
        )
    }

    #[track_caller]
    fn text(&self, flags: &str) -> String {
        let (exit, out, err) = self.run(&format!("plan {flags}"));
        assert_eq!(exit, Exit::Passed, "{err}");
        out
    }

    #[track_caller]
    fn json(&self, flags: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{flags} --format json"))).unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, flags: &str, words: &str) {
        let (exit, out, err) = self.run(&format!("plan {flags}"));
        assert_eq!((exit, out.as_str()), (Exit::Unable, ""));
        assert!(err.contains(words), "{err}");
    }
}

/// The plan of these flags where there is no workspace.
#[track_caller]
fn plan(flags: &str) -> Value {
    Files::new(&[]).json(flags)
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    assert!(
        (actual.as_f64().unwrap() - expected).abs() <= tolerance,
        "{actual} is not {expected}"
    );
}
