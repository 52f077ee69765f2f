//! Resolves paths through imports, renames, re-exports and globs.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{
    AdtId, Binding, CrateId, Def, Definitions, Defs, Foreign, Glob, ModuleId, Target, TraitId,
};
use crate::analysis::Unread;
use crate::lower::facts::Path;
use crate::lower::{Name, dollar_crate_index};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
    Macro,
}

/// How many imports may lead to one another.
const MAX_IMPORT_CHAIN: u32 = 10_000;

/// A definition, and the module that its binding is private to.
type Found = SmallVec<[(Def, Option<ModuleId>); 1]>;

/// One question, with the answers found on the way. A cycle meets its own empty answer.
struct Search<'d> {
    definitions: &'d Definitions,
    answers: FxHashMap<(ModuleId, Name, Namespace), Found>,
    /// How many imports are being followed.
    depth: u32,
}

impl Definitions {
    /// Resolves as much of `path` as modules and enums decide, and says how many segments that is.
    /// The rest are associated items of the result.
    pub fn resolve(&self, scope: ModuleId, path: &Path, namespace: Namespace) -> (Defs, usize) {
        self.walk(
            scope,
            path,
            namespace,
            false,
            &mut |module, name, namespace| self.remembered(module, name, namespace),
        )
    }

    pub(super) fn remembered(&self, module: ModuleId, name: Name, namespace: Namespace) -> Defs {
        self.remembered_at(0, module, name, namespace)
    }

    /// `depth` is how many imports are being followed.
    fn remembered_at(
        &self,
        depth: u32,
        module: ModuleId,
        name: Name,
        namespace: Namespace,
    ) -> Defs {
        if !self.bound_names.contains(&name) {
            return Defs::new();
        }
        let answers = &self[module].answers;
        if let Some(known) = answers
            .read()
            .ok()
            .and_then(|answers| answers.get(&(name, namespace)).cloned())
        {
            return known;
        }
        let found = Search {
            depth,
            ..self.search()
        }
        .defs(module, name, namespace);
        if self.is_complete
            && let Ok(mut answers) = answers.write()
        {
            answers.insert((name, namespace), found.clone());
        }
        found
    }

    /// The import at which a chain was given up, once every lookup is made.
    pub fn unread_import(&self) -> Option<Unread> {
        let (pos, module) = (*self.cut_import.lock().ok()?)?;
        let reason = format!("more than {MAX_IMPORT_CHAIN} imports lead to one another");
        Some(self.unread_at(module, pos, reason))
    }

