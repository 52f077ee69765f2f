//! Matches and transcribes `macro_rules!`.

use rustc_hash::FxHashMap;

use super::facts::Path;
use super::fragments::{Fragment, operator_length};
use super::tokens::{self, Kind, Token, contents, enclose, trees};
use super::{Fault, Mention, Mentions, Name, mentions};

/// How deeply macro calls may nest: twice the compiler's default `recursion_limit`.
pub const MAX_EXPANSION_DEPTH: u32 = 256;

/// How many tokens the expansion of one macro call, with the calls inside it, may read and write.
pub const MAX_EXPANSION_TOKENS: usize = 4_000_000;

/// What a call costs apart from its tokens, since each is resolved and parsed by itself.
const TOKENS_PER_CALL: usize = 100;

/// A long literal or pasted word counts as one more token for each this many bytes.
const BYTES_PER_TOKEN: usize = 32;

/// A macro's definition.
#[derive(Debug)]
pub struct MacroRules {
    rules: Vec<(Vec<Piece>, Vec<Piece>)>,
    /// The words in it.
    pub mentions: Mentions,
    /// Whether a `#[retry]` is written in it.
    pub has_retry: bool,
}

/// Part of a matcher or a template.
#[derive(Debug)]
enum Piece {
    Token(Token),
    Group(Token, Token, Vec<Piece>),
    Variable(Token, Token, Option<Fragment>),
    Repeat {
        pieces: Vec<Piece>,
        separator: Vec<Token>,
        at_least_one: bool,
        at_most_one: bool,
    },
}

#[derive(Clone)]
enum Binding<'t> {
    One(&'t [Token], Fragment),
    Many(Vec<Binding<'t>>),
}

type Bindings<'t> = FxHashMap<Name, Binding<'t>>;

/// Why a call has no expansion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unexpanded {
    NoRuleMatches,
    OverLimit,
}

pub fn over_limit(name: Name) -> String {
    format!(
        "`{name}!` expands beyond the limit ({MAX_EXPANSION_DEPTH} levels, {MAX_EXPANSION_TOKENS} tokens)"
    )
}

/// Says whether one of the workspace's macros among these words can write a `#[retry]`.
pub type WritesRetry<'a> = &'a dyn Fn(&Mentions) -> bool;

/// A fault for a call that could not be read, if a `#[retry]` may be in `tokens` or come of them.
///
/// Without one the call is passed over: the matcher here is simpler than the compiler's, and an
/// expansion may be meant for a procedural macro, so neither failure shows that the code is wrong.
pub fn hidden_retry(
    call: &Path,
    tokens: &[Token],
    cause: &str,
    writes_retry: WritesRetry<'_>,
) -> Option<Fault> {
    let words = || {
        mentions::of_tokens(tokens)
            .chain([Mention::of(&call.name())])
            .collect()
    };
    (tokens::retry_attributes(tokens).next().is_some() || writes_retry(&words())).then(|| Fault {
        pos: call.pos,
        reason: format!(
            "a `#[retry]` may be hidden in this call of `{}!`: {cause}",
            call.name()
        ),
    })
}

/// The cause to give for [`Unexpanded::NoRuleMatches`].
pub const NO_RULE: &str = "no rule matches it";

/// One expansion in progress.
struct Expander<'b> {
    /// Given to the tokens that come from the template.
    mark: u32,
    dollar_crate: Name,
    budget: &'b mut usize,
}

impl MacroRules {
    pub fn parse(definition: &[Token]) -> Self {
        let groups: Vec<_> = trees(definition).filter_map(contents).collect();
        let rules = groups
            .chunks_exact(2)
            .map(|rule| (pieces(rule[0], true), pieces(rule[1], false)))
            .collect();
        Self {
            rules,
            mentions: mentions::of_tokens(definition).collect(),
            has_retry: tokens::retry_attributes(definition).next().is_some(),
        }
    }

