//! Builds the module tree: reads files in parallel, and expands macros that write items.

mod items;

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::files::{Candidate, Failure, Loaded, Location};
use super::*;
use crate::lower::facts::MacroCall;
use crate::lower::{self, Context, FileId, MAX_EXPANSION_TOKENS, Name, Pos};
use crate::workspace::{PackageId, TargetKind, Workspace};

/// How many modules of one crate may share a file; `#[path]` could double them at each level.
const MAX_INCLUSIONS: u32 = 256;

/// So many are read while those before them are entered into the tables, which one thread does.
const FILES_AT_ONCE: usize = 512;

/// The tokens that unfinished macro calls may have spent together, counting only large ones.
const MAX_TOKENS_TOGETHER: usize = 2 * MAX_EXPANSION_TOKENS;
const LARGE_EXPANSION: usize = 50_000;

/// Where items go.
#[derive(Clone)]
struct Scope {
    module: ModuleId,
    container: Container,
    location: Arc<Location>,
    /// The outermost macro call being expanded, as an index into [`Collector::spent`], and the depth.
    expansion: Option<(usize, u32)>,
}

struct FileJob {
    scope: Scope,
    candidates: Vec<Candidate>,
    /// The declaration that asks for the file; `None` for a crate's root.
    declared: Option<Pos>,
    may_be_absent: bool,
}

struct Collector<'w> {
    workspace: &'w Workspace,
    definitions: Definitions,
    files: VecDeque<FileJob>,
    calls: Vec<(Scope, MacroCall)>,
    /// The tokens that each outermost macro call has spent.
    spent: Vec<usize>,
    inclusions: FxHashMap<(CrateId, Option<file_id::FileId>), u32>,
}

/// Reads every crate of the workspace.
pub fn collect(workspace: &Workspace) -> Definitions {
    let mut collector = Collector {
        workspace,
        definitions: Definitions::default(),
        files: VecDeque::new(),
        calls: Vec::new(),
        spent: Vec::new(),
        inclusions: FxHashMap::default(),
    };
    collector.add_prelude();
    collector.add_crates();
    // A macro is foreign only once nothing else that could define it is left to read.
    while collector.read_files()
        || collector.expand_own_macros()
        || collector.expand_foreign_macros()
    {}
    let mut definitions = collector.definitions;
    definitions.resolve_globs();
    definitions.is_complete = true;
    definitions
}

fn push<T>(table: &mut Vec<T>, item: T) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}