    fn search(&self) -> Search<'_> {
        Search {
            definitions: self,
            answers: FxHashMap::default(),
            depth: 0,
        }
    }

    pub(super) fn glob_sources(&self, module: ModuleId, glob: &Glob) -> Defs {
        self.search().import(module, &glob.path, Namespace::Type)
    }

    fn walk(
        &self,
        scope: ModuleId,
        path: &Path,
        namespace: Namespace,
        is_import: bool,
        member: &mut dyn FnMut(ModuleId, Name, Namespace) -> Defs,
    ) -> (Defs, usize) {
        let namespace_at = |index: usize| {
            if index + 1 == path.segments.len() {
                namespace
            } else {
                Namespace::Type
            }
        };
        let Some(first) = path.segments.first() else {
            return (Defs::new(), 0);
        };
        let krate = &self[self[scope].krate];
        let mut found = match (first.name.as_str(), dollar_crate_index(first.name)) {
            (_, Some(index)) => smallvec![Def::Module(self[CrateId(index)].root)],
            ("crate", _) => smallvec![Def::Module(krate.root)],
            ("self", _) => smallvec![Def::Module(self.named_module(scope))],
            ("super", _) => self
                .parent_module(scope)
                .map(Def::Module)
                .into_iter()
                .collect(),
            _ if krate.is_edition_2015 && (is_import || path.global) => {
                self.lexical(krate.root, first.name, namespace_at(0), member)
            }
            _ if path.global => krate
                .externs
                .get(&first.name)
                .copied()
                .into_iter()
                .collect(),
            // In an import, a glob that hid a crate's name would be refused as ambiguous.
            _ if is_import
                && namespace_at(0) == Namespace::Type
                && let Some(&def) = krate.externs.get(&first.name)
                && !self
                    .scopes(scope)
                    .any(|module| self[module].bindings.contains_key(&first.name)) =>
            {
                smallvec![def]
            }
            _ => self.lexical(scope, first.name, namespace_at(0), member),
        };
        for (index, segment) in path.segments.iter().enumerate().skip(1) {
            let (name, namespace) = (segment.name, namespace_at(index));
            let mut next = Defs::new();
            for &def in &found {
                match def {
                    Def::Module(module) if name == "super" => {
                        next.extend(self.parent_module(module).map(Def::Module))
                    }
                    Def::Module(module) => match member(module, name, namespace) {
                        members if members.is_empty() => {
                            next.extend(self.through_foreign_globs(module, name, namespace))
                        }
                        members => next.extend(members),
                    },
                    Def::Adt(adt) => next.extend(self.variant(adt, name)),
                    Def::Foreign(parent) => next.push(self.foreign_child(parent, name, namespace)),
                    _ => {}
                }
            }
            if next.is_empty() {
                found.retain(|def| !matches!(def, Def::Module(_)));
                return (found, index);
            }
            next.dedup();
            found = next;
        }
        (found, path.segments.len())
    }

    fn lexical(
        &self,
        scope: ModuleId,
        name: Name,
        namespace: Namespace,
        member: &mut dyn FnMut(ModuleId, Name, Namespace) -> Defs,
    ) -> Defs {
        let scopes = || self.scopes(scope);
        if let Some(found) = scopes()
            .map(|module| member(module, name, namespace))
            .find(|found| !found.is_empty())
        {
            return found;
        }
        let krate = &self[self[scope].krate];
        let implied = match namespace {
            Namespace::Macro => return self.macro_in_scope(scope, name, member),
            Namespace::Type => krate.externs.get(&name).copied(),
            Namespace::Value => None,
        };
        let implied = implied
            .or_else(|| Foreign::built_in(name).map(Def::Foreign))
            .or_else(|| self.in_prelude(name, namespace));
        match implied {
            Some(def) => smallvec![def],
            None => scopes()
                .flat_map(|module| self.through_foreign_globs(module, name, namespace))
                .collect(),
        }
    }

    pub fn variant(&self, adt: AdtId, name: Name) -> Option<Def> {
        let index = self[adt]
            .facts
            .variants
            .iter()
            .position(|variant| variant.name == name)?;
        Some(Def::Variant(adt, index as u32))
    }

    pub(super) fn fits(&self, def: Def, namespace: Namespace) -> bool {
        match (def, namespace) {
            (Def::Foreign(_), _) | (Def::Macro(_), Namespace::Macro) => true,
            (Def::Macro(_), _) | (_, Namespace::Macro) | (Def::Function(_), Namespace::Type) => {
                false
            }
            (Def::Function(_) | Def::Variant(..), _) | (_, Namespace::Type) => true,
            (Def::Adt(adt), Namespace::Value) => {
                !self[adt].facts.is_enum && !self[adt].facts.variants[0].has_named_fields
            }
            (Def::Module(_) | Def::Alias(_) | Def::Trait(_), Namespace::Value) => false,
        }
    }

    /// Whether code in `viewer` may use what is private to `visible_in`.
    pub fn sees(&self, viewer: ModuleId, visible_in: Option<ModuleId>) -> bool {
        visible_in.is_none_or(|home| self.ancestors(viewer).any(|module| module == home))
    }

    /// Whether code in `scope` may call the trait's methods with method syntax.
    pub fn is_trait_in_scope(&self, scope: ModuleId, wanted: TraitId) -> bool {
        let binds = |name| {
            self.scopes(scope).any(|module| {
                self.remembered(module, name, Namespace::Type)
                    .contains(&Def::Trait(wanted))
            })
        };
        let name = self[wanted].name;
        self.is_prelude(self[wanted].module)
            || binds(name)
            || self.other_names(name).into_iter().any(binds)
    }

    /// Every name that something called `name` is imported under, through any number of renames.
    pub fn other_names(&self, name: Name) -> FxHashSet<Name> {
        let (mut all, mut pending): (FxHashSet<_>, SmallVec<[_; 4]>) =
            (FxHashSet::default(), smallvec![name]);
        while let Some(next) = pending.pop() {
            pending.extend(
                self.renames
                    .get(&next)
                    .into_iter()
                    .flatten()
                    .copied()
                    .filter(|&other| all.insert(other)),
            );
        }
        all
    }

    /// The blocks around `scope` and then their module, whose names it sees without a path.
    fn scopes(&self, scope: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(scope), |&inner| {
            self[inner].function.and(self[inner].parent)
        })
    }
}