    /// Expands a call of this macro of crate `home`, spending tokens from `budget`.
    pub fn expand(
        &self,
        arguments: &[Token],
        home: u32,
        mark: u32,
        budget: &mut usize,
    ) -> Result<Vec<Token>, Unexpanded> {
        let mut expander = Expander {
            mark,
            dollar_crate: tokens::dollar_crate(home),
            budget,
        };
        expander.spend(TOKENS_PER_CALL)?;
        for (matcher, template) in &self.rules {
            let mut bindings = Bindings::default();
            if expander.matches(matcher, arguments, &mut bindings)? == Some(arguments.len()) {
                let mut output = Vec::new();
                expander.transcribe(template, &bindings, &mut Vec::new(), &mut output)?;
                return Ok(output);
            }
        }
        Err(Unexpanded::NoRuleMatches)
    }
}

fn pieces(tokens: &[Token], is_matcher: bool) -> Vec<Piece> {
    let mut all = Vec::with_capacity(trees(tokens).count());
    let mut rest = trees(tokens).peekable();
    while let Some(tree) = rest.next() {
        let token = tree[0];
        let follower =
            rest.next_if(|next| token.is("$") && (next[0].kind == Kind::Word || next[0].is("(")));
        all.push(match (follower, contents(tree)) {
            (Some([name]), _) => {
                let specifier = rest
                    .next_if(|colon| is_matcher && colon[0].is(":"))
                    .and_then(|_| rest.next());
                Piece::Variable(
                    token,
                    *name,
                    specifier.and_then(|word| Fragment::named(&word[0].text)),
                )
            }
            (Some(group), _) => {
                let is_count = |token: &Token| matches!(token.text.as_str(), "*" | "+" | "?");
                let mut separator = Vec::new();
                while let Some(next) = rest.next_if(|next| !is_count(&next[0])) {
                    separator.push(next[0]);
                }
                let mut count = rest.next().map_or(token, |next| next[0]);
                // In `$(..)+*` the plus is the separator.
                if let Some(next) = rest.next_if(|next| {
                    separator.is_empty() && !count.is("?") && is_count(&next[0]) && !next[0].is("?")
                }) {
                    separator.push(std::mem::replace(&mut count, next[0]));
                }
                if let Some(last) = separator.last_mut().filter(|last| last.is_joint()) {
                    last.kind = Kind::Punct { joint: false };
                }
                let pieces = pieces(contents(group).unwrap_or_default(), is_matcher);
                Piece::Repeat {
                    pieces,
                    separator,
                    at_least_one: count.is("+"),
                    at_most_one: count.is("?"),
                }
            }
            (None, Some(inside)) => {
                Piece::Group(token, tree[tree.len() - 1], pieces(inside, is_matcher))
            }
            (None, None) if token.is_joint() && rest.peek().is_some_and(|next| next[0].is("$")) => {
                Piece::Token(Token {
                    kind: Kind::Punct { joint: false },
                    ..token
                })
            }
            (None, None) => Piece::Token(token),
        });
    }

    all
}

fn variables(pieces: &[Piece], names: &mut Vec<Name>) {
    for piece in pieces {
        match piece {
            Piece::Variable(_, name, _) => names.push(name.text),
            Piece::Group(_, _, pieces) | Piece::Repeat { pieces, .. } => variables(pieces, names),
            Piece::Token(_) => {}
        }
    }
}

/// The binding of `name` in the repetitions being transcribed.
fn lookup<'b, 't>(
    bindings: &'b Bindings<'t>,
    name: Name,
    indices: &[usize],
) -> Option<&'b Binding<'t>> {
    indices
        .iter()
        .try_fold(bindings.get(&name)?, |binding, &index| match binding {
            Binding::Many(all) => all.get(index),
            Binding::One(..) => Some(binding),
        })
}

