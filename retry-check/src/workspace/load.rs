//! Walking from the root manifest to every package whose sources are read.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use semver::VersionReq;

use super::lock::{self, Lock, Locked, RUNTIME};
use super::manifest::Manifest;
use super::sources::Sources;
use super::{Dependency, Error, Package, PackageId, UnreadPackage, Workspace, files, members};

/// The toolkit's own crates retry on behalf of `#[retry]`; reading them would count that twice.
const TOOLKIT: [&str; 3] = [RUNTIME, "retry-macros", "retry-policy"];

impl Workspace {
    /// Reads the workspace of `manifest_path`, or the one around the current directory.
    ///
    /// With `all_targets`, the members' examples, tests, benchmarks and dev-dependencies count too.
    pub fn load(manifest_path: Option<&Path>, all_targets: bool) -> Result<Self, Error> {
        let start = Manifest::read(&members::starting_directory(manifest_path)?)?;
        let root = members::enclosing_root(&start)?.unwrap_or_else(|| start.clone());
        let lock = Lock::read(&root.directory)?;
        let mut loader = Loader {
            root: &root,
            lock: &lock,
            sources: Sources::new(&root),
            all_targets,
            found: Vec::new(),
            by_directory: HashMap::new(),
            unread: Vec::new(),
            unlocked: BTreeSet::new(),
            unlocked_private: Vec::new(),
        };
        loader.add_members(start)?;
        let mut packages = Vec::new();
        while packages.len() < loader.found.len() {
            packages.push(loader.package(PackageId(packages.len())));
        }
        let mut workspace = Self {
            all_targets,
            root_config: None,
            root: root.directory.clone(),
            packages,
            configs: Vec::new(),
            unread: loader.unread,
            unlocked_dependencies: loader.unlocked.len(),
        };
        // A git or private package may well use the attribute where the workspace itself does.
        if workspace.uses_runtime() {
            workspace.unread.append(&mut loader.unlocked_private);
        }
        super::configs::attach(&mut workspace)?;
        workspace.unread.sort();
        workspace.unread.dedup();
        Ok(workspace)
    }
}

struct Loader<'a> {
    root: &'a Manifest,
    lock: &'a Lock,
    sources: Sources,
    all_targets: bool,
    /// Indexed by [`PackageId`], members first.
    found: Vec<Found<'a>>,
    /// By canonical path; `None` for a package that could not be read.
    by_directory: HashMap<PathBuf, Option<PackageId>>,
    unread: Vec<UnreadPackage>,
    unlocked: BTreeSet<String>,
    unlocked_private: Vec<UnreadPackage>,
}

#[derive(Clone)]
struct Found<'a> {
    manifest: std::rc::Rc<Manifest>,
    origin: Origin<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin<'a> {
    Member,
    Path,
    /// A registry or git source, as the lock file spells it.
    Fetched(&'a str),
}

impl<'a> Loader<'a> {
    fn add_members(&mut self, start: Manifest) -> Result<(), Error> {
        let root = self.root;
        if root.cargo.package.is_some() || root.cargo.workspace.is_none() {
            self.insert(root.clone(), Origin::Member)?;
        }
        for (directory, entry) in members::listed(root)? {
            self.add(&directory, Origin::Member, root, entry);
        }
        let mut next = 0;
        self.add_implicit_members(&mut next);
        if start.directory != root.directory && self.known(&start.directory).flatten().is_none() {
            self.insert(start, Origin::Member)?;
            self.add_implicit_members(&mut next);
        }
        Ok(())
    }

    /// A member's path dependency of any kind is a member too if it lies inside the workspace.
    fn add_implicit_members(&mut self, next: &mut usize) {
        while let Some(Found { manifest, .. }) = self.found.get(*next).cloned() {
            for (key, entry) in manifest
                .dependencies(true)
                .chain(manifest.build_dependencies())
            {
                if let Some(directory) = manifest.directory_of(entry)
                    && members::admits(self.root, &directory)
                {
                    self.add(&directory, Origin::Member, &manifest, key);
                }
            }
            *next += 1;
        }
    }

