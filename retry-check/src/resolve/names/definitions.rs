//! Every crate, module and item that was read.

use std::ops::{Index, IndexMut};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use fixedbitset::FixedBitSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::globs::GlobIndex;
use super::{Foreign, Namespace};
use crate::analysis::{Place, Unread};
use crate::lower::facts::{self, Generics, Path, TypeRef};
use crate::lower::{MacroRules, Name, Pos};
use crate::workspace::PackageId;

macro_rules! tables {
    ($($id:ident indexes $field:ident: $item:ty;)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl Index<$id> for Definitions {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Definitions {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    )*};
}

tables! {
    CrateId indexes crates: Crate;
    ModuleId indexes modules: Module;
    FnId indexes functions: Function;
    AdtId indexes adts: Adt;
    AliasId indexes aliases: Alias;
    TraitId indexes traits: Trait;
    ImplId indexes impls: Impl;
    MacroId indexes macros: Macro;
}

/// The crate that models the standard library and its close kin.
pub const PRELUDE: CrateId = CrateId(0);

#[derive(Default)]
pub struct Definitions {
    /// Paths as reports show them, indexed by [`crate::lower::FileId`].
    pub files: Vec<Arc<str>>,
    /// The distinct files that were read.
    pub read_files: FxHashSet<Box<str>>,
    /// The size of all files together.
    pub bytes: usize,
    pub crates: Vec<Crate>,
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    pub adts: Vec<Adt>,
    pub aliases: Vec<Alias>,
    pub traits: Vec<Trait>,
    pub impls: Vec<Impl>,
    pub macros: Vec<Macro>,
    pub unread: Vec<Unread>,
    /// Every name that some module binds, so that a search for any other skips the globs.
    pub(super) bound_names: FxHashSet<Name>,
    /// The other names that each is imported under, `_` included.
    pub renames: FxHashMap<Name, SmallVec<[Name; 1]>>,
    /// The first import at which a chain of them was too long to follow.
    pub(super) cut_import: Mutex<Option<(Pos, ModuleId)>>,
    /// Whether collection is over, so that answers may be remembered.
    pub(super) is_complete: bool,
}

/// What a path can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    Module(ModuleId),
    Function(FnId),
    Adt(AdtId),
    Variant(AdtId, u32),
    Alias(AliasId),
    Trait(TraitId),
    Macro(MacroId),
    Foreign(Foreign),
}

/// A name may have one definition for each configuration.
pub type Defs = SmallVec<[Def; 1]>;

pub struct Crate {
    /// `None` for the prelude.
    pub package: Option<PackageId>,
    pub root: ModuleId,
    pub with_tests: bool,
    /// Whether imports start at the crate's root.
    pub is_edition_2015: bool,
    pub externs: FxHashMap<Name, Def>,
    /// The crates named by `#[macro_use] extern crate`.
    pub macro_imports: Vec<Def>,
    /// By [`CrateId`]: itself, and what it depends on directly or not.
    pub(super) dependencies: OnceLock<FixedBitSet>,
}

/// A module, or a block that declares items.
#[derive(Default)]
pub struct Module {
    pub krate: CrateId,
    pub parent: Option<ModuleId>,
    pub name: Name,
    /// For a block, the function that holds it.
    pub function: Option<FnId>,
    /// Whether its `macro_rules!` stay visible after it.
    pub macro_use: bool,
    pub bindings: FxHashMap<Name, SmallVec<[Binding; 1]>>,
    pub globs: Vec<Glob>,
    pub macro_rules: FxHashMap<Name, SmallVec<[MacroId; 1]>>,
    pub(super) answers: RwLock<FxHashMap<(Name, Namespace), Defs>>,
    pub(super) glob_index: GlobIndex,
}

pub struct Binding {
    pub target: Target,
    /// The module that the name is private to, if any.
    pub visible_in: Option<ModuleId>,
}

pub enum Target {
    Def(Def),
    Import(Path),
}

pub struct Glob {
    pub path: Path,
    pub visible_in: Option<ModuleId>,
    /// Known once collection is over.
    pub sources: Option<Defs>,
}

/// A function, constant or static.
pub struct Function {
    pub name: Name,
    pub pos: Pos,
    pub module: ModuleId,
    pub container: Container,
    /// The module that it is private to, if any.
    pub visible_in: Option<ModuleId>,
    pub facts: Box<facts::Function>,
    /// The blocks of its body that declare items, by their opening brace.
    pub blocks: Vec<(Pos, ModuleId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Module,
    Impl(ImplId),
    Trait(TraitId),
}

impl Container {
    /// Whether the bodies of its functions are the ones that run; an impl may override a trait's.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Trait(_))
    }
}

pub struct Adt {
    pub name: Name,
    pub module: ModuleId,
    pub facts: Box<facts::Adt>,
}

pub struct Alias {
    pub name: Name,
    pub module: ModuleId,
    pub generics: Generics,
    pub ty: TypeRef,
}

pub struct Trait {
    pub name: Name,
    pub module: ModuleId,
    pub generics: Generics,
    pub functions: Vec<(Name, FnId)>,
    /// Associated types, with their bounds.
    pub types: Vec<(Name, Vec<Path>)>,
}

