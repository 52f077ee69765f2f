//! The packages, targets and configuration files of a Cargo workspace.

use std::path::{Path, PathBuf};

use retry_policy::Policy;
use retry_policy::reader::{self, PolicyFile};

use super::{Error, LineIndex};

/// A Cargo workspace, with the dependencies whose sources are read too.
#[derive(Debug)]
pub struct Workspace {
    /// The directory of the root manifest.
    pub root: PathBuf,
    /// Members, path dependencies, and git or registry packages that use retry-runtime.
    pub packages: Vec<Package>,
    /// Every `retry.toml` that some package sees.
    pub configs: Vec<Config>,
    /// Whether the members' tests, examples and benchmarks are among the targets.
    pub all_targets: bool,
    /// The one beside the root manifest.
    pub root_config: Option<ConfigId>,
    /// Packages that belong in `packages` but could not be read.
    pub unread: Vec<UnreadPackage>,
    /// Registry dependencies that `Cargo.lock` does not list, so that their sources are unknown.
    pub unlocked_dependencies: usize,
}

impl Workspace {
    /// The policy that `name` stands for in a package, and the file that declares it.
    pub fn policy(&self, package: PackageId, name: &str) -> Option<(ConfigId, Policy<'_>)> {
        let mut visible = self.packages[package.0].configs.iter();
        visible.find_map(|&id| Some((id, self.configs[id.0].policies.get(name)?.policy())))
    }

    /// The top of the Git repository around the workspace, or else the workspace's root.
    pub fn repository_root(&self) -> &Path {
        let mut above = self.root.ancestors();
        above
            .find(|directory| directory.join(".git").exists())
            .unwrap_or(&self.root)
    }

    /// A [displayed path](Self::display_path), made relative to `base` instead of the root.
    pub fn path_from(&self, base: &Path, displayed: &str) -> String {
        super::files::display_path(base, &self.root.join(displayed))
    }

    /// Whether some package depends on retry-runtime.
    pub fn uses_runtime(&self) -> bool {
        let mut dependencies = self
            .packages
            .iter()
            .flat_map(|package| &package.dependencies);
        dependencies.any(|dependency| dependency.package_name == super::lock::RUNTIME)
    }

    /// The packages that are members.
    pub fn members(&self) -> impl Iterator<Item = (PackageId, &Package)> {
        let ids = (0..).map(PackageId);
        ids.zip(&self.packages)
            .filter(|(_, package)| package.is_member)
    }

    /// The members that see a `retry.toml`.
    pub(crate) fn viewers(&self, config: ConfigId) -> Vec<PackageId> {
        self.members()
            .filter(|(_, package)| package.configs.contains(&config))
            .map(|(id, _)| id)
            .collect()
    }

    /// A path as reports show it: relative to the root where it lies inside, with forward slashes.
    pub fn display_path(&self, path: &Path) -> String {
        super::files::display_path(&self.root, path)
    }
}

/// An index into [`Workspace::packages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PackageId(pub usize);

/// An index into [`Workspace::configs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConfigId(pub usize);

/// A package whose sources are read.
#[derive(Debug)]
pub struct Package {
    /// The name in its manifest.
    pub name: String,
    /// The directory of its manifest.
    pub root: PathBuf,
    /// Whether it is a member of the workspace rather than a dependency.
    pub is_member: bool,
    /// The edition's year.
    pub edition: u16,
    /// The crates to read.
    pub targets: Vec<Target>,
    /// Its direct dependencies on any platform and under any feature.
    pub dependencies: Vec<Dependency>,
    /// The `retry.toml` files it sees, its own first.
    pub configs: Vec<ConfigId>,
    /// The one beside its manifest.
    pub own_config: Option<ConfigId>,
    /// Whether its manifest has what a registry asks for, and does not forbid publishing.
    pub is_publishable: bool,
    /// Whether its `include` and `exclude` let a `retry.toml` beside the manifest be packaged.
    pub packages_own_config: bool,
}

/// One crate of a package.
#[derive(Debug)]
pub struct Target {
    /// The crate's name, with underscores for hyphens.
    pub name: String,
    /// What kind of crate it is.
    pub kind: TargetKind,
    /// The crate's root source file.
    pub root_file: PathBuf,
}

/// The kinds of crate that a package can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    /// The library.
    Lib,
    /// A binary.
    Bin,
    /// An example, read only with `--all-targets`.
    Example,
    /// An integration test or benchmark, read only with `--all-targets`.
    Test,
}

/// A direct dependency of a package.
#[derive(Debug)]
pub struct Dependency {
    /// The name that source code uses for it.
    pub extern_name: String,
    /// The name it is published under.
    pub package_name: String,
    /// The locked version or, without a lock file, the least that the requirement allows.
    pub version: Option<semver::Version>,
    /// The features that the manifest asks for, `default` among them unless switched off.
    pub features: Vec<String>,
    /// The package, if its sources are read.
    pub package: Option<PackageId>,
}

/// A `retry.toml`.
#[derive(Debug)]
pub struct Config {
    /// Where it is.
    pub path: PathBuf,
    /// Its contents.
    pub text: String,
    /// Where its lines start.
    pub lines: LineIndex,
    /// The policies it declares.
    pub policies: PolicyFile,
}

impl Config {
    /// The error for a fault found in [`Self::text`].
    pub fn invalid(&self, fault: reader::Error) -> Error {
        Error::at(&self.path, &self.text, fault)
    }
}

/// A package whose manifest or sources could not be read.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnreadPackage {
    /// The manifest at fault, or the one that names the package.
    pub manifest: PathBuf,
    /// The line of that manifest, counted from 1.
    pub line: u32,
    /// The cause, as a phrase for people.
    pub reason: String,
    /// Whether `cargo fetch` would mend it.
    pub needs_fetch: bool,
}
