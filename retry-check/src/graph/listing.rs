//! Lists calls with their targets, so that the resolver can be checked against the code.

use super::CallGraph;
use crate::analysis::{Resolution, ResolvedCall};
use crate::lower::tree::Expr;
use crate::resolve::infer::Target;
use crate::resolve::names::FnId;

impl CallGraph {
    pub fn calls_in(&self, function: FnId) -> impl Iterator<Item = ResolvedCall> {
        let (program, names) = (&self.program, self.program.names());
        let body = program.body(function);
        let calls = body
            .all()
            .filter(|(_, expr)| matches!(expr, Expr::Call { .. } | Expr::Method { .. }));
        calls.filter_map(move |(id, _)| {
            let resolution = match program.inference(function).target(id)? {
                Target::Function(functions, _) if names.is_prelude(names[functions[0]].module) => {
                    Resolution::Foreign
                }
                Target::Function(functions, _) => Resolution::Function(program.path(functions[0])),
                Target::Value => Resolution::Value,
                Target::Foreign(_) => Resolution::Foreign,
                Target::Unresolved => Resolution::Unresolved,
                Target::Constant(_) | Target::Constructor(..) => return None,
            };
            let name = body.name(id).unwrap_or_default().to_string();
            Some(ResolvedCall {
                place: program.place(function, body.pos(id)?),
                name,
                resolution,
            })
        })
    }
}
