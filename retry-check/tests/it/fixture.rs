//! A workspace in a temporary directory, and the checker run on it through the library.

use std::path::PathBuf;

use retry_check::Breadth;
use retry_check::analysis::Analysis;
use retry_check::cli::{self, Console};
use retry_check::workspace::Workspace;
use serde_json::Value;

const MANIFEST: &str = r#"[package]
name = "app"
version = "0.1.0"
edition = "2024"

[dependencies]
async-trait = "0.1"
futures = "0.3"
retry-runtime = "0.1"
tokio = "1"

[workspace]
"#;

/// The policies `one` to `five` make that many attempts, and set no time limit.
pub fn default_policies() -> String {
    let policies =
        ["one", "two", "three", "four", "five"]
            .iter()
            .zip(1..)
            .map(|(name, attempts)| {
                format!(
                    "[policy.{name}]\nmax_attempts = {attempts}\nbase_delay = \"1ms\"\n\
             attempt_timeout = \"none\"\ndeadline = \"none\"\nidempotent = true\n\n"
                )
            });
    policies.collect::<String>() + "[rules]\nunused-policy = \"off\"\n"
}

pub struct Fixture {
    _directory: tempfile::TempDir,
    pub root: PathBuf,
}

/// What a command line printed, with the fixture's directory spelt `$ROOT`.
#[derive(Debug)]
pub struct Run {
    pub code: u8,
    pub out: String,
    pub err: String,
}

impl Fixture {
    /// Writes the files of `text`, each headed `//- relative/path`; text before the first header
    /// is `src/lib.rs`. Unless given, `Cargo.toml` declares a package `app` and `retry.toml` holds
    /// the [`default_policies`].
    pub fn new(text: &str) -> Self {
        let fixture = Self::bare("");
        fixture.write("Cargo.toml", MANIFEST);
        fixture.write("retry.toml", default_policies());
        fixture.add(text);
        fixture
    }

    /// Like [`Self::new`], without the default files.
    pub fn bare(text: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        // Every test thereby covers spaces, accents and glob characters in the path.
        let root = directory.path().join("dépôt [1]");
        std::fs::create_dir(&root).unwrap();
        let fixture = Self {
            _directory: directory,
            root,
        };
        fixture.add(text);
        fixture
    }

    /// Writes or replaces more files.
    pub fn add(&self, text: &str) {
        let mut files = vec![("src/lib.rs", String::new())];
        for line in text
            .strip_prefix('\n')
            .unwrap_or(text)
            .split_inclusive('\n')
        {
            match line.trim_start().strip_prefix("//- ") {
                Some(path) => files.push((path.trim(), String::new())),
                None => files.last_mut().unwrap().1.push_str(line),
            }
        }
        let is_headless = !files[0].1.trim().is_empty();
        for (path, contents) in &files[usize::from(!is_headless)..] {
            self.write(path, contents);
        }
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn load(&self, all_targets: bool) -> Workspace {
        Workspace::load(Some(&self.root.join("Cargo.toml")), all_targets).unwrap()
    }

    /// Runs `cargo retry-check` with these arguments.
    pub fn run(&self, arguments: &[&str]) -> Run {
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let mut console = Console::plain(&mut out, &mut err);
        let manifest = self.root.join("Cargo.toml");
        let start = [
            "cargo-retry-check",
            "--color",
            "never",
            "--manifest-path",
            manifest.to_str().unwrap(),
        ];
        let code = cli::run(start.iter().chain(arguments), &mut console) as u8;
        let text = |bytes| {
            String::from_utf8(bytes)
                .unwrap()
                .replace(self.root.to_str().unwrap(), "$ROOT")
        };
        Run {
            code,
            out: text(out),
            err: text(err),
        }
    }

    /// Checks that the search that only large workspaces get by default would lose nothing here.
    fn compare_breadths(&self, all_targets: bool) {
        let workspace = self.load(all_targets);
        let [complete, narrow] = [Breadth::Complete, Breadth::Narrow]
            .map(|breadth| retry_check::analyze_with(&workspace, breadth).unwrap());
        let found = |it: &Analysis| {
            format!(
                "{:#?}",
                (&it.owners, &it.nestings, &it.replays, &it.enclosures)
            )
        };
        assert!(
            found(&narrow) == found(&complete),
            "a narrowed search differs on\n{}",
            std::fs::read_to_string(self.root.join("src/lib.rs")).unwrap_or_default()
        );
    }

    /// The JSON report of a check with these further arguments.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let run = self.run(&[&["--format", "json"], arguments].concat());
        assert!(run.code < 2, "{}", run.err);
        self.compare_breadths(arguments.contains(&"--all-targets"));
        serde_json::from_str(&run.out).unwrap()
    }

    /// One line for each finding: `nested-retry app::outer > app::inner = 9` (`?` for no number)
    /// where one owner reaches another, and else `unread-code src/lib.rs:3`.
    pub fn findings(&self) -> Vec<String> {
        self.findings_with(&[])
    }

    pub fn findings_with(&self, arguments: &[&str]) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let line = |finding: &Value| match finding.get("total_attempts") {
            Some(total) => format!(
                "{} {} > {} = {}",
                text(&finding["rule"]),
                text(&finding["outer"]["function"]),
                text(&finding["inner"]["function"]),
                total.as_u64().map_or("?".into(), |total| total.to_string()),
            ),
            None => format!(
                "{} {}:{}",
                text(&finding["rule"]),
                text(&finding["file"]),
                finding["line"]
            ),
        };
        self.json(arguments)["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }
}
