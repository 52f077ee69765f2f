//! Which packages, targets, dependencies and policies a workspace is found to have.

use expect_test::expect;
use retry_check::workspace::Workspace;

use crate::fixture::{Fixture, default_policies};

/// The header and manifest of a package with an empty library, in the directory `path`.
pub fn package(path: &str, name: &str, rest: &str) -> String {
    format!(
        "//- {path}/src/lib.rs\n//- {path}/Cargo.toml\n[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2024\"\n{rest}\n"
    )
}

fn describe(workspace: &Workspace) -> String {
    let mut text = String::new();
    for package in &workspace.packages {
        let role = if package.is_member {
            "member"
        } else {
            "dependency"
        };
        text += &format!("{role} {} {}\n", package.name, package.edition);
        for target in &package.targets {
            text += &format!(
                "  {:?} {} {}\n",
                target.kind,
                target.name,
                workspace.display_path(&target.root_file)
            );
        }
        for dependency in &package.dependencies {
            let version = dependency
                .version
                .as_ref()
                .map_or("?".into(), ToString::to_string);
            let read = if dependency.package.is_some() {
                " read"
            } else {
                ""
            };
            text += &format!(
                "  {} = {} {version} {:?}{read}\n",
                dependency.extern_name, dependency.package_name, dependency.features
            );
        }
    }
    text
}

fn names(workspace: &Workspace) -> Vec<(&str, bool)> {
    workspace
        .packages
        .iter()
        .map(|package| (package.name.as_str(), package.is_member))
        .collect()
}

const RUNTIME_USER_LOCK: &str = r#"
//- Cargo.lock
version = 4
[[package]]
name = "app"
version = "0.1.0"
dependencies = ["sdk", "plain"]
[[package]]
name = "plain"
version = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
[[package]]
name = "retry-runtime"
version = "0.1.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
[[package]]
name = "sdk"
version = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
dependencies = ["sdk-core"]
[[package]]
name = "sdk-core"
version = "1.0.0"
source = "git+https://example.invalid/sdk-core#0123456789abcdef0123456789abcdef01234567"
dependencies = ["retry-runtime"]
//- src/lib.rs
//- Cargo.toml
[package]
name = "app"
version = "0.1.0"
[dependencies]
plain = "1"
sdk = "1"
[workspace]
"#;

#[test]
fn members_come_from_globs_and_path_dependencies_and_are_the_same_from_anywhere() {
    let fixture = Fixture::bare(&[
        "//- Cargo.toml\n[workspace]\nmembers = [\"crates/*\"]\nexclude = [\"crates/old\", \"forks\"]\n//- crates/notes/README.md\n".into(),
        package("crates/api", "api", "[dependencies]\nfork = { path = \"../../forks/fork\" }\n[dev-dependencies]\nkit = { path = \"../../kit\" }"),
        package("crates/old", "old", ""),
        package("forks/fork", "fork", ""),
        package("kit", "kit", ""),
    ].concat());
    let expected = [("api", true), ("kit", true), ("fork", false)];
    assert_eq!(names(&fixture.load(false)), expected);
    let from = |path| Workspace::load(Some(&fixture.root.join(path)), false).unwrap();
    assert_eq!(names(&from("crates/api/src/../Cargo.toml")), expected);
    assert_eq!(names(&from("crates/old/Cargo.toml")), [("old", true)]);
}

