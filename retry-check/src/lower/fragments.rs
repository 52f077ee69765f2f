//! Finds where a macro fragment (`$x:expr`, `$t:ty` and kin) ends.
//!
//! The language restricts what may follow each kind of fragment, so its end can be found without
//! parsing it. That keeps a macro that consumes its input piece by piece cheap.

use super::tokens::{Kind, Token, trees};
use super::weight::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fragment {
    Block,
    Expr,
    Ident,
    Item,
    Lifetime,
    Literal,
    Meta,
    Pat,
    PatParam,
    Stmt,
    Tree,
    Type,
    Visibility,
}

impl Fragment {
    pub fn named(specifier: &str) -> Option<Self> {
        Some(match specifier {
            "block" => Self::Block,
            "expr" | "expr_2021" => Self::Expr,
            "ident" => Self::Ident,
            "item" => Self::Item,
            "lifetime" => Self::Lifetime,
            "literal" => Self::Literal,
            "meta" => Self::Meta,
            "pat" => Self::Pat,
            "pat_param" => Self::PatParam,
            "stmt" => Self::Stmt,
            "tt" => Self::Tree,
            "ty" | "path" => Self::Type,
            "vis" => Self::Visibility,
            _ => return None,
        })
    }

    /// How many of the leading tokens form this fragment.
    pub fn length(self, input: &[Token]) -> Option<usize> {
        let is = |index: usize, text: &str| input.get(index).is_some_and(|token| token.is(text));
        if self == Self::Visibility {
            let restricted = is(1, "(")
                && ["crate", "super", "self", "in"]
                    .iter()
                    .any(|word| is(2, word));
            return Some(match (is(0, "pub"), restricted) {
                (false, _) => 0,
                (true, false) => 1,
                (true, true) => 1 + input[1].tree_length(),
            });
        }
        let first = input.first()?;
        let length = match self {
            Self::Tree => operator_length(input),
            Self::Block if first.is("{") => first.tree_length(),
            Self::Ident if first.kind == Kind::Word && !first.is("_") => 1,
            Self::Lifetime if first.is("'") => 2,
            Self::Literal => {
                let sign = usize::from(first.is("-"));
                let value = input.get(sign)?;
                usize::from(value.kind == Kind::Literal || value.is("true") || value.is("false"))
                    * (sign + 1)
            }
            Self::Item => item_length(input)?,
            Self::Expr if cannot_start_expression(first) => 0,
            Self::Expr | Self::Stmt | Self::Meta => self.open_length(input),
            Self::Type if first.kind == Kind::Literal => 0,
            Self::Type | Self::Pat | Self::PatParam if !first.is("@") => self.open_length(input),
            _ => 0,
        };
        (1..=input.len()).contains(&length).then_some(length)
    }

    /// The length of a fragment that runs up to the first token that may follow it.
    fn open_length(self, input: &[Token]) -> usize {
        let (mut index, mut angles) = (0, 0_usize);
        let (mut after_operand, mut in_closure_head) = (false, false);
        let (mut in_type, mut after_colons) = (self == Self::Type, false);
        while let Some(token) = input.get(index) {
            let length = operator_length(&input[index..]);
            let pair = |text: &str| length > 1 && token.is_joint() && input[index + 1].is(text);
            let follows = match token.text.as_str() {
                "," | ";" => true,
                "=" if pair(">") => true,
                ":" if !pair(":") => {
                    !matches!(self, Self::Stmt)
                        && !input[..index]
                            .iter()
                            .rev()
                            .nth(1)
                            .is_some_and(|before| before.is("'"))
                }
                "=" | "if" | "in" if matches!(self, Self::Pat | Self::PatParam) => true,
                "|" if self == Self::PatParam => true,
                "=" | ">" | "|" | "{" | "as" | "where" if self == Self::Type => {
                    !(token.is("{") && index > 0 && input[index - 1].is("!"))
                }
                "[" if self == Self::Type => after_operand,
                _ => self == Self::Expr && !in_type && follows_a_name(input, index),
            };
            if follows && angles == 0 && !in_closure_head {
                break;
            }
            let mut step = length;
            match token.text.as_str() {
                "<" if in_type || after_colons || !after_operand || angles > 0 => {
                    (angles, step) = (angles + 1, 1)
                }
                ">" if angles > 0 => (angles, step) = (angles - 1, 1),
                "|" if in_closure_head => (in_closure_head, step) = (false, 1),
                "|" if !after_operand && !pair("|") => {
                    in_closure_head = matches!(self, Self::Expr | Self::Stmt)
                }
                "as" => in_type = true,
                "-" if pair(">") => in_type = true,
                ":" if self == Self::Stmt && !pair(":") => in_type = true,
                "{" | "=" | "+" | "." if angles == 0 => in_type = self == Self::Type,
                _ => {}
            }
            after_colons = token.is(":") && pair(":");
            after_operand = match token.kind {
                Kind::Word => !matches!(
                    token.text.as_str(),
                    "move" | "async" | "return" | "mut" | "const" | "dyn"
                ),
                Kind::Punct { .. } => token.is("?") || token.is(">") && step == 1 && in_type,
                _ => true,
            };
            index += step;
        }
        index
    }
}

/// The length of the group, lifetime or operator that starts `input`.
pub fn operator_length(input: &[Token]) -> usize {
    const OPERATORS: [&str; 24] = [
        "<<=", ">>=", "...", "..=", "::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "<<",
        ">>", "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "..",
    ];
    let first = &input[0];
    if first.is("'") {
        return input.len().min(2);
    }
    if !first.is_joint() {
        return first.tree_length();
    }
    let is_written = |operator: &&str| {
        input.len() >= operator.len()
            && input[..operator.len() - 1].iter().all(Token::is_joint)
            && operator
                .as_bytes()
                .chunks(1)
                .zip(input)
                .all(|(byte, token)| token.text.as_bytes() == byte)
    };
    OPERATORS.into_iter().find(is_written).map_or(1, str::len)
}

/// Whether an operand stands right after a name, as in `INNER $value`, and so is no part of it.
fn follows_a_name(input: &[Token], index: usize) -> bool {
    let is_operand = match input[index].kind {
        Kind::Word => input[index].shape() != Shape::InfixKeyword,
        Kind::Open { is_added, .. } => is_added,
        kind => kind == Kind::Literal,
    };
    is_operand
        && match &input[..index] {
            [.., quote, _] if quote.is("'") => false,
            [.., last] => {
                last.shape() == Shape::Name
                    && !matches!(last.text.as_str(), "raw" | "ref" | "unsafe" | "use")
            }
            [] => false,
        }
}

fn cannot_start_expression(token: &Token) -> bool {
    matches!(
        token.text.as_str(),
        "@" | "%"
            | "?"
            | "="
            | ">"
            | "+"
            | "/"
            | "^"
            | "$"
            | "~"
            | "let"
            | "fn"
            | "pub"
            | "struct"
            | "enum"
            | "impl"
            | "mut"
            | "ref"
            | "else"
            | "in"
            | "as"
    )
}

/// An item ends with `;` or, unless it has a value, with its first block.
fn item_length(input: &[Token]) -> Option<usize> {
    let (mut length, mut has_value, mut has_block) = (0, false, false);
    for tree in trees(input) {
        length += tree.len();
        match tree[0].text.as_str() {
            ";" => return Some(length),
            "{" if has_block || !has_value => return Some(length),
            "fn" | "impl" | "trait" | "struct" | "enum" => has_block |= !has_value,
            "=" | "use" => has_value = true,
            _ => {}
        }
    }
    None
}
