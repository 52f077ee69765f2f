//! One `Cargo.toml`.

use std::path::{Path, PathBuf};

use cargo_toml::{Dependency, Product, Publish};
use serde::Deserialize;
use toml::de::{DeTable, DeValue};

use super::{Error, Target, TargetKind, files};

pub(super) const MANIFEST: &str = "Cargo.toml";

/// Keys that say nothing about the code and are where nightly Cargo's syntax tends to appear.
const IGNORED_KEYS: [&str; 7] = [
    "badges", "build", "features", "lints", "metadata", "profile", "resolver",
];

#[derive(Clone)]
pub(super) struct Manifest {
    pub directory: PathBuf,
    pub text: String,
    pub cargo: cargo_toml::Manifest,
}

impl Manifest {
    pub fn read(directory: &Path) -> Result<Self, Error> {
        let path = directory.join(MANIFEST);
        let text = files::read(&path)?;
        let invalid = |error| Error::toml(&path, &text, &error);
        let mut document = DeTable::parse(&text).map_err(invalid)?;
        drop_ignored_keys(document.get_mut());
        let cargo = cargo_toml::Manifest::deserialize(toml::de::Deserializer::from(document))
            .map_err(invalid)?;
        Ok(Self {
            directory: directory.into(),
            text,
            cargo,
        })
    }

    pub fn path(&self) -> PathBuf {
        self.directory.join(MANIFEST)
    }

    pub fn invalid(&self, message: impl Into<String>) -> Error {
        Error::invalid(&self.path(), &self.text, None, message)
    }

    /// Fills in what the package inherits from `root` and the targets that Cargo would discover.
    pub fn complete(&mut self, root: Option<&Self>, all_targets: bool) -> Result<(), Error> {
        let path = self.path();
        let Some(package) = &mut self.cargo.package else {
            return Err(self.invalid("it has no `[package]` section"));
        };
        package.autoexamples &= all_targets;
        package.autotests &= all_targets;
        package.autobenches &= all_targets;
        // Discovery drops a listed target that it does not find, and a missing file must be reported.
        for (products, folder) in [
            (&mut self.cargo.bin, "src/bin"),
            (&mut self.cargo.example, "examples"),
            (&mut self.cargo.test, "tests"),
            (&mut self.cargo.bench, "benches"),
        ] {
            for product in products.iter_mut().filter(|product| product.path.is_none()) {
                let name = product.name.as_deref().unwrap_or(&package.name);
                product.path = Some(default_path(&self.directory, folder, name, &package.name));
            }
        }
        let root = root.map(|root| (&root.cargo, root.directory.as_path()));
        self.cargo
            .complete_from_path_and_workspace(&path, root)
            .map_err(|error| match error {
                cargo_toml::Error::Workspace(cause) => self.invalid(cause.0.to_string()),
                other => self.invalid(other.to_string()),
            })
    }

    /// The dependencies on every platform, by the key they are listed under.
    pub fn dependencies(&self, with_dev: bool) -> impl Iterator<Item = (&String, &Dependency)> {
        let platforms = self.cargo.target.values();
        std::iter::once((&self.cargo.dependencies, &self.cargo.dev_dependencies))
            .chain(platforms.map(|target| (&target.dependencies, &target.dev_dependencies)))
            .flat_map(move |(normal, dev)| {
                normal.iter().chain(dev.iter().filter(move |_| with_dev))
            })
    }

    pub fn build_dependencies(&self) -> impl Iterator<Item = (&String, &Dependency)> {
        let platforms = self
            .cargo
            .target
            .values()
            .flat_map(|target| &target.build_dependencies);
        self.cargo.build_dependencies.iter().chain(platforms)
    }

    /// The directory of a path dependency.
    pub fn directory_of(&self, dependency: &Dependency) -> Option<PathBuf> {
        Some(files::normalize(
            &self.directory.join(dependency.detail()?.path.as_ref()?),
        ))
    }

    /// The line that lists `key` as a key or a string, or else the first.
    pub fn line_of(&self, key: &str) -> u32 {
        let is_name = |c: char| c.is_alphanumeric() || "-_/*".contains(c);
        let found = self.text.lines().position(|line| {
            !line.trim_start().starts_with('#')
                && line.split(|c| !is_name(c)).any(|word| word == key)
        });
        found.map_or(1, |index| index as u32 + 1)
    }

    pub fn targets(&self, is_member: bool, all_targets: bool) -> Vec<Target> {
        let cargo = &self.cargo;
        let groups: [(&[Product], TargetKind, bool); 5] = [
            (cargo.lib.as_slice(), TargetKind::Lib, true),
            (&cargo.bin, TargetKind::Bin, is_member),
            (
                &cargo.example,
                TargetKind::Example,
                is_member && all_targets,
            ),
            (&cargo.test, TargetKind::Test, is_member && all_targets),
            (&cargo.bench, TargetKind::Test, is_member && all_targets),
        ];
        let mut targets: Vec<Target> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for (products, kind, _) in groups.into_iter().filter(|group| group.2) {
            for product in products {
                let name = product
                    .name
                    .as_ref()
                    .unwrap_or(&cargo.package().name)
                    .replace('-', "_");
                let path = product.path.as_deref().unwrap_or("src/lib.rs");
                let root_file = files::normalize(&self.directory.join(path));
                if seen.insert(root_file.clone()) {
                    targets.push(Target {
                        name,
                        kind,
                        root_file,
                    });
                }
            }
        }
        targets
    }

    /// crates.io refuses a package without a description and a licence.
    pub fn is_publishable(&self) -> bool {
        let package = self.cargo.package();
        match package.publish() {
            Publish::Registry(registries) => !registries.is_empty(),
            Publish::Flag(allowed) => {
                *allowed
                    && package.description.is_some()
                    && (package.license.is_some() || package.license_file.is_some())
            }
        }
    }

    /// Whether `include` and `exclude` keep the file `name` beside the manifest.
    pub fn packages_file(&self, name: &str) -> bool {
        let selects = |patterns: &[String]| {
            let last_match = patterns.iter().rfind(|pattern| {
                let pattern = pattern.trim_start_matches('!').trim_start_matches('/');
                glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
            });
            last_match.is_some_and(|pattern| !pattern.starts_with('!'))
        };
        let package = self.cargo.package();
        match package.include() {
            [] => !selects(package.exclude()),
            include => selects(include),
        }
    }
}

fn drop_ignored_keys(table: &mut DeTable<'_>) {
    for key in IGNORED_KEYS {
        table.remove(key);
    }
    if let Some(DeValue::String(edition)) = table.get_mut("edition").map(|value| value.get_mut())
        && (edition == "future" || edition.parse().is_ok_and(|year: u16| year > 2024))
    {
        *edition = "2024".into();
    }
    for key in ["package", "workspace"] {
        if let Some(DeValue::Table(inner)) = table.get_mut(key).map(|value| value.get_mut()) {
            drop_ignored_keys(inner);
        }
    }
}

/// Where Cargo looks for a target that is listed without a path.
fn default_path(directory: &Path, folder: &str, name: &str, package: &str) -> String {
    let single_file = format!("{folder}/{name}.rs");
    let mut candidates = vec![single_file.clone(), format!("{folder}/{name}/main.rs")];
    if folder == "src/bin" {
        // The 2015 edition accepts `src/main.rs` for a binary of any name.
        candidates.insert(if name == package { 0 } else { 2 }, "src/main.rs".into());
    }
    candidates
        .into_iter()
        .find(|path| directory.join(path).is_file())
        .unwrap_or(single_file)
}
