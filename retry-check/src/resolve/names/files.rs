//! Finds and lowers the file of a module.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use crate::lower::facts::{Items, Module};
use crate::lower::{self, FileId, Name};
use crate::workspace::read_module;

/// Where the files of a module's children are.
#[derive(Clone, Default)]
pub struct Location {
    /// What `#[path]` is relative to.
    directory: PathBuf,
    /// The subdirectory that `mod name;` looks in, for a file not called `mod.rs`.
    stem: Option<Name>,
    /// The files of the module and of those around it, innermost first.
    pub chain: Option<Arc<Chain>>,
}

pub struct Chain {
    path: PathBuf,
    pub file: file_id::FileId,
    outer: Option<Arc<Chain>>,
}

/// A file that may hold a module.
pub struct Candidate {
    pub path: PathBuf,
    stem: Option<Name>,
}

pub struct Loaded {
    pub path: PathBuf,
    pub bytes: usize,
    pub location: Location,
    pub items: Items,
}

pub enum Failure {
    Missing,
    Unreadable(PathBuf, String),
}

impl Candidate {
    pub fn at(path: PathBuf) -> Self {
        Self { path, stem: None }
    }
}

impl Location {
    fn children(&self) -> PathBuf {
        self.stem.map_or_else(
            || self.directory.clone(),
            |stem| self.directory.join(stem.as_str()),
        )
    }

    /// The location inside `mod name { .. }`.
    pub fn inside(&self, name: Name, module: &Module) -> Self {
        let directory = match module.paths.first() {
            Some(path) => self.directory.join(path),
            None => self.children().join(name.as_str()),
        };
        Self {
            directory,
            stem: None,
            chain: self.chain.clone(),
        }
    }

    /// For each configuration of `mod name;`, the files to try in turn.
    pub fn candidates(&self, name: Name, module: &Module) -> Vec<Vec<Candidate>> {
        let chosen = module
            .paths
            .iter()
            .map(|path| vec![Candidate::at(self.directory.join(path))]);
        let usual = module.default_path.then(|| {
            let directory = self.children();
            vec![
                Candidate {
                    path: directory.join(format!("{name}.rs")),
                    stem: Some(name),
                },
                Candidate::at(directory.join(name.as_str()).join("mod.rs")),
            ]
        });
        chosen.chain(usual).collect()
    }

    /// The file of `include!(path)`.
    pub fn included(&self, path: &str) -> Option<Candidate> {
        Some(Candidate::at(
            self.chain.as_ref()?.path.parent()?.join(path),
        ))
    }

    /// Reads the first of the files that exists, as a module inside this one.
    pub fn load(
        &self,
        candidates: &[Candidate],
        id: FileId,
        with_tests: bool,
    ) -> Result<Loaded, Failure> {
        for Candidate { path, stem } in candidates {
            let (file, text) = match read_module(path) {
                Ok(read) => read,
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    continue;
                }
                Err(error) => return Err(Failure::Unreadable(path.clone(), error.to_string())),
            };
            if std::iter::successors(self.chain.as_deref(), |chain| chain.outer.as_deref())
                .any(|chain| chain.file == file)
            {
                return Err(Failure::Unreadable(
                    path.clone(),
                    "it is a module of itself".to_owned(),
                ));
            }
            let chain = Some(Arc::new(Chain {
                path: path.clone(),
                file,
                outer: self.chain.clone(),
            }));
            let location = Self {
                directory: path.parent().unwrap_or(path).into(),
                stem: *stem,
                chain,
            };
            return Ok(Loaded {
                path: path.clone(),
                bytes: text.len(),
                location,
                items: lower::file(&text, id, with_tests),
            });
        }
        Err(Failure::Missing)
    }
}