pub struct Impl {
    pub module: ModuleId,
    pub generics: Generics,
    pub trait_path: Option<Path>,
    pub self_type: TypeRef,
    pub functions: Vec<(Name, FnId)>,
    pub types: Vec<(Name, TypeRef)>,
}

pub struct Macro {
    pub name: Name,
    pub pos: Pos,
    pub module: ModuleId,
    pub rules: MacroRules,
}

/// The values listed under `name`.
pub fn named<T>(all: &[(Name, T)], name: Name) -> impl Iterator<Item = &T> {
    all.iter()
        .filter(move |(each, _)| *each == name)
        .map(|(_, value)| value)
}

impl Function {
    /// Its module, and its blocks that declare items.
    pub fn scopes(&self) -> impl Iterator<Item = ModuleId> {
        let blocks = self.blocks.iter().map(|&(_, block)| block);
        std::iter::once(self.module).chain(blocks)
    }

    /// The scope of the block that opens at `brace`.
    pub fn block(&self, brace: Pos) -> Option<ModuleId> {
        let at = |pos: &Pos| (pos.file, pos.line, pos.column);
        self.blocks
            .iter()
            .find(|(pos, _)| at(pos) == at(&brace))
            .map(|&(_, module)| module)
    }
}

impl Definitions {
    /// Every function but the prelude's.
    pub fn written_functions(&self) -> impl Iterator<Item = (FnId, &Function)> {
        (0..)
            .map(FnId)
            .zip(&self.functions)
            .filter(|(_, function)| !self.is_prelude(function.module))
    }

    pub fn is_prelude(&self, module: ModuleId) -> bool {
        self[module].krate == PRELUDE
    }

    pub fn crate_of(&self, function: FnId) -> &Crate {
        &self[self[self[function].module].krate]
    }

    /// Whether the crate of `user` can come by a type or a function that `home` defines.
    pub(super) fn depends_on(&self, user: ModuleId, home: ModuleId) -> bool {
        let krate = self[user].krate;
        let all = self[krate].dependencies.get_or_init(|| {
            let (mut all, mut pending) = (
                FixedBitSet::with_capacity(self.crates.len()),
                vec![PRELUDE, krate],
            );
            while let Some(next) = pending.pop() {
                if !all.put(next.0 as usize) {
                    pending.extend(self[next].externs.values().filter_map(|def| match def {
                        Def::Module(root) => Some(self[*root].krate),
                        _ => None,
                    }));
                }
            }
            all
        });
        all.contains(self[home].krate.0 as usize)
    }

    /// Whether `user` can use something of the module `home` that is private to `visible_in`.
    pub fn can_use(&self, user: FnId, home: ModuleId, visible_in: Option<ModuleId>) -> bool {
        self.depends_on(self[user].module, home) && self.sees(self[user].module, visible_in)
    }

    /// `module` and those around it, innermost first.
    pub fn ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self[module].parent)
    }

    /// The nearest module that is not a block.
    pub fn named_module(&self, module: ModuleId) -> ModuleId {
        self.ancestors(module)
            .find(|&each| self[each].function.is_none())
            .unwrap_or(module)
    }

    /// What `super` stands for.
    pub fn parent_module(&self, module: ModuleId) -> Option<ModuleId> {
        self[self.named_module(module)]
            .parent
            .map(|parent| self.named_module(parent))
    }

    pub fn module_path(&self, module: ModuleId) -> String {
        let mut names = Vec::new();
        for each in self.ancestors(module) {
            if let Some(function) = self[each].function {
                names.push(self.function_path(function));
                break;
            }
            names.push(self[each].name.to_string());
        }
        names.reverse();
        names.join("::")
    }

    /// `pos` as reports show it, inside the item with the path `function`.
    pub fn place_in(&self, function: Arc<str>, pos: Pos) -> Place {
        Place {
            file: self.files[pos.file.0 as usize].clone(),
            line: pos.line,
            column: pos.column,
            function,
        }
    }

    /// Code of `module` that could not be read.
    pub(super) fn unread_at(&self, module: ModuleId, pos: Pos, reason: String) -> Unread {
        let place = self.place_in(self.module_path(module).into(), pos);
        Unread { place, reason }
    }

    /// `crate::module::Type::name`.
    pub fn function_path(&self, id: FnId) -> String {
        fn type_name(ty: &TypeRef) -> Option<Name> {
            match ty {
                TypeRef::Path(path) => Some(path.name()),
                TypeRef::Ref { to, .. } | TypeRef::Slice(to) => type_name(to),
                TypeRef::Bounds(bounds) => bounds.first().map(Path::name),
                _ => None,
            }
        }
        let Function {
            name,
            module,
            container,
            ..
        } = &self[id];
        let container = match *container {
            Container::Module => None,
            Container::Impl(id) => {
                type_name(&self[id].self_type).or(self[id].trait_path.as_ref().map(Path::name))
            }
            Container::Trait(id) => Some(self[id].name),
        };
        match container {
            Some(container) => format!("{}::{container}::{name}", self.module_path(*module)),
            None => format!("{}::{name}", self.module_path(*module)),
        }
    }
}