    fn known(&self, directory: &Path) -> Option<Option<PackageId>> {
        let by_spelling = self.by_directory.get(directory);
        by_spelling
            .or_else(|| self.by_directory.get(&directory.canonicalize().ok()?))
            .copied()
    }

    fn remember(&mut self, directory: &Path, id: Option<PackageId>) {
        for spelling in directory
            .canonicalize()
            .into_iter()
            .chain([directory.into()])
        {
            self.by_directory.insert(spelling, id);
        }
    }

    /// The package in `directory`, which `referrer` names as `key`. A failure is recorded.
    fn add(
        &mut self,
        directory: &Path,
        origin: Origin<'a>,
        referrer: &Manifest,
        key: &str,
    ) -> Option<PackageId> {
        if let Some(known) = self.known(directory) {
            return known;
        }
        let error = match Manifest::read(directory).and_then(|found| self.insert(found, origin)) {
            Ok(id) => return Some(id),
            Err(error) => error,
        };
        self.remember(directory, None);
        let (manifest, line, reason) = match error {
            Error::Invalid {
                path,
                text,
                span,
                message,
            } => {
                let line = super::LineIndex::new(&text).line_at(span.map_or(0, |span| span.start));
                (path, line, format!("this manifest is invalid: {message}"))
            }
            Error::Read { path, source } => {
                let path = files::display_path(&self.root.directory, &path);
                (
                    referrer.path(),
                    referrer.line_of(key),
                    format!("cannot read `{path}`: {source}"),
                )
            }
            Error::NoManifest(_) => (referrer.path(), referrer.line_of(key), error.to_string()),
        };
        self.unread.push(UnreadPackage {
            manifest,
            line,
            reason,
            needs_fetch: false,
        });
        None
    }

    fn insert(&mut self, mut manifest: Manifest, origin: Origin<'a>) -> Result<PackageId, Error> {
        if origin == Origin::Member && manifest.cargo.workspace.is_none() {
            manifest.complete(Some(self.root), self.all_targets)?;
        } else {
            let inherits = manifest.cargo.needs_workspace_inheritance();
            let own_root = if inherits {
                members::enclosing_root(&manifest)?
            } else {
                None
            };
            let own_root = own_root.unwrap_or_else(|| manifest.clone());
            manifest.complete(Some(&own_root), self.all_targets)?;
        }
        let id = PackageId(self.found.len());
        self.remember(&manifest.directory, Some(id));
        self.found.push(Found {
            manifest: manifest.into(),
            origin,
        });
        Ok(id)
    }

    fn package(&mut self, id: PackageId) -> Package {
        let Found { manifest, origin } = self.found[id.0].clone();
        let package = manifest.cargo.package();
        let is_member = origin == Origin::Member;
        let source = match origin {
            Origin::Fetched(source) => Some(source),
            Origin::Member | Origin::Path => None,
        };
        let locked = self.lock.entry(&package.name, package.version(), source);
        let mut dependencies: Vec<Dependency> = Vec::new();
        for (key, entry) in manifest.dependencies(is_member && self.all_targets) {
            let dependency = self.dependency(&manifest, locked, key, entry);
            match dependencies.iter_mut().find(|known| {
                known.extern_name == dependency.extern_name
                    && known.package_name == dependency.package_name
                    && known.package == dependency.package
            }) {
                Some(known) => {
                    known.features.extend(dependency.features);
                    known.features.sort();
                    known.features.dedup();
                }
                None => dependencies.push(dependency),
            }
        }
        Package {
            name: package.name.clone(),
            root: manifest.directory.clone(),
            is_member,
            edition: package.edition() as u16,
            targets: manifest.targets(is_member, self.all_targets),
            dependencies,
            configs: Vec::new(),
            own_config: None,
            is_publishable: manifest.is_publishable(),
            packages_own_config: manifest.packages_file(retry_policy::reader::FILE_NAME),
        }
    }