impl Collector<'_> {
    fn add_crate(&mut self, name: &str, package: Option<PackageId>) -> Scope {
        let (name, krate) = (
            Name::new(name),
            CrateId(self.definitions.crates.len() as u32),
        );
        let root = ModuleId(push(
            &mut self.definitions.modules,
            Module {
                krate,
                name,
                ..Module::default()
            },
        ));
        let externs = ["std", "core", "alloc"]
            .map(|name| (Name::new(name), Def::Foreign(Foreign::package(name))));
        let details = package.map(|id| &self.workspace.packages[id.0]);
        self.definitions.crates.push(Crate {
            package,
            root,
            with_tests: self.workspace.all_targets
                && details.is_some_and(|package| package.is_member),
            is_edition_2015: details.is_some_and(|package| package.edition == 2015),
            externs: externs.into_iter().collect(),
            macro_imports: Vec::new(),
            dependencies: Default::default(),
        });
        Scope {
            module: root,
            container: Container::Module,
            location: Arc::default(),
            expansion: None,
        }
    }

    fn add_prelude(&mut self) {
        let scope = self.add_crate("std", None);
        self.definitions.files.push("".into());
        self.add_items(
            &scope,
            lower::file(include_str!("../../prelude.rs"), FileId(0), false),
        );
    }

    fn add_crates(&mut self) {
        let packages = &self.workspace.packages;
        let mut libraries = vec![None; packages.len()];
        for (index, package) in packages.iter().enumerate() {
            for target in &package.targets {
                let scope = self.add_crate(&target.name, Some(PackageId(index)));
                if target.kind == TargetKind::Lib {
                    libraries[index] = Some((Name::new(&target.name), scope.module));
                }
                self.files.push_back(FileJob {
                    scope,
                    candidates: vec![Candidate::at(target.root_file.clone())],
                    declared: None,
                    may_be_absent: false,
                });
            }
        }
        for krate in &mut self.definitions.crates {
            let Some(PackageId(index)) = krate.package else {
                continue;
            };
            krate.externs.extend(
                libraries[index]
                    .filter(|&(_, root)| root != krate.root)
                    .map(|(name, root)| (name, Def::Module(root))),
            );
            for dependency in &packages[index].dependencies {
                // The toolkit is known by its name, even where its sources are at hand.
                let is_toolkit =
                    matches!(&*dependency.package_name, "retry-runtime" | "retry-macros");
                let library = dependency
                    .package
                    .filter(|_| !is_toolkit)
                    .and_then(|id| libraries[id.0]);
                let def = library.map_or_else(
                    || Def::Foreign(Foreign::package(&dependency.package_name)),
                    |(_, root)| Def::Module(root),
                );
                krate
                    .externs
                    .insert(Name::new(&dependency.extern_name), def);
            }
        }
    }

    fn context(&self, scope: &Scope) -> Context {
        let krate = self.definitions[scope.module].krate;
        Context {
            with_tests: self.definitions[krate].with_tests,
            associated: scope.container != Container::Module,
        }
    }

    /// Reads every file that is asked for, and those that they ask for in turn.
    fn read_files(&mut self) -> bool {
        let (is_progress, mut loaded) = (!self.files.is_empty(), Vec::new());
        while !self.files.is_empty() || !loaded.is_empty() {
            let first = self.definitions.files.len() + loaded.len();
            let jobs: Vec<_> = self
                .files
                .drain(..self.files.len().min(FILES_AT_ONCE))
                .collect();
            let with_tests: Vec<_> = jobs
                .iter()
                .map(|job| self.context(&job.scope).with_tests)
                .collect();
            let load = |(index, job): (usize, FileJob)| {
                let id = FileId((first + index) as u32);
                let result = job
                    .scope
                    .location
                    .load(&job.candidates, id, with_tests[index]);
                (job, result)
            };
            let all = jobs.into_par_iter().with_max_len(1).enumerate();
            ((), loaded) = rayon::join(|| self.add_files(loaded), || all.map(load).collect());
        }
        is_progress
    }

    fn add_files(&mut self, files: Vec<(FileJob, Result<Loaded, Failure>)>) {
        for (job, result) in files {
            let path = match &result {
                Ok(loaded) => &loaded.path,
                Err(Failure::Unreadable(path, _)) => path,
                Err(Failure::Missing) => &job.candidates[0].path,
            };
            let shown = self.workspace.display_path(path);
            let file = FileId(push(&mut self.definitions.files, shown.as_str().into()));
            let inclusions = result.as_ref().map_or(0, |loaded| {
                self.count_inclusion(&job.scope, &loaded.location)
            });
            let reason = match result {
                // The first one too many has reported it.
                Ok(_) if inclusions > MAX_INCLUSIONS + 1 => continue,
                Ok(_) if inclusions > MAX_INCLUSIONS => {
                    format!("`{shown}` is part of its crate more than {MAX_INCLUSIONS} times")
                }
                Ok(loaded) => {
                    self.definitions.bytes += loaded.bytes;
                    self.definitions.read_files.insert(shown.into());
                    self.add_items(
                        &Scope {
                            location: Arc::new(loaded.location),
                            expansion: None,
                            ..job.scope
                        },
                        loaded.items,
                    );
                    continue;
                }
                Err(Failure::Missing) if job.may_be_absent => continue,
                Err(Failure::Missing) => format!("`{shown}` does not exist"),
                Err(Failure::Unreadable(_, cause)) => format!("cannot read `{shown}`: {cause}"),
            };
            self.unread(
                &job.scope,
                job.declared.unwrap_or(Pos {
                    file,
                    line: 1,
                    ..Pos::default()
                }),
                reason,
            );
        }
    }

    fn count_inclusion(&mut self, scope: &Scope, location: &Location) -> u32 {
        let file = location.chain.as_ref().map(|chain| chain.file);
        let count = self
            .inclusions
            .entry((self.definitions[scope.module].krate, file))
            .or_default();
        *count += 1;
        *count
    }

    fn unread(&mut self, scope: &Scope, pos: Pos, reason: String) {
        let unread = self.definitions.unread_at(scope.module, pos, reason);
        self.definitions.unread.push(unread);
    }

    fn expand_own_macros(&mut self) -> bool {
        let calls = take(&mut self.calls);
        let found: Vec<_> = calls
            .par_iter()
            .map(|(scope, call)| self.definitions.resolve_macro(scope.module, &call.path))
            .collect();
        let mut expandable = Vec::new();
        for ((mut scope, call), found) in calls.into_iter().zip(found) {
            let Some(id) = found else {
                self.calls.push((scope, call));
                continue;
            };
            let (outermost, depth) = scope
                .expansion
                .unwrap_or_else(|| (push(&mut self.spent, 0) as usize, 0));
            scope.expansion = Some((outermost, depth + 1));
            expandable.push((outermost, scope, call, id));
        }
        // Calls that stem from one outermost call share its budget, so they take turns.
        expandable.sort_by_key(|(outermost, ..)| *outermost);
        let mut running: Vec<_> = expandable
            .iter()
            .map(|(outermost, ..)| *outermost)
            .collect();
        running.dedup();
        self.stop_if_too_large_together(running);
        let expand_related = |related: &[(usize, Scope, MacroCall, MacroId)]| {
            let mut spent = self.spent[related[0].0];
            let expand = |(_, scope, call, id): &(usize, Scope, MacroCall, MacroId)| {
                let definition = &self.definitions[*id];
                let depth = scope.expansion.map_or(0, |(_, depth)| depth);
                lower::expand_items(
                    call,
                    &definition.rules,
                    self.definitions[definition.module].krate.0,
                    depth,
                    &mut spent,
                    self.context(scope),
                    &|words| self.definitions.writes_retry(words),
                )
            };
            let items: Vec<_> = related.iter().map(expand).collect();
            items.into_iter().map(move |items| (items, spent))
        };
        let expanded: Vec<_> = expandable
            .par_chunk_by(|left, right| left.0 == right.0)
            .flat_map_iter(expand_related)
            .collect();
        for ((outermost, scope, ..), (items, spent)) in expandable.iter().zip(expanded) {
            self.spent[*outermost] = spent;
            self.add_items(scope, items);
        }
        !expandable.is_empty()
    }

    /// A runaway macro that is called many times would otherwise grow to the limit in all at once.
    fn stop_if_too_large_together(&mut self, mut running: Vec<usize>) {
        running
            .retain(|&call| (LARGE_EXPANSION..=MAX_EXPANSION_TOKENS).contains(&self.spent[call]));
        if running.iter().map(|&call| self.spent[call]).sum::<usize>() > MAX_TOKENS_TOGETHER {
            running
                .into_iter()
                .for_each(|call| self.spent[call] = MAX_EXPANSION_TOKENS);
        }
    }

    fn expand_foreign_macros(&mut self) -> bool {
        let calls = take(&mut self.calls);
        let expanded: Vec<_> = calls
            .par_iter()
            .map(|(scope, call)| {
                lower::foreign_macro_items(call, self.context(scope), &|words| {
                    self.definitions.writes_retry(words)
                })
            })
            .collect();
        for ((scope, call), items) in calls.iter().zip(expanded) {
            if let Some(candidate) =
                lower::included_path(call).and_then(|path| scope.location.included(&path))
            {
                self.files.push_back(FileJob {
                    scope: scope.clone(),
                    candidates: vec![candidate],
                    declared: Some(call.path.pos),
                    may_be_absent: false,
                });
            }
            self.add_items(scope, items);
        }
        !calls.is_empty()
    }
}
