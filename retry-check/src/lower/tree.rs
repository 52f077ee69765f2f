//! A function body, with the workspace's macros expanded and locals resolved.

use std::ops::{Index, RangeInclusive};

use super::facts::{Path, TypeRef};
use super::{Fault, Name, Pos};

/// Expressions are numbered children first, so those inside one form a range that ends with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(pub u32);

/// Identifies a loop or a labelled block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Debug, Default)]
pub struct Body {
    pub nodes: Vec<Node>,
    pub locals: Vec<Local>,
    pub parameters: Vec<Pat>,
    pub root: ExprId,
    /// The `fallback = ...` of the function's attribute.
    pub fallback: Option<ExprId>,
    pub expansions: Vec<Expansion>,
    pub faults: Vec<Fault>,
    /// The few method calls that have generic arguments, in order.
    pub(super) turbofishes: Vec<(ExprId, Vec<TypeRef>)>,
    pub(super) usage: std::sync::OnceLock<Box<super::usage::Usage>>,
}

#[derive(Debug)]
pub struct Node {
    pub expr: Expr,
    /// The first expression inside this one, or itself.
    pub first: ExprId,
    /// The expression around this one, or itself.
    pub parent: ExprId,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Name,
    pub mutable: bool,
    pub origin: Origin,
}

/// What binds a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Parameter(usize),
    /// A `let`, `match`, `for`, `select!` or closure.
    Pattern(ExprId),
}

/// One call of a workspace macro.
#[derive(Debug)]
pub struct Expansion {
    pub call: Pos,
    /// The macro's item path.
    pub name: Name,
}

#[derive(Debug)]
pub enum Expr {
    /// Something with no bearing on calls or control flow.
    Other,
    Integer(u64),
    Bool(bool),
    Text(Box<str>),
    Local(LocalId),
    Path(Box<Path>),
    Call {
        callee: ExprId,
        arguments: Box<[ExprId]>,
        pos: Pos,
    },
    /// The receiver is the first argument.
    Method {
        name: Name,

        arguments: Box<[ExprId]>,
        pos: Pos,
    },
    /// A macro from outside the workspace.
    Macro {
        name: Name,
        arguments: Box<[ExprId]>,
        pos: Pos,
    },
    Field(ExprId, Name),
    Index(ExprId, ExprId),
    Await(ExprId),
    Try(ExprId),
    Ref {
        mutable: bool,
        to: ExprId,
    },
    Deref(ExprId),
    Not(ExprId),
    Binary(Operator, ExprId, ExprId),
    Assign {
        target: ExprId,
        operator: Option<Operator>,
        value: ExprId,
    },
    Cast(ExprId, Box<TypeRef>),
    Tuple(Box<[ExprId]>),
    Array(Box<[ExprId]>),
    Struct {
        path: Box<Path>,
        fields: Box<[(Name, ExprId)]>,
        rest: Option<ExprId>,
    },
    Range {
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
    },
    Block(Box<Block>),
    /// A `let` statement.
    Bind(Box<Bind>),
    /// A `let` in a condition.
    Let(Box<Pat>, ExprId),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Match(ExprId, Box<[Arm]>),
    /// `select!`: each arm with the future it waits for.
    Select(Box<[(ExprId, Arm)]>),
    Loop(Box<Loop>),
    Break(Label, Option<ExprId>),
    Continue(Label),
    Return(Option<ExprId>),
    Closure(Box<Closure>),
    Async(ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Other,
}

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<ExprId>,
    pub tail: Option<ExprId>,
    pub label: Option<Label>,
    /// The opening brace, if the block declares items.
    pub items_at: Option<Pos>,
}

#[derive(Debug)]
pub struct Bind {
    pub pattern: Pat,
    pub value: Option<ExprId>,
    pub otherwise: Option<ExprId>,
}

#[derive(Debug)]
pub struct Arm {
    pub pattern: Pat,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Debug)]
pub struct Loop {
    pub head: Head,
    pub body: ExprId,
    pub label: Label,
    /// Of the keyword.
    pub pos: Pos,
}

#[derive(Debug)]
pub enum Head {
    Forever,
    While(ExprId),
    For(Pat, ExprId),
}

#[derive(Debug)]
pub struct Closure {
    pub parameters: Vec<Pat>,
    pub output: TypeRef,
    pub is_async: bool,
    pub body: ExprId,
}

