//! The words of a piece of code and how it uses each, found without parsing it.

use std::ops::{BitOr, Range};

use smallvec::SmallVec;

use super::loop_filter;
use super::name::{hash, without_raw_prefix};
use super::outline::Outline;
use super::tokens::{Kind, Token};

/// The methods that store their last argument in their receiver.
pub const STORING: [&str; 4] = ["insert", "push", "replace", "set"];

/// Stands among the words of a function that may call a local or the value of an expression.
pub const CALLS_VALUE: &str = "(value)()";

/// Stands among the words of a function that may call one of its parameters.
pub const CALLS_PARAMETER: &str = "(parameter)()";

/// The ways in which code uses a word, as a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uses(u32);

impl Uses {
    /// As a method. Each bit is a number of arguments: none, one, two, and more.
    pub const METHOD: Self = Self(0b1111);
    /// After a dot, and not called.
    pub const FIELD: Self = Self(1 << 4);
    /// As a field that is assigned to or stored in.
    pub const WRITTEN: Self = Self(1 << 5);
    /// As the end of a path that is called, or that a brace follows.
    pub const APPLIED: Self = Self(1 << 6);
    /// As any other part of a path, or as a local or a key.
    pub const NAMED: Self = Self(1 << 7);
    /// As `APPLIED` or `NAMED`, and after a `::`.
    pub const QUALIFIED: Self = Self(1 << 8);
    /// In any of those ways.
    const AS_CODE: Self = Self((1 << 9) - 1);
    /// As the name of a macro that is called.
    pub const MACRO: Self = Self(1 << 9);
    pub const IN_BODY: Self = Self(Self::AS_CODE.0 | Self::MACRO.0);
    pub const IN_SIGNATURE: Self = Self(1 << 10);
    /// As a macro that is called in a loop which has all that a retry needs but a test.
    pub const IN_LOOP: Self = Self(1 << 11);
    const BITS: u32 = 12;

    /// As a method with this many arguments besides its receiver.
    pub fn method(arguments: usize) -> Self {
        Self(1 << arguments.min(3))
    }
}

impl BitOr for Uses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The hash of a word, and its uses. Two words may share one, which only costs a body being read
/// in vain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mention(u32);

impl Mention {
    /// The word, used anywhere in a body.
    pub fn of(word: &str) -> Self {
        Self::new(word, Uses::IN_BODY)
    }

    pub fn new(word: &str, uses: Uses) -> Self {
        Self(hash(without_raw_prefix(word)) << Uses::BITS | uses.0)
    }

    /// The same word with other uses.
    pub fn with(self, uses: Uses) -> Self {
        Self(self.word() << Uses::BITS | uses.0)
    }

    /// The same uses of another [`Self::word`].
    pub fn with_word(self, word: u32) -> Self {
        Self(word << Uses::BITS | self.0 & ((1 << Uses::BITS) - 1))
    }

    /// Identifies the word, whatever its uses.
    pub fn word(self) -> u32 {
        self.0 >> Uses::BITS
    }

    /// Whether both are of one word and have a use in common.
    pub fn meets(self, other: Self) -> bool {
        self.word() == other.word() && (self.0 & other.0) << (u32::BITS - Uses::BITS) != 0
    }
}

/// A set of words, each with all of its uses.
#[derive(Debug, Default)]
pub struct Mentions(Box<[Mention]>);

impl FromIterator<Mention> for Mentions {
    fn from_iter<All: IntoIterator<Item = Mention>>(all: All) -> Self {
        let mut all = Vec::from_iter(all);
        all.sort_unstable();
        all.dedup_by(|later, earlier| {
            let is_same = later.word() == earlier.word();
            earlier.0 |= if is_same { later.0 } else { 0 };
            is_same
        });
        Self(all[..].into())
    }
}

impl Mentions {
    pub fn all(&self) -> &[Mention] {
        &self.0
    }

    /// Whether the word is used in one of the ways that `wanted` lists.
    pub fn has(&self, wanted: Mention) -> bool {
        let found = self
            .0
            .binary_search_by_key(&wanted.word(), |own| own.word());
        found.is_ok_and(|index| self.0[index].meets(wanted))
    }

    pub fn meet(&self, other: &Self) -> bool {
        let (fewer, more) = if self.0.len() < other.0.len() {
            (self, other)
        } else {
            (other, self)
        };
        fewer.0.iter().any(|&mention| more.has(mention))
    }
}

