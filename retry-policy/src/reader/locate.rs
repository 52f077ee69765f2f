//! Which `retry.toml` files a package sees.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Document, Table};

/// The name of the file that declares policies.
pub const FILE_NAME: &str = "retry.toml";

/// The largest file that [`read_text`] reads.
pub const MAX_FILE_BYTES: u64 = 8 << 20;

/// The files that the package in the directory `package` sees: its own, then its workspace's.
///
/// Only files that exist are listed, and one that is reached both ways is listed once.
pub fn visible_files(package: &Path) -> Vec<PathBuf> {
    visible_files_in(package, &workspace_root(package))
}

/// [`visible_files`], for a caller that knows the root of the package's workspace.
pub fn visible_files_in(package: &Path, workspace_root: &Path) -> Vec<PathBuf> {
    let mut files = vec![package.join(FILE_NAME)];
    if !is_packaged(package) {
        files.push(workspace_root.join(FILE_NAME));
    }
    // A dangling link is kept, so that reading it gives an error that names it.
    files.retain(|file| file.symlink_metadata().is_ok());
    files.dedup_by_key(|file| file.canonicalize().unwrap_or_else(|_| file.clone()));
    files
}

/// The root of the workspace of the package in the absolute directory `package`, as Cargo finds
/// it. A package outside any workspace, or a packaged one, is its own root.
pub fn workspace_root(package: &Path) -> PathBuf {
    if is_packaged(package) {
        return package.to_owned();
    }
    let root_named_in = |directory: &Path| {
        let text = read_text(&directory.join("Cargo.toml")).ok()?;
        let document = Document::parse(&text).ok()?;
        let manifest = document.root();
        if let Some(workspace) = manifest.get("workspace") {
            let excluded =
                directory != package && excludes(&workspace.table().ok()?, directory, package);
            return (!excluded).then(|| directory.to_owned());
        }
        let pointer = manifest
            .get("package")?
            .table()
            .ok()?
            .get("workspace")?
            .as_str()?;
        directory.join(pointer).canonicalize().ok()
    };
    package
        .ancestors()
        .find_map(root_named_in)
        .unwrap_or_else(|| package.to_owned())
}

/// Reads a regular file of UTF-8 text, of at most [`MAX_FILE_BYTES`].
pub fn read_text(path: &Path) -> io::Result<String> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "larger than {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    String::from_utf8(bytes).map_err(|_| {
        io::Error::new(
            io::ErrorKind::InvalidData,
            "not UTF-8 text; save it as UTF-8",
        )
    })
}

/// Whether `cargo package` or `cargo vendor` made this directory. What lies above it is then
/// somebody else's workspace, or one that the package's users will not have.
fn is_packaged(package: &Path) -> bool {
    ["Cargo.toml.orig", ".cargo-checksum.json"]
        .iter()
        .any(|mark| package.join(mark).exists())
}

/// Cargo's rule: under a path of `exclude`, and under none of `members` taken literally.
fn excludes(workspace: &Table<'_>, root: &Path, package: &Path) -> bool {
    let lists_package = |key| {
        let paths = workspace
            .get(key)
            .and_then(|list| list.array().ok())
            .unwrap_or_default();
        paths
            .iter()
            .filter_map(|path| path.as_str())
            .any(|path| package.starts_with(root.join(path)))
    };
    lists_package("exclude") && !lists_package("members")
}
