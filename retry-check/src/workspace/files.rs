//! Reading files and spelling paths.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use super::Error;

/// The size of the largest file that is read.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Reads a regular file of at most [`MAX_FILE_BYTES`] as UTF-8, without its byte-order mark.
pub fn read_source(path: &Path) -> io::Result<String> {
    // Checked before opening, because opening a named pipe blocks.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!(
            "larger than the limit of {limit} MiB"
        )));
    }
    let mut text = String::with_capacity(metadata.len() as usize);
    std::fs::File::open(path)?
        .take(MAX_FILE_BYTES)
        .read_to_string(&mut text)?;
    Ok(without_mark(text))
}

/// Reads a module's file, and gives what tells it from every other file, whatever their paths.
pub(crate) fn read_module(path: &Path) -> io::Result<(file_id::FileId, String)> {
    let text = read_source(path)?;
    Ok((file_id::get_file_id(path)?, text))
}

/// Editors do not count a byte-order mark as a column.
pub(super) fn without_mark(mut text: String) -> String {
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    text
}

/// Reads a file that must be there.
pub(crate) fn read(path: &Path) -> Result<String, Error> {
    read_source(path).map_err(|source| Error::Read {
        path: path.into(),
        source,
    })
}

/// Reads a file that may be absent. A dangling symlink is an error, not an absence.
pub(crate) fn read_optional(path: &Path) -> Result<Option<String>, Error> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        _ => read(path).map(Some),
    }
}

/// Writes a file so that a reader, or a crash, finds either the old text or the new.
pub(crate) fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    // Renaming onto a symlink would replace the link and leave its target stale.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let create = |temporary: &Path| std::fs::File::create_new(temporary);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Ok(metadata) = path.metadata() {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Removes `.` and `..` without following symlinks, as Cargo does.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    normal
}

pub(crate) fn display_path(root: &Path, path: &Path) -> String {
    let path = normalize(&root.join(path));
    let shown = path.strip_prefix(root).unwrap_or(&path);
    shown
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// The entries of a directory in a fixed order; none if it cannot be listed.
pub(crate) fn entries(directory: &Path) -> Vec<PathBuf> {
    let listing = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