impl Search<'_> {
    /// Follows the import `path` of `module`, unless the chain that leads to it is too long.
    fn deeper<T: Default>(
        &mut self,
        module: ModuleId,
        path: &Path,
        follow: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if self.depth >= MAX_IMPORT_CHAIN {
            if let Ok(mut cut) = self.definitions.cut_import.lock() {
                *cut = cut.iter().copied().chain([(path.pos, module)]).min();
            }
            return T::default();
        }
        self.depth += 1;
        let found = follow(self);
        self.depth -= 1;
        found
    }

    fn defs(&mut self, module: ModuleId, name: Name, namespace: Namespace) -> Defs {
        self.member(module, name, namespace)
            .into_iter()
            .map(|(def, _)| def)
            .collect()
    }

    fn import(&mut self, module: ModuleId, path: &Path, namespace: Namespace) -> Defs {
        let definitions = self.definitions;
        // No cycle leads back from a dependency, so what is found there holds for every question.
        let is_upstream = |other| definitions.is_complete && !definitions.depends_on(other, module);
        let mut member = |other, name, namespace| match is_upstream(other) {
            true => definitions.remembered_at(self.depth, other, name, namespace),
            false => self.defs(other, name, namespace),
        };
        match definitions.walk(module, path, namespace, true, &mut member) {
            (found, used) if used == path.segments.len() => found,
            _ => Defs::new(),
        }
    }

    fn binding(&mut self, module: ModuleId, binding: &Binding, namespace: Namespace) -> Defs {
        let mut found = match &binding.target {
            Target::Def(def) => smallvec![*def],
            Target::Import(path) => self.deeper(module, path, |search| {
                search.import(module, path, namespace)
            }),
        };
        found.retain(|def| self.definitions.fits(*def, namespace));
        found
    }

    fn member(&mut self, module: ModuleId, name: Name, namespace: Namespace) -> Found {
        let definitions = self.definitions;
        let key = (module, name, namespace);
        if !definitions.bound_names.contains(&name) {
            return Found::new();
        }
        let bindings = definitions[module]
            .bindings
            .get(&name)
            .map_or(&[][..], |all| all);
        match bindings {
            // Most questions end at once, and are not worth remembering.
            [] if definitions[module].globs.is_empty() => return Found::new(),
            &[
                Binding {
                    target: Target::Def(def),
                    visible_in,
                },
            ] if !matches!(def, Def::Foreign(_)) && definitions.fits(def, namespace) => {
                return smallvec![(def, visible_in)];
            }
            _ => {}
        }
        if let Some(known) = self.answers.get(&key) {
            return known.clone();
        }
        self.answers.insert(key, Found::new());
        let mut found = Found::new();
        for binding in bindings {
            found.extend(
                self.binding(module, binding, namespace)
                    .into_iter()
                    .map(|def| (def, binding.visible_in)),
            );
        }
        // A foreign name's namespace is not known, so it yields to one that is.
        let is_known = |(def, _): &(Def, _)| !matches!(def, Def::Foreign(_));
        let is_foreign_macro = matches!(found[..], [(Def::Foreign(foreign), _)] if foreign.krate == "retry_runtime" && foreign.name == "retry");
        // An import without a name hides no other.
        if found.is_empty() || name == "_" || is_foreign_macro && namespace != Namespace::Macro {
            for glob in definitions.globs_for(module, name) {
                self.glob(module, glob, name, namespace, &mut found);
            }
        }
        if found.iter().any(is_known) {
            found.retain(|each| is_known(each));
        }
        self.answers.insert(key, found.clone());
        found
    }

    fn glob(
        &mut self,
        module: ModuleId,
        glob: &Glob,
        name: Name,
        namespace: Namespace,
        found: &mut Found,
    ) {
        let definitions = self.definitions;
        for source in glob
            .sources
            .clone()
            .unwrap_or_else(|| self.import(module, &glob.path, Namespace::Type))
        {
            let members = match source {
                Def::Module(source) => self.deeper(module, &glob.path, |search| {
                    search.member(source, name, namespace)
                }),
                Def::Adt(adt) => definitions
                    .variant(adt, name)
                    .map(|def| (def, None))
                    .into_iter()
                    .collect(),
                _ => continue,
            };
            for (def, visible_in) in members {
                // A glob passes a name on no further than both it and the name are visible.
                let is_narrower =
                    visible_in.is_some_and(|home| definitions.sees(home, glob.visible_in));
                let entry = (
                    def,
                    if is_narrower {
                        visible_in
                    } else {
                        glob.visible_in
                    },
                );
                if definitions.sees(module, visible_in) && !found.contains(&entry) {
                    found.push(entry);
                }
            }
        }
    }
}
