//! Bounds the memory of a wide search, by freeing the bodies that it is done with.
//!
//! A typed body takes ten times the room of its text, and nine in ten lead to no owner.

use rustc_hash::FxHashMap;

use super::edges::Key;
use crate::graph::Code;
use crate::lower::tree::Expr;
use crate::resolve::Program;
use crate::resolve::names::FnId;

/// The source that is kept in any case, since some of what is freed has to be read again.
const KEPT_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Residents {
    bytes: usize,
    /// For each function that will be freed, how many of its closures are still to be walked.
    waiting: FxHashMap<FnId, usize>,
}

impl Residents {
    /// `walked` is what the wave expanded.
    pub fn after_wave<'k>(&mut self, program: &mut Program, walked: impl Iterator<Item = &'k Key>) {
        let mut done = Vec::new();
        for key in walked {
            let Key::Code(Code { instance, closure }) = key else {
                continue;
            };
            let function = instance.function;
            if closure.is_some() {
                self.waiting
                    .entry(function)
                    .and_modify(|left| *left = left.saturating_sub(1));
            } else {
                self.bytes += program.names()[function].facts.size();
                if self.bytes > KEPT_BYTES {
                    let closures = program
                        .body(function)
                        .all()
                        .filter(|(_, expr)| matches!(expr, Expr::Closure(_)));
                    self.waiting.insert(function, closures.count());
                }
            }
            if self.waiting.get(&function) == Some(&0) {
                self.waiting.remove(&function);
                done.push(function);
            }
        }
        program.forget(done);
    }
}
