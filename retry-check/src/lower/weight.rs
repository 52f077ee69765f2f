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
    If,
    /// `return`, `break` and others that take an expression.
    PrefixKeyword,
    /// `else`, `as` and `in`.
    InfixKeyword,
    Name,
    Literal,
    Punct(u8),
    /// A `|` that touches the punctuation after it, as the first of `||` does.
    JointBar,
}

impl Shape {
    pub fn of_word(word: &str) -> Self {
        match word {
            "return" | "break" | "yield" | "become" | "box" | "match" | "while" | "for" | "let"
            | "move" | "async" | "mut" | "const" | "dyn" | "impl" | "static" => Self::PrefixKeyword,
            "if" => Self::If,
            "else" | "as" | "in" => Self::InfixKeyword,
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
    head: Head,
    /// The weight at the latest `if`, which each `else if` starts from again.
    ladder: u32,
    /// The last two tokens or groups, the later one first.
    recent: [Shape; 2],
}

/// Whether the bars of a closure enclose a point, so that a comma there ends nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Head {
    #[default]
    Outside,
    Inside,
    Either,
    /// Just after the first half of the operator `||`.
    HalfOr,
}

impl Level {
    /// Where a `|` leads.
    fn after_bar(&self, bar: Shape, previous: Shape) -> Head {
        // A block, an attribute or a label looks like an operand, yet a closure can follow it.
        let is_unsure = previous == Shape::Close { brace: true }
            || matches!(
                self.recent[1],
                Shape::PrefixKeyword | Shape::Punct(b'#' | b'\'')
            );
        match self.head {
            Head::Inside => Head::Outside,
            Head::HalfOr if previous == Shape::JointBar => Head::Outside,
            Head::Either if previous.ends_operand() && !is_unsure && bar != Shape::JointBar => {
                Head::Outside
            }
            Head::Either => Head::Either,
            _ if !previous.ends_operand() => Head::Inside,
            _ if is_unsure => Head::Either,
            _ if bar == Shape::JointBar => Head::HalfOr,
            _ => Head::Outside,
        }
    }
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
    #[inline]
    pub fn accept(&mut self, token: Shape) -> bool {
        // The commonest token adds nothing, unless it starts a statement.
        if matches!(token, Shape::Name) && !matches!(self.previous, Shape::Close { brace: true }) {
            self.previous = token;
            self.level.recent = [token, self.level.recent[0]];
            return true;
        }
        self.weigh(token)
    }

    fn weigh(&mut self, token: Shape) -> bool {
        let previous = std::mem::replace(&mut self.previous, token);
        let level = &mut self.level;
        let starts_statement = previous == Shape::Close { brace: true }
            && matches!(
                token,
                Shape::Name
                    | Shape::Literal
                    | Shape::If
                    | Shape::PrefixKeyword
                    | Shape::Punct(b'#')
            );
        let is_arrow = (previous, token) == (Shape::Punct(b'='), Shape::Punct(b'>'));
        let ends_element = token == Shape::Punct(b',')
            && level.open_angles == 0
            && matches!(level.head, Head::Outside | Head::HalfOr);
        if starts_statement || is_arrow || ends_element || token == Shape::Punct(b';') {
            *level = Level {
                outside: level.outside,
                recent: [token, Shape::Open],
                ..Level::default()
            };
            return true;
        }
        let is_shift = token == Shape::Literal && level.recent == [Shape::Punct(b'<'); 2];
        if is_shift || (previous, token) == (Shape::Punct(b'<'), Shape::Punct(b'=')) {
            // A shift or a comparison, which no `>` will close.
            level.open_angles = 0;
        }
        if matches!(token, Shape::Punct(b'|') | Shape::JointBar) {
            level.head = level.after_bar(token, previous);
        }
        let earlier = level.recent[1];
        level.recent = [token, level.recent[0]];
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
            // The path of a `use` is a tree as deep as it is long.
            Shape::Punct(b':') => level.here += u32::from(previous == token),
            Shape::Name | Shape::Literal | Shape::Punct(b',' | b'#' | b'$') => {}
            Shape::If if previous == Shape::InfixKeyword && earlier == Shape::Open => {
                level.ladder += 2;
                level.here = level.ladder;
            }
            Shape::If => {
                level.here += PREFIX;
                level.ladder = level.here;
            }
            Shape::PrefixKeyword => level.here += PREFIX,
            Shape::Punct(b'.' | b'=') if previous == Shape::Punct(b'.') && earlier != previous => {}
            Shape::Punct(b'<') => {
                level.open_angles += 1;
                level.here += PREFIX;
            }
            Shape::Punct(b'>') if previous != Shape::Punct(b'-') => {
                level.open_angles = level.open_angles.saturating_sub(1);
                level.here += 1;
            }
            Shape::Punct(b'|') | Shape::JointBar => {
                level.here += match level.head {
                    Head::Inside => BRACKET,
                    Head::Either => PREFIX,
                    Head::Outside | Head::HalfOr => 1,
                }
            }
            Shape::Punct(b'=' | b'@') => level.here += PREFIX,
            Shape::Punct(_) if !previous.ends_operand() => level.here += PREFIX,
            Shape::Punct(_) | Shape::InfixKeyword => level.here += 1,
        }
        self.level.outside + self.level.here <= MAX_WEIGHT
    }
}
