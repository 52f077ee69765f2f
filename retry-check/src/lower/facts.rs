//! Items and types as they are written, with no name resolved.

use super::tokens::Token;
use super::tree::{Local, Pat};
use super::{Fault, MacroRules, Mentions, Name, Pos, Uses};

/// The items of a file or of a macro's expansion.
#[derive(Debug, Default)]
pub struct Items {
    pub items: Vec<Item>,
    pub faults: Vec<Fault>,
}

#[derive(Debug)]
pub struct Item {
    pub name: Name,
    pub visibility: Visibility,
    pub pos: Pos,
    pub kind: ItemKind,
}

#[derive(Debug)]
pub enum ItemKind {
    Module(Box<Module>),
    Import(Path),
    Glob(Path),
    ExternCrate {
        target: Name,
        macro_use: bool,
    },
    Function(Box<Function>),
    Adt(Box<Adt>),
    Alias(Box<Alias>),
    Trait(Box<Trait>),
    Impl(Box<Impl>),
    MacroRules {
        rules: Box<MacroRules>,
        exported: bool,
    },
    MacroCall(Box<MacroCall>),
}

#[derive(Clone, Debug)]
pub enum Visibility {
    Public,
    Private,
    /// `pub(crate)`, `pub(super)` or `pub(in path)`.
    Within(Box<[Name]>),
}

#[derive(Debug)]
pub struct Module {
    /// `None` for `mod name;`.
    pub inline: Option<Vec<Item>>,
    /// The `#[path]` values that some configuration selects.
    pub paths: Vec<String>,
    /// Whether an attribute may switch it off or send it elsewhere, so that a file may be absent.
    pub conditional: bool,
    /// Whether some configuration leaves it without a `#[path]`.
    pub default_path: bool,
    pub macro_use: bool,
}

/// A function, or a constant or static, which is read as a function without parameters.
#[derive(Debug)]
pub struct Function {
    pub is_value: bool,
    pub is_async: bool,
    /// The signature from `fn` on, or the type of a value.
    pub(super) head: Code,
    pub body: Option<Code>,
    /// How a method call of it is written, if it has a receiver.
    pub as_method: Option<Uses>,
    pub mentions: Mentions,
    /// Blocks of the body that declare items, outermost first.
    pub blocks: Vec<ItemBlock>,
    /// Attributes that have a `policy = "..."` argument.
    pub attributes: Vec<PolicyAttribute>,
}

/// What a function says before its body.
#[derive(Debug, Default)]
pub struct Head {
    pub generics: Generics,
    /// With the receiver first, if there is one.
    pub parameters: Vec<TypeRef>,
    pub has_receiver: bool,
    pub output: TypeRef,
    pub bindings: Bindings,
}

/// The patterns of a function's parameters, and the locals that they bind.
#[derive(Debug, Default)]
pub struct Bindings {
    pub patterns: Box<[Pat]>,
    pub locals: Box<[Local]>,
}

/// A `type` item. Only a trait's has bounds, and only a trait's can lack a type.
#[derive(Debug)]
pub struct Alias {
    pub generics: Generics,
    pub bounds: Vec<Path>,
    pub ty: TypeRef,
}

#[derive(Debug)]
pub struct ItemBlock {
    /// The opening brace.
    pub pos: Pos,
    /// The enclosing block of this kind, as an index into [`Function::blocks`].
    pub parent: Option<usize>,
    pub items: Vec<Item>,
}

/// Code that has not been parsed.
#[derive(Debug)]
pub enum Code {
    /// Part of a file, and where it starts.
    Text(Box<str>, Pos),
    /// Part of a macro's expansion.
    Tokens(Box<[Token]>),
}

#[derive(Debug)]
pub struct PolicyAttribute {
    pub path: Path,
    pub policy: String,
    pub policy_pos: Pos,
    /// Whether it says `idempotent = false`.
    pub narrows: bool,
    pub fallback: Option<Box<[Token]>>,
}

