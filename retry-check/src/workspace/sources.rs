//! Where Cargo keeps the sources of patched, vendored, registry and git packages.

use std::path::{Path, PathBuf};

use cargo_toml::{Dependency, PatchSet};
use serde::Deserialize;

use super::files;
use super::lock::Locked;
use super::manifest::{MANIFEST, Manifest};

/// How many directories below a git checkout are searched for a package.
const CHECKOUT_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct Sources {
    cargo_home: Option<PathBuf>,
    vendor_directories: Vec<PathBuf>,
    patches: Vec<Patch>,
}

/// A `[patch]` entry that points at a directory.
struct Patch {
    source: String,
    name: String,
    directory: PathBuf,
}

/// The parts of `.cargo/config.toml` that move sources.
#[derive(Deserialize)]
struct CargoConfig {
    #[serde(default)]
    source: std::collections::BTreeMap<String, Replacement>,
    #[serde(default)]
    patch: PatchSet,
}

#[derive(Deserialize)]
struct Replacement {
    directory: Option<PathBuf>,
}

impl Sources {
    pub fn new(root: &Manifest) -> Self {
        let cargo_home = home::cargo_home().ok();
        let mut sources = Self {
            cargo_home: cargo_home.clone(),
            ..Self::default()
        };
        for folder in root
            .directory
            .ancestors()
            .map(|up| up.join(".cargo"))
            .chain(cargo_home)
        {
            let text = ["config", "config.toml"]
                .iter()
                .find_map(|name| files::read_source(&folder.join(name)).ok());
            // Whatever an unusable file would have located is reported as not on disk.
            let config = text.and_then(|text| toml::from_str::<CargoConfig>(&text).ok());
            if let (Some(config), Some(base)) = (config, folder.parent()) {
                let directories = config
                    .source
                    .into_values()
                    .filter_map(|source| source.directory);
                sources
                    .vendor_directories
                    .extend(directories.map(|directory| base.join(directory)));
                sources.add_patches(base, &config.patch);
            }
        }
        sources.add_patches(&root.directory, &root.cargo.patch);
        sources
    }

    fn add_patches(&mut self, base: &Path, patches: &PatchSet) {
        for (source, entries) in patches {
            for (key, entry) in entries {
                if let Some(path) = entry.detail().and_then(|detail| detail.path.as_ref()) {
                    self.patches.push(Patch {
                        source: canonical_source(source).into(),
                        name: entry.package().unwrap_or(key).into(),
                        directory: files::normalize(&base.join(path)),
                    });
                }
            }
        }
    }

    /// The directory that a `[patch]` puts in the place of a dependency on the package `name`.
    pub fn patched(&self, name: &str, dependency: &Dependency) -> Option<PathBuf> {
        let registry = dependency
            .detail()
            .and_then(|detail| detail.registry.as_deref());
        let source = canonical_source(dependency.git().or(registry).unwrap_or("crates-io"));
        let meets_requirement = |directory: &Path| {
            // An unreadable patch still counts, so that it is reported.
            let package = Manifest::read(directory)
                .ok()
                .and_then(|found| found.cargo.package);
            match (
                package.as_ref().map(|package| package.version.get()),
                dependency.try_req(),
            ) {
                (Some(Ok(version)), Ok(requirement)) if dependency.git().is_none() => {
                    requirement.matches(version)
                }
                _ => true,
            }
        };
        let mut patches = self
            .patches
            .iter()
            .filter(|p| p.name == name && p.source == source);
        patches
            .find(|patch| meets_requirement(&patch.directory))
            .map(|p| p.directory.clone())
    }

    /// The directory of a locked registry or git package, if it is on disk.
    pub fn locate(&self, package: &Locked, source: &str) -> Option<PathBuf> {
        let versioned = format!("{}-{}", package.name, package.version);
        let mut vendored = self.vendor_directories.iter().flat_map(|vendor| {
            [&versioned, &package.name].map(|name| files::normalize(&vendor.join(name)))
        });
        if let Some(directory) = vendored.find(|directory| holds(directory, package)) {
            return Some(directory);
        }
        let home = self.cargo_home.as_ref()?;
        if source.starts_with("git+") {
            let (_, commit) = source.rsplit_once('#')?;
            // A checkout is named after an abbreviation of its commit.
            return files::entries(&home.join("git/checkouts"))
                .iter()
                .flat_map(|repository| files::entries(repository))
                .filter(|checkout| commit.starts_with(file_name(checkout)))
                .find_map(|checkout| search(&checkout, package, CHECKOUT_DEPTH));
        }
        // A registry's folder starts with its host, unless a mirror stands in for it.
        let host = match canonical_source(source.trim_start_matches("registry+")) {
            "crates-io" => "index.crates.io",
            url => url
                .split('/')
                .nth(2)
                .and_then(|host| host.split(':').next())
                .unwrap_or(""),
        };
        let mut registries = files::entries(&home.join("registry/src"));
        registries.sort_by_key(|registry| !file_name(registry).starts_with(host));
        let mut candidates = registries.iter().map(|registry| registry.join(&versioned));
        candidates.find(|directory| directory.join(MANIFEST).is_file())
    }
}

fn canonical_source(source: &str) -> &str {
    match source.trim_end_matches('/').trim_end_matches(".git") {
        "https://github.com/rust-lang/crates.io-index" => "crates-io",
        other => other,
    }
}

fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or("?")
}

fn holds(directory: &Path, wanted: &Locked) -> bool {
    let package = Manifest::read(directory)
        .ok()
        .and_then(|manifest| manifest.cargo.package);
    package.is_some_and(|package| {
        package.name == wanted.name
            && package
                .version
                .get()
                .ok()
                .is_none_or(|version| *version == wanted.version)
    })
}

fn search(directory: &Path, package: &Locked, depth: usize) -> Option<PathBuf> {
    if holds(directory, package) {
        return Some(directory.into());
    }
    let depth = depth.checked_sub(1)?;
    files::entries(directory)
        .iter()
        .filter(|path| !file_name(path).starts_with('.') && path.is_dir() && !path.is_symlink())
        .find_map(|path| search(path, package, depth))
}
