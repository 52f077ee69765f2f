//! Lowers macro calls in a body: the workspace's are expanded, and others' arguments are searched.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Block, Token};

use super::expressions::{Lowerer, ResolvedMacro};
use super::facts::Path;
use super::macro_rules::{
    MAX_EXPANSION_DEPTH, MAX_EXPANSION_TOKENS, NO_RULE, Unexpanded, hidden_retry, over_limit,
};
use super::source::Source;
use super::tree::{Arm, Bind, Closure, Expansion, Expr, ExprId, Pat};
use super::{Fault, Name, Pos, attributes, tokens, types};

/// Whether a macro only quotes its arguments, so that nothing in them runs.
pub(super) fn is_inert(name: &str) -> bool {
    matches!(
        name,
        "quote"
            | "quote_spanned"
            | "parse_quote"
            | "parse_quote_spanned"
            | "stringify"
            | "concat"
            | "include_str"
            | "include_bytes"
            | "env"
            | "asm"
    )
}

/// An arm of `select!`; `else`, `default` and `complete` have no future.
struct Branch {
    pattern: syn::Pat,
    future: Option<syn::Expr>,
    condition: Option<syn::Expr>,
    body: syn::Expr,
}

impl Lowerer<'_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro, is_statement: bool) -> ExprId {
        let path = self.path(&call.path, None);
        let macros = self.macros;
        let expanded = macros
            .resolve(&path, self.item_block)
            .and_then(|definition| {
                let arguments = self.source.arguments(call);
                self.expand(&definition, &arguments, &path, is_statement)
            });
        expanded.unwrap_or_else(|| self.foreign_macro(path.name(), call.tokens.clone(), path.pos))
    }

    /// `None` if no rule fits, which leaves the arguments to be searched as any macro's are.
    fn expand(
        &mut self,
        definition: &ResolvedMacro<'_>,
        arguments: &[tokens::Token],
        path: &Path,
        is_statement: bool,
    ) -> Option<ExprId> {
        if self.expansion_depth == 0 {
            self.budget = MAX_EXPANSION_TOKENS;
        }
        self.body.expansions.push(Expansion {
            call: path.pos,
            name: definition.name,
        });
        let mark = self.body.expansions.len() as u32;
        self.local_expansions
            .extend(definition.is_local.then_some(mark));

        let expansion = if self.expansion_depth < MAX_EXPANSION_DEPTH {
            definition
                .rules
                .expand(arguments, definition.home, mark, &mut self.budget)
        } else {
            Err(Unexpanded::OverLimit)
        };
        let lexed = match expansion {
            Ok(tokens) => {
                if let Some(id) = self.expand_sole_call(&tokens, is_statement) {
                    return Some(id);
                }
                Source::of_tokens(tokens)
            }
            Err(Unexpanded::NoRuleMatches) => {
                let writes_retry = |words: &_| self.macros.writes_retry(words);
                self.report(hidden_retry(path, arguments, NO_RULE, &writes_retry)?);
                return None;
            }
            Err(Unexpanded::OverLimit) => {
                self.budget = 0;
                Err(Fault {
                    pos: path.pos,
                    reason: over_limit(path.name()),
                })
            }
        };
        let (source, stream) = match lexed {
            Ok(lexed) => lexed,
            Err(fault) => {
                self.report(fault);
                return Some(self.leaf(Expr::Other));
            }
        };
        if declares_retry(arguments, source.tokens(), mark) {
            self.report(Fault {
                pos: path.pos,
                reason: format!("`{}!` declares a `#[retry]` function inside a body; call the macro outside the function", path.name()),
            });
        }
        let statements = Block::parse_within.parse2(stream);
        let caller = std::mem::replace(&mut self.source, source);
        self.expansion_depth += 1;
        let lower = |this: &mut Self| match &statements {
            Ok(statements) => this.statements(statements, None, None),
            Err(_) => this.search_source(path.name(), path.pos),
        };
        let id = if is_statement {
            lower(self)
        } else {
            self.scoped(lower)
        };
        self.expansion_depth -= 1;
        self.source = caller;
        Some(id)
    }

    /// Most steps of a recursive macro are one call of another, which needs no parser.
    fn expand_sole_call(
        &mut self,
        expansion: &[tokens::Token],
        is_statement: bool,
    ) -> Option<ExprId> {
        let (path, arguments) = tokens::sole_call(expansion).filter(|_| self.aliases.is_empty())?;
        let definition = self.macros.resolve(&path, self.item_block)?;
        self.expansion_depth += 1;
        let id = self.expand(&definition, arguments, &path, is_statement);
        self.expansion_depth -= 1;
        id
    }

    /// Lowers whatever reads as Rust in an expansion that does not as a whole.
    pub(super) fn search_source(&mut self, name: Name, pos: Pos) -> ExprId {
        let Ok((source, stream)) = Source::of_tokens(self.source.tokens().to_vec()) else {
            return self.leaf(Expr::Other);
        };
        self.source = source;
        self.macro_node(name, stream, pos)
    }

    /// Records a fault at the outermost macro call that led to it, once.
    fn report(&mut self, mut fault: Fault) {
        while let Some(expansion) = self.body.expansion_at(fault.pos) {
            fault.pos = expansion.call;
        }
        if self
            .body
            .faults
            .last()
            .is_none_or(|last| last.pos != fault.pos)
        {
            self.body.faults.push(fault);
        }
    }

    /// No module holds a function that a macro writes inside a body, so it is read as a closure.
    pub(super) fn function_of_macro(&mut self, function: &syn::ItemFn) -> Expr {
        let signature = &function.sig;
        let closure = self.node(|this| {
            this.scoped(|this| {
                let typed = signature.inputs.iter().filter_map(|input| {
                    if let syn::FnArg::Typed(typed) = input {
                        Some(typed)
                    } else {
                        None
                    }
                });
                let parameters = typed
                    .map(|typed| {
                        Pat::Typed(
                            Box::new(this.pattern(&typed.pat)),
                            Box::new(types::type_ref(&typed.ty, &this.source)),
                        )
                    })
                    .collect();
                let output = types::output(&signature.output, &this.source);
                let body = this.statements(&function.block.stmts, None, None);
                Expr::Closure(Box::new(Closure {
                    parameters,
                    output,
                    is_async: signature.asyncness.is_some(),
                    body,
                }))
            })
        });
        let local = self.scope.declare(
            super::source::name(&signature.ident),
            self.source.hygiene(signature.ident.span()),
            false,
        );
        Expr::Bind(Box::new(Bind {
            pattern: Pat::Bind(local, None),
            value: Some(closure),
            otherwise: None,
        }))
    }

    fn foreign_macro(&mut self, name: Name, arguments: TokenStream, pos: Pos) -> ExprId {
        let special = match name.as_str() {
            _ if is_inert(&name) => Some(self.leaf(Expr::Other)),
            "cfg" => {
                let value = attributes::evaluate(arguments.clone(), self.with_tests);
                Some(self.leaf(value.map_or(Expr::Other, Expr::Bool)))
            }
            "select" | "select_biased" => select_branches
                .parse2(arguments.clone())
                .ok()
                .map(|branches| self.select(&branches)),
            "matches" => matches_arguments
                .parse2(arguments.clone())
                .ok()
                .map(|(value, pattern)| self.matches(&value, &pattern)),
            "bail" => Some(
                self.node(|this| Expr::Return(Some(this.macro_node(name, arguments.clone(), pos)))),
            ),
            _ => None,
        };
        special.unwrap_or_else(|| self.macro_node(name, arguments, pos))
    }

    fn macro_node(&mut self, name: Name, arguments: TokenStream, pos: Pos) -> ExprId {
        self.node(|this| {
            let mut found = Vec::new();
            this.search(arguments, &mut found);
            Expr::Macro {
                name,
                arguments: found.into(),
                pos,
            }
        })
    }

    /// Lowers whatever in `arguments` reads as Rust: a list of expressions, statements, or the
    /// expressions among other tokens, such as the values of `key = %value` and `"key": value`.
    fn search(&mut self, arguments: TokenStream, found: &mut Vec<ExprId>) {
        let has_statements = arguments.clone().into_iter().any(|tree| matches!(tree, TokenTree::Ident(ident) if ["let", "for", "while", "loop", "yield"].iter().any(|word| ident == word)));
        if has_statements && let Ok(statements) = Block::parse_within.parse2(arguments.clone()) {
            return found.push(self.scoped(|this| this.statements(&statements, None, None)));
        }
        let parser = |input: ParseStream<'_>| {
            // Parsing anew from every token of something that is not Rust would be quadratic.
            let mut tries_left = 3;
            while !input.is_empty() {
                if input.peek(syn::Ident)
                    && input.peek2(Token![=])
                    && !input.peek2(Token![==])
                    && !input.peek2(Token![=>])
                {
                    input.parse::<TokenTree>()?;
                } else if tries_left > 0
                    && let Some(expr) = leading_expression(input)
                {
                    self.argument(&expr, found);
                    if input.is_empty() {
                        break;
                    }
                } else {
                    tries_left -= 1;
                }
                match input.parse::<TokenTree>()? {
                    TokenTree::Group(group) => self.search(group.stream(), found),
                    TokenTree::Punct(punct) if ",;:=>".contains(punct.as_char()) => tries_left = 3,
                    _ => {}
                }
            }
            Ok(())
        };
        // The parser consumes any token, so it has no error to report.
        let _ = parser.parse2(arguments);
    }

    fn argument(&mut self, expr: &syn::Expr, found: &mut Vec<ExprId>) {
        let syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(template),
            ..
        }) = expr
        else {
            return found.push(self.expr(expr));
        };
        // A format string uses the locals that it names.
        let hygiene = self.source.hygiene(template.span());
        let text = template.value();
        let names = text
            .split('{')
            .skip(1)
            .filter_map(|rest| rest.split(['}', ':']).next());
        let locals: Vec<_> = names
            .map(Name::new)
            .filter_map(|name| self.local(name, hygiene))
            .collect();
        found.push(self.leaf(Expr::Other));
        found.extend(
            locals
                .into_iter()
                .map(|local| self.leaf(Expr::Local(local))),
        );
    }

    fn select(&mut self, branches: &[Branch]) -> ExprId {
        let lower = |this: &mut Self, branch: &Branch| {
            let future = match &branch.future {
                Some(future) => this.expr(future),
                None => this.leaf(Expr::Other),
            };
            let guard = branch
                .condition
                .as_ref()
                .map(|condition| this.expr(condition));
            (
                future,
                Arm {
                    guard,
                    ..this.arm(&branch.pattern, |this| this.expr(&branch.body))
                },
            )
        };
        self.node(|this| Expr::Select(branches.iter().map(|branch| lower(this, branch)).collect()))
    }

    fn matches(&mut self, value: &syn::Expr, pattern: &syn::Pat) -> ExprId {
        self.node(|this| {
            let value = this.expr(value);
            let yes = this.arm(pattern, |this| this.leaf(Expr::Bool(true)));
            let no = Arm {
                pattern: Pat::Wild,
                guard: None,
                body: this.leaf(Expr::Bool(false)),
            };
            Expr::Match(value, Box::new([yes, no]))
        })
    }
}

