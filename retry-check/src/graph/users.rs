//! Which functions can use a function, judged without reading their bodies.

use super::{CallGraph, Hold};
use crate::lower::facts::Path;
use crate::lower::{Name, Pos, Uses};
use crate::resolve::names::{Container, Def, FnId, Function, ModuleId, Namespace, TraitId};
use crate::resolve::types::{Header, Kind, TraitKey};

#[derive(Clone, Copy)]
pub enum Usage {
    Call,
    /// Named without being called.
    Value,
    Any,
}

impl CallGraph {
    /// The functions that can use `function` in this way, in order.
    ///
    /// Generic code is left out where `function` is in an impl of a basic trait, such as `Clone`:
    /// without its arguments it is not taken to run any.
    pub fn possible_users(&self, function: FnId, usage: Usage) -> Vec<FnId> {
        let mut users = self.users_by_name(function, usage);
        self.keep_holders(function, &mut users);
        users
    }

    /// The functions that can see `function` and use its name in this way, in order.
    pub fn users_by_name(&self, function: FnId, usage: Usage) -> Vec<FnId> {
        let (types, names) = (&self.program.types, self.program.names());
        let definition = &names[function];
        let as_method = definition.facts.as_method;
        let (called, named) = match (definition.container, as_method) {
            (Container::Module, _) => (Uses::APPLIED, Uses::NAMED),
            (_, Some(method)) => (Uses::QUALIFIED | method, Uses::QUALIFIED),
            (_, None) => (Uses::QUALIFIED, Uses::QUALIFIED),
        };
        let uses = match usage {
            Usage::Call => called,
            Usage::Value => named,
            Usage::Any => called | named,
        };
        let header = match definition.container {
            Container::Impl(id) => Some(types.header(id)),
            _ => None,
        };
        let is_inherent = header.is_some_and(|header| header.bound.is_none());
        let mut users = match header.map(|header| header.self_type.kind()) {
            // Names such as `new` are everywhere, but this one is written with its type.
            Some(Kind::Adt(adt)) if is_inherent && as_method.is_none() => {
                let words = self.words([definition.name.as_str()], uses);
                let mut users = self.naming(adt, Uses::NAMED);
                users.retain(|&user| words.are_in(&names[user]));
                users
            }
            _ => self.mentioning(&definition.name, uses),
        };
        // Code that knows only the trait can run one of its impls.
        let (home, visible_in) = match header.filter(|_| !is_inherent).map(Header::trait_key) {
            None => (definition.module, definition.visible_in),
            Some(Some(TraitKey::Read(id))) => (names[id].module, None),
            Some(_) => return users,
        };
        users.retain(|&user| names.can_use(user, home, visible_in));
        users
    }

    /// Keeps those of `users` that can have the type or the trait that `function` belongs to.
    pub fn keep_holders(&self, function: FnId, users: &mut Vec<FnId>) {
        let (types, names) = (&self.program.types, self.program.names());
        let (subject, key) = match names[function].container {
            _ if users.is_empty() => return,
            Container::Module => return self.keep_namers(function, users),
            Container::Impl(id) => (
                self.subject(id).map(|(_, name)| name),
                types.header(id).trait_key(),
            ),
            Container::Trait(id) => (None, Some(TraitKey::Read(id))),
        };
        let (of_trait, in_scope) = match key {
            Some(key @ TraitKey::Read(id)) if types.is_own_trait(key) => {
                // Otherwise a value of which little is known may be taken to suit the impl.
                let needs_no_type = !self.has_own_head(function) || types.is_for_every_type(key);
                (Some(names[id].name), needs_no_type.then_some(id))
            }
            _ if subject.is_none() => return,
            Some(TraitKey::Foreign(foreign)) if !foreign.is_basic() => (Some(foreign.name), None),
            _ => (None, None),
        };
        // `Trait::name()` takes its type from where the result goes, and is a path to the trait.
        let hold = match (names[function].facts.as_method, of_trait) {
            (None, Some(_)) => Hold::Path,
            _ => Hold::Value,
        };
        let holders = [subject, of_trait].map(|name| Some(self.holders(name?, hold)));
        users.retain(|user| {
            (holders.iter().flatten()).any(|holders| holders.binary_search(user).is_ok())
                || in_scope.is_some_and(|id| self.may_have_in_scope(*user, id))
        });
    }

    /// Whether the function's impl is for a type of the workspace itself, not for a container of it.
    fn has_own_head(&self, function: FnId) -> bool {
        let types = &self.program.types;
        matches!(types.names[function].container, Container::Impl(id) if matches!(types.header(id).self_type.without_references().kind(), Kind::Adt(adt) if !types.is_prelude(adt)))
    }

    /// Keeps those of `users` that can mean the free `function` by its name.
    fn keep_namers(&self, function: FnId, users: &mut Vec<FnId>) {
        let names = self.program.names();
        let name = names[function].name;
        if names.renames.contains_key(&name) {
            return;
        }
        let in_path = self.words([name.as_str()], Uses::QUALIFIED);
        let qualifiers = self.exports.qualifiers(names, function);
        let qualifiers = self.words(qualifiers.iter().map(Name::as_str), Uses::NAMED);
        let has_path = |user: &Function| {
            in_path.are_in(user)
                && (qualifiers.are_in(user)
                    || names
                        .ancestors(user.module)
                        .any(|around| self.is_named_in(around, function)))
        };
        users.retain(|&user| has_path(&names[user]) || self.sees_by_name(user, function));
    }

    fn is_named_in(&self, scope: ModuleId, function: FnId) -> bool {
        let names = self.program.names();
        let path = Path::of([names[function].name], Pos::default());
        let (found, _) = names.resolve(scope, &path, Namespace::Value);
        found.contains(&Def::Function(function))
    }

    /// Whether the bare name of the free `function` can stand for it in `user`.
    pub fn sees_by_name(&self, user: FnId, function: FnId) -> bool {
        let mut scopes = self.program.names()[user].scopes();
        scopes.any(|scope| self.is_named_in(scope, function))
    }

    fn may_have_in_scope(&self, user: FnId, id: TraitId) -> bool {
        let (types, user) = (&self.program.types, &self.program.names()[user]);
        user.scopes()
            .any(|scope| types.is_in_scope(id, scope, user.container))
    }
}