#[test]
fn dependencies_are_inherited_renamed_patched_and_versioned_by_the_lock_file() {
    let fixture = Fixture::bare(
        &[
            r#"
//- Cargo.toml
[workspace]
members = ["api"]
exclude = ["forked"]
[workspace.dependencies]
sdk = { version = "1.2", default-features = false, features = ["s3"] }
[patch.crates-io]
forked = { path = "forked" }
//- Cargo.lock
[[package]]
name = "api"
version = "1.0.0"
dependencies = ["sdk 0.9.4", "sdk 1.7.0"]
[[package]]
name = "sdk"
version = "0.9.4"
source = "registry+https://github.com/rust-lang/crates.io-index"
[[package]]
name = "sdk"
version = "1.7.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
"#
            .into(),
            package(
                "api",
                "api",
                r#"
[dependencies]
forked = "1"
old-sdk = { package = "sdk", version = "0.9", optional = true }
sdk = { workspace = true, features = ["sts"] }
store-rs = { path = "../store" }
unlocked = ">=2.3, <4"
[target.'cfg(unix)'.dependencies]
nix = "0.30"
sdk = { workspace = true, features = ["unix"] }
[dev-dependencies]
mock = "1"
[build-dependencies]
cc = "1""#,
            ),
            package("store", "store-rs", "[lib]\nname = \"store\""),
            package("forked", "forked", ""),
        ]
        .concat(),
    );
    expect![[r#"
        member api 2024
          Lib api api/src/lib.rs
          forked = forked 1.0.0 ["default"] read
          old_sdk = sdk 0.9.4 ["default"]
          sdk = sdk 1.7.0 ["s3", "sts", "unix"]
          store = store-rs 1.0.0 ["default"] read
          unlocked = unlocked 2.3.0 ["default"]
          nix = nix 0.30.0 ["default"]
        member store-rs 2024
          Lib store store/src/lib.rs
        dependency forked 2024
          Lib forked forked/src/lib.rs
    "#]]
    .assert_eq(&describe(&fixture.load(false)));
    assert!(describe(&fixture.load(true)).contains("mock = mock 1.0.0"));
}

#[test]
fn targets_are_discovered_as_cargo_does() {
    let fixture = Fixture::bare(
        r#"
//- Cargo.toml
[package]
name = "my-app"
[lib]
proc-macro = true
[[bin]]
name = "listed"
[[bin]]
name = "moved"
path = "tools/moved.rs"
[workspace]
//- build.rs
//- src/lib.rs
//- src/main.rs
//- src/bin/listed/main.rs
//- src/bin/found.rs
//- tools/moved.rs
//- examples/demo.rs
//- tests/it/main.rs
//- benches/speed.rs
"#,
    );
    expect![[r#"
        member my-app 2015
          Lib my_app src/lib.rs
          Bin found src/bin/found.rs
          Bin listed src/bin/listed/main.rs
          Bin moved tools/moved.rs
          Bin my_app src/main.rs
          Example demo examples/demo.rs
          Test it tests/it/main.rs
          Test speed benches/speed.rs
    "#]]
    .assert_eq(&describe(&fixture.load(true)));
    assert_eq!(fixture.load(false).packages[0].targets.len(), 5);
}

#[test]
fn a_manifest_for_nightly_cargo_with_a_byte_order_mark_is_read() {
    let fixture = Fixture::bare("//- src/lib.rs\n");
    let manifest = r#"cargo-features = ["unstable-editions", "multiple-build-scripts", "profile-rustflags"]
[package]
name = "app"
edition = "future"
build = ["one.rs", "two.rs"]
[dependencies]
tool = { version = "1", artifact = "bin", lib = true, public = true }
[profile.release]
debug = "some-later-setting"
[workspace]
resolver = "4"
"#;
    fixture.write(
        "Cargo.toml",
        format!("\u{feff}{}", manifest.replace('\n', "\r\n")),
    );
    expect![[r#"
        member app 2024
          Lib app src/lib.rs
          tool = tool 1.0.0 ["default"]
    "#]]
    .assert_eq(&describe(&fixture.load(false)));
}

#[test]
fn vendored_packages_are_read_only_if_they_lead_to_the_runtime() {
    let fixture = Fixture::bare(
        &[
            RUNTIME_USER_LOCK.into(),
            "//- .cargo/config.toml\n[source.vendored]\ndirectory = \"vendor\"\n".into(),
            package("vendor/plain", "plain", ""),
            package(
                "vendor/sdk",
                "sdk",
                "[dependencies]\nsdk-core = \"1\"\nunused = { version = \"1\", optional = true }",
            ),
            package(
                "vendor/sdk-core-1.0.0",
                "sdk-core",
                "[dependencies]\nretry-runtime = \"0.1\"",
            ),
            package("vendor/retry-runtime", "retry-runtime", ""),
        ]
        .concat(),
    );
    let workspace = fixture.load(false);
    assert_eq!(
        names(&workspace),
        [("app", true), ("sdk", false), ("sdk-core", false)]
    );
    assert_eq!(
        (workspace.unread.len(), workspace.unlocked_dependencies),
        (0, 0)
    );
}

#[test]
fn registry_and_git_packages_are_found_under_cargo_home_or_else_are_unread() {
    let fixture = Fixture::bare(RUNTIME_USER_LOCK);
    let check = || {
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_cargo-retry-check"))
            .current_dir(&fixture.root)
            .env("CARGO_HOME", fixture.root.join("home"))
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };
    let (code, out) = check();
    assert!(
        code == 1 && out.contains("`sdk` 1.0.0 uses retry-runtime") && out.contains("cargo fetch"),
        "{out}"
    );

    fixture.add(&package(
        "home/registry/src/mirror-1f2e/sdk-1.0.0",
        "sdk",
        "[dependencies]\nsdk-core = \"1\"",
    ));
    fixture.add(&package(
        "home/git/checkouts/sdk-core-9a8b/fedcba9/core",
        "sdk-core",
        "",
    ));
    let (code, out) = check();
    assert!(
        code == 1 && out.contains("`sdk-core` 1.0.0 uses retry-runtime"),
        "{out}"
    );

    fixture.add(&package(
        "home/git/checkouts/sdk-core-9a8b/0123456/core",
        "sdk-core",
        "",
    ));
    let (code, out) = check();
    assert_eq!(code, 0, "{out}");
}

#[test]
fn without_a_lock_file_a_git_dependency_is_unread_where_the_runtime_is_in_use() {
    let manifest = |runtime| {
        format!(
            "//- src/lib.rs\n//- Cargo.toml\n[package]\nname = \"app\"\n[workspace]\n[dependencies]\nsdk = {{ git = \"https://example.invalid/sdk\" }}\n{runtime}"
        )
    };
    assert_eq!(
        Fixture::bare(&manifest("retry-runtime = \"0.1\"")).findings(),
        ["unread-code Cargo.toml:5"]
    );
    assert_eq!(Fixture::bare(&manifest("")).findings(), [""; 0]);
}

#[test]
fn a_missing_or_broken_member_is_unread_and_the_others_are_kept() {
    let fixture = Fixture::bare(&[
        "//- Cargo.toml\n[workspace]\nmembers = [\n\"good\",\n\"absent\",\n\"broken\",\n\"orphan\",\n]\n".into(),
        package("good", "good", ""),
        package("broken", "broken", "[dependencies"),
        package("orphan", "orphan", "[dependencies]\nsdk.workspace = true"),
    ].concat());
    assert_eq!(names(&fixture.load(false)), [("good", true)]);
    assert_eq!(
        fixture.findings(),
        [
            "unread-code Cargo.toml:4",
            "unread-code broken/Cargo.toml:5",
            "unread-code orphan/Cargo.toml:1"
        ]
    );
}

#[test]
fn a_workspace_that_cannot_be_read_at_all_exits_2_and_names_the_cause() {
    for (files, cause) in [
        ("", "cannot read `$ROOT/Cargo.toml`"),
        ("//- Cargo.toml\n[package\n", "Cargo.toml:1:9"),
        ("//- Cargo.toml\n", "no `[package]` section"),
        ("//- Cargo.toml/file\n", "cannot read"),
        (
            "//- Cargo.toml\n[workspace]\nmembers = [\"a[\"]\n",
            "member pattern `a[`",
        ),
        (
            "//- Cargo.toml\n[workspace]\n//- Cargo.lock\n<<<<<<< HEAD\n",
            "Cargo.lock:1:",
        ),
        (
            "//- Cargo.toml\n[workspace]\n//- retry.toml\n[policy.a]\nmax_atempts = 3\n",
            "did you mean `max_attempts`?",
        ),
    ] {
        let run = Fixture::bare(files).run(&[]);
        assert_eq!((run.code, run.out.as_str()), (2, ""), "{files}");
        assert!(run.err.contains(cause), "{}", run.err);
    }
}

#[test]
fn one_policy_name_in_two_files_is_refused() {
    let fixture = Fixture::new(&format!(
        "//- Cargo.toml\n[workspace]\nmembers = [\"api\"]\n{}",
        package("api", "api", "")
    ));
    fixture.write("api/retry.toml", default_policies());
    let run = fixture.run(&[]);
    assert!(
        run.code == 2 && run.err.contains("policy `one` is also declared"),
        "{}",
        run.err
    );
}

#[cfg(unix)]
#[test]
fn symlinks_and_dependency_cycles_end() {
    let fixture = Fixture::new(&[
        "//- Cargo.toml\n[workspace]\nmembers = [\"crates/**\"]\n".into(),
        package("crates/a", "a", "[dependencies]\nb = { path = \"../b\" }\nagain = { path = \"up/a\", package = \"a\" }"),
        package("crates/b", "b", "[dependencies]\na = { path = \"../a\" }\nknot = { path = \"../../knot\" }"),
    ].concat());
    for (target, link) in [
        ("..", "crates/a/up"),
        ("..", "crates/b/up"),
        ("knot", "knot"),
        ("../../retry.toml", "crates/a/retry.toml"),
    ] {
        std::os::unix::fs::symlink(target, fixture.root.join(link)).unwrap();
    }
    let workspace = fixture.load(false);
    assert_eq!(names(&workspace), [("a", true), ("b", true)]);
    assert_eq!(workspace.configs.len(), 1);
    assert_eq!(fixture.findings(), ["unread-code crates/b/Cargo.toml:7"]);
}

#[test]
fn a_source_past_the_size_limit_is_refused_unread() {
    let fixture = Fixture::bare("");
    let path = fixture.root.join("huge.rs");
    std::fs::File::create(&path)
        .unwrap()
        .set_len(retry_check::workspace::MAX_FILE_BYTES + 1)
        .unwrap();
    let error = retry_check::workspace::read_source(&path).unwrap_err();
    assert_eq!(error.to_string(), "larger than the limit of 64 MiB");
}
