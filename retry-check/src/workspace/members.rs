//! Finding a workspace's root manifest and the members it lists.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::manifest::{MANIFEST, Manifest};
use super::{Error, files};

/// The directory of the manifest that a command applies to.
pub(super) fn starting_directory(manifest_path: Option<&Path>) -> Result<PathBuf, Error> {
    let given = manifest_path.unwrap_or(Path::new("."));
    let unreadable = |source| Error::Read {
        path: given.into(),
        source,
    };
    let path = files::normalize(&std::path::absolute(given).map_err(unreadable)?);
    if manifest_path.is_none() {
        let found = path
            .ancestors()
            .find(|directory| directory.join(MANIFEST).exists());
        return found.map(PathBuf::from).ok_or(Error::NoManifest(path));
    }
    match path.parent() {
        _ if path.is_dir() => Ok(path),
        Some(directory) if path.ends_with(MANIFEST) => Ok(directory.into()),
        _ => Err(unreadable(std::io::Error::other(
            "the manifest must be named `Cargo.toml`",
        ))),
    }
}

/// The manifest of the workspace above `package`, if it belongs to one that is not its own.
pub(super) fn enclosing_root(package: &Manifest) -> Result<Option<Manifest>, Error> {
    if package.cargo.workspace.is_some() || package.directory.join("Cargo.toml.orig").exists() {
        return Ok(None);
    }
    if let Some(pointer) = package
        .cargo
        .package
        .as_ref()
        .and_then(|p| p.workspace.as_ref())
    {
        return Manifest::read(&files::normalize(&package.directory.join(pointer))).map(Some);
    }
    for directory in package.directory.ancestors().skip(1) {
        if directory.join(MANIFEST).exists() {
            let candidate = Manifest::read(directory)?;
            if admits(&candidate, &package.directory) {
                return Ok(Some(candidate));
            }
        }
    }
    Ok(None)
}

/// Whether `root` declares a workspace that holds `directory` and does not exclude it.
pub(super) fn admits(root: &Manifest, directory: &Path) -> bool {
    directory.starts_with(&root.directory)
        && root.cargo.workspace.is_some()
        && !excludes(root, directory)
}

/// A member named without a glob wins over `exclude`.
fn excludes(root: &Manifest, directory: &Path) -> bool {
    let covers = |paths: &[String]| {
        paths
            .iter()
            .any(|path| directory.starts_with(files::normalize(&root.directory.join(path))))
    };
    let workspace = root.cargo.workspace.as_ref();
    workspace.is_some_and(|workspace| covers(&workspace.exclude) && !covers(&workspace.members))
}

/// The directories that `workspace.members` stands for, each with the entry that names it.
pub(super) fn listed(root: &Manifest) -> Result<Vec<(PathBuf, &str)>, Error> {
    let mut members = Vec::new();
    for entry in root
        .cargo
        .workspace
        .iter()
        .flat_map(|workspace| &workspace.members)
    {
        let directories = expand(&root.directory, entry)
            .map_err(|error| root.invalid(format!("member pattern `{entry}`: {}", error.msg)))?;
        // A glob may match what is no package, but a member that is named must be there.
        let is_member = |directory: &PathBuf| {
            let manifest = directory.join(MANIFEST).symlink_metadata();
            let holds_nothing =
                manifest.is_err_and(|error| error.kind() != ErrorKind::PermissionDenied);
            !is_glob(entry) || !holds_nothing && !excludes(root, directory)
        };
        members.extend(
            directories
                .into_iter()
                .filter(is_member)
                .map(|found| (found, &**entry)),
        );
    }
    Ok(members)
}

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// The paths that a pattern matches. `glob::glob` would follow symlink loops under `**`.
fn expand(base: &Path, pattern: &str) -> Result<Vec<PathBuf>, glob::PatternError> {
    let mut paths = vec![base.to_owned()];
    for part in Path::new(pattern).iter() {
        let text = part.to_string_lossy();
        if text == "**" {
            let mut next = 0;
            while let Some(path) = paths.get(next) {
                let below = if next > 0 && path.is_symlink() {
                    Vec::new()
                } else {
                    files::entries(path)
                };
                paths.extend(below.into_iter().filter(|entry| entry.is_dir()));
                next += 1;
            }
        } else if is_glob(&text) {
            let pattern = glob::Pattern::new(&text)?;
            paths = paths.iter().flat_map(|path| files::entries(path)).collect();
            paths.retain(|path| {
                path.file_name()
                    .is_some_and(|name| pattern.matches_path(name.as_ref()))
            });
        } else {
            paths = paths
                .iter()
                .map(|path| files::normalize(&path.join(part)))
                .collect();
        }
    }
    Ok(paths)
}
