//! The `retry.toml` files that packages see.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use retry_policy::reader::{self, FILE_NAME, PolicyFile};

use super::manifest::MANIFEST;
use super::{Config, ConfigId, Error, PackageId, UnreadPackage, Workspace};

/// Fills in the configuration of a workspace and of each of its packages.
pub(super) fn attach(workspace: &mut Workspace) -> Result<(), Error> {
    let mut files = Files::default();
    if let [path] = &reader::visible_files_in(&workspace.root, &workspace.root)[..] {
        workspace.root_config = Some(files.add(path)?);
    }
    for id in (0..workspace.packages.len()).map(PackageId) {
        let package = &mut workspace.packages[id.0];
        let paths = match package.is_member {
            true => reader::visible_files_in(&package.root, &workspace.root),
            false => reader::visible_files(&package.root),
        };
        match files.add_visible(&paths) {
            Ok(configs) => {
                let has_own = paths.first() == Some(&package.root.join(FILE_NAME));
                package.own_config = configs.first().copied().filter(|_| has_own);
                package.configs = configs;
            }
            Err(error) if package.is_member => return Err(error),
            Err(error) => workspace.unread.push(UnreadPackage {
                manifest: package.root.join(MANIFEST),
                line: 1,
                reason: error.to_string(),
                needs_fetch: false,
            }),
        }
    }
    workspace.configs = files.configs;
    Ok(())
}

#[derive(Default)]
struct Files {
    configs: Vec<Config>,
    by_canonical_path: HashMap<PathBuf, ConfigId>,
}

impl Files {
    fn add_visible(&mut self, paths: &[PathBuf]) -> Result<Vec<ConfigId>, Error> {
        let ids = paths
            .iter()
            .map(|path| self.add(path))
            .collect::<Result<Vec<_>, _>>()?;
        if let [own, shared] = ids[..] {
            let (own, shared) = (&self.configs[own.0], &self.configs[shared.0]);
            let distinct = own
                .policies
                .check_distinct_from(&shared.policies, &own.text);
            distinct.map_err(|error| own.invalid(error))?;
        }
        Ok(ids)
    }

    fn add(&mut self, path: &Path) -> Result<ConfigId, Error> {
        let unreadable = |source| Error::Read {
            path: path.into(),
            source,
        };
        let canonical = path.canonicalize().map_err(unreadable)?;
        if let Some(&id) = self.by_canonical_path.get(&canonical) {
            return Ok(id);
        }
        let text = super::files::without_mark(reader::read_text(path).map_err(unreadable)?);
        let policies = PolicyFile::parse(&text).map_err(|error| Error::at(path, &text, error))?;
        let id = ConfigId(self.configs.len());
        self.configs.push(Config {
            path: path.into(),
            lines: super::LineIndex::new(&text),
            text,
            policies,
        });
        self.by_canonical_path.insert(canonical, id);
        Ok(id)
    }
}