/// Whether an expansion has a `#[retry]` that no module holds. Items were collected before bodies
/// were expanded, so only those in a block that the caller wrote are known.
fn declares_retry(arguments: &[tokens::Token], expansion: &[tokens::Token], mark: u32) -> bool {
    tokens::retry_attributes(expansion).any(|index| {
        let pos = expansion[index].pos;
        pos.expansion == mark || tokens::trees(arguments).any(|tree| tree[0].pos == pos)
    })
}

fn leading_expression(input: ParseStream<'_>) -> Option<syn::Expr> {
    use syn::parse::discouraged::Speculative;

    let attempt = input.fork();
    let expr = attempt.parse().ok()?;
    input.advance_to(&attempt);
    Some(expr)
}

fn matches_arguments(input: ParseStream<'_>) -> syn::Result<(syn::Expr, syn::Pat)> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    let mut pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
    if let Some(if_token) = input.parse()? {
        pattern = syn::Pat::Guard(syn::PatGuard {
            attrs: Vec::new(),
            pat: Box::new(pattern),
            if_token,
            guard: input.parse()?,
        });
    }
    input.parse::<Option<Token![,]>>()?;
    Ok((value, pattern))
}

fn select_branches(input: ParseStream<'_>) -> syn::Result<Vec<Branch>> {
    if input.peek2(Token![;]) {
        // `biased;`
        input.parse::<syn::Ident>()?;
        input.parse::<Token![;]>()?;
    }
    let mut branches = Vec::new();
    while !input.is_empty() {
        let (mut future, mut condition) = (None, None);
        let pattern = if input.peek2(Token![=>]) {
            let keyword = input.parse::<TokenTree>()?;
            syn::Pat::Wild(syn::PatWild {
                attrs: Vec::new(),
                underscore_token: Token![_](keyword.span()),
            })
        } else {
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            input.parse::<Token![=]>()?;
            future = Some(input.parse()?);
            if input.parse::<Option<Token![,]>>()?.is_some() {
                input.parse::<Token![if]>()?;
                condition = Some(input.parse()?);
            }
            pattern
        };
        input.parse::<Token![=>]>()?;
        // A block ends its arm without a comma, even if the next pattern could continue it.
        let is_block = input.cursor().group(Delimiter::Brace).is_some();
        let body = if is_block {
            syn::Expr::Block(input.parse()?)
        } else {
            syn::Expr::parse_with_earlier_boundary_rule(input)?
        };
        input.parse::<Option<Token![,]>>()?;
        branches.push(Branch {
            pattern,
            future,
            condition,
            body,
        });
    }
    Ok(branches)
}
