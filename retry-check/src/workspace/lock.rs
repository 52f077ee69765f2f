//! `Cargo.lock`: the versions in use, and which packages lead to retry-runtime.

use std::collections::HashMap;
use std::path::Path;

use semver::{Version, VersionReq};
use serde::Deserialize;

use super::{Error, files};

pub(super) const RUNTIME: &str = "retry-runtime";

#[derive(Default, Deserialize)]
pub(super) struct Lock {
    #[serde(default, rename = "package")]
    packages: Vec<Locked>,
    #[serde(skip)]
    by_name: HashMap<String, Vec<usize>>,
}

#[derive(Deserialize)]
pub(super) struct Locked {
    pub name: String,
    pub version: Version,
    /// Absent for a package that is reached by path.
    pub source: Option<String>,
    #[serde(default)]
    dependencies: Vec<String>,
    /// Whether it depends on retry-runtime, directly or not.
    #[serde(skip)]
    pub uses_runtime: bool,
}

impl Lock {
    /// Reads the lock file in `root`; an absent one locks nothing.
    pub fn read(root: &Path) -> Result<Self, Error> {
        let path = root.join("Cargo.lock");
        let text = files::read_optional(&path)?.unwrap_or_default();
        let mut lock: Self =
            toml::from_str(&text).map_err(|error| Error::toml(&path, &text, &error))?;
        for (index, package) in lock.packages.iter().enumerate() {
            lock.by_name
                .entry(package.name.clone())
                .or_default()
                .push(index);
        }
        lock.mark_runtime_users();
        Ok(lock)
    }

    /// The entry of the package with this name, version and source.
    pub fn entry(&self, name: &str, version: &Version, source: Option<&str>) -> Option<&Locked> {
        let mut entries = self.named(name).map(|index| &self.packages[index]);
        entries.find(|entry| entry.version == *version && entry.source.as_deref() == source)
    }

    /// The entry that meets a requirement of `dependent`, or in a stale file any entry that does.
    pub fn resolve(
        &self,
        dependent: Option<&Locked>,
        name: &str,
        requirement: &VersionReq,
    ) -> Option<&Locked> {
        let meets = |index: usize| {
            let entry = &self.packages[index];
            // `*` stands for no requirement too, and then a pre-release will do.
            (*requirement == VersionReq::STAR || requirement.matches(&entry.version))
                .then_some(entry)
        };
        let references = dependent.iter().flat_map(|entry| &entry.dependencies);
        let mut recorded = references
            .filter(|reference| reference.split(' ').next() == Some(name))
            .filter_map(|reference| self.follow(reference));
        recorded
            .find_map(meets)
            .or_else(|| self.named(name).rev().find_map(meets))
    }

    fn named(&self, name: &str) -> impl DoubleEndedIterator<Item = usize> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    /// A reference is `name`, `name version` or `name version (source)`.
    fn follow(&self, reference: &str) -> Option<usize> {
        let mut parts = reference.splitn(3, ' ');
        let candidates = self.named(parts.next()?);
        let version = parts.next().and_then(|text| text.parse::<Version>().ok());
        let source = parts.next().map(|text| text.trim_matches(['(', ')']));
        let matching = candidates.filter(|&index| {
            let entry = &self.packages[index];
            let own_source = entry.source.as_ref().and_then(|own| own.split('#').next());
            version
                .as_ref()
                .is_none_or(|version| entry.version == *version)
                && source.is_none_or(|source| own_source == source.split('#').next())
        });
        // Between namesakes, a reference without a source means the one without.
        matching.min_by_key(|&index| self.packages[index].source.is_some())
    }

    fn mark_runtime_users(&mut self) {
        let mut pending: Vec<usize> = self.named(RUNTIME).collect();
        if pending.is_empty() {
            return;
        }
        let mut dependents = vec![Vec::new(); self.packages.len()];
        for (index, package) in self.packages.iter().enumerate() {
            for target in package
                .dependencies
                .iter()
                .filter_map(|text| self.follow(text))
            {
                dependents[target].push(index);
            }
        }
        while let Some(index) = pending.pop() {
            for dependent in std::mem::take(&mut dependents[index]) {
                self.packages[dependent].uses_runtime = true;
                pending.push(dependent);
            }
        }
    }
}

/// The least version that a requirement allows.
pub(super) fn least_version(requirement: &VersionReq) -> Option<Version> {
    use semver::Op;
    let bounds = requirement.comparators.iter().filter_map(|bound| {
        let least = Version::new(
            bound.major,
            bound.minor.unwrap_or(0),
            bound.patch.unwrap_or(0),
        );
        match (bound.op, bound.minor, bound.patch) {
            (Op::Less | Op::LessEq, ..) => None,
            (Op::Greater, None, _) => Some(Version::new(least.major.saturating_add(1), 0, 0)),
            (Op::Greater, Some(minor), None) => {
                Some(Version::new(least.major, minor.saturating_add(1), 0))
            }
            (Op::Greater, _, Some(patch)) => Some(Version {
                patch: patch.saturating_add(1),
                ..least
            }),
            _ => Some(Version {
                pre: bound.pre.clone(),
                ..least
            }),
        }
    });
    bounds.max()
}
