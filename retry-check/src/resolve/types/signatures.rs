//! The generics, parameters and result of a function.

use super::{Kind, TraitKey, Ty, TypeScope, Types};
use crate::lower::facts::{Bindings, Head};
use crate::lower::{Fault, Name};
use crate::resolve::names::{Container, FnId};

/// Generic parameters are numbered: those of the impl or trait (`Self` first), the function's own,
/// and one for each `dyn` or `impl` among its parameters, so that each call says what it is.
#[derive(Default)]
pub struct Signature {
    /// The generic parameters that have names.
    pub generics: Vec<Name>,
    /// How many of them belong to the impl or trait.
    pub inherited: usize,
    /// For every generic parameter, whether it can decide where a call goes.
    pub steers: Vec<bool>,
    pub self_type: Ty,
    pub parameters: Vec<Ty>,
    pub has_receiver: bool,
    pub bindings: Bindings,
    /// What the body returns.
    pub output: Ty,
    /// What a call gives: a future for an async function, and with a note on each `dyn`.
    pub result: Ty,
    /// Each subject with one of its bounds.
    pub predicates: Vec<(Ty, Ty)>,
    /// Why it could not be parsed.
    pub fault: Option<Box<Fault>>,
}

impl Signature {
    pub fn generic_count(&self) -> usize {
        self.steers.len()
    }

    /// The `Fn` bound of a parameter's type, through any references and pointers.
    pub fn callable_bound(&self, types: &Types, parameter: &Ty) -> Option<&Ty> {
        let callable = Kind::Bound(TraitKey::Read(types.known.callable));
        match parameter.kind() {
            Kind::Param(_) => self
                .predicates
                .iter()
                .find(|(subject, bound)| subject == parameter && bound.kind() == callable)
                .map(|(_, bound)| bound),
            Kind::Ref { .. } => self.callable_bound(types, parameter.argument(0)),
            Kind::Adt(adt) if types.is_prelude(adt) => {
                self.callable_bound(types, parameter.argument(0))
            }
            _ => None,
        }
    }
}

impl Types {
    pub fn signature(&self, id: FnId) -> &Signature {
        self.signatures[id.0 as usize].get_or_init(|| Box::new(self.read_signature(id)))
    }

    /// The signatures that were asked for and could not be parsed.
    pub fn signature_faults(&self) -> impl Iterator<Item = (FnId, &Fault)> {
        (0..)
            .map(FnId)
            .zip(&self.signatures)
            .filter_map(|(id, signature)| Some((id, signature.get()?.fault.as_deref()?)))
    }