impl Expander<'_> {
    fn spend(&mut self, tokens: usize) -> Result<(), Unexpanded> {
        *self.budget = self
            .budget
            .checked_sub(tokens)
            .ok_or(Unexpanded::OverLimit)?;
        Ok(())
    }

    /// How many leading tokens of `input` the pieces match.
    fn matches<'t>(
        &mut self,
        pieces: &[Piece],
        input: &'t [Token],
        bindings: &mut Bindings<'t>,
    ) -> Result<Option<usize>, Unexpanded> {
        let mut used = 0;
        for (index, piece) in pieces.iter().enumerate() {
            self.spend(1)?;
            let rest = &input[used..];
            let starts_with = |expected: &Token| {
                rest.first()
                    .is_some_and(|token| token.text == expected.text)
            };
            let length = match piece {
                Piece::Token(token) => starts_with(token).then_some(1),
                Piece::Group(open, _, inside) if starts_with(open) => {
                    let length = rest[0].tree_length();
                    let matched = self.matches(inside, &rest[1..length - 1], bindings)?;
                    (matched == Some(length - 2)).then_some(length)
                }
                Piece::Variable(_, name, Some(fragment)) => {
                    fragment.length(rest).inspect(|&length| {
                        bindings.insert(name.text, Binding::One(&rest[..length], *fragment));
                    })
                }
                Piece::Repeat { .. } => {
                    self.repeats(piece, pieces.get(index + 1), rest, bindings)?
                }
                Piece::Group(..) | Piece::Variable(..) => None,
            };
            let Some(length) = length else {
                return Ok(None);
            };
            used += length;
        }
        Ok(Some(used))
    }

    fn repeats<'t>(
        &mut self,
        repeat: &Piece,
        next: Option<&Piece>,
        input: &'t [Token],
        bindings: &mut Bindings<'t>,
    ) -> Result<Option<usize>, Unexpanded> {
        let Piece::Repeat {
            pieces,
            separator,
            at_least_one,
            at_most_one,
        } = repeat
        else {
            return Ok(None);
        };
        // Recursive macros carry their whole input along in `$($rest:tt)*` at each step.
        if let ([Piece::Variable(_, name, Some(Fragment::Tree))], [], None, false) =
            (&pieces[..], &separator[..], next, *at_most_one)
        {
            let mut rest = input;
            let trees: Vec<_> =
                std::iter::from_fn(|| rest.split_off(..Fragment::Tree.length(rest)?))
                    .map(|tree| Binding::One(tree, Fragment::Tree))
                    .collect();
            self.spend(trees.len() / 8)?;
            bindings.insert(name.text, Binding::Many(trees));
            return Ok((!input.is_empty() || !at_least_one).then_some(input.len()));
        }
        let mut rounds = Vec::new();
        let mut used = 0;
        while used < input.len() && !(*at_most_one && used > 0) {
            let separator = if rounds.is_empty() {
                &[]
            } else {
                &separator[..]
            };
            let Some(written) = input.get(used..used + separator.len()) else {
                break;
            };
            let ends_here = separator.is_empty()
                && matches!((pieces.first(), next), (Some(Piece::Variable(..)), Some(Piece::Token(token))) if token.text == input[used].text && operator_length(&input[used..]) == 1 && !token.is_joint());
            if ends_here
                || written
                    .iter()
                    .zip(separator)
                    .any(|(left, right)| left.text != right.text)
            {
                break;
            }
            let mut round = Bindings::default();
            match self.matches(pieces, &input[used + separator.len()..], &mut round)? {
                Some(length) if length > 0 => used += separator.len() + length,
                _ => break,
            }
            rounds.push(round);
        }
        let mut names = Vec::new();
        variables(pieces, &mut names);
        for name in names {
            bindings.insert(
                name,
                Binding::Many(
                    rounds
                        .iter_mut()
                        .filter_map(|round| round.remove(&name))
                        .collect(),
                ),
            );
        }
        Ok((!rounds.is_empty() || !at_least_one).then_some(used))
    }

    fn marked(&self, mut token: Token) -> Token {
        token.pos.expansion = self.mark;
        token
    }

    fn transcribe(
        &mut self,
        pieces: &[Piece],
        bindings: &Bindings<'_>,
        indices: &mut Vec<usize>,
        output: &mut Vec<Token>,
    ) -> Result<(), Unexpanded> {
        for (index, piece) in pieces.iter().enumerate() {
            self.spend(usize::from(!matches!(piece, Piece::Variable(..))))?;
            match piece {
                Piece::Token(token) => {
                    self.spend(token.text.len() / BYTES_PER_TOKEN)?;
                    output.push(self.marked(*token));
                }
                Piece::Group(open, close, inside) => {
                    let pos = self.marked(*open).pos;
                    enclose(output, (&open.text, &close.text), pos, |output| {
                        self.transcribe(inside, bindings, indices, output)
                    })?;
                }
                Piece::Variable(_, name, _) if name.is("crate") => {
                    output.push(self.marked(Token {
                        text: self.dollar_crate,
                        ..*name
                    }))
                }
                Piece::Variable(dollar, name, _) => match lookup(bindings, name.text, indices) {
                    Some(&Binding::One(tokens, fragment)) => {
                        let excess = tokens
                            .iter()
                            .map(|token| token.text.len() / BYTES_PER_TOKEN);
                        self.spend(tokens.len().max(1) + excess.sum::<usize>())?;
                        substitute(tokens, fragment, output);
                        // A `$statement` is whole without its semicolon, and its tokens are not.
                        if fragment == Fragment::Stmt
                            && tokens[0].is("let")
                            && !matches!(pieces.get(index + 1), Some(Piece::Token(next)) if next.is(";") || next.is(","))
                        {
                            output.push(Token {
                                kind: Kind::Punct { joint: false },
                                text: Name::new(";"),
                                ..tokens[0]
                            });
                        }
                    }
                    // A variable of a macro that this one defines.
                    _ => output.extend([self.marked(*dollar), self.marked(*name)]),
                },
                Piece::Repeat {
                    pieces, separator, ..
                } => {
                    let mut names = Vec::new();
                    variables(pieces, &mut names);
                    let rounds =
                        names
                            .into_iter()
                            .find_map(|name| match lookup(bindings, name, indices)? {
                                Binding::Many(all) => Some(all.len()),
                                Binding::One(..) => None,
                            });
                    for round in 0..rounds.unwrap_or(0) {
                        output.extend(
                            separator
                                .iter()
                                .filter(|_| round > 0)
                                .map(|token| self.marked(*token)),
                        );
                        indices.push(round);
                        self.transcribe(pieces, bindings, indices, output)?;
                        indices.pop();
                    }
                }
            }
        }
        Ok(())
    }
}