#[derive(Clone, Debug)]
pub enum Pat {
    Wild,
    /// `..` in a tuple or slice.
    Rest,
    Bind(LocalId, Option<Box<Pat>>),
    Integer(u64),
    Bool(bool),
    /// Another literal, or a range.
    Other,
    /// A constant, a variant or a struct; positional fields have no name.
    Variant(Box<Path>, Vec<(Option<Name>, Pat)>),
    Tuple(Vec<Pat>),
    Slice(Vec<Pat>),
    Or(Vec<Pat>),
    Ref(Box<Pat>),
    Typed(Box<Pat>, Box<TypeRef>),
}

impl Pat {
    /// Calls `visit` on this pattern and on each one inside it.
    pub fn walk<'p>(&'p self, visit: &mut impl FnMut(&'p Self)) {
        visit(self);
        match self {
            Self::Bind(_, Some(inner)) | Self::Ref(inner) | Self::Typed(inner, _) => {
                inner.walk(visit)
            }
            Self::Variant(_, fields) => fields.iter().for_each(|(_, field)| field.walk(visit)),
            Self::Tuple(all) | Self::Slice(all) | Self::Or(all) => {
                all.iter().for_each(|each| each.walk(visit))
            }
            _ => {}
        }
    }

    /// Whether every value that it matches has a variant for whose name `test` holds.
    pub fn names_only(&self, test: fn(&str) -> bool) -> bool {
        match self {
            Self::Or(choices) => choices.iter().all(|choice| choice.names_only(test)),
            Self::Bind(_, Some(inner)) | Self::Ref(inner) => inner.names_only(test),
            Self::Variant(path, fields) => {
                test(&path.name()) || fields.iter().any(|(_, field)| field.names_only(test))
            }
            _ => false,
        }
    }

    pub fn binds(&self, local: LocalId) -> bool {
        let mut binds = false;
        self.walk(&mut |pattern| {
            binds |= matches!(pattern, Self::Bind(bound, _) if *bound == local)
        });
        binds
    }

    /// The local, if the pattern is just a name.
    pub fn as_local(&self) -> Option<LocalId> {
        match self {
            Self::Bind(local, None) => Some(*local),
            Self::Typed(inner, _) => inner.as_local(),
            _ => None,
        }
    }
}

impl Index<ExprId> for Body {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.nodes[id.0 as usize].expr
    }
}

impl Index<LocalId> for Body {
    type Output = Local;

    fn index(&self, id: LocalId) -> &Local {
        &self.locals[id.0 as usize]
    }
}

impl Body {
    /// Every expression, children first.
    pub fn all(&self) -> impl Iterator<Item = (ExprId, &Expr)> {
        (0..)
            .map(ExprId)
            .zip(self.nodes.iter().map(|node| &node.expr))
    }

    /// The ids of `id` and of everything inside it.
    pub fn extent(&self, id: ExprId) -> RangeInclusive<ExprId> {
        self.nodes[id.0 as usize].first..=id
    }

    /// `id` and everything inside it, children first.
    pub fn within(&self, id: ExprId) -> impl DoubleEndedIterator<Item = (ExprId, &Expr)> {
        (self.extent(id).start().0..=id.0).map(|index| (ExprId(index), &self[ExprId(index)]))
    }

    pub fn contains(&self, outer: ExprId, inner: ExprId) -> bool {
        self.extent(outer).contains(&inner)
    }

    pub fn parent(&self, id: ExprId) -> Option<ExprId> {
        Some(self.nodes[id.0 as usize].parent).filter(|&parent| parent != id)
    }

    /// The expressions around `id`, innermost first.
    pub fn ancestors(&self, id: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(self.parent(id), |&id| self.parent(id))
    }

    /// The expressions directly inside `id`, in source order.
    pub fn children(&self, id: ExprId) -> Vec<ExprId> {
        let mut children = Vec::new();
        let (first, mut next) = (self.extent(id).start().0, id.0);
        while next > first {
            let child = ExprId(next - 1);
            children.push(child);
            next = self.extent(child).start().0;
        }
        children.reverse();
        children
    }

    /// The value of `let local = value;`.
    pub fn initializer(&self, local: LocalId) -> Option<ExprId> {
        let Origin::Pattern(origin) = self[local].origin else {
            return None;
        };
        match &self[origin] {
            Expr::Bind(bind) => match (&bind.pattern, &self[bind.value?]) {
                (Pat::Tuple(patterns), Expr::Tuple(values)) if patterns.len() == values.len() => {
                    patterns
                        .iter()
                        .position(|pattern| pattern.as_local() == Some(local))
                        .map(|index| values[index])
                }
                (pattern, _) => bind.value.filter(|_| pattern.as_local() == Some(local)),
            },
            _ => None,
        }
    }