/// A struct, union or enum. A struct has one variant, without a name.
#[derive(Debug)]
pub struct Adt {
    pub is_enum: bool,
    pub generics: Generics,
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub struct Variant {
    pub name: Name,
    pub has_named_fields: bool,
    /// Positional fields are named `0`, `1` and so on.
    pub fields: Vec<(Name, TypeRef)>,
    /// Those that can be named outside the module of a struct.
    pub public_fields: Vec<Name>,
}

#[derive(Debug)]
pub struct Trait {
    /// Supertraits are among the predicates, as bounds on `Self`.
    pub generics: Generics,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub struct Impl {
    pub generics: Generics,
    pub trait_path: Option<Path>,
    pub self_type: TypeRef,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub struct MacroCall {
    pub path: Path,
    pub arguments: Box<[Token]>,
}

#[derive(Debug, Default)]
pub struct Generics {
    /// Type and const parameters, with their defaults.
    pub parameters: Vec<(Name, Option<TypeRef>)>,
    pub predicates: Vec<(TypeRef, Path)>,
}

#[derive(Clone, Debug, Default)]
pub enum TypeRef {
    #[default]
    Infer,
    Never,
    Path(Path),
    Ref {
        mutable: bool,
        to: Box<TypeRef>,
    },
    /// A slice or an array.
    Slice(Box<TypeRef>),
    Tuple(Vec<TypeRef>),
    /// `impl Bounds`, `dyn Bounds`, or a function pointer as the bound `Fn(..)`.
    Bounds(Vec<Path>),
}

#[derive(Clone, Debug)]
pub struct Path {
    /// The `T` of `<T>::name` or `<T as Trait>::name`; the trait's segments lead `segments`.
    pub qualified: Option<Box<TypeRef>>,
    /// Whether it starts with `::`.
    pub global: bool,
    pub segments: Box<[Segment]>,
    /// Of the last segment.
    pub pos: Pos,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub name: Name,
    pub arguments: Option<Box<Arguments>>,
}

/// `<A, Item = B>`. `Fn(A) -> B` is held as `Fn<A, Output = B>`.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub types: Vec<TypeRef>,
    pub bindings: Vec<(Name, TypeRef)>,
}

impl Function {
    /// About how many bytes its body has.
    pub fn size(&self) -> usize {
        self.body.as_ref().map_or(0, Code::size)
    }
}

impl Generics {
    /// Visits every path in the bounds and defaults.
    pub fn walk(&self, visit: &mut dyn FnMut(&Path)) {
        let defaults = self.parameters.iter().flat_map(|(_, default)| default);
        defaults.for_each(|default| default.walk(visit));
        (self.predicates.iter()).for_each(|(_, bound)| bound.walk(visit));
    }
}

impl TypeRef {
    /// The name, if it is one bare segment.
    pub fn as_name(&self) -> Option<Name> {
        match self {
            Self::Path(path) => path.as_name(),
            _ => None,
        }
    }

    /// Visits every path in it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Path)) {
        match self {
            Self::Infer | Self::Never => {}
            Self::Path(path) => path.walk(visit),
            Self::Ref { to: inner, .. } | Self::Slice(inner) => inner.walk(visit),
            Self::Tuple(elements) => elements.iter().for_each(|element| element.walk(visit)),
            Self::Bounds(bounds) => bounds.iter().for_each(|bound| bound.walk(visit)),
        }
    }
}

impl Path {
    /// Visits it and every path in it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        self.walk_arguments(visit);
    }

    pub fn walk_arguments(&self, visit: &mut dyn FnMut(&Self)) {
        let given = self.segments.iter().flat_map(|segment| &segment.arguments);
        let types =
            given.flat_map(|it| it.types.iter().chain(it.bindings.iter().map(|(_, ty)| ty)));
        types
            .chain(self.qualified.as_deref())
            .for_each(|ty| ty.walk(visit));
    }

    pub fn of(names: impl IntoIterator<Item = Name>, pos: Pos) -> Self {
        let segment = |name| Segment {
            name,
            arguments: None,
        };
        Self {
            qualified: None,
            global: false,
            segments: names.into_iter().map(segment).collect(),
            pos,
        }
    }

    /// The last segment's name.
    pub fn name(&self) -> Name {
        self.segments
            .last()
            .map(|last| last.name)
            .unwrap_or_default()
    }

    /// The name, if the path is one bare segment.
    pub fn as_name(&self) -> Option<Name> {
        match &*self.segments {
            [only] if !self.global && self.qualified.is_none() => Some(only.name),
            _ => None,
        }
    }
}

impl Segment {
    pub fn types(&self) -> &[TypeRef] {
        self.arguments
            .as_ref()
            .map_or(&[], |arguments| &arguments.types)
    }
}
