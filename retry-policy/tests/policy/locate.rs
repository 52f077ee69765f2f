//! Which files a package sees.

use std::fs;
use std::path::Path;

use retry_policy::reader::{MAX_FILE_BYTES, read_text, visible_files};
use tempfile::TempDir;

const PACKAGE: &str = "[package]\nname = 'a'";
const MEMBER: [(&str, &str); 3] = [
    ("Cargo.toml", "[workspace]"),
    ("retry.toml", ""),
    ("crates/a/Cargo.toml", PACKAGE),
];

/// A workspace with a root `retry.toml` and the member `crates/a`, then `files` on top.
fn workspace(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::with_prefix("mon dépôt ").unwrap();
    for (path, text) in MEMBER.iter().chain(files) {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

#[track_caller]
fn assert_sees(root: &TempDir, package: &str, expected: &[&str]) {
    let root = root.path().canonicalize().unwrap();
    let expected: Vec<_> = expected.iter().map(|path| root.join(path)).collect();
    assert_eq!(visible_files(&root.join(package)), expected);
}

#[test]
fn a_member_sees_its_own_file_and_the_roots_but_none_between() {
    let root = workspace(&[("crates/a/retry.toml", ""), ("crates/retry.toml", "")]);
    assert_sees(&root, "crates/a", &["crates/a/retry.toml", "retry.toml"]);
    assert_sees(&root, "", &["retry.toml"]);
}

#[test]
fn a_packaged_or_vendored_crate_sees_only_its_own() {
    for mark in ["crates/a/Cargo.toml.orig", "crates/a/.cargo-checksum.json"] {
        assert_sees(&workspace(&[(mark, "")]), "crates/a", &[]);
    }
}

#[test]
fn a_package_outside_the_workspace_does_not_see_its_file() {
    let excluded = "[workspace]\nexclude = ['crates']";
    assert_sees(&workspace(&[("Cargo.toml", excluded)]), "crates/a", &[]);
    assert_sees(
        &workspace(&[("crates/a/Cargo.toml", "[workspace]")]),
        "crates/a",
        &[],
    );
    assert_sees(&workspace(&[("Cargo.toml", PACKAGE)]), "crates/a", &[]);

    let readmitted = format!("{excluded}\nmembers = ['crates/a']");
    assert_sees(
        &workspace(&[("Cargo.toml", &readmitted)]),
        "crates/a",
        &["retry.toml"],
    );
}

#[test]
fn a_package_may_name_its_workspace() {
    let root = workspace(&[
        (
            "crates/a/Cargo.toml",
            "[package]\nworkspace = '../../other'",
        ),
        ("other/Cargo.toml", "[workspace]"),
        ("other/retry.toml", ""),
    ]);
    assert_sees(&root, "crates/a", &["other/retry.toml"]);
}

#[cfg(unix)]
#[test]
fn a_link_to_the_roots_file_is_one_file() {
    let root = workspace(&[]);
    std::os::unix::fs::symlink("../../retry.toml", root.path().join("crates/a/retry.toml"))
        .unwrap();
    assert_sees(&root, "crates/a", &["crates/a/retry.toml"]);
}

#[test]
fn what_cannot_be_read_is_named() {
    let root = workspace(&[]);
    let reason = |path: &Path| read_text(path).unwrap_err().to_string();
    let file = root.path().join("retry.toml");
    assert_eq!(reason(root.path()), "not a regular file");
    fs::write(&file, b"\xff\xfe[\0").unwrap();
    assert_eq!(reason(&file), "not UTF-8 text; save it as UTF-8");
    fs::File::create(&file)
        .unwrap()
        .set_len(MAX_FILE_BYTES + 1)
        .unwrap();
    assert_eq!(reason(&file), "larger than 8 MiB");
}
