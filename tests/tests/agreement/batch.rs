//! Many programs in one workspace, which is built and run once and checked once.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use retry_check::Breadth;
use retry_check::cli::{self, Console};
use retry_check::workspace::Workspace;
use serde_json::Value;

use crate::program::{DECOY, POLICIES, Program};

const SUPPORT: &str = r#"
pub use backon::Retryable;
pub use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};
pub use retry_runtime::retry;
pub use std::collections::{BTreeMap, HashMap};
pub use std::io;
pub use std::pin::Pin;
pub use std::sync::{Arc, LazyLock, OnceLock};
use std::sync::atomic::{AtomicU64, Ordering};

pub type Outcome = io::Result<()>;

static CALLS: AtomicU64 = AtomicU64::new(0);

pub fn refused() -> io::Error {
    io::ErrorKind::ConnectionRefused.into()
}

pub fn leaf() -> Outcome {
    CALLS.fetch_add(1, Ordering::SeqCst);
    Err(refused())
}

pub fn print_calls(program: &str) {
    println!("{program} {}", CALLS.swap(0, Ordering::SeqCst));
}
"#;

const DEPENDENCIES: &str = r#"
[dependencies]
async-trait = "0.1"
backon = { version = "1", default-features = false, features = ["std", "tokio-sleep"] }
futures = "0.3"
retry-runtime = "*"
tokio = { version = "1", features = ["macros", "rt", "sync", "test-util"] }
"#;

/// A registry and a repository that are only ever read from the `vendor` directory.
const VENDORED_SOURCES: &str = r#"
[registries.local]
index = "file:///local"
[source.local]
registry = "file:///local"
replace-with = "vendored"
[source.repository]
git = "file:///lower"
replace-with = "vendored"
[source.vendored]
directory = "vendor"
"#;

/// Where the library with the programs' last steps comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Member,
    Path,
    Registry,
    Git,
}

pub struct Batch {
    pub root: PathBuf,
}

