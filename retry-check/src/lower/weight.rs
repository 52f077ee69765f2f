//! Refuses code whose syntax tree would be deep enough to overflow a worker's stack.
//!
//! Brackets are not the only source of depth: unary operators, closures, generics and method
//! chains nest without them. The weight of a point in the code is an upper estimate of the tree's
//! depth there, taken from tokens alone, because the parser itself is what would overflow.

/// The greatest weight accepted.
pub const MAX_WEIGHT: u32 = 10_000;

/// The reason given for code above the limit.
pub const TOO_DEEP: &str = "the code nests too deeply (the limit is about 500 brackets or closures, or 10,000 chained operations)";

const BRACKET: u32 = 16;
/// An operator that the parser recurses on, as opposed to one that it loops over.
const PREFIX: u32 = 8;

/// A token, as far as depth is concerned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Open,
    Close {
        brace: bool,
    },
    /// `return`, `break`, `if` and others that take an expression.
    PrefixKeyword,
    /// `else` and `as`.
    InfixKeyword,
    Name,
    Literal,
    Punct(u8),
}

impl Shape {
    pub fn of_word(word: &str) -> Self {
        match word {
            "return" | "break" | "yield" | "become" | "box" | "if" | "match" | "while" | "for"
            | "let" | "move" | "async" | "mut" | "const" | "dyn" | "impl" => Self::PrefixKeyword,
            "else" | "as" => Self::InfixKeyword,
            _ => Self::Name,
        }
    }

    fn ends_operand(self) -> bool {
        matches!(
            self,
            Self::Close { .. } | Self::Name | Self::Literal | Self::Punct(b'?')
        )
    }
}

#[derive(Clone, Copy, Default)]
struct Level {
    outside: u32,
    here: u32,
    open_angles: u32,
    in_closure_head: bool,
}

/// Follows the weight through a stream of tokens.
#[derive(Default)]
pub struct Scale {
    level: Level,
    enclosing: Vec<Level>,
    previous: Shape,
}

impl Scale {
    /// Takes the next token and says whether the code is still within the limit.
    pub fn accept(&mut self, token: Shape) -> bool {
        let previous = std::mem::replace(&mut self.previous, token);
        let level = &mut self.level;
        let starts_statement = previous == Shape::Close { brace: true }
            && matches!(
                token,
                Shape::Name | Shape::Literal | Shape::PrefixKeyword | Shape::Punct(b'#')
            );
        let is_arrow = (previous, token) == (Shape::Punct(b'='), Shape::Punct(b'>'));
        let ends_element =
            token == Shape::Punct(b',') && level.open_angles == 0 && !level.in_closure_head;
        if starts_statement || is_arrow || ends_element || token == Shape::Punct(b';') {
            *level = Level {
                outside: level.outside,
                ..Level::default()
            };
            return true;
        }
        if previous == Shape::Punct(b'<') && matches!(token, Shape::Literal | Shape::Punct(b'=')) {
            // A shift or a comparison, which no `>` will close.
            level.open_angles = 0;
        }
        match token {
            Shape::Open => {
                level.here += u32::from(previous.ends_operand());
                let outside = level.outside + level.here + BRACKET;
                self.enclosing.push(std::mem::replace(
                    level,
                    Level {
                        outside,
                        ..Level::default()
                    },
                ));
            }
            Shape::Close { .. } => *level = self.enclosing.pop().unwrap_or_default(),
            Shape::Name | Shape::Literal | Shape::Punct(b':' | b',' | b'#' | b'$') => {}
            Shape::PrefixKeyword if previous != Shape::InfixKeyword => level.here += PREFIX,
            Shape::Punct(b'.' | b'=') if previous == Shape::Punct(b'.') => {}
            Shape::Punct(b'<') => {
                level.open_angles += 1;
                level.here += PREFIX;
            }
            Shape::Punct(b'>') if previous != Shape::Punct(b'-') => {
                level.open_angles = level.open_angles.saturating_sub(1);
                level.here += 1;
            }
            Shape::Punct(b'|') if level.in_closure_head => level.in_closure_head = false,
            Shape::Punct(b'|') if !previous.ends_operand() => {
                level.in_closure_head = previous != Shape::Punct(b'|');
                level.here += BRACKET;
            }
            Shape::Punct(b'=' | b'@') => level.here += PREFIX,
            Shape::Punct(_) if !previous.ends_operand() => level.here += PREFIX,
            Shape::Punct(_) | Shape::PrefixKeyword | Shape::InfixKeyword => level.here += 1,
        }
        self.level.outside + self.level.here <= MAX_WEIGHT
    }
}
