//! What `paste!` does, since the workspace's own macros rely on it to name their items.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::Name;
use super::tokens::{Kind, Token, contents, enclose, trees};

/// Replaces each `[<a b:snake>]` with the one word that it spells.
pub fn pasted(tokens: &[Token]) -> Vec<Token> {
    let mut output = Vec::with_capacity(tokens.len());
    append(tokens, &mut output);
    output
}

fn append(tokens: &[Token], output: &mut Vec<Token>) {
    for tree in trees(tokens) {
        let (open, close) = (tree[0], tree[tree.len() - 1]);
        match contents(tree) {
            Some([first, parts @ .., last]) if open.is("[") && first.is("<") && last.is(">") => {
                output.push(Token {
                    kind: Kind::Word,
                    text: Name::new(&spelled(parts)),
                    pos: parts.first().unwrap_or(first).pos,
                });
            }
            Some(inside) => enclose(output, (&open.text, &close.text), open.pos, |output| {
                append(inside, output)
            }),
            None => output.push(open),
        }
    }
}

fn spelled(parts: &[Token]) -> String {
    let mut words: Vec<String> = Vec::new();
    let mut parts = parts.iter();
    while let Some(part) = parts.next() {
        match (
            part.is(":").then(|| parts.next()).flatten(),
            words.last_mut(),
        ) {
            (Some(case), Some(word)) => {
                *word = match case.text.as_str() {
                    "lower" => word.to_lowercase(),
                    "upper" => word.to_uppercase(),
                    "snake" => word.to_snake_case(),
                    _ => word.to_upper_camel_case(),
                };
            }
            _ => words.push(part.text.trim_start_matches("r#").replace(
                |letter: char| !letter.is_alphanumeric() && letter != '_',
                "",
            )),
        }
    }
    words.concat()
}