    /// The expression that the pattern binding `local` takes apart.
    pub fn scrutinee(&self, local: LocalId) -> Option<ExprId> {
        let Origin::Pattern(origin) = self[local].origin else {
            return None;
        };
        match &self[origin] {
            Expr::Bind(bind) => bind.value,
            Expr::Let(_, value) | Expr::Match(value, _) => Some(*value),
            Expr::Loop(looping) => match looping.head {
                Head::For(_, source) => Some(source),
                _ => None,
            },
            Expr::Select(arms) => arms
                .iter()
                .find_map(|(future, arm)| arm.pattern.binds(local).then_some(*future)),
            _ => None,
        }
    }

    /// The local at the start of a chain of fields, indexes and references.
    pub fn base_local(&self, id: ExprId) -> Option<LocalId> {
        match self[id] {
            Expr::Local(local) => Some(local),
            Expr::Field(base, _)
            | Expr::Index(base, _)
            | Expr::Deref(base)
            | Expr::Ref { to: base, .. } => self.base_local(base),
            _ => None,
        }
    }

    /// The arguments of a call, with a method's receiver first.
    pub fn arguments(&self, id: ExprId) -> &[ExprId] {
        match &self[id] {
            Expr::Call { arguments, .. }
            | Expr::Method { arguments, .. }
            | Expr::Macro { arguments, .. } => arguments,
            _ => &[],
        }
    }

    /// The generic arguments that a method call is written with.
    pub fn turbofish(&self, call: ExprId) -> &[TypeRef] {
        let found = self.turbofishes.binary_search_by_key(&call, |&(id, _)| id);
        found.map_or(&[], |index| &self.turbofishes[index].1)
    }

    /// The name that a call or path is written with.
    pub fn name(&self, id: ExprId) -> Option<Name> {
        match &self[id] {
            Expr::Call { callee, .. } => self.name(*callee),
            Expr::Method { name, .. } | Expr::Macro { name, .. } | Expr::Field(_, name) => {
                Some(*name)
            }
            Expr::Path(path) | Expr::Struct { path, .. } => Some(path.name()),
            Expr::Local(local) => Some(self[*local].name),
            _ => None,
        }
    }

    /// The position of a call, path or loop.
    pub fn pos(&self, id: ExprId) -> Option<Pos> {
        match &self[id] {
            Expr::Call { pos, .. } | Expr::Method { pos, .. } | Expr::Macro { pos, .. } => {
                Some(*pos)
            }
            Expr::Path(path) | Expr::Struct { path, .. } => Some(path.pos),
            Expr::Loop(looping) => Some(looping.pos),
            _ => None,
        }
    }

    /// The expressions whose value the function, closure or async block with this body returns.
    pub fn results(&self, body: ExprId) -> Vec<ExprId> {
        let is_own = |id| {
            !self
                .ancestors(id)
                .take_while(|&outer| outer <= body)
                .any(|outer| matches!(self[outer], Expr::Closure(_) | Expr::Async(_)))
        };
        let early = self.returns(body).iter().filter_map(|&id| match self[id] {
            Expr::Return(value) if is_own(id) => value,
            _ => None,
        });
        early.chain([body]).collect()
    }

    /// Whether `expr` stands in a block that discards its value.
    pub fn is_statement(&self, expr: ExprId) -> bool {
        self.parent(expr).is_some_and(
            |parent| matches!(&self[parent], Expr::Block(block) if block.tail != Some(expr)),
        )
    }

    /// Whether the statement `earlier` has always run when `later` does.
    pub fn always_precedes(&self, earlier: ExprId, later: ExprId) -> bool {
        earlier < later
            && self.parent(earlier).is_some_and(|block| {
                matches!(self[block], Expr::Block(_)) && self.contains(block, later)
            })
    }

    /// The expansion that wrote the token at `pos`.
    pub fn expansion_at(&self, pos: Pos) -> Option<&Expansion> {
        self.expansions
            .get((pos.expansion as usize).checked_sub(1)?)
    }
}

/// Whether a foreign macro of this name ends the task.
pub fn never_returns(name: Name) -> bool {
    matches!(
        name.as_str(),
        "panic" | "unreachable" | "todo" | "unimplemented"
    )
}
