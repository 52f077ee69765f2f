//! The fields that can hold a closure, and who can fill them, judged without reading bodies.

use rustc_hash::FxHashSet;

use super::{CallGraph, Declaration, Usage, Words};
use crate::lower::facts::{Generics, Path};
use crate::lower::{Name, Uses};
use crate::resolve::infer::Field;
use crate::resolve::names::{AdtId, Container, FnId, ImplId, TraitId};
use crate::resolve::types::{Kind, Solver, TraitKey, Ty};

const FN_TRAITS: [&str; 6] = [
    "Fn",
    "FnMut",
    "FnOnce",
    "AsyncFn",
    "AsyncFnMut",
    "AsyncFnOnce",
];

/// The `Fn` traits, and every alias, associated type and other trait that a closure can stand behind.
pub struct Callables<'g> {
    graph: &'g CallGraph,
    names: FxHashSet<Name>,
    /// The same, in a signature.
    pub words: Words,
}

impl<'g> Callables<'g> {
    pub fn find(graph: &'g CallGraph) -> Self {
        let (names, mut all) = (graph.program.names(), FxHashSet::default());
        let mut pending = FN_TRAITS.map(Name::new).to_vec();
        while let Some(name) = pending.pop() {
            if !all.insert(name) {
                continue;
            }
            pending.extend(names.other_names(name));
            for &declaration in graph.declarations(name) {
                match declaration {
                    Declaration::Alias(id) => pending.push(names[id].name),
                    Declaration::Trait(id) => {
                        let it = &names[id];
                        let is_subtrait =
                            bounds_of(&it.generics, Name::new("Self")).any(|bound| bound == name);
                        let associated = (it.types.iter())
                            .filter(|(_, bounds)| bounds.iter().any(|bound| bound.name() == name));
                        pending.extend(associated.map(|&(name, _)| name));
                        pending.extend(is_subtrait.then_some(it.name));
                    }
                    Declaration::Impl(id) => pending.extend(trait_of_closures(graph, id, name)),
                    _ => {}
                }
            }
        }
        Self {
            graph,
            words: graph.words(all.iter().map(Name::as_str), Uses::IN_SIGNATURE),
            names: all,
        }
    }

    /// Whether this part of a type makes it callable, as a bound or through one.
    pub fn include(&self, part: &Ty) -> bool {
        match part.kind() {
            Kind::Bound(TraitKey::Read(id)) => {
                self.names.contains(&self.graph.program.names()[id].name)
            }
            Kind::Projection(name) => self.names.contains(&name),
            _ => false,
        }
    }

    /// Those that are traits in sight.
    pub fn traits(&self) -> impl Iterator<Item = TraitId> {
        let all = (0..).map(TraitId).zip(&self.graph.program.names().traits);
        all.filter_map(|(id, it)| self.names.contains(&it.name).then_some(id))
    }

    /// The fields that can hold a closure, in order.
    pub fn slots(&self) -> Vec<Field> {
        let (types, names) = (&self.graph.program.types, self.graph.program.names());
        let holds = |field: &Field, test: &dyn Fn(&Ty) -> bool| {
            let ty = types.field_type(field.adt, field.variant, field.name);
            ty.is_some_and(|ty| has_value(&ty, test))
        };
        let mut slots = Vec::new();
        for &declaration in self
            .names
            .iter()
            .flat_map(|&name| self.graph.declarations(name))
        {
            let declared = declaration.field(names);
            slots.extend(declared.filter(|field| holds(field, &|part| self.include(part))));
            for (adt, index) in self.bounded_parameters(declaration) {
                let is_it = |part: &Ty| part.kind() == Kind::Param(index);
                slots.extend(Field::all_of(names, adt).filter(|field| holds(field, &is_it)));
            }
        }
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// The generic parameters of a type, by index, that a declaration wants to be callable.
    fn bounded_parameters(&self, declaration: Declaration) -> Vec<(AdtId, u32)> {
        let (types, names) = (&self.graph.program.types, self.graph.program.names());
        let (generics, subject) = match declaration {
            Declaration::Generics(adt) => {
                let generics = &names[adt].facts.generics;
                (
                    generics,
                    Ty::new(Kind::Adt(adt), Ty::parameters(generics.parameters.len())),
                )
            }
            Declaration::Impl(id) => (
                &names[id].generics,
                *types.header(id).self_type.without_references(),
            ),
            _ => return Vec::new(),
        };
        let Kind::Adt(adt) = subject.kind() else {
            return Vec::new();
        };
        let is_callable = |ty: &Ty| matches!(ty.kind(), Kind::Param(index) if bounds_of(generics, generics.parameters[index as usize].0).any(|bound| self.names.contains(&bound)));
        let arguments = (0..).zip(subject.arguments());
        arguments
            .filter_map(|(index, ty)| is_callable(ty).then_some((adt, index)))
            .collect()
    }

    /// The functions that write the field, and those that can hand them a closure, in order.
    pub fn suppliers(&self, field: Field) -> Vec<FnId> {
        let (graph, names) = (self.graph, self.graph.program.names());
        // What a generic type is built from need have no bound.
        let is_generic = !names[field.adt].facts.generics.parameters.is_empty();
        let of_holder = graph.words([names[field.adt].name.as_str()], Uses::IN_SIGNATURE);
        let is_member = |function: FnId| matches!(names[function].container, Container::Impl(id) if graph.subject(id).is_some_and(|(subject, _)| subject == Kind::Adt(field.adt)));
        let mut all = graph.possible_accesses(field, Uses::WRITTEN);
        let (mut seen, mut next) = (FxHashSet::from_iter(all.iter().copied()), 0);
        while let Some(&function) = all.get(next) {
            next += 1;
            if self.words.are_in(&names[function])
                || is_generic && (is_member(function) || of_holder.are_in(&names[function]))
            {
                let users = graph.possible_users(function, Usage::Any);
                all.extend(users.into_iter().filter(|&user| seen.insert(user)));
            }
        }
        all.sort_unstable();
        all
    }
}

/// The trait that an impl is of, if it is for closures or pointers to them. `callable` is in its header.
fn trait_of_closures(graph: &CallGraph, id: ImplId, callable: Name) -> Option<Name> {
    let (types, block) = (&graph.program.types, &graph.program.names()[id]);
    let header = types.header(id);
    let is_closure = Solver::new(types, &[])
        .autoderef(&header.self_type)
        .any(|step| match step.kind() {
            Kind::Param(index) => bounds_of(&block.generics, header.generics[index as usize])
                .any(|bound| bound == callable),
            Kind::Dyn => true,
            _ => false,
        });
    let is_own = header
        .trait_key()
        .is_some_and(|key| types.is_own_trait(key));
    block
        .trait_path
        .as_ref()
        .filter(|_| is_closure && is_own)
        .map(Path::name)
}

/// Whether `test` holds for a part of the type that is more than a marker.
fn has_value(ty: &Ty, test: &dyn Fn(&Ty) -> bool) -> bool {
    let is_marker = matches!(ty.kind(), Kind::Foreign(it) if it.name == "PhantomData");
    test(ty) || !is_marker && ty.arguments().iter().any(|part| has_value(part, test))
}

fn bounds_of(generics: &Generics, parameter: Name) -> impl Iterator<Item = Name> {
    let own = generics.predicates.iter();
    own.filter(move |(subject, _)| subject.as_name() == Some(parameter))
        .map(|(_, bound)| bound.name())
}
