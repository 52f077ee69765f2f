//! Turns Rust source into owned, `Send` facts. This is the only user of syn.
//!
//! A file is lowered in steps. [`file`] reads its items, and of a function only notes where it is
//! and which words it mentions. [`facts::Function::head`] and [`body`] lower the rest when
//! something needs it.

mod attributes;
mod calls_in_macros;
mod declarations;
mod expressions;
mod extent;
mod fragments;
mod imports;
mod inner_items;
mod item_macros;
mod items;
mod lexer;
mod loop_filter;
mod macro_rules;
mod mentions;
mod name;
mod outline;
mod paste;
mod patterns;
mod scope;

mod source;
mod statements;
mod tokens;
mod types;
mod usage;
mod weight;

pub mod facts;
pub mod failures;
pub mod tree;

pub use expressions::{MacroScope, ResolvedMacro, body};
pub use failures::{FAILURE_TEST, TESTING_LOOP};
pub use item_macros::{Context, expand_items, foreign_macro_items, included_path};
pub use items::file;
pub use macro_rules::{MAX_EXPANSION_TOKENS, MacroRules};
pub use mentions::{CALLS_PARAMETER, CALLS_VALUE, Mention, Mentions, STORING, Uses};
pub use name::Name;
pub use tokens::{dollar_crate, dollar_crate_index};

/// Identifies a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// Where a token was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pos {
    pub file: FileId,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 0.
    pub column: u32,
    /// 0, or one more than the index in [`tree::Body::expansions`] of the macro that wrote it.
    pub expansion: u32,
}

/// Code that could not be lowered.
#[derive(Clone, Debug)]
pub struct Fault {
    pub pos: Pos,
    pub reason: String,
}
