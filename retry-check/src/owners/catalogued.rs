//! Calls of libraries, clients and declared functions.

use super::{Form, Site};
use crate::catalogue::Entry;
use crate::glob::glob_matches;
use crate::lower::tree::{Body, Expr, ExprId};
use crate::lower::{Name, failures};
use crate::resolve::Program;
use crate::resolve::infer::Target;
use crate::resolve::names::{FnId, Foreign};
use crate::resolve::types::{Kind, Lineage, TraitKey};

pub fn any_matches(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| glob_matches(pattern, text))
}

pub(super) fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

impl Entry {
    /// Patterns for the names that its calls are written with.
    pub(super) fn call_names(&self) -> impl Iterator<Item = &str> {
        let patterns = self
            .functions
            .iter()
            .chain(&self.layers)
            .map(|pattern| pattern.name.as_str());
        patterns
            .chain(self.methods.iter().map(String::as_str))
            .chain(self.paths.iter().map(|path| last_segment(path)))
    }

    /// Whether a value is one of its clients, or a request that is not yet sent.
    fn is_client(&self, lineage: Lineage) -> bool {
        self.is_of(&lineage.root.krate)
            && any_matches(&self.types, &lineage.root.name)
            && (lineage.awaited.is_empty() || any_matches(&self.handles, &lineage.awaited))
    }

    /// Whether a path of the form `crate::modules::Type::name` names a foreign item.
    fn has_path(&self, holder: Foreign, name: Name) -> bool {
        self.paths.iter().any(|path| {
            let segments: Vec<_> = path.split("::").collect();
            let (written, parent) = (segments[segments.len() - 1], segments[segments.len() - 2]);
            let is_type = segments.len() > 2 && !parent.starts_with(char::is_lowercase);
            let has_parent = if is_type {
                glob_matches(parent, &holder.name)
            } else {
                holder.name.is_empty() || written == "*"
            };
            glob_matches(segments[0], &holder.krate) && glob_matches(written, &name) && has_parent
        })
    }
}

/// The site of a function that an entry declares to retry as a whole.
pub fn declared_function<'a>(
    program: &Program,
    id: FnId,
    entries: &[&'a Entry],
) -> Option<Site<'a>> {
    let function = &program.names()[id];
    let is_named = |path: &String| {
        glob_matches(last_segment(path), &function.name) && glob_matches(path, &program.path(id))
    };
    let entry = entries.iter().find(|entry| {
        entry.operation.is_none() && !function.facts.is_value && entry.paths.iter().any(is_named)
    })?;
    Some(Site {
        expr: program.body(id).root,
        pos: function.pos,
        form: Form::Function(entry),
    })
}

pub fn sites<'a>(program: &Program, function: FnId, entries: &[&'a Entry]) -> Vec<Site<'a>> {
    let body = program.body(function);
    let site = |(expr, written): (ExprId, &Expr)| {
        let name = body
            .name(expr)
            .filter(|_| matches!(written, Expr::Call { .. } | Expr::Method { .. }))?;
        let call = Written {
            program,
            function,
            body,
            expr,
            name,
        };
        Some(Site {
            expr,
            pos: body.pos(expr)?,
            form: entries.iter().find_map(|entry| call.form(entry))?,
        })
    };
    body.all().filter_map(site).collect()
}

/// Whether a library's call comes with a filter that picks out refusals by name, as in
/// `.when(|error| matches!(error, Error::Conflict))`.
pub fn filters_for_refusals(body: &Body, call: ExprId, operation: usize) -> bool {
    let chain = std::iter::successors(Some(call), |&inner| {
        body.parent(inner).filter(|&outer| {
            matches!(body[outer], Expr::Method { .. }) && body.arguments(outer)[0] == inner
        })
    });
    let others = chain.flat_map(|each| {
        body.arguments(each)
            .iter()
            .enumerate()
            .filter(move |&(index, _)| index != if each == call { operation } else { 0 })
    });
    let closures = others
        .map(|(_, &argument)| argument)
        .filter(|&argument| matches!(body[argument], Expr::Closure(_)));
    let mut accepted = closures
        .flat_map(|closure| body.within(closure))
        .flat_map(|(_, expr)| {
            if let Expr::Match(_, arms) = expr {
                &arms[..]
            } else {
                &[]
            }
        })
        .filter(|arm| matches!(body[arm.body], Expr::Bool(true)))
        .peekable();
    accepted.peek().is_some() && accepted.all(|arm| arm.pattern.names_only(failures::names_refusal))
}

