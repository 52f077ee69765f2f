//! Enters lowered items into the tables, and queues the files and macro calls that they ask for.

use std::mem::take;
use std::sync::Arc;

use super::{Collector, FileJob, Scope, push};
use crate::lower::facts::{self, Item, ItemKind, Items, Visibility};
use crate::lower::{Name, Pos};
use crate::resolve::names::*;

impl Collector<'_> {
    pub(super) fn add_items(&mut self, scope: &Scope, items: Items) {
        items
            .faults
            .into_iter()
            .for_each(|fault| self.unread(scope, fault.pos, fault.reason));
        // A table that grows step by step leaves gaps in the heap.
        let is_bound = |item: &&Item| {
            !matches!(
                item.kind,
                ItemKind::Impl(_) | ItemKind::Glob(_) | ItemKind::MacroCall(_)
            )
        };
        match scope.container {
            Container::Module => self.definitions[scope.module]
                .bindings
                .reserve(items.items.iter().filter(is_bound).count()),
            Container::Impl(id) => self.definitions[id].functions.reserve(items.items.len()),
            Container::Trait(_) => {}
        }
        items
            .items
            .into_iter()
            .for_each(|item| self.add_item(scope, item));
    }

    fn add_item(
        &mut self,
        scope: &Scope,
        Item {
            name,
            visibility,
            pos,
            kind,
        }: Item,
    ) {
        let module = scope.module;
        let visible_in = self.visible_in(module, &visibility);
        let definitions = &mut self.definitions;
        let def = match (kind, scope.container) {
            (ItemKind::Function(facts), Container::Module) => {
                Def::Function(self.add_function(scope, (name, pos, visible_in), facts))
            }
            (ItemKind::Function(facts), Container::Impl(id)) => {
                let function = self.add_function(scope, (name, pos, visible_in), facts);
                return self.definitions[id].functions.push((name, function));
            }
            (ItemKind::Function(facts), Container::Trait(id)) => {
                let function = self.add_function(scope, (name, pos, None), facts);
                return self.definitions[id].functions.push((name, function));
            }
            (ItemKind::Alias(alias), Container::Impl(id)) => {
                return definitions[id].types.push((name, alias.ty));
            }
            (ItemKind::Alias(alias), Container::Trait(id)) => {
                return definitions[id].types.push((name, alias.bounds));
            }
            (ItemKind::Alias(alias), _) => Def::Alias(AliasId(push(
                &mut definitions.aliases,
                Alias {
                    name,
                    module,
                    generics: alias.generics,
                    ty: alias.ty,
                },
            ))),
            (ItemKind::Adt(facts), _) => {
                // A glob can bind a variant's name.
                definitions
                    .bound_names
                    .extend(facts.variants.iter().map(|variant| variant.name));
                Def::Adt(AdtId(push(
                    &mut definitions.adts,
                    Adt {
                        name,
                        module,
                        facts,
                    },
                )))
            }
            (ItemKind::Module(declared), _) => {
                Def::Module(self.add_module(scope, name, pos, *declared))
            }
            (ItemKind::Trait(it), _) => {
                let id = TraitId(push(
                    &mut definitions.traits,
                    Trait {
                        name,
                        module,
                        generics: it.generics,
                        functions: Vec::new(),
                        types: Vec::new(),
                    },
                ));
                self.add_items(
                    &Scope {
                        container: Container::Trait(id),
                        ..scope.clone()
                    },
                    Ok(it.items).into(),
                );
                Def::Trait(id)
            }
            (ItemKind::Impl(it), _) => {
                let facts::Impl {
                    generics,
                    trait_path,
                    self_type,
                    items,
                } = *it;
                let id = ImplId(push(
                    &mut definitions.impls,
                    Impl {
                        module,
                        generics,
                        trait_path,
                        self_type,
                        functions: Vec::new(),
                        types: Vec::new(),
                    },
                ));
                return self.add_items(
                    &Scope {
                        container: Container::Impl(id),
                        ..scope.clone()
                    },
                    Ok(items).into(),
                );
            }
            (ItemKind::Import(path), _) => {
                if path.name() != name {
                    let others = definitions.renames.entry(path.name()).or_default();
                    others.extend((!others.contains(&name)).then_some(name));
                }
                return self.bind(module, name, Target::Import(path), visible_in);
            }
            (ItemKind::Glob(path), _) => {
                return definitions[module].globs.push(Glob {
                    path,
                    visible_in,
                    sources: None,
                });
            }
            (ItemKind::ExternCrate { target, macro_use }, _) => {
                self.add_extern_crate(module, name, target, macro_use)
            }
            (ItemKind::MacroRules { rules, exported }, _) => {
                return self.add_macro(
                    Macro {
                        name,
                        pos,
                        module,
                        rules: *rules,
                    },
                    exported,
                );
            }
            (ItemKind::MacroCall(call), _) => return self.calls.push((scope.clone(), *call)),
        };
        self.bind(module, name, Target::Def(def), visible_in);
    }

    fn bind(&mut self, module: ModuleId, name: Name, target: Target, visible_in: Option<ModuleId>) {
        self.definitions.bound_names.insert(name);
        self.definitions[module]
            .bindings
            .entry(name)
            .or_default()
            .push(Binding { target, visible_in });
    }

    fn visible_in(&self, module: ModuleId, visibility: &Visibility) -> Option<ModuleId> {
        let definitions = &self.definitions;
        let own = definitions.named_module(module);
        let root = definitions[definitions[module].krate].root;
        let step = |at: ModuleId, name: &Name| match name.as_str() {
            "self" => at,
            "super" => definitions.parent_module(at).unwrap_or(root),
            "crate" => root,
            _ => definitions
                .ancestors(own)
                .find(|&each| definitions[each].parent == Some(at))
                .unwrap_or(root),
        };
        match visibility {
            Visibility::Public => None,
            Visibility::Private => Some(own),
            Visibility::Within(path) => Some(path.iter().fold(own, step)),
        }
    }

    fn add_function(
        &mut self,
        scope: &Scope,
        (name, pos, visible_in): (Name, Pos, Option<ModuleId>),
        mut facts: Box<facts::Function>,
    ) -> FnId {
        let blocks = take(&mut facts.blocks);
        let function = Function {
            name,
            pos,
            module: scope.module,
            container: scope.container,
            visible_in,
            facts,
            blocks: Vec::new(),
        };
        let id = FnId(push(&mut self.definitions.functions, function));
        let krate = self.definitions[scope.module].krate;
        for block in blocks {
            let parent = Some(
                block
                    .parent
                    .map_or(scope.module, |index| self.definitions[id].blocks[index].1),
            );
            let module = ModuleId(push(
                &mut self.definitions.modules,
                Module {
                    krate,
                    parent,
                    function: Some(id),
                    ..Module::default()
                },
            ));
            self.definitions[id].blocks.push((block.pos, module));
            self.add_items(
                &Scope {
                    module,
                    container: Container::Module,
                    ..scope.clone()
                },
                Ok(block.items).into(),
            );
        }
        id
    }

    fn add_module(
        &mut self,
        scope: &Scope,
        name: Name,
        pos: Pos,
        mut declared: facts::Module,
    ) -> ModuleId {
        let krate = self.definitions[scope.module].krate;
        let module = Module {
            krate,
            parent: Some(scope.module),
            name,
            macro_use: declared.macro_use,
            ..Module::default()
        };
        let inside = Scope {
            module: ModuleId(push(&mut self.definitions.modules, module)),
            ..scope.clone()
        };
        let id = inside.module;
        match declared.inline.take() {
            Some(items) => self.add_items(
                &Scope {
                    location: Arc::new(scope.location.inside(name, &declared)),
                    ..inside
                },
                Ok(items).into(),
            ),
            None => {
                let configurations = scope.location.candidates(name, &declared);
                let may_be_absent = declared.conditional || configurations.len() > 1;
                self.files
                    .extend(configurations.into_iter().map(|candidates| FileJob {
                        scope: inside.clone(),
                        candidates,
                        declared: Some(pos),
                        may_be_absent,
                    }));
            }
        }
        id
    }

    fn add_extern_crate(
        &mut self,
        module: ModuleId,
        name: Name,
        target: Name,
        macro_use: bool,
    ) -> Def {
        let krate = self.definitions[module].krate;
        let krate = &mut self.definitions[krate];
        let known = if target == "self" {
            Some(Def::Module(krate.root))
        } else {
            krate.externs.get(&target).copied()
        };
        let def = known.unwrap_or_else(|| Def::Foreign(Foreign::package(&target)));
        krate.macro_imports.extend(macro_use.then_some(def));
        if module == krate.root {
            krate.externs.insert(name, def);
        }
        def
    }

    fn add_macro(&mut self, definition: Macro, exported: bool) {
        let (name, mut module) = (definition.name, definition.module);
        let id = MacroId(push(&mut self.definitions.macros, definition));
        loop {
            let holder = &mut self.definitions[module];
            holder.macro_rules.entry(name).or_default().push(id);
            match holder.parent {
                Some(parent) if holder.macro_use => module = parent,
                _ => break,
            }
        }
        if exported {
            let root = self.definitions[self.definitions[module].krate].root;
            self.bind(root, name, Target::Def(Def::Macro(id)), None);
        }
    }
}
