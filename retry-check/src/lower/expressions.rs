//! Lowers a function body.

use syn::{Attribute, BinOp, Lit, UnOp};

use super::facts::{Bindings, Function, Path, TypeRef};
use super::scope::Scope;
use super::source::{Source, name, with_spans};
use super::tree::*;
use super::weight::{MAX_WEIGHT, TOO_DEEP};
use super::{Fault, MacroRules, Mentions, Name, Pos, attributes, patterns, types};

/// Says which of the workspace's macros a path names.
pub trait MacroScope {
    /// `block` is the opening brace of the innermost enclosing block that declares items.
    fn resolve(&self, path: &Path, block: Option<Pos>) -> Option<ResolvedMacro<'_>>;

    /// Whether a macro named by one of these words can write a `#[retry]`.
    fn writes_retry(&self, words: &Mentions) -> bool;
}

/// A macro that can be expanded.
pub struct ResolvedMacro<'a> {
    pub rules: &'a MacroRules,
    /// Its item path.
    pub name: Name,
    /// The index of its crate.
    pub home: u32,
    /// Whether it is defined inside a function, where it may name that function's locals.
    pub is_local: bool,
}

/// Lowers the body of `function`. What cannot be read becomes a fault of the result.
pub fn body(
    function: &Function,
    bindings: &Bindings,
    macros: &dyn MacroScope,
    with_tests: bool,
) -> Body {
    let mut lowerer = Lowerer {
        body: Body::default(),
        scope: Scope::default(),
        source: Source::Text(Pos::default()),
        macros,
        with_tests,
        item_block: None,
        depth: 0,
        expansion_depth: 0,
        budget: 0,
        local_expansions: Vec::new(),
        aliases: Vec::new(),
    };

    let Some(written) = &function.body else {
        lowerer.leaf(Expr::Other);
        return lowerer.body;
    };
    lowerer.body.nodes.reserve(written.size() / 12);
    for local in &bindings.locals {
        let LocalId(id) = lowerer.scope.declare(local.name, 0, local.mutable);
        lowerer.scope.locals[id as usize].origin = local.origin;
    }
    with_spans(|| {
        lowerer.body.root = lowerer.root(written.lex());
        let fallback = function
            .attributes
            .iter()
            .find_map(|attribute| attribute.fallback.as_ref());
        lowerer.body.fallback =
            fallback.map(|tokens| lowerer.root(Source::of_tokens(tokens.to_vec())));
    });
    lowerer.body.nodes.shrink_to_fit();
    lowerer.scope.locals.shrink_to_fit();
    Body {
        locals: lowerer.scope.locals,
        parameters: bindings.patterns.to_vec(),
        ..lowerer.body
    }
}

pub(super) struct Lowerer<'a> {
    pub body: Body,
    pub scope: Scope,
    pub source: Source,
    pub macros: &'a dyn MacroScope,
    pub with_tests: bool,
    pub item_block: Option<Pos>,
    depth: u32,
    pub expansion_depth: u32,
    /// The tokens that the outermost macro call being expanded may still spend.
    pub budget: usize,
    /// The expansions of macros that are defined inside the function, in order.
    pub local_expansions: Vec<u32>,
    /// What the `use` items of blocks inside macros import; no module holds those.
    pub aliases: Vec<(Name, Path)>,
}

