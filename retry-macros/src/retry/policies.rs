//! Reads the `retry.toml` files of the package being compiled.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use retry_policy::Policy;
use retry_policy::reader::{self, PolicyFile};
use syn::{Error, LitStr};

/// How long the place of a package's workspace is trusted: finding it means parsing manifests.
const WORKSPACE_ROOT_LIFETIME: Duration = Duration::from_secs(1);

/// Parsing is the same for every function of a package. An editor keeps this process alive
/// through edits, so the files are still read each time, and compared.
static LAST_PACKAGE: Mutex<Option<Package>> = Mutex::new(None);

struct Package {
    directory: PathBuf,
    workspace_root: PathBuf,
    found_at: Instant,
    texts: Vec<(PathBuf, String)>,
    files: Result<Arc<[File]>, String>,
}

pub(super) struct File {
    path: PathBuf,
    /// Of the text, not the path, so that builds are the same in any directory.
    hash: u64,
    policies: PolicyFile,
}

/// The policy that an attribute names.
pub(super) enum Chosen {
    Declared {
        name: String,
        visible: Arc<[File]>,
    },
    /// Stands in for a policy that could not be read, in a build that is going to fail.
    Placeholder,
}

impl Chosen {
    pub(super) fn policy(&self) -> Policy<'_> {
        self.declaration()
            .map_or(Policy::ONCE, |(_, policy)| policy)
    }

    pub(super) fn file_hash(&self) -> u64 {
        self.declaration().map_or(0, |(file, _)| file.hash)
    }

    /// The files whose editing must rebuild the function.
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        let visible: &[File] = match self {
            Self::Declared { visible, .. } => visible,
            Self::Placeholder => &[],
        };
        visible.iter().map(|file| file.path.as_path())
    }

    fn declaration(&self) -> Option<(&File, Policy<'_>)> {
        let Self::Declared { name, visible } = self else {
            return None;
        };
        visible
            .iter()
            .find_map(|file| Some((file, file.policies.get(name)?.policy())))
    }
}

pub(super) fn choose(literal: &LitStr) -> syn::Result<Chosen> {
    let name = literal.value();
    let visible = visible_files().map_err(|message| Error::new(literal.span(), message))?;
    if visible
        .iter()
        .all(|file| file.policies.get(&name).is_none())
    {
        let help = reader::unknown_policy_help(&name, visible.iter().map(|file| &file.policies));
        let message = format!("unknown policy `{}`; {help}", name.escape_debug());
        return Err(Error::new(literal.span(), message));
    }
    Ok(Chosen::Declared { name, visible })
}

fn visible_files() -> Result<Arc<[File]>, String> {
    let directory = env::var_os("CARGO_MANIFEST_DIR")
        .map(PathBuf::from)
        .ok_or("cannot find retry.toml, because `CARGO_MANIFEST_DIR` is not set")?;
    let mut last = LAST_PACKAGE.lock().unwrap_or_else(PoisonError::into_inner);
    let known = last.take().filter(|package| package.directory == directory);
    let (workspace_root, found_at) = match &known {
        Some(known) if known.found_at.elapsed() < WORKSPACE_ROOT_LIFETIME => {
            (known.workspace_root.clone(), known.found_at)
        }
        _ => (reader::workspace_root(&directory), Instant::now()),
    };
    let read = |path: PathBuf| match reader::read_text(&path) {
        Ok(text) => Ok((path, text)),
        Err(error) => Err(format!(
            "cannot read {}: {error}",
            shown(&path, &workspace_root)
        )),
    };
    let paths = reader::visible_files_in(&directory, &workspace_root);
    let texts: Vec<_> = paths.into_iter().map(read).collect::<Result<_, _>>()?;
    let files = match known {
        Some(known) if known.texts == texts => known.files,
        _ => parse(&texts, &workspace_root),
    };
    let package = Package {
        directory,
        workspace_root,
        found_at,
        texts,
        files,
    };
    last.insert(package).files.clone()
}

fn parse(texts: &[(PathBuf, String)], workspace_root: &Path) -> Result<Arc<[File]>, String> {
    let describe = |path: &Path, error: reader::Error| {
        format!("{}:{}: {error}", shown(path, workspace_root), error.line)
    };
    let mut files = Vec::new();
    for (path, text) in texts {
        let policies = PolicyFile::parse(text).map_err(|error| describe(path, error))?;
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        files.push(File {
            path: path.clone(),
            hash: hasher.finish(),
            policies,
        });
    }
    if let [own, workspace] = &files[..] {
        let distinct = own
            .policies
            .check_distinct_from(&workspace.policies, &texts[0].1);
        distinct.map_err(|error| describe(&own.path, error))?;
    }
    Ok(files.into())
}

/// A path as the compiler writes it in its own messages.
fn shown(path: &Path, workspace_root: &Path) -> String {
    path.strip_prefix(workspace_root)
        .unwrap_or(path)
        .display()
        .to_string()
}
