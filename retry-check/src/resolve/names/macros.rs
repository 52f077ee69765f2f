//! Finds the `macro_rules!` that a call names.

use smallvec::smallvec;

use super::{Def, Definitions, Defs, FnId, MacroId, ModuleId, Namespace};
use crate::lower::facts::Path;
use crate::lower::{MacroScope, Mention, Mentions, Name, Pos, ResolvedMacro};

/// The macros that the body of one function sees.
pub struct MacrosOf<'d>(pub &'d Definitions, pub FnId);

impl MacroScope for MacrosOf<'_> {
    fn resolve(&self, path: &Path, block: Option<Pos>) -> Option<ResolvedMacro<'_>> {
        let &Self(definitions, function) = self;
        let function = &definitions[function];
        let scope = block
            .and_then(|brace| function.block(brace))
            .unwrap_or(function.module);
        let found = &definitions[definitions.resolve_macro(scope, path)?];
        Some(ResolvedMacro {
            rules: &found.rules,
            name: Name::new(&format!(
                "{}::{}!",
                definitions.module_path(found.module),
                found.name
            )),
            home: definitions[found.module].krate.0,
            is_local: definitions[found.module].function.is_some(),
        })
    }

    fn writes_retry(&self, words: &Mentions) -> bool {
        self.0.writes_retry(words)
    }
}

impl Definitions {
    /// Whether a macro named by one of the `words` has a `#[retry]`, or calls one that has.
    pub(super) fn writes_retry(&self, words: &Mentions) -> bool {
        let (mut pending, mut others): (Vec<_>, Vec<_>) =
            self.macros.iter().partition(|it| it.rules.has_retry);
        while let Some(writer) = pending.pop() {
            let name = Mention::of(&writer.name);
            if words.has(name) {
                return true;
            }
            pending.extend(others.extract_if(.., |it| it.rules.mentions.has(name)));
        }
        false
    }

    pub(super) fn resolve_macro(&self, scope: ModuleId, path: &Path) -> Option<MacroId> {
        if let Some(found) = path
            .as_name()
            .and_then(|name| self.textual_macro(scope, name, Some(path.pos)))
        {
            return Some(found);
        }
        self.resolve(scope, path, Namespace::Macro)
            .0
            .into_iter()
            .find_map(|def| match def {
                Def::Macro(id) => Some(id),
                _ => None,
            })
    }

    /// The nearest definition that precedes `call`.
    fn textual_macro(&self, scope: ModuleId, name: Name, call: Option<Pos>) -> Option<MacroId> {
        let precedes = |id: &&MacroId| {
            call.is_none_or(|call| {
                call.expansion != 0
                    || call.file != self[**id].pos.file
                    || self[**id].pos.line <= call.line
            })
        };
        self.ancestors(scope).find_map(|module| {
            self[module]
                .macro_rules
                .get(&name)?
                .iter()
                .rev()
                .find(precedes)
                .copied()
        })
    }

    /// A macro that is in scope without an import.
    pub(super) fn macro_in_scope(
        &self,
        scope: ModuleId,
        name: Name,
        member: &mut dyn FnMut(ModuleId, Name, Namespace) -> Defs,
    ) -> Defs {
        if let Some(found) = self.textual_macro(scope, name, None) {
            return smallvec![Def::Macro(found)];
        }
        let mut found = Defs::new();
        for &source in &self[self[scope].krate].macro_imports {
            match source {
                Def::Module(root) => found.extend(member(root, name, Namespace::Macro)),
                Def::Foreign(parent) => found.push(Def::Foreign(parent.child(name))),
                _ => {}
            }
        }
        found
    }

    /// Whether `path`, written as an attribute in `scope`, is retry-runtime's `#[retry]`.
    pub fn is_retry_attribute(&self, scope: ModuleId, path: &Path) -> bool {
        let is_ours = |def: &Def| matches!(def, Def::Foreign(it) if it.name == "retry" && (it.krate == "retry_runtime" || it.krate == "retry_macros"));
        let mut found = self.resolve(scope, path, Namespace::Macro).0;
        if let (true, Some(name)) = (found.is_empty(), path.as_name()) {
            found = self
                .ancestors(scope)
                .flat_map(|module| self.through_foreign_globs(module, name, Namespace::Macro))
                .collect();
        }
        found.iter().any(is_ours)
    }
}