    fn read_signature(&self, id: FnId) -> Signature {
        let function = &self.names[id];
        let facts = &function.facts;
        let (head, fault) = match facts.head() {
            Ok(head) => (head, None),
            Err(fault) => (Head::default(), Some(Box::new(fault))),
        };
        let (mut generics, self_type, mut predicates) = match function.container {
            Container::Module => (Vec::new(), Ty::UNKNOWN, Vec::new()),
            Container::Impl(block) => {
                let header = self.header(block);
                (
                    header.generics.clone(),
                    header.self_type,
                    header.predicates.clone(),
                )
            }
            Container::Trait(owner) => {
                let generics: Vec<_> = [Name::new("Self")]
                    .into_iter()
                    .chain(self.names[owner].generics.names())
                    .collect();
                let own_bound = Ty::new(
                    Kind::Bound(TraitKey::Read(owner)),
                    Ty::parameters(generics.len()).skip(1),
                );
                let self_type = Ty::from(Kind::Param(0));
                (generics, self_type, vec![(self_type, own_bound)])
            }
        };
        let inherited = generics.len();
        generics.extend(head.generics.names());
        let scope = TypeScope {
            names: &self.names,
            module: function.module,
            generics: &generics,
            self_type: &self_type,
        };
        if let Container::Trait(owner) = function.container {
            predicates.extend(scope.predicates(&self.names[owner].generics));
        }
        predicates.extend(scope.predicates(&head.generics));

        let mut count = generics.len() as u32;
        let mut make_generic = |dynamic: &Ty| {
            let parameter = Ty::from(Kind::Param(count));
            count += 1;
            predicates.extend(dynamic.bounds().map(|bound| (parameter, *bound)));
            parameter
        };
        let parameters =
            head.parameters
                .iter()
                .enumerate()
                .map(|(index, written)| match scope.ty(written) {
                    receiver if index == 0 && head.has_receiver => receiver,
                    ty => ty.replace_dyns(&mut make_generic),
                });
        let parameters = parameters.collect();

        lift_inner_bounds(&mut predicates);

        let mut output = scope.ty(&head.output);
        if let Container::Impl(block) = function.container
            && matches!(self_type.kind(), Kind::Adt(_))
            && let Some(bound) = &self.header(block).bound
        {
            output = with_trait(&output, &self_type, bound);
        }
        let mut dyns = 0..;
        let mut note_origin = |dynamic: &Ty| {
            let origin = Ty::new(
                Kind::Returned(id, dyns.next().unwrap_or_default()),
                Ty::parameters(count as usize),
            );
            Ty::new(Kind::Dyn, dynamic.bounds().cloned().chain([origin]))
        };
        let is_final = facts.body.is_some() && function.container.is_final();
        let result = if is_final {
            output.replace_dyns(&mut note_origin)
        } else {
            output
        };
        let result = if facts.is_async {
            self.future_of(result)
        } else {
            result
        };

        let is_conversion = |bound: &Ty| matches!(bound.kind(), Kind::Bound(TraitKey::Read(id)) if self.names.is_prelude(self.names[id].module) && id != self.known.callable);
        let mut steers = vec![false; count as usize];
        for (subject, bound) in predicates.iter().filter(|(_, bound)| !is_conversion(bound)) {
            let trait_arguments =
                if bound.kind() == Kind::Bound(TraitKey::Read(self.known.callable)) {
                    &[]
                } else {
                    bound.trait_arguments()
                };
            for ty in trait_arguments.iter().chain([subject]) {
                ty.any(&mut |part| {
                    if let Kind::Param(index) = part.kind() {
                        steers[index as usize] = true;
                    }
                    false
                });
            }
        }
        Signature {
            generics,
            inherited,
            steers,
            self_type,
            parameters,
            has_receiver: head.has_receiver,
            bindings: head.bindings,
            output,
            result,
            predicates,
            fault,
        }
    }
}

/// Restates `I: Iterator<Item: Bound>` and `Item = impl Bound` as `I::Item: Bound`.
fn lift_inner_bounds(predicates: &mut Vec<(Ty, Ty)>) {
    let mut next = 0;
    while let Some((subject, bound)) = predicates.get(next).cloned() {
        next += 1;
        if !bound.has_dyn() {
            continue;
        }
        let mut kept = Vec::new();
        for part in bound.arguments() {
            match (part.kind(), part.argument(0)) {
                (Kind::Binding(name), inner) if inner.kind() == Kind::Dyn => {
                    let projection = Ty::new(Kind::Projection(name), [subject]);
                    predicates.extend(inner.bounds().map(|inner| (projection, *inner)));
                }
                _ => kept.push(*part),
            }
        }
        predicates[next - 1].1 = Ty::new(bound.kind(), kept);
    }
}

/// Reads each `Self::Name` in an impl as `<Self as Trait>::Name`.
fn with_trait(ty: &Ty, self_type: &Ty, bound: &Ty) -> Ty {
    match (ty.kind(), ty.arguments()) {
        _ if !ty.is_generic() => *ty,
        (Kind::Projection(_), [base]) if base == self_type => Ty::new(ty.kind(), [*base, *bound]),
        _ => ty.map(|part| with_trait(part, self_type, bound)),
    }
}
