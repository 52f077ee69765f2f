//! What is known of retrying crates: the built-in `owners.toml`, and each user's `[[owner]]`.

mod entry;
mod pattern;

use retry_policy::reader::{self, Document};

pub use entry::{Count, Entry, KEYS, Powers};
pub use pattern::{Argument, CallPattern};

use crate::workspace::{ConfigId, Error, PackageId, Workspace};

/// Every entry, a user's before the built-in ones so that it can correct them.
pub struct Catalogue {
    entries: Vec<Entry>,
    /// The file of each of the user's entries.
    configs: Vec<ConfigId>,
}

/// Reads the `[[owner]]` tables of a file.
pub fn read_entries(text: &str, is_built_in: bool) -> Result<Vec<Entry>, reader::Error> {
    let document = Document::parse(text)?;
    let tables = document.root().optional("owner", |value| value.array())?;
    tables
        .iter()
        .flatten()
        .map(|value| Entry::read(&value.table()?, is_built_in))
        .collect()
}

impl Catalogue {
    /// Reads the built-in entries and those of the workspace's `retry.toml` files.
    pub fn read(workspace: &Workspace) -> Result<Self, Error> {
        let (mut entries, mut configs) = (Vec::new(), Vec::new());
        for (id, config) in (0..).map(ConfigId).zip(&workspace.configs) {
            entries
                .extend(read_entries(&config.text, false).map_err(|fault| config.invalid(fault))?);
            configs.resize(entries.len(), id);
        }
        let built_in = read_entries(include_str!("owners.toml"), true)
            .expect("the built-in catalogue is valid");
        entries.extend(built_in);
        Ok(Self { entries, configs })
    }

    /// The user's entries, with their files.
    pub fn declared(&self) -> impl Iterator<Item = (ConfigId, &Entry)> {
        self.configs.iter().copied().zip(&self.entries)
    }

    /// The entries that hold for the code of each package, indexed by [`PackageId`].
    pub fn by_package(&self, workspace: &Workspace) -> Vec<Vec<&Entry>> {
        let mut entries = vec![Vec::new(); workspace.packages.len()];
        let mut dependents = vec![Vec::new(); workspace.packages.len()];
        for (index, package) in workspace.packages.iter().enumerate() {
            package
                .dependencies
                .iter()
                .filter_map(|dependency| dependency.package)
                .for_each(|PackageId(used)| dependents[used].push(index));
        }
        for entry in &self.entries {
            // A package can hold a client that only a package it depends on names.
            let mut verdicts: Vec<_> = workspace
                .packages
                .iter()
                .map(|package| entry.suits(&package.dependencies))
                .collect();
            let mut pending: Vec<_> = (0..verdicts.len())
                .filter(|&index| verdicts[index] == Some(true))
                .collect();
            while let Some(index) = pending.pop() {
                for &dependent in &dependents[index] {
                    if verdicts[dependent].is_none() {
                        verdicts[dependent] = Some(true);
                        pending.push(dependent);
                    }
                }
            }
            entries
                .iter_mut()
                .zip(verdicts)
                .filter(|(_, verdict)| *verdict == Some(true))
                .for_each(|(entries, _)| entries.push(entry));
        }
        entries
    }
}