fn substitute(tokens: &[Token], fragment: Fragment, output: &mut Vec<Token>) {
    // An expression keeps its precedence, and stays one tree for the next macro. A path or macro
    // call needs neither, and may be wanted where brackets are not allowed, as in an attribute.
    let is_operator = |tree: &[Token]| {
        matches!(tree[0].kind, Kind::Punct { .. }) && !tree[0].is(":") && !tree[0].is("!")
    };
    let is_keyword = |tree: &[Token]| {
        matches!(
            tree[0].text.as_str(),
            "as" | "if" | "match" | "loop" | "async" | "!"
        )
    };
    let needs_brackets = trees(tokens).any(is_operator)
        || tokens.len() > 1 && is_keyword(tokens)
        || trees(tokens).any(|tree| tree[0].is("as"));
    if fragment == Fragment::Expr && needs_brackets {
        let start = output.len();
        enclose(output, ("(", ")"), tokens[0].pos, |output| {
            output.extend(tokens)
        });
        if let Kind::Open { is_added, .. } = &mut output[start].kind {
            *is_added = true;
        }
        return;
    }
    output.extend(tokens);
    if let Some(last) = output
        .last_mut()
        .filter(|last| last.is_joint() && !tokens.is_empty())
    {
        last.kind = Kind::Punct { joint: false };
    }
}