/// A call, to be held against entries.
struct Written<'p> {
    program: &'p Program,
    function: FnId,
    body: &'p Body,
    expr: ExprId,
    name: Name,
}

impl Written<'_> {
    fn form<'a>(&self, entry: &'a Entry) -> Option<Form<'a>> {
        let is_method = matches!(self.body[self.expr], Expr::Method { .. });
        let is_awaited = entry.awaited
            && self
                .body
                .parent(self.expr)
                .is_some_and(|parent| matches!(self.body[parent], Expr::Await(_)));
        // Checked before the types, which take far longer to find. A function may be renamed.
        if is_method
            && !is_awaited
            && !entry
                .call_names()
                .any(|pattern| glob_matches(pattern, &self.name))
        {
            return None;
        }
        match self.program.inference(self.function).target(self.expr)? {
            Target::Foreign(Some(function)) => self.of_function(entry, *function),
            Target::Foreign(None) | Target::Unresolved if is_method => {
                self.of_method(entry, is_awaited)
            }
            Target::Function(functions, _) if entry.operation.is_some() => {
                any_matches(&entry.paths, &self.program.path(functions[0]))
                    .then_some(Form::Call(entry))
            }
            _ => None,
        }
    }

    fn of_function<'a>(&self, entry: &'a Entry, function: Foreign) -> Option<Form<'a>> {
        let names = |pattern: &crate::catalogue::CallPattern| {
            pattern.names_function(&function.parent, &function.name)
        };
        if entry.is_of(&function.krate) && entry.functions.iter().any(names)
            || entry.has_path(function.holder(), function.name)
        {
            return Some(Form::Call(entry));
        }
        (entry.is_of(&function.krate) && entry.layers.iter().any(names))
            .then_some(Form::Layer(entry))
    }

    fn of_method<'a>(&self, entry: &'a Entry, is_awaited: bool) -> Option<Form<'a>> {
        let (inference, solver) = (
            self.program.inference(self.function),
            self.program.solver(self.function),
        );
        let arguments = self.body.arguments(self.expr);
        let lineage = |argument: ExprId| solver.lineage(inference.ty(argument));
        let is_listed = any_matches(&entry.methods, &self.name);
        if is_listed && entry.types.iter().any(|ty| ty == "Fn") {
            let callable = Kind::Bound(TraitKey::Read(self.program.types.known.callable));
            let is_callable = solver.autoderef(inference.ty(arguments[0])).any(|step| {
                step.is_callable()
                    || solver
                        .bounds_of(&step)
                        .iter()
                        .any(|bound| bound.kind() == callable)
            });
            let is_configured = inference.ty(arguments[0]).is_blank()
                && arguments[1..]
                    .iter()
                    .filter_map(|&argument| lineage(argument))
                    .any(|given| entry.is_of(&given.root.krate));
            return (is_callable || is_configured).then_some(Form::Call(entry));
        }
        let receiver = lineage(arguments[0])?;
        if entry.is_of(&receiver.root.krate)
            && entry
                .layers
                .iter()
                .any(|layer| layer.names(&receiver.root.name, &self.name))
        {
            return Some(Form::Layer(entry));
        }
        let is_request = is_listed
            || is_awaited && !any_matches(&entry.handles, &self.name) && self.name != "build";
        if is_request && entry.is_client(receiver)
            || receiver.awaited.is_empty() && entry.has_path(receiver.root, self.name)
        {
            return Some(Form::Call(entry));
        }
        // In `command.query(&mut connection)` the client is an argument.
        let is_lent_client =
            |&argument: &ExprId| lineage(argument).is_some_and(|given| entry.is_client(given));
        let lent = arguments[1..]
            .iter()
            .copied()
            .find(is_lent_client)
            .filter(|_| is_listed && entry.is_of(&receiver.root.krate));
        lent.map(|_| Form::Call(entry))
    }
}