/// The words of a macro, which can come to be used in any way.
pub fn of_tokens(tokens: &[Token]) -> impl Iterator<Item = Mention> {
    let (mut found, mut end_of_macro) = (Vec::new(), 0);
    for (index, token) in tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| token.kind == Kind::Word)
    {
        let is_called = tokens.get(index + 1).is_some_and(|next| next.is("!"));
        let uses = if is_called || index < end_of_macro {
            Uses::IN_BODY
        } else {
            Uses::AS_CODE
        };
        found.push(Mention::new(&token.text, uses));
        if let Some(open) = tokens.get(index + 2).filter(|_| is_called) {
            end_of_macro = end_of_macro.max(index + 2 + open.tree_length());
        }
    }

    let numbers = tokens.iter().filter(|token| {
        token.kind == Kind::Literal && token.text.starts_with(|first: char| first.is_ascii_digit())
    });
    found.extend(numbers.flat_map(|number| numbered_fields(&number.text)));
    found.into_iter().chain(loop_filter::of_tokens(tokens))
}

/// The fields that a number may be. In `pair.0.1` one literal holds two.
fn numbered_fields(number: &str) -> impl Iterator<Item = Mention> {
    number
        .split('.')
        .map(|field| Mention::new(field, Uses::FIELD))
}

/// Whether a macro of this name takes its arguments as the expressions that they are.
fn only_evaluates(name: &str) -> bool {
    matches!(
        name,
        "anyhow"
            | "assert"
            | "assert_eq"
            | "assert_ne"
            | "bail"
            | "debug"
            | "debug_assert"
            | "ensure"
            | "error"
            | "format"
            | "info"
            | "matches"
            | "panic"
            | "println"
            | "trace"
            | "vec"
            | "warn"
            | "write"
            | "writeln"
    )
}