    fn dependency(
        &mut self,
        dependent: &Manifest,
        locked_dependent: Option<&Locked>,
        key: &str,
        entry: &cargo_toml::Dependency,
    ) -> Dependency {
        let name = entry.package().unwrap_or(key);
        let any = VersionReq::STAR;
        let requirement = entry.try_req().unwrap_or(&any);
        let locked = self.lock.resolve(locked_dependent, name, requirement);
        // Inside a git checkout, a path leads to another package of the same source.
        let is_local = locked_dependent.is_none_or(|dependent| dependent.source.is_none());
        let directory = dependent.directory_of(entry).filter(|_| is_local);
        let directory = directory.or_else(|| self.sources.patched(name, entry));
        let package = match (directory, locked) {
            (directory, _) if TOOLKIT.contains(&name) => self.known_member(directory),
            (Some(directory), _) => self.add(&directory, Origin::Path, dependent, key),
            (None, Some(locked)) => self.fetched(locked, dependent, key),
            // A fetched package's optional dependencies are not locked unless they are in use.
            (None, None) if !is_local => None,
            (None, None) => {
                self.note_unlocked(dependent, key, entry);
                None
            }
        };
        let cargo = package.map(|id| &self.found[id.0].manifest.cargo);
        let library = cargo.and_then(|cargo| cargo.lib.as_ref()?.name.as_deref());
        let mut features = entry.req_features().to_vec();
        if entry.detail().is_none_or(|detail| detail.default_features) {
            features.push("default".into());
        }
        Dependency {
            extern_name: library
                .filter(|_| entry.package().is_none())
                .unwrap_or(key)
                .replace('-', "_"),
            package_name: name.into(),
            version: (cargo.map(|cargo| cargo.package().version().clone()))
                .or_else(|| Some(locked?.version.clone()))
                .or_else(|| lock::least_version(requirement)),
            features,
            package,
        }
    }

    fn known_member(&self, directory: Option<PathBuf>) -> Option<PackageId> {
        self.known(&directory?)?
            .filter(|id| self.found[id.0].origin == Origin::Member)
    }

    fn fetched(
        &mut self,
        locked: &'a Locked,
        dependent: &Manifest,
        key: &str,
    ) -> Option<PackageId> {
        let source = locked.source.as_deref().filter(|_| locked.uses_runtime)?;
        let already_found = self.found.iter().position(|found| {
            let package = found.manifest.cargo.package();
            found.origin == Origin::Fetched(source)
                && package.name == locked.name
                && *package.version() == locked.version
        });
        if let Some(index) = already_found {
            return Some(PackageId(index));
        }
        if let Some(directory) = self.sources.locate(locked, source) {
            return self.add(&directory, Origin::Fetched(source), dependent, key);
        }
        let Locked { name, version, .. } = locked;
        let reason = format!("`{name}` {version} uses {RUNTIME}, and its sources are not on disk");
        self.unread.push(unfetched(dependent, key, reason));
        None
    }

    fn note_unlocked(&mut self, dependent: &Manifest, key: &str, entry: &cargo_toml::Dependency) {
        let name = entry.package().unwrap_or(key);
        if self.unlocked.insert(name.into()) && !entry.is_crates_io() {
            let reason =
                format!("`{name}` may use {RUNTIME}, and no Cargo.lock says where its sources are");
            self.unlocked_private
                .push(unfetched(dependent, key, reason));
        }
    }
}

fn unfetched(dependent: &Manifest, key: &str, reason: String) -> UnreadPackage {
    let line = dependent.line_of(key);
    UnreadPackage {
        manifest: dependent.path(),
        line,
        reason,
        needs_fetch: true,
    }
}