impl Lowerer<'_> {
    fn root(&mut self, lexed: Result<(Source, proc_macro2::TokenStream), Fault>) -> ExprId {
        let fault = match lexed {
            Ok((source, stream)) => {
                self.source = source;
                match syn::parse2::<syn::Expr>(stream) {
                    Ok(expr) => return self.expr(&expr),
                    // The expander here is simpler than the compiler's, so the code may be right.
                    Err(_) if let Some(first) = self.source.tokens().first() => {
                        return self.search_source(Name::default(), first.pos);
                    }
                    Err(error) => self.source.fault(&error),
                }
            }
            Err(fault) => fault,
        };
        self.body.faults.push(fault);
        self.leaf(Expr::Other)
    }

    pub fn leaf(&mut self, expr: Expr) -> ExprId {
        self.node(|_| expr)
    }

    /// Adds the expression that `build` returns, around those that it lowers.
    pub fn node(&mut self, build: impl FnOnce(&mut Self) -> Expr) -> ExprId {
        let first = ExprId(self.body.nodes.len() as u32);
        let expr = build(self);
        let id = ExprId(self.body.nodes.len() as u32);
        let locals = &mut self.scope.locals;
        let mut claim = |pattern: &Pat| {
            pattern.walk(&mut |pattern| {
                if let Pat::Bind(LocalId(local), _) = pattern {
                    locals[*local as usize].origin = Origin::Pattern(id);
                }
            });
        };
        match &expr {
            Expr::Bind(bind) => claim(&bind.pattern),
            Expr::Let(pattern, _) => claim(pattern),
            Expr::Match(_, arms) => arms.iter().for_each(|arm| claim(&arm.pattern)),
            Expr::Select(arms) => arms.iter().for_each(|(_, arm)| claim(&arm.pattern)),
            Expr::Closure(closure) => closure.parameters.iter().for_each(claim),
            Expr::Loop(looping) => {
                if let Head::For(pattern, _) = &looping.head {
                    claim(pattern);
                }
            }
            _ => {}
        }
        self.body.nodes.push(Node {
            expr,
            first,
            parent: id,
        });
        let mut next = id.0;
        while next > first.0 {
            let child = &mut self.body.nodes[next as usize - 1];
            child.parent = id;
            next = child.first.0;
        }
        id
    }

    /// Runs `lower` and then forgets the locals that it declared.
    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let entered = self.scope.enter();
        let lowered = lower(self);
        self.scope.leave(entered);
        lowered
    }

    pub fn pattern(&mut self, pattern: &syn::Pat) -> Pat {
        patterns::pattern(pattern, &mut self.scope, &self.source)
    }

    pub fn path(&self, path: &syn::Path, qualified: Option<&syn::QSelf>) -> Path {
        let mut path = types::path(path, qualified, &self.source);
        let first = path
            .segments
            .first()
            .map(|first| first.name)
            .filter(|_| !path.global && qualified.is_none());
        if let Some((_, target)) = self
            .aliases
            .iter()
            .rev()
            .find(|(alias, _)| Some(*alias) == first)
        {
            let mut segments = target.segments.to_vec();
            if let Some(last) = segments.last_mut() {
                last.arguments = path.segments[0].arguments.take();
            }
            segments.extend_from_slice(&path.segments[1..]);
            path = Path {
                global: target.global,
                segments: segments.into(),
                ..path
            };
        }
        path
    }

    pub fn local(&self, name: Name, hygiene: u32) -> Option<LocalId> {
        self.scope.find(
            name,
            hygiene,
            self.local_expansions.binary_search(&hygiene).is_ok(),
        )
    }

    pub fn is_enabled(&self, attributes: &[Attribute]) -> bool {
        attributes::is_enabled(attributes, self.with_tests)
    }

    pub fn exprs<'e>(&mut self, all: impl IntoIterator<Item = &'e syn::Expr>) -> Box<[ExprId]> {
        all.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn optional(&mut self, expr: &Option<Box<syn::Expr>>) -> Option<ExprId> {
        expr.as_ref().map(|expr| self.expr(expr))
    }

    pub fn expr(&mut self, expr: &syn::Expr) -> ExprId {
        // Each expansion is within the weight limit, but together they need not be.
        if self.depth > MAX_WEIGHT {
            let pos = self
                .body
                .expansions
                .first()
                .map(|first| first.call)
                .unwrap_or_default();
            self.body.faults.push(Fault {
                pos,
                reason: TOO_DEEP.to_owned(),
            });
            return self.leaf(Expr::Other);
        }
        self.depth += 1;
        let id = match expr {
            syn::Expr::Paren(inner) => self.expr(&inner.expr),
            syn::Expr::Group(inner) => self.expr(&inner.expr),
            syn::Expr::Block(it) => self.block(&it.block, it.label.as_ref()),
            syn::Expr::Unsafe(it) => self.block(&it.block, None),
            syn::Expr::Const(it) => self.block(&it.block, None),
            syn::Expr::TryBlock(it) => self.block(&it.block, None),
            syn::Expr::Macro(it) => self.macro_call(&it.mac, false),
            syn::Expr::MethodCall(call) => self.method_call(call),
            syn::Expr::Binary(binary) => self.node(|this| this.binary(binary)),
            _ => self.node(|this| this.compound(expr)),
        };
        self.depth -= 1;
        id
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) -> ExprId {
        let id = self.node(|this| Expr::Method {
            name: name(&call.method),
            arguments: this.exprs(std::iter::once(&*call.receiver).chain(&call.args)),
            pos: this.source.pos(call.method.span()),
        });
        let turbofish = call
            .turbofish
            .iter()
            .map(|list| (id, types::arguments(list, &self.source).types));
        self.body.turbofishes.extend(turbofish);
        id
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Expr {
        let (left, right) = (self.expr(&binary.left), self.expr(&binary.right));
        let assign = |operator| Expr::Assign {
            target: left,
            operator: Some(operator),
            value: right,
        };
        let operator = match binary.op {
            BinOp::And(_) => Operator::And,
            BinOp::Or(_) => Operator::Or,
            BinOp::Eq(_) => Operator::Equal,
            BinOp::Ne(_) => Operator::NotEqual,
            BinOp::Lt(_) => Operator::Less,
            BinOp::Le(_) => Operator::LessOrEqual,
            BinOp::Gt(_) => Operator::Greater,
            BinOp::Ge(_) => Operator::GreaterOrEqual,
            BinOp::Add(_) => Operator::Add,
            BinOp::Sub(_) => Operator::Subtract,
            BinOp::Mul(_) => Operator::Multiply,
            BinOp::Div(_) => Operator::Divide,
            BinOp::Rem(_)
            | BinOp::BitAnd(_)
            | BinOp::BitOr(_)
            | BinOp::BitXor(_)
            | BinOp::Shl(_)
            | BinOp::Shr(_) => Operator::Other,
            BinOp::AddAssign(_) => return assign(Operator::Add),
            BinOp::SubAssign(_) => return assign(Operator::Subtract),
            _ => return assign(Operator::Other),
        };
        Expr::Binary(operator, left, right)
    }

    fn compound(&mut self, expr: &syn::Expr) -> Expr {
        let label = |label: &Option<syn::Lifetime>| label.as_ref().map(|label| name(&label.ident));
        match expr {
            syn::Expr::Lit(it) => match &it.lit {
                Lit::Int(value) => value.base10_parse().map_or(Expr::Other, Expr::Integer),
                Lit::Bool(value) => Expr::Bool(value.value),
                Lit::Str(value) => Expr::Text(value.value().into()),
                _ => Expr::Other,
            },
            syn::Expr::Path(it) => {
                let ident = it.path.get_ident().filter(|_| it.qself.is_none());
                match ident
                    .and_then(|ident| self.local(name(ident), self.source.hygiene(ident.span())))
                {
                    Some(local) => Expr::Local(local),
                    None => Expr::Path(Box::new(self.path(&it.path, it.qself.as_ref()))),
                }
            }
            syn::Expr::Call(it) => {
                let callee = self.expr(&it.func);
                let pos = match (&self.body[callee], &*it.func) {
                    (Expr::Path(path), _) => path.pos,
                    (_, syn::Expr::Path(local)) => {
                        self.source.pos(local.path.segments[0].ident.span())
                    }
                    _ => self.source.pos(it.paren_token.span.open()),
                };
                Expr::Call {
                    callee,
                    arguments: self.exprs(&it.args),
                    pos,
                }
            }
            syn::Expr::Field(it) => Expr::Field(self.expr(&it.base), patterns::member(&it.member)),
            syn::Expr::Index(it) => Expr::Index(self.expr(&it.expr), self.expr(&it.index)),
            syn::Expr::Await(it) => Expr::Await(self.expr(&it.base)),
            syn::Expr::Try(it) => Expr::Try(self.expr(&it.expr)),
            syn::Expr::Reference(it) => Expr::Ref {
                mutable: it.mutability.is_some(),
                to: self.expr(&it.expr),
            },
            syn::Expr::RawAddr(it) => Expr::Ref {
                mutable: false,
                to: self.expr(&it.expr),
            },
            syn::Expr::Unary(it) => match (&it.op, self.expr(&it.expr)) {
                (UnOp::Deref(_), operand) => Expr::Deref(operand),
                (UnOp::Not(_), operand) => Expr::Not(operand),
                (_, operand) => Expr::Binary(Operator::Other, operand, self.leaf(Expr::Other)),
            },
            syn::Expr::Assign(it) => Expr::Assign {
                target: self.expr(&it.left),
                operator: None,
                value: self.expr(&it.right),
            },
            syn::Expr::Cast(it) => Expr::Cast(
                self.expr(&it.expr),
                Box::new(types::type_ref(&it.ty, &self.source)),
            ),
            syn::Expr::Tuple(it) => Expr::Tuple(self.exprs(&it.elems)),
            syn::Expr::Array(it) => Expr::Array(self.exprs(&it.elems)),
            syn::Expr::Repeat(it) => Expr::Macro {
                name: Name::new("vec"),
                arguments: self.exprs([&*it.expr]),
                pos: self.source.pos(it.semi_token.span),
            },
            syn::Expr::Struct(it) => {
                let enabled: Vec<_> = it
                    .fields
                    .iter()
                    .filter(|field| self.is_enabled(&field.attrs))
                    .collect();
                Expr::Struct {
                    path: Box::new(self.path(&it.path, it.qself.as_ref())),
                    fields: enabled
                        .into_iter()
                        .map(|field| (patterns::member(&field.member), self.expr(&field.expr)))
                        .collect(),
                    rest: self.optional(&it.rest),
                }
            }
            syn::Expr::Range(it) => Expr::Range {
                start: self.optional(&it.start),
                end: self.optional(&it.end),
                inclusive: matches!(it.limits, syn::RangeLimits::Closed(_)),
            },
            syn::Expr::Let(it) => {
                let value = self.expr(&it.expr);
                Expr::Let(Box::new(self.pattern(&it.pat)), value)
            }
            syn::Expr::If(it) => {
                let (condition, then) =
                    self.scoped(|this| (this.expr(&it.cond), this.block(&it.then_branch, None)));
                Expr::If {
                    condition,
                    then,
                    otherwise: it.else_branch.as_ref().map(|(_, branch)| self.expr(branch)),
                }
            }
            syn::Expr::Match(it) => {
                let scrutinee = self.expr(&it.expr);
                let enabled: Vec<_> = it
                    .arms
                    .iter()
                    .filter(|arm| self.is_enabled(&arm.attrs))
                    .collect();
                Expr::Match(
                    scrutinee,
                    enabled
                        .into_iter()
                        .map(|arm| self.arm(&arm.pat, |this| this.expr(&arm.body)))
                        .collect(),
                )
            }
            syn::Expr::Loop(it) => {
                self.looping(&it.label, it.loop_token.span, &it.body, |_| Head::Forever)
            }
            syn::Expr::While(it) => {
                self.looping(&it.label, it.while_token.span, &it.body, |this| {
                    Head::While(this.expr(&it.cond))
                })
            }
            syn::Expr::ForLoop(it) => {
                self.looping(&it.label, it.for_token.span, &it.body, |this| {
                    let source = this.expr(&it.expr);
                    Head::For(this.pattern(&it.pat), source)
                })
            }
            syn::Expr::Break(it) => {
                Expr::Break(self.scope.target(label(&it.label)), self.optional(&it.expr))
            }
            syn::Expr::Continue(it) => Expr::Continue(self.scope.target(label(&it.label))),
            syn::Expr::Return(it) => Expr::Return(self.optional(&it.expr)),
            syn::Expr::Yield(it) => Expr::Tuple(self.optional(&it.expr).into_iter().collect()),
            syn::Expr::Async(it) => Expr::Async(self.block(&it.block, None)),
            syn::Expr::Closure(it) => self.scoped(|this| {
                let output = match &it.output {
                    syn::ReturnType::Default => TypeRef::Infer,
                    written => types::output(written, &this.source),
                };
                let parameters = it.inputs.iter().map(|input| this.pattern(input)).collect();
                Expr::Closure(Box::new(Closure {
                    parameters,
                    output,
                    is_async: it.asyncness.is_some(),
                    body: this.expr(&it.body),
                }))
            }),
            _ => Expr::Other,
        }
    }

    pub fn arm(&mut self, pattern: &syn::Pat, body: impl FnOnce(&mut Self) -> ExprId) -> Arm {
        self.scoped(|this| Arm {
            pattern: this.pattern(pattern),
            guard: match pattern {
                syn::Pat::Guard(guarded) => Some(this.expr(&guarded.guard)),
                _ => None,
            },
            body: body(this),
        })
    }

    fn looping(
        &mut self,
        label: &Option<syn::Label>,
        keyword: proc_macro2::Span,
        body: &syn::Block,
        head: impl FnOnce(&mut Self) -> Head,
    ) -> Expr {
        self.scoped(|this| {
            let head = head(this);
            let label = this
                .scope
                .push_label(label.as_ref().map(|label| name(&label.name.ident)), true);
            let body = this.block(body, None);
            this.scope.pop_label();
            Expr::Loop(Box::new(Loop {
                head,
                body,
                label,
                pos: this.source.pos(keyword),
            }))
        })
    }
}