impl Batch {
    /// Writes the workspace `name` under the target directory, where a failure can be studied.
    pub fn write(name: &str, origin: Origin, programs: &[Program]) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("agreement")
            .join(name);
        if root.exists() {
            std::fs::remove_dir_all(&root).unwrap();
        }
        let batch = Self { root };
        let lower = match origin {
            Origin::Member | Origin::Path => "lower",
            Origin::Registry | Origin::Git => "vendor/lower-steps",
        };
        batch.write_manifests(name, origin, lower, programs);
        batch.file("retry.toml", &policies());
        if origin != Origin::Member {
            batch.file(&format!("{lower}/retry.toml"), &policies());
        }
        batch.file("support/src/lib.rs", SUPPORT);
        batch.write_sources(lower, programs);
        batch
    }

    fn write_manifests(&self, name: &str, origin: Origin, lower: &str, programs: &[Program]) {
        // Cargo never rebuilds a version of a vendored package, so other code needs another.
        let sources: Vec<_> = programs.iter().map(|program| &program.lower).collect();
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((sources, policies()));
        let version = format!("0.0.{}", hash as u32);
        let source = match origin {
            Origin::Member | Origin::Path => "path = \"../lower\"",
            Origin::Git => "git = \"file:///lower\"",
            Origin::Registry => "version = \"*\", registry = \"local\"",
        };
        let support = "support = \"*\"\n";
        let both = format!("{support}lower = {{ package = \"lower-steps\", {source} }}\n");
        for (folder, package, version, more) in [
            ("support", "support", "0.0.0", ""),
            (lower, "lower-steps", &version, support),
            ("app", name, "0.0.0", &both),
        ] {
            self.file(
                &format!("{folder}/Cargo.toml"),
                &format!(
                    "[package]\nname = \"{package}\"\nversion = \"{version}\"\nedition = \"2024\"\n{DEPENDENCIES}{more}"
                ),
            );
        }
        if matches!(origin, Origin::Registry | Origin::Git) {
            self.file(".cargo/config.toml", VENDORED_SOURCES);
            self.file(&format!("{lower}/.cargo-checksum.json"), r#"{"files":{}}"#);
            self.file(&format!("{lower}/Cargo.toml.orig"), "");
        }
        if origin == Origin::Path {
            let manifest = std::fs::read_to_string(self.root.join("lower/Cargo.toml")).unwrap();
            self.file("lower/Cargo.toml", &(manifest + "[workspace]\n"));
        }
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let runtime = toml::Value::from(repository.join("retry-runtime").to_str().unwrap());
        let excluded = if origin == Origin::Member {
            ""
        } else {
            "\"lower\""
        };
        self.file(
            "Cargo.toml",
            &format!(
                "[workspace]\nresolver = \"3\"\nmembers = [\"app\", \"support\"]\nexclude = [{excluded}]\n\
                 [patch.crates-io]\nretry-runtime = {{ path = {runtime} }}\nsupport = {{ path = \"support\" }}\n\
                 [profile.dev]\ndebug = false\nincremental = false\n"
            ),
        );
        // The versions that this repository has already fetched.
        let mut lock = std::fs::read_to_string(repository.join("Cargo.lock")).unwrap();
        if origin == Origin::Git {
            // Cargo replaces a repository only once it is locked to a commit.
            lock += &format!(
                "[[package]]\nname = \"lower-steps\"\nversion = \"{version}\"\nsource = \"git+file:///lower#{hash:040x}\"\n"
            );
        }
        self.file("Cargo.lock", &lock);
    }

    fn write_sources(&self, lower_folder: &str, programs: &[Program]) {
        let mut modules = "#![allow(warnings)]\n#![recursion_limit = \"512\"]\n".to_owned();
        let mut runs = String::new();
        for Program {
            name, upper, lower, ..
        } in programs
        {
            self.file(&format!("app/src/{name}.rs"), upper);
            self.file(&format!("{lower_folder}/src/{name}.rs"), lower);
            modules += &format!("pub mod {name};\n");
            runs += &format!(
                "    runtime.block_on({name}::entry()).unwrap_err();\n    support::print_calls(\"{name}\");\n"
            );
        }
        self.file(&format!("{lower_folder}/src/lib.rs"), &modules);
        let runtime = "tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()";
        self.file(
            "app/src/main.rs",
            &format!("{modules}fn main() {{\n    let runtime = {runtime};\n{runs}}}\n"),
        );
    }

    fn file(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// How often each program calls the leaf.
    pub fn run(&self) -> HashMap<String, u64> {
        let output = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--offline", "--target-dir", "../target"])
            .current_dir(&self.root)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let lines = str::from_utf8(&output.stdout)
            .unwrap()
            .lines()
            .filter_map(|line| line.split_once(' '));
        lines
            .map(|(name, calls)| (name.into(), calls.parse().unwrap()))
            .collect()
    }

    /// The checker's findings.
    pub fn check(&self) -> Vec<Value> {
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let mut console = Console::plain(&mut out, &mut err);
        cli::run(
            [
                "cargo-retry-check",
                "--format",
                "json",
                "--manifest-path",
                self.root.to_str().unwrap(),
            ],
            &mut console,
        );
        assert_eq!(String::from_utf8_lossy(&err), "");
        let workspace = Workspace::load(Some(&self.root), false).unwrap();
        let [complete, narrow] = [Breadth::Complete, Breadth::Narrow].map(|breadth| {
            format!(
                "{:#?}",
                retry_check::analyze_with(&workspace, breadth)
                    .unwrap()
                    .nestings
            )
        });
        assert!(narrow == complete, "a narrowed search finds other nestings");
        let mut report: Value = serde_json::from_slice(&out).unwrap();
        serde_json::from_value(report["findings"].take()).unwrap()
    }
}

fn policies() -> String {
    let tables = POLICIES.iter().chain([&DECOY]).map(|(name, attempts, more)| {
        format!(
            "[policy.{name}]\nmax_attempts = {attempts}\nbackoff = \"fixed\"\nbase_delay = \"1us\"\n\
             attempt_timeout = \"none\"\ndeadline = \"none\"\nidempotent = true\n{more}\n"
        )
    });
    tables.collect()
}