impl Outline<'_> {
    /// The words among the tokens of a function's signature and body.
    pub(super) fn mentions(&self, signature: Range<usize>, body: Range<usize>) -> Vec<Mention> {
        let mut found = Vec::with_capacity((signature.len() + body.len()) / 2);
        let parameters = self.note_signature(signature, &mut found);
        self.note_loops(body.clone(), &mut found);
        // A macro can make a method, a field or a path of any word that it is given.
        let mut end_of_macro = 0;
        // Most words are repeats, which are quicker to drop here than to sort.
        let mut recent = [Mention::default(); 64];
        let (mut called, mut bound) = (Vec::new(), Vec::new());
        for index in body {
            let is = |ahead: isize, punctuation| {
                self.is_punct(index.wrapping_add_signed(ahead), punctuation)
            };
            if !self.is_name(index) {
                if is(1, b'(') && matches!(self.first_byte(index), b')' | b']' | b'?') {
                    found.push(Mention::of(CALLS_VALUE));
                } else if self.first_byte(index).is_ascii_digit()
                    && (is(-1, b'.') || index < end_of_macro)
                {
                    found.extend(numbered_fields(self.word(index)));
                }
                continue;
            }
            let own_uses = self.uses(index);
            let uses = match own_uses {
                _ if index < end_of_macro && !is(-1, b'.') => Uses::IN_BODY,
                Uses::FIELD if index < end_of_macro => Uses::IN_BODY,
                uses => uses,
            };
            if self.calls_macro(index) && !only_evaluates(self.word(index)) {
                end_of_macro = end_of_macro.max(self.after(index + 2));
            }
            let mention = Mention::new(self.word(index), uses);
            match own_uses {
                _ if self.first_byte(index).is_ascii_uppercase() => {}
                Uses::APPLIED => called.push(mention.word()),
                Uses::NAMED if self.may_bind_value(index) => bound.push(mention.word()),
                _ => {}
            }
            if std::mem::replace(&mut recent[mention.word() as usize % 64], mention) != mention {
                found.push(mention);
            }
        }
        called.sort_unstable();
        for (words, marker) in [(&bound[..], CALLS_VALUE), (&parameters, CALLS_PARAMETER)] {
            let is_called = words.iter().any(|word| called.binary_search(word).is_ok());
            found.extend(is_called.then(|| Mention::of(marker)));
        }
        found
    }

    /// Whether the word may be a new local, other than one for a closure that is written there.
    fn may_bind_value(&self, index: usize) -> bool {
        let is_in_pattern = |at: usize| {
            self.is_name(at) && self.word(at) != "in"
                || matches!(self.first_byte(at), b')' | b'}' | b',' | b'.' | b'_')
        };
        let end = (index + 1..index + 32)
            .find(|&at| !is_in_pattern(at) || self.is_punct(at, b'.') && self.is_name(at + 1));
        match end.map(|at| (self.word(at), self.word(at + 1))) {
            Some(("=", next)) => {
                !matches!(next, "|" | "move" | "async" | "=") && next != self.word(index)
            }
            Some(("in" | "|", _)) => true,
            Some((":", next)) => next != ":" && matches!(self.word(index - 1), "let" | "mut"),
            _ => false,
        }
    }

    /// Adds the words of a signature, and returns those that may name its parameters.
    fn note_signature(
        &self,
        signature: Range<usize>,
        found: &mut Vec<Mention>,
    ) -> SmallVec<[u32; 8]> {
        let (mut parameters, mut end_of_pattern) = (SmallVec::new(), 0);
        // Its own name would only crowd the list of those that use the name.
        let is_function = self.word(signature.start) == "fn" && self.is_name(signature.start + 1);
        for index in signature.clone().skip(if is_function { 2 } else { 0 }) {
            if !self.is_name(index) {
                if self.is_punct(index + 1, b'(') && self.word(index) == "fn" {
                    found.push(Mention::new("Fn", Uses::IN_SIGNATURE));
                }
                continue;
            }
            let next = self.after(index + 1);
            if next < signature.end
                && matches!(self.first_byte(index + 1), b'(' | b'{')
                && !self.word(index).contains("Fn")
            {
                end_of_pattern = end_of_pattern.max(next);
            }
            // A pattern takes a value apart, as one in the body would.
            let uses = match index < end_of_pattern {
                true => Uses::IN_SIGNATURE | Uses::APPLIED | Uses::NAMED,
                false => Uses::IN_SIGNATURE,
            };
            let mention = Mention::new(self.word(index), uses);
            if self.is_punct(index + 1, b':') && !self.is_colons(index + 1) {
                parameters.push(mention.word());
            }
            found.push(mention);
        }
        parameters
    }

    /// How a method call of the function with this signature is written, if it has a receiver.
    pub(super) fn as_method(&self, signature: Range<usize>) -> Option<Uses> {
        let mut outermost = self.outside_angles(signature);
        let parameters = self.inside(outermost.find(|&at| self.is_punct(at, b'('))?);
        let mut first = self
            .trees(parameters.clone())
            .take_while(|&at| !self.is_punct(at, b':'));
        first.find(|&at| self.word(at) == "self")?;
        let is_between = |&at: &usize| self.is_punct(at, b',') && at + 1 < parameters.end;
        let others = self
            .outside_angles(parameters.clone())
            .filter(is_between)
            .count();
        // An attribute may switch a parameter off.
        let is_sure = !self.trees(parameters).any(|at| self.is_punct(at, b'#'));
        Some(if is_sure {
            Uses::method(others)
        } else {
            Uses::METHOD
        })
    }

    fn uses(&self, index: usize) -> Uses {
        let is = |ahead: isize, punctuation| {
            self.is_punct(index.wrapping_add_signed(ahead), punctuation)
        };
        let has_turbofish = is(1, b':') && is(2, b':') && is(3, b'<');
        let next = self.first_byte(index + 1);
        // The end of a range follows a dot too.
        if !is(-1, b'.') || is(-2, b'.') {
            let uses = match next {
                b'(' => Uses::APPLIED,
                _ if self.calls_macro(index) => Uses::MACRO | Uses::NAMED,
                // In `if x == Unit {` the brace is not its own.
                _ if next == b'{' || has_turbofish => Uses::APPLIED | Uses::NAMED,
                _ => Uses::NAMED,
            };
            return if is(-1, b':') && is(-2, b':') {
                uses | Uses::QUALIFIED
            } else {
                uses
            };
        }
        match next {
            b'(' => self.method_arguments(index + 1),
            _ if has_turbofish => Uses::METHOD,
            b'=' if !is(2, b'=') => Uses::FIELD | Uses::WRITTEN,
            b'.' if STORING.contains(&self.word(index + 2)) => Uses::FIELD | Uses::WRITTEN,
            _ => Uses::FIELD,
        }
    }

    /// How many arguments the brackets that open here may hold.
    fn method_arguments(&self, open: usize) -> Uses {
        let inside = self.inside(open);
        let (mut count, mut is_unsure) = (usize::from(!inside.is_empty()), false);
        for index in self.trees(inside.clone()) {
            match self.first_byte(index) {
                b',' if index + 1 < inside.end => count += 1,
                // A closure's parameters and a list of types have commas of their own.
                b'|' | b'<' => is_unsure = true,
                _ => {}
            }
        }
        let fewer = (1..count.min(3)).filter(|_| is_unsure).map(Uses::method);
        fewer.fold(Uses::method(count), Uses::bitor)
    }
}
